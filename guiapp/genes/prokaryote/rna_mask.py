"""Keeps genes out of the RNA genes and CRISPR arrays that the RNA finders predict."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from guiapp.analysis.gene_analysis import Explanation
from guiapp.genes.prokaryote.blocks import BlockIndex, get_block_index
from guiapp.genes.prokaryote.selection import CandidateGenes
from guiapp.genome.corrections import Corrections, get_retained_range
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.jobs import parallel_map, prefetching
lazy from guiapp.genes.rna.candidate import RnaCandidate
lazy from guiapp.genes.rna.finder import list_candidates

_MIN_RNA_CONFIDENCE = 0.9
_MAX_END_OVERLAP = 30  # In bases. Annotated genes often begin or end just inside a tRNA.
# A long, confident gene is kept if none of its starts avoids the RNA.
_MIN_STRONG_CONFIDENCE, _MIN_STRONG_LENGTH, _MAX_STRONG_MASKED_FRACTION = 0.9, 450, 0.25
_PREFETCHED_LENGTHS = range(300_000, 10_000_000)  # For these, the search takes about as long as training.


@dataclass(frozen=True, eq=False)
class RnaMask:
    """The confident RNA features of some sequences. Their masked pieces are intervals on the axis of `index`."""

    index: BlockIndex
    features: Sequence[Feature]  # One for each interval.
    starts: Ints
    ends: Ints

    @classmethod
    def from_candidates(cls, candidates: Sequence[RnaCandidate], genome: Genome, corrections: Corrections) -> Self:
        index, features, intervals = get_block_index(genome), [], []
        for candidate in candidates:
            feature = candidate.feature
            origin, length = index.get_start(feature.seqid), genome[feature.seqid].circular_length
            if (feature.score or 0) >= _MIN_RNA_CONFIDENCE:
                low, high = get_retained_range(feature, corrections)
                ranges = [(max(start, low), min(end, high)) for start, end, _ in candidate.noncoding_pieces]
                ranges = [(start, end) for start, end in ranges if start < end]
                for offset in {origin - length, origin, origin + length}:
                    intervals += [(offset + start, offset + end) for start, end in ranges]
                    features += [feature] * len(ranges)
        starts, ends = np.array(intervals, np.int64).reshape(-1, 2).T
        return cls(index, features, starts, ends)

    @property
    def nbytes(self) -> int:
        """The size in the genome's cache. `features` belong to the RNA finder's entries."""
        return self.starts.nbytes + self.ends.nbytes

    def remove_conflicts(self, genome: Genome, genes: CandidateGenes) -> CandidateGenes:
        """The result is cached, so that the mask does not slow the live parameters."""
        return (
            genome.cache.get((self, genes), lambda: genes.take(self._flag_allowed(genes))) if self.features else genes
        )

    def _flag_allowed(self, genes: CandidateGenes) -> BoolArray:
        masked, origins = IntervalSet.from_ranges(self.starts, self.ends), self.index.starts[genes.sequence_index]
        starts, ends, lengths = origins + genes.start, origins + genes.end, genes.high - genes.low
        is_clear = masked.count_within(starts + _MAX_END_OVERLAP, ends - _MAX_END_OVERLAP) <= 0
        rows = np.flatnonzero(~is_clear & (lengths >= _MIN_STRONG_LENGTH))
        is_strong = genes.take(rows).confidence >= _MIN_STRONG_CONFIDENCE
        is_strong &= masked.count_within(starts[rows], ends[rows]) <= _MAX_STRONG_MASKED_FRACTION * lengths[rows]
        is_clear[rows] = is_strong & ~np.isin(genes.orf_end[rows], genes.orf_end[is_clear], kind="table")
        return is_clear

    def add_reason(self, explanation: Explanation) -> Explanation:
        """Name the RNA that excludes the ORF of `explanation`, or its best start."""
        if not explanation.called:
            rna = self._describe_conflict(explanation.gene)
            return replace(explanation, verdict=f"Not called: it overlaps {rna}.") if rna else explanation
        best_gene = max(explanation.alternatives, key=lambda alternative: alternative.score).gene
        if best_gene.pieces != explanation.gene.pieces and (rna := self._describe_conflict(best_gene)):
            return replace(explanation, verdict=f"{explanation.verdict} From its best start it would overlap {rna}.")
        return explanation

    def _describe_conflict(self, gene: Feature) -> str:
        origin = self.index.get_start(gene.seqid)
        start, end = origin + gene.start + _MAX_END_OVERLAP, origin + gene.end - _MAX_END_OVERLAP
        if not len(rows := np.flatnonzero((self.starts < end) & (self.ends > start))):
            return ""
        rna, length = self.features[rows[0]], int(self.index.lengths[self.index.indices[gene.seqid]])
        name = rna.get("product") or "CRISPR array"
        return f"the predicted {name} at {rna.start + 1:,}-{(rna.end - 1) % length + 1:,}"


def get_rna_mask(genome: Genome, is_enabled: bool, corrections: Corrections, block: int) -> RnaMask:
    """Return the mask of the sequences in `block`, which is empty unless `is_enabled`. The first call is slow."""

    index = get_block_index(genome)

    def build_mask() -> RnaMask:
        sequences = [genome[index.names[row]] for row in index.get_sequence_indices(block).tolist()]
        return RnaMask.from_candidates(list_candidates(genome, sequences) if is_enabled else [], genome, corrections)

    return genome.cache.get(_get_mask_key(index, is_enabled, corrections, block), build_mask)


def _get_mask_key(index: BlockIndex, is_enabled: bool, corrections: Corrections, block: int) -> Hashable:
    """The blocks inside one long sequence share a mask. A block's sequences are consecutive."""
    rows = index.get_sequence_indices(block)
    return RnaMask, is_enabled, corrections, rows[0], rows[-1]


def prefetching_rna_masks(genome: Genome) -> AbstractContextManager[None]:
    """Search for RNA genes while the block trains a model, because prediction masks them by default."""
    if genome.length not in _PREFETCHED_LENGTHS:
        return nullcontext()
    return prefetching(
        lambda: list(iter_rna_masks(genome, True, frozenset(), list(range(len(get_block_index(genome))))))
    )


def iter_rna_masks(genome: Genome, is_enabled: bool, corrections: Corrections, blocks: list[int]) -> Iterator[RnaMask]:
    index = get_block_index(genome)
    keys = (_get_mask_key(index, is_enabled, corrections, block) for block in blocks)
    needs_search = is_enabled and any(key not in genome.cache for key in keys)
    is_fragmented = len(index.names) > len(index)  # The search of a long sequence is parallel by itself.
    get_mask = partial(get_rna_mask, genome, is_enabled, corrections)
    return (parallel_map if needs_search and is_fragmented else map)(get_mask, blocks)
