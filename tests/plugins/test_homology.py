import shutil

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.evaluation.feature_match import FeatureMatch
from guiapp.evidence import known_proteins
from guiapp.genome.genome import Annotation
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.protein import translate_feature
from guiapp.plugins.registry import get_registry
from tests.dna import make_genome
from tests.phage import write_phage
from tests.proteins import write_phage_proteins
from tests.spliced_dna import generate_spliced_dna


@pytest.fixture
def files(tmp_path):
    (directory := tmp_path / "private").mkdir()
    return write_phage(directory), write_phage_proteins(directory), write_phage_proteins(directory, "b.faa", [7])


def list_symbols(features):
    return [feature.get("gene") for feature in features if feature.get("gene")]


def compute_hits(genome, locus=None, **settings):
    analysis = get_registry()["homology"]
    return analysis.compute_features(genome, locus, analysis.resolve_settings(settings))


def test_genes_are_named_whatever_the_locus(files):
    genome = guiapp.load(files[0])
    genes = guiapp.find_genes(genome, proteins=files[1:])
    assert list_symbols(genes) == ["kinA", "kinB", "kinC", "kinD", "kinE", "kinF", "kinH"]
    assert genes[1].qualifiers[:4] == (
        ("gene", "kinB"),
        ("product", "sugar kinase 1"),
        ("EC_number", "2.7.1.2"),
        ("inference", "similar to AA sequence:RefSeq:NP_1.1"),
    )
    assert list(guiapp.find_genes(genome, get_feature_locus(genes[1]), proteins=files[1:])) == [genes[1]]


def test_slider_repeats_no_search(files, monkeypatch):
    genome = guiapp.load(files[0])
    guiapp.find_genes(genome, proteins=files[1])
    monkeypatch.setattr(known_proteins, "search_proteins", None)
    assert list_symbols(guiapp.find_genes(genome, proteins=files[1], min_gene_length=680)) == ["kinD", "kinE", "kinF"]


def test_explanation_includes_the_support(files):
    genome = guiapp.load(files[0])
    gene = guiapp.find_genes(genome)[0]
    codon = Locus(gene.seqid, gene.end - 6, gene.end - 3, 1)
    plain, supported = (guiapp.explain_gene(genome, codon, proteins=paths).score_parts for paths in ([], files[1]))
    assert supported["Similar proteins"] > 1
    assert sum(supported.values()) == pytest.approx(sum(plain.values()) + supported["Similar proteins"], abs=0.01)


def test_spliced_gene_is_named_and_its_hit_skips_introns(tmp_path):
    genome = make_genome(generate_spliced_dna(60_000)[0])
    gene = next(gene for gene in guiapp.find_genes(genome, organism="eukaryote") if len(gene.pieces) > 2)
    (path := tmp_path / "a.faa").write_text(f">XP_1.1 myosin\n{translate_feature(gene, genome.first)}\n")
    locus, settings = get_feature_locus(gene), {"organism": "eukaryote", "proteins": path}
    assert guiapp.find_genes(genome, locus, **settings)[0].get("product") == "myosin"
    assert compute_hits(genome, locus, **settings)[0].pieces[1:-1] == gene.pieces[1:-1]


def test_track_filters_hits(files):
    genome = guiapp.load(files[0])
    hits = compute_hits(genome, proteins=files[1])
    assert [hit.get("Target").split()[0] for hit in hits] == [f"NP_{row}.1" for row in range(6)]
    identities = sorted(int(hit.get("identity")) for hit in hits)
    assert len(compute_hits(genome, proteins=files[1], min_identity=identities[-1])) == identities.count(identities[-1])
    assert not compute_hits(genome, proteins=files[1], max_evalue=1e-300)
    with pytest.raises(guiapp.InputError, match="no proteins"):
        compute_hits(make_genome(b"ACGT" * 100))


def test_command_repeats_the_option_and_hides_directories(files):
    result = CliRunner().invoke(
        main, ["genes", str(files[0]), "--proteins", str(files[1]), "--proteins", str(files[2])]
    )
    assert result.exit_code == 0, result.output
    assert "proteins=known.faa,b.faa" in result.stdout and "gene=kinH" in result.stdout
    assert "private" not in result.stdout


def test_protein_file_is_never_overwritten(files):
    text = files[2].read_text()
    arguments = "genes", files[0], "--proteins", files[1], "--proteins", files[2], "-o", files[2]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code != 0
    assert files[2].read_text() == text


def test_batch_takes_several_files(files, tmp_path):
    (outcome,) = guiapp.batch([files[0]], tmp_path / "out", formats=["faa"], proteins=files[1:])
    assert "[gene=kinH]" in outcome.files[0].read_text()


def test_project_relocates_proteins_and_keeps_edits(files, tmp_path):
    project = guiapp.open_project(files[0])
    project.set_qualifier("FS_00001", "product", "portal protein")
    project.set_parameters(proteins=files[1:])
    project.save(files[0].with_suffix(".framescope"))
    moved = guiapp.open_project(shutil.move(files[0].parent, tmp_path / "moved") / "phage.framescope")
    assert [moved.get_feature(tag).get("product") for tag in ("FS_00001", "FS_00002", "FS_00008")] == [
        "portal protein",
        "sugar kinase 1",
        "sugar kinase 7",
    ]
    assert "homology" in moved.list_tracks()
    moved.set_parameters(proteins=[])
    assert "homology" not in moved.list_tracks()


def test_hits_are_scored_against_the_annotated_cds(files):
    genome, analysis = guiapp.load(files[0]), get_registry()["homology"]
    reference = Annotation("genes", guiapp.find_genes(genome))
    scores = FeatureMatch.compute(genome, analysis, {"proteins": str(files[1])}, None, reference).compute_scores()[
        "CDS"
    ]
    assert scores["precision"] == 100 and scores["predicted"] == 6 and 0 < scores["recall"] < 100
