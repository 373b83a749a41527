"""Genes across the origin of a circular sequence."""

import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genome.bases import reverse_complement
from guiapp.genome.locus import Locus
from tests.dna import generate_dna, generate_gene, make_genome
from tests.genes.eukaryote.gene_checks import get_inner_codon, list_introns, mirror_gene, shift_gene, translate_gene

DEFAULTS = PredictionOptions()


def rotate_to(bases, gene, origin):
    """Return a circular genome that starts at `origin`, which lies inside `gene`, and the gene on it."""
    return make_genome(bases[origin:] + bases[:origin], circular=True), shift_gene(gene, len(bases) - origin)


@pytest.mark.parametrize(
    ("circle", "origin_location", "is_mirrored"),
    [
        ("one gene", "exon", False),
        ("one gene", "intron", True),
        ("short", "exon", True),
        ("short", "intron", False),
        ("long", "intron", True),
    ],
)
def test_spliced_gene_across_origin_is_one_gene(finder, contig, circle, origin_location, is_mirrored):
    bases, genes = contig
    gene = next(gene for gene in genes if len(gene.pieces) > 2)
    if circle == "one gene":
        bases, gene = bases[gene.start - 200 : gene.end + 200], shift_gene(gene, 200 - gene.start)
    elif circle == "long":
        bases += generate_dna(80_000, gc=0.4)
    if is_mirrored:
        bases, gene = reverse_complement(bases), mirror_gene(gene, len(bases))
    genome, expected = rotate_to(bases, gene, list_introns(gene)[0][0] + (20 if origin_location == "intron" else -20))
    length, genes = len(bases), finder.predict_all_genes(genome, DEFAULTS)
    (called,) = [gene for gene in genes if gene.end > length]
    assert (called.pieces, called.partial5, called.partial3) == (expected.pieces, False, False)
    assert genes.start.min() >= called.end - length
    for span in ((0, 10), (length - 10, length), (length - 10, length + 10)):
        assert list(finder.predict_genes(genome, Locus("chr", *span), DEFAULTS)) == [called]
    for piece_index in (0, len(called.pieces) - 1):
        codon = get_inner_codon(called, piece_index)
        codon = Locus("chr", codon.start % length, codon.start % length + 3, codon.strand)
        explanation = finder.explain(genome, codon, DEFAULTS)
        assert (explanation.called, explanation.gene.pieces) == (True, called.pieces)
        assert finder.compute_frame_posteriors(genome, codon, 1)[codon.start % 3 + 3 * (codon.strand < 0), 0] > 0.9
    assert finder.score_genes(genome, [called])[0].confidence == pytest.approx(called.score, abs=0.02)


@pytest.mark.parametrize("offset", [-1, 1])
def test_alternatives_beyond_origin_start_inside_the_sequence(finder, offset):
    coding = generate_gene(300, seed=3)
    bases = generate_dna(900, gc=0.4) + b"TAAATGCCTCCTCCTCCTCCTCAA" + coding[:60] + b"ATG" + coding[63:]
    start = 924
    genome = make_genome(bases[start + offset :] + generate_dna(900, 1, gc=0.4) + bases[: start + offset], True)
    explanation = finder.explain(genome, Locus("chr", 300 - offset, 303 - offset, 1), DEFAULTS)
    assert {alternative.gene.end > genome.length for alternative in explanation.alternatives} == {False, True}
    for alternative in explanation.alternatives:
        assert 0 <= alternative.gene.start == alternative.position < genome.length
        assert translate_gene(alternative.gene, genome)[0] == "M"


@pytest.mark.parametrize(
    "bases", [b"A", b"ATGTAA", generate_gene(40), generate_gene(101)[:-3], generate_gene(300)[:-4]], ids=len
)
def test_gene_on_tiny_circle_is_complete_and_does_not_overlap_itself(finder, bases):
    genome, options = make_genome(bases, circular=True), PredictionOptions(confidence=0, sensitivity=3)
    genes = finder.predict_all_genes(genome, options)
    assert list(finder.predict_genes(genome, Locus("chr", 0, len(bases)), options)) == list(genes)
    for gene in genes:
        assert 0 <= gene.start < len(bases) and gene.end - gene.start <= len(bases)
        assert not gene.partial5 and not gene.partial3
