"""The likely gene structures of a region as a directed acyclic graph, whose arcs are exons and introns.

Each strand has a separate subgraph, so a gene may lie in an intron of a gene on the other strand. Along each subgraph
runs a chain of intergenic nodes, from which genes open and to which they close. A long intron may contain a path
along that chain, which holds the genes that are nested in it on its own strand.
"""

from dataclasses import dataclass

import numpy as np

from guiapp.genes.eukaryote.exons import INTERGENIC, Candidates
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR, with_posteriors
from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.path_sums import Arcs, Hosts
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.subgraph import build_subgraph
from guiapp.runtime.arrays import Array, Floats, Ints

SENSE_NESTING_PENALTY = 1.0  # For an intron that contains genes of its own strand, however many.
HINTED_NESTING_PENALTY = 3.0  # Added with evidence, which reveals long introns that hold fragments of transposons.
TEMPERATURE = 2.0  # The networks are fitted with a margin, which makes their scores about twice too confident.
# A node's key holds, from the high bits to the low: the strand, the position, the node's type and the states.
_EXIT, _INTERGENIC, _ENTRY = range(3)
_TYPE_SHIFT, _POSITION_SHIFT, _STRAND_SHIFT = 32, 34, 62
_LENGTH_BITS = 24


@dataclass(frozen=True, eq=False)
class SpliceGraph:
    """The arcs are the `exons`, then the `introns`, then an opening and a closing arc for each exon, then the chain."""

    exons: Array
    introns: Array
    arcs: Arcs
    scores: Floats  # Of the arcs.
    hosts: Hosts  # The long introns, each with the part of the intergenic chain that lies inside it.

    def compute_posteriors(self, corrections: Floats | float = 0) -> Floats:
        """Return the arcs' posteriors without nesting. `corrections` adds to the exons' and introns' scores."""
        return self.arcs.compute_posteriors(self._correct_scores(corrections))

    def compute_nested_posteriors(self, corrections: Floats | float = 0) -> list[Floats]:
        """Return the posteriors of the exons and of the introns, if an intron may contain genes of its strand."""
        scores = self._correct_scores(corrections)
        return self.split_arcs(self.arcs.compute_nested_posteriors(scores, self.hosts, SENSE_NESTING_PENALTY)[0])[:2]

    def _correct_scores(self, corrections: Floats | float) -> Floats:
        scores = self.scores.copy()
        scores[: len(self.exons) + len(self.introns)] += corrections
        return scores

    def select_likely_arcs(
        self, network_scores: Floats, evidence_scores: Floats, evidence_weight: float
    ) -> tuple[Array, Array]:
        """Return the exons, sorted by start, and the introns above MIN_POSTERIOR, with their posteriors."""
        evidence_scores = evidence_weight * evidence_scores
        scores = self._correct_scores(network_scores + evidence_scores) / TEMPERATURE
        penalty = (SENSE_NESTING_PENALTY + HINTED_NESTING_PENALTY * min(evidence_weight, 1)) / TEMPERATURE
        totals, nesting_posteriors = self.arcs.compute_nested_posteriors(scores, self.hosts, penalty)
        posteriors, intron_posteriors, *outer_posteriors = self.split_arcs(totals)
        exons, introns = self.exons.copy(), self.introns.copy()
        for field, scores in (("network_score", network_scores), ("evidence_score", evidence_scores)):
            exons[field], introns[field] = np.split(scores, [len(exons)])
        ends = zip(("p_leftmost", "p_rightmost"), (self.arcs.sources, self.arcs.targets), outer_posteriors, strict=True)
        for field, nodes, outer in ends:
            nodes = nodes[: len(exons)]
            exons[field] = (np.bincount(nodes, outer) / np.maximum(np.bincount(nodes, posteriors), 1e-30))[nodes]
        rows = np.flatnonzero(posteriors > MIN_POSTERIOR)
        rows = rows[np.argsort(exons["start"][rows], kind="stable")]
        introns["posterior"], introns["nesting_posterior"] = intron_posteriors, self.split_arcs(nesting_posteriors)[1]
        return with_posteriors(exons.take(rows), posteriors[rows]), introns[intron_posteriors > MIN_POSTERIOR]

    def split_arcs(self, values: Floats) -> list[Floats]:
        """Split one value per arc into those of the exons, the introns, the opening arcs and the closing arcs."""
        return np.split(values, np.cumsum([len(self.exons), len(self.introns), *[len(self.exons)] * 2]))[:4]


