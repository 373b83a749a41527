"""Searches and edits GFF3's ninth column a block at a time. Only the rows that match a search become objects."""

from collections.abc import Callable

import numpy as np

from guiapp.formats.io.cells import find_rows, hash_cells, join_cells, may_contain, to_arrays
from guiapp.genome.columns import StringColumn
from guiapp.runtime.arrays import BoolArray, Ints
lazy from guiapp.formats.gff import attribute_kernels


class AttributeBlock:
    """The attributes of the rows of one block. `cells` fill a buffer of their own, also after an edit."""

    def __init__(self, cells: StringColumn) -> None:
        self.cells = join_cells(cells)

    def find_rows(self, substring: bytes) -> Ints:
        return find_rows(self.cells, substring)

    def flag_rows(self, rows: Ints, predicate: Callable[[bytes], object]) -> BoolArray:
        """Flag those of `rows` whose text satisfies `predicate`."""
        flags = np.zeros(len(self.cells.start), bool)
        flags[rows] = [bool(predicate(text)) for text in self.cells.take(rows).list_bytes()]
        return flags

    def edit_rows(self, rows: Ints, edit: Callable[[bytes], bytes]) -> None:
        if len(rows):
            self.cells = join_cells(edit_cells(self.cells, rows, edit))


def edit_cells(cells: StringColumn, rows: Ints, edit: Callable[[bytes], bytes]) -> StringColumn:
    return cells.replace_rows(rows, StringColumn.from_bytes(list(map(edit, cells.take(rows).list_bytes()))))


def find_values(cells: StringColumn, key: str, split_commas: bool = False) -> StringColumn:
    """Return each row's value for `key`, which is empty if it has none. With `split_commas`, the first of several."""
    if not may_contain(cells, prefix := f"{key}=".encode()):
        return StringColumn(cells.buffer, cells.end, cells.end)
    ranges, terminator = np.empty((2, len(cells.start)), np.int64), ord("," if split_commas else ";")
    attribute_kernels.find_values(*to_arrays(cells), np.frombuffer(prefix, np.uint8), terminator, ranges)
    return StringColumn(cells.buffer, *ranges)


def hash_attribute(cells: StringColumn, key: str, split_commas: bool = False) -> Ints:
    """Return the hash of each of `find_values`. It differs from that of `hash_values`, which needs no kernel."""
    return hash_cells(find_values(cells, key, split_commas))
