"""Decodes the genes of any range from one tile's split point to the next, so that they do not depend on the view."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.antisense import drop_antisense_genes
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH, ConcatenatedGenome
from guiapp.genes.eukaryote.exons import EXON
from guiapp.genes.eukaryote.introns import INTRON_ARC
from guiapp.genes.eukaryote.mea_decoding import (
    concatenate_chains,
    merge_chains,
    select_called_genes,
    select_overlapping_genes,
)
from guiapp.genes.eukaryote.nested_genes import decode_nested_genes
from guiapp.genes.eukaryote.tiles import MARGIN, Tile, TileSource
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array, Ints
from guiapp.runtime.jobs import parallel_map, report_progress


@dataclass(frozen=True, eq=False)
class Decoder:
    tiles: TileSource
    options: PredictionOptions
    mask: IntervalSet  # No decoded exon overlaps it.

    @property
    def contigs(self) -> ConcatenatedGenome:
        return self.tiles.reader.contigs

    def get_likely_arcs(self, start: int, end: int) -> tuple[Array, Array, Ints]:
        """Return the likely exons and introns that overlap a range, and the gap starts of their tiles."""
        indices = range(max(start - MARGIN, 0) // TILE_LENGTH, (end - 1) // TILE_LENGTH + 1)
        exons, introns, gap_starts = _concatenate_tiles(list(parallel_map(self.tiles.get_tile, indices)))
        exons, introns = (arcs[(arcs["start"] < end) & (arcs["end"] > start)] for arcs in (exons, introns))
        return exons, introns, gap_starts

    def get_locus_arcs(self, locus: Locus) -> tuple[Array, Array]:
        """Return the likely exons and introns that overlap `locus`, in the coordinates of its sequence."""
        row = self.contigs.indices[locus.seqid]
        exons, introns, _ = self.get_likely_arcs(*self.contigs.to_axis_range(row, locus.start, locus.end))
        return self.contigs.from_axis(exons, row), self.contigs.from_axis(introns, row)

    def decode_range(self, start: int, end: int) -> Array:
        """Return an exon chain with every gene that overlaps a range or overlaps such a gene, and some neighbours."""
        chain = self.decode_tiles(indices := self._find_tiles(start, end))
        exons = select_overlapping_genes(chain, start, end)
        needed = self._find_tiles(int(exons["start"].min(initial=start)), int(exons["end"].max(initial=end)))
        return chain if needed == indices else self.decode_tiles(needed)

    def select_calls(self, chain: Array) -> Array:
        return drop_antisense_genes(select_called_genes(chain, self.options))

    def _find_tiles(self, start: int, end: int) -> range:
        """Return the tiles whose outermost split points enclose a range on both strands."""
        first, last = start // TILE_LENGTH, max(end - 1, start) // TILE_LENGTH
        first -= max(self.tiles.get_tile(first).split_points.values()) > start
        last += min(self.tiles.get_tile(last).split_points.values()) < end
        return range(first, last + 1)

    def decode_tiles(self, indices: range, task: str = "") -> Array:
        """Return the exon chain between the first and the last tile's split points. `task` labels progress."""
        chains = {strand: [np.empty(0, EXON)] for strand in (1, -1)}
        for done_count, (left, right) in enumerate(pairwise(parallel_map(self.tiles.get_tile, indices))):
            if task:
                report_progress(task, done_count / len(indices))
            exons, introns, gap_starts = _concatenate_tiles([left, right])
            is_unmasked = self.mask.count_within(exons["start"], exons["end"]) == 0
            for strand, parts in chains.items():
                is_allowed = is_unmasked & (exons["strand"] == strand)
                is_allowed &= (exons["start"] >= left.split_points[strand]) & (
                    exons["end"] <= right.split_points[strand]
                )
                strand_introns = introns[introns["strand"] == strand]
                parts.append(decode_nested_genes(exons[is_allowed], strand_introns, gap_starts, self.options))
        return merge_chains(list(map(concatenate_chains, chains.values())))


def _concatenate_tiles(tiles: list[Tile]) -> tuple[Array, Array, Ints]:
    return (
        np.concatenate([np.empty(0, EXON), *(tile.exons for tile in tiles)]),
        np.concatenate([np.empty(0, INTRON_ARC), *(tile.introns for tile in tiles)]),
        np.concatenate([np.empty(0, np.int64), *(tile.gap_starts for tile in tiles)]),
    )
