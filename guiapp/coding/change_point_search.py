"""Branch-and-bound search for the change point of a long segment.

Prefix counts give the exact G statistic at each block boundary, and an upper bound on its increase up to a later
boundary. Blocks that cannot reach the best G so far are skipped with an increasing stride. A recursion that splits
off one repeat unit at a time therefore does not rescan the whole segment.

`low` and `high` are the prefix counts at `start` and `end`. `terms` and `gains` come from `get_entropy_tables`.
"""

import numpy as np

from guiapp.coding.jensen_shannon import TIE_TOLERANCE, advance_split
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

_BLOCK_SIZE = 32
_PROBE_COUNT = 8
_PRUNING_MARGIN = 10 * TIE_TOLERANCE  # A block that may contain a tie must be scanned.


def compute_prefix_counts(symbols: Codes) -> Ints:
    """Return the symbol counts before each block, one row per block. Columns 12-15 count ambiguous symbols."""
    prefixes = np.zeros((len(symbols) // _BLOCK_SIZE + 1, 16), np.uint32)
    _fill_prefixes(symbols, prefixes)
    return prefixes


@kernel
def _fill_prefixes(symbols: Codes, prefixes: Ints) -> None:
    for block in range(1, len(prefixes)):
        count_prefix(symbols, prefixes, block * _BLOCK_SIZE - 1, prefixes[block])
        prefixes[block, symbols[block * _BLOCK_SIZE - 1]] += 1


@inline
def count_prefix(symbols: Codes, prefixes: Ints, position: int, counts: Ints) -> None:
    """Fill `counts` with the symbol counts of `symbols[:position]`."""
    block = position // _BLOCK_SIZE
    for symbol in range(16):
        counts[symbol] = prefixes[block, symbol]
    for i in range(block * _BLOCK_SIZE, position):
        counts[symbols[np.uint64(i)]] += 1


@inline
def _score_split(prefixes: Ints, block: int, start: int, end: int, low: Ints, high: Ints, terms: Floats) -> float:
    """Return the log-likelihood of the segment with one composition before `block` and another from it on."""
    total = -terms[np.uint64(block * _BLOCK_SIZE - start)] - terms[np.uint64(end - block * _BLOCK_SIZE)]
    for symbol in range(12):
        count = prefixes[np.uint64(block), symbol]
        total += terms[np.uint32(count - low[symbol])] + terms[np.uint32(high[symbol] - count)]
    return total


@inline
def _bound_gain(
    prefixes: Ints, block: int, target: int, start: int, end: int, low: Ints, high: Ints, gains: Floats
) -> float:
    """Bound the increase of G / 2 from `block` to `target`, using each symbol's gain at its last occurrence."""
    position, total = block * _BLOCK_SIZE, 0.0
    length_gain = gains[np.uint64(position - start)] - gains[np.uint64(end - 1 - position)]
    for symbol in range(12):
        count = prefixes[np.uint64(target), symbol]
        gain = gains[np.uint32(count - low[symbol])] - gains[np.uint32(high[symbol] - count)] - length_gain
        total += np.uint32(count - prefixes[np.uint64(block), symbol]) * max(gain, 0.0)
    return total


@kernel
def _probe_splits(prefixes: Ints, start: int, end: int, low: Ints, high: Ints, terms: Floats) -> float:
    """Return a lower bound on the best split's log-likelihood, from a coarse-to-fine grid search."""
    first, last = -(-start // _BLOCK_SIZE), (end - 1) // _BLOCK_SIZE
    best_score, best_block = -np.inf, first
    while True:
        stride = max((last - first) // _PROBE_COUNT, 1)
        for block in range(first, last + 1, stride):
            score = _score_split(prefixes, block, start, end, low, high, terms)
            if score > best_score:
                best_score, best_block = score, block
        if stride == 1:
            return best_score
        first, last = max(first, best_block - stride), min(last, best_block + stride)


@kernel
def find_change_point(
    symbols: Codes, prefixes: Ints, start: int, end: int, low: Ints, high: Ints, left: Ints, right: Ints,
    terms: Floats, gains: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Return the same result as `scan_change_point` on `symbols[start:end]`."""
    unsplit_score = -terms[end - start]
    for symbol in range(12):
        unsplit_score += terms[right[symbol]]
    lower_bound = _probe_splits(prefixes, start, end, low, high, terms) - unsplit_score
    offset, best_half_g, half_g = 0, 0.0, 0.0
    position, last_block, stride = start, (end - 1) // _BLOCK_SIZE, 1
    while position < end - 1:
        stop = min((position // _BLOCK_SIZE + 1) * _BLOCK_SIZE, end - 1)
        for i in range(position - start, stop - start):
            half_g += advance_split(symbols[np.uint64(start + i)], i, end - start, left, right, gains)
            if half_g > best_half_g:
                offset, best_half_g = i + 1, half_g + TIE_TOLERANCE
        position = stop
        block, threshold = position // _BLOCK_SIZE, max(lower_bound, best_half_g) - _PRUNING_MARGIN
        while block < last_block:
            target = min(block + stride, last_block)
            if half_g + _bound_gain(prefixes, block, target, start, end, low, high, gains) < threshold:
                block, stride = target, stride + (stride + 1) // 2
                half_g = _score_split(prefixes, block, start, end, low, high, terms) - unsplit_score
            elif stride > 1:
                stride //= 2
            else:
                break
        if block * _BLOCK_SIZE > position:
            position = block * _BLOCK_SIZE
            for symbol in range(12):
                left[symbol] = prefixes[block, symbol] - low[symbol]
                right[symbol] = high[symbol] - prefixes[block, symbol]
    return offset, 2 * best_half_g
