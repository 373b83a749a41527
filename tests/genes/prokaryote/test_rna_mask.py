import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.genes.prokaryote import rna_mask
from guiapp.genes.prokaryote.intrinsic_scores import compute_intrinsic_scores
from guiapp.genes.rna.candidate import RnaCandidate
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.genes.rna.genes import load_example
from tests.spliced_dna import generate_spliced_dna


@pytest.fixture(scope="module")
def model():
    return guiapp.train(load_example())


@pytest.fixture
def genome():
    return Genome.from_sequences(Sequence("chr", load_example().first.get_bases(0, 120_000)))


def predict_with_trna(monkeypatch, genome, model, spans, log_odds=10):
    """Return the genes of `genome` if the RNA finders predicted only a tRNA with `spans`."""
    trna = RnaCandidate.from_spans("tRNA", spans, {"Score": log_odds}, (("product", "tRNA-Ala"),)).relocate("chr", 0)
    monkeypatch.setattr(rna_mask, "list_candidates", lambda *_: [trna])
    return list(guiapp.find_genes(genome, model=model))


def select_gene(genome, model, sizes):
    genes = guiapp.find_genes(genome, model=model, avoid_predicted_rna=False)
    return next(
        gene for gene in genes if gene.size in sizes and gene.strand > 0 and gene.score > 0.9 and gene.start > 99
    )


@pytest.mark.parametrize(
    ("sizes", "overlap", "log_odds", "is_called"),
    [
        (range(200, 450), 30, 10, True),
        (range(200, 450), 31, 10, False),
        (range(200, 450), 70, 1, True),
        (range(900, 3000), 70, 10, True),
        (range(900, 3000), 800, 10, False),
    ],
)
def test_overlap_at_the_stop_codon(monkeypatch, genome, model, sizes, overlap, log_odds, is_called):
    gene = select_gene(genome, model, sizes)
    genes = predict_with_trna(monkeypatch, genome, model, [(gene.end - overlap, gene.end + 5)], log_odds)
    assert any(other.pieces == gene.pieces for other in genes) == is_called


def test_gene_in_an_intron_is_called(monkeypatch, genome, model):
    gene = select_gene(genome, model, range(200, 450))
    exons = (gene.start - 50, gene.start - 10), (gene.end + 10, gene.end + 50)
    assert gene in predict_with_trna(monkeypatch, genome, model, exons)


def test_masked_orf_is_explained_and_the_parameter_restores_it(monkeypatch, genome, model):
    gene = select_gene(genome, model, range(200, 450))
    assert gene not in predict_with_trna(monkeypatch, genome, model, [(gene.end - 90, gene.end - 15)])
    explanation = guiapp.explain_gene(genome, Locus("chr", gene.end - 6, gene.end - 3, 1), model)
    location = f"{gene.end - 89:,}-{gene.end - 15:,}"
    assert explanation.verdict == f"Not called: it overlaps the predicted tRNA-Ala at {location}."
    assert gene in list(guiapp.find_genes(genome, model=model, avoid_predicted_rna=False))


def test_trna_at_the_origin_masks_a_gene_across_it(monkeypatch, genome, model):
    gene = select_gene(genome, model, range(200, 450))
    bases, offset = genome.first.get_bases(0, genome.length), gene.start + 60
    circle = Genome.from_sequences(Sequence("chr", bases[offset:] + bases[:offset], circular=True))
    unmasked = guiapp.find_genes(circle, model=model, avoid_predicted_rna=False)
    (crossing,) = [other for other in unmasked if other.end > circle.length]
    assert crossing not in predict_with_trna(monkeypatch, circle, model, [(gene.size - 150, gene.size - 75)])


def test_long_rrna_insertion_is_not_masked():
    rrna = next(row for row in load_example().annotations[0].features.select_kind("rRNA") if 1400 < row.size < 1700)
    bases, insertion = rrna.get_bases(load_example().first), load_example().first.get_bases(5000, 5600)
    sequence = Sequence("chr", bases[:900] + insertion + bases[900:])
    (candidate,) = rna_mask.list_candidates(Genome.from_sequences(sequence), [sequence])
    first, second = candidate.noncoding_pieces
    assert (first.end, second.start) == pytest.approx((900, 1500), abs=15)
    first_exon, second_exon = candidate.feature.pieces
    assert (first_exon.end, second_exon.start) == (first.end, second.start)


def test_eukaryote_is_not_searched(monkeypatch):
    monkeypatch.setattr(rna_mask, "list_candidates", lambda *_: pytest.fail("searched for RNA genes"))
    genome = Genome.from_sequences(Sequence("chr", generate_spliced_dna(100_000)[0]))
    assert len(guiapp.find_genes(genome, organism="eukaryote"))


def test_editing_a_predicted_rna_lifts_its_mask(monkeypatch, tmp_path, genome, model):
    gene = select_gene(genome, model, range(200, 450))
    spans = [(gene.end - 90, gene.end - 15)]
    trna = RnaCandidate.from_spans("tRNA", spans, {"Score": 10}, (("product", "tRNA-Ala"),)).relocate("chr", 0)
    monkeypatch.setattr("guiapp.genes.rna.finder.get_sequence_candidates", lambda *_: [trna])
    monkeypatch.setattr("guiapp.genes.rna.finder.get_batch_candidates", lambda *_: [trna])
    (path := tmp_path / "chr.fna").write_bytes(b">chr\n%b\n" % genome.first.get_bases())
    project = guiapp.open_project(path)
    project.set_working_track("rna")

    def is_called(project):
        return any(cds.pieces == gene.pieces for cds in project.list_features("CDS", track="genes"))

    assert not is_called(project)
    monkeypatch.setattr("guiapp.genes.prokaryote.finder.compute_intrinsic_scores", lambda *_: pytest.fail("rescored"))
    for start, expected in (gene.end - 80, False), (gene.end - 25, True):
        project.set_location(project.list_features("tRNA")[0], f"{start}..{gene.end - 15}")
        assert is_called(project) == expected
        project.undo()
    project.delete_feature(project.list_features("tRNA")[0])
    assert is_called(project)
    project.save(tmp_path / "edited.framescope")
    project.undo()
    assert not is_called(project)
    monkeypatch.setattr("guiapp.genes.prokaryote.finder.compute_intrinsic_scores", compute_intrinsic_scores)
    for command in "genes", "annotate":
        result = CliRunner().invoke(main, [command, str(tmp_path / "edited.framescope")])
        assert f"\tCDS\t{gene.start + 1}\t{gene.end}\t" in result.stdout
