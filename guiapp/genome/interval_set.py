"""Sets of positions as sorted, disjoint intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.runtime.arrays import BoolArray, Ints


@dataclass(frozen=True, eq=False)
class IntervalSet:
    """Supports `&`, `|` and `-` as a set does."""

    start: Ints
    end: Ints

    @classmethod
    def from_ranges(cls, start: ArrayLike = (), end: ArrayLike = ()) -> Self:
        """Return the union of the ranges, which may overlap and be in any order."""
        starts, ends = np.array(start, np.int64, ndmin=1), np.array(end, np.int64, ndmin=1)
        is_nonempty = ends > starts
        starts, ends = np.sort(starts[is_nonempty]), np.sort(ends[is_nonempty])
        breaks = np.ones(len(starts) + 1, bool)
        breaks[1:-1] = starts[1:] > ends[:-1]
        return cls(starts[breaks[:-1]], ends[breaks[1:]])

    def __len__(self) -> int:
        return len(self.start)

    def __or__(self, other: IntervalSet) -> Self:
        return self.from_ranges(np.concatenate([self.start, other.start]), np.concatenate([self.end, other.end]))

    def __and__(self, other: IntervalSet) -> Self:
        first, last = np.searchsorted(other.end, self.start, "right"), np.searchsorted(other.start, self.end)
        rows, other_rows = np.repeat(np.arange(len(self)), last - first), expand_ranges(first, last)
        start = np.maximum(self.start[rows], other.start[other_rows])
        return type(self)(start, np.minimum(self.end[rows], other.end[other_rows]))

    def __sub__(self, other: IntervalSet) -> Self:
        limit = np.iinfo(np.int64).max // 2
        return self & IntervalSet(np.append(-limit, other.end), np.append(other.start, limit))

    @property
    def size(self) -> int:
        return int(self._offsets[-1])

    def contains(self, positions: Ints) -> BoolArray:
        return np.searchsorted(self.start, positions, "right") > np.searchsorted(self.end, positions, "right")

    def count_within(self, start: Ints, end: Ints) -> Ints:
        """Return the number of members in each range."""
        return self.count_below(end) - self.count_below(start)

    def get_by_rank(self, ranks: Ints) -> Ints:
        """Return the members that have the 0-based `ranks`."""
        rows = np.searchsorted(self._offsets, ranks, "right") - 1
        return self.start[rows] + ranks - self._offsets[rows]

    def count_below(self, positions: Ints) -> Ints:
        """Return the number of members below each of `positions`."""
        index = np.searchsorted(self.start, positions, "right")
        return self._offsets[index] - np.maximum(self._previous_end[index] - positions, 0)

    @cached_property
    def _offsets(self) -> Ints:
        return compute_offsets(self.end - self.start)

    @cached_property
    def _previous_end(self) -> Ints:
        return np.concatenate([[np.iinfo(np.int64).min // 2], self.end])
