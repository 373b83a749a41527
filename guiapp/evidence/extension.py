"""Gapped extension in a band that follows the best cells (the X-drop rule of Zhang et al. 1998).

A cell packs its score, identity count and pair count into one integer, so that `max` carries the counts along
and no traceback is needed.
"""

import numpy as np

from guiapp.evidence.scoring import GAP_EXTEND, GAP_OPEN
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.kernel import inline, kernel

_COUNT_BITS = 20
_COUNT_MASK = (1 << _COUNT_BITS) - 1
_SCORE_SHIFT = 2 * _COUNT_BITS
_GAP_START = (GAP_OPEN + GAP_EXTEND) << _SCORE_SHIFT
_GAP_STEP = GAP_EXTEND << _SCORE_SHIFT
_DEAD = -(1 << 62)


@kernel
def align_from_anchor(
    query: Codes, profile: Ints, subject: Codes, query_anchor: int, subject_anchor: int, x_drop: int
) -> tuple[int, int, int, int, int, int, int]:
    """Extend both ways from a pair of positions. Row i of `profile` holds the scores of `query[i]`.

    Returns the score, identity count, column count, query start, query end, subject start and subject end.
    """
    left, query_left, subject_left = _extend_gapped(
        query, profile, subject, query_anchor - 1, subject_anchor - 1, -1, x_drop
    )
    right, query_right, subject_right = _extend_gapped(query, profile, subject, query_anchor, subject_anchor, 1, x_drop)
    cell = left + right
    column_count = query_left + query_right + subject_left + subject_right - (cell & _COUNT_MASK)
    return (
        cell >> _SCORE_SHIFT, cell >> _COUNT_BITS & _COUNT_MASK, column_count,
        query_anchor - query_left, query_anchor + query_right,
        subject_anchor - subject_left, subject_anchor + subject_right,
    )  # fmt: skip


@inline
def _extend_gapped(
    query: Codes, profile: Ints, subject: Codes, query_first: int, subject_first: int, step: int, x_drop: int
) -> tuple[int, int, int]:
    """Return the best cell, and the numbers of query and subject residues that it aligns."""
    row_count = len(query) - query_first if step > 0 else query_first + 1
    column_count = len(subject) - subject_first if step > 0 else subject_first + 1
    cells, vertical_gaps = np.full(column_count + 1, _DEAD), np.full(column_count + 1, _DEAD)
    residues = np.zeros(column_count + 1, np.uint8)  # Each follows its column.
    for column in range(column_count):
        residues[column] = subject[subject_first + step * column]
    gains = np.empty(profile.shape[1], np.int64)
    best = best_row = best_column = 0
    low, high, horizontal_gap = 0, 1, -_GAP_START  # The band is the half-open range of columns from `low` to `high`.
    cells[0] = 0
    for row in range(1, row_count + 1):
        threshold = best - (x_drop << _SCORE_SHIFT)
        while high <= column_count and horizontal_gap >= threshold:
            cells[high], high, horizontal_gap = horizontal_gap, high + 1, horizontal_gap - _GAP_STEP
        while low < high and cells[low] < threshold:
            low += 1
        if low == high:
            break
        while cells[high - 1] < threshold:
            high -= 1
            cells[high] = vertical_gaps[high] = _DEAD
        high, position = min(high + 1, column_count + 1), query_first + step * (row - 1)
        for code in range(len(gains)):
            gains[code] = (np.int64(profile[position, code]) << _SCORE_SHIFT) + 1
        gains[query[position]] += 1 << _COUNT_BITS
        row_best, horizontal_gap = _fill_row(cells, vertical_gaps, residues, gains, low, high)
        if row_best > best:
            best, best_row, best_column = row_best, row, low
            while cells[best_column] != best:
                best_column += 1
    return best, best_row, best_column


@inline
def _fill_row(cells: Ints, vertical_gaps: Ints, residues: Codes, gains: Ints, low: int, high: int) -> tuple[int, int]:
    """Advance the band by one row, without branches. Returns its best cell, and the gap that leaves it rightwards."""
    best = pair = horizontal_gap = _DEAD
    for column in range(np.uint64(low), np.uint64(high)):  # An unsigned index needs no check for wrapping.
        above = cells[column]
        vertical_gaps[column] = vertical_gap = max(vertical_gaps[column] - _GAP_STEP, above - _GAP_START)
        cell = max(pair, vertical_gap)
        cells[column], best = max(cell, horizontal_gap), max(best, cell)
        horizontal_gap = max(horizontal_gap - _GAP_STEP, cell - _GAP_START)
        pair = above + gains[residues[column]]
    return best, horizontal_gap
