"""Reads bigBed through oxbow, as the BED text that it holds."""

import re
import struct
from collections.abc import Iterator
from typing import Any

lazy from oxbow.core import PyBigBedScanner

from guiapp.formats.bed.bed import parse_bed
from guiapp.formats.bed.columns import STANDARD_COLUMN_COUNT, to_qualifier_name
from guiapp.formats.io import limits
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.oxbow_scanner import open_scanner
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.parsed_file import ParsedFile
from guiapp.runtime.jobs import report_progress

SIGNATURES = (b"\xeb\xf2\x89\x87", b"\x87\x89\xf2\xeb")
_BATCH_ROWS = 1 << 14
_FIELD_NAME = re.compile(r"(\w+)\s*;")  # In an AutoSql declaration, such as `uint score; "A comment"`.


def read_bigbed(source: InputStream) -> ParsedFile:
    file = source.open_random_access()
    with open_scanner(lambda s: PyBigBedScanner(s, fields="*"), f"{source.name}: the bigBed", file) as (scanner, _):
        byte_order = "<" if source.head.startswith(SIGNATURES[0]) else ">"
        field_count, standard_count, autosql_offset = struct.unpack_from(f"{byte_order}2HQ", source.head, 32)
        declaration = re.sub(r'"[^"]*"', "", scanner.read_autosql()) if autosql_offset else ""
        names = dict(enumerate(to_qualifier_name(name.encode()) for name in _FIELD_NAME.findall(declaration)))
        # The fourth column serves as the name, as it does in a text file.
        indices = range(min(max(standard_count, 4), STANDARD_COLUMN_COUNT), field_count)
        custom_columns = {index: names.get(index) or f"column_{index + 1}" for index in indices}
        parsed = parse_bed("bigBed", RowLog(source), _iter_blocks(source, scanner), custom_columns)
        parsed.lengths = dict(scanner.chrom_sizes())
    return parsed


def _iter_blocks(source: InputStream, scanner: Any) -> Iterator[tuple[int, bytes]]:
    line, byte_count = 1, 0
    for batch in scanner.scan(batch_size=_BATCH_ROWS):
        report_progress(f"Reading {source.name}")
        rows = zip(*(batch[name].to_pylist() for name in ("chrom", "start", "end", "rest")), strict=True)
        block = "".join([f"{seqid}\t{start}\t{end}\t{rest or ''}\n" for seqid, start, end, rest in rows]).encode()
        if (byte_count := byte_count + len(block)) > limits.MAX_TEXT_BYTES:
            raise source.make_error(None, f"it holds more than the limit of {limits.MAX_TEXT_BYTES:,} bytes. Split it.")
        yield line, block
        line += batch.num_rows
