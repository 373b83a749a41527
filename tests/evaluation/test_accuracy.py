import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guiapp.evaluation.accuracy import ConfusionMatrix
from guiapp.genome.interval_set import IntervalSet
from tests.evaluation.reference_accuracy import compute_base_accuracy, compute_boundary_accuracy

RANGES = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=8)


def make_intervals(pairs) -> IntervalSet:
    return IntervalSet.from_ranges([start for start, _ in pairs], [end for _, end in pairs])


def expand_bases(pairs):
    return {base for start, end in pairs for base in range(start, end)}


@given(RANGES, RANGES)
def test_interval_operations_match_python_sets(first, second):
    a, b = make_intervals(first), make_intervals(second)
    for intervals, expected in (
        (a | b, expand_bases(first) | expand_bases(second)),
        (a & b, expand_bases(first) & expand_bases(second)),
        (a - b, expand_bases(first) - expand_bases(second)),
    ):
        assert set(np.flatnonzero(intervals.contains(np.arange(41)))) == expected
        assert intervals.size == len(expected)
        assert np.all(intervals.start[1:] > intervals.end[:-1])
        assert intervals.count_within(np.array([7]), np.array([23]))[0] == len(expected & set(range(7, 23)))


def test_base_accuracy_counts_each_base_once():
    matrix = compute_base_accuracy(
        IntervalSet.from_ranges([10, 30], [50, 70]), IntervalSet.from_ranges([0, 40], [5, 80]), 100
    )
    assert matrix == ConfusionMatrix(tp=30, fn=30, fp=15, tn=25)
    assert matrix.compute_rates() == pytest.approx(
        {"accuracy": 56.25, "sensitivity": 50, "specificity": 62.5, "precision": 200 / 3, "mcc": 0.123091}, abs=1e-6
    )


def test_rate_with_zero_denominator_is_nan():
    matrix = compute_base_accuracy(IntervalSet.from_ranges(), IntervalSet.from_ranges(), 100)
    assert math.isnan(matrix.sensitivity) and math.isnan(matrix.mcc) and matrix.specificity == 100


def test_boundary_accuracy_matches_worked_example():
    assert compute_boundary_accuracy(np.array([100, 500]), np.array([110, 480, 900]), 1000) == pytest.approx(77)
    assert math.isnan(compute_boundary_accuracy(np.array([100]), np.array([], int), 1000))
