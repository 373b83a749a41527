"""The base class of signals that are read from files, and their averaging into bins."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from guiapp.formats.signal_intervals import Intervals
from guiapp.runtime.arrays import Floats
from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True, eq=False)
class FileSignal(ABC):
    name: str
    seqids: Mapping[str, str]  # From the name of a loaded sequence to its seqid in the file.
    extents: dict[str, int]  # The minimum known length of each seqid in the file.

    def __repr__(self) -> str:
        return format_repr(self, self.name, sequences=len(self.seqids))

    def bind(self, name: str, matches: Mapping[str, str]) -> Self:
        """Return a copy called `name`, on the loaded sequences to which `matches` maps the file's seqids."""
        return replace(self, name=name, seqids={matches[key]: key for key in self.extents if key in matches})

    @abstractmethod
    def compute_means(self, seqid: str, start: int, end: int, bins: int) -> Floats: ...

    @abstractmethod
    def iter_intervals(self) -> Iterator[Intervals]:
        """Yield all intervals in order, in chunks of bounded size."""


class BinTotals:
    """Accumulates the mean of intervals over `bin_count` equal parts of the range from `start` to `end`."""

    def __init__(self, start: int, end: int, bin_count: int) -> None:
        self._edges = np.linspace(start, end, bin_count + 1)
        self._area, self._covered_bases = np.zeros((2, bin_count))

    def add(self, intervals: Intervals, coverage: Floats | None = None) -> None:
        """Add sorted, disjoint intervals. `coverage` is the fraction of each that has a value; by default 1."""
        rows = slice(
            np.searchsorted(intervals.end, int(self._edges[0]), "right"),
            np.searchsorted(intervals.start, int(self._edges[-1]) + 1),
        )
        _, starts, ends, values = intervals.select_rows(rows)
        if not len(starts):
            return
        widths, weights = ends - starts, np.ones(len(starts)) if coverage is None else coverage[rows]
        edge_rows = np.maximum(np.searchsorted(starts, self._edges.astype(np.int64), "right") - 1, 0)
        bases_before_edge = np.clip(self._edges - starts[edge_rows], 0, widths[edge_rows])
        for total, density in ((self._area, values * weights), (self._covered_bases, weights)):
            # Not a cumulative sum, whose differences would lose small values that follow large ones.
            whole_rows = np.add.reduceat(density * widths, edge_rows)[:-1] * (np.diff(edge_rows) > 0)
            total += whole_rows + np.diff(bases_before_edge * density[edge_rows])

    def compute_means(self) -> Floats:
        """A bin that no interval covers is NaN."""
        means = np.full(len(self._area), np.nan)
        return np.divide(self._area, self._covered_bases, out=means, where=self._covered_bases > 1e-9)
