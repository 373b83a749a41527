"""The NSB entropy estimate in sliding windows, fast enough for interactive use.

The pseudocount grid is spaced by the expected posterior width, so each window's posterior covers 12 to 24 points,
which are found by searching from the previous window's peak. Each point needs one lookup per distinct count.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from guiapp.information import special
from guiapp.information.nsb import compute_log_prior
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel
from guiapp.runtime.vector_math import exp2

_MAX_ROW = 511  # The largest tabulated count. Larger counts are computed from this row.
_GROUP_SIZE = 32  # Grid points are evaluated in groups, for SIMD.
_LOG_CUTOFF = 11.0  # Weights this many nats below the peak are negligible.
# The layers of the table, for count n, pseudocount b and M states:
_LOG_RISING = 0  # ln Gamma(n + b) - ln Gamma(b)
_PSI_TERM = 1  # (n + b) psi(n + b + 1), minus its value at n = 0
_LOG_NORM = 2  # ln Gamma(n + M b) - ln Gamma(M b), minus the log of the point's prior weight
_PSI_TOTAL = 3  # psi(n + M b + 1)

_digamma = inline(special.digamma_asymptotic)
_log_rising = inline(special.log_rising_asymptotic)


def compute_sliding_nsb(symbols: Ints, starts: Ints, span: int, state_count: int) -> Floats:
    """Return the bits of `span` symbols from each start; NaN without coincidences. Symbol `state_count` is skipped."""
    values = np.empty(len(starts))
    counts, histogram = np.zeros(state_count, np.int32), np.zeros(span + 1, np.int32)
    _fill_entropies(symbols, starts, counts, histogram, *_build_tables(span, state_count), values)
    return values / special.LN2


def _build_grid(span: int, m: int) -> tuple[Floats, Floats]:
    """Return values of t = ln b about 1.3 posterior sd apart, and their quadrature weights, for `m` states."""
    t = np.linspace(-14 - np.log(m), np.log(span) + 12, 20_000)
    b = np.exp(t)
    # The Fisher information of t is bounded by the numbers of occupied states and of coincidences.
    limits = m * b * np.log1p(span / (m * b)), m, span**2 / (2 * m * b * (b + 1))
    density = np.sqrt(1 + 1 / sum(1 / limit for limit in limits)) / 1.3
    cumulative = np.cumsum(density) - density / 2
    point_count = _GROUP_SIZE * int(np.ceil(cumulative[-1] * (t[1] - t[0]) / _GROUP_SIZE))
    points = np.interp(np.linspace(cumulative[0], cumulative[-1], point_count), cumulative, t)
    return points, 1 / np.interp(points, t, density)


@lru_cache(4)
def _build_tables(span: int, state_count: int) -> tuple[Floats, Floats]:
    """Return `grid`, with the rows b and b psi(b + 1), and `table`, with shape (layers, counts, points)."""
    t, widths = _build_grid(span, state_count)
    b, n = np.exp(t), np.arange(min(span, _MAX_ROW) + 1.0)[:, None]

    def accumulate_steps(initial: Floats | float, steps: Floats) -> Floats:
        return initial + np.vstack([np.zeros_like(b), np.cumsum(steps[:-1], axis=0)])

    psi_terms = (n + b) * accumulate_steps(special.digamma(b + 1), 1 / (n + b + 1))
    layers = (
        accumulate_steps(0, np.log(n + b)),
        psi_terms - psi_terms[0],
        accumulate_steps(-compute_log_prior(t, state_count) - np.log(widths), np.log(n + state_count * b)),
        accumulate_steps(special.digamma(state_count * b + 1), 1 / (n + state_count * b + 1)),
    )
    return np.stack([b, psi_terms[0]]), np.stack(layers)


@kernel
def _fill_entropies(
    symbols: Ints, starts: Ints, counts: Ints, histogram: Ints, grid: Floats, table: Floats, values: Floats
) -> None:
    """Fill `values` in nats. `histogram[n]` is the number of states that occur n times in the current window."""
    state_count, span, point_count = len(counts), len(histogram) - 1, grid.shape[1]
    entries = np.empty((2, min(state_count, span)), np.int64)
    sums = np.empty((2, point_count))
    totals = np.empty((2, point_count))  # The layers _LOG_NORM and _PSI_TOTAL at n = `cached_total`.
    zero: Any = np.int64(0)  # With a literal, numba would compile each callee a second time.
    total = low = high = cached_total = zero
    peak = point_count // 2
    for window in range(len(starts)):
        start = starts[window]
        total += _update_counts(symbols, low, min(start, high), zero - 1, counts, histogram)
        total += _update_counts(symbols, max(start, high), start + span, zero + 1, counts, histogram)
        low, high = start, start + span
        if histogram[1] == total:
            values[window] = np.nan
            continue
        if total != cached_total:
            _fill_totals(total, state_count, grid, table, totals)
            cached_total = total
        entry_count = _fill_entries(counts, histogram, total, entries)
        # Extend the evaluated range until the weights at both ends are negligible.
        first = stop = min(max(peak - _GROUP_SIZE // 2, 0), point_count - _GROUP_SIZE)
        max_log = -np.inf
        while True:
            if first == stop or (stop < point_count and sums[0, stop - 1] > max_log - _LOG_CUTOFF):
                offset = min(stop, point_count - _GROUP_SIZE)
                stop = offset + _GROUP_SIZE
            elif first > 0 and sums[0, first] > max_log - _LOG_CUTOFF:
                offset = first = max(first - _GROUP_SIZE, 0)
            else:
                break
            _evaluate_group(offset, entries, entry_count, grid, table, totals, sums)
            for point in range(offset, offset + _GROUP_SIZE):
                if sums[0, point] > max_log:
                    max_log, peak = sums[0, point], point
        values[window] = _average_estimates(first, stop, max_log, total, state_count, grid, totals, sums)


@kernel
def _update_counts(symbols: Ints, start: int, end: int, delta: int, counts: Ints, histogram: Ints) -> int:
    """Add `delta` to the count of each of `symbols[start:end]`. Return the change of the total."""
    total_delta = 0
    for i in range(start, end):
        symbol = np.uint32(symbols[np.uint64(i)])
        if symbol < len(counts):
            count = counts[symbol]
            counts[symbol] = count + delta
            histogram[np.uint32(count)] -= 1
            histogram[np.uint32(count + delta)] += 1
            total_delta += delta
    return total_delta


@kernel
def _fill_entries(counts: Ints, histogram: Ints, total: int, entries: Ints) -> int:
    """Fill `entries` with (count, multiplicity) columns by the shorter of two scans. Return their number."""
    entry_count = 0
    if len(counts) ** 2 <= total:
        for count in counts:
            entries[0, entry_count], entries[1, entry_count] = count, 1
            entry_count += 1
        return entry_count
    count = 0
    while total:
        count += 1
        entries[0, entry_count], entries[1, entry_count] = count, histogram[count]
        total -= count * histogram[count]
        entry_count += histogram[count] > 0
    return entry_count


@kernel
def _fill_totals(total: int, state_count: int, grid: Floats, table: Floats, totals: Floats) -> None:
    row = min(total, _MAX_ROW)
    for point in range(grid.shape[1]):
        totals[0, point], totals[1, point] = table[_LOG_NORM, row, point], table[_PSI_TOTAL, row, point]
        if total > row:
            mass = state_count * grid[0, point]
            totals[0, point] += _log_rising(mass + row, total - row)
            totals[1, point] = _digamma(mass + total + 1)


@kernel
def _evaluate_group(
    offset: int, entries: Ints, entry_count: int, grid: Floats, table: Floats, totals: Floats, sums: Floats
) -> None:
    """Fill the rows of `sums`, the log weight and the sum of psi terms, for the group of points at `offset`."""
    size = min(_GROUP_SIZE, grid.shape[1])  # LLVM would unroll a constant loop instead of vectorising it.
    log_weights, psi_sums, log_norms = sums[0, offset:], sums[1, offset:], totals[0, offset:]
    for i in range(size):
        log_weights[i], psi_sums[i] = -log_norms[i], 0.0
    for entry in range(entry_count):
        n, multiplicity = entries[0, entry], float(entries[1, entry])
        row = np.uint64(min(n, _MAX_ROW))
        if n <= _MAX_ROW:
            log_terms, psi_terms = table[_LOG_RISING, row, offset:], table[_PSI_TERM, row, offset:]
            for i in range(size):
                log_weights[i] += multiplicity * log_terms[i]
            for i in range(size):
                psi_sums[i] += multiplicity * psi_terms[i]
        else:
            for point in range(offset, offset + _GROUP_SIZE):
                b = grid[0, point]
                log_term = table[_LOG_RISING, row, point] + _log_rising(b + _MAX_ROW, n - _MAX_ROW)
                sums[0, point] += multiplicity * log_term
                sums[1, point] += multiplicity * ((n + b) * _digamma(n + b + 1) - grid[1, point])


@kernel
def _average_estimates(
    first: int, stop: int, max_log: float, total: int, m: int, grid: Floats, totals: Floats, sums: Floats
) -> float:
    """Return the weighted mean, in nats, of the Bayes estimates for `m` states at the points [first, stop)."""
    for i in range(first, stop):
        point = np.uint64(i)
        mean_psi = (sums[1, point] + m * grid[1, point]) / (total + m * grid[0, point])
        sums[1, point] = totals[1, point] - mean_psi
        sums[0, point] = exp2((sums[0, point] - max_log) * (1 / special.LN2))
    weighted_sum = norm = 0.0
    for i in range(first, stop):
        point = np.uint64(i)
        if sums[0, point] > math.exp(-_LOG_CUTOFF):  # Makes the sum independent of the evaluated range.
            weighted_sum, norm = weighted_sum + sums[0, point] * sums[1, point], norm + sums[0, point]
    return weighted_sum / norm
