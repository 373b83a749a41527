"""Cumulative GC skew: the count of G minus the count of C from the first base of a sequence."""

from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from guiapp.analysis.cumulative import CumulativeAnalysis, Extremum
from guiapp.analysis.parameter import Settings
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.jobs import checkpoint

_BLOCK_BASES = 256
_BLOCKS_PER_CHUNK = 2048
_MIN_CHROMOSOME_BASES = 500_000  # The skew of organelles, phages and plasmids rarely marks their origin.
_MAX_SUMMARY_SEQUENCES = 3
_INCREMENTS = bytes({"G": 1, "C": 255}.get(chr(byte).upper(), 0) for byte in range(256))  # Read as int8.


@dataclass(frozen=True, eq=False)
class _SkewIndex:
    block_totals: Ints  # The total before each multiple of `_BLOCK_BASES`.
    minimum: tuple[int, int]  # The value, and the first base that has it.
    maximum: tuple[int, int]


class CumulativeGcSkew(CumulativeAnalysis):
    name = "cumulative-gc-skew"
    title = "Cumulative GC skew"
    help = (
        "The count of G minus the count of C, from the first base of the sequence. In most bacterial chromosomes its "
        "minimum is near the origin of replication and its maximum is near the terminus."
    )

    def compute_totals(self, genome: Genome, sequence: Sequence, ends: range) -> Floats:
        if not ends:
            return np.empty(0)
        block_totals, positions = _get_index(genome, sequence).block_totals, np.arange(ends.start, ends.stop, ends.step)
        if ends.step % _BLOCK_BASES == 0:  # A zoomed-out view reads no bases.
            return block_totals[positions // _BLOCK_BASES].astype(float)
        parts, chunk_count = [], -(-len(ends) * ends.step // (_BLOCK_BASES * _BLOCKS_PER_CHUNK))
        for chunk in np.array_split(positions, min(chunk_count, len(ends))):
            checkpoint()
            block = int(chunk[0] - 1) // _BLOCK_BASES
            totals = _accumulate_skew(sequence, block * _BLOCK_BASES, int(chunk[-1]))
            parts.append(block_totals[block] + totals[chunk - 1 - block * _BLOCK_BASES])
        return np.concatenate(parts).astype(float)

    def find_extrema(self, genome: Genome, sequence: Sequence) -> tuple[Extremum, ...]:
        index = _get_index(genome, sequence)
        if index.minimum[0] >= index.maximum[0]:
            return ()
        is_chromosome = sequence.circular and sequence.length >= _MIN_CHROMOSOME_BASES
        return tuple(
            Extremum(position, value, f"{name} at {position + 1:,}" + f" ({site}?)" * is_chromosome)
            for (value, position), name, site in (
                (index.minimum, "minimum", "origin"),
                (index.maximum, "maximum", "terminus"),
            )
        )

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        longest = nlargest(_MAX_SUMMARY_SEQUENCES, genome.sequences.values(), key=lambda sequence: sequence.length)
        return " ".join(
            f"{sequence.name}: {', '.join(extremum.label for extremum in extrema)}."
            for sequence in longest
            if (extrema := self.find_extrema(genome, sequence))
        )


def _accumulate_skew(sequence: Sequence, start: int, end: int) -> Ints:
    """Return the total from `start` up to and including each base before `end`."""
    return np.frombuffer(sequence.get_bases(start, end).translate(_INCREMENTS), np.int8).cumsum(dtype=np.int32)


def _get_index(genome: Genome, sequence: Sequence) -> _SkewIndex:
    return genome.cache.get(("skew index", sequence.name), lambda: _build_index(sequence))


def _build_index(sequence: Sequence) -> _SkewIndex:
    parts, minima, maxima = [np.zeros(1, np.int64)], [], []
    offset, chunk_bases = 0, _BLOCK_BASES * _BLOCKS_PER_CHUNK
    for start in range(0, sequence.length, chunk_bases):
        checkpoint()
        totals = _accumulate_skew(sequence, start, min(start + chunk_bases, sequence.length))
        parts.append(totals[_BLOCK_BASES - 1 :: _BLOCK_BASES].astype(np.int64) + offset)
        minima.append((offset + int(totals.min()), start + int(totals.argmin())))
        maxima.append((offset + int(totals.max()), start + int(totals.argmax())))
        offset += int(totals[-1])
    maximum = max(maxima, key=lambda pair: pair[0], default=(0, 0))
    return _SkewIndex(np.concatenate(parts), min(minima, default=(0, 0)), maximum)
