"""Nested genes, long introns, repeats and fragmented assemblies."""

from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions, SplicedInputs
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH, get_concatenated_genome
from guiapp.genes.eukaryote.finder import SplicedFinder
from guiapp.genes.eukaryote.pretrained import GENERAL, VERTEBRATE, load_models
from guiapp.genes.eukaryote.training import train
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import using_threads
from tests.dna import generate_dna, generate_gene, make_genome, mutate_bases
from tests.genes.eukaryote.gene_checks import (
    assert_well_formed,
    get_inner_codon,
    get_structures,
    list_introns,
    mirror_gene,
)
from tests.spliced_dna import generate_spliced_dna

DEFAULTS = PredictionOptions()
DONOR_BASES, ACCEPTOR_BASES = b"GTAAGTATTTAATTTAATTTAATT", b"TTAATTTAATTTACTAACTTTTTTTTTTTTCAG"


def build_two_exon_gene(intron_body, seed=0):
    """Return the bases of a forward gene with exons of 903 bases."""
    first, second = generate_gene(301, seed)[:-3] + b"AAG", b"GCT" + generate_gene(301, seed + 1)[3:]
    return first + DONOR_BASES + intron_body + ACCEPTOR_BASES + second


def test_gene_in_intron_of_gene_on_other_strand():
    finder = SplicedFinder("", load_models()[VERTEBRATE])
    flank, inner = generate_dna(600, gc=0.4) + b"TAACAA", reverse_complement(b"TAACAA" + generate_gene(300, seed=7))
    outer = build_two_exon_gene(generate_dna(150, 1, gc=0.25) + inner + generate_dna(150, 2, gc=0.25))
    genome = make_genome(flank + outer + generate_dna(600, 3, gc=0.4))
    host, nested = finder.predict_all_genes(genome, DEFAULTS)
    assert list_introns(host)[0] == (len(flank) + 903, len(flank + outer) - 903)
    start = len(flank) + outer.index(inner)
    assert (nested.start, nested.strand) == (start, -1)
    assert list(finder.predict_genes(genome, Locus("chr", start, start + 1), DEFAULTS)) == [host, nested]
    for gene in (host, nested):
        assert finder.explain(genome, get_inner_codon(gene), DEFAULTS).gene == gene


