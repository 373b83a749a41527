"""Assigns alignments to the rows of a track."""

import numpy as np

from guiapp.genome.alignments import Alignments
from guiapp.runtime.arrays import Ints
from guiapp.runtime.kernel import kernel

_MIN_GAP_BASES = 4


def pack_alignments(alignments: Alignments, row_count: int) -> Ints:
    """Return the first row in which each alignment fits, from left to right, or `row_count` if it fits in none."""
    order, rows = np.argsort(alignments.start, stable=True), np.empty(len(alignments), np.int64)
    if len(alignments):
        rows[order] = _assign_rows(alignments.start[order], alignments.end[order] + _MIN_GAP_BASES, row_count)
    return rows


@kernel
def _assign_rows(starts: Ints, ends: Ints, row_count: int) -> Ints:
    rows, row_ends = np.full(len(starts), row_count), np.full(row_count, starts[0])
    for index in range(len(starts)):
        for row in range(row_count):
            if row_ends[row] <= starts[index]:
                rows[index], row_ends[row] = row, ends[index]
                break
    return rows
