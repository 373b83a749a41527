"""Reads FASTA, and bare sequence with no header."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, pairwise

from guiapp.formats.fasta.cache import IndexCache
from guiapp.formats.io import limits
from guiapp.formats.io.input_stream import InputStream, count_newlines
from guiapp.formats.io.iupac import InvalidDnaError, normalize_bases
from guiapp.formats.io.random_access_file import RandomAccessFile
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.genetic_code import CODE_NUMBERS
from guiapp.genome.sequence import BaseSource, Sequence
from guiapp.runtime.files import write_atomically
lazy from guiapp.formats.fasta.index import IndexedBases, IndexedFile, IndexEntry, build_index, read_fai

type _Record = tuple[str, bytes]  # A title and bases.
type _Part = tuple[str | None, bytes]  # The title is None if the bases continue a record.

_COMMENT = re.compile(rb"^[;#].*", re.MULTILINE)
_EMBEDDED_START = re.compile(rb"^(?:##FASTA|>)", re.MULTILINE)
_CIRCULAR = re.compile(r"\b(?:topology=circular|circular=(?:true|yes|y))\b", re.IGNORECASE)
_GENETIC_CODE = re.compile(r"\[(?:gcode|transl_table)=(\d{1,2})\]")


def read_fasta(stream: InputStream) -> ParsedFile:
    """Read a small file into memory. A large one is read on demand, directly or from a copy of its bases."""
    cache = IndexCache(RandomAccessFile(stream.path) if stream.path else None)
    parts = _parse_parts(stream, stream.iter_chunks(is_fasta=True), 1, stream.default_seqid)
    first_part = next(parts)  # Rejects protein before any indexing.
    if not (indexed := cache.load() or _index_large_file(stream, cache)):
        records, is_complete = _collect_records(chain([first_part], parts), limits.MAX_IN_MEMORY_BASES)
        if is_complete:
            return ParsedFile("FASTA", [_make_sequence(*record) for record in records])
        indexed = _copy_to_cache(records, parts, cache)
    file, entries = indexed
    return ParsedFile("FASTA", [_make_sequence(entry.title, IndexedBases(file, entry)) for entry in entries])


def find_embedded_fasta(block: bytes) -> int | None:
    """Return the offset in a block of GFF at which the FASTA section starts, if it does."""
    has_title = block.startswith(b">") or (b">" in block and b"\n>" in block)  # The search for one byte is fastest.
    return match.start() if has_title and (match := _EMBEDDED_START.search(block)) else None


def read_embedded_fasta(stream: InputStream, chunks: Iterable[bytes], line: int) -> list[Sequence]:
    """Read the FASTA section at the end of another file. `chunks` start at line number `line`."""
    records, _ = _collect_records(_parse_parts(stream, chunks, line, ""), limits.MAX_TEXT_BYTES)
    return [_make_sequence(*record) for record in records]


def _index_large_file(stream: InputStream, cache: IndexCache) -> IndexedFile | None:
    if not stream.path or not (file := stream.get_large_file()):
        return None
    if not (entries := read_fai(file, stream.path)) and (entries := build_index(file)):
        cache.save(entries)
    return (file, entries) if entries else None


def _collect_records(parts: Iterator[_Part], max_bases: int) -> tuple[list[_Record], bool]:
    """Return records and whether that is all. Reading stops after `max_bases`, possibly within a record."""
    records: list[tuple[str, BytesIO]] = []
    for title, bases in parts:
        if title is not None:
            records.append((title, BytesIO()))
        if (max_bases := max_bases - records[-1][1].write(bases)) < 0:
            break
    return [(title, buffer.getvalue()) for title, buffer in records], max_bases >= 0


def _copy_to_cache(records: list[_Record], remaining: Iterator[_Part], cache: IndexCache) -> IndexedFile:
    """Write all bases to the cache as one line. `records` is emptied meanwhile, to free its memory."""
    records.reverse()
    titles, offsets = [], []
    cache.create_directory()
    with write_atomically(cache.bases_path) as path, path.open("wb") as copy:
        for title, bases in chain((records.pop() for _ in range(len(records))), remaining):
            if title is not None:
                titles.append(title)
                offsets.append(copy.tell())
            copy.write(bases)
    size = len(file := RandomAccessFile(cache.bases_path))
    ranges = zip(titles, pairwise([*offsets, size]), strict=True)
    entries = [IndexEntry(title, end - start, start, size + 1, size + 1) for title, (start, end) in ranges]
    cache.save(entries, copied_bytes=size)
    return file, entries


def _parse_parts(stream: InputStream, chunks: Iterable[bytes], line: int, default: str) -> Iterator[_Part]:
    """Yield titles and validated bases. There is always a first part, titled `default` if it has no header."""
    length, record_count = None, 0
    for header, body in _split_at_headers(stream, chunks):
        if (record_count := record_count + (header is not None)) > limits.MAX_SEQUENCE_COUNT:
            message = f"it passes the limit of {limits.MAX_SEQUENCE_COUNT:,} sequences. Drop the short ones."
            raise stream.make_error(line, message)
        title = None if header is None else header.decode(errors="replace").strip()
        if title == "":
            raise stream.make_error(line, "the sequence has no name. Write one after the '>'.")
        try:
            bases = normalize_bases(_COMMENT.sub(b"", body) if b";" in body or b"#" in body else body)
        except InvalidDnaError as error:
            raise stream.make_error(line + error.line_offset, str(error)) from None
        title = default if length is None and title is None and bases else title
        if title is not None or length is not None:
            length = len(bases) + (length if length and title is None else 0)
            if length > (limit := limits.MAX_SEQUENCE_LENGTH):
                raise stream.make_error(line, f"the sequence is past the limit of {limit:,} bases.")
            yield title, bases
        line += count_newlines(body)
    if length is None:
        yield default, b""


def _split_at_headers(stream: InputStream, chunks: Iterable[bytes]) -> Iterator[tuple[bytes | None, bytes]]:
    """Yield each header with the text after it. The header is None for text that continues a record."""
    remainder = b""
    for chunk in chain(chunks, [b"\n"]):
        text, start, remainder = remainder + chunk, 0, b""
        last_line = text.rfind(b"\n") + 1
        if any(text.find(byte, last_line) >= 0 for byte in b">;#"):  # A header or comment must not be split.
            text, remainder = text[:last_line], text[last_line:]
        while start < len(text):
            header = None
            if text[start] == ord(">"):
                end = text.index(b"\n", start)
                header, start = text[start + 1 : end], end
            end = text.find(b">", start)
            while end > 0 and text[end - 1] != ord("\n") and _COMMENT.match(text, text.rfind(b"\n", 0, end) + 1):
                end = text.find(b">", text.index(b"\n", end))
            end = len(text) if end < 0 else end
            yield header, text[start:end]
            start = end
        stream.check_line_length(remainder)


def _make_sequence(title: str, bases: BaseSource) -> Sequence:
    name, description = [*title.split(None, 1), "", ""][:2]
    if "=" not in description:
        return Sequence(name, bases, description=description)
    match = _GENETIC_CODE.search(description)
    code = int(match[1]) if match and int(match[1]) in CODE_NUMBERS else None
    return Sequence(name, bases, bool(_CIRCULAR.search(description)), code, description)
