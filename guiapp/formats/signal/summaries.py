"""The statistics of intervals in bins, which a bigWig stores as its zoom levels."""

from typing import NamedTuple

import numpy as np

from guiapp.genome.columns import expand_ranges
from guiapp.runtime.arrays import Floats, Ints


class Summaries(NamedTuple):
    """Sorted, disjoint ranges. `id` numbers the sequence, and `bases` counts the bases that have a value."""

    id: Ints
    start: Ints
    end: Ints
    bases: Ints
    minimum: Floats
    maximum: Floats
    total: Floats
    sum_of_squares: Floats

    @classmethod
    def from_intervals(cls, ids: Ints, start: Ints, end: Ints, values: Floats, width: int) -> Summaries:
        """Return a row for each bin of `width` bases that the sorted, disjoint intervals reach."""
        # Few intervals leave their first bin, so only their tails are cut further.
        head_ends = np.minimum(end, (start // width + 1) * width)
        heads = cls._from_parts(ids, start, head_ends, values).merge(width)
        rows = np.flatnonzero(head_ends < end)
        first_bins, stop_bins = head_ends[rows] // width, (end[rows] - 1) // width + 1
        rows, bin_starts = np.repeat(rows, stop_bins - first_bins), expand_ranges(first_bins, stop_bins) * width
        tails = cls._from_parts(ids[rows], bin_starts, np.minimum(end[rows], bin_starts + width), values[rows])
        parts = heads.concatenate(tails)
        return parts.select_rows(np.lexsort((parts.start, parts.id))).merge(width)

    @classmethod
    def _from_parts(cls, ids: Ints, start: Ints, end: Ints, values: Floats) -> Summaries:
        total = values * (bases := end - start)
        return cls(ids, start, end, bases, values, values, total, total * values)

    def merge(self, width: int) -> Summaries:
        """Merge the rows in each bin of `width` bases. No row may cross the edge of a bin."""
        bins = self.start // width
        firsts = np.flatnonzero(np.append(True, (bins[1:] != bins[:-1]) | (self.id[1:] != self.id[:-1])))
        ufuncs = np.add, np.minimum, np.maximum, np.add, np.add
        stats = (ufunc.reduceat(column, firsts) for ufunc, column in zip(ufuncs, self[3:], strict=True))
        return Summaries(self.id[firsts], self.start[firsts], self.end[np.append(firsts[1:], 0) - 1], *stats)

    def concatenate(self, other: Summaries) -> Summaries:
        return Summaries._make(map(np.concatenate, zip(self, other, strict=True)))

    def select_rows(self, rows: slice | Ints) -> Summaries:
        return Summaries._make(column[rows] for column in self)
