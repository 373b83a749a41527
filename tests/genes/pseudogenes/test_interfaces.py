"""The command, the submission and the working annotation."""

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.analyses import pseudogenes
from guiapp.cli.submission import submission
from guiapp.project import editor
from guiapp.project.project import Project, Track
from guiapp.project.snapshot import resolve_project
from tests.dna import make_genome
from tests.formats.ncbi import HAS_TBL2ASN, parse_table, run_tbl2asn
from tests.genes.pseudogenes.mutants import ANALYSIS, find_overlapping, get_long_gene, mutate_gene, seed_example


@pytest.fixture
def fasta_path(tmp_path):
    (path := tmp_path / "draft.fna").write_bytes(b">chr\n" + seed_example(0.15, (-1, 0, 1)).genome.first.get_bases())
    return path


def test_command_prints_the_summary_and_writes_what_the_api_does(fasta_path, tmp_path):
    result = CliRunner().invoke(pseudogenes, [str(fasta_path), "-o", str(tmp_path / "command.gff3")])
    assert result.exit_code == 0 and "of the genes are frameshifted" in result.stderr
    guiapp.export(guiapp.load(fasta_path), "pseudogenes", tmp_path / "api.gff3")
    assert (tmp_path / "command.gff3").read_text() == (tmp_path / "api.gff3").read_text()


@pytest.mark.skipif(not HAS_TBL2ASN, reason="tbl2asn is not installed")
def test_ncbi_accepts_the_features(fasta_path, tmp_path):
    guiapp.export(guiapp.load(fasta_path), "pseudogenes", annotation_path := tmp_path / "calls.gff3")
    options = "--locus-tag-prefix", "ABC", "--source", "organism=Chlamydia trachomatis", "-o", tmp_path / "draft"
    assert CliRunner().invoke(submission, list(map(str, (fasta_path, annotation_path, *options)))).exit_code == 0
    entries = parse_table((tmp_path / "draft.tbl").read_text())
    assert {"pseudo", "note", "ribosomal_slippage"} <= {key for entry in entries for key, _ in entry.qualifiers}
    assert run_tbl2asn(tmp_path / "draft") == []


@pytest.mark.skipif(not HAS_TBL2ASN, reason="tbl2asn is not installed")
def test_ncbi_accepts_pseudogenes_among_the_predicted_genes(fasta_path, tmp_path):
    options = "--locus-tag-prefix", "ABC", "--source", "organism=Chlamydia trachomatis", "-o", tmp_path / "draft"
    assert CliRunner().invoke(submission, list(map(str, (fasta_path, *options)))).exit_code == 0
    assert (tmp_path / "draft.tbl").read_text().count("frameshifted") > 20
    assert run_tbl2asn(tmp_path / "draft") == []


@pytest.mark.parametrize(("inserted", "key"), [(b"GCGGGAAACGC", "ribosomal_slippage"), (b"C", "pseudo")])
@pytest.mark.usefixtures("fixed_network")
def test_copy_onto_a_fragment_keeps_the_flag(inserted, key):
    gene = get_long_gene(1)
    genome = make_genome(mutate_gene(gene, (900, 0, inserted)))
    (feature,) = find_overlapping(genome, gene)
    project = Project(tracks=tuple(Track(name, "analysis", name) for name in ("genes", "pseudogenes")))
    result = editor.copy_to_track(resolve_project(genome, project), "pseudogenes", feature, "genes")
    source = editor.get_feature_source(resolve_project(genome, result.project), "genes")
    features = source.query(guiapp.Locus("chr", gene.start + 850, gene.start + 950))
    assert [copy.get(key) for copy in features.select_kind("CDS") if copy.pieces == feature.pieces] == ["true"]
    assert not features.select_kind("mRNA")


def test_accuracy_counts_pseudogenes_and_frameshifts_apart():
    features = ANALYSIS.compute_features(seed_example(0.15).genome, None, ANALYSIS.resolve_settings({}))
    types = ANALYSIS.classify_features(features)
    assert all(feature.is_pseudo for feature in types["pseudogene"])
    assert len(types["frameshift"]) == len(features) - len(types["pseudogene"]) > 0
