"""The repeats of a whole genome. They depend neither on the order of its sequences nor on their strands."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from guiapp.coding.repeats.chains import build_records, chain_seeds, subtract_intervals
from guiapp.coding.repeats.seeds import MAX_MICROSATELLITE_PERIOD, SEED_SPAN, SeedDesign, scan_windows
from guiapp.genome.bases import AMBIGUOUS, encode_bases, find_runs
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Codes, Ints
from guiapp.runtime.jobs import parallel_map, report_progress

_TILE_LENGTH = 1 << 19
_TASK = "Finding repeats"


@dataclass(frozen=True, eq=False)
class Repeats:
    """Sorted, disjoint records of dtype `chains.REPEAT`. Two records abut where the copy count changes.

    `copy_count` is a lower bound from `chains.COPY_LEVELS`, or the number of units of a microsatellite.
    """

    records: Array  # Grouped by sequence, in each sequence's coordinates.
    record_offsets: Ints  # The first record of each sequence, and then the record count.
    sequence_indices: Mapping[str, int]

    def find(self, seqid: str, start: int, end: int) -> Array:
        """Return the records that overlap the range, unclipped."""
        index = self.sequence_indices[seqid]
        return find_overlapping(self.records[self.record_offsets[index] : self.record_offsets[index + 1]], start, end)

    def find_in_sequences(self, seqids: Iterable[str], offsets: Ints) -> Array:
        """Return all the records of `seqids`, on an axis where those sequences start at `offsets`."""
        indices = np.array([self.sequence_indices[seqid] for seqid in seqids], np.int64)
        firsts, ends = self.record_offsets[indices], self.record_offsets[indices + 1]
        return shift_records(self.records[expand_ranges(firsts, ends)], np.repeat(offsets, ends - firsts))


def get_repeats(genome: Genome) -> Repeats:
    return genome.cache.get("repeats", lambda: _find_repeats(list(genome.sequences.values())))


def find_overlapping(records: Array, start: int, end: int) -> Array:
    """Return the slice of the sorted, disjoint `records` that overlaps the range."""
    # np.searchsorted would copy each column, because a field of a record array is not contiguous.
    return records[bisect_right(records["end"], start) : bisect_left(records["start"], end)]


def shift_records(records: Array, shifts: Ints) -> Array:
    """Add `shifts` to the positions of `records`, in place."""
    records["start"] += shifts
    records["end"] += shifts
    return records


def _find_repeats(sequences: list[Sequence]) -> Repeats:
    starts = compute_offsets([sequence.length + 1 for sequence in sequences])  # One N follows each sequence.
    base_count, gc_count = sum(_map_tiles(_count_bases, sequences, starts, (0, 0.1)), np.zeros(2, np.int64)).tolist()
    design = SeedDesign.from_composition(base_count, gc_count / max(base_count, 1), int(starts[-1]))

    def scan_tile(codes: Codes, offset: int) -> tuple[Array, list[Ints]]:
        seeds, periods = scan_windows(codes, offset, design)
        runs = (find_runs(periods == period) for period in range(1, MAX_MICROSATELLITE_PERIOD + 1))
        return seeds, [np.array([firsts, ends + SEED_SPAN - 1]) + offset for firsts, ends in runs]

    seed_buffer, microsatellites = bytearray(), []  # Unlike concatenation, growing a buffer needs no second copy.
    for seeds, ranges in _map_tiles(scan_tile, sequences, starts, (0.1, 0.8)):
        seed_buffer += seeds.data
        microsatellites.append(ranges)
    records = chain_seeds(np.frombuffer(seed_buffer, np.int64), design, starts)
    del seed_buffer
    records = _add_microsatellites(records, [np.hstack(ranges) for ranges in zip(*microsatellites, strict=True)])
    records = records[np.argsort(records["start"])]
    record_offsets = np.searchsorted(records["start"], starts)
    records = shift_records(records, -np.repeat(starts[:-1], np.diff(record_offsets)))
    records.flags.writeable = False
    return Repeats(records, record_offsets, {sequence.name: index for index, sequence in enumerate(sequences)})


def _map_tiles[Result](
    function: Callable[[Codes, int], Result],
    sequences: list[Sequence],
    starts: Ints,
    progress_range: tuple[float, float],
) -> Iterator[Result]:
    """Yield `function(codes, offset)` for tiles that overlap so that each window lies in exactly one."""

    def process_tile(start: int) -> Result:
        end = start + _TILE_LENGTH + SEED_SPAN - 1
        rows = slice(np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts[:-1], end))
        parts = (
            sequence.get_bases(max(start - offset, 0), min(end - offset, sequence.length))
            for sequence, offset in zip(sequences[rows], starts[rows].tolist(), strict=True)
        )
        return function(encode_bases(b"N".join(parts)), start)

    tile_starts = range(0, starts[-1], _TILE_LENGTH)
    fractions = np.linspace(*progress_range, num=len(tile_starts)).tolist()
    for fraction, result in zip(fractions, parallel_map(process_tile, tile_starts), strict=True):
        report_progress(_TASK, fraction)
        yield result


def _count_bases(codes: Codes, _offset: int) -> Ints:
    """Return the numbers of unambiguous bases and of G and C in a tile, without its overlap."""
    codes = codes[:_TILE_LENGTH]
    return np.array([np.count_nonzero(codes != AMBIGUOUS), np.count_nonzero((codes == 1) | (codes == 2))])


def _add_microsatellites(records: Array, ranges_by_period: list[Ints]) -> Array:
    """Add the microsatellites that lie outside `records`. Where they overlap, the shorter period has priority."""
    parts, covered = [records], IntervalSet.from_ranges(records["start"], records["end"])
    for period, ranges in enumerate(ranges_by_period, 1):
        intervals = IntervalSet.from_ranges(*ranges)
        added = subtract_intervals(
            build_records(intervals.start, intervals.end, (intervals.end - intervals.start) // period, period), covered
        )
        parts.append(added[added["end"] - added["start"] >= SEED_SPAN])
        covered |= IntervalSet(parts[-1]["start"], parts[-1]["end"])
    return np.concatenate(parts)
