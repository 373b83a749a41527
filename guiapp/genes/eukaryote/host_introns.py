"""Finds the introns that may contain a gene of their own strand, and the exons that such a structure needs.

The lattice has no nested genes, so it splits the host, fuses the two genes or drops the inner one. But a nested
structure scores like a flat one in which the host is cut: it ends at the intron's start and resumes at its end.
"""

import math

import numpy as np

from guiapp.genes.eukaryote.exons import GENE_END_STATES, INTERGENIC, Candidates
from guiapp.genes.eukaryote.forward_sums import Side, add_logs
from guiapp.genes.eukaryote.introns import collect_nodes, find_likely_introns, is_hinted, pair_nodes
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR, Lattice, build_lattice, concatenate_candidates
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.strand import Strand
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints
from guiapp.runtime.kernel import kernel

_MIN_HOST_ODDS = 0.5  # Of a nested structure against all flat ones, unless its intron has a hint.
_MIN_INNER_SCORE = 8.0  # A host contains an exon with at least this coding score.
_MIN_CUT_SCORE = -15.0  # The log-odds of cutting a gene at an exon, against all flat structures.
_RADIUS = 2000  # Exons that lie farther outside a host intron are assumed not to depend on it.


def find_nested_arcs(
    candidates: Candidates, lattice: Lattice, introns: Array, forward_strand: Strand, model: Model, hinted: Ints
) -> tuple[Ints, Array]:
    """Return the rows of the exons, and the introns, that are likely if genes nest. `introns` are the lattice's."""
    cut_sums = _sum_cut_structures(lattice)
    cut_scores = cut_sums + lattice.scores - lattice.totals[lattice.segments]
    entries, exits = (
        collect_nodes(lattice, np.flatnonzero(cut_scores[index] > _MIN_CUT_SCORE), cut_sums[index], is_left=not index)
        for index in range(2)
    )
    # The cuts on either side of a gene are about independent, so their log-odds add.
    totals = 2 * lattice.totals + math.log(_MIN_HOST_ODDS / MIN_POSTERIOR)
    hosts = np.concatenate((pair_nodes(exits, entries, totals, model, hinted), introns[is_hinted(introns, hinted)]))
    hosts = hosts[_contains_coding_exon(lattice, hosts)]
    if not len(hosts):
        return np.empty(0, np.int64), hosts
    cut_candidates, source_rows = _add_cut_exons(candidates, lattice, hosts, cut_scores)
    cut_lattice = build_lattice(
        cut_candidates, forward_strand, model, cut_candidates.exons["hint_score"], one_strand=True
    )
    rows = cut_lattice.likely_rows
    others = find_likely_introns(cut_lattice, rows, model, hinted)
    others["left_exon"], others["right_exon"] = source_rows[others["left_exon"]], source_rows[others["right_exon"]]
    return np.concatenate((source_rows[rows], hosts["left_exon"], hosts["right_exon"])), np.concatenate((hosts, others))


def _sum_cut_structures(lattice: Lattice) -> Floats:
    """Return shape (left or right, exon): the log-sum over the structures around an exon that is cut on that side."""
    left, right, segments, forward, backward = (
        lattice.left,
        lattice.right,
        lattice.segments,
        lattice.forward,
        lattice.backward,
    )
    cut_sums = np.array([backward, forward])
    _add_whole_genes(left, right, segments, forward + lattice.scores, cut_sums[0])
    _add_whole_genes(right.mirror(), left.mirror(), segments, left.edge_scores + lattice.scores + backward, cut_sums[1])
    return cut_sums


@kernel
def _add_whole_genes(entries: Side, exits: Side, segments: Ints, exit_sums: Floats, sums: Floats) -> None:
    """Add to each exon's `sums` the log-sum over the structures of its segment that are complete before it."""
    ended_count, segment, total = 0, -1, 0.0
    for exon in entries.order:
        if segments[exon] != segment:
            segment, total = segments[exon], 0.0
        while exits.positions[exits.order[ended_count]] <= entries.positions[exon]:
            ended = exits.order[ended_count]
            ended_count += 1
            if 0 < exits.states[ended] <= INTERGENIC and segments[ended] == segment:
                total = add_logs(total, exit_sums[ended])
        sums[exon] += total


def _contains_coding_exon(lattice: Lattice, introns: Array) -> BoolArray:
    rows = lattice.left.order[(lattice.exons["coding_score"] > _MIN_INNER_SCORE)[lattice.left.order]]
    min_ends = np.minimum.accumulate(np.append(lattice.right.positions[rows], np.iinfo(np.int64).max)[::-1])[::-1]
    return min_ends[np.searchsorted(lattice.left.positions[rows], introns["start"])] < introns["end"]


def _add_cut_exons(
    candidates: Candidates, lattice: Lattice, hosts: Array, cut_scores: Floats
) -> tuple[Candidates, Ints]:
    """Return the exons that matter to `hosts` and cut copies of the adjacent ones, with their rows in `candidates`."""
    ranges = IntervalSet.from_ranges(hosts["start"] - _RADIUS, hosts["end"] + _RADIUS)
    is_relevant = ranges.count_within(lattice.left.positions, lattice.right.positions) > 0
    is_relevant[lattice.likely_rows] = True
    source_rows = [np.flatnonzero(is_relevant)]
    parts = [candidates.take(source_rows[0])]
    for index, (side, sites) in enumerate(((lattice.left, hosts["end"]), (lattice.right, hosts["start"]))):
        rows = np.flatnonzero(np.isin(side.positions, sites) & (side.states > INTERGENIC))
        groups, best_scores = np.unique(side.positions[rows], return_inverse=True)[1], np.full(len(rows), -np.inf)
        np.maximum.at(best_scores, groups, cut_scores[index, rows])
        exons, flanks = cut = candidates.take(rows)
        exons["score"] -= best_scores[groups]  # Each cut gets even odds, so that it hides no other.
        exons[("left_states", "right_states")[index]], flanks[index] = GENE_END_STATES[exons["strand"][0]][index], 0
        source_rows.append(rows)
        parts.append(cut)
    return concatenate_candidates(parts), np.concatenate(source_rows)
