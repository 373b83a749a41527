"""Bit-parallel counts of base pairs at every distance, 64 pairs per instruction.

Bases are encoded as four bit planes: known, low bit, high bit, and both bits. The 4x4 table is a linear function of
the population counts of the 16 products of a plane and a shifted plane.
"""

from itertools import product

import numpy as np

from guiapp.genome.bases import AMBIGUOUS
from guiapp.information.sample import BLOCK_SIZE, Sample
from guiapp.runtime.arrays import Array, Codes, Ints
from guiapp.runtime.jobs import parallel_map, report_progress
from guiapp.runtime.kernel import inline, kernel

type Bits = np.uint64
type PlaneSums = tuple[np.int64, np.int64, np.int64, np.int64]

_DISTANCES_PER_TASK = 4096
# Row b expresses the indicator of base b as a linear combination of the planes known, low, high and both.
_BASE_FROM_PLANES = np.array([[1, -1, -1, 1], [0, 1, 0, -1], [0, 0, 1, -1], [0, 0, 0, 1]])


def count_pairs(sample: Sample, max_distance: int) -> Ints:
    """Return counts of shape (distances, 4, 4), where [k - 1, i, j] counts base j at k positions after base i.

    Distances that do not fit in the longest fragment are omitted. Pairs with an ambiguous base are skipped.
    """
    max_distance = max(0, min(max_distance, int(sample.lengths.max(initial=0)) - 1))
    sums = np.zeros((max_distance, 4, 4), np.int64)
    block_starts = range(0, len(sample.codes), BLOCK_SIZE)
    tasks = list(product(block_starts, range(1, max_distance + 1, _DISTANCES_PER_TASK)))

    def run_task(task: tuple[int, int]) -> Ints:
        start, min_k = task
        return _sum_block(sample, start, min_k, min(_DISTANCES_PER_TASK, max_distance + 1 - min_k))

    for index, ((_, min_k), block_sums) in enumerate(zip(tasks, parallel_map(run_task, tasks), strict=True)):
        sums[min_k - 1 : min_k - 1 + len(block_sums)] += block_sums
        report_progress("Counting pairs", index / len(tasks))
    return _BASE_FROM_PLANES @ sums @ _BASE_FROM_PLANES.T


def _sum_block(sample: Sample, start: int, min_k: int, distance_count: int) -> Ints:
    """Return the plane sums, from distance `min_k`, of the pairs whose first base is in the block at `start`."""
    stop = min(start + BLOCK_SIZE, len(sample.codes))
    word_count = -(-(stop - start) // 64)
    fragments = slice(np.searchsorted(sample.ends, start, "right"), np.searchsorted(sample.starts, stop))
    starts, ends = sample.starts[fragments] - start, sample.ends[fragments] - start
    left = _pack_planes(sample.codes[start:stop], word_count)
    padded_count = word_count + distance_count // 64 + 2
    right = _pack_planes(sample.codes[start + min_k : start + min_k + 64 * padded_count], padded_count)
    sums = np.zeros((distance_count, 4, 4), np.int64)
    _fill_block_sums(left, right, np.maximum(starts, 0), ends, min_k, sums)
    return sums


def _pack_planes(codes: Codes, word_count: int) -> Array:
    """Return the planes known, low and high as rows of 64-bit words. The ambiguous code sets none of them."""
    planes = np.zeros((3, 8 * word_count), np.uint8)
    for plane, bits in zip(planes, (codes < AMBIGUOUS, codes & 1 > 0, codes & 2 > 0), strict=True):
        packed = np.packbits(bits, bitorder="little")
        plane[: len(packed)] = packed
    return planes.view(np.uint64)


@inline
def _count_bits(x: Bits) -> np.int64:
    """Return the population count. LLVM compiles this idiom to the processor's popcount instruction."""
    x = x - ((x >> np.uint64(1)) & np.uint64(0x5555555555555555))
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))


@inline
def _add_products(sums: PlaneSums, plane: Bits, known: Bits, low: Bits, high: Bits) -> PlaneSums:
    known_sum, low_sum = sums[0] + _count_bits(plane & known), sums[1] + _count_bits(plane & low)
    high_sum, both_sum = sums[2] + _count_bits(plane & high), sums[3] + _count_bits(plane & low & high)
    return known_sum, low_sum, high_sum, both_sum


@kernel
def _fill_sums(mask: Array, left: Array, known: Array, low: Array, high: Array, lag: int, sums: Ints) -> None:
    """Fill the 4x4 `sums` for one distance, with `known`, `low` and `high` shifted right by `lag` bits."""
    down, up, step = np.uint64(lag), np.uint64(63 - lag), np.uint64(1)  # A single shift by 64 is undefined.
    zero = np.int64(0)
    known_sums = low_sums = high_sums = both_sums = (zero, zero, zero, zero)
    for i in range(len(mask)):
        right_known = known[i] >> down | known[i + 1] << up << step
        right_low = low[i] >> down | low[i + 1] << up << step
        right_high = high[i] >> down | high[i + 1] << up << step
        left_low, left_high = mask[i] & left[1, i], mask[i] & left[2, i]
        known_sums = _add_products(known_sums, mask[i], right_known, right_low, right_high)
        low_sums = _add_products(low_sums, left_low, right_known, right_low, right_high)
        high_sums = _add_products(high_sums, left_high, right_known, right_low, right_high)
        both_sums = _add_products(both_sums, left_low & left_high, right_known, right_low, right_high)
    for row, row_sums in enumerate((known_sums, low_sums, high_sums, both_sums)):
        for column in range(4):
            sums[row, column] = row_sums[column]


@kernel
def _fill_block_sums(left: Array, right: Array, starts: Ints, ends: Ints, min_k: int, sums: Ints) -> None:
    """Fill `sums` for successive distances. The planes `right` start `min_k` bases after the planes `left`."""
    word_count = left.shape[1]
    mask = left[0].copy()
    for i in range(len(ends)):
        for position in range(max(starts[i], ends[i] - min_k + 1), min(ends[i], 64 * word_count)):
            mask[position >> 6] &= ~(np.uint64(1) << np.uint64(position & 63))
    for lag in range(len(sums)):
        # Each increment of the distance masks one more base per fragment, whose partner is past the end.
        for i in range(len(ends)):
            position = ends[i] - min_k - lag
            if starts[i] <= position < 64 * word_count:
                mask[position >> 6] &= ~(np.uint64(1) << np.uint64(position & 63))
        offset = lag >> 6
        _fill_sums(mask, left, right[0, offset:], right[1, offset:], right[2, offset:], lag & 63, sums[lag])
