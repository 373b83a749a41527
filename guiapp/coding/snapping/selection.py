"""Chooses the boundaries of each ORF, and among ORFs that overlap."""

import numpy as np

from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

OVERLAP_SCORE = -0.3  # Per codon that a better ORF covers. Neighbouring genes may therefore overlap a little.
STRAND, START, END, TABLE_ROW = range(4)  # The columns of `orfs`.


def select_intervals(
    orfs: Ints, priors: Floats, codons: Codes, boundary_scores: Floats, table: Floats, min_score: float
) -> tuple[Ints, Floats]:
    """Return the rows of `orfs` that score above `min_score`, trimmed to their best intervals, and their scores.

    ORFs are taken in order of score, and each is trimmed again given those before it. `codons` has shape
    (2 strands, positions) and indexes the rows of `table`. `boundary_scores` has shape (2 strands, 2 ends, positions).
    """
    is_covered = np.zeros(codons.shape, bool)
    scores = priors.copy()
    _trim_orfs(orfs.copy(), scores, codons, boundary_scores, table, is_covered, np.inf)
    rows = np.flatnonzero(scores > min_score)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    intervals, scores = orfs[rows], priors[rows]
    _trim_orfs(intervals, scores, codons, boundary_scores, table, is_covered, min_score)
    return intervals[scores > min_score], scores[scores > min_score]


@kernel
def _trim_orfs(
    orfs: Ints,
    scores: Floats,
    codons: Codes,
    boundary_scores: Floats,
    table: Floats,
    is_covered: BoolArray,
    min_score: float,
) -> None:
    """Trim `orfs` in place and add to their `scores`. Each that exceeds `min_score` covers its bases."""
    last = codons.shape[1] - 1
    for row in range(len(orfs)):
        strand = orfs[row, STRAND]
        start, end, score = _find_best_interval(
            orfs[row], codons[strand], boundary_scores[strand], table[orfs[row, TABLE_ROW]], is_covered[strand]
        )
        orfs[row, START], orfs[row, END] = start, end
        scores[row] += score
        if scores[row] > min_score:
            for position in range(start, end):
                is_covered[strand, position] = is_covered[1 - strand, last - position] = True


@inline
def _find_best_interval(
    orf: Ints, codons: Codes, boundary_scores: Floats, codon_scores: Floats, is_covered: BoolArray
) -> tuple[int, int, float]:
    """Solve the maximum subarray problem, with a score for each end."""
    start = best_start = best_end = orf[START]
    score = best_score = -np.inf
    for position in range(orf[START], orf[END], 3):
        if boundary_scores[0, position] > score:
            start, score = position, boundary_scores[0, position]
        score += OVERLAP_SCORE if is_covered[position + 1] else codon_scores[codons[position]]
        if score + boundary_scores[1, position] > best_score:
            best_start, best_end, best_score = start, position + 3, score + boundary_scores[1, position]
    return best_start, best_end, best_score
