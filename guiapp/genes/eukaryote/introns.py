"""Pairs the boundaries of a lattice's exons into introns."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote.exons import INTERGENIC
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR, Lattice
from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.model import Model
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints
from guiapp.runtime.kernel import kernel

INTRON_ARC = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("score", np.float64),
        ("left_exon", np.int32),  # The row of an exon that it may follow, and of one that may follow it.
        ("right_exon", np.int32),
        ("posterior", np.float32),
        ("nesting_posterior", np.float32),  # That it is an intron and contains a gene of its strand.
        ("network_score", np.float32),
        ("evidence_score", np.float32),
        ("strand", np.int8),
    ],
    align=True,
)


class Nodes(NamedTuple):
    """The distinct left or right boundaries of exons that adjoin an intron, sorted by position."""

    positions: Ints
    states: Ints
    exon_rows: Ints
    segments: Ints
    flanks: Floats
    sums: Floats  # The log-sum over all structures on the exon's side.


def find_likely_introns(lattice: Lattice, rows: Ints, model: Model, hinted: Ints) -> Array:
    """Return the introns between the exons `rows` that are above MIN_POSTERIOR or `hinted`."""
    exits = collect_nodes(lattice, rows, lattice.forward, is_left=False)
    entries = collect_nodes(lattice, rows, lattice.backward, is_left=True)
    return pair_nodes(exits, entries, lattice.totals, model, hinted)


def encode_hinted_introns(starts: Ints, ends: Ints) -> Ints:
    """Return the sorted keys that the other functions take as `hinted`."""
    return np.unique(starts << 32 | ends & 0xFFFFFFFF)


def is_hinted(introns: Array, hinted: Ints) -> BoolArray:
    return np.isin(introns["start"] << 32 | introns["end"], hinted)


def collect_nodes(lattice: Lattice, rows: Ints, sums: Floats, is_left: bool) -> Nodes:
    """Group the exons `rows` by one boundary. `sums` has the log-sum over the structures beyond the other one."""
    side = lattice.left if is_left else lattice.right
    rows = rows[side.states[rows] > INTERGENIC]
    keys = side.positions[rows] << 32 | side.states[rows]
    order = np.argsort(keys, kind="stable")
    rows, firsts = rows[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    totals, rows = np.logaddexp.reduceat(lattice.scores[rows] + sums[rows], firsts), rows[firsts]
    flanks = side.flanks.take(rows, axis=1)
    return Nodes(side.positions[rows], side.states[rows], rows, lattice.segments[rows], flanks, totals)


def pair_nodes(exits: Nodes, entries: Nodes, totals: Floats, model: Model, hinted: Ints) -> Array:
    """Return introns at the lattice's positions. A log posterior is a sum less the segment's `totals`."""
    introns = np.zeros(8 * len(exits.positions), INTRON_ARC)
    while (count := _fill_introns(exits, entries, totals, model.intron_length_table, hinted, introns)) > len(introns):
        introns = np.zeros(count, INTRON_ARC)
    return introns[:count]


@kernel
def _fill_introns(
    exits: Nodes, entries: Nodes, totals: Floats, length_scores: Floats, hinted: Ints, introns: Array
) -> int:
    """Pair the nodes into the introns that are likely or `hinted`. The returned count may exceed `len(introns)`."""
    bounds = np.empty(len(entries.positions) + 1)  # The best entry from each index on, within its segment.
    for entry in range(len(entries.positions) - 1, -1, -1):
        bounds[entry] = entries.sums[entry] + entries.flanks[1, entry]
        if entry + 1 < len(entries.positions) and entries.segments[entry + 1] == entries.segments[entry]:
            bounds[entry] = max(bounds[entry], bounds[entry + 1])
    count = first = hint = 0
    for node in range(len(exits.positions)):
        start, segment = exits.positions[node], exits.segments[node]
        threshold = math.log(MIN_POSTERIOR) + totals[segment] - exits.sums[node]
        while first < len(entries.positions) and entries.positions[first] < start + MIN_NONCODING_LENGTH:
            first += 1
        while hint < len(hinted) and hinted[hint] >> 32 < start:
            hint += 1
        next_hint = hint
        for entry in range(first, len(entries.positions)):
            end = entries.positions[entry]
            length_score, is_long = (
                length_scores[min(end - start, len(length_scores) - 1)],
                int(end - start >= HEAD_LENGTH),
            )
            while next_hint < len(hinted) and hinted[next_hint] < start << 32 | end:
                next_hint += 1
            has_hint = next_hint < len(hinted) and hinted[next_hint] >> 32 == start
            is_exhausted = is_long and exits.flanks[1, node] + length_score + bounds[entry] < threshold
            if entries.segments[entry] != segment or (is_exhausted and not has_hint):
                break
            score = exits.flanks[is_long, node] + length_score + entries.flanks[is_long, entry]
            is_kept = score + entries.sums[entry] > threshold or (has_hint and hinted[next_hint] == start << 32 | end)
            if is_kept and exits.states[node] & entries.states[entry]:
                if count < len(introns):
                    intron = introns[count]
                    intron.start, intron.end, intron.score = start, end, score
                    intron.left_exon, intron.right_exon = exits.exon_rows[node], entries.exon_rows[entry]
                count += 1
    return count
