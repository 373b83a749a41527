import pytest

from guiapp.evaluation.sample import Sample
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from tests.evaluation.annotated import draw_sample, make_annotated_genome


def test_sample_oversamples_genes_but_estimates_coding_fraction():
    genome = make_annotated_genome(gene_count=12, spacer=100_000, contig_count=4)
    full, subsample = draw_sample(genome), draw_sample(genome, size=1_500_000)
    assert subsample.size < 0.3 * full.size and "a sample" in subsample.summary and "all" in full.summary
    assert subsample.blocks.coding.size > 0.4 * full.blocks.coding.size
    assert subsample.coding_fraction == pytest.approx(full.coding_fraction, rel=0.25)


def test_sample_limits_contig_count():
    genome = Genome.from_sequences(*(Sequence(f"c{index}", b"ACGT" * 50) for index in range(20_000)))
    assert 500 < len(Sample.draw(genome, None).loci) <= 701
