"""Tells the standard columns of a BED file from custom ones, as in BED6+4, and names the custom ones."""

import re
from collections.abc import Callable

from guiapp.formats.detect import FileSample, is_number
from guiapp.formats.io.table import MISSING_VALUES, parse_position

STANDARD_COLUMN_COUNT = 12
_PEAK_STATISTICS = "signalValue", "pValue", "qValue"
_PEAK_COLUMNS = {
    b"narrowpeak": dict(enumerate((*_PEAK_STATISTICS, "peak"), 6)),
    b"broadpeak": dict(enumerate(_PEAK_STATISTICS, 6)),
    b"gappedpeak": dict(enumerate(_PEAK_STATISTICS, 12)),
}
_PEAK_TYPE = re.compile(rb'(?im)(?:\A[^\n]*\.|^track\s.*\btype="?)((?:narrow|broad|gapped)peak)\b')
_STRANDS = {b"+", b"-", b"?", b"*", *MISSING_VALUES}
_COLOUR = re.compile(rb"\.|\d+|\d+, ?\d+, ?\d+,?|#\w{6}")
_MAX_HEADER_BYTES = 1 << 16


def find_custom_columns(sample: FileSample) -> dict[int, str]:
    """Return the qualifier name of each column, by index, that most rows of `sample` do not use as BED does."""
    rows = [split_row(line) for line in sample.lines]
    header = rows.pop(0) if rows and not is_number(b"".join(rows[0][1:2])) else _find_header_comment(sample)
    column_count = max(map(len, rows), default=0)

    def find_invalid(first: int, stop: int, is_valid: Callable[[list[bytes]], object]) -> range:
        results = [len(row) >= stop and bool(is_valid(row)) for row in rows if len(row) > first]
        return range(first, min(stop, column_count) if 2 * sum(results) < len(results) else first)

    # R writes strands as 1 and -1. A column of only 0 and 1 is a count.
    sixth_cells = {row[5] for row in rows if len(row) > 5}
    is_numeric_strand = sixth_cells <= {b"1", b"+1"} or (b"-1" in sixth_cells and len(sixth_cells) <= 4)
    strands = _STRANDS | ({b"1", b"+1", b"-1", b"0"} if is_numeric_strand else set())
    indices = [*find_invalid(4, 5, lambda row: row[4] in MISSING_VALUES or is_number(row[4]))]
    if find_invalid(5, 6, lambda row: row[5] in strands):
        indices += range(5, column_count)
    else:
        thick_indices = find_invalid(6, 8, _has_thick_range)
        indices += thick_indices
        indices += find_invalid(8, 9, lambda row: not thick_indices and _COLOUR.fullmatch(row[8]))
        indices += [*find_invalid(9, 12, _has_blocks), *range(STANDARD_COLUMN_COUNT, column_count)]
    names = {index: f"column_{index + 1}" for index in indices}
    if len(header) == column_count:
        names |= {index: name for index in indices if (name := to_qualifier_name(header[index]))}
    peak_type = _PEAK_TYPE.search(sample.name.encode(errors="replace") + b"\n" + sample.head[:_MAX_HEADER_BYTES])
    return names | (_PEAK_COLUMNS[peak_type[1].lower()] if peak_type else {})


def to_qualifier_name(title: bytes) -> str:
    """A column that is titled ID or Parent must not link features."""
    name = re.sub(r"\W+", "_", title.decode(errors="replace")).strip("_")
    return name.lower() if name in ("ID", "Parent") else name


def split_row(line: bytes) -> list[bytes]:
    return [cell.strip(b'" ') for cell in line.split(b"\t" if b"\t" in line else None)]


def _find_header_comment(sample: FileSample) -> list[bytes]:
    comments = re.findall(rb"(?m)^#+(.*\t.*\S)", sample.head[:_MAX_HEADER_BYTES])
    return split_row(comments[-1]) if comments else []


def _has_thick_range(row: list[bytes]) -> bool:
    try:
        start, end, low, high = map(parse_position, (*row[1:3], *row[6:8]))
    except ValueError:
        return row[6] == row[7] == b"."
    return start <= low <= high <= end or low == high == 0


def _has_blocks(row: list[bytes]) -> bool:
    count, sizes, offsets = row[9:12]
    is_list = b"," in sizes or (count, offsets) == (b"1", b"0")
    return count.isdigit() and is_list
