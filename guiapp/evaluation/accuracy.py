"""Base-level and boundary accuracy. Rates are percentages, and NaN if their denominator is 0."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Ints


def to_percent(numerator: float, denominator: float) -> float:
    return 100 * numerator / denominator if denominator else math.nan


class ConfusionMatrix(NamedTuple):
    """True positives, false negatives, false positives and true negatives, in bases, windows or genes."""

    tp: float
    fn: float
    fp: float
    tn: float

    @property
    def sensitivity(self) -> float:
        return to_percent(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> float:
        return to_percent(self.tn, self.tn + self.fp)

    @property
    def precision(self) -> float:
        return to_percent(self.tp, self.tp + self.fp)

    @property
    def accuracy(self) -> float:
        """Balanced accuracy (the mean of sensitivity and specificity): predicting all bases as coding gives 50."""
        return (self.sensitivity + self.specificity) / 2

    @property
    def f1(self) -> float:
        return to_percent(2 * self.tp, 2 * self.tp + self.fn + self.fp)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient, from -1 to 1."""
        tp, fn, fp, tn = map(float, self)
        scale = (tp + fn) * (tp + fp) * (tn + fn) * (tn + fp)
        return (tp * tn - fn * fp) / math.sqrt(scale) if scale else math.nan

    def compute_rates(self) -> dict[str, float]:
        names = ("accuracy", "sensitivity", "specificity", "precision", "mcc")
        return {name: getattr(self, name) for name in names}


def count_confusion(
    coding: IntervalSet, noncoding: IntervalSet, predicted: IntervalSet, start: Ints, end: Ints
) -> Ints:
    """Return a `ConfusionMatrix` row for each range `start:end`. Bases in neither class are not counted."""
    tp, fp = (coding & predicted).count_within(start, end), (noncoding & predicted).count_within(start, end)
    return np.column_stack([tp, coding.count_within(start, end) - tp, fp, noncoding.count_within(start, end) - fp])


def compute_min_distances(positions: Ints, targets: Ints) -> Ints:
    """Return each position's distance to the nearest of `targets`, which must be sorted and non-empty."""
    index = np.searchsorted(targets, positions)
    right, left = targets[np.minimum(index, len(targets) - 1)], targets[np.maximum(index - 1, 0)]
    return np.minimum(abs(right - positions), abs(positions - left))
