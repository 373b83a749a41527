import numpy as np
import pytest

from guiapp.coding.counts import compute_count_tables
from guiapp.genome.bases import encode_bases


def test_long_window_does_not_overflow_packed_counts():
    counts = compute_count_tables(encode_bases(b"A" * 600_001), np.array([1]), 600_000)
    assert counts[0, 0].tolist() == [200_000] * 3


def test_window_past_sequence_end_raises():
    with pytest.raises(ValueError, match="inside"):
        compute_count_tables(encode_bases(b"ACGTAC"), np.array([1]), 6)


@pytest.mark.parametrize("step", [1, 7, 30, 31, 100])
def test_counts_match_naive_counting_for_overlapping_and_separate_windows(step):
    codes, window = np.random.default_rng(step).integers(0, 5, 1000, np.uint8), 30
    starts = np.arange(2, len(codes) - window, step)
    expected = np.zeros((len(starts), 5, 3), int)
    for row, start in enumerate(starts):
        for position in range(start, start + window):
            expected[row, codes[position], position % 3] += 1
    np.testing.assert_array_equal(compute_count_tables(codes, starts, window), expected[:, :4])
