"""Sequences that end with a copy of their first bases."""

import pytest

import guiapp
from guiapp.editing.change_sets import EditError
from guiapp.editing.validation.validator import check_genes
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import measure_terminal_repeat
from guiapp.plugins.rna import RnaGenes
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna, make_genome
from tests.formats.ncbi import HAS_TBL2ASN, run_tbl2asn
from tests.genes.rna.genes import get_example_gene
from tests.ui.helpers import trigger_action


@pytest.fixture(scope="module")
def circle(bases, annotated_genes):
    """About 20 kb of whole genes, with the origin in the middle of a long one."""
    genes = annotated_genes.take((annotated_genes.size > 900) & (annotated_genes.end < 20_000))
    text, origin = bases[: genes[len(genes) - 1].end + 20], genes[3].start + 400
    return text[origin:] + text[:origin]


@pytest.fixture
def contig_path(circle, tmp_path):
    (path := tmp_path / "contig.fna").write_bytes(b">chr [organism=Escherichia coli]\n" + circle + circle[:127])
    return path


def list_proteins(genome, genes=None):
    return sorted(translate_feature(gene, genome.first) for gene in genes or guiapp.find_genes(genome))


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        (generate_dna(77, 1), 77),
        (generate_dna(5000, 1, gc=0.2), 5000),
        (generate_dna(19, 1), 0),
        *((unit * 40, 0) for unit in (b"A", b"N", b"AT", b"TTAGGG")),
    ],
    ids=range(7),
)
def test_only_a_long_and_complex_repeat_counts(repeat, expected):
    bases = repeat + b"C" + generate_dna(6000) + b"G" + repeat.lower()
    assert measure_terminal_repeat(Sequence("chr", bases)) == expected


@pytest.mark.parametrize("orient", [bytes, reverse_complement])
@pytest.mark.parametrize(("repeat_length", "is_circular"), [(55, False), (55, True), (4000, False)])
def test_proteins_are_those_of_the_circle(circle, orient, repeat_length, is_circular):
    text = orient(circle)
    genome = make_genome(text + text[:repeat_length], is_circular)
    assert list_proteins(genome) == list_proteins(make_genome(text, circular=True))
    assert f"The last {repeat_length:,} bases of chr repeat its first" in guiapp.train(genome).summary
    gene = max(guiapp.find_genes(genome), key=lambda gene: gene.end)
    start, end, strand = gene.pieces[0]
    position = (start + 30 if strand > 0 else end - 33) % genome.first.length
    assert guiapp.explain_gene(genome, Locus("chr", position, position + 3, strand)).gene == gene
    assert guiapp.train(genome).score_genes(genome, [gene])[0].start_probability > 0


def test_stated_linear_topology_wins(circle):
    genome = Genome.from_sequences(Sequence("chr", circle + circle[:127], description="[topology=linear]"))
    assert sum(gene.partial5 or gene.partial3 for gene in guiapp.find_genes(genome)) == 2


def test_repeat_that_ends_between_genes_keeps_both_copies(bases, annotated_genes):
    gene = annotated_genes.take(annotated_genes.size > 900)[2]
    repeat = b"TAAC" * 5 + bases[gene.start - 30 : gene.end + 30] + b"TAAC" * 5
    genome = make_genome(repeat + bases[30_000:45_000] + repeat)
    first, *_, last = guiapp.find_genes(genome)
    assert last.start - first.start == len(repeat) + 15_000 and last.size == first.size


@pytest.mark.parametrize("topology", ["", " [topology=circular]"])
def test_exports_are_valid_for_the_sequence_as_given(contig_path, tmp_path, topology):
    contig_path.write_text(contig_path.read_text().replace("\n", topology + "\n"))
    project = guiapp.open_project(contig_path)
    assert not project.export_submission(tmp_path / "out")
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "out") == []
    project.export(tmp_path / "out.gbk")
    reopened = guiapp.load(tmp_path / "out.gbk")
    issues = check_genes(reopened, reopened.annotations[0].features)
    assert [(issue.rule, issue.severity) for issue in issues] == [("repeated_ends", "warning")]
    assert "trans_splicing" not in (tmp_path / "out.gbk").read_text()
    assert list_proteins(reopened, reopened.annotations[0].features.select_kind("CDS")) == list_proteins(project.genome)


@pytest.mark.parametrize("is_annotated", [False, True])
def test_trimming_keeps_genes_and_edits_and_is_saved(contig_path, circle, tmp_path, is_annotated):
    if is_annotated:
        guiapp.open_project(contig_path).export(contig_path := tmp_path / "contig.gbk")
    project = guiapp.open_project(contig_path)
    expected = list_proteins(project.genome, project.list_features("CDS"))
    project.set_qualifier(project.list_features("CDS")[0], "product", "junction protein")
    project.trim_terminal_repeat()
    project.save(tmp_path / "contig.framescope")
    reopened = guiapp.open_project(tmp_path / "contig.framescope")
    genes = reopened.list_features("CDS")
    assert reopened.genome.first.circular and reopened.genome.first.get_bases() == circle
    assert list_proteins(reopened.genome, genes) == expected
    assert [gene.end > len(circle) for gene in genes if gene.get("product") == "junction protein"] == [True]
    assert not reopened.export_submission(tmp_path / "out")
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "out") == []
    reopened.rotate_sequence(5000)
    assert list_proteins(reopened.genome, reopened.list_features("CDS")) == expected
    with pytest.raises(EditError, match="already been trimmed"):
        project.trim_terminal_repeat()


def test_window_trims_and_undoes(open_window, contig_path, circle):
    window = open_window(contig_path, locus=f"{len(circle) + 20}-{len(circle) + 120}")
    trigger_action(window, "Trim Repeated End")
    wait_until_idle(session := window.session)
    assert (session.genome.first.circular_length, session.view.locus.start) == (len(circle), 19)
    session.undo_stack.undo()
    assert (session.genome.first.length, session.genome.first.circular) == (len(circle) + 127, False)


@pytest.mark.parametrize("offset", [-50, 15])
def test_trna_in_an_assembly_overlap_is_called_once(bases, offset):
    trna, analysis = get_example_gene("tRNA-Trp")[0], RnaGenes()
    circle = generate_dna(50) + trna + generate_dna(50, 1) + bases[2600:20_000]
    origin = (50 + offset) % len(circle)
    circle = circle[origin:] + circle[:origin]
    genome, settings = make_genome(circle + circle[:300]), analysis.resolve_settings({})
    (feature,) = analysis.compute_features(genome, None, settings)
    assert feature.get_bases(genome.first).upper() == trna
    assert list(analysis.compute(genome, Locus.from_sequence(genome.first), settings)) == [feature]
