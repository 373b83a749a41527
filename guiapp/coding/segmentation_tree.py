"""The expensive stage of segmentation: recursive binary splitting, independent of the significance level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.coding import jensen_shannon
from guiapp.coding.change_point_search import compute_prefix_counts, count_prefix, find_change_point
from guiapp.coding.jensen_shannon import MIN_SPLIT_LENGTH, compute_split_p_value, scan_change_point
from guiapp.genome.bases import AMBIGUOUS, find_runs
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

RUN_START = -1.0  # Sentinel p-value: the segment follows an ambiguous base or starts the sequence.
CHUNK_START = -2.0  # Sentinel p-value: the segment starts a chunk.
_MAX_SCAN_LENGTH = 1000  # Branch and bound is faster than a full scan for longer segments.


@dataclass(frozen=True, eq=False)
class SegmentTable:
    """Segments in coordinate order, each with the p-value of the boundary at its start."""

    start: Ints
    end: Ints
    p_value: Floats  # The maximum over this split and its ancestors, which must all be significant.
    counts: Ints  # Shape (n, 12), indexed by 3 * base + frame.

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, name) for p in parts]) for name in cls.__dataclass_fields__))

    def merge(self, keep: BoolArray) -> Self:
        """Merge each segment whose `keep` is False into its predecessor. `keep[0]` must be True."""
        first = np.flatnonzero(keep)
        last = np.append(first[1:], len(keep))[: len(first)] - 1
        counts = np.add.reduceat(self.counts, first)
        return type(self)(self.start[first], self.end[last], self.p_value[first], counts)


def segment_chunk(
    sequence: Sequence, start: int, end: int, alphabet: int, max_p_value: float, chunk_count: int
) -> SegmentTable:
    """Split [start, end), one of `chunk_count` chunks, at every change point with p <= `max_p_value`."""
    codes = sequence.get_encoded_bases(start, end)
    known_before, known_after = (
        0 <= i < sequence.length and sequence.get_encoded_bases(i, i + 1)[0] != AMBIGUOUS for i in (start - 1, end)
    )
    run_starts, run_ends = find_runs(codes != AMBIGUOUS)
    extends_left, extends_right = (run_starts == 0) & known_before, (run_ends == len(codes)) & known_after
    # A run that extends into other chunks is searched in each of them, so correct for multiple testing.
    search_counts = np.where(extends_left | extends_right, float(chunk_count), 1.0)
    p_values = np.full(len(codes), np.inf)
    p_values[run_starts] = np.where(extends_left, CHUNK_START, RUN_START)
    frame_symbols = jensen_shannon.encode_symbols(codes, start)
    symbols = frame_symbols if alphabet == 12 else jensen_shannon.encode_symbols(codes, start, alphabet)
    stack = np.empty((len(codes) // MIN_SPLIT_LENGTH + 3, 2), np.int64)
    _split_runs(
        symbols, compute_prefix_counts(symbols), run_starts.copy(), run_ends.copy(), search_counts, alphabet,
        max_p_value, *jensen_shannon.get_entropy_tables(int((run_ends - run_starts).max(initial=0))),
        stack, np.empty(len(stack)), np.empty((4, 16), np.uint32), p_values,
    )  # fmt: skip
    starts = np.flatnonzero(p_values < np.inf)
    counts = np.zeros((len(starts), 12), np.int32)
    _count_symbols(frame_symbols, np.append(starts, len(codes)), counts)
    return SegmentTable(starts + start, starts + start + counts.sum(axis=1), p_values[starts], counts)


@kernel
def _split_runs(
    symbols: Codes, prefixes: Ints, starts: Ints, ends: Ints, search_counts: Floats, alphabet: int, max_p_value: float,
    terms: Floats, gains: Floats, stack: Ints, parent_p: Floats, buffers: Ints, p_values: Floats,
) -> None:  # fmt: skip
    """Split each run recursively, and write the p-value of each change point to its position in `p_values`."""
    low, high, left, right, no_profile = buffers[0], buffers[1], buffers[2], buffers[3], p_values[:0]
    for run in range(len(starts)):
        stack[0, 0], stack[0, 1], parent_p[0] = starts[run], ends[run], 0.0
        depth, search_count = 1, search_counts[run]
        while depth:
            depth -= 1
            start, end = stack[depth, 0], stack[depth, 1]
            count_prefix(symbols, prefixes, start, low)
            count_prefix(symbols, prefixes, end, high)
            for symbol in range(12):
                left[symbol], right[symbol] = 0, high[symbol] - low[symbol]
            if end - start > _MAX_SCAN_LENGTH:
                i, g = find_change_point(symbols, prefixes, start, end, low, high, left, right, terms, gains)
            else:
                i, g = scan_change_point(symbols[start:end], left, right, gains, no_profile)
            p_value = max(parent_p[depth], compute_split_p_value(g, end - start, alphabet, search_count))
            search_count = 1.0
            if p_value > max_p_value:
                continue
            p_values[start + i] = p_value
            for child_start, child_end in ((start, start + i), (start + i, end)):
                if child_end - child_start >= MIN_SPLIT_LENGTH:
                    stack[depth, 0], stack[depth, 1], parent_p[depth] = child_start, child_end, p_value
                    depth += 1


@kernel
def _count_symbols(symbols: Codes, boundaries: Ints, counts: Ints) -> None:
    for row in range(len(counts)):
        for symbol in symbols[boundaries[row] : boundaries[row + 1]]:
            if symbol < 12:
                counts[row, symbol] += 1
