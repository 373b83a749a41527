"""Statistical dependence between two quantities, or on the species, as defined by Grosse (2000)."""

import math

import numpy as np

from guiapp.runtime.arrays import Floats, Ints


def _rank_values(values: Floats) -> Ints:
    return np.searchsorted(np.sort(values), values, "right")


def _bin_by_quantile(values: Floats, bin_count: int) -> Ints:
    """Return each value's bin index. The bins have equal counts as far as ties allow."""
    return (_rank_values(values) - 1) * bin_count // len(values)


def compute_rank_correlation(x: Floats, y: Floats) -> float:
    """Return C of appendix K.1, or NaN if `x` or `y` is constant. Tied values get their maximum rank."""
    if len(x) < 2 or not (np.ptp(x) and np.ptp(y)):
        return math.nan
    return float(np.corrcoef(_rank_values(x), _rank_values(y))[0, 1])


def compute_uncertainty_coefficient(x: Floats, y: Floats, bin_count: int = 4) -> float:
    """Return U of appendix K.2: 0 if binned `x` and `y` are independent, 1 if each determines the other."""
    if not len(x):
        return math.nan
    rows, columns = _bin_by_quantile(x, bin_count), _bin_by_quantile(y, bin_count)
    marginal_sum = _compute_entropy(rows) + _compute_entropy(columns)
    return 2 * (1 - _compute_entropy(rows * bin_count + columns) / marginal_sum) if marginal_sum else math.nan


def _compute_entropy(states: Ints) -> float:
    frequencies = np.unique(states, return_counts=True)[1] / len(states)
    return float(-frequencies @ np.log2(frequencies))


def compare_histograms(x: Ints, y: Ints) -> float:
    """Return the chi-square distance minus its null mean (eq. 16.5). `x` and `y` must have equal totals."""
    nonempty = x + y > 0
    return float(((x - y)[nonempty] ** 2 / (x + y)[nonempty]).sum() - (nonempty.sum() - 1))


def compare_samples(x: Floats, y: Floats, bin_count: int = 64) -> float:
    """Apply `compare_histograms` to two samples of equal size, in quantile bins of their union."""
    bins = _bin_by_quantile(np.concatenate([x, y]), bin_count)
    return compare_histograms(*(np.bincount(part, minlength=bin_count) for part in np.split(bins, [len(x)])))


def compute_distance_ratio(between_species: float, between_classes: float) -> float:
    """Return the species dependence (eq. 16.6): near 0, or negative, if one threshold suits both species."""
    return between_species / between_classes if between_classes > 0 else math.nan
