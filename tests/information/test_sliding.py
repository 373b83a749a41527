import numpy as np
import pytest
from pytest import approx

from guiapp.genome.bases import encode_bases
from guiapp.information.correlation import PairStatistics
from guiapp.information.entropy import entropy
from guiapp.information.parameters import ESTIMATOR
from guiapp.information.sample import Sample
from guiapp.information.sliding import compute_sliding_entropy, compute_sliding_information
from tests.information.naive_kmers import MIXED_SEQUENCE, count_naive_kmers


@pytest.mark.parametrize("estimator", ESTIMATOR.choices)
@pytest.mark.parametrize(("window", "k"), [(6, 1), (30, 3), (600, 2), (600, 6), (1500, 12)])
def test_sliding_entropy_matches_per_window_estimates(estimator, window, k):
    starts = np.concatenate([np.arange(0, 40, 7), np.arange(40, len(MIXED_SEQUENCE) - window, 173)])
    selected = entropy([window - k + 1], estimator, states=4**k).estimator
    expected = []
    for start in starts:
        counts = list(count_naive_kmers([MIXED_SEQUENCE[start : start + window]], k).values())
        estimate = entropy(np.array(counts, int), selected, states=4**k, prior=0.5)
        expected.append(np.nan if selected == "nsb" and not estimate.coincidences else estimate.bits)
    actual = compute_sliding_entropy(encode_bases(MIXED_SEQUENCE), starts, window, k, estimator, prior=0.5)
    assert actual == approx(expected, abs=1e-3 if selected == "nsb" else 1e-6, nan_ok=True)


@pytest.mark.parametrize("estimator", ["nsb", "corrected"])
def test_window_value_is_independent_of_earlier_windows(estimator):
    codes, starts = encode_bases(MIXED_SEQUENCE), np.arange(0, len(MIXED_SEQUENCE) - 300, 3)
    actual = compute_sliding_entropy(codes, starts, 300, 3, estimator)
    expected = [compute_sliding_entropy(codes, np.array([start]), 300, 3, estimator)[0] for start in starts[::20]]
    assert actual[::20] == approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("distance", [1, 3, 100])
def test_sliding_information_matches_per_window_estimates(distance):
    starts = np.arange(0, len(MIXED_SEQUENCE) - 300, 61)
    samples = (Sample.from_fragments([MIXED_SEQUENCE[start : start + 300]]) for start in starts)
    expected = [PairStatistics.from_sample(sample, distance).corrected[-1] for sample in samples]
    actual = compute_sliding_information(encode_bases(MIXED_SEQUENCE), starts, 300, distance)
    assert actual == approx(expected, abs=1e-9, nan_ok=True)
