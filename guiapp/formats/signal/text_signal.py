"""A signal that is held in memory, and its construction from the tracks of a bedGraph or WIG file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from guiapp.formats.file_signal import BinTotals, FileSignal
from guiapp.formats.io import limits
from guiapp.formats.io.cells import is_comment
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import CategoricalColumnBuilder
from guiapp.formats.io.text import format_quantity
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal_intervals import Intervals
from guiapp.runtime.arrays import Floats, Ints

_MAX_MAGNITUDE = 1e290  # A larger value counts as infinite, and is dropped like NaN.
_CHUNK_ROWS = 1 << 16
_TRACK_LINE = re.compile(rb"^track[ \t].*", re.MULTILINE)
_TRACK_NAME = re.compile(rb"""\sname=(?:"([^"]*)"|'([^']*)'|(\S+))""")


@dataclass(frozen=True, eq=False, repr=False)
class TextSignal(FileSignal):
    data: Intervals  # The rows of all sequences, concatenated.
    rows: Mapping[str, slice]  # By the file's seqids.

    def compute_means(self, seqid: str, start: int, end: int, bins: int) -> Floats:
        totals = BinTotals(start, end, bins)
        if seqid in self.seqids:
            totals.add(self.data.select_rows(self.rows[self.seqids[seqid]]))
        return totals.compute_means()

    def iter_intervals(self) -> Iterator[Intervals]:
        for seqid, file_seqid in self.seqids.items():
            data = self.data.select_rows(self.rows[file_seqid])._replace(seqid=seqid)
            for row in range(0, len(data.start), _CHUNK_ROWS):
                yield data.select_rows(slice(row, row + _CHUNK_ROWS))


class SignalBuilder:
    """Accumulates the rows of one track, in any order."""

    def __init__(self) -> None:
        self._seqids, self._parts = CategoricalColumnBuilder(), list[tuple[Ints, Ints, Ints, Floats]]()
        self._seqid_count = 0

    def add_rows(self, seqids: list[bytes], start: Ints, end: Ints, value: Floats) -> None:
        """`seqids` has one item for each row, or one for all."""
        self._seqids.add(seqids)
        offsets = np.arange(len(start)) if len(seqids) > 1 else np.zeros(len(start), np.int64)
        self._parts.append((self._seqid_count + offsets, start, end, value))
        self._seqid_count += len(seqids)

    def finish(self, name: str, warnings: list[str]) -> TextSignal | None:
        """Return None if no row has a value."""
        if not self._parts:
            return None
        seqid_rows, start, end, value = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        seqids = self._seqids.finish().take(seqid_rows)
        order = np.lexsort((end, start, seqids.index))
        order = order[((np.abs(value) < _MAX_MAGNITUDE) & (start < end))[order]]
        index, start, end, value = seqids.index[order], start[order], end[order], value[order]
        if len(_find_overlaps(index, start, end)):
            kept = _resolve_overlaps(seqids.names, index, start, end, warnings)
            index, start, end, value = index[kept], start[kept], end[kept], value[kept]
        bounds = np.searchsorted(index, np.arange(len(seqids.names) + 1)).tolist()
        rows = {seqid: slice(a, b) for seqid, a, b in zip(seqids.names, bounds, bounds[1:], strict=False) if a < b}
        extents = {seqid: int(end[span.stop - 1]) for seqid, span in rows.items()}
        return TextSignal(name, {}, extents, Intervals("", start, end, value), rows) if rows else None


def _find_overlaps(index: Ints, start: Ints, end: Ints) -> Ints:
    """Return the rows that overlap the next row."""
    return np.flatnonzero((index[1:] == index[:-1]) & (start[1:] < end[:-1]))


def _resolve_overlaps(seqids: tuple[str, ...], index: Ints, start: Ints, end: Ints, warnings: list[str]) -> Ints:
    """Trim the sorted ranges in place until they are disjoint, and return the rows to keep."""
    keys = index.astype(np.int64) * (limits.MAX_COORDINATE + 1) + end
    is_enclosing = keys > np.minimum.accumulate(keys[::-1])[::-1]
    if is_enclosing.any():
        row, quantity = int(is_enclosing.argmax()), format_quantity(int(is_enclosing.sum()), "range")
        example = f"{seqids[index[row]]}:{start[row] + 1:,}-{end[row]:,}"
        warnings.append(f"Left out {quantity} with other ranges inside, such as {example}. Give each base one value.")
    rows = np.flatnonzero(~is_enclosing)
    # Where ranges overlap, as sliding windows do, each keeps the part that is nearest to its centre.
    if len(overlaps := _find_overlaps(index[rows], start[rows], end[rows])):
        left, right = rows[overlaps], rows[overlaps + 1]
        end[left] = start[right] = (start[right] + end[left]) // 2
        warnings.append("Ranges overlap, so each was cut back to the middle of the overlap.")
    return rows[start[rows] < end[rows]]


class TrackBuilders:
    """A builder for each track of a file. Tracks of one name, such as one for each chromosome, are merged."""

    def __init__(self) -> None:
        self.current = SignalBuilder()
        self._builders = {"": self.current}

    def iter_blocks(self, stream: InputStream) -> Iterator[tuple[int, bytes]]:
        """Yield the blocks of `stream`, split at track lines. `current` is the builder of the last block."""
        for line, block in stream.iter_blocks():
            offset = 0
            for match in _TRACK_LINE.finditer(block) if b"track" in block else ():
                if is_comment(match[0]):
                    yield line, block[offset : match.start()]
                    line, offset = line + block.count(b"\n", offset, match.start()), match.start()
                    name = _TRACK_NAME.search(match[0])
                    key = b"".join(name.groups(b"")).decode(errors="replace") if name else str(len(self._builders))
                    self.current = self._builders.setdefault(key, SignalBuilder())
            yield line, block[offset:]

    def finish(self, format: str, log: RowLog) -> ParsedFile:
        warnings = log.finish()
        signals = (builder.finish(name, warnings) for name, builder in self._builders.items())
        return ParsedFile(format, signals=[signal for signal in signals if signal], warnings=warnings)
