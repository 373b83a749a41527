"""Counts the copies of each seed, and chains the recurring seeds into intervals."""

from collections.abc import Iterator

import numpy as np

from guiapp.coding.repeats.seeds import SEED_SPAN, SeedDesign
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.kernel import kernel

# `period` is the distance between the copies of a tandem repeat, and 0 for an interspersed one.
REPEAT = np.dtype(
    [("start", np.int64), ("end", np.int64), ("copy_count", np.int32), ("period", np.int32), ("is_tandem", np.bool_)]
)
COPY_LEVELS = 2, 3, 5, 10, 20, 50, 100, 300, 1000
_MAX_PERIOD = 20_000
MAX_SATELLITE_PERIOD = 200  # A seed that recurs within this distance is tandem wherever its other copies lie.
_MIN_CLUSTER_FRACTION = 0.6  # Of a seed's copies, those that must lie in one array for it to be tandem.
_MAX_GAP, _MAX_NESTED_GAP = 100, 300  # Between the seeds of a chain, at the lowest level and at the others.
_GAP_PER_THINNING = 3
_MIN_COVERED_BASES = 90
_CHUNK_HITS = 200_000
# A hit is a recurring seed: its position, its copy count and its period, packed from the high bits to the low.
_COUNT_SHIFT, _POSITION_SHIFT = 15, 25
_NO_PERIOD = (1 << _COUNT_SHIFT) - 1
_COUNT_MASK = (1 << _POSITION_SHIFT - _COUNT_SHIFT) - 1


def chain_seeds(seeds: Array, design: SeedDesign, sequence_starts: Ints) -> Array:
    """Return disjoint REPEAT records in any order. `seeds` is overwritten, which bounds the memory."""
    seeds.sort()
    checkpoint()
    hits = seeds[: _replace_with_hits(seeds, design.position_bits, sequence_starts)]
    checkpoint()
    hits.sort()
    slack = SEED_SPAN + _GAP_PER_THINNING * design.thinning
    parts, start = [np.empty(0, REPEAT)], 0
    while start < len(hits):
        checkpoint()
        end = _find_chain_break(hits, start + _CHUNK_HITS, _MAX_GAP + slack)
        parts += _iter_levels(hits[start:end], slack, sequence_starts)
        start = end
    return np.concatenate(parts)


def build_records(starts: Ints, ends: Ints, copy_counts: Ints | int, periods: Ints | int) -> Array:
    records = np.empty(len(starts), REPEAT)
    records["start"], records["end"], records["copy_count"], records["period"] = starts, ends, copy_counts, periods
    records["is_tandem"] = records["period"] > 0
    return records


def subtract_intervals(records: Array, excluded: IntervalSet) -> Array:
    """Return the parts of the sorted, disjoint `records` that lie outside `excluded`."""
    parts = IntervalSet(records["start"], records["end"]) - excluded
    records = records[np.searchsorted(records["end"], parts.start, "right")]
    records["start"], records["end"] = parts.start, parts.end
    return records


def _iter_levels(hits: Array, slack: int, sequence_starts: Ints) -> Iterator[Array]:
    """Yield the records of each of COPY_LEVELS, without the nested chains of the next level."""
    groups: Ints = np.searchsorted(sequence_starts, hits >> _POSITION_SHIFT, "right")
    records = np.empty(0, REPEAT)
    for level in COPY_LEVELS:
        is_frequent = hits >> _COUNT_SHIFT & _COUNT_MASK >= level
        max_distance = slack + (_MAX_GAP if level == COPY_LEVELS[0] else _MAX_NESTED_GAP)
        hits, groups = _select_chains(hits[is_frequent], groups[is_frequent], max_distance)
        if not len(hits):
            break
        nested = _describe_chains(hits, groups, level)
        yield subtract_intervals(records, IntervalSet(nested["start"], nested["end"]))
        records = nested
    yield records


def _select_chains(hits: Array, groups: Ints, max_distance: int) -> tuple[Array, Ints]:
    """Split each group where hits are over `max_distance` apart. Return the hits and labels of the long chains."""
    distances = np.diff(hits >> _POSITION_SHIFT, prepend=0)
    is_first = (distances > max_distance) | (np.diff(groups, prepend=-1) != 0)
    chains = np.cumsum(is_first) - 1
    covered_counts = np.bincount(chains, np.where(is_first, SEED_SPAN, np.minimum(distances, SEED_SPAN)))
    is_selected = (covered_counts >= _MIN_COVERED_BASES)[chains]
    return hits[is_selected], chains[is_selected]


def _describe_chains(hits: Array, chains: Ints, copy_count: int) -> Array:
    """Return a record for each chain, with the median period of its hits."""
    firsts = np.flatnonzero(np.diff(chains, prepend=-1))
    lasts = np.append(firsts[1:], len(hits)) - 1
    periods = np.sort(chains << _COUNT_SHIFT | hits & _NO_PERIOD)[(firsts + lasts) // 2] & _NO_PERIOD
    starts, ends = hits[firsts] >> _POSITION_SHIFT, (hits[lasts] >> _POSITION_SHIFT) + SEED_SPAN
    return build_records(starts, ends, copy_count, np.where(periods == _NO_PERIOD, 0, periods))


@kernel
def _find_chain_break(hits: Array, index: int, max_distance: int) -> int:
    """Return the first index from `index` at which no chain continues."""
    for end in range(index, len(hits)):
        if (hits[end] >> _POSITION_SHIFT) - (hits[end - 1] >> _POSITION_SHIFT) > max_distance:
            return end
    return len(hits)


@kernel
def _replace_with_hits(seeds: Array, position_bits: int, sequence_starts: Ints) -> int:
    """Write a hit for each of the sorted `seeds` that recurs to the front of the array, and return their number."""
    position_mask = (1 << position_bits) - 1
    hit_count = first = 0
    while first < len(seeds):
        end = first + 1
        while end < len(seeds) and seeds[end] >> position_bits == seeds[first] >> position_bits:
            end += 1
        copy_count = end - first
        while copy_count > 1 and first < end:
            array_end = _find_array_end(seeds, first, end, position_mask, sequence_starts)
            is_clustered = array_end - first >= _MIN_CLUSTER_FRACTION * copy_count
            previous_distance = _NO_PERIOD
            for index in range(first, array_end):
                next_distance = seeds[index + 1] - seeds[index] if index + 1 < array_end else _NO_PERIOD
                period = min(previous_distance, next_distance)
                if period > MAX_SATELLITE_PERIOD and not is_clustered:
                    period = _NO_PERIOD
                position = seeds[index] & position_mask
                seeds[hit_count] = position << _POSITION_SHIFT | min(copy_count, _COUNT_MASK) << _COUNT_SHIFT | period
                hit_count += 1
                previous_distance = next_distance
            first = array_end
        first = end
    return hit_count


@kernel
def _find_array_end(seeds: Array, first: int, end: int, position_mask: int, sequence_starts: Ints) -> int:
    """Return the end of the run of copies from `first` that lie on one sequence, at most _MAX_PERIOD apart."""
    index = first + 1
    if index < end and seeds[index] - seeds[first] <= _MAX_PERIOD:
        limit = sequence_starts[np.searchsorted(sequence_starts, seeds[first] & position_mask, "right")]
        while index < end and seeds[index] - seeds[index - 1] <= _MAX_PERIOD and seeds[index] & position_mask < limit:
            index += 1
    return index
