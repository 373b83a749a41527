"""Finds tmRNA genes by the two conserved halves of their tRNA-like domain, which may be circularly permuted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from guiapp.genes.rna.candidate import MIN_LOG_ODDS, RnaCandidate
from guiapp.genes.rna.cloverleaf import PAIR_ODDS
from guiapp.genes.rna.model import TMRNA_PROFILE_INDEX, RnaModel
from guiapp.genes.rna.profile import Alignment, align_in_range
from guiapp.genes.rna.seeds import Chain, align_chain
from guiapp.genes.rna.strand import Strand, score_composition
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.feature import Piece
from guiapp.runtime.arrays import Codes, Floats

_MIN_LENGTH, _MAX_LENGTH = 170, 600
_MAX_PERMUTED_SPACER = 300
# The typical distances from the 3' half's end to a permuted gene's start, and from the 5' half's start to its end.
_PERMUTED_LEADER, _PERMUTED_TRAILER = 105, 190
_MIN_5_HALF_SCORE, _MIN_3_HALF_SCORE = 6.0, 13.0
_PRIOR = -30.0
_ACCEPTOR_LENGTH = 7
# Paired columns of the two halves, concatenated: the acceptor stem and the T stem.
_FIRST_COLUMNS = np.array([*range(_ACCEPTOR_LENGTH), *range(-28, -23)])
_SECOND_COLUMNS = np.array([*range(-5, -12, -1), *range(-12, -17, -1)])


def find_tmrnas(strand: Strand, chains: list[Chain], model: RnaModel) -> Iterator[RnaCandidate]:
    for chain in chains:
        if chain.profile_index != TMRNA_PROFILE_INDEX:
            continue
        origin, segment = strand.get_segment(chain.segment_start)
        half3 = align_chain(model.tmrna_3_profile, segment, chain)
        if half3.score < _MIN_3_HALF_SCORE:
            continue
        ranges = (half3.end - _MAX_LENGTH, half3.end - _MIN_LENGTH), (half3.end, half3.end + _MAX_PERMUTED_SPACER)
        for start, end in ranges:
            match = _join_halves(segment, align_in_range(model.tmrna_5_profile, segment, start, end), half3, model)
            if match and match.log_odds >= MIN_LOG_ODDS:
                yield match.relocate("", origin)


def _join_halves(segment: Codes, half5: Alignment, half3: Alignment, model: RnaModel) -> RnaCandidate | None:
    if half5.score + half3.score + _PRIOR < MIN_LOG_ODDS - 5 or half5.first_column or half5.score < _MIN_5_HALF_SCORE:
        return None
    match_scores = np.vstack([model.tmrna_5_profile.match_scores, model.tmrna_3_profile.match_scores])
    positions, stem_scores = np.concatenate([half5.positions, half3.positions]), {}
    for start in range(max(half5.start - 1, 0), half5.start + 2):  # The profile cannot tell where a run of G begins.
        positions[:_ACCEPTOR_LENGTH] = range(start, start + _ACCEPTOR_LENGTH)
        bases = np.where(positions < 0, AMBIGUOUS, segment.take(positions, mode="clip"))
        stem_scores[start] = _score_stems(bases, np.exp(match_scores[:, :4]) / 4) - abs(start - half5.start)
    half5 = half5._replace(start=max(stem_scores, key=stem_scores.__getitem__))
    parts = {
        "5' half": half5.score,
        "3' half": half3.score,
        "Base pairs": stem_scores[half5.start],
        "Base composition": sum(score_composition(segment, half.start, half.end) for half in (half5, half3)),
        "Prior": _PRIOR,
    }
    span, qualifiers = (half5.start, half3.end), [("gene", "ssrA"), ("product", "transfer-messenger RNA")]
    if half5.start > half3.start:
        span = max(half3.end - _PERMUTED_LEADER, 0), min(half5.start + _PERMUTED_TRAILER, len(segment))
        qualifiers.append(("note", "circularly permuted (two-piece) form; the ends are approximate"))
    halves = tuple(Piece(half.start, half.end, 1) for half in (half5, half3))
    return replace(RnaCandidate.from_spans("tmRNA", [span], parts, tuple(qualifiers)), motifs=halves)


def _score_stems(bases: Codes, probabilities: Floats) -> float:
    """Return the log-odds of pairing, beyond what the base `probabilities` of the single columns explain."""
    expected = np.einsum("pa,ab,pb->p", probabilities[_FIRST_COLUMNS], PAIR_ODDS, probabilities[_SECOND_COLUMNS])
    odds = np.pad(PAIR_ODDS, (0, 1), constant_values=0.25)
    return float(np.log(odds[bases[_FIRST_COLUMNS], bases[_SECOND_COLUMNS]] / expected).sum())
