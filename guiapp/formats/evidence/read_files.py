"""Reads the alignments of a range from an indexed BAM or CRAM file, through oxbow."""

import gzip
import os
import re
import struct
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO, RawIOBase
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

import numpy as np
lazy from oxbow.core import PyBamScanner, PyCramScanner

from guiapp.formats.evidence.bam_index import BamIndex
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.oxbow_scanner import translate_errors
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.genome.alignments import Alignments
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import register_input
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.formats.evidence.cigar import parse_cigars

_REVERSE_FLAG = 0x10
_EXCLUDED_FLAGS = 0x4 | 0x100 | 0x200 | 0x400  # Unmapped, secondary, failed quality checks, duplicate.
_FIELDS = ["flag", "pos", "cigar"]
_BATCH_ROWS = 1 << 13  # oxbow holds the GIL while it fills a batch.
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
# A BGZF block with a BAM header that has no text and no references.
_EMPTY_HEADER = bytes.fromhex("1f8b08040000000000ff06004243020021007372f465648002007cb174cc0c000000")
_MAX_READ_BYTES = 1 << 16  # oxbow requests a megabyte after each seek.
_SORT_ORDER = re.compile(rb"@HD\t.*?SO:(\w+)")


class ReadFile(ABC):
    """Safe to use on any thread. Names and positions are the file's."""

    format: ClassVar[str]
    index_extensions: ClassVar[tuple[str, ...]]
    tile_length: ClassVar[int]  # The size of a range that is efficient to read.
    lengths: dict[str, int]  # Of the references, in the order of the header.

    def __init__(self, stream: InputStream) -> None:
        if not stream.path:
            raise stream.make_error(None, f"a {self.format} file cannot be read from a pipe. Give its path.")
        self.name, self.file = stream.name, RandomAccessFile(stream.path)
        self.index_path = self._find_index(stream, stream.path)
        register_input(self.index_path)

    @abstractmethod
    def has_reads(self, seqid: str) -> bool: ...

    @abstractmethod
    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        """Return about how much of the file `iter_reads` decodes for the range."""

    def check_reference(self, sequences: Mapping[str, Sequence]) -> None:  # noqa: B027 (optional hook)
        """Raise an InputError if the reads cannot be decoded with `sequences`, which has the file's names as keys."""

    def iter_reads(self, seqid: str, start: int, end: int, sequences: Mapping[str, Sequence]) -> Iterator[Alignments]:
        """Yield batches of the reads that overlap the range. `sequences` has the open ones by the file's names."""
        with translate_errors(self._describe_error):
            for batch in self._scan_range(seqid, start, end, sequences):
                checkpoint()
                flags, cigars = batch["flag"].to_numpy(), batch["cigar"].to_pylist()
                is_used = flags & _EXCLUDED_FLAGS == 0
                if "rname" in batch.column_names:
                    is_used &= np.array(batch["rname"].to_pylist(), object) == seqid
                rows = np.flatnonzero(is_used)
                if len(rows) < len(cigars):
                    cigars = np.array(cigars, object)[rows].tolist()
                strands = np.where(flags[rows] & _REVERSE_FLAG, -1, 1)
                reads = parse_cigars(cigars, batch["pos"].to_numpy()[rows], strands)
                yield reads.take((reads.start < end) & (reads.end > start))

    @abstractmethod
    def _scan_range(self, seqid: str, start: int, end: int, sequences: Mapping[str, Sequence]) -> Iterable[Any]: ...

    def _find_index(self, stream: InputStream, path: Path) -> Path:
        prefixes = [f"{prefix}." for file in (path, path.resolve()) for prefix in (file, file.with_suffix(""))]
        candidates = (Path(prefix + extension) for prefix in prefixes for extension in self.index_extensions)
        index_path = next(filter(Path.is_file, candidates), None)
        order = match[1] if (match := _SORT_ORDER.search(stream.head[:1000])) else b""
        if order == b"queryname" or (order == b"unsorted" and not index_path):
            output = f"sorted.{self.format.lower()}"
            remedy = f"Run 'samtools sort -o {output} {path.name}' and 'samtools index {output}'."
            raise stream.make_error(None, f"its reads are not sorted by position. {remedy}")
        if not index_path:
            remedy = f"Run 'samtools index {path.name}'." + " If that fails, sort it first." * (order != b"coordinate")
            raise stream.make_error(None, f"its index, {path.name}.{self.index_extensions[0]}, is missing. {remedy}")
        return index_path

    def _make_index_error(self) -> InputError:
        remedy = f"Run 'samtools index {self.file.path.name}'."
        return InputError(f"{self.index_path} is damaged, or is the index of another file. {remedy}")

    def _describe_error(self, error: BaseException) -> str:
        if "reference sequence checksum" in str(error):
            return f"{self.name}: it was compressed against other bases than those that are open. Open that assembly."
        return f"{self.name}: it is damaged, or its index is out of date. Run 'samtools index' on it, or copy it again."


