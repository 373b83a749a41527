"""Parses tab-separated text into columns a block at a time, and reports the invalid rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import count
from typing import Any

import numpy as np

from guiapp.formats.io import limits
from guiapp.formats.io.cells import find_data_lines, find_distinct, parse_digits, split_cells
from guiapp.formats.io.row_log import RowLog
from guiapp.genome.columns import CategoricalColumn, StringColumn, compute_offsets
from guiapp.genome.feature import ESCAPED_PUNCTUATION
from guiapp.runtime.arrays import Array, Floats, Ints

type _Cause = tuple[str, *tuple[object, ...]]  # A message template and its values.

_PARSE_ERRORS = ValueError, KeyError, OverflowError
MISSING_VALUES = frozenset({b".", b"", b"NA"})
_STRANDS = {b"+": 1, b"-": -1, b"1": 1, b"+1": 1, b"-1": -1}
_STRANDS |= dict.fromkeys((b"?", b"*", b"0", *MISSING_VALUES), 0)


def escape_attribute_values(text: bytes) -> bytes:
    """Percent-encode for GFF3's ninth column. Newlines are kept, so that they can separate many values."""
    for byte in f"{ESCAPED_PUNCTUATION}\t".encode():
        text = text.replace(bytes([byte]), b"%%%02X" % byte)
    return text


def parse_position(text: bytes) -> int:
    """Parse an integer, including R's 1e+05 and pandas' 100.0."""
    try:
        return int(text)
    except ValueError:
        if re.fullmatch(rb"\d(?:\.\d+)?e\+\d\d|\d+\.0", text):
            return int(float(text))
        raise


class Table:
    """The data lines of a block that starts at `line`, as `width` columns. Missing cells are empty.

    A row with fewer than `min_width` cells is left out. Each invalid row is recorded in `log`. With `allow_header`,
    a first row without digits is skipped as a header.
    """

    def __init__(
        self, log: RowLog, line: int, block: bytes, min_width: int, width: int, allow_header: bool = False
    ) -> None:
        lines, indices = find_data_lines(block)
        if allow_header and len(indices) and not re.search(rb"\d", lines.get_bytes(0)):
            lines, indices = lines.take(np.arange(1, len(indices))), indices[1:]
        log.row_count += len(indices)
        self._log, self._line_numbers = log, line + indices
        self.columns, counts = split_cells(lines, width)
        template = f"expected {min_width} or more columns between tabs, not {{}}."
        self.drop_rows({row: (template, counts[row]) for row in np.flatnonzero(counts < min_width).tolist()})

    def __len__(self) -> int:
        return len(self._line_numbers)

    def get_cell(self, row: int, column: int) -> bytes:
        return self.columns[column].get_bytes(row)

    def list_cells(self, column: int, rows: Ints | None = None) -> list[bytes]:
        """Return the cells of `rows`, or all. Each becomes an object, so prefer the methods that parse a column."""
        return (self.columns[column] if rows is None else self.columns[column].take(rows)).list_bytes()

    def reindex_rows(self, rows: Ints) -> None:
        """Keep the rows at these indices, which may repeat."""
        self.columns = [column.take(rows) for column in self.columns]
        self._line_numbers = self._line_numbers[rows]

    def report_omission(self, row: int, template: str, *values: object) -> None:
        """Record that the caller leaves out `row`. `values` fill the braces in `template`, which states the cause."""
        self._log.add(int(self._line_numbers[row]), template, values, is_omitted=True)

    def report_repair(self, row: int, template: str, *values: object) -> None:
        """As `report_omission`, for a row that the caller repairs and keeps."""
        self._log.add(int(self._line_numbers[row]), template, values, is_omitted=False)

    def drop_rows(self, causes: Mapping[int, _Cause]) -> None:
        """Report and remove the rows in `causes`, which holds the arguments of `report_omission`."""
        for row, cause in sorted(causes.items()):
            self.report_omission(row, *cause)
        if causes:
            self.reindex_rows(np.delete(np.arange(len(self)), list(causes)))

    def parse_ranges(self, column: int, origin: int, strand_column: int | None = None) -> tuple[Ints, Ints]:
        """Return 0-based, half-open ranges from `column` and the next. The file counts starts from `origin`.

        Invalid rows are removed from the table, so call this first. With `strand_column`, a range on the reverse
        strand may be written from its 5' end.
        """
        start, invalid_starts = self._parse_positions(column, "a start")
        end, invalid_ends = self._parse_positions(column + 1, "an end")
        causes = invalid_ends | invalid_starts
        if strand_column is not None:
            for row in np.flatnonzero((end < start) & (end >= origin) & (start <= limits.MAX_COORDINATE)).tolist():
                if row not in causes and self.get_cell(row, strand_column) == b"-":
                    start[row], end[row] = end[row], start[row]
                    self.report_repair(row, "the end comes before the start, so the two were swapped.")
        for is_invalid, message in (
            (start < origin, f"the start is below {origin}, the first position in this format."),
            (end < start, "the end comes before the start. Put the smaller coordinate first."),
            (end > limits.MAX_COORDINATE, f"the end is past the limit of {limits.MAX_COORDINATE:,}."),
        ):
            causes = dict.fromkeys(np.flatnonzero(is_invalid).tolist(), (message,)) | causes
        if causes:
            self.drop_rows(causes)
            start, end = np.delete(start, list(causes)), np.delete(end, list(causes))
        return start - origin, end

    def parse_floats(self, column: int, is_required: bool = False) -> Floats:
        """Missing and invalid values become NaN. With `is_required`, the caller leaves out the rows that have NaN."""
        cells, index = find_distinct(self.columns[column])
        cells = [b"nan" if cell in MISSING_VALUES else cell for cell in cells]
        expected = "a number: use a decimal point, or '.' for none" if is_required else "a number, so it was ignored"
        values, causes = _convert_cells(cells, index, float, np.float64(np.nan), _describe_cell(column, expected))
        for row, cause in causes.items():
            (self.report_omission if is_required else self.report_repair)(row, *cause)
        return values

    def parse_strands(self, column: int) -> Ints:
        return self.parse_enum(column, _STRANDS, "a strand ('+', '-' or '.')")

    def parse_enum(self, column: int, values: Mapping[bytes, int], expected: str) -> Ints:
        """Look up each cell in `values`. An invalid cell is read as '.'; `expected` describes a valid one."""
        cells, index = find_distinct(self.columns[column])
        cells, template = list(map(bytes.strip, cells)), _describe_cell(column, f"{expected}, so it was read as '.'")
        numbers, causes = _convert_cells(cells, index, values.__getitem__, np.int8(values[b"."]), template)
        for row, cause in causes.items():
            self.report_repair(row, *cause)
        return numbers

    def _parse_positions(self, column: int, expected: str) -> tuple[Ints, dict[int, _Cause]]:
        positions, is_number = parse_digits(self.columns[column])
        rows, template = np.flatnonzero(~is_number), _describe_cell(column, f"{expected}: use a whole number")
        cells = self.list_cells(column, rows)
        positions[rows], causes = _convert_cells(cells, np.arange(len(rows)), parse_position, np.int64(0), template)
        return positions, {int(rows[index]): cause for index, cause in causes.items()}


