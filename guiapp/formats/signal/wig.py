"""Reads the wiggle format: fixedStep and variableStep sections, whose positions count from 1."""

import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import numpy as np

from guiapp.formats.io import limits
from guiapp.formats.io.cells import is_comment
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import MISSING_VALUES, Table
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal.bedgraph import add_bedgraph_rows
from guiapp.formats.signal.text_signal import SignalBuilder, TrackBuilders
from guiapp.runtime.arrays import BoolArray, Floats

# The line break comes first, because the search for it is faster than that for `^`.
_DECLARATION = re.compile(rb"\n((?:fixedStep|variableStep|track|browser)[ \t].*|#bedGraph.*)")
_SETTING = re.compile(rb'(\w+)="?([^\s"]+)')
_DATA_LINE = re.compile(rb"(?m)^[ \t]*[^#\s]")


@dataclass
class _Section:
    seqid: bytes
    span: int
    step: int  # 0 for variableStep.
    position: int  # Of the next fixedStep value.

    @property
    def is_valid(self) -> bool:
        numbers = self.span, self.position
        return bool(self.seqid) and 0 < min(numbers) <= max(*numbers, self.step) <= limits.MAX_SEQUENCE_LENGTH


def read_wig(stream: InputStream) -> ParsedFile:
    log, tracks = RowLog(stream), TrackBuilders()
    section: _Section | None = None  # Outside a section, rows are bedGraph.
    for line, block in tracks.iter_blocks(stream):
        line -= 1  # Each part starts with the line break that ends this line.
        for index, text in enumerate(_DECLARATION.split(b"\n" + block)):
            if index % 2:
                section, line = _parse_declaration(text), line + 1
                continue
            if _DATA_LINE.search(text):
                if section is None:
                    add_bedgraph_rows(Table(log, line, text, 4, 5), tracks.current)
                else:
                    _add_section(section, line, text, log, tracks.current)
            line += text.count(b"\n")
    return tracks.finish("WIG", log)


def _parse_declaration(text: bytes) -> _Section | None:
    if not text.startswith((b"fixedStep", b"variableStep")):
        return None
    settings = dict(_SETTING.findall(text))

    def get_number(name: bytes, default: bytes) -> int:
        return int(value[:18]) if (value := settings.get(name, default)).isdigit() else 0

    seqid, span = settings.get(b"chrom", b""), get_number(b"span", b"1")
    if text.startswith(b"variableStep"):
        return _Section(seqid, span, 0, 1)
    step = get_number(b"step", b"1")
    return _Section(seqid, span, step, get_number(b"start", b"") if step else 0)


def _add_section(section: _Section, line: int, text: bytes, log: RowLog, builder: SignalBuilder) -> None:
    """Add the data lines in `text`, which starts in `line`. They may be only a part of `section`."""
    if not section.is_valid:
        message = "its declaration needs a chrom and, from 1 upwards, a span, or for fixedStep a start and a step."
        for number, _ in _list_data_lines(line, text):
            log.row_count += 1
            log.add(number, message, (), is_omitted=True)
        return
    rows = _parse_rows(line, text, 1 if section.step else 2, log)
    log.row_count += len(rows)
    if section.step:
        start = section.position - 1 + section.step * np.arange(len(rows))
        section.position += section.step * len(rows)
    else:
        start = rows[:, 0].astype(np.int64) - 1
    builder.add_rows([section.seqid], start, start + section.span, rows[:, -1])


def _parse_rows(line: int, text: bytes, column_count: int, log: RowLog) -> Floats:
    """Return a row for each data line. An invalid line has the value NaN, so that later fixedStep values stay put."""
    with suppress(ValueError):
        rows = np.loadtxt(BytesIO(text), ndmin=2, encoding="latin-1")
        if rows.shape[1] == column_count and (column_count == 1 or _is_position(rows[:, 0]).all()):
            return rows
    expected = "a position from 1 upwards and a number" if column_count == 2 else "one number"
    lines = _list_data_lines(line, text)
    rows = np.ones((len(lines), column_count))
    for row, (number, data) in zip(rows, lines, strict=True):
        with suppress(ValueError):
            cells = [np.nan if cell in MISSING_VALUES else float(cell) for cell in data.split()]
            if len(cells) == column_count and (column_count == 1 or _is_position(cells[0])):
                row[:] = cells
                continue
        row[-1] = np.nan
        log.add(number, f"expected {expected}, not {{!r}}.", (data[:40].decode(errors="replace"),), is_omitted=True)
    return rows


def _is_position(number: Floats | float) -> BoolArray:
    return np.asarray((number > 0) & (number <= limits.MAX_COORDINATE) & (number == np.floor(number)))


def _list_data_lines(line: int, text: bytes) -> list[tuple[int, bytes]]:
    lines = enumerate(map(bytes.strip, text.split(b"\n")), line)
    return [(number, data) for number, data in lines if data and not is_comment(data)]
