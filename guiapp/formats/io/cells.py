"""Splits text into lines and cells, and parses cells, as ranges of one buffer. No cell becomes a Python object."""

import re
from collections.abc import Callable

import numpy as np

from guiapp.genome.columns import StringColumn, compute_offsets
from guiapp.genome.qualifier_search import find_rows_containing
from guiapp.runtime.arrays import BoolArray, Codes, Ints
lazy from guiapp.formats.io import cell_kernels

_COMMENT = re.compile(rb"#|(?:track|browser)\s(?!(?:[^\t]*\t[^\t]*\t)?\d+\s+\d)")
_PADDING = b"\n\n"  # Ends the last line, and lets the first two bytes of any line be read.


def is_comment(line: bytes) -> bool:
    """Whether `line` is a comment or a UCSC header line. A row on a sequence named `track` is neither."""
    return _COMMENT.match(line) is not None


def find_data_lines(block: bytes) -> tuple[StringColumn, Ints]:
    """Return the stripped lines of `block` that are neither blank nor comments, and the index of each."""
    data = np.frombuffer(buffer := block + _PADDING, np.uint8)
    end = np.flatnonzero(data[: len(block) + 1] == ord("\n"))
    lines = StringColumn(buffer, start := np.append(0, end[:-1] + 1), end)
    spaced = np.flatnonzero((start < end) & (np.minimum(data[start], data[end - 1]) <= ord(" ")))
    texts = lines.take(spaced).list_bytes()
    start[spaced] = end[spaced] - np.array([len(text.lstrip()) for text in texts], np.int64)
    end[spaced] = start[spaced] + np.array([len(text.strip()) for text in texts], np.int64)
    is_data = start < end
    candidates = np.flatnonzero((data[start] == ord("#")) | (data[start + 1] == ord("r")))  # "track" or "browser".
    is_data[candidates] &= ~np.fromiter(map(is_comment, lines.take(candidates).list_bytes()), bool)
    return lines.take(indices := np.flatnonzero(is_data)), indices


def split_cells(lines: StringColumn, width: int) -> tuple[list[StringColumn], Ints]:
    """Return `width` columns, and the number of cells in each of `lines`, up to `width`.

    A line without tabs is split at spaces. Missing cells are empty, and the last column takes any further cells.
    """
    if _has_quoted_cell(lines):
        lines = _rewrite_lines(lines, lambda line: b"\t".join(map(_unquote_cell, line.split(b"\t"))))
    columns, counts = _split_at_tabs(lines, width)
    if (counts == 1).any():
        lines = _rewrite_lines(lines, lambda line: line if b"\t" in line else b"\t".join(line.split(None, width - 1)))
        columns, counts = _split_at_tabs(lines, width)
    return columns, counts


def find_distinct(cells: StringColumn) -> tuple[list[bytes], Ints]:
    """Return the distinct values of `cells` in order of first occurrence, and each cell's index among them."""
    slots = np.full(2 << len(cells.start).bit_length(), -1, np.int32)
    first_rows, index = np.empty((2, len(cells.start)), np.int64)
    distinct_count = cell_kernels.number_distinct(*to_arrays(cells), slots, first_rows, index)
    return cells.take(first_rows[:distinct_count]).list_bytes(), index


def flag_cells(cells: StringColumn, *values: bytes) -> BoolArray:
    """Flag the cells that equal one of `values`."""
    rows = np.flatnonzero(cells.end - cells.start <= max(map(len, values)))
    distinct, index = find_distinct(cells.take(rows))
    flags = np.zeros(len(cells.start), bool)
    flags[rows] = np.array([cell in values for cell in distinct], bool)[index]
    return flags


def may_contain(cells: StringColumn, substring: bytes) -> bool:
    """Whether `substring` may be in the buffer of `cells`. It is exact up to 4 bytes, and far faster than `in`."""
    return cell_kernels.may_contain(np.frombuffer(cells.buffer, np.uint8), np.frombuffer(substring, np.uint8))


def find_rows(cells: StringColumn, substring: bytes) -> Ints:
    """Return the rows that contain `substring`."""
    return find_rows_containing(cells, substring) if may_contain(cells, substring) else np.empty(0, np.int64)


def parse_digits(cells: StringColumn) -> tuple[Ints, BoolArray]:
    """Return the value of each cell that consists of decimal digits, and flag those cells."""
    values = np.empty(len(cells.start), np.int64)
    cell_kernels.parse_digits(*to_arrays(cells), values)
    return values, values >= 0


def hash_cells(cells: StringColumn) -> Ints:
    """Return a 64-bit hash of each cell. That of an empty one is 0."""
    hashes = np.empty(len(cells.start), np.int64)
    cell_kernels.hash_ranges(*to_arrays(cells), hashes)
    return hashes


def join_cells(*columns: StringColumn) -> StringColumn:
    """Concatenate the cells of each row. The results fill a new buffer, in order."""
    offsets = compute_offsets(np.sum([column.end - column.start for column in columns], axis=0))
    text, cursors = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for column in columns:
        cell_kernels.copy_ranges(*to_arrays(column), text, cursors)
    return StringColumn(text.tobytes(), offsets[:-1], offsets[1:])


def to_arrays(cells: StringColumn) -> tuple[Codes, Ints, Ints]:
    """Return the first three arguments of a kernel."""
    return np.frombuffer(cells.buffer, np.uint8), cells.start, cells.end


def _split_at_tabs(lines: StringColumn, width: int) -> tuple[list[StringColumn], Ints]:
    starts, ends = np.empty((2, width, len(lines.start)), np.int64)
    counts = np.empty(len(lines.start), np.int64)
    cell_kernels.split_at_tabs(*to_arrays(lines), starts, ends, counts)
    return [StringColumn(lines.buffer, start, end) for start, end in zip(starts, ends, strict=True)], counts


def _rewrite_lines(lines: StringColumn, rewrite: Callable[[bytes], bytes]) -> StringColumn:
    return StringColumn.from_bytes(list(map(rewrite, lines.list_bytes())))


def _has_quoted_cell(lines: StringColumn) -> bool:
    return lines.buffer.startswith(b'"') or may_contain(lines, b'\t"') or may_contain(lines, b'\n"')


def _unquote_cell(cell: bytes) -> bytes:
    """Remove the quotation marks that R and spreadsheets add."""
    return cell[1:-1].replace(b'""', b'"') if len(cell) > 1 and cell[:1] == cell[-1:] == b'"' else cell
