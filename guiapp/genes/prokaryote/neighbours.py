"""Distances and overlaps between candidates and the initial gene calls. Positions are `Candidates.axis_start`."""

from dataclasses import dataclass

import numpy as np

from guiapp.genes.common.network import sigmoid
from guiapp.genes.prokaryote.candidates import MIN_CDS_LENGTH, Candidates
from guiapp.genes.prokaryote.schedule import schedule_intervals, trim_intervals
from guiapp.genome.columns import expand_ranges
from guiapp.runtime.arrays import Array, Floats, Ints

MAX_DISTANCE = 300  # Bases. Larger distances to a neighbour carry no more information.
_DEFAULT_MAX_OVERLAP = 70
_SENTINEL = 1 << 60


def select_initial_genes(candidates: Candidates, rows: Ints, weights: Floats) -> Ints:
    """Return the subset of the starts in `rows` that forms the compatible gene set of maximum weight."""
    low, high = candidates.chunks.to_forward(candidates.start[rows], candidates.end[rows])
    return rows[schedule_intervals(*trim_intervals(low, high, _DEFAULT_MAX_OVERLAP), weights)]


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The sorted boundaries of called genes. A gap is negative for an overlap, and at most MAX_DISTANCE."""

    starts: Ints
    ends: Ints

    @classmethod
    def from_genes(cls, candidates: Candidates, genes: Ints) -> Neighbours:
        starts = candidates.axis_start[genes]
        ends = starts + candidates.length[genes]
        return cls(*(np.sort(np.append(positions, [-_SENTINEL, _SENTINEL])) for positions in (starts, ends)))

    def measure_upstream_gap(self, start: Ints) -> Ints:
        """Measure from the stop of the previous gene on the same strand."""
        return _measure_gap(self.ends, start, MIN_CDS_LENGTH - 1)

    def measure_downstream_gap(self, end: Ints) -> Ints:
        """Measure to the start of the next gene on the same strand."""
        return _measure_gap(-self.starts[::-1], -end, MIN_CDS_LENGTH - 1)

    def measure_divergent_gap(self, start: Ints, length: Ints) -> Ints:
        """Measure from the start of a gene on the opposite strand."""
        return _measure_gap(-self.starts[::-1], start, np.minimum(length - 30, 150))

    def measure_convergent_gap(self, end: Ints, length: Ints) -> Ints:
        """Measure to the stop of a gene on the opposite strand."""
        return _measure_gap(self.ends, -end, np.minimum(length - 30, 150))


def _measure_gap(boundaries: Ints, position: Ints, max_overlap: Ints | int) -> Ints:
    nearest = boundaries[np.searchsorted(boundaries, position + max_overlap, "right") - 1]
    return np.minimum(position - nearest, MAX_DISTANCE)


def measure_overlaps(candidates: Candidates, rows: Ints, log_odds: Floats) -> tuple[Floats, Floats, Floats]:
    """For each gene in `rows`, return the expected bases that the others cover on the same strand and on the
    opposite strand, and the highest `log_odds` among those with a long overlap."""
    start, length = candidates.start[rows], candidates.length[rows]
    low, high = candidates.chunks.to_forward(start, start + length)
    order = np.argsort(low, kind="stable")
    first, last = np.arange(1, len(rows) + 1), np.searchsorted(low[order], high[order])
    left, right = np.repeat(order, last - first), order[expand_ranges(first, last)]
    gene, other = np.append(left, right), np.append(right, left)
    overlap = np.minimum(high[gene], high[other]) - np.maximum(low[gene], low[other])
    is_forward, expected = start < candidates.chunks.strand_length, overlap * sigmoid(log_odds)[other]
    covered: Array = np.bincount(2 * gene + (is_forward[gene] != is_forward[other]), expected, 2 * len(rows))
    conflict_scores = np.full(len(rows), -5, log_odds.dtype)
    is_conflict = overlap > np.minimum(length[gene] // 2, _DEFAULT_MAX_OVERLAP)
    np.maximum.at(conflict_scores, gene[is_conflict], log_odds[other[is_conflict]])
    return covered[::2], covered[1::2], conflict_scores
