"""A signal file's values on rotated or reversed sequences."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from guiapp.formats.file_signal import FileSignal
from guiapp.formats.signal_intervals import Intervals, IntervalSpool
from guiapp.genome.genome import QuantitativeData
from guiapp.genome.orientation import Orientation
from guiapp.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class OrientedSignal(FileSignal):
    original: QuantitativeData
    orientations: Mapping[str, Orientation]
    lengths: Mapping[str, int]  # Of the sequences in `orientations`.

    def compute_means(self, seqid: str, start: int, end: int, bins: int) -> Floats:
        if seqid not in self.orientations:
            return self.original.compute_means(seqid, start, end, bins)
        (offset, is_reversed), length = self.orientations[seqid], self.lengths[seqid]
        first = (offset - end if is_reversed else offset + start) % length
        means = self._compute_wrapped_means(seqid, first, first + end - start, bins)
        return means[::-1] if is_reversed else means

    def iter_intervals(self) -> Iterator[Intervals]:
        assert isinstance(self.original, FileSignal)
        for seqid, chunks in groupby(self.original.iter_intervals(), lambda chunk: chunk.seqid):
            if seqid not in self.orientations:
                yield from chunks
                continue
            with closing(IntervalSpool()) as spool:
                for chunk in chunks:
                    for part in _orient_intervals(chunk, self.orientations[seqid], self.lengths[seqid]):
                        spool.add(part)
                yield from spool.drain()

    def _compute_wrapped_means(self, seqid: str, start: int, end: int, bin_count: int) -> Floats:
        """The range is in the file's coordinates, and may cross the file's origin."""
        length, compute_means = self.lengths[seqid], self.original.compute_means
        if end <= length:
            return compute_means(seqid, start, end, bin_count)
        edges = np.linspace(start, end, bin_count + 1).round().astype(np.int64)
        index = int(edges.searchsorted(length, "right")) - 1  # Of the bin that contains the origin.
        left, right = int(edges[index]), int(edges[index + 1])
        means = np.full(bin_count, np.nan)
        if index:
            means[:index] = compute_means(seqid, start, left, index)
        if index + 1 < bin_count:
            means[index + 1 :] = compute_means(seqid, right - length, end - length, bin_count - index - 1)
        halves = [(compute_means(seqid, a, b, 1)[0], b - a) for a, b in ((left, length), (0, right - length)) if a < b]
        if covered := [(mean, width) for mean, width in halves if not np.isnan(mean)]:
            means[index] = sum(mean * width for mean, width in covered) / sum(width for _, width in covered)
        return means


def _orient_intervals(intervals: Intervals, orientation: Orientation, length: int) -> Iterator[Intervals]:
    """Yield the moved intervals from either side of the new origin, each in ascending order."""
    offset = orientation.offset
    for low, high, shift in ((0, offset, length - offset), (offset, length, -offset)):
        start, end = intervals.start.astype(np.int64).clip(low) + shift, intervals.end.astype(np.int64).clip(max=high)
        part = intervals._replace(start=start, end=end + shift).select_rows(start < end + shift)
        if orientation.is_reversed:
            part = Intervals(part.seqid, length - part.end[::-1], length - part.start[::-1], part.value[::-1].copy())
        yield part
