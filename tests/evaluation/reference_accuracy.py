"""Accuracy of one whole sequence, which the sampled scores of a track must match."""

import math

import numpy as np

from guiapp.evaluation.accuracy import ConfusionMatrix, compute_min_distances, count_confusion, to_percent
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Ints


def compute_base_accuracy(coding: IntervalSet, predicted: IntervalSet, length: int) -> ConfusionMatrix:
    """Return the confusion matrix of all `length` bases of one sequence, ignoring strand."""
    extent = IntervalSet.from_ranges(0, length)
    counts = count_confusion(coding, extent - coding, predicted, extent.start, extent.end)
    return ConfusionMatrix(*counts[0].tolist())


def compute_boundary_accuracy(reference: Ints, predicted: Ints, length: int) -> float:
    """Return 100 (1 - D), where D is the boundary error of Grosse (2000), eq. 18.4. It can be negative."""
    expected, actual = np.unique(reference), np.unique(predicted)
    if not len(expected) or not len(actual):
        return math.nan
    error = compute_min_distances(expected, actual).sum() + compute_min_distances(actual, expected).sum()
    return 100 - to_percent(float(error), 2 * length)
