"""Searches for cloverleaves in stages: T arms, then acceptor stems, then all arms, with or without an intron."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.genes.rna.cloverleaf import IMPOSSIBLE, CloverleafScores, parse_arms, score_acceptor, score_shape
from guiapp.genes.rna.forms import D_ARM, T_ARM, Form, ShapeArrays
from guiapp.genes.rna.kmer_filter import KmerHits
from guiapp.genes.rna.strand import PADDING, Strand
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

T_MOTIF_LABELS = "53", "54", "55", "56", "57", "58"
_T_MOTIF_LOOP_LENGTH = len(T_MOTIF_LABELS) - 1
MIN_T_MOTIF_SCORE, _MIN_T_ARM_SCORE = -1, 1.0
_T_ARM_MARGIN = 4.0  # A T arm is dropped if an overlapping one scores this much more.
_MAX_END_SHIFT = 8  # Between alternative parses of one gene.
_MIN_INTRON_LENGTH, _MAX_INTRON_LENGTH = 10, 2700  # The longest is the group II intron of plastid trnK.
_MIN_SPLICED_LENGTH, _MAX_SPLICED_LENGTH = 69, 90
_FIRST_SPLICE_OFFSET, _LAST_SPLICE_OFFSET = 20, 46
# The search for an intron needs these scores from the T arm, from that and the acceptor stem, and from the D arm.
_MIN_INTRON_T_SCORE, _MIN_INTRON_ACCEPTOR_SCORE, _MIN_INTRON_D_SCORE = 7.0, 14.0, 3.0
_SUFFICIENT_SCORE = 27.0  # The search for an intron ends once a parse scores this much without its T arm.
# A parse without an intron that scores this much is a gene, unless a short intron imitates its variable arm.
_INTRONLESS_SCORE, _MAX_SHORT_INTRON_GENE_LENGTH = 15.0, 160
# Log priors of an intron between positions 37 and 38, of a group I intron in the anticodon loop, and of any other.
_CANONICAL_INTRON_PRIOR, _GROUP_I_INTRON_PRIOR, _OTHER_INTRON_PRIOR = -6.0, -5.0, -12.0
_MIN_GROUP_I_LENGTH = 150
_G, _T = 2, 3


class Matches(NamedTuple):
    """The best parse for each candidate 3' end."""

    start: Ints
    end: Ints  # The position of the discriminator.
    intron_start: Ints
    intron_length: Ints  # 0 without an intron.
    shape_indices: Ints  # Shape (matches, arms).
    score: Floats


class SearchLimits(NamedTuple):
    min_length: int  # From the first base to the discriminator.
    max_length: int
    min_acceptor_score: float  # Including the T arm's score.
    allows_introns: bool = False


def find_t_arms(
    strand: Strand, hits: KmerHits, form: Form, scores: CloverleafScores, motif_scores: Ints
) -> tuple[Ints, Floats]:
    """Return the end and the score of each plausible T arm. `hits` must include the end of every plausible motif."""
    hit_scores = motif_scores[hits.kmers & len(motif_scores) - 1]
    motif_rows = np.flatnonzero(hit_scores >= MIN_T_MOTIF_SCORE)
    motifs = hits.last_positions[motif_rows] + 1 - _T_MOTIF_LOOP_LENGTH, hit_scores[motif_rows]
    capacity = len(motif_rows) * len(form.arms[T_ARM])
    ends, t_scores = np.empty(capacity, np.int64), np.empty(capacity, np.float32)
    count = _score_t_arms(strand.bases, *motifs, form.arrays, scores.tables, scores.shape_priors, ends, t_scores)
    rows = select_local_maxima(ends[:count], t_scores[:count], _T_ARM_MARGIN)
    return ends[rows], t_scores[rows]


def select_local_maxima(ends: Ints, scores: Floats, margin: float) -> Ints:
    """Return the rows that score within `margin` of the best row with a similar end. `ends` are nearly sorted."""
    is_kept = np.ones(len(ends), bool)
    for shift in range(1, 4):
        differences = np.where(abs(ends[shift:] - ends[:-shift]) <= _MAX_END_SHIFT, scores[shift:] - scores[:-shift], 0)
        is_kept[:-shift] &= differences <= margin
        is_kept[shift:] &= -differences <= margin
    return np.flatnonzero(is_kept)


def match_cloverleaves(
    strand: Strand, t_ends: Ints, t_scores: Floats, form: Form, scores: CloverleafScores, limits: SearchLimits
) -> Matches:
    """Find the best cloverleaf whose T arm ends at each of `t_ends`. Its score is `IMPOSSIBLE` if there is none."""
    segment_starts, segment_ends = strand.get_segment_bounds(t_ends)
    is_inside = t_ends + form.acceptor_length < segment_ends
    ends = t_ends[is_inside] + form.acceptor_length
    results, totals = np.zeros((len(ends), 7), np.int64), np.full(len(ends), IMPOSSIBLE)
    model = form.acceptor_length, form.arrays, scores.tables, scores.shape_priors
    _match_ends(strand.bases, ends, t_scores[is_inside], segment_starts[is_inside], *model, limits, results, totals)
    return Matches(results[:, 0], ends, results[:, 1], results[:, 2], results[:, 3:], totals)


