"""Scores the ORFs of an animal mitochondrion by their codons and by how closely they abut other genes.

The genome has almost no spacers. A gene starts at the first start codon after its neighbour, and a short ORF is a gene
only if it fills the interval between two neighbours, which no ORF in an rRNA or the control region does. The weights
are set by hand, so the confidence ranks ORFs but is not calibrated.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from guiapp.genes.common.network import sigmoid
from guiapp.genes.mitochondrion.orfs import UNKNOWN_CODON, Orf, list_orfs, orient_interval
from guiapp.genome.feature import Piece
from guiapp.genome.genetic_code import CODONS, GeneticCode
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats, Ints

MAX_OVERLAP = 70  # ATP8 and ATP6 of mammals share up to 46 bases.
_MAX_STOP_OVERLAP = 10  # A complete stop codon this close inside the next gene is preferred to an incomplete one.
_ROUND_COUNT = 3  # Each round's genes are the neighbours in the next.
_BASELINE = -9.0
_START_SCORES = np.array([{"ATG": 0.0, "ATC": -2.0}.get(codon, -1.2) for codon in CODONS] + [0.0])
_ABUTTING_SCORE, _DISTANT_SCORE, _GAP_COST = 4.0, -1.0, 0.25
# Nats per shared base. Transcripts are cut at the tRNAs of their own strand.
_GENE_OVERLAP_COST, _OPPOSITE_TRNA_OVERLAP_COST, _TRNA_OVERLAP_COST = 0.04, 0.2, 1.0
_MAX_OVERLAP_COST = 15.0  # The tRNA may be a false one.


class _Neighbour(NamedTuple):
    piece: Piece
    orf: Orf | None = None  # None for a tRNA.


@dataclass(frozen=True, eq=False)
class Candidate:
    """An ORF with the parts of its log-odds, each of which has one row per start."""

    orf: Orf
    score_parts: dict[str, Floats]

    @cached_property
    def scores(self) -> Floats:
        return np.sum(list(self.score_parts.values()), axis=0)

    @cached_property
    def best_row(self) -> int:
        return int(self.scores.argmax())

    @cached_property
    def piece(self) -> Piece:
        return self.orf.get_piece(self.best_row)

    @cached_property
    def confidence(self) -> float:
        return round(float(sigmoid(self.scores)[self.best_row]), 3)

    @property
    def start_probabilities(self) -> Floats:
        weights = np.exp(self.scores - self.scores.max())
        return weights / weights.sum()


def score_candidates(sequence: Sequence, code: GeneticCode, trnas: list[Piece]) -> list[Candidate]:
    """Return a candidate for each ORF, most likely first."""
    trna_neighbours = list(_repeat_neighbours(map(_Neighbour, trnas), sequence))
    orfs = list_orfs(sequence, code, [neighbour.piece for neighbour in trna_neighbours])
    neighbours, candidates = trna_neighbours, list[Candidate]()
    for _ in range(_ROUND_COUNT):
        candidates = sorted((_score_orf(orf, neighbours) for orf in orfs), key=lambda item: -item.scores.max())
        genes = select_compatible([item for item in candidates if item.scores.max() > 0], sequence, MAX_OVERLAP)
        neighbours = [*trna_neighbours, *_repeat_neighbours((_Neighbour(g.piece, g.orf) for g in genes), sequence)]
    return [_end_before_next_gene(candidate, neighbours) for candidate in candidates]


def select_compatible(candidates: list[Candidate], sequence: Sequence, max_overlap: int) -> list[Candidate]:
    """Keep each of `candidates` that has no conflict with an earlier kept one."""
    selected: list[Candidate] = []
    for candidate in candidates:
        if not find_conflict(candidate, selected, sequence, max_overlap):
            selected.append(candidate)
    return selected


def find_conflict(gene: Candidate, others: list[Candidate], sequence: Sequence, max_overlap: int) -> Candidate | None:
    """Return the first of `others` that overlaps `gene` by more than `max_overlap` bases or half of `gene`."""
    start, end, _ = gene.piece
    limit = min(max_overlap, MAX_OVERLAP, (end - start) // 2)
    for other in others:
        if any(
            min(end, other.piece.end + x) - max(start, other.piece.start + x) > limit for x in sequence.wrap_offsets
        ):
            return other
    return None


def _repeat_neighbours(neighbours: Iterable[_Neighbour], sequence: Sequence) -> Iterator[_Neighbour]:
    for (start, end, strand), orf in neighbours:
        yield from (_Neighbour(Piece(start + shift, end + shift, strand), orf) for shift in sequence.wrap_offsets)


def _score_orf(orf: Orf, neighbours: list[_Neighbour]) -> Candidate:
    starts = orf.starts
    upstream, downstream = np.full(len(starts), _DISTANT_SCORE), _DISTANT_SCORE
    overlap_scores = np.zeros(len(starts))
    for piece, other in neighbours:
        low, high = orient_interval(piece.start, piece.end, orf.strand)
        if other is orf or high < starts[0] - MAX_OVERLAP or low > orf.end + MAX_OVERLAP:
            continue
        upstream = np.maximum(upstream, _score_gap(starts - high))
        downstream = max(downstream, float(_score_gap(low - orf.end)))
        trna_cost = _TRNA_OVERLAP_COST if piece.strand == orf.strand else _OPPOSITE_TRNA_OVERLAP_COST
        overlaps = np.maximum(min(high, orf.end) - np.maximum(low, starts), 0)
        overlap_scores -= np.minimum(overlaps * (_GENE_OVERLAP_COST if other else trna_cost), _MAX_OVERLAP_COST)
    parts = {
        "Baseline for any ORF": np.full(len(starts), _BASELINE),
        "Codons": orf.coding_scores,
        "Start codon": _START_SCORES[orf.start_codons],
        "Neighbours": np.where(orf.start_codons == UNKNOWN_CODON, _ABUTTING_SCORE, upstream) + downstream,
        "Overlaps": overlap_scores,
    }
    return Candidate(orf, parts)


def _score_gap[Gap: (int, Ints)](gap: Gap) -> Floats:
    """Score the distance to a neighbour. A short overlap, which is a negative `gap`, counts as abutting."""
    return np.where(gap < -MAX_OVERLAP, _DISTANT_SCORE, _ABUTTING_SCORE - _GAP_COST * np.maximum(gap, 0))


def _end_before_next_gene(candidate: Candidate, neighbours: list[_Neighbour]) -> Candidate:
    """End a gene at a T that directly precedes the next gene, if it would otherwise read on into that gene."""
    orf = candidate.orf
    for piece, other in neighbours if not orf.is_stop_incomplete else ():
        next_start = orient_interval(piece.start, piece.end, orf.strand)[0]
        is_next = other and piece.strand == orf.strand and orf.starts[-1] < next_start < orf.end - _MAX_STOP_OVERLAP
        if is_next and orf.end - next_start <= MAX_OVERLAP and next_start - 1 in orf.thymines:
            return replace(candidate, orf=replace(orf, end=next_start, is_stop_incomplete=True, partial3=False))
    return candidate
