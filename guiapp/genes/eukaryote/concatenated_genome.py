"""A genome's sequences on one axis, so that many small contigs cost no more than one chromosome."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.genes.common.contig_index import ContigIndex
from guiapp.genome.bases import MIN_GAP_LENGTH, reverse_complement
from guiapp.genome.columns import compute_offsets
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Ints

TILE_LENGTH = 390_000
_WRAP_LENGTH = 100_000  # Of a circular sequence, the most bases that are repeated beyond each end.
_MIN_UNMASKED_LENGTH = 50_000
_KEY_LENGTH = 256
_UPPER_CASE_BASE = re.compile(rb"[ACGT]")
_GOLDEN_FRACTION = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class ConcatenatedGenome(ContigIndex):
    """Sequences separated by N. Each lies inside one tile or starts at a tile boundary.

    Their order and orientation depend only on their bases. The axis, and so every gene, is therefore the same however
    a file orders or orients them. `starts` and `lengths` include the bases that wrap around a circular sequence.
    """

    sequences: tuple[Sequence, ...]
    signs: Ints  # -1 for a sequence that lies on the axis as its reverse complement.
    ranks: Ints  # The index of each sequence in the genome.

    @classmethod
    def from_sequences(cls, sequences: Iterable[Sequence]) -> Self:
        sequences = tuple(sequences)
        keys = list(map(_compute_canonical_key, sequences))
        ranks = sorted(
            range(len(keys)), key=lambda rank: (-sequences[rank].length, keys[rank][0], sequences[rank].name)
        )
        ordered = tuple(sequences[rank] for rank in ranks)
        lengths = [sequence.length + 2 * min(sequence.circular_length, _WRAP_LENGTH) for sequence in ordered]
        starts, position = [], 0
        for length in lengths:
            if position % TILE_LENGTH + length + MIN_GAP_LENGTH > TILE_LENGTH:
                position += -position % TILE_LENGTH
            starts.append(position)
            position += length + MIN_GAP_LENGTH
        names, signs = tuple(sequence.name for sequence in ordered), np.array([keys[rank][1] for rank in ranks])
        return cls(names, np.array(lengths, np.int64), np.array(starts, np.int64), ordered, signs, np.array(ranks))

    @property
    def tile_count(self) -> int:
        return -(-int(self.ends[-1]) // TILE_LENGTH)

    @property
    def nbytes(self) -> int:
        return 200 * len(self.sequences)

    @cached_property
    def sequence_lengths(self) -> Ints:
        return np.array([sequence.length for sequence in self.sequences], np.int64)

    @cached_property
    def origins(self) -> Ints:
        """Position x of a sequence is at `origin + sign * x` on the axis."""
        return self.starts + (self.lengths - self.signs * self.sequence_lengths) // 2

    def to_axis_range(self, row: int, start: int, end: int) -> tuple[int, int]:
        """Return the axis range of a range of sequence `row`, clipped to that sequence's part of the axis."""
        positions = self.origins[row] + self.signs[row] * np.array([start, end])
        first, last = sorted(positions.clip(self.starts[row], self.ends[row]).tolist())
        return first, last

    def to_axis(self, records: Array, rows: Ints | int) -> Array:
        """Convert records with a "start", an "end" and a "strand" on the sequences `rows` to axis coordinates."""
        return _transform_records(records, self.origins[rows], self.signs[rows])

    def from_axis(self, records: Array, rows: Ints | int) -> Array:
        """The inverse of `to_axis`."""
        return _transform_records(records, -self.signs[rows] * self.origins[rows], self.signs[rows])

    def wrap_ranges(self, rows: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
        """Return each copy on the axis of some ranges of the sequences `rows`: its range's index, start and end."""
        shifts = np.array([[-1], [0], [1]]) * self.sequence_lengths[rows]
        bounds = self.origins[rows] + self.signs[rows] * np.array([starts + shifts, ends + shifts])
        first, last = np.clip(np.sort(bounds, axis=0), self.starts[rows], self.ends[rows])
        return np.nonzero(last > first)[1], first[last > first], last[last > first]

    def iter_parts(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Yield the row of each sequence in an axis range, and the start and end of its part in its own coordinates."""
        rows = np.arange(np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end))
        bounds = np.clip([[start], [end]], self.starts[rows], self.ends[rows])
        yield from zip(
            rows.tolist(), *np.sort((bounds - self.origins[rows]) * self.signs[rows], axis=0).tolist(), strict=True
        )

    def read_bases(self, start: int, end: int, keep_case: bool = False) -> tuple[int, bytes]:
        """Return the first position and the bases of a range, without the N before and after its sequences.

        Unless `keep_case` is set, a long sequence that is wholly in lower case is read in upper case.
        """
        parts: list[bytes] = []
        origin = position = start
        for row, first, last in self.iter_parts(start, end):
            sequence, offset = self.sequences[row], max(int(self.starts[row]), start)
            bases = sequence.get_bases(first, last)
            if not keep_case and not _UPPER_CASE_BASE.search(bases) and _is_long_and_lower_case(sequence):
                bases = bases.upper()
            if not parts:
                origin = position = offset
            parts += [b"N" * (offset - position), bases if self.signs[row] > 0 else reverse_complement(bases)]
            position = offset + len(bases)
        return origin, b"".join(parts)

    def sample_intervals(self, base_count: int, max_length: int = 200_000) -> list[tuple[int, int]]:
        """Return evenly spread intervals of about `base_count` bases in total. Any prefix is spread too."""
        offsets = compute_offsets(self.lengths)
        length = int(np.clip(offsets[-1] // 16, 10_000, max_length))
        count = max(round(offsets[-1] / length), 1)
        order = spread_indices(count)[: max(base_count // length, 1)]
        positions = np.array([order, order + 1]) * offsets[-1] // count - [[0], [1]]
        rows = np.minimum(np.searchsorted(offsets, positions, "right") - 1, len(self.starts) - 1)
        starts, lasts = (self.starts[rows] + positions - offsets[rows]).tolist()
        return [(start, last + 1) for start, last in zip(starts, lasts, strict=True)]


def get_concatenated_genome(genome: Genome) -> ConcatenatedGenome:
    sequences = genome.sequences.values()
    return genome.cache.get("concatenated genome", lambda: ConcatenatedGenome.from_sequences(sequences))


def spread_indices(count: int) -> Ints:
    """Return a permutation of `range(count)` in which any prefix is evenly spread."""
    return np.argsort(np.arange(count) * _GOLDEN_FRACTION % 1)


def _compute_canonical_key(sequence: Sequence) -> tuple[bytes, int]:
    """Return the first bases of the strand that sorts first, and the sign of that strand."""
    length, size = sequence.length, _KEY_LENGTH
    while True:
        forward = sequence.get_bases(0, min(size, length)).upper()
        reverse = reverse_complement(sequence.get_bases(max(length - size, 0), length)).upper()
        if forward != reverse or size >= length:
            return min(forward, reverse)[-_KEY_LENGTH:], 1 if forward <= reverse else -1
        size *= 4  # Both ends are N, or the same inverted repeat.


def _transform_records(records: Array, offsets: Ints, signs: Ints) -> Array:
    result, bounds = records.copy(), (offsets + signs * records["start"], offsets + signs * records["end"])
    result["start"], result["end"], result["strand"] = (
        np.minimum(*bounds),
        np.maximum(*bounds),
        signs * records["strand"],
    )
    return result


def _is_long_and_lower_case(sequence: Sequence) -> bool:
    """A short contig may be one masked repeat, but a long one without upper case is only formatted that way."""
    if sequence.length < _MIN_UNMASKED_LENGTH:
        return False
    starts = range(0, sequence.length, sequence.length // 200)
    return not any(_UPPER_CASE_BASE.search(sequence.get_bases(start, start + 500)) for start in starts)
