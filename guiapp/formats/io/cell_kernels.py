"""The byte loops of `cells`. Range i of `data` is `start[i]` to `end[i]`.

Results go to the last arguments, because returning an array would import numba.
"""

import numpy as np

from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.kernel import inline, kernel

_TAB, _ZERO, _NINE = b"\t09"
_MAX_DIGITS = 18  # Fits 64 bits.
_CHUNK_BYTES = 1 << 12


@kernel
def split_at_tabs(data: Codes, start: Ints, end: Ints, cell_start: Ints, cell_end: Ints, cell_count: Ints) -> None:
    """Fill in the cells of each line, by column and row. The last column takes any further tabs."""
    width = len(cell_start)
    for row in range(len(start)):
        offset, cell_count[row] = start[row], 1
        for column in range(width - 1):
            cell_start[column, row] = offset
            while offset < end[row] and get_byte(data, offset) != _TAB:
                offset += 1
            cell_end[column, row] = offset
            if offset < end[row]:
                offset += 1
                cell_count[row] += 1
        cell_start[width - 1, row], cell_end[width - 1, row] = offset, end[row]


@kernel
def parse_digits(data: Codes, start: Ints, end: Ints, values: Ints) -> None:
    """Fill in the value of each range that consists of decimal digits, and -1 for the others."""
    for row in range(len(start)):
        value = 0 if 0 < end[row] - start[row] <= _MAX_DIGITS else -1
        for offset in range(start[row], end[row]):
            byte = get_byte(data, offset)
            value = 10 * value + byte - _ZERO if value >= 0 and _ZERO <= byte <= _NINE else -1
        values[row] = value


@kernel
def number_distinct(data: Codes, start: Ints, end: Ints, slots: Ints, first_rows: Ints, index: Ints) -> int:
    """Fill in the first row of each distinct value, and each row's `index` among them. Return their count.

    `slots` is a hash table of such indices. It begins as -1, and its size is a power of 2 above the row count.
    """
    distinct_count, mask = 0, len(slots) - 1
    for row in range(len(start)):
        slot = (_hash_range(data, start[row], end[row]) >> 32) & mask
        while slots[slot] >= 0 and not _are_equal(data, start, end, row, first_rows[slots[slot]]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], first_rows[distinct_count] = distinct_count, row
            distinct_count += 1
        index[row] = slots[slot]
    return distinct_count


@kernel
def hash_ranges(data: Codes, start: Ints, end: Ints, hashes: Ints) -> None:
    for row in range(len(start)):
        hashes[row] = _hash_range(data, start[row], end[row])


@kernel
def copy_ranges(data: Codes, start: Ints, end: Ints, text: Codes, offsets: Ints) -> None:
    """Copy range i to `text` at `offsets[i]`, and advance that offset past it."""
    for row in range(len(start)):
        source, target, length = start[row], offsets[row], end[row] - start[row]
        for index in range(length):
            text[np.uint64(target + index)] = get_byte(data, source + index)
        offsets[row] = target + length


@kernel
def may_contain(data: Codes, pattern: Codes) -> bool:
    """Whether four bytes of `pattern` match at some offset. Without a branch, the inner loop is vectorised."""
    last, offset_count = len(pattern) - 1, len(data) - len(pattern) + 1
    second, third = (last + 1) // 3, 2 * last // 3
    for chunk_start in range(0, offset_count, _CHUNK_BYTES):
        is_found = False
        for index in range(min(_CHUNK_BYTES, offset_count - chunk_start)):
            offset = chunk_start + index
            is_found |= (
                (get_byte(data, offset) == pattern[0])
                & (get_byte(data, offset + second) == pattern[second])
                & (get_byte(data, offset + third) == pattern[third])
                & (get_byte(data, offset + last) == pattern[last])
            )
        if is_found:
            return True
    return False


@inline
def get_byte(data: Codes, offset: int) -> int:
    """An unsigned index spares the check for a negative one."""
    return int(data[np.uint64(offset)])


@inline
def _hash_range(data: Codes, start: int, end: int) -> int:
    key = 0
    for offset in range(start, end):
        key = (key + get_byte(data, offset) + 1) * 0x2545F4914F6CDD1D
    return key


@inline
def _are_equal(data: Codes, start: Ints, end: Ints, row: int, other_row: int) -> bool:
    length, offset = end[row] - start[row], 0
    if length != end[other_row] - start[other_row]:
        return False
    while offset < length and get_byte(data, start[row] + offset) == get_byte(data, start[other_row] + offset):
        offset += 1
    return bool(offset == length)
