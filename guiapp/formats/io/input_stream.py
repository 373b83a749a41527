"""A file or pasted text as a byte stream: decompressed, without byte-order marks and with LF line endings."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np
lazy from xopen import xopen

from guiapp.formats.io import limits
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import register_input
from guiapp.runtime.jobs import report_progress

CHUNK_BYTES = 1 << 20
_ZSTD_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")  # pzstd starts with one, which xopen misses.
_COMPRESSION_SUFFIX = re.compile(r"\.(?:gz|bgz|bz2|xz|zst)$", re.IGNORECASE)


def get_stem(name: str) -> str:
    """Return a file name without its compression suffix and its extension."""
    return Path(_COMPRESSION_SUFFIX.sub("", name)).stem or name


def count_newlines(text: bytes) -> int:
    """NumPy is ten times faster than `bytes.count` on a long text, and slower on a short one."""
    return text.count(b"\n") if len(text) < 4000 else int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


@dataclass(eq=False)
class InputStream:
    """Can be read once, from start to end. `head` is the first chunk, for format detection."""

    name: str
    _stream: IO[bytes]
    default_seqid: str  # For a sequence that the content does not name.
    path: Path | None = None  # None unless the input can be reopened.
    _get_file_offset: Callable[[], int] = int  # The position before decompression; 0 if unknown.

    def __post_init__(self) -> None:
        self.size = self.path.stat().st_size if self.path else 0
        self.head = self._read()

    def make_error(self, line: int | None, message: str) -> InputError:
        return InputError(f"{self.name}, line {line:,}: {message}" if line else f"{self.name}: {message}")

    def check_line_length(self, text: bytes, line: int | None = None) -> None:
        if len(text) > (limit := limits.MAX_LINE_BYTES):
            raise self.make_error(line, f"the line is longer than the limit of {limit:,} bytes.")

    def iter_chunks(self, is_fasta: bool = False) -> Iterator[bytes]:
        """Yield chunks of bounded size, which may end within a line."""
        limit, safe_size = (limits.MAX_FASTA_BYTES, 1 << 30) if is_fasta else (limits.MAX_TEXT_BYTES, 1 << 26)
        chunk, size = self.head, 0
        while chunk:
            size += len(chunk)
            offset = self._get_file_offset()
            if size > limit:
                raise self.make_error(None, f"it holds more than the limit of {limit:,} bytes. Split it.")
            if offset and size > max(safe_size, limits.MAX_COMPRESSION_RATIO * offset):
                message = "it expands far more than a genome does. Decompress it to check it."
                raise self.make_error(None, message)
            report_progress(f"Reading {Path(self.name).name}", offset / self.size if self.size else None)
            if b"\xef" in chunk:  # Concatenated files may each have a byte-order mark.
                chunk = chunk.replace(codecs.BOM_UTF8, b"")
            if chunk.endswith(b"\r"):
                chunk += self._read(1)
            yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
            chunk = self._read()

    def iter_blocks(self) -> Iterator[tuple[int, bytes]]:
        """Yield blocks of whole lines, each with its first line number. A long line of bases may be split."""
        line, remainder, in_fasta = 1, b"", False
        for chunk in self.iter_chunks():
            block, newline, remainder = (remainder + chunk).rpartition(b"\n")
            if newline:
                yield line, block + newline
                line += count_newlines(block) + 1
                in_fasta = in_fasta or (b">" in block and (block.startswith(b">") or b"\n>" in block))
            if in_fasta and len(remainder) > CHUNK_BYTES and remainder.isalpha():
                yield line, remainder
                remainder = b""
            self.check_line_length(remainder, line)
        if remainder:
            yield line, remainder + b"\n"

    def iter_lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the number and the stripped text of each line that is not blank."""
        for first_line, block in self.iter_blocks():
            lines = enumerate(map(bytes.strip, block.split(b"\n")), first_line)
            yield from ((line, text) for line, text in lines if text)

    def open_random_access(self) -> RandomAccessFile | bytes:
        """Return the decompressed content for slicing, without any text normalisation."""
        if file := self.get_large_file():
            return file
        data = BytesIO(self.head)
        data.seek(0, os.SEEK_END)
        while chunk := self._read():
            report_progress(f"Reading {Path(self.name).name}")
            if data.write(chunk) and data.tell() > 4 * limits.MAX_IN_MEMORY_BASES:
                raise self.make_error(None, "it is too large to be read while compressed. Decompress it.")
        return data.getvalue()

    def get_large_file(self) -> RandomAccessFile | None:
        """Return the underlying file, unless it is compressed, a pipe or small enough to read into memory."""
        file = RandomAccessFile(self.path) if self.path and self.size > limits.MAX_IN_MEMORY_BYTES else None
        return file if file and file[:64] == self.head[:64] else None

    def _read(self, size: int = 0) -> bytes:
        try:
            return self._stream.read(size or CHUNK_BYTES)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has its own exception types.
            message = f"the file is truncated or damaged ({error}). Copy it again."
            raise self.make_error(None, message) from error


@contextmanager
def open_input(path: Path) -> Iterator[InputStream]:
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give the files in it.")
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the name and the directory.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    register_input(path)
    seqid = "_".join(get_stem(path.name).split())
    # For a stream without a name, xopen detects the compression from the content.
    with file, open(file.fileno(), "rb", closefd=False) as raw:
        is_zstd = _ZSTD_SKIPPABLE_FRAME.match(raw.peek(4))
        with xopen(raw, "rb", threads=0, format="zst" if is_zstd else None) as stream:
            if path.is_file():
                yield InputStream(str(path), stream, seqid, path, lambda: os.lseek(file.fileno(), 0, os.SEEK_CUR))
            else:
                yield InputStream(str(path), stream, seqid)