@kernel
def _score_t_arms(
    bases: Codes, loop_starts: Ints, motif_scores: Ints, shapes: ShapeArrays, tables: Floats, priors: Floats,
    ends: Ints, scores: Floats,
) -> int:  # fmt: skip
    count = 0
    for row in range(len(loop_starts)):
        for index in range(shapes.arm_offsets[T_ARM], shapes.arm_offsets[T_ARM + 1]):
            if motif_scores[row] + priors[np.uint64(index)] < MIN_T_MOTIF_SCORE - 1:
                continue
            pair_count = shapes.lengths[index] - shapes.column_offsets[index + 1] + shapes.column_offsets[index]
            start = loop_starts[row] - pair_count
            score = score_shape(bases, start, index, shapes, tables, priors)
            if score >= _MIN_T_ARM_SCORE:
                ends[count], scores[count] = start + shapes.lengths[index], score
                count += 1
    return count


@inline
def _score_intron(bases: Codes, start: int, length: int, arm_offset: int) -> float:
    """`arm_offset` is the intron's position in the anticodon arm. Lengths are log-uniform."""
    prior = _CANONICAL_INTRON_PRIOR if arm_offset == 11 else _OTHER_INTRON_PRIOR
    # A group I intron follows a U, ends with a G, and is inserted after position 33, 34 or 36.
    if length >= _MIN_GROUP_I_LENGTH and bases[start - 1] == _T and bases[start + length - 1] == _G:
        prior = _GROUP_I_INTRON_PRIOR if arm_offset in (7, 8, 10) else prior
    return prior - math.log(length)


@kernel
def _match_ends(
    bases: Codes,
    ends: Ints,
    t_scores: Floats,
    min_starts: Ints,
    pair_count: int,
    shapes: ShapeArrays,
    tables: Floats,
    priors: Floats,
    limits: SearchLimits,
    results: Ints,
    totals: Floats,
) -> None:
    """Fill `totals`, and each row of `results` with the start, the intron's start and length, and four shapes."""
    arms, spliced = np.zeros(4, np.int64), np.zeros(_MAX_SPLICED_LENGTH + PADDING, np.uint8)
    for row in range(len(ends)):
        end, t_score = ends[row], t_scores[row]
        allows_intron = limits.allows_introns and t_score >= _MIN_INTRON_T_SCORE
        for length in range(limits.min_length, limits.max_length + _MAX_INTRON_LENGTH * allows_intron + 1):
            start = end - length
            if start < min_starts[row] or (length > limits.max_length and not allows_intron):
                break
            acceptor_score = score_acceptor(bases, start, end, pair_count, tables)
            if length <= limits.max_length and t_score + acceptor_score >= limits.min_acceptor_score:
                score = parse_arms(bases, start + pair_count, end - pair_count, shapes, tables, priors, arms)
                if acceptor_score + score > totals[row]:
                    totals[row] = acceptor_score + score
                    _store_match(results, row, start, 0, 0, arms)
            is_intronless = length > _MAX_SHORT_INTRON_GENE_LENGTH and results[row, 2] == 0
            allows_intron &= totals[row] < t_score + (_INTRONLESS_SCORE if is_intronless else _SUFFICIENT_SCORE)
            if not allows_intron or t_score + acceptor_score < _MIN_INTRON_ACCEPTOR_SCORE:
                continue
            d_score = IMPOSSIBLE
            for index in range(shapes.arm_offsets[D_ARM], shapes.arm_offsets[D_ARM + 1]):
                d_score = max(d_score, score_shape(bases, start + pair_count, index, shapes, tables, priors))
            if d_score < _MIN_INTRON_D_SCORE:
                continue
            for size in range(_MIN_SPLICED_LENGTH, min(_MAX_SPLICED_LENGTH, length - _MIN_INTRON_LENGTH) + 1):
                for offset in range(size):
                    spliced[offset] = bases[start + offset if offset < _FIRST_SPLICE_OFFSET else end - size + offset]
                for site in range(_FIRST_SPLICE_OFFSET, _LAST_SPLICE_OFFSET + 1):
                    score = parse_arms(spliced, pair_count, size - pair_count, shapes, tables, priors, arms)
                    arm_offset = site - pair_count - shapes.lengths[arms[D_ARM]]
                    score += _score_intron(bases, start + site, length - size, arm_offset)
                    if acceptor_score + score > totals[row]:
                        totals[row] = acceptor_score + score
                        _store_match(results, row, start, start + site, length - size, arms)
                    spliced[site] = bases[start + site]


@inline
def _store_match(results: Ints, row: int, start: int, intron_start: int, intron_length: int, arms: Ints) -> None:
    results[row, 0], results[row, 1], results[row, 2] = start, intron_start, intron_length
    for arm in range(len(arms)):
        results[row, 3 + arm] = arms[arm]
