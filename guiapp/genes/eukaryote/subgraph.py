"""Selects the exons and introns of one strand that enter the splice graph."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote.exons import INTERGENIC, Candidates
from guiapp.genes.eukaryote.host_introns import find_nested_arcs
from guiapp.genes.eukaryote.introns import encode_hinted_introns, find_likely_introns
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR, Coverage, Lattice, build_lattice
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.region import Region
from guiapp.genome import hints
from guiapp.runtime.arrays import Array, Floats, Ints

ANTISENSE_NESTING_PENALTY = 2.0  # For each gene of the other strand inside an intron.
_MAX_ANTISENSE_BASES = 20  # An unlikely exon is dropped if more of its bases code on the other strand.


class GeneCounter:
    """The expected number of genes of one strand, up to any position."""

    def __init__(self, exons: Array, sign: int) -> None:
        first_exons = exons[(exons["strand"] == sign) & (exons["left_states"] <= INTERGENIC)]
        self._starts, self._totals = first_exons["start"].copy(), np.append(0, np.cumsum(first_exons["posterior"]))

    def count_before(self, positions: Ints) -> Floats:
        return self._totals[np.searchsorted(self._starts, positions)]


class Subgraph(NamedTuple):
    exons: Array
    introns: Array
    opening_scores: Floats
    closing_scores: Floats


def build_subgraph(region: Region, model: Model, candidates: Candidates, sign: int, likely: Array) -> Subgraph:
    """Keep the exons and introns that are likely if genes may lie in introns of either strand."""
    exons, forward = candidates.exons, region.strands[0]
    starts, ends = exons["start"], exons["end"]
    antisense_counts = Coverage(likely[likely["strand"] != sign], by_frame=False).count_within(0, starts, ends)
    is_antisense = antisense_counts > np.minimum(_MAX_ANTISENSE_BASES, (ends - starts) / 2)
    exons, flanks = candidates = candidates.take(np.flatnonzero(~is_antisense | (exons["posterior"] > MIN_POSTERIOR)))
    counter = GeneCounter(likely, -sign)
    flanks[0] -= ANTISENSE_NESTING_PENALTY * counter.count_before(exons["start"]) * (exons["left_states"] > INTERGENIC)
    flanks[1] += ANTISENSE_NESTING_PENALTY * counter.count_before(exons["end"]) * (exons["right_states"] > INTERGENIC)
    lattice = build_lattice(candidates, forward, model, exons["hint_score"], one_strand=True)
    records = region.get_strand_hints(sign)
    records = records[records["kind"] == hints.INTRON]
    hinted = encode_hinted_introns(records["start"] - forward.origin, records["end"] - forward.origin)
    rows = lattice.likely_rows
    introns = find_likely_introns(lattice, rows, model, hinted)
    nested_rows, nested_introns = find_nested_arcs(candidates, lattice, introns, forward, model, hinted)
    is_kept = np.zeros(len(exons), bool)
    is_kept[rows] = is_kept[nested_rows] = True
    rows = lattice.left.order[is_kept[lattice.left.order]]
    introns = _deduplicate_introns(np.concatenate((introns, nested_introns)), lattice)
    indices = np.empty(len(exons), np.int64)
    indices[rows] = np.arange(len(rows))
    introns["left_exon"], introns["right_exon"] = indices[introns["left_exon"]], indices[introns["right_exon"]]
    introns["start"] += forward.origin
    introns["end"] += forward.origin
    introns["strand"] = sign
    return Subgraph(exons.take(rows), introns, lattice.left.edge_scores[rows], lattice.right.edge_scores[rows])


def _deduplicate_introns(introns: Array, lattice: Lattice) -> Array:
    """Keep one intron for each pair of nodes, sorted by start."""
    exit_keys = introns["start"] << 32 | lattice.right.states[introns["left_exon"]]
    entry_keys = introns["end"] << 32 | lattice.left.states[introns["right_exon"]]
    order = np.lexsort((entry_keys, exit_keys))
    is_first = (np.diff(exit_keys[order], prepend=-1) != 0) | (np.diff(entry_keys[order], prepend=-1) != 0)
    return introns.take(order[is_first])
