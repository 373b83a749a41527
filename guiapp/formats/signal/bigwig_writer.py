"""Writes bigWig (Kent et al. 2010) from arrays. Libraries take a Python tuple for each value, which is slow."""

import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import dropwhile, pairwise
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np

from guiapp.formats.io.output import Target, open_output
from guiapp.formats.signal.bedgraph import Sink
from guiapp.formats.signal.summaries import Summaries
from guiapp.formats.signal_intervals import Batcher, Intervals
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.errors import InputError

_MAGIC, _NAMES_MAGIC, _INDEX_MAGIC = 0x888FFC26, 0x78CA8C91, 0x2468ACE0
_BEDGRAPH, _FIXED_STEP = 1, 3  # Section types.
_SECTION_ROWS, _FAN_OUT, _MAX_ZOOM_LEVELS = 2048, 256, 10
_FIRST_REDUCTION = 32  # Values per record at the finest zoom level. Each further level has 4 times as many.
_MIN_RECORD_LIMIT = 1 << 16  # A zoom level may always have this many records.
_SUMMARY_OFFSET = 64 + 24 * _MAX_ZOOM_LEVELS
_BEDGRAPH_ITEM = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
_ZOOM_RECORD = np.dtype([(name, "<u4") for name in ("id", "start", "end", "bases")] + [("stats", "<f4", 4)])


class _Block(NamedTuple):
    start: tuple[int, int]  # The sequence id and the position.
    end: tuple[int, int]
    offset: int
    size: int


def _wrap_zlib(data: bytes) -> bytes:
    """Return a zlib stream of one uncompressed block. For a short contig, initialising zlib would dominate."""
    header = struct.pack("<3s2H", b"\x78\x01\x01", len(data), len(data) ^ 0xFFFF)
    return header + data + zlib.adler32(data).to_bytes(4)


