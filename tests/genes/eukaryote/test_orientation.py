"""No result depends on the order of the contigs, or on which strand of each a file holds."""

from dataclasses import replace

import numpy as np
import pytest

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.concatenated_genome import get_concatenated_genome
from guiapp.genes.eukaryote.training import train
from guiapp.genome.bases import reverse_complement
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna, make_genome
from tests.genes.eukaryote.gene_checks import assert_well_formed, get_inner_codon, list_introns, mirror_gene
from tests.spliced_dna import generate_spliced_dna

DEFAULTS = PredictionOptions()


def test_training_and_genes_are_independent_of_contig_order_and_strand():
    bases, repeat = generate_spliced_dna(100_000, seed=1)[0], generate_dna(400, seed=9)
    parts = [bases[start : start + 25_000] + repeat for start in range(0, 100_000, 25_000)]
    contigs = [Sequence(f"c{index}", b"N" * 300 + part + b"N" * 300) for index, part in enumerate(parts)]
    flipped = {c.name: Sequence(c.name, reverse_complement(c.get_bases())) for c in contigs[1:]}
    genomes = Genome.from_sequences(*contigs), Genome.from_sequences(*(flipped.get(c.name, c) for c in contigs[::-1]))
    finders = list(map(train, genomes))
    assert "trained on" in finders[0].summary
    np.testing.assert_equal(*(finder.to_arrays() for finder in finders))
    expected, actual = (f.predict_all_genes(genome, DEFAULTS) for f, genome in zip(finders, genomes, strict=True))
    assert list(dict.fromkeys(gene.seqid for gene in actual)) == list(genomes[1].sequences)
    restored = [mirror_gene(gene, contigs[0].length) if gene.seqid in flipped else gene for gene in actual]
    assert sorted(restored, key=lambda gene: (gene.seqid, gene.start)) == list(expected)


@pytest.fixture(scope="module")
def genomes(contig):
    """A contig and its reverse complement beside a longer one. The second lies reversed on the axis."""
    other = Sequence("other", generate_dna(40_000))
    pair = [Genome.from_sequences(Sequence("chr", f(contig[0])), other) for f in (bytes, reverse_complement)]
    pair.sort(key=lambda genome: -get_concatenated_genome(genome).signs[1])
    assert [get_concatenated_genome(genome).signs[1] for genome in pair] == [1, -1]
    return pair


@pytest.fixture(scope="module")
def gene_pairs(genomes, finder):
    """The genes of the first of `genomes`, each with its mirror image."""
    genes = [gene for gene in finder.predict_all_genes(genomes[0], DEFAULTS) if gene.seqid == "chr"]
    assert len(genes) > 8
    return [(gene, mirror_gene(gene, genomes[0]["chr"].length)) for gene in genes]


def test_locus_queries_are_mirrored(genomes, finder, gene_pairs):
    for _, gene in gene_pairs:
        for start, end in [(gene.start, gene.start + 1), (gene.end - 1, gene.end), *list_introns(gene)[:1]]:
            assert list(finder.predict_genes(genomes[1], Locus("chr", start, end), DEFAULTS)) == [gene]
        assert not finder.predict_genes(genomes[1], Locus("chr", gene.end, gene.end + 1), DEFAULTS)


def test_explanations_and_alternatives_are_mirrored(genomes, finder, gene_pairs):
    length = genomes[0]["chr"].length
    for pair in gene_pairs[:6]:
        expected, actual = (
            finder.explain(genome, get_inner_codon(gene), DEFAULTS) for genome, gene in zip(genomes, pair, strict=True)
        )
        assert (actual.called, actual.gene, actual.score_parts) == (True, pair[1], expected.score_parts)
        for original, mirrored in zip(expected.alternatives, actual.alternatives, strict=True):
            assert (mirrored.gene, mirrored.position) == (
                mirror_gene(original.gene, length),
                length - original.position,
            )
            assert_well_formed(mirrored.gene, genomes[1])


def test_gene_scores_are_mirrored(genomes, finder, gene_pairs):
    expected, actual = map(finder.score_genes, genomes, zip(*gene_pairs, strict=True), strict=True)
    for original, mirrored, (gene, _) in zip(expected, actual, gene_pairs, strict=True):
        assert mirrored.confidence == pytest.approx(gene.score, abs=0.01)
        assert mirrored.start_probability == pytest.approx(original.start_probability, abs=1e-4)
        assert mirrored.site_probability == pytest.approx(original.site_probability, abs=1e-4)


def test_frame_posteriors_are_mirrored(genomes, finder, gene_pairs):
    length = genomes[0]["chr"].length
    expected, actual = (finder.compute_frame_posteriors(genome, Locus("chr", 0, length), 50) for genome in genomes)
    frames = (length - np.arange(3)) % 3
    np.testing.assert_allclose(actual[np.append(frames + 3, frames), ::-1], expected, atol=1e-3)
    assert expected.max() > 0.9


def test_mask_on_reversed_contig_removes_its_gene(genomes, finder, gene_pairs):
    genes = [gene for _, gene in gene_pairs[::-1]]
    options = replace(DEFAULTS, masked_regions=Features.from_features([genes.pop(2)]))
    assert list(finder.predict_genes(genomes[1], Locus("chr", 0, genomes[1]["chr"].length), options)) == genes


def test_palindromic_contig_has_mirrored_genes(finder, contig):
    bases = contig[0][:8000] + b"N" * 50 + reverse_complement(contig[0][:8000])
    genes = finder.predict_all_genes(make_genome(bases), DEFAULTS)
    assert len(genes) > 3
    assert {gene.pieces for gene in genes} == {mirror_gene(gene, len(bases)).pieces for gene in genes}
