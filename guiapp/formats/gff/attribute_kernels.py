"""The byte loops over the ninth column. Their conventions are those of `cell_kernels`."""

import numpy as np

from guiapp.formats.io.cell_kernels import get_byte
from guiapp.genome.feature import ESCAPED_PUNCTUATION
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.runtime.kernel import inline, kernel

_TAB, _SPACE, _QUOTE, _HASH, _PERCENT, _SEMICOLON, _EQUALS = b'\t "#%;='
_HEX_DIGITS = np.frombuffer(b"0123456789ABCDEF", np.uint8)
_IS_ESCAPED = np.array([chr(byte) in ESCAPED_PUNCTUATION or byte == _TAB for byte in range(256)])
_IS_SPACE = np.array([bytes([byte]).isspace() for byte in range(256)])
_IS_WORD = np.array([bytes([byte]).isalnum() or byte == ord("_") for byte in range(256)])


@kernel
def find_values(data: Codes, start: Ints, end: Ints, prefix: Codes, terminator: int, ranges: Ints) -> None:
    """Fill in the start and end of the value in each row's first entry that begins with `prefix`, such as `ID=`.

    The value ends at a semicolon or at `terminator`, and has no trailing spaces. An absent one is empty.
    """
    for row in range(len(start)):
        offset, row_end, match_length = start[row], end[row], 0
        while offset < row_end:
            if get_byte(data, offset) == _SPACE:  # Many files write "; key=".
                offset += 1
            match_length = 0
            while offset < row_end and match_length < len(prefix) and get_byte(data, offset) == prefix[match_length]:
                offset, match_length = offset + 1, match_length + 1
            if match_length == len(prefix):
                break
            while offset < row_end and get_byte(data, offset) != _SEMICOLON:
                offset += 1
            offset += 1
        first = last = min(offset, row_end)
        while last < row_end and get_byte(data, last) != _SEMICOLON and get_byte(data, last) != terminator:
            last += 1
        while last > first and get_byte(data, last - 1) == _SPACE:
            last -= 1
        ranges[0, row], ranges[1, row] = first, last


@kernel
def flag_gtf_syntax(data: Codes, start: Ints, end: Ints, is_gtf: BoolArray) -> None:
    """Flag each row that begins with a key, spaces and a quotation mark, or has text but no equals sign."""
    for row in range(len(start)):
        offset, row_end = start[row], end[row]
        while offset < row_end and _IS_SPACE[get_byte(data, offset)]:
            offset += 1
        while offset < row_end and _IS_WORD[get_byte(data, offset)]:
            offset += 1
        key_end = offset
        while offset < row_end and get_byte(data, offset) == _SPACE:
            offset += 1
        is_quoted = key_end < offset < row_end and get_byte(data, offset) == _QUOTE
        while not is_quoted and offset < row_end and get_byte(data, offset) != _EQUALS:
            offset += 1
        is_gtf[row] = is_quoted or start[row] < offset == row_end


@kernel
def convert_gtf_syntax(data: Codes, start: Ints, end: Ints, text: Codes, offsets: Ints, is_unclosed: BoolArray) -> None:
    """Write `key "value"; key 1;` to `text` as `;key=value;key=1`, and flag the rows that end within quotation marks.

    Row i is written from `offsets[i]` to `offsets[i + 1]`. A row of n bytes needs at most 3 n + 1.
    """
    size = offsets[0] = 0
    for row in range(len(start)):
        size = entry_start = _append_byte(text, size, _SEMICOLON)
        separator, is_quoted, follows_space = _EQUALS, False, False
        for offset in range(start[row], end[row]):
            byte = get_byte(data, offset)
            if _IS_WORD[byte] and not follows_space:
                size = _append_byte(text, size, byte)
            elif is_quoted:
                if byte == _QUOTE:
                    is_quoted = False
                elif _IS_ESCAPED[byte]:
                    size = _append_byte(text, size, _PERCENT)
                    size = _append_byte(text, size, _HEX_DIGITS[byte >> 4])
                    size = _append_byte(text, size, _HEX_DIGITS[byte & 15])
                elif byte:
                    size = _append_byte(text, size, byte)
            elif byte == _SPACE or byte == _TAB:  # noqa: SIM109
                follows_space = size > entry_start
            elif byte == _SEMICOLON:
                size = entry_start = _append_byte(text, size, byte)
                separator, follows_space = _EQUALS, False
            elif byte == _HASH:
                break
            elif byte:
                # Only the first gap of an entry separates its key from its value.
                for _ in range(follows_space + (byte == _EQUALS)):
                    size, separator = _append_byte(text, size, separator), _SPACE
                is_quoted, follows_space = byte == _QUOTE, False
                if not is_quoted and byte != _EQUALS:
                    size = _append_byte(text, size, byte)
        size -= size == entry_start > offsets[row] + 1  # The last semicolon.
        offsets[row + 1], is_unclosed[row] = size, is_quoted


@inline
def _append_byte(text: Codes, size: int, byte: int) -> int:
    text[np.uint64(size)] = byte
    return size + 1
