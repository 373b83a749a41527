"""Weighted interval scheduling, which selects the best set of genes with bounded overlaps."""

import numpy as np

from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.kernel import kernel


def trim_intervals(low: Ints, high: Ints, max_overlap: int) -> tuple[Ints, Ints]:
    """Trim both ends, so that intervals that are disjoint afterwards overlapped by at most `max_overlap` bases."""
    max_trim = (high - low - 1) // 2
    return low + np.minimum(max_overlap // 2, max_trim), high - np.minimum((max_overlap + 1) // 2, max_trim)


def schedule_intervals(low: Ints, high: Ints, weights: Floats) -> Ints:
    """Return the indices of the disjoint intervals with the maximum total weight, from left to right."""
    order = np.flatnonzero(weights > 0)
    order = order[np.argsort(high[order], kind="stable")]
    predecessor_counts = np.searchsorted(high[order], low[order], "right")
    best_totals, is_selected = np.zeros(len(order) + 1), np.zeros(len(order), bool)
    _solve_schedule(predecessor_counts, weights[order].astype(np.float64), best_totals, is_selected)
    return order[is_selected]


@kernel
def _solve_schedule(predecessor_counts: Ints, weights: Floats, best: Floats, is_selected: BoolArray) -> None:
    for row in range(len(weights)):
        best[row + 1] = max(best[row], best[predecessor_counts[row]] + weights[row])
    count = len(weights)
    while count:
        if best[count] > best[count - 1]:
            is_selected[count - 1] = True
            count = predecessor_counts[count - 1]
        else:
            count -= 1
