"""Groups the CDS of a track into genes, and pairs the genes of two tracks, by the codons that they share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.evaluation.gene_match import IndexedFeatures
from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE
from guiapp.genome.columns import compute_offsets, expand_ranges
from guiapp.genome.features import Features
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import BoolArray, Ints

_FRAME_STRIDE = SEQUENCE_STRIDE // 8  # Three frames fit into the half of a sequence's range that one strand has.


def label_components(count: int, first: Ints, second: Ints) -> Ints:
    """Return, for each of `count` nodes, the lowest node of its connected component. The arrays hold the edges."""
    labels = np.arange(count)
    while not np.array_equal(left := labels[first], right := labels[second]):
        np.minimum.at(labels, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(labels, roots := labels[labels]):
            labels = roots
    return labels


@dataclass(frozen=True, eq=False)
class GeneClusters:
    """CDS that share a stop or a codon are isoforms of one gene. A gene is identified by its first row."""

    gene: Ints  # For each row of the track; -1 for an excluded row.
    blocks: IntervalSet  # The coding bases, with an offset for each sequence, strand and frame.
    block_gene: Ints

    @classmethod
    def from_track(cls, track: IndexedFeatures, mask: BoolArray) -> Self:
        """Cluster the rows of `track` that are in `mask`."""
        piece_rows = np.repeat(np.arange(len(mask)), track.features.piece_count)
        is_included = mask[piece_rows]
        frame_offsets = _compute_frames(track.features) * _FRAME_STRIDE
        start, end = ((edges + frame_offsets)[is_included] for edges in track.pieces)
        piece_rows, rows = piece_rows[is_included], np.flatnonzero(mask)
        # Doubled, with an odd end, so that two pieces which only touch stay apart.
        blocks = IntervalSet.from_ranges(2 * start, 2 * end - 1)
        piece_blocks = np.searchsorted(blocks.start, 2 * start, "right") - 1
        block_rows = np.zeros(len(blocks), np.int64)
        block_rows[piece_blocks] = piece_rows
        stop_rows = track.select_by_stop(mask)
        same_stop_rows = stop_rows[np.searchsorted(track.stop[stop_rows], track.stop[rows])]
        edges = np.append(piece_rows, rows), np.append(block_rows[piece_blocks], same_stop_rows)
        gene = np.where(mask, label_components(len(mask), *edges), -1)
        return cls(gene, blocks, gene[block_rows])

    def pair_genes(self, other: GeneClusters) -> tuple[Ints, Ints]:
        """Return the genes of `self` and of `other` that share a codon, as two aligned arrays with repeats."""
        first = np.searchsorted(other.blocks.end, self.blocks.start, "right")
        last = np.searchsorted(other.blocks.start, self.blocks.end)
        return np.repeat(self.block_gene, last - first), other.block_gene[expand_ranges(first, last)]

    def list_isoforms(self, gene: int) -> list[int]:
        order, genes = self._sorted_rows
        return order[slice(*np.searchsorted(genes, [gene, gene + 1]))].tolist()

    @cached_property
    def _sorted_rows(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.gene, kind="stable")
        return order, self.gene[order]


def compute_piece_phases(features: Features) -> Ints:
    """Return the number of bases that precede the first whole codon of each piece."""
    offsets = compute_offsets(features.piece_end - features.piece_start)[:-1]
    return (np.repeat(offsets[features.piece_offsets[:-1]] + features.phase, features.piece_count) - offsets) % 3


def _compute_frames(features: Features) -> Ints:
    """Return the position of each piece's codon boundaries, modulo 3."""
    phases = compute_piece_phases(features)
    return np.where(features.piece_strand < 0, features.piece_end - phases, features.piece_start + phases) % 3