class _ZoomLevel:
    """One record for each bin of `width` bases that has a value."""

    def __init__(self, width: int, file: IO[bytes]) -> None:
        self.width, self.file, self.blocks, self.record_count = width, file, list[_Block](), 0
        self._last: Summaries | None = None  # Not yet written, because the next batch may continue its bin.

    def add(self, summaries: Summaries) -> None:
        """Add rows that are already merged into bins."""
        if self._last is not None and self._last.id[0] == summaries.id[0]:
            summaries = self._last.concatenate(summaries).merge(self.width)
        else:
            self.flush()
        self._write_records(summaries.select_rows(slice(-1)))
        self._last = summaries.select_rows(slice(-1, None))

    def flush(self) -> None:
        if self._last is not None:
            self._write_records(self._last)
        self._last = None

    def _write_records(self, summaries: Summaries) -> None:
        records = np.empty(len(summaries.id), _ZOOM_RECORD)
        records["id"], records["start"], records["end"], records["bases"] = summaries[:4]
        with np.errstate(over="ignore"):
            records["stats"] = np.column_stack(summaries[4:])
        self.record_count += len(records)
        for row in range(0, len(records), _SECTION_ROWS // 4):
            block = records[row : row + _SECTION_ROWS // 4]
            start = int(block["id"][0]), int(block["start"][0])
            end, data = (int(block["id"][-1]), int(block["end"][-1])), _wrap_zlib(block.tobytes())
            self.blocks.append(_Block(start, end, self.file.tell(), self.file.write(data)))


class _Writer:
    def __init__(self, file: IO[bytes], genome: Genome, open_temporary: Callable[[], IO[bytes]]) -> None:
        self._file, self._open_temporary, self.batcher = file, open_temporary, Batcher(self._write_batch)
        self._ids = {name: index for index, name in enumerate(genome.sequences)}
        self._max_length = max(sequence.length for sequence in genome.sequences.values())
        self.blocks, self._levels, self._row_count = list[_Block](), list[_ZoomLevel](), 0
        self._totals: list[tuple[Any, ...]] = []  # Covered bases, minimum, maximum, sum and sum of squares.
        file.write(bytes(_SUMMARY_OFFSET + 40))
        _write_names(file, genome)
        self._data_offset = file.tell()
        file.write(bytes(8))

    def add(self, part: Intervals) -> None:
        if self.batcher.pending and self._ids[part.seqid] < self._ids[self.batcher.pending[-1].seqid]:
            self.batcher.flush()  # The records of a zoom level's block must be in order.
        self.batcher.add(part)

    def _write_batch(self, parts: list[Intervals]) -> None:
        ids = np.repeat([self._ids[part.seqid] for part in parts], [len(part.start) for part in parts])
        start, end, value = (np.concatenate([part[field] for part in parts]) for field in (1, 2, 3))
        widths = end - start
        with np.errstate(over="ignore", invalid="ignore"):  # The format stores 32-bit floats.
            self._write_sections(ids, start, end, widths, value.astype("<f4"))
            self._add_summaries(ids, start, end, value)

    def _write_sections(self, ids: Ints, start: Ints, end: Ints, widths: Ints, values: Array) -> None:
        """Write fixedStep sections where intervals are adjacent and equally wide, and bedGraph ones elsewhere."""
        irregular = np.flatnonzero((start[1:] != end[:-1]) | (widths[1:] != widths[:-1]))
        bounds = np.union1d(np.flatnonzero(np.diff(ids)) + 1, [*range(0, len(ids), _SECTION_ROWS), len(ids)])
        is_regular = np.searchsorted(irregular, bounds[:-1]) == np.searchsorted(irregular, bounds[1:] - 1)
        for (a, b), is_fixed in zip(pairwise(bounds.tolist()), is_regular.tolist(), strict=True):
            id, first, last = int(ids[a]), int(start[a]), int(end[b - 1])
            items, step, kind = values[a:b], int(widths[a]), _FIXED_STEP
            if not is_fixed:
                items, step, kind = np.empty(b - a, _BEDGRAPH_ITEM), 0, _BEDGRAPH
                items["start"], items["end"], items["value"] = start[a:b], end[a:b], values[a:b]
            data = struct.pack("<5IBxH", id, first, last, step, step, kind, b - a) + items.tobytes()
            data = _wrap_zlib(data) if is_fixed else zlib.compress(data, 1)  # Bare values hardly compress.
            self.blocks.append(_Block((id, first), (id, last), self._file.tell(), self._file.write(data)))

    def _add_summaries(self, ids: Ints, start: Ints, end: Ints, values: Floats) -> None:
        if not self._row_count:
            finest = min(_FIRST_REDUCTION * max(int(np.median(end - start)), 1), self._max_length)
            widths = (finest * 4**level for level in range(_MAX_ZOOM_LEVELS))
            self._levels = [_ZoomLevel(w, self._open_temporary()) for w in widths if w <= self._max_length]
        self._row_count += len(ids)
        # Wide intervals among narrow ones can make a fine level larger than the data that it summarises.
        limit, covered_bases = max(self._row_count, _MIN_RECORD_LIMIT), int(end.sum() - start.sum())
        self._levels = list(dropwhile(lambda z: z.record_count + covered_bases // z.width > limit, self._levels))
        # Each bin lies within one bin of the next level, so only the finest level cuts intervals.
        summaries = Summaries.from_intervals(ids, start, end, values, self._levels[0].width if self._levels else 2**32)
        for level in self._levels:
            summaries = summaries.merge(level.width)
            level.add(summaries)
        bases, minima, maxima, totals, squares = summaries[3:]
        self._totals.append((int(bases.sum()), minima.min(), maxima.max(), totals.sum(), squares.sum()))

    def finish(self) -> None:
        """Append the index and the zoom levels, then fill in the header, the summary and the section count."""
        file = self._file
        index_offset, zoom_headers = _write_index(file, self.blocks), b""
        for level in self._levels:
            level.flush()
            offset = file.tell()
            file.write(struct.pack("<I", level.record_count))
            level.file.seek(0)
            copyfileobj(level.file, file)
            blocks = [block._replace(offset=block.offset + offset + 4) for block in level.blocks]
            zoom_headers += struct.pack("<I4x2Q", level.width, offset, _write_index(file, blocks))
        file.write(struct.pack("<I", _MAGIC))
        file.seek(0)
        offsets = _SUMMARY_OFFSET + 40, self._data_offset, index_offset, _SUMMARY_OFFSET
        header = struct.pack("<I2H3Q12xQI8x", _MAGIC, 4, len(self._levels), *offsets, 24 + 12 * _SECTION_ROWS)
        file.write(header + zoom_headers)
        file.seek(_SUMMARY_OFFSET)
        bases, minima, maxima, totals, squares = zip(*self._totals, strict=True)
        file.write(struct.pack("<Q4d", sum(bases), min(minima), max(maxima), sum(totals), sum(squares)))
        file.seek(self._data_offset)
        file.write(struct.pack("<Q", len(self.blocks)))


def _write_tree(file: IO[bytes], leaves: list[bytes], get_key: Callable[[int, int], bytes]) -> None:
    """Write a tree level by level from the root. `get_key` maps a branch's range of leaves to its key."""
    spans = [1]
    while spans[0] * _FAN_OUT < len(leaves):
        spans.insert(0, spans[0] * _FAN_OUT)
    branch_size = len(get_key(0, 1)) + 8
    for span in spans:
        items, firsts = leaves, range(0, len(leaves), span)
        if span > 1:
            next_level = file.tell() + 4 * -(-len(firsts) // _FAN_OUT) + len(firsts) * branch_size
            node_size = 4 + _FAN_OUT * (len(leaves[0]) if span == _FAN_OUT else branch_size)
            keys = (get_key(first, min(first + span, len(leaves))) for first in firsts)
            items = [key + struct.pack("<Q", next_level + i * node_size) for i, key in enumerate(keys)]
        for index in range(0, len(items), _FAN_OUT):
            node = items[index : index + _FAN_OUT]
            file.write(struct.pack("<BxH", span == 1, len(node)) + b"".join(node))


def _write_names(file: IO[bytes], genome: Genome) -> None:
    """Write the B+ tree that maps each sequence name to its id and length."""
    entries = sorted((seq.name.encode(), id, seq.length) for id, seq in enumerate(genome.sequences.values()))
    key_size = max(len(name) for name, _, _ in entries)
    leaves = [struct.pack(f"<{key_size}s2I", *entry) for entry in entries]
    file.write(struct.pack("<4IQ8x", _NAMES_MAGIC, min(_FAN_OUT, len(entries)), key_size, 8, len(entries)))
    _write_tree(file, leaves, lambda first, _: leaves[first][:key_size])


def _write_index(file: IO[bytes], blocks: list[_Block]) -> int:
    """Write the R-tree of `blocks` and return its file offset."""
    offset, blocks, count = file.tell(), sorted(blocks), len(blocks)

    def pack_bounds(first: int, stop: int) -> bytes:
        return struct.pack("<4I", *blocks[first].start, *max(block.end for block in blocks[first:stop]))

    file.write(struct.pack("<2IQ16sQI4x", _INDEX_MAGIC, _FAN_OUT, count, pack_bounds(0, count), offset, 1))
    leaves = [struct.pack("<4I2Q", *block.start, *block.end, block.offset, block.size) for block in blocks]
    _write_tree(file, leaves, pack_bounds)
    return offset


@contextmanager
def open_writer(target: Target, genome: Genome, comments: Sequence[str]) -> Iterator[Sink]:
    if any(sequence.length >= 2**32 for sequence in genome.sequences.values()):
        raise InputError(f"Cannot write {target}: a bigWig holds no position past 4.29 Gb. Use bedGraph.")
    with open_output(target, needs_seek=True) as file, ExitStack() as stack:
        bigwig = _Writer(file, genome, lambda: stack.enter_context(SpooledTemporaryFile(16 << 20)))
        yield bigwig.add
        bigwig.batcher.flush()
        if not bigwig.blocks:
            raise InputError(f"Cannot write {target}: no window has a value, and a bigWig cannot be empty.")
        bigwig.finish()
