"""Parses and formats the locations of the INSDC feature table, such as `complement(join(<1..20,30..>90))`."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from guiapp.genome.feature import Feature, MarkedPiece, Piece, mark_outer_ends

# The qualifier that holds a location which pieces cannot express: order(), 5^6 or a part of another record.
LOCATION_KEY = "insdc_location"

_POSITION = r"(?:[<>]?\d{1,12}|(?:one-of)?\([\d.,]{1,200}\))"
_TOKEN = re.compile(
    rf"(complement|join|order|bond)\(|(\))|,|([\w.|-]+:)?({_POSITION})(?:(\.\.|\^|\.)({_POSITION}))?(?![\d(])"
)
_INEXACT_SYNTAX = re.compile(r"order|bond|one-of|[:^]|\d\.\d|\.\.<|>\d+\.\.")
_SITE = re.compile(r"(?:complement\()?\d+\^\d+\)?")
_DIGITS = re.compile(r"\d{1,12}")


class Location(NamedTuple):
    pieces: tuple[Piece, ...]  # Those on this record, 5' to 3'.
    partial5: bool
    partial3: bool
    is_exact: bool  # Whether the other fields represent the text without loss.


class _Part(NamedTuple):
    piece: Piece | None  # None if it is on another record.
    partial5: bool
    partial3: bool
    remote_size: int = 0

    def complement(self) -> _Part:
        piece = self.piece and self.piece._replace(strand=-self.piece.strand)
        return _Part(piece, self.partial3, self.partial5, self.remote_size)


def parse_location(text: str, circular_length: int = 0) -> Location | None:
    """Return None if `text` is invalid. With a `circular_length`, a range such as 900..20 crosses the origin."""
    if not (parts := _parse_parts(text, circular_length)):
        return None
    partial5, partial3 = parts[0].partial5, parts[-1].partial3
    is_exact = not _INEXACT_SYNTAX.search(text) and text.count("<") + text.count(">") == partial5 + partial3
    return Location(tuple(part.piece for part in parts if part.piece), partial5, partial3, is_exact)


def _parse_parts(text: str, circular_length: int) -> list[_Part] | None:
    stack: list[tuple[str, list[_Part]]] = [("", [])]
    offset = 0
    while offset < len(text):
        if not (token := _TOKEN.match(text, offset)):
            return None
        offset = token.end()
        operator, closing, remote_accession, first, separator, last = token.groups()
        if operator:
            stack.append((operator, []))
        elif closing:
            if len(stack) == 1:
                return None
            operator, parts = stack.pop()
            stack[-1][1].extend(map(_Part.complement, reversed(parts)) if operator == "complement" else parts)
        elif first:
            start = max(min(map(int, _DIGITS.findall(first)), default=1) - 1, 0)
            end = max(map(int, _DIGITS.findall(last if separator in ("..", ".") else first)), default=0)
            if remote_accession:
                stack[-1][1].append(_Part(None, True, True, max(end - start, 0)))
                continue
            if end <= start and (end := end + circular_length) <= start:
                return None
            stack[-1][1].append(_Part(Piece(start, end, 1), "<" in first, ">" in (last or first)))
    return stack[0][1] if len(stack) == 1 else None


def compute_remote_offsets(text: str, circular_length: int = 0) -> list[int]:
    """Return, for each piece of the location `text`, the number of bases on other records that precede it."""
    parts = _parse_parts(text, circular_length) or []
    totals = accumulate(part.remote_size for part in parts)
    return [total for total, part in zip(totals, parts, strict=True) if part.piece]


def parse_phase(codon_start: str, remote_offset: int) -> int:
    """Return the phase of the first piece. `codon_start` counts from the first part, which may be on another record."""
    return ({"2": 1, "3": 2}.get(codon_start, 0) - remote_offset) % 3


def get_codon_start(feature: Feature, circular_length: int = 0) -> int:
    """Return the `codon_start` that belongs to the result of `format_location`."""
    is_stored = feature.kind == "CDS" and _has_stored_location(feature, circular_length)
    remote_offset = compute_remote_offsets(feature.get(LOCATION_KEY), circular_length)[0] if is_stored else 0
    return (feature.phase + remote_offset) % 3 + 1


def is_site(feature: Feature) -> bool:
    """Whether `feature` lies between two bases. Its piece is then the base on the left."""
    return _has_stored_location(feature, 0) and bool(_SITE.fullmatch(feature.get(LOCATION_KEY)))


def _has_stored_location(feature: Feature, circular_length: int) -> bool:
    """Whether the qualifier `LOCATION_KEY` holds a location that still matches the pieces."""
    if not (text := feature.get(LOCATION_KEY)) or not (stored := parse_location(text, circular_length)):
        return False
    pieces = tuple(piece._replace(strand=piece.strand or 1) for piece in feature.pieces)  # INSDC always has a strand.
    return split_at_origin(stored.pieces, circular_length) == split_at_origin(pieces, circular_length)


def split_at_origin(pieces: tuple[Piece, ...], length: int) -> tuple[Piece, ...]:
    """Return `pieces` wrapped into a circular sequence of `length` bases, or unchanged if `length` is 0."""
    if not length or max([piece.end for piece in pieces], default=0) <= length:
        return pieces
    wrapped: list[Piece] = []
    for start, end, strand in pieces:
        offsets = range(start - start % length, end, length)
        parts = [Piece(max(start - offset, 0), min(end - offset, length), strand) for offset in offsets]
        wrapped += parts[::-1] if strand < 0 else parts
    return tuple(wrapped)


def list_marked_pieces(feature: Feature, circular_length: int) -> list[MarkedPiece]:
    """Return the pieces of `feature`, split at the origin."""
    marked = mark_outer_ends(split_at_origin(feature.pieces, circular_length), feature.partial5, feature.partial3)
    if _has_stored_location(feature, circular_length):  # Only the text can mark an inner end.
        parts = [part for part in _parse_parts(feature.get(LOCATION_KEY), circular_length) or () if part.piece]
        for index, (before, after) in enumerate(pairwise(parts) if len(parts) == len(marked) else ()):
            marked[index] = marked[index][0], marked[index][1], before.partial3
            marked[index + 1] = marked[index + 1][0], after.partial5, marked[index + 1][2]
    return marked


def format_location(feature: Feature, circular_length: int = 0) -> str:
    """Return the INSDC location of `feature`. Its stored text is reused while that matches the pieces."""
    if _has_stored_location(feature, circular_length):
        return feature.get(LOCATION_KEY)
    return _format_pieces(split_at_origin(feature.pieces, circular_length), feature.partial5, feature.partial3)


@lru_cache(16)  # A gene, its mRNA and its CDS often have one location.
def _format_pieces(pieces: tuple[Piece, ...], partial5: bool, partial3: bool) -> str:
    return format_marked_pieces(mark_outer_ends(pieces, partial5, partial3))


def format_marked_pieces(marked: list[MarkedPiece]) -> str:
    spans, is_reverse = [], max([piece.strand for piece, _, _ in marked]) < 0
    for (start, end, strand), partial5, partial3 in marked:
        if partial5 or partial3:
            left, right = (partial3, partial5) if strand < 0 else (partial5, partial3)
            span = f"{'<' * left}{start + 1}..{'>' * right}{end}"
        else:
            span = str(end) if end - start == 1 else f"{start + 1}..{end}"
        spans.append(f"complement({span})" if strand < 0 and not is_reverse else span)
    text = f"join({','.join(spans[::-1] if is_reverse else spans)})" if len(spans) > 1 else spans[0]
    return f"complement({text})" if is_reverse else text
