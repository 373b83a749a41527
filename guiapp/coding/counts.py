"""Count tables, the input of every coding measure: the count of each base in each of the three frames."""

from functools import reduce

import numpy as np

from guiapp.runtime.arrays import Array, Codes, Ints
from guiapp.runtime.kernel import kernel

_PACKED_INCREMENTS = np.array([1, 1 << 16, 1 << 32, 1 << 48, 0], np.uint64)  # Indexed by base code.
_MAX_PART_LENGTH = 3 * 0xFFFF  # Four 16-bit counts are packed into one uint64.
_TILE_SIZE = 512  # The packed counts of this many windows fit in the L1 cache.


def compute_count_tables(codes: Codes, starts: Ints, window: int) -> Ints:
    """Return counts of shape (windows, 4 bases, 3 frames). `codes[i]` is in frame i % 3.

    Ambiguous bases are skipped. The window axis is contiguous in memory, because the measures iterate over it.
    """
    starts = np.require(starts, np.int64, ["C", "W"])
    if window % 3 or (len(starts) and (starts.min() < 0 or starts.max() + window > len(codes))):
        raise ValueError(f"window={window} must be a multiple of 3 and lie inside the {len(codes)} bases")
    if len(starts) * window <= len(codes) and window <= _MAX_PART_LENGTH:
        tables = np.empty((4, 3, len(starts)), np.int32)
        _count_separately(codes, starts, window, tables)
        return tables.transpose(2, 0, 1)
    prefixes = np.empty(len(codes) + 3, np.uint64)
    _fill_prefixes(codes, prefixes)

    def count_part(offset: int) -> Ints:
        packed, tables = np.empty((3, _TILE_SIZE), np.uint64), np.empty((4, 3, len(starts)), np.int32)
        _fill_tables(prefixes[offset:], starts, min(window - offset, _MAX_PART_LENGTH), packed, tables)
        return tables

    return reduce(np.add, map(count_part, range(0, window, _MAX_PART_LENGTH))).transpose(2, 0, 1)


def to_kernel_layout(counts: Ints) -> Ints:
    """Return (n, 4, 3) `counts` with shape (4, 3, n). Those of `compute_count_tables` are not copied."""
    return np.require(counts.transpose(1, 2, 0), np.int32, ["C", "W"])


@kernel
def _count_separately(codes: Codes, starts: Ints, window: int, tables: Ints) -> None:
    """Count each window's own bases, which is quicker than prefix sums unless the windows overlap."""
    for i in range(len(starts)):
        bases = codes[starts[i] : starts[i] + window]
        first = second = third = np.uint64(0)
        for codon in range(window // 3):
            first += _PACKED_INCREMENTS[bases[np.uint64(3 * codon)]]
            second += _PACKED_INCREMENTS[bases[np.uint64(3 * codon + 1)]]
            third += _PACKED_INCREMENTS[bases[np.uint64(3 * codon + 2)]]
        for offset, packed in enumerate((first, second, third)):
            for base in range(4):
                tables[base, (starts[i] + offset) % 3, i] = packed >> np.uint64(16 * base) & np.uint64(0xFFFF)


@kernel
def _fill_prefixes(codes: Codes, prefixes: Array) -> None:
    """Set `prefixes[i]` to the packed counts of frame i % 3 before i. Overflow cancels in a difference."""
    current, second, third = np.uint64(0), np.uint64(0), np.uint64(0)
    prefixes[0] = prefixes[1] = prefixes[2] = current
    shifted = prefixes[3:]
    for i in range(len(codes)):
        current, second, third = second, third, current + _PACKED_INCREMENTS[codes[i]]
        shifted[i] = third


@kernel
def _fill_tables(prefixes: Array, starts: Ints, window: int, packed: Array, tables: Ints) -> None:
    # Unsigned indices avoid numba's check for negative indices.
    step, frame_count, width = np.uint64(1), np.uint64(3), np.uint64(window)
    for tile_start in range(0, len(starts), _TILE_SIZE):
        tile = starts[tile_start : tile_start + _TILE_SIZE]
        for i in range(len(tile)):
            position = np.uint64(tile[i])
            frame = position % frame_count
            for _ in range(3):
                packed[frame, i] = prefixes[position + width] - prefixes[position]
                position += step
                frame = frame + step if frame + step < frame_count else np.uint64(0)
        for base in range(4):
            for column in range(3):
                counts, shift = tables[base, column, tile_start:], np.uint64(16 * base)
                for i in range(len(tile)):
                    counts[i] = packed[column, i] >> shift & np.uint64(0xFFFF)
