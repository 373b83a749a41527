"""The blocks on which accuracy is measured: the whole scope if it is small, otherwise a weighted sample."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guiapp.evaluation.reference import Reference
from guiapp.evaluation.sequence_index import SequenceIndex
from guiapp.genome.bases import find_gaps
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.lru_cache import LruCache

DEFAULT_SAMPLE_BASES = 7_000_000  # Covers almost every prokaryotic genome completely.
_CACHE_BYTES = 80_000_000
_MAX_BLOCK_BASES = 40_000
_MAX_SPARSE_CODING_FRACTION = 0.4
_MIN_BLOCK_BASES = 1_000
_MIN_BLOCK_COUNT = 40  # Enough to bootstrap over half of the blocks.
_BLOCK_OVERHEAD_BASES = 10_000  # The fixed cost of a block equals that of processing about this many bases.


@dataclass(frozen=True, eq=False)
class Blocks:
    """Sorted ranges in `SequenceIndex` coordinates. Assembly gaps are in neither class."""

    start: Ints
    end: Ints
    weight: Floats  # The number of blocks of the scope that each block represents.
    coding: IntervalSet
    noncoding: IntervalSet  # All bases, if there is no reference.

    @cached_property
    def intervals(self) -> IntervalSet:
        return IntervalSet.from_ranges(self.start, self.end)

    def take(self, mask: BoolArray) -> Blocks:
        start, end = self.start[mask], self.end[mask]
        selected = IntervalSet.from_ranges(start, end)
        return Blocks(start, end, self.weight[mask], selected & self.coding, selected & self.noncoding)


@dataclass(frozen=True, eq=False)
class Sample:
    genome: Genome
    reference: Reference | None
    scope: Locus | None  # None means the whole genome.
    blocks: Blocks

    @classmethod
    def draw(
        cls, genome: Genome, reference: Reference | None, scope: Locus | None = None, size: int = DEFAULT_SAMPLE_BASES
    ) -> Sample:
        """Sample about `size` bases of `scope`. The result is deterministic."""
        key = reference, scope, size
        return cls(genome, reference, scope, _get_cache(genome).get(key, lambda: _draw_blocks(genome, *key)))

    @property
    def cache(self) -> LruCache:
        return _get_cache(self.genome)

    @cached_property
    def is_sparse(self) -> bool:
        """Whether so few bases are coding that a high (Sn + Sp) / 2 can come with mostly false calls."""
        return bool(self.blocks.noncoding.size) and self.coding_fraction < _MAX_SPARSE_CODING_FRACTION

    @cached_property
    def index(self) -> SequenceIndex:
        return SequenceIndex.from_genome(self.genome)

    @cached_property
    def loci(self) -> list[Locus]:
        """The blocks as loci, with adjacent blocks merged."""
        return self.index.to_loci(self.blocks.intervals)

    @property
    def size(self) -> int:
        return self.blocks.intervals.size

    @property
    def scope_size(self) -> int:
        return self.scope.length if self.scope else self.genome.length

    @property
    def coding_fraction(self) -> float:
        blocks = self.blocks
        coding, noncoding = (
            float(intervals.count_within(blocks.start, blocks.end) @ blocks.weight)
            for intervals in (blocks.coding, blocks.noncoding)
        )
        return coding / (coding + noncoding or 1)

    @property
    def summary(self) -> str:
        if self.size >= self.scope_size:
            return f"all {self.size:,} bp"
        return f"a sample of {self.size / 1e6:,.2f} of {self.scope_size / 1e6:,.2f} Mb"

    def split(self, size: int) -> tuple[Sample, Sample]:
        """Return evenly spaced blocks of about `size` bases in total (at most half), and the other blocks."""
        count = len(self.blocks.start)
        fraction = min(0.5, size / max(self.size, count * _BLOCK_OVERHEAD_BASES, 1))
        mask = np.diff(np.floor(np.arange(count + 1) * fraction + 0.5)) > 0
        return replace(self, blocks=self.blocks.take(mask)), replace(self, blocks=self.blocks.take(~mask))


def _get_cache(genome: Genome) -> LruCache:
    """Samples have a separate cache: every view creates new ones, which must not evict trained models."""
    return genome.cache.get("samples", lambda: LruCache(_CACHE_BYTES))


def _draw_blocks(genome: Genome, reference: Reference | None, scope: Locus | None, size: int) -> Blocks:
    index = SequenceIndex.from_genome(genome)
    extent = index.get_intervals(scope)
    block_length = min(max(extent.size // _MIN_BLOCK_COUNT, _MIN_BLOCK_BASES), _MAX_BLOCK_BASES)
    lengths = extent.end - extent.start
    counts = -(-lengths // block_length)
    rows, ranks = np.repeat(np.arange(len(extent)), counts), expand_ranges(0 * counts, counts)
    start, end = (extent.start[rows] + edges * lengths[rows] // counts[rows] for edges in (ranks, ranks + 1))
    weight = np.ones(len(start))
    cost = max(extent.size, len(extent) * _BLOCK_OVERHEAD_BASES)
    if cost > size:
        probabilities = _compute_probabilities(start, end, reference, len(start) * size / cost)
        drawn = np.diff(np.floor(np.cumsum(probabilities) + 0.5), prepend=0) > 0
        start, end, weight = start[drawn], end[drawn], 1 / probabilities[drawn]
    ungapped = IntervalSet.from_ranges(start, end) - _find_block_gaps(genome, index, IntervalSet(start, end))
    if reference is None:
        return Blocks(start, end, weight, coding=IntervalSet.from_ranges(), noncoding=ungapped)
    return Blocks(start, end, weight, ungapped & reference.coding, ungapped & reference.noncoding)


def _compute_probabilities(start: Ints, end: Ints, reference: Reference | None, block_count: float) -> Floats:
    """Weight half of each block's probability by coding bases; a 1% coding genome would yield too few otherwise."""
    fractions = (end - start) / (end - start).sum()
    if reference and (coding := reference.coding.count_within(start, end)).any():
        fractions = (fractions + coding / coding.sum()) / 2
    return np.minimum(max(block_count, 1) * fractions, 1)


def _find_block_gaps(genome: Genome, index: SequenceIndex, blocks: IntervalSet) -> IntervalSet:
    ranges = [np.empty((2, 0), np.int64)]
    for locus, offset in zip(index.to_loci(blocks), blocks.start, strict=True):
        checkpoint()
        ranges.append(offset + np.array(find_gaps(genome[locus.seqid].get_encoded_bases(locus.start, locus.end))))
    return IntervalSet.from_ranges(*np.hstack(ranges))
