"""Computes the likely exons and introns of the tiles, which lie at fixed positions on the axis."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote import pretrained
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH, spread_indices
from guiapp.genes.eukaryote.evidence_inputs import GraphEvidence, Reliability
from guiapp.genes.eukaryote.exons import INTERGENIC
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.network_inputs import ScoredRegion
from guiapp.genes.eukaryote.region_reader import RegionReader
from guiapp.genes.eukaryote.site_network import SiteNetwork
from guiapp.genes.eukaryote.splice_graph import SpliceGraph
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.jobs import parallel_map

MARGIN = 30_000  # Bases of context on either side of a tile.
_RELIABILITY_TILES, _MAX_SEARCHED_TILES = 4, 100


class Tile(NamedTuple):
    exons: Array  # Those that start in the tile, sorted by start.
    introns: Array
    gap_starts: Ints
    split_points: dict[int, int]  # By strand, the position that is most likely to be intergenic.


class _ScoredGraph(NamedTuple):
    """The slow part of a tile."""

    graph: SpliceGraph
    network_scores: Floats  # These correct the scores of the graph's exons and introns.
    evidence: GraphEvidence | None
    segment_starts: Ints
    segment_ends: Ints


@dataclass(frozen=True, eq=False)
class TileSource:
    reader: RegionReader
    model: Model
    site_network: SiteNetwork
    evidence_weight: float

    def get_tile(self, index: int) -> Tile:
        if not self.reader.inputs.evidence:
            return self._get_cached(("tile", index), lambda: _build_tile(index, self._score_graph(index)))

        def build_tile() -> Tile:
            evidence_scores = self._get_cached(("evidence scores", index), lambda: self._score_evidence(index))
            return _build_tile(index, self._get_graph(index), evidence_scores, self.evidence_weight)

        return self._get_cached(("tile", index, self.evidence_weight), build_tile)

    def _get_cached[Entry](self, key: Hashable, build: Callable[[], Entry]) -> Entry:
        return self.reader.genome.cache.get((self.model, self.site_network, self.reader.inputs, key), build)

    def _get_graph(self, index: int) -> _ScoredGraph:
        return self._get_cached(("graph", index), lambda: self._score_graph(index))

    def _score_evidence(self, index: int) -> Floats | None:
        if not (evidence := self._get_graph(index).evidence):
            return None
        reliability = self._get_cached("reliability", self._measure_reliability) or evidence.measure_reliability()
        return pretrained.load_networks().evidence.score_arcs(evidence.build_inputs(reliability))

    def _measure_reliability(self) -> Reliability | None:
        """Use the first few tiles that have evidence, in an order that is spread over the genome."""
        indices = spread_indices(self.reader.contigs.tile_count)[:_MAX_SEARCHED_TILES].tolist()
        with_evidence = (i for i in indices if self.reader.read(i * TILE_LENGTH, (i + 1) * TILE_LENGTH).has_evidence)
        graphs = parallel_map(self._get_graph, islice(with_evidence, _RELIABILITY_TILES))
        parts = [graph.evidence.measure_reliability() for graph in graphs if graph.evidence]
        return Reliability.merge(parts) if parts else None

    def _score_graph(self, index: int) -> _ScoredGraph:
        """Add a margin on each side where a sequence continues into the next tile."""
        contigs, edges = self.reader.contigs, (index * TILE_LENGTH, (index + 1) * TILE_LENGTH)
        left, right = (MARGIN * bool(((contigs.starts < edge) & (contigs.ends > edge)).any()) for edge in edges)
        region = self.reader.read(edges[0] - left, edges[1] + right)
        scored, forward = ScoredRegion.from_region(region, self.model), region.strands[0]
        scores = pretrained.load_networks().sequence.score_arcs(
            scored.build_inputs().add_site_scores(self.site_network)
        )
        evidence = GraphEvidence.from_region(region, scored.graph, scores) if region.has_evidence else None
        return _ScoredGraph(scored.graph, scores, evidence, *forward.forward_segments)


def _build_tile(
    index: int, scored: _ScoredGraph, evidence_scores: Floats | None = None, evidence_weight: float = 0
) -> Tile:
    low, high = index * TILE_LENGTH, (index + 1) * TILE_LENGTH
    starts, ends = scored.segment_starts, scored.segment_ends
    if evidence_scores is None:
        evidence_scores, evidence_weight = np.zeros_like(scored.network_scores), 0
    exons, introns = scored.graph.select_likely_arcs(scored.network_scores, evidence_scores, evidence_weight)
    # The end of a margin is not the end of a sequence, so no gene may be truncated there.
    if len(starts) and starts[0] == low - MARGIN:
        exons["p_leftmost"][exons["start"] < ends[0]] = 0
    if len(ends) and ends[-1] == high + MARGIN:
        rows = exons["start"] >= starts[-1]
        exons["p_beyond"][rows], exons["p_rightmost"][rows] = exons["p_rightmost"][rows], 0
    gap_starts = ends[(ends >= low) & (ends < high)]

    def find_split_point(strand: int) -> int:
        if not ((starts < low) & (ends > low)).any():
            return low
        if len(gap_starts):
            return int(gap_starts[0])
        return _find_most_intergenic(exons[exons["strand"] == strand], low, high)

    return Tile(
        exons[(exons["start"] >= low) & (exons["start"] < high) & (exons["end"] < high + MARGIN)],
        introns[(introns["start"] >= low) & (introns["start"] < high)],
        gap_starts,
        {strand: find_split_point(strand) for strand in (1, -1)},
    )


def _find_most_intergenic(exons: Array, low: int, high: int) -> int:
    """Return the position from `low` to `high` with the lowest probability of lying inside a gene."""
    opening, closing = exons[exons["left_states"] <= INTERGENIC], exons[exons["right_states"] <= INTERGENIC]
    positions = np.concatenate(([low], opening["start"], closing["end"]))
    steps = np.concatenate(([0], opening["posterior"], -closing["posterior"]))
    order = np.argsort(positions, kind="stable")
    positions, genic = positions[order], np.cumsum(steps[order])
    return int(positions[np.where((positions >= low) & (positions < high), genic, np.inf).argmin()])
