"""Computes the posterior probability of each candidate exon, by forward and backward sums over gene structures."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guiapp.genes.eukaryote.exons import INTERGENIC, Candidates, StrandScores, build_intron_states, find_candidate_exons
from guiapp.genes.eukaryote.forward_sums import Side, add_logs, compute_forward_sums
from guiapp.genes.eukaryote.lengths import HEAD_LENGTH, TAIL_RATES
from guiapp.genes.eukaryote.model import CONVERGENT, DIVERGENT, INTRON, TANDEM, Model
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.strand import Strand
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.kernel import kernel

MIN_POSTERIOR = 1e-4
_DISTANCES = np.concatenate(([0], np.geomspace(20, 1e6, 60)))


@dataclass(frozen=True, eq=False)
class Lattice:
    """Candidate exons with the log-sums over all gene structures on either side of each."""

    exons: Array
    left: Side
    right: Side
    segments: Ints  # Of each exon.
    scores: Floats
    forward: Floats
    backward: Floats
    totals: Floats  # The log-odds of each segment against intergenic DNA.

    @cached_property
    def log_posteriors(self) -> Floats:
        return np.minimum(self.forward + self.scores + self.backward - self.totals[self.segments], 0)

    @cached_property
    def likely_rows(self) -> Ints:
        """The rows of the exons above MIN_POSTERIOR, sorted by start."""
        return self.left.order[(self.log_posteriors > math.log(MIN_POSTERIOR))[self.left.order]]

    def select_likely_exons(self) -> Array:
        """Return the exons of `likely_rows` with their posteriors."""
        rows = self.likely_rows
        likely = self.exons.take(rows)
        likely["p_leftmost"] = np.exp(self.left.edge_scores[rows] - self.forward[rows])
        likely["p_rightmost"] = np.exp(self.right.edge_scores[rows] - self.backward[rows])
        return with_posteriors(likely, np.exp(self.log_posteriors[rows]))


def find_likely_exons(region: Region, model: Model) -> tuple[Array, float]:
    """Return the likely exons of both strands, sorted by start, and the region's log-odds against intergenic DNA."""
    scores = (StrandScores.from_strand(strand, model) for strand in region.strands)
    candidates = concatenate_candidates([find_candidate_exons(s, model, region.find_hinted_sites(s)) for s in scores])
    lattice = build_lattice(candidates, region.strands[0], model, candidates.exons["hint_score"])
    return lattice.select_likely_exons(), float(lattice.totals.sum())


