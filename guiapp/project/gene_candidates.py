"""Lists the candidate positions of a CDS's start codon and splice sites, from a model or else from the bases."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from guiapp.analysis.gene_analysis import Alternative, Explanation
from guiapp.editing.change_sets import EditError
from guiapp.editing.locations import check_pieces
from guiapp.editing.orf_genes import list_orf_genes
from guiapp.editing.validation.bases import validate_cds
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature, Piece, is_collinear
from guiapp.genome.genetic_code import COMMON_START_CODONS, GeneticCode
from guiapp.genome.hints import PROTEIN, RNA
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.project.gene_target import select_stable_codon
from guiapp.project.site_support import SiteSupport, count_site_support
from guiapp.runtime.arrays import Array

START_TITLE = "Start"
SUPPORT_NAMES = {RNA: "Reads", PROTEIN: "Proteins"}  # Of the details that count evidence.
_MAX_SITE_SHIFT = 300  # In bases, for splice sites without a score.
_MAX_UNSCORED_SITES = 8  # For each boundary.
_MIN_INTRON_LENGTH = 20


@dataclass(frozen=True)
class BoundaryCandidate:
    """A candidate for one boundary. `gene` has that boundary moved and all others unchanged."""

    gene: Feature
    position: int
    shift: int  # In bases, to the right of the present position.
    is_current: bool
    score: float | None
    details: Mapping[str, str]


class _Boundary(NamedTuple):
    site: str  # As in `Alternative`.
    piece_index: int
    is_left: bool  # Whether it is the lower coordinate of its piece.

    def get_position(self, piece: Piece) -> int:
        return piece.start if self.is_left else piece.end


def list_candidates(
    cds: Feature, sequence: Sequence, code: GeneticCode, explanation: Explanation | None, hints: Array | None = None
) -> dict[str, tuple[BoundaryCandidate, ...]]:
    """Return the candidates of each boundary by its title, from left to right. They include the present position.

    With `hints`, they also include the positions that those support, and their details count that support.
    """
    if not is_collinear(cds.pieces):
        return {}
    builder, alternatives = _CandidateBuilder(cds, sequence), explanation.alternatives if explanation else ()
    groups = {}
    for title, boundary in _iter_boundaries(cds):
        candidates = list(builder.iter_scored(boundary, alternatives))
        if not candidates:
            is_start = boundary.site == "start"
            candidates = list(builder.iter_starts(boundary, code) if is_start else builder.iter_sites(boundary))
        if not any(candidate.is_current for candidate in candidates):
            candidates.append(builder.make_current(boundary))
        if hints is not None:
            candidates = builder.add_support(boundary, candidates, hints)
        groups[title] = tuple(sorted(candidates, key=lambda candidate: candidate.shift))
    return groups


def _iter_boundaries(cds: Feature) -> Iterator[tuple[str, _Boundary]]:
    is_forward, exon_number = cds.strand > 0, 1
    yield START_TITLE, _Boundary("start", 0, is_forward)
    for index in range(1, len(cds.pieces)):
        left, right = sorted(cds.pieces[index - 1 : index + 1])
        if right.start - left.end > MAX_SLIPPAGE_BASES:
            yield f"Donor of exon {exon_number}", _Boundary("donor", index - 1, not is_forward)
            exon_number += 1
            yield f"Acceptor of exon {exon_number}", _Boundary("acceptor", index, is_forward)


class _CandidateBuilder:
    def __init__(self, cds: Feature, sequence: Sequence) -> None:
        self._cds, self._sequence = cds, sequence
        self._stop_count = translate_feature(cds, sequence).count("*")

    def make_current(self, boundary: _Boundary) -> BoundaryCandidate:
        position = self._get_position(boundary)
        return BoundaryCandidate(self._cds, position, 0, True, None, self._describe_site(boundary, position))

    def iter_scored(self, boundary: _Boundary, alternatives: Iterable[Alternative]) -> Iterator[BoundaryCandidate]:
        """Yield the alternatives for the model's exon that overlaps the exon of `boundary`."""
        positions = set[tuple[int, bool]]()  # Two of the model's exons may overlap one of the CDS.
        for alternative in (other for other in alternatives if other.site == boundary.site):
            variant, position = alternative.gene, alternative.position
            exon = next((piece for piece in variant.pieces if boundary.get_position(piece) == position), None)
            details = {name: text for name, text in alternative.details.items() if name != "Exon"}
            candidate = exon and self._adopt_boundary(boundary, variant, exon)
            if candidate and (key := (candidate.position, candidate.gene.partial5)) not in positions:
                positions.add(key)
                yield replace(candidate, score=alternative.score, details=details)

    def iter_starts(self, boundary: _Boundary, code: GeneticCode) -> Iterator[BoundaryCandidate]:
        """Yield the start codons in the ORF of the first exon."""
        for orf in list_orf_genes(self._sequence, select_stable_codon(self._cds, self._sequence, 0), code):
            candidate = self._adopt_boundary(boundary, orf, orf.pieces[0])
            if candidate and (orf.partial5 or candidate.details["Codon"] in COMMON_START_CODONS):
                yield candidate

    def iter_sites(self, boundary: _Boundary) -> Iterator[BoundaryCandidate]:
        """Yield the nearest GT or AG sites."""
        present, is_donor, strand = self._get_position(boundary), boundary.site == "donor", self._cds.strand
        start, end = self._clip_range(present - _MAX_SITE_SHIFT, present + _MAX_SITE_SHIFT)
        motif = b"GT" if is_donor else b"AG"
        matches = re.finditer(motif if strand > 0 else reverse_complement(motif), self._read_bases(start, end))
        positions = (start + (match.end() if boundary.is_left else match.start()) for match in matches)
        count = 0
        for position in sorted(positions, key=lambda position: abs(position - present)):
            if count < _MAX_UNSCORED_SITES and (candidate := self._move_boundary(boundary, position, self._cds)):
                count += 1
                yield candidate

    def add_support(
        self, boundary: _Boundary, candidates: list[BoundaryCandidate], hints: Array
    ) -> list[BoundaryCandidate]:
        """Return `candidates` and the nearest other supported positions, with a count for each source of `hints`."""
        supports = count_site_support(hints, boundary.site, self._cds.strand, boundary.is_left)
        present, positions = self._get_position(boundary), supports.keys() - {other.position for other in candidates}
        nearest = sorted(positions, key=lambda position: (abs(position - present), position))[:_MAX_UNSCORED_SITES]
        cds = replace(self._cds, phase=0, partial5=False) if boundary.site == "start" else self._cds
        added = (self._move_boundary(boundary, position, cds) for position in nearest)
        sources = [s for s in SUPPORT_NAMES if s in hints["source"] and (s == PROTEIN or boundary.site != "start")]

        def add_counts(candidate: BoundaryCandidate) -> BoundaryCandidate:
            support = supports.get(candidate.position, SiteSupport())
            counts = {RNA: support.read_count, PROTEIN: support.protein_count}
            details = {SUPPORT_NAMES[source]: f"{counts[source]:,}" for source in sources}
            return replace(candidate, details={**details, **candidate.details})

        return list(map(add_counts, [*candidates, *filter(None, added)]))

    def _get_position(self, boundary: _Boundary) -> int:
        return boundary.get_position(self._cds.pieces[boundary.piece_index])

    def _adopt_boundary(self, boundary: _Boundary, variant: Feature, exon: Piece) -> BoundaryCandidate | None:
        """Move `boundary` to the edge of `exon`, a piece of `variant`, if that overlaps its own exon."""
        own, cds = self._cds.pieces[boundary.piece_index], self._cds
        if boundary.site == "start":
            cds = replace(cds, phase=variant.phase, partial5=variant.partial5)
        for offset in self._sequence.wrap_offsets:
            if exon.start + offset < own.end and exon.end + offset > own.start:
                return self._move_boundary(boundary, boundary.get_position(exon) + offset, cds)
        return None

    def _move_boundary(self, boundary: _Boundary, position: int, cds: Feature) -> BoundaryCandidate | None:
        """Return None if the move would remove an exon or an intron, shift the frame or add a stop codon."""
        index, shift = boundary.piece_index, position - self._get_position(boundary)
        details = self._describe_site(boundary, position)
        if not shift and cds == self._cds:
            return BoundaryCandidate(cds, position, 0, True, None, details)
        pieces = list(cds.pieces)
        pieces[index] = pieces[index]._replace(**{"start" if boundary.is_left else "end": position})
        if boundary.site != "start":
            neighbour = pieces[index + (1 if boundary.site == "donor" else -1)]
            if (position - neighbour.end if boundary.is_left else neighbour.start - position) < _MIN_INTRON_LENGTH:
                return None
        try:
            moved = replace(cds, pieces=check_pieces(tuple(pieces), self._sequence))
        except EditError:
            return None
        if (moved.size - moved.phase - self._cds.size + self._cds.phase) % 3:
            is_valid = not moved.partial3 and not any(validate_cds(moved, self._sequence))  # It repairs the frame.
        else:
            is_valid = translate_feature(moved, self._sequence).count("*") <= self._stop_count
        return BoundaryCandidate(moved, position, shift, False, None, details) if is_valid else None

    def _describe_site(self, boundary: _Boundary, position: int) -> dict[str, str]:
        """Return the start codon, or the bases around a splice site with the intron's in lower case."""
        left, right = self._read_bases(position - 6, position), self._read_bases(position, position + 6)
        before, after = (left, right) if self._cds.strand > 0 else map(reverse_complement, (right, left))
        if boundary.site == "start":
            return {"Codon": after[:3].decode()}
        return {"Sequence": (before + after.lower() if boundary.site == "donor" else before.lower() + after).decode()}

    def _clip_range(self, start: int, end: int) -> tuple[int, int]:
        return (start, end) if self._sequence.circular else (max(start, 0), min(end, self._sequence.length))

    def _read_bases(self, start: int, end: int) -> bytes:
        return self._sequence.get_bases(*self._clip_range(start, end)).upper()
