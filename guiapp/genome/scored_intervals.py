"""Scored intervals of one sequence."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from guiapp.runtime.arrays import BoolArray, Floats, Ints


@dataclass(frozen=True, eq=False)
class ScoredIntervals:
    """Intervals sorted by start. A subclass may add columns, which only `merge` does not support."""

    start: Ints
    end: Ints
    score: Floats

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        if not parts:
            return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(*(np.concatenate([getattr(p, name) for p in parts]) for name in cls.__dataclass_fields__))

    def take(self, rows: Ints | BoolArray) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.__dataclass_fields__))

    def sort(self) -> Self:
        return self.take(np.lexsort((self.end, self.start)))

    def shift(self, offset: int | Ints) -> Self:
        return replace(self, start=self.start + offset, end=self.end + offset)

    def merge(self, gap: int = 0, has_barrier: BoolArray | None = None) -> Self:
        """Merge intervals at most `gap` apart, except where `has_barrier`. Each keeps the maximum score."""
        if not len(self.start):
            return self
        is_distant = self.start[1:] - np.maximum.accumulate(self.end)[:-1] > gap
        first_rows = np.flatnonzero(np.append(True, is_distant if has_barrier is None else is_distant | has_barrier))
        end, score = np.maximum.reduceat(self.end, first_rows), np.fmax.reduceat(self.score, first_rows)
        return type(self)(self.start[first_rows], end, score)