class BamFile(ReadFile):
    format, index_extensions, tile_length = "BAM", ("bai", "csi"), 1 << 16

    def __init__(self, stream: InputStream) -> None:
        super().__init__(stream)
        with self.file.open() as file:
            file.seek(max(len(self.file) - len(_BGZF_END), 0))
            if file.read() != _BGZF_END:
                raise stream.make_error(None, "the BAM file is truncated. Copy it again.")
        with translate_errors(self._describe_error), self.file.open() as file:
            self.lengths = dict(PyBamScanner(file, fields=_FIELDS).chrom_sizes())
        self._references = {name: number for number, name in enumerate(self.lengths)}
        try:
            self._index = BamIndex(self.index_path.read_bytes())
        except (ValueError, struct.error, zlib.error, EOFError, OSError) as error:
            raise self._make_index_error() from error
        if len(self._index) != len(self.lengths):
            raise self._make_index_error()

    def has_reads(self, seqid: str) -> bool:
        return self._index.has_reads(self._references[seqid])

    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        return sum(last - first for first, last in self._index.find_chunks(self._references[seqid], start, end)) >> 16

    def _scan_range(self, seqid: str, start: int, end: int, sequences: Mapping[str, Sequence]) -> Iterator[Any]:
        if chunks := self._index.find_chunks(self._references[seqid], start, end):
            if chunks[-1][1] >> 16 > len(self.file):
                raise self._make_index_error()
            with self.file.open() as file:
                scanner = PyBamScanner(_HeaderlessBam(file), fields=_FIELDS, coords="01")
                shift = len(_EMPTY_HEADER) << 16
                ranges = [(first + shift, last + shift) for first, last in chunks]
                yield from scanner.scan_virtual_ranges(ranges, batch_size=_BATCH_ROWS)


class _HeaderlessBam(RawIOBase):
    """`file` after an empty header, because oxbow copies the header for each query and may find 100,000 contigs."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position}[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        self._file.seek(max(self._position - len(_EMPTY_HEADER), 0))
        data = _EMPTY_HEADER[self._position :][:size] or self._file.read(min(size, _MAX_READ_BYTES))
        self._position += len(data)
        return data


class _Slice(NamedTuple):
    """A row of a CRAM index. `start` counts from 1."""

    reference: int
    start: int
    span: int
    container_offset: int
    offset: int
    size: int


class CramFile(ReadFile):
    """oxbow gets its reference bases only from the open sequences, and ignores the header's paths and URLs."""

    format, index_extensions, tile_length = "CRAM", ("crai",), 1 << 19

    def __init__(self, stream: InputStream) -> None:
        super().__init__(stream)
        with translate_errors(self._describe_error), self.file.open() as file:
            self.lengths = dict(PyCramScanner(file, fields=_FIELDS).chrom_sizes())
        self._names = list(self.lengths)
        self._slices, self._containers = defaultdict[str, list[_Slice]](list), defaultdict[int, list[_Slice]](list)
        try:
            for line in gzip.decompress(self.index_path.read_bytes()).splitlines():
                if (row := _Slice(*map(int, line.split()))).reference >= 0:
                    self._slices[self._names[row.reference]].append(row)
                    self._containers[row.container_offset].append(row)
        except (ValueError, TypeError, IndexError, zlib.error, EOFError, OSError) as error:
            raise self._make_index_error() from error
        if any(row.container_offset + row.size > len(self.file) for rows in self._slices.values() for row in rows):
            raise stream.make_error(None, "the CRAM file is shorter than its index states. Copy both again.")

    def has_reads(self, seqid: str) -> bool:
        return seqid in self._slices

    def estimate_bytes(self, seqid: str, start: int, end: int) -> int:
        return 10 * sum(row.size for row in self._find_slices(seqid, start, end))  # A byte decodes 10 times slower.

    def check_reference(self, sequences: Mapping[str, Sequence]) -> None:
        seqid = next(iter(sequences))
        start = max(self._slices[seqid][0].start - 1, 0)
        for _ in self.iter_reads(seqid, start, start + 1, sequences):
            pass

    def _find_slices(self, seqid: str, start: int, end: int) -> list[_Slice]:
        return [row for row in self._slices.get(seqid, ()) if row.start - 1 < end and row.start - 1 + row.span > start]

    def _scan_range(self, seqid: str, start: int, end: int, sequences: Mapping[str, Sequence]) -> Iterator[Any]:
        # oxbow decodes every container that its index lists for a reference, so it gets only those of the range.
        if not (slices := {row.container_offset: row for row in self._find_slices(seqid, start, end)}):
            return
        index = BytesIO(gzip.compress(b"".join(b"%d\t%d\t%d\t%d\t%d\t%d\n" % row for row in slices.values())))
        rows = [row for offset in slices for row in self._containers[offset]]
        bases, fasta_index = self._build_reference(rows, sequences)
        # From a container of several references, oxbow returns the reads of all.
        fields = _FIELDS + ["rname"] * (len({row.reference for row in rows}) > 1)
        with self.file.open() as file:
            scanner = PyCramScanner(file, fields=fields, reference=bases, reference_index=fasta_index, coords="01")
            yield from scanner.scan_query(f"{seqid}:[{start},{end})", index=index, batch_size=_BATCH_ROWS)

    def _build_reference(self, slices: list[_Slice], sequences: Mapping[str, Sequence]) -> tuple[BytesIO, BytesIO]:
        """Return FASTA and its index, with the bases that `slices` cover and N before them."""
        fasta, fasta_index = BytesIO(), BytesIO()
        for reference, group in groupby(sorted(slices), attrgetter("reference")):
            name, rows = self._names[reference], list(group)
            start, end = max(min(row.start for row in rows) - 1, 0), max(row.start + row.span for row in rows)
            fasta.write(f">{name}\n".encode())
            fasta_index.write(f"{name}\t{end}\t{fasta.tell()}\t{end}\t{end + 1}\n".encode())
            # A container may also hold reads of a sequence that is not open. They are decoded and discarded.
            bases = sequences[name].get_bases(start, end).upper() if name in sequences else b""
            fasta.writelines([b"N" * start, bases.ljust(end - start, b"N"), b"\n"])
        fasta.seek(0)
        fasta_index.seek(0)
        return fasta, fasta_index