def concatenate_candidates(parts: list[Candidates]) -> Candidates:
    return Candidates(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def build_lattice(
    candidates: Candidates, forward_strand: Strand, model: Model, bonus: Floats | float = 0, one_strand: bool = False
) -> Lattice:
    """`bonus` is added to the exons' scores. Set `one_strand` if `candidates` lacks the other strand's exons."""
    exons, flanks = candidates
    lows, highs = forward_strand.forward_segments
    starts, ends = exons["start"].copy(), exons["end"].copy()  # A field of the wide records is slow to read.
    segments, scores = np.searchsorted(lows, starts, "right") - 1, exons["score"] + bonus

    def build_side(boundaries: Ints, states: Ints, flank: Floats, edges: Ints, is_left: bool) -> Side:
        checkpoint()
        positions, states = boundaries - forward_strand.origin, states.copy()
        edge_scores = _score_segment_edges(model, states, np.abs(boundaries - edges[segments]), is_left)
        if one_strand:
            edge_scores[(states > 0) & (states <= INTERGENIC)] = model.gene_opening_score * is_left
        order = np.argsort(positions << 32 | states, kind="stable")
        return Side(positions, states, flank, edge_scores, order)

    left = build_side(starts, exons["left_states"], flanks[0], lows, is_left=True)
    right = build_side(ends, exons["right_states"], flanks[1], highs, is_left=False)
    heads, tails = model.one_strand_lengths if one_strand else (model.noncoding_heads, model.noncoding_tails)
    types = _get_state_types(model)
    forward = compute_forward_sums(left, right, segments, scores, heads[types], tails[types])
    checkpoint()
    backward = compute_forward_sums(right.mirror(), left.mirror(), segments, scores, heads[types], tails[types])
    checkpoint()
    totals = np.zeros(len(lows)) if one_strand else _score_exonless_segments(model, highs - lows)
    _add_by_segment(segments, left.edge_scores + scores + backward, totals)
    return Lattice(exons, left, right, segments, scores, forward, backward, totals)


def with_posteriors(exons: Array, posteriors: Floats) -> Array:
    """Set the "posterior" and "coding_posterior" fields of `exons` in place, and return them."""
    exons["posterior"] = posteriors
    coding_counts = Coverage(exons).count_within(get_frames(exons), exons["start"], exons["end"])
    exons["coding_posterior"] = np.minimum(coding_counts / (exons["end"] - exons["start"]), 1)
    return exons


def get_frames(exons: Array) -> Ints:
    """Return the lowest coordinate of any of an exon's codons modulo 3, plus 3 if the exon is reverse."""
    forward, reverse = exons["start"] + exons["phase"], exons["end"] - exons["phase"]
    return np.where(exons["strand"] > 0, forward % 3, reverse % 3 + 3)


class Coverage:
    """The expected number of coding bases in each frame, up to any position."""

    def __init__(self, exons: Array, by_frame: bool = True) -> None:
        """Without `by_frame`, every exon counts as in frame 0."""
        offsets = get_frames(exons) * by_frame << 40
        boundaries = np.concatenate(([-1], offsets + exons["start"], offsets + exons["end"]))
        steps = np.concatenate(([0], exons["posterior"], -exons["posterior"]), dtype=np.float64)
        order = np.argsort(boundaries, kind="stable")
        self._boundaries = boundaries[order]
        heights = np.cumsum(steps[order])[:-1]
        heights[heights < MIN_POSTERIOR / 2] = 0  # The offset between frames would magnify rounding errors.
        self._areas = np.concatenate(([0], np.cumsum(heights * np.diff(self._boundaries))))

    def count_before(self, frames: Ints | int, positions: Ints | Floats) -> Floats:
        return np.interp((frames << 40) + positions, self._boundaries, self._areas)

    def count_within(self, frames: Ints | int, starts: Ints, ends: Ints) -> Floats:
        return self.count_before(frames, ends) - self.count_before(frames, starts)


def _get_state_types(model: Model) -> Ints:
    """Return the type of noncoding region of each state."""
    intron_state_count = 2 * build_intron_states(get_genetic_code(model.code))[2]
    return np.array([TANDEM, CONVERGENT, DIVERGENT, TANDEM] + [INTRON] * intron_state_count)


def _score_segment_edges(model: Model, states: Ints, distances: Ints, is_left: bool) -> Floats:
    """Score the noncoding region from each exon to the end of its segment. Its length is right-censored."""
    heads, tails = np.exp(model.noncoding_heads), np.exp(model.noncoding_tails) / TAIL_RATES
    survival = heads @ (np.arange(HEAD_LENGTH)[:, None] >= _DISTANCES)
    survival = survival + tails @ np.exp(-np.outer(TAIL_RATES, np.maximum(_DISTANCES, HEAD_LENGTH)))
    intergenic, intron = survival[:INTRON].sum(axis=0) * 0.75, survival[INTRON]
    if is_left:
        intergenic = intergenic * model.noncoding_density[:INTRON].sum() / 2
        intron = intron * model.noncoding_density[INTRON] / 6
    scores = np.empty(len(states))
    _fill_edge_scores(states, distances, np.log([intergenic, intron]), scores)
    return scores


def _score_exonless_segments(model: Model, lengths: Ints) -> Floats:
    weights = model.noncoding_density[:, None] * np.exp(model.noncoding_tails) / TAIL_RATES**2
    return np.log(np.exp(-np.outer(np.maximum(lengths, HEAD_LENGTH), TAIL_RATES)) @ weights.sum(axis=0))


@kernel
def _fill_edge_scores(states: Ints, distances: Ints, tables: Floats, scores: Floats) -> None:
    """Interpolate `tables` between _DISTANCES. Each search starts at the previous result, which is near."""
    index = 0
    for row in range(len(states)):
        distance, table = min(distances[row], _DISTANCES[-1]), tables[int(states[row] > INTERGENIC)]
        while _DISTANCES[index + 1] < distance:
            index += 1
        while _DISTANCES[index] > distance:
            index -= 1
        fraction = (distance - _DISTANCES[index]) / (_DISTANCES[index + 1] - _DISTANCES[index])
        scores[row] = table[index] + fraction * (table[index + 1] - table[index]) if states[row] else 0


@kernel
def _add_by_segment(segments: Ints, values: Floats, totals: Floats) -> None:
    for row in range(len(segments)):
        totals[segments[row]] = add_logs(totals[segments[row]], values[row])
