"""The log odds that a coding interval begins or ends with the codon at each position of one strand."""

import numpy as np

from guiapp.genome.bases import encode_bases
from guiapp.genome.genetic_code import CODONS, COMMON_START_CODONS, GeneticCode
from guiapp.runtime.arrays import Codes, Floats, Ints

_COMMON_START_SCORE, _RARE_START_SCORE = -3.0, -8.0  # Relative to a codon for methionine.
_SPLICE_SITE_SCORE = -5.5  # The prior log odds of a site.
_TERMINAL_EXON_SCORE = -3.0  # Most exons have neither a start codon nor a stop codon.

# The approximate frequencies of A, C, G and T in the consensus sequences AG|GTRAGT and Y(10)NYAG|G.
_DONOR = np.array([
    [0.60, 0.13, 0.12, 0.15], [0.10, 0.05, 0.73, 0.12], [1, 1, 1, 1], [1, 1, 1, 1], [0.62, 0.04, 0.26, 0.08],
    [0.65, 0.10, 0.08, 0.17], [0.12, 0.06, 0.72, 0.10], [0.18, 0.15, 0.14, 0.53],
])  # fmt: skip
_ACCEPTOR = np.array([
    *[[0.15, 0.24, 0.12, 0.49]] * 10, [0.25, 0.25, 0.25, 0.25], [0.05, 0.67, 0.01, 0.27], [1, 1, 1, 1], [1, 1, 1, 1],
    [0.27, 0.13, 0.47, 0.13],
])  # fmt: skip
_GT_OFFSET, _AG_OFFSET = 2, 12  # The rows of the invariant bases, which are matched and not weighted.


def compute_terminal_scores(code: GeneticCode, is_spliced: bool) -> Floats:
    """Return shape (2, 64): the score of each codon as a start codon, and as a stop codon."""
    is_methionine = np.array(list(code.amino_acids)) == "M"
    starts = np.full(64, -np.inf)
    if not is_spliced and code.number != 1:  # Nuclear genes begin with ATG.
        starts[code.starts] = _RARE_START_SCORE
        starts[code.starts & np.isin(CODONS, COMMON_START_CODONS)] = _COMMON_START_SCORE
    starts[is_methionine] = 0
    return np.array([starts, np.where(code.stops, 0, -np.inf)]) + is_spliced * _TERMINAL_EXON_SCORE


def add_splice_sites(boundary_scores: Floats, codes: Codes, gc: float) -> None:
    """Raise row 0 of `boundary_scores` at the first codon after each AG, and row 1 at the last before each GT."""
    acceptors, acceptor_scores = _score_sites(codes, b"AG", _ACCEPTOR, _AG_OFFSET, gc)
    donors, donor_scores = _score_sites(codes, b"GT", _DONOR, _GT_OFFSET, gc)
    for phase in range(3):
        first_codons, last_codons = acceptors + 2 + phase, donors - 3 - phase
        boundary_scores[0, first_codons] = np.maximum(boundary_scores[0, first_codons], acceptor_scores)
        boundary_scores[1, last_codons] = np.maximum(boundary_scores[1, last_codons], donor_scores)


def _score_sites(codes: Codes, dinucleotide: bytes, matrix: Floats, offset: int, gc: float) -> tuple[Ints, Floats]:
    """Return the positions and scores of `dinucleotide`. `codes` must begin and end with 12 ambiguous bases."""
    first, second = encode_bases(dinucleotide)
    positions = np.flatnonzero((codes[:-1] == first) & (codes[1:] == second))
    weights = np.pad(np.log(2 * matrix / [1 - gc, gc, gc, 1 - gc]), ((0, 0), (0, 1)))  # An ambiguous base scores 0.
    scores = np.full(len(positions), _SPLICE_SITE_SCORE)
    for index, row in enumerate(weights):
        scores += row[codes[positions + index - offset]]
    return positions, scores
