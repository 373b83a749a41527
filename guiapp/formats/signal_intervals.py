"""Intervals with one value each, the data model of every signal format."""

import pickle
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from guiapp.analysis.results import Curve
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import BoolArray, Floats, Ints

_BATCH_ROWS = 1 << 15


class Intervals(NamedTuple):
    seqid: str
    start: Ints
    end: Ints
    value: Floats

    def select_rows(self, rows: BoolArray | slice) -> Intervals:
        return Intervals(self.seqid, self.start[rows], self.end[rows], self.value[rows])


def to_window_intervals(curve: Curve, offset: int = 0, width: int = 0) -> Intervals:
    """Return `width` bases of each window, starting `offset` bases into it. By default, the whole windows."""
    first = curve.first + offset
    starts = np.arange(first, first + curve.step * len(curve.values), curve.step)
    return Intervals(curve.seqid, starts, starts + (width or curve.window), curve.values)


class Batcher:
    """Buffers small parts, so that many short sequences cost little more than one long sequence."""

    def __init__(self, consume: Callable[[list[Intervals]], object]) -> None:
        self._consume, self.pending, self._row_count = consume, list[Intervals](), 0

    def add(self, part: Intervals) -> None:
        if len(part.start):
            self.pending.append(part)
            self._row_count += len(part.start)
        if self._row_count >= _BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        parts, self.pending, self._row_count = self.pending, [], 0
        if parts:
            self._consume(parts)


class IntervalSpool:
    """Buffers the intervals of one sequence, on disk if they are many, and yields them sorted by start."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(64 << 20)  # noqa: SIM115
        self._index: list[tuple[int, int]] = []  # The first start and the file offset of each part.

    def add(self, intervals: Intervals) -> None:
        if len(intervals.start):
            self._index.append((int(intervals.start[0]), self._file.tell()))
            pickle.dump(intervals, self._file, pickle.HIGHEST_PROTOCOL)

    def drain(self) -> Iterator[Intervals]:
        for _, offset in sorted(self._index):
            self._file.seek(offset)
            yield pickle.load(self._file)
        self._index = []
        self._file.seek(0)

    def close(self) -> None:
        self._file.close()


class WindowBinner:
    """Converts windows to bins of one step at their centres, sorted and clipped to the sequence.

    The last windows of a circular sequence are centred past the origin and so sort first. Its bins therefore
    stay in `spool` until the sequence is complete.
    """

    def __init__(self, genome: Genome) -> None:
        self._genome, self.spool = genome, IntervalSpool()
        self._spooled_seqid: str | None = None

    def add(self, curve: Curve) -> Iterator[Intervals]:
        if self._spooled_seqid not in (None, curve.seqid):
            yield from self.spool.drain()
            self._spooled_seqid = None
        sequence, offset = self._genome[curve.seqid], (curve.window - curve.step) // 2
        bins = to_window_intervals(curve, offset, curve.step)
        if not sequence.circular:
            yield _clip_bins(bins, 0, sequence.length)
            return
        self._spooled_seqid = curve.seqid
        self.spool.add(_clip_bins(bins, 0, sequence.length))
        if len(bins.end) and bins.end[-1] > sequence.length:
            self.spool.add(_clip_bins(bins, sequence.length, offset))


def _clip_bins(bins: Intervals, shift: int, limit: int) -> Intervals:
    """Subtract `shift`, clip to [0, `limit`), and drop the bins that are empty or have no finite value."""
    is_valid = np.isfinite(bins.value)
    if shift or (len(is_valid) and (bins.start[0] < 0 or bins.end[-1] > limit)):
        bins = bins._replace(start=np.maximum(bins.start - shift, 0), end=np.minimum(bins.end - shift, limit))
        is_valid &= bins.start < bins.end
    return bins if is_valid.all() else bins.select_rows(is_valid)
