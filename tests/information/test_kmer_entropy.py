import numpy as np
from pytest import approx

from guiapp.information.count_histogram import CountHistogram
from guiapp.information.entropy import entropy
from guiapp.information.kmer_entropy import estimate_kmer_entropies
from guiapp.information.kmers import iter_kmer_counts
from guiapp.information.sample import Sample
from tests.dna import WORKED_EXAMPLE, generate_dna


def estimate_entropies(bases, estimator="auto"):
    kmer_counts = iter_kmer_counts(Sample.from_fragments([bases]))
    histograms = [CountHistogram.from_counts(counts, 4**k) for k, (_, counts) in enumerate(kmer_counts, 1)]
    return estimate_kmer_entropies(histograms, estimator, family="shannon", order=2, prior=1)


def test_kmer_entropies_match_worked_example():
    first, second, *_ = estimate_entropies(WORKED_EXAMPLE, "plug-in")
    assert (first.block, second.block) == approx((1.934626, 3.794987), abs=1e-6)
    assert (first.conditional, second.conditional) == approx((1.934626, 3.794987 - 1.934626), abs=1e-6)


def test_error_bars_are_calibrated_for_overlapping_kmers():
    bits_per_base = entropy([35, 15, 15, 35], "plug-in").bits
    samples = (estimate_entropies(generate_dna(3000, seed, gc=0.3)) for seed in range(40))
    z_scores = [[(row.block - row.length * bits_per_base) / row.block_sd for row in rows] for rows in samples]
    rms = np.sqrt(np.mean(np.square(z_scores), axis=0))
    assert np.all((rms > 0.4) & (rms < 1.35))
