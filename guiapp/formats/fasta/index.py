"""Random access to a large FASTA file through an index of each record's offset and line width."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiapp.formats.io import limits
from guiapp.formats.io.iupac import InvalidDnaError, normalize_bases
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress

type IndexedFile = tuple[RandomAccessFile, list[IndexEntry]]

_MAX_CHUNK_BYTES = 1 << 20
_MAX_SMALL_FILE_RECORDS = 2000  # With more, a file that fits in memory is faster to read than to index.


class IndexEntry(NamedTuple):
    """A row of a samtools .fai file, with the whole title instead of the name."""

    title: str
    length: int
    offset: int
    line_bases: int
    line_bytes: int

    def to_file_offset(self, position: int) -> int:
        line, column = divmod(position, self.line_bases)
        return self.offset + line * self.line_bytes + column


@dataclass(frozen=True, slots=True)
class IndexedBases:
    file: RandomAccessFile
    entry: IndexEntry

    def __len__(self) -> int:
        return self.entry.length

    def __getitem__(self, span: slice) -> bytes:
        file, entry = self.file, self.entry
        start, stop, _ = span.indices(entry.length)
        if stop <= start:
            return b""
        try:
            bases = normalize_bases(file[entry.to_file_offset(start) : entry.to_file_offset(stop - 1) + 1])
        except InvalidDnaError as error:
            raise InputError(f"{file.path}, in {entry.title}: {error}") from None
        if len(bases) != stop - start:
            raise InputError(f"{file.path} does not match its .fai index. Delete the index or make it again.")
        return bases


def read_fai(file: RandomAccessFile, fasta_path: Path) -> list[IndexEntry] | None:
    """Read `fasta_path`.fai. Return None if it is missing, older than `file` or does not describe all of it."""
    fai_path, entries, end = Path(f"{fasta_path}.fai"), [], 0
    try:
        if fai_path.stat().st_mtime < file.stamp[1] / 1e9 - 2:  # Copying both files may reverse their times.
            return None
        for line in fai_path.read_text("utf-8", errors="replace").splitlines():
            name, *numbers = line.split("\t")
            entry = IndexEntry(name, *map(int, numbers))
            if not 0 <= entry.offset - end <= limits.MAX_LINE_BYTES or min(entry[1:]) < 0:
                return None
            title = file[end : entry.offset].decode("utf-8-sig", "replace").strip()
            if not title.startswith(">") or "\n" in title or title[1:].split()[:1] != [name]:
                return None
            entries.append(entry._replace(title=title[1:].strip()))
            end = entry.to_file_offset(entry.length - 1) + 1 if entry.length else entry.offset
    except OSError, ValueError, TypeError, ZeroDivisionError:
        return None
    return entries if entries and 0 <= len(file) - end < 1000 and not file[end:].strip() else None


def build_index(file: RandomAccessFile) -> list[IndexEntry] | None:
    """Scan `file`. Return None unless each record contains only bases, in lines of equal length."""
    if file[:1] != b">":
        return None
    entries, offset = list[IndexEntry](), 0
    is_small = len(file) <= limits.MAX_IN_MEMORY_BASES
    while offset < len(file):
        if len(entries) >= (_MAX_SMALL_FILE_RECORDS if is_small else limits.MAX_SEQUENCE_COUNT):
            return None
        start = _find_newline(file, offset, limits.MAX_LINE_BYTES) + 1
        title = file[offset + 1 : min(start, offset + limits.MAX_LINE_BYTES)].decode(errors="replace").strip()
        if start - offset > limits.MAX_LINE_BYTES or not title or "\r" in title:
            return None
        width = file[start : start + 256].find(b"\n") + 1 or _find_newline(file, start, len(file)) + 1 - start
        eol_bytes = 1 + (file[start + width - 2 : start + width - 1] == b"\r")
        if not (result := _scan_record(file, start, width, eol_bytes)):
            return None
        length, offset = result
        entries.append(IndexEntry(title, length, start, max(width - eol_bytes, 1), width))
    return entries


def _read_chunks(file: RandomAccessFile, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield chunks with their offsets. They start small, because most records of an assembly are short."""
    size = 1 << 12
    while offset < len(file):
        yield offset, file[offset : offset + size]
        offset, size = offset + size, min(4 * size, _MAX_CHUNK_BYTES)
        if size == _MAX_CHUNK_BYTES:
            report_progress(f"Indexing {file.path.name}", min(offset / len(file), 1))


def _find_newline(file: RandomAccessFile, start: int, max_distance: int) -> int:
    """Return the offset of the next newline, or the file size if none is found."""
    for offset, chunk in _read_chunks(file, start):
        if (index := chunk.find(b"\n")) >= 0:
            return offset + index
        if offset - start > max_distance:
            break
    return len(file)


def _scan_record(file: RandomAccessFile, start: int, width: int, eol_bytes: int) -> tuple[int, int] | None:
    """Return the base count and end offset of the record body at `start`; None unless lines are `width` bytes."""
    length, end, has_ended = 0, start, False
    for offset, chunk in _read_chunks(file, start):
        text = chunk if (next_header := chunk.find(b">")) < 0 else chunk[:next_header]
        end = offset + len(text)
        if text := text.rstrip(b"\r\n"):
            data = np.frombuffer(text, np.uint8)
            columns = [data[(start - back - offset) % width :: width] for back in range(1, eol_bytes + 1)]
            eol_count, expected = sum(map(len, columns)), zip(columns, b"\n\r", strict=False)
            is_regular = all(column.tobytes().count(byte) == len(column) for column, byte in expected)
            if has_ended or not is_regular or np.count_nonzero(data < ord("A")) != eol_count:
                return None
            length += len(text) - eol_count
        # A line break at the end of a chunk is either at its regular column or ends the record.
        trailing = range(offset + len(text), end)
        has_ended = has_ended or any((index - start) % width < width - eol_bytes for index in trailing)
        if next_header >= 0:
            break
    return length, end
