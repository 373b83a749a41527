"""Arithmetic on the few ascending, half-open intervals of one transcript."""

from collections.abc import Iterable
from itertools import pairwise

from guiapp.genome.feature import Feature, Piece

type Intervals = list[tuple[int, int]]

MAX_POSITION = 1 << 60  # The end of a range that is unbounded on the right.


def to_intervals(feature: Feature) -> Intervals:
    return sorted((start, end) for start, end, _ in feature.pieces)


def to_pieces(intervals: Intervals, strand: int) -> tuple[Piece, ...]:
    """Return the pieces in 5' to 3' order."""
    return tuple(Piece(start, end, strand) for start, end in (intervals[::-1] if strand < 0 else intervals))


def merge_intervals(intervals: Iterable[tuple[int, int]], max_gap: int = 0) -> Intervals:
    merged: Intervals = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1] + max_gap:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        elif start < end:
            merged.append((start, end))
    return merged


def clip_intervals(intervals: Intervals, start: int, end: int) -> Intervals:
    return [(max(a, start), min(b, end)) for a, b in intervals if max(a, start) < min(b, end)]


def subtract_interval(intervals: Intervals, start: int, end: int) -> Intervals:
    return [
        (a, b) for left, right in intervals for a, b in ((left, min(right, start)), (max(left, end), right)) if a < b
    ]


def list_gaps(intervals: Intervals) -> Intervals:
    return [(left[1], right[0]) for left, right in pairwise(intervals)]


def with_ends(intervals: Intervals, start: int, end: int) -> Intervals:
    """Return `intervals` clipped to a range, with the outer ones extended to its ends."""
    inner = clip_intervals(intervals, start, end) or [(start, end)]
    return merge_intervals([(start, inner[0][1]), *inner, (inner[-1][0], end)])
