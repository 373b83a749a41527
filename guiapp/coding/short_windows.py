"""Bias-corrected and Bayes forms of the coding measures, as functions of (n, 4, 3) count tables.

A corrected form has a mean near 0 on independent bases at any window length. A Bayes form adds the pseudocount
`prior` to each of the 12 counts.
"""

from collections.abc import Callable

import numpy as np

from guiapp.coding.measures import compute_ami, compute_fourier_power
from guiapp.information.entropy import correct_partition_sum, is_shannon
from guiapp.information.shannon import make_estimator
from guiapp.information.special import LN2, log_rising
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.errors import InputError

_MAX_ORDER = 20


def compute_corrected_ami(counts: Ints) -> Floats:
    """Return AMI minus its mean on independent bases, for which 2 L sqrt(AMI ln 2) is chi-square."""
    df = 2.0 * np.count_nonzero(counts.sum(axis=2), axis=1) - 2
    return compute_ami(counts) - df * (df + 2) / (4 * LN2 * _sum_counts(counts.sum(axis=2)) ** 2)


def compute_bayes_ami(counts: Ints, prior: float) -> Floats:
    """Return the AMI of the posterior mean table."""
    # AMI requires integer counts and is scale-invariant, so scale the table to represent a fractional prior.
    scale = (2**28 // (counts.max(axis=(1, 2), keepdims=True) + prior + 1)).astype(np.int32)
    return _mask_empty_frames(counts, compute_ami(counts * scale + np.round(prior * scale).astype(np.int32)))


def compute_corrected_fourier_power(counts: Ints) -> Floats:
    """Return the power at period 3 minus the sampling variance of each frame, which makes it unbiased."""
    totals = _sum_counts(counts)
    impurity = 1 - ((counts / totals[:, None]) ** 2).sum(axis=1)
    return compute_fourier_power(counts) - (impurity / np.maximum(totals - 1, 1)).sum(axis=1) / 9


def compute_corrected_position_information(counts: Ints, q: float) -> Floats:
    """Return I_q from bias-corrected entropies."""
    _check_order(q, min_q=0)

    def estimate_renyi(tables: Ints) -> Floats:
        if is_shannon(q):
            return _estimate_shannon(tables, "corrected", 1)
        totals = _sum_counts(tables)
        z = _sum_terms(lambda n: n**q, tables) / totals**q
        z_lower = _sum_terms(lambda n: n ** (q - 1), tables) / totals ** (q - 1)
        return np.log2(correct_partition_sum(z, z_lower, totals, q)) / (1 - q)

    return estimate_renyi(counts.sum(axis=2)) - estimate_renyi(counts).mean(axis=1)


def compute_bayes_position_information(counts: Ints, q: float, prior: float) -> Floats:
    """Return I_q from Bayes entropies (Grosse 2000, chapter 8)."""
    _check_order(q, min_q=-prior)

    def estimate_renyi(tables: Ints, pseudocount: float) -> Floats:
        if is_shannon(q):
            return _estimate_shannon(tables, "bayes", pseudocount)
        empty = np.exp(log_rising(pseudocount, q))  # The term of a base with count 0.
        moments = 4 * empty + _sum_terms(lambda n: np.exp(log_rising(n + pseudocount, q)) - empty, tables)
        log_scale = _map_counts(lambda n: log_rising(n + 4 * pseudocount, q), tables.sum(axis=1))
        return (np.log(moments) - log_scale) / ((1 - q) * LN2)

    values = estimate_renyi(counts.sum(axis=2), 3 * prior) - estimate_renyi(counts, prior).mean(axis=1)
    return _mask_empty_frames(counts, values)


def _estimate_shannon(tables: Ints, estimator_name: str, prior: float) -> Floats:
    estimator = make_estimator(estimator_name, prior)
    term_sum = _sum_terms(estimator.compute_terms, tables)
    return estimator.finalize(term_sum, _sum_counts(tables), np.count_nonzero(tables, axis=1), 4)


def _sum_terms(term: Callable[[Floats], Floats], tables: Ints) -> Floats:
    """Sum `term(count)` over the bases with a nonzero count."""
    return _map_counts(term, tables).sum(axis=1)


def _map_counts(function: Callable[[Floats], Floats], counts: Ints) -> Floats:
    """Apply `function` to `counts` through a lookup table. A count of 0 maps to 0."""
    low, high = max(int(counts.min(initial=2**30)), 1), int(counts.max(initial=0))
    table = np.zeros(high + 1)
    table[low:] = function(np.arange(low, high + 1.0))
    return table[counts]


def _sum_counts(tables: Array) -> Floats:
    totals = tables.sum(axis=1)
    return np.where(totals > 0, totals, np.nan)


def _mask_empty_frames(counts: Ints, values: Floats) -> Floats:
    return np.where(counts.max(axis=1).min(axis=1) > 0, values, np.nan)


def _check_order(q: float, min_q: float) -> None:
    if not min_q < q <= _MAX_ORDER:
        raise InputError(f"This form of I_q needs q above {min_q:g} and at most {_MAX_ORDER}, not {q:g}.")
