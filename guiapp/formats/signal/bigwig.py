"""Reads bigWig on demand, through oxbow."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
lazy from oxbow.core import PyBigWigScanner  # Takes half a second, as it imports pandas and pyarrow.

from guiapp.formats.file_signal import BinTotals, FileSignal
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.oxbow_scanner import open_scanner
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal_intervals import Intervals
from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.jobs import checkpoint

SIGNATURES = (b"\x26\xfc\x8f\x88", b"\x88\x8f\xfc\x26")
_MAX_EXACT_BASES = 1 << 17  # Wider ranges are read from the file's zoom levels.
_BATCH_ROWS = 1 << 14  # oxbow holds the GIL while it fills a batch.


@dataclass(frozen=True, eq=False, repr=False)
class BigWig(FileSignal):
    file: RandomAccessFile | bytes

    def compute_means(self, seqid: str, start: int, end: int, bins: int) -> Floats:
        totals = BinTotals(start, end, bins)
        if seqid not in self.seqids or end <= max(start, 0):
            return totals.compute_means()
        with _open_scanner(self.name, self.file) as (scanner, stream):
            max_reduction = (end - start) / bins / 2 if end - start > _MAX_EXACT_BASES else 0
            reduction = max((level for level in scanner.zoom_levels() if level <= max_reduction), default=0)
            if reduction:
                stream.seek(0)  # The zoom scanner reads the header from the current position.
                scanner = scanner.get_zoom(reduction, fields="*")
            for columns in _scan_range(scanner, self.seqids[seqid], max(start, 0), end):
                if reduction:
                    starts, ends, covered = columns["start"], columns["end"], columns["bases_covered"]
                    means = columns["sum"] / np.maximum(covered, 1)
                    totals.add(Intervals(seqid, starts, ends, means), covered / np.maximum(ends - starts, 1))
                else:
                    totals.add(_build_intervals(seqid, columns))
        return totals.compute_means()

    def iter_intervals(self) -> Iterator[Intervals]:
        with _open_scanner(self.name, self.file) as (scanner, _):
            for seqid, name in self.seqids.items():
                for columns in _scan_range(scanner, name, 0, self.extents[name]):
                    yield _build_intervals(seqid, columns)


def read_bigwig(stream: InputStream) -> ParsedFile:
    file = stream.open_random_access()
    if file[len(file) - 4 : len(file)] not in SIGNATURES:
        raise stream.make_error(None, "the bigWig is truncated. Copy it again.")
    with _open_scanner(stream.name, file) as (scanner, _):
        lengths = dict(scanner.chrom_sizes())
    return ParsedFile("bigWig", signals=[BigWig("", {}, lengths, file)], lengths=lengths)


def _open_scanner(name: str, file: RandomAccessFile | bytes) -> AbstractContextManager[tuple[Any, IO[bytes]]]:
    return open_scanner(lambda stream: PyBigWigScanner(stream, fields="*"), f"{name}: the bigWig", file)


def _scan_range(scanner: Any, name: str, start: int, end: int) -> Iterator[dict[str, Array]]:
    """Yield the numeric columns of each batch of records that overlap a 0-based, half-open range."""
    for batch in scanner.scan_query(f"{name}:[{start},{end})", batch_size=_BATCH_ROWS):
        checkpoint()
        yield {
            column: batch[column].to_numpy().astype(np.int64 if column in ("start", "end") else np.float64)
            for column in batch.column_names[1:]
        }


def _build_intervals(seqid: str, columns: dict[str, Array]) -> Intervals:
    intervals = Intervals(seqid, columns["start"], columns["end"], columns["value"])
    return intervals.select_rows(np.isfinite(intervals.value))
