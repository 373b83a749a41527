"""A candidate RNA gene or CRISPR array, with the evidence that explains it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece, Qualifiers

MIN_LOG_ODDS = -4.6  # Candidates are kept down to a confidence of 1%.
_MAX_OVERLAP = 12  # In bases. Adjacent mitochondrial tRNAs often share a few.


class Anticodon(NamedTuple):
    offset: int  # In the spliced bases.
    bases: str
    isotype: str  # What the tRNA resembles apart from its anticodon: one of `ISOTYPES`, "Sec", or "" if unknown.


@dataclass(frozen=True)
class RnaCandidate:
    feature: Feature  # Its score is the confidence, from 0 to 1.
    score_parts: Mapping[str, float]  # In nats. Their sum is the log-odds of the confidence.
    structure: str = ""  # A tRNA's dot-bracket string, with one symbol for each spliced base.
    anticodon: Anticodon | None = None
    # A tmRNA's 5' and 3' halves, the parts of an rRNA between long insertions, or a CRISPR array's most typical repeat.
    motifs: tuple[Piece, ...] = ()
    nbytes: ClassVar[int] = 2000  # Its approximate size, for the genome's cache.

    @classmethod
    def from_spans(
        cls,
        kind: str,
        spans: Iterable[tuple[int, int]],
        score_parts: Mapping[str, float],
        qualifiers: Qualifiers = (),
        strand: int = 1,
    ) -> Self:
        pieces = tuple(Piece(int(start), int(end), strand) for start, end in spans)
        parts = {name: float(score) for name, score in score_parts.items()}
        confidence = _compute_confidence(parts)
        return cls(Feature("", kind, pieces, score=confidence, qualifiers=qualifiers, source=FRAMESCOPE_SOURCE), parts)

    @property
    def log_odds(self) -> float:
        return sum(self.score_parts.values())

    @property
    def noncoding_pieces(self) -> tuple[Piece, ...]:
        """Omits what may encode a protein: introns, long insertions and the middle of a tmRNA."""
        return self.motifs if self.feature.kind in ("rRNA", "tmRNA") else self.feature.pieces

    def add_score(self, name: str, score: float) -> Self:
        parts = {**self.score_parts, name: score}
        return replace(self, feature=replace(self.feature, score=_compute_confidence(parts)), score_parts=parts)

    def relocate(self, seqid: str, origin: int, direction: int = 1) -> Self:
        """Map each position x to `origin + direction * x`, on the sequence `seqid`."""

        def move_piece(piece: Piece) -> Piece:
            start, end = sorted((origin + direction * piece.start, origin + direction * piece.end))
            return Piece(start, end, direction * piece.strand)

        feature = replace(self.feature, seqid=seqid, pieces=tuple(map(move_piece, self.feature.pieces)))
        return replace(self, feature=feature, motifs=tuple(map(move_piece, self.motifs)))


def _compute_confidence(score_parts: Mapping[str, float]) -> float:
    return round(0.5 + 0.5 * math.tanh(sum(score_parts.values()) / 2), 3)


def resolve_overlaps(candidates: Iterable[RnaCandidate]) -> list[RnaCandidate]:
    """Keep the highest-scoring of candidates that overlap on either strand, sorted by position."""
    clusters: list[list[RnaCandidate]] = []
    cluster_end = -math.inf
    for candidate in sorted(candidates, key=lambda candidate: candidate.feature.start):
        if candidate.feature.start >= cluster_end:
            clusters.append([])
        clusters[-1].append(candidate)
        cluster_end = max(cluster_end, candidate.feature.end)
    resolved = []
    for cluster in clusters:
        kept: list[RnaCandidate] = []
        for candidate in sorted(cluster, key=_get_priority, reverse=True):
            if not any(_is_conflicting(candidate.feature, other.feature) for other in kept):
                kept.append(candidate)
        resolved += sorted(kept, key=lambda candidate: candidate.feature.start)
    return resolved


def _get_priority(candidate: RnaCandidate) -> float:
    """Penalise introns, because one can join the halves of two intact tRNAs."""
    return candidate.log_odds / (len(candidate.feature.pieces) if candidate.feature.kind == "tRNA" else 1)


def _is_conflicting(first: Feature, second: Feature) -> bool:
    return min(first.end, second.end) - max(first.start, second.start) > _MAX_OVERLAP
