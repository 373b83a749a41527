"""BLOSUM62 scores with affine gaps, a correction for biased composition, and Karlin-Altschul statistics."""

import math
from functools import cache

import numpy as np
lazy from Bio.Align import substitution_matrices

from guiapp.evidence.proteins import AMINO_ACIDS, SEPARATOR
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

GAP_OPEN, GAP_EXTEND = 11, 1  # A gap of n residues costs GAP_OPEN + n * GAP_EXTEND.
_LAMBDA, _K = 0.267, 0.041  # Of BLOSUM62 with these gap costs (Altschul et al. 2001).
_SEPARATOR_SCORE = -100  # Ends any ungapped extension.
_BIAS_RADIUS = 20
# Amino acid frequencies of Robinson and Robinson (1991), in the order of `AMINO_ACIDS`.
_BACKGROUND = np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64, 0, 0]) / 998


@cache
def get_score_matrix() -> Ints:
    """Return BLOSUM62, indexed by residue codes."""
    matrix = np.full((SEPARATOR + 1, SEPARATOR + 1), _SEPARATOR_SCORE, np.int64)
    blosum = substitution_matrices.load("BLOSUM62")
    matrix[:SEPARATOR, :SEPARATOR] = [[blosum[a][b] for b in AMINO_ACIDS] for a in AMINO_ACIDS]
    return matrix


@kernel
def compute_bias_corrections(protein: Codes, matrix: Ints) -> Ints:
    """Return the amount to add to each residue's scores, so that a biased composition alone earns nothing.

    It is the residue's expected score against typical protein, minus its mean score against its neighbours.
    """
    expected_scores = (matrix * _BACKGROUND).sum(axis=1)
    corrections = np.zeros(len(protein), np.int64)
    for index, residue in enumerate(protein):
        low, high = max(index - _BIAS_RADIUS, 0), min(index + _BIAS_RADIUS + 1, len(protein))
        total = -matrix[residue, residue]
        for neighbour in protein[low:high]:
            total += matrix[residue, neighbour]
        # Positions beyond the protein's ends count as typical.
        corrections[index] = round(((high - low - 1) * expected_scores[residue] - total) / (2 * _BIAS_RADIUS))
    return corrections


def compute_bit_scores(scores: Ints) -> Floats:
    return (_LAMBDA * scores - math.log(_K)) / math.log(2)


def compute_evalues(bit_scores: Floats, query_lengths: Ints, database_residues: int) -> Floats:
    """Return the number of alignments that are expected to score at least as well by chance."""
    return query_lengths * float(database_residues) * np.exp2(-bit_scores)
