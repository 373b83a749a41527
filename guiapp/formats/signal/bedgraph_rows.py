"""Formats rows of `seqid start end value` as text. The value is identical to the output of '%.6g'."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from guiapp.formats.signal_intervals import Intervals
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

_MAX_EXPONENT = 290
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(-_MAX_EXPONENT - 8, _MAX_EXPONENT + 9)])
_PAIRS = np.frombuffer("".join(f"{pair:02}" for pair in range(100)).encode(), np.uint8)  # "00" to "99".
_UNROUNDED = -1
_MAX_ROW_BYTES = 2 * 20 + 14 + 3  # Without the seqid.
_ZERO, _TAB, _NEWLINE, _POINT, _MINUS, _PLUS, _E = b"0\t\n.-+e"
_NAN, _INF = tuple(b"nan"), tuple(b"inf")


def format_bedgraph_rows(parts: Sequence[Intervals], format_seqid: Callable[[str], str]) -> memoryview:
    starts, ends = (np.concatenate([part[field] for part in parts], dtype=np.int64) for field in (1, 2))
    values = np.concatenate([part.value for part in parts], dtype=np.float64)
    digits, exponents = np.empty((2, len(values)), np.int64)
    if _round_values(values, digits, exponents):
        is_unrounded = digits == _UNROUNDED
        distinct, inverse = np.unique(np.abs(values[is_unrounded]), return_inverse=True)
        rounded = [f"{value:.5e}".replace(".", "").split("e") for value in distinct.tolist()]
        digits[is_unrounded], exponents[is_unrounded] = np.array(rounded).astype(np.int64)[inverse].T
    seqids = [f"{format_seqid(part.seqid)}\t".encode() for part in parts]
    sizes, counts = np.array(list(map(len, seqids))), np.array([len(part.value) for part in parts])
    text = np.empty((sizes + _MAX_ROW_BYTES) @ counts, np.uint8)
    names = np.frombuffer(bytearray().join(seqids), np.uint8), compute_offsets(sizes), compute_offsets(counts)
    return text[: _write_rows(*names, starts, ends, values, digits, exponents, text)].data


@kernel
def _round_values(values: Floats, digits: Ints, exponents: Ints) -> int:
    """Fill in six significant digits and the decimal exponent of each value.

    Values that are too near a tie or too extreme get _UNROUNDED as their digits. Returns their count.
    """
    unrounded_count, bits = 0, values.view(np.int64)
    for row in range(len(values)):
        magnitude = abs(values[row])
        digits[row] = exponents[row] = 0
        if magnitude == 0 or not magnitude < math.inf:
            continue
        exponent = ((bits[row] >> 52 & 2047) - 1023) * 78913 >> 18  # floor(log10) of the power of two.
        if abs(exponent) > _MAX_EXPONENT:
            digits[row] = _UNROUNDED
            unrounded_count += 1
            continue
        exponent += magnitude >= _POWERS_OF_TEN[_MAX_EXPONENT + 9 + exponent]
        scaled = magnitude * _POWERS_OF_TEN[_MAX_EXPONENT + 13 - exponent]
        nearest = int(scaled + 0.5)
        if abs(scaled - nearest) > 0.5 - 1e-8:
            nearest = _UNROUNDED
            unrounded_count += 1
        elif nearest == 1_000_000:
            nearest, exponent = 100_000, exponent + 1
        digits[row], exponents[row] = nearest, exponent
    return unrounded_count


@inline
def _write_digits(text: Codes, offset: int, number: int, width: int) -> int:
    """Write the last `width` digits of `number` at `offset`, and return the offset after them."""
    rest, index = np.uint64(number), offset + width
    while index > offset + 1:
        pair = np.uint64(2) * (rest % np.uint64(100))
        rest //= np.uint64(100)
        index -= 2
        text[np.uint64(index)], text[np.uint64(index + 1)] = _PAIRS[pair], _PAIRS[pair + np.uint64(1)]
    if index > offset:
        text[np.uint64(offset)] = _ZERO + int(rest % np.uint64(10))
    return offset + width


@inline
def _count_digits(number: int) -> int:
    count, bound = 1, 10
    while number >= bound and count < 19:
        count, bound = count + 1, bound * 10
    return count


@kernel
def _write_rows(
    seqids: Codes, seqid_offsets: Ints, row_offsets: Ints,
    starts: Ints, ends: Ints, values: Floats, digits: Ints, exponents: Ints, text: Codes,
) -> int:  # fmt: skip
    """Write the rows into `text` and return the byte count. The offset arrays have an entry for each part."""
    offset = part = 0
    for row in range(len(values)):
        while row >= row_offsets[part + 1]:
            part += 1
        for index in range(seqid_offsets[part], seqid_offsets[part + 1]):
            text[np.uint64(offset)] = seqids[np.uint64(index)]
            offset += 1
        for position in (starts[row], ends[row]):
            offset = _write_digits(text, offset, position, _count_digits(position)) + 1
            text[offset - 1] = _TAB
        value, exponent = values[row], exponents[row]
        if value == value and math.copysign(1.0, value) < 0:
            text[offset] = _MINUS
            offset += 1
        if not abs(value) < math.inf:
            text[offset], text[offset + 1], text[offset + 2] = _INF if value == value else _NAN
            offset += 3
        else:
            is_fixed_point = -4 <= exponent < 6
            integer_digits = exponent + 1 if is_fixed_point else 1
            # The digits are written one byte to the right. The integer part then moves back, before the point.
            offset = _write_digits(text, offset + 1, digits[row], 6 + max(1 - integer_digits, 0))
            point = offset - 7 + integer_digits
            for index in range(point - max(integer_digits, 1), point):
                text[index] = text[index + 1]
            text[point] = _POINT
            while text[offset - 1] == _ZERO:
                offset -= 1
            offset -= text[offset - 1] == _POINT
            if not is_fixed_point:
                text[offset], text[offset + 1] = _E, _MINUS if exponent < 0 else _PLUS
                offset = _write_digits(text, offset + 2, abs(exponent), 2 + (abs(exponent) > 99))
        text[offset] = _NEWLINE
        offset += 1
    return offset