def encode_ranges(starts: Ints, ends: Ints) -> Ints:
    """Return one integer key for each range. Keys sort by start, then by end."""
    return starts << _LENGTH_BITS | np.clip(ends - starts, 0, (1 << _LENGTH_BITS) - 1)


def build_splice_graph(region: Region, model: Model, parts: list[Candidates], likely: Array) -> SpliceGraph:
    """`parts` holds each strand's candidates, with their posteriors if both strands compete. So does `likely`."""
    subgraphs = [build_subgraph(region, model, *pair, likely) for pair in zip(parts, (1, -1), strict=True)]
    subgraphs[1].introns["left_exon"] += len(subgraphs[0].exons)
    subgraphs[1].introns["right_exon"] += len(subgraphs[0].exons)
    exons, introns, opening_scores, closing_scores = map(np.concatenate, zip(*subgraphs, strict=True))
    forward = region.strands[0]
    lows, highs = forward.forward_segments
    segments = np.searchsorted(lows, exons["start"], "right") - 1

    def encode_nodes(arcs: Array, positions: Ints, node_type: int, states: Ints | int = 0) -> Ints:
        strand_bits = (arcs["strand"] < 0).astype(np.int64) << _STRAND_SHIFT
        return strand_bits | positions - forward.origin << _POSITION_SHIFT | node_type << _TYPE_SHIFT | states

    # A gene that is not complete on one side continues to that end of its segment.
    is_first, is_last = ((exons[side] > 0) & (exons[side] <= INTERGENIC) for side in ("left_states", "right_states"))
    openings = np.where(is_first, exons["start"], lows[segments])
    closings = np.minimum(np.where(is_last, exons["end"] + MIN_NONCODING_LENGTH, highs[segments]), highs[segments])
    keys = (
        encode_nodes(exons, exons["start"], _ENTRY, exons["left_states"]),
        encode_nodes(exons, exons["end"], _EXIT, exons["right_states"]),
        encode_nodes(exons, openings, _INTERGENIC),
        encode_nodes(exons, closings, _INTERGENIC),
        np.array([_INTERGENIC << _TYPE_SHIFT]),  # Even a graph without exons has a node.
    )
    node_keys, nodes = np.unique(np.concatenate(keys), return_inverse=True)
    entries, exits, opening_nodes, closing_nodes = nodes[:-1].reshape(4, -1)
    chain = np.flatnonzero(node_keys >> _TYPE_SHIFT & 3 == _INTERGENIC)
    for node_indices, scores in ((entries, opening_scores), (exits, closing_scores)):
        is_repeated = np.ones(len(scores), bool)  # The exons of one node need only one such arc.
        is_repeated[np.unique(node_indices, return_index=True)[1]] = False
        scores[is_repeated] = -np.inf
    sources = np.concatenate((entries, exits[introns["left_exon"]], opening_nodes, exits, chain[:-1]))
    targets = np.concatenate((exits, entries[introns["right_exon"]], entries, closing_nodes, chain[1:]))
    arcs = Arcs(sources, targets, np.argsort(sources, kind="stable"), len(node_keys))
    scores = np.concatenate(
        (exons["score"], introns["score"], opening_scores, closing_scores, np.zeros(len(chain) - 1))
    )
    firsts = np.searchsorted(
        node_keys[chain], encode_nodes(introns, introns["start"] + MIN_NONCODING_LENGTH, _INTERGENIC)
    )
    lasts = np.searchsorted(node_keys[chain], encode_nodes(introns, introns["end"], _ENTRY)) - 1
    rows = np.flatnonzero((lasts > firsts) & (introns["end"] - introns["start"] >= HEAD_LENGTH))
    return SpliceGraph(exons, introns, arcs, scores, Hosts(len(exons) + rows, chain[firsts[rows]], chain[lasts[rows]]))