def _describe_cell(column: int, expected: str) -> str:
    return f"{{!r}} in column {column + 1} is not {expected}."


def _convert_cells(
    cells: list[bytes], index: Ints, parse: Callable[[bytes], Any], default: np.number, template: str
) -> tuple[Array, dict[int, _Cause]]:
    """Return the value of `cells[i]` for each i of `index`, or `default`, and the cause of each invalid row."""
    with suppress(*_PARSE_ERRORS):
        return np.fromiter(map(parse, cells), default.dtype, len(cells))[index], {}
    values, is_invalid = np.full(len(cells), default), np.zeros(len(cells), bool)
    for position, cell in enumerate(cells):
        try:
            values[position] = parse(cell)
        except _PARSE_ERRORS:
            is_invalid[position] = True
    rows = np.flatnonzero(is_invalid[index]).tolist()
    return values[index], {row: (template, cells[index[row]][:40].decode(errors="replace")) for row in rows}


class CategoricalColumnBuilder:
    """Accumulates the cells of many blocks. `decode` is applied once to each distinct value."""

    def __init__(self, decode: Callable[[str], str] = str) -> None:
        self._indices: dict[bytes, int] = defaultdict(count().__next__)
        self._parts, self._decode = [np.empty(0, np.int32)], decode

    def add(self, cells: Sequence[bytes]) -> None:
        self._parts.append(np.fromiter(map(self._indices.__getitem__, cells), np.int32))

    def add_column(self, column: StringColumn) -> None:
        """Add a column of a `Table`."""
        cells, index = find_distinct(column)
        self.add(cells)
        self._parts[-1] = self._parts[-1][index]

    def finish(self) -> CategoricalColumn:
        names = (self._decode(name.decode(errors="replace").strip()) for name in self._indices)
        return CategoricalColumn.from_strings(names).take(np.concatenate(self._parts))


class StringColumnBuilder:
    """Accumulates the cells of many blocks without holding a second copy."""

    def __init__(self) -> None:
        self._buffer, self._sizes = BytesIO(), [np.empty(0, np.int32)]

    def add(self, cells: StringColumn) -> None:
        """`cells` must fill their buffer in order, as those of `join_cells` do."""
        self._buffer.write(cells.buffer)
        self._sizes.append((cells.end - cells.start).astype(np.int32))

    def finish(self) -> StringColumn:
        offsets = compute_offsets(np.concatenate(self._sizes))
        return StringColumn(self._buffer.getvalue(), offsets[:-1], offsets[1:])
