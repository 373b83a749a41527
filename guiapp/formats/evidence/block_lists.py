"""Parses the comma-separated lists with which BED12 and PSL describe the blocks of an alignment."""

import re
from collections.abc import Sequence

import numpy as np

from guiapp.formats.io.table import Table
from guiapp.runtime.arrays import Ints

_NUMBER_LIST = re.compile(rb"\d{1,12}(?:,\d{1,12})*,?")


def drop_invalid_lists(table: Table, columns: Sequence[int]) -> None:
    """Remove the rows whose cells in `columns` are not lists of equal length."""

    def is_valid(*cells: bytes) -> bool:
        return all(map(_NUMBER_LIST.fullmatch, cells)) and len({c.rstrip(b",").count(b",") for c in cells}) == 1

    rows = enumerate(map(is_valid, *(table.list_cells(column) for column in columns), strict=True))
    cause = ("the block sizes and block starts must be lists of whole numbers, of equal length.",)
    table.drop_rows({row: cause for row, is_valid_row in rows if not is_valid_row})


def parse_lists(table: Table, column: int) -> tuple[Ints, Ints]:
    """Return the numbers of all lists in `column`, and the row of each number."""
    cells = [cell.rstrip(b",") for cell in table.list_cells(column)]
    numbers = np.fromiter(map(int, b",".join(cells).split(b",") if cells else ()), np.int64)
    return numbers, np.repeat(np.arange(len(cells)), [cell.count(b",") + 1 for cell in cells])
