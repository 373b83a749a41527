import re

import pytest

import guiapp
from guiapp.evaluation.disagreements import find_disagreements
from guiapp.formats.export import write_features
from tests.isoform_dna import CDS, EXONS, NEIGHBOUR_CDS, make_cds, mock_finder, write_inputs

CDS_IDS = ["cds-FS_00001", "cds-FS_00001-2", "cds-FS_00001-3"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    mock_finder(monkeypatch)
    fasta, evidence = write_inputs(tmp_path)
    project = guiapp.open_project(fasta)
    project.set_parameters(evidence=evidence)
    return project


def export_text(project, path):
    project.export(path)
    return path.read_text()


def list_cds_ids(project):
    return sorted(filter(None, (cds.get("ID") for cds in project.list_features("CDS"))))


def test_isoforms_have_one_tag_and_same_names_in_every_format(project, tmp_path):
    names = ["FS_00001", "FS_00001-2", "FS_00001-3", "FS_00002"]
    assert re.findall(r">(\S+)", export_text(project, tmp_path / "a.faa")) == names
    assert re.findall(r"\t(FS\S+)\t900\t", export_text(project, tmp_path / "a.bed")) == names
    assert re.findall(r'protein_id="gnl\|FS\|(\S+)"', export_text(project, tmp_path / "a.gbk")) == names
    assert re.findall(r'\ttranscript\t.*"rna-(\S+)"', export_text(project, tmp_path / "a.gtf")) == names
    project.export(path := tmp_path / "a.gff3")
    features = guiapp.load(tmp_path / "genome.fna", path).annotations[0].features
    assert [gene.get("locus_tag") for gene in features.select_kind("gene")] == ["FS_00001", "FS_00002"]
    assert [mrna.get("ID") for mrna in features.select_kind("mRNA")] == [f"rna-{name}" for name in names]
    assert tuple(piece[:2] for piece in features.select_kind("mRNA")[0].pieces) == EXONS


def test_writer_assigns_same_tags_as_project(project, tmp_path):
    genes = guiapp.find_genes(project.genome, evidence=write_inputs(tmp_path)[1])
    write_features(path := tmp_path / "untagged.gff3", project.genome, genes)
    texts = path.read_text(), export_text(project, tmp_path / "tagged.gff3")
    assert len({re.sub(r"#.*\n", "", text) for text in texts}) == 1


def test_subset_of_prediction_has_same_tags_as_project(project, tmp_path):
    genes = guiapp.find_genes(project.genome, evidence=write_inputs(tmp_path)[1])
    expected = guiapp.translate(project.genome, project.list_features())
    assert guiapp.translate(project.genome, genes.to_pandas()) == expected
    assert list(guiapp.translate(project.genome, genes.filter(start=3501))) == ["FS_00002"]


@pytest.mark.parametrize("deleted", CDS_IDS)
def test_deleting_isoform_pins_others(project, deleted):
    project.delete_feature(deleted)
    for parameters in ({}, {"isoform_support": 1}, {"evidence_weight": 0}, {"confidence": 0.99}):
        project.set_parameters(**parameters)
        assert list_cds_ids(project) == [name for name in CDS_IDS if name != deleted]
        counts = project.list_features(locus="chr:1-3500").kind.count_rows()
        assert counts == {"gene": 1, "mRNA": 2, "CDS": 2, "five_prime_UTR": 4, "three_prime_UTR": 2}


def test_deleted_gene_stays_deleted_without_evidence(project):
    project.delete_feature("FS_00001")
    for weight in (1, 0):
        project.set_parameters(evidence_weight=weight)
        assert [row.get("locus_tag") for row in project.list_features()] == ["FS_00002"]


def test_edit_without_evidence_replaces_whole_gene(project):
    project.set_parameters(evidence_weight=0)
    project.set_qualifier("FS_00001", "product", "kinase")
    project.set_parameters(evidence_weight=1)
    assert [(row.kind, row.get("product")) for row in project.list_features()] == [("CDS", "kinase"), ("CDS", "")]


def test_edited_isoform_loses_support_and_survives_saving(project, tmp_path):
    project.add_exon("cds-FS_00001-2", 1902, 1962)
    project.add_isoform("cds-FS_00001-3")
    project.save(path := tmp_path / "saved.framescope")
    reopened = guiapp.open_project(path)
    assert list(reopened.list_features()) == list(project.list_features())
    supports = {mrna.get("ID"): mrna.get("supporting_reads") for mrna in reopened.list_features("mRNA")}
    assert supports == {"rna-FS_00001": "", "rna-FS_00001-2": "", "rna-FS_00001-3": "20", "rna-FS_00001-4": ""}


def test_added_isoform_keeps_predicted_ones(project):
    project.add_isoform("cds-FS_00001")
    assert list_cds_ids(project) == [*CDS_IDS, "cds-FS_00001-4"]


def test_utrs_do_not_count_as_coding(project, tmp_path):
    reference = guiapp.Features.from_features(map(make_cds, (CDS, NEIGHBOUR_CDS)))
    write_features(path := tmp_path / "known.gff3", project.genome, reference)
    genome = guiapp.load(tmp_path / "genome.fna", path)
    reports = [guiapp.evaluate(genome, "genes", evidence=evidence) for evidence in ([], write_inputs(tmp_path)[1])]
    changed_keys = {key for key, value in reports[0].items() if value != reports[1][key]}
    assert changed_keys == {"settings", "border_accuracy", "predicted_genes", "exon_precision", "exon_f1"}
    assert not find_disagreements(reference, project.list_features())


def test_imported_hits_name_every_isoform_and_keep_other_rows(project, tmp_path):
    row_counts = project.list_features().kind.count_rows()
    (path := tmp_path / "hits.tsv").write_text("FS_00001\tP1\t95\t229\t0\t0\t1\t229\t1\t229\t1e-90\t450\n")
    project.import_hits(path)
    assert project.list_features().kind.count_rows() == row_counts
    assert [bool(cds.get("inference")) for cds in project.list_features("CDS")] == [True, True, True, False]
