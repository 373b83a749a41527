"""Entropy and mutual information in sliding windows. The cost per base is independent of the window length."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import AMBIGUOUS
from guiapp.information.entropy import select_estimator
from guiapp.information.kmers import encode_kmers
from guiapp.information.shannon import make_estimator
from guiapp.information.sliding_nsb import compute_sliding_nsb
from guiapp.information.special import LN2
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

_SCALE = 2.0**34  # Fixed-point sums are exact, so a window's value is independent of earlier windows.


class _WindowEntropies(NamedTuple):
    bits: Floats
    totals: Floats  # NaN for an empty window.
    occupied: Ints


def compute_sliding_entropy(
    codes: Codes, starts: Ints, window: int, k: int, estimator: str = "auto", prior: float = 1.0
) -> Floats:
    """Return the Shannon entropy, in bits per k-mer, of each window; NaN for a window without k-mers.

    NSB also gives NaN if no k-mer occurs twice, because its estimate then reflects only the prior.
    """
    state_count, span = 4**k, window - k + 1
    if span < 1:
        return np.full(len(starts), np.nan)
    encoded = encode_kmers(codes, k)[k - 1 :]
    kmers = np.where(encoded >= state_count, encoded - state_count, state_count)
    if estimator == "auto":
        estimator = select_estimator(span, state_count)
    if estimator == "nsb":
        return compute_sliding_nsb(kmers, starts.astype(np.int64), span, state_count)
    return _estimate_windows(kmers, starts, span, state_count, estimator, prior).bits


def compute_sliding_information(codes: Codes, starts: Ints, window: int, distance: int) -> Floats:
    """Return the bias-corrected I(distance), in bits, of each window; NaN for a window without pairs."""
    if distance >= window:
        return np.full(len(starts), np.nan)
    first, second = codes[:-distance], codes[distance:]
    is_known, span = (first | second) < AMBIGUOUS, window - distance
    joint, left, right = (
        _estimate_windows(np.where(is_known, symbols, size).astype(np.int32), starts, span, size, "plug-in")
        for symbols, size in ((4 * first + second, 16), (first, 4), (second, 4))
    )
    bias = (left.occupied - 1) * (right.occupied - 1) / (2 * joint.totals * LN2)
    return left.bits + right.bits - joint.bits - bias


@lru_cache(4)
def _tabulate_deltas(estimator: str, prior: float, span: int) -> Ints:
    """Return the fixed-point change of a state's term from count n to n + 1, for n below `span`."""
    terms = make_estimator(estimator, prior).compute_terms(np.arange(span + 1.0))
    fixed_point = np.round(terms * _SCALE).astype(np.int64)
    return fixed_point[1:] - fixed_point[:-1]


def _estimate_windows(
    symbols: Ints, starts: Ints, span: int, state_count: int, estimator: str, prior: float = 1.0
) -> _WindowEntropies:
    sums, counts = np.empty((3, len(starts)), np.int64), np.zeros(state_count, np.int32)
    _sum_terms(symbols, starts.astype(np.int64), _tabulate_deltas(estimator, prior, span), counts, sums)
    totals, occupied = np.where(sums[1] > 0, sums[1], np.nan), sums[2]
    bits = make_estimator(estimator, prior).finalize(sums[0] / _SCALE, totals, occupied, state_count)
    return _WindowEntropies(bits, totals, occupied)


@kernel
def _sum_terms(symbols: Ints, starts: Ints, deltas: Ints, counts: Ints, sums: Ints) -> None:
    """Fill the rows of `sums`: term sum, observations and occupied states. The symbol `len(counts)` is skipped."""
    state_count, span = np.uint32(len(counts)), len(deltas)
    term_sum = total = occupied = low = high = 0
    for window in range(len(starts)):
        start = starts[window]
        for i in range(low, min(start, high)):
            symbol = np.uint32(symbols[np.uint64(i)])
            if symbol < state_count:
                n = counts[symbol] - 1
                counts[symbol] = n
                term_sum, total, occupied = term_sum - deltas[np.uint32(n)], total - 1, occupied - (n == 0)
        for i in range(max(start, high), start + span):
            symbol = np.uint32(symbols[np.uint64(i)])
            if symbol < state_count:
                n = counts[symbol]
                counts[symbol] = n + 1
                term_sum, total, occupied = term_sum + deltas[np.uint32(n)], total + 1, occupied + (n == 0)
        low, high = start, start + span
        sums[0, window], sums[1, window], sums[2, window] = term_sum, total, occupied