def generate_bidirectional_orf(codon_count, seed):
    """Return a gene whose reverse complement is the same gene, so that both strands are equally likely to code."""
    codons = np.frombuffer(generate_gene(codon_count // 2, seed)[:-3], "S3")
    half = b"TTAGCC" + b"".join(codon for codon in codons if codon not in (b"TTA", b"TCA", b"CTA"))
    return half + reverse_complement(half)


@pytest.mark.parametrize("sensitivity", [0, 3])
def test_genes_on_opposite_strands_share_few_coding_bases(spliced, finder, sensitivity):
    parts = [generate_dna(500, seed, gc=0.4) + generate_bidirectional_orf(600, seed) for seed in range(10)]
    for genome in (spliced[0], make_genome(b"".join(parts))):
        genes = finder.predict_all_genes(genome, PredictionOptions(sensitivity=sensitivity))
        depth = np.zeros(genome.length, int)
        for start, end in zip(genes.piece_start, genes.piece_end, strict=True):
            depth[start:end] += 1
        assert len(genes) >= 5
        assert max(sum(np.count_nonzero(depth[a:b] > 1) for a, b, _ in gene.pieces) for gene in genes) < 100


def test_explanation_of_antisense_gene_names_its_rival(finder):
    flank = generate_dna(500, gc=0.4)
    genome = make_genome(flank + generate_bidirectional_orf(600, seed=0) + flank)
    (gene,) = finder.predict_all_genes(genome, DEFAULTS)
    explanation = finder.explain(genome, Locus("chr", 1100, 1103, -gene.strand), DEFAULTS)
    assert (explanation.called, explanation.gene.strand, explanation.rival) == (False, -gene.strand, gene)


def test_duplicated_donor_lowers_confidence(finder):
    gene, flank = build_two_exon_gene(generate_dna(30, gc=0.25)), generate_dna(600, gc=0.4) + b"TAACAA"
    confidences = []
    for insertion in (b"", b"GTAAGTATTAAG" * 3):
        genome = make_genome(flank + gene[:903] + insertion + gene[903:] + flank)
        confidences += finder.predict_all_genes(genome, DEFAULTS).score.tolist()
    certain, uncertain = confidences
    assert 0.5 <= uncertain < certain - 0.01


@pytest.mark.parametrize(("intron_length", "bases_before_border"), [(5000, 2000), (5000, 500), (35_000, 1500)])
def test_gene_across_tile_border_is_independent_of_view_and_threads(intron_length, bases_before_border):
    finder = SplicedFinder("", load_models()[VERTEBRATE], inputs=SplicedInputs(mask_repeats=False))
    intron_body = (b"TTAATTAATTAA" * intron_length)[:intron_length]
    gene, start = build_two_exon_gene(intron_body), TILE_LENGTH - bases_before_border
    flank = generate_dna(1000, gc=0.4) + b"TAAGCCGCCACC"
    bases = b"A" * 300 + b"N" * (start - 300 - len(flank)) + flank + gene + flank
    genome = make_genome(bases)
    assert get_concatenated_genome(genome).signs[0] == 1
    (expected,) = finder.predict_all_genes(genome, DEFAULTS)
    assert list_introns(expected)[0] == (start + 903, start + len(gene) - 903)
    assert finder.score_genes(genome, [expected])[0].confidence == pytest.approx(expected.score, abs=0.02)
    mirrored = make_genome(reverse_complement(bases)), [mirror_gene(expected, len(bases))]
    assert finder.score_genes(*mirrored)[0].confidence == pytest.approx(expected.score, abs=0.02)
    for position, thread_count in ((expected.start, 1), (TILE_LENGTH, 3), (expected.end - 1, 1)):
        with using_threads(thread_count):
            view = finder.predict_genes(make_genome(bases), Locus("chr", position, position + 1), DEFAULTS)
        assert list(view) == [expected]


def test_high_copy_transposon_is_called_only_without_masking(finder, contig):
    random, transposon = np.random.default_rng(0), b"TAACAA" + generate_gene(250, seed=11)
    copies = [generate_dna(500, seed, gc=0.4) + mutate_bases(random, transposon, 0.003) for seed in range(100, 140)]
    scaffolds = (Sequence(f"c{index}", bases + generate_dna(300, index, gc=0.4)) for index, bases in enumerate(copies))
    genome = Genome.from_sequences(Sequence("chr", contig[0]), *scaffolds)
    masked, unmasked = (
        replace(finder, inputs=SplicedInputs(mask_repeats=value)).predict_all_genes(genome, DEFAULTS)
        for value in (True, False)
    )
    assert {gene.seqid for gene in masked} == {"chr"}
    assert len({gene.seqid for gene in unmasked}) > 30
    assert len(get_structures(contig[1]) - get_structures(masked)) <= 1


def test_genome_without_introns_gets_unspliced_genes():
    genes = [b"TAACAA" + generate_gene(200 + 3 * seed, seed) for seed in range(80)]
    parts = [generate_dna(400, seed, gc=0.4) + gene for seed, gene in enumerate(genes)]
    genome = make_genome(b"".join(part if index % 3 else reverse_complement(part) for index, part in enumerate(parts)))
    finder = train(genome)
    called = finder.predict_all_genes(genome, DEFAULTS)
    assert "trained on" in finder.summary
    assert np.count_nonzero(called.piece_count > 1) <= 1
    assert len({gene.get_bases(genome.first) for gene in called} & {gene[6:] for gene in genes}) >= 75


@pytest.mark.parametrize("bases", [b"", b"A", b"N" * 1000, b"ATGTAA"], ids=len)
def test_every_query_accepts_contig_without_genes(bases):
    finder, locus = SplicedFinder("", load_models()[GENERAL]), Locus("chr", 0, max(len(bases), 1))
    for others in ([], [Sequence("other", generate_dna(50))]):
        genome = Genome.from_sequences(Sequence("chr", bases), *others)
        assert not finder.predict_all_genes(genome, DEFAULTS)
        assert not finder.predict_genes(genome, locus, DEFAULTS)
        assert finder.compute_frame_posteriors(genome, locus, 4).max() < 0.5
        assert not getattr(finder.explain(genome, Locus("chr", 0, 3, 1), DEFAULTS), "called", False)


def test_thousands_of_tiny_contigs_beside_one_with_genes(contig):
    bases = generate_dna(5000 * 20)
    tiny = [Sequence(f"c{index}", bases[20 * index : 20 * index + index % 21]) for index in range(5000)]
    genome = Genome.from_sequences(*tiny, Sequence("chr", contig[0]))
    genes = train(genome).predict_all_genes(genome, DEFAULTS)
    assert {gene.seqid for gene in genes} == {"chr"}
    assert len(genes) >= len(contig[1]) - 2
    for gene in genes:
        assert_well_formed(gene, genome)


@pytest.mark.parametrize("haplotype_count", [4, 25])
def test_haplotypes_are_not_masked_as_repeats(finder, haplotype_count):
    random, (bases, reference) = np.random.default_rng(0), generate_spliced_dna(20_000, seed=3)
    others = (Sequence(f"h{index}", mutate_bases(random, bases, 0.002)) for index in range(1, haplotype_count))
    genome = Genome.from_sequences(Sequence("chr", bases), *others)
    expected, genes = (finder.predict_all_genes(source, DEFAULTS) for source in (make_genome(bases), genome))
    assert len(expected) == len(reference)
    assert [gene.pieces for gene in genes if gene.seqid == "chr"] == [gene.pieces for gene in expected]
