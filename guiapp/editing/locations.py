"""Parses the locations that users type, and refuses those that a sequence cannot hold."""

import re
from itertools import pairwise

from guiapp.editing.change_sets import EditError
from guiapp.formats.insdc.location import Location, parse_location
from guiapp.genome.feature import Piece
from guiapp.genome.sequence import Sequence

_MAX_PIECE_OVERLAP = 30  # In bases. The pieces of a frameshift overlap by a few.
_THOUSANDS = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)")


def parse_typed_location(text: str, sequence: Sequence) -> Location:
    """Parse an INSDC location, which is 1-based. Spaces are allowed, and a plain range may be `1,200-1,500`."""
    compact = re.sub(r"(?<=\d)[-\u2013](?=>?\d)", "..", "".join(text.split()).lower())
    if "join" not in compact:  # In a join, a comma separates ranges.
        compact = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), compact)
    location = parse_location(compact, sequence.circular_length)
    if not location or not location.is_exact or re.search(r"(?<![\d])0+(?!\d)", compact):
        hint = "1214..3013, complement(<100..175) or join(10..90,200..400)"
        raise EditError(
            f"{text.strip()!r} is not a location on {sequence.name}. Type it from left to right, as in {hint}."
        )
    if max(map(int, re.findall(r"\d+", compact))) > sequence.length:
        raise EditError(f"{text.strip()} lies outside {sequence.name}, which has {sequence.length:,} bases.")
    return location._replace(pieces=check_pieces(_unwrap_pieces(location.pieces, sequence), sequence))


def check_pieces(pieces: tuple[Piece, ...], sequence: Sequence) -> tuple[Piece, ...]:
    """Return `pieces`, shifted so that they start within `sequence`. Raises EditError if they do not fit."""
    if not pieces or any(start >= end for start, end, _ in pieces):
        raise EditError("This would leave a feature or an exon with no bases.")
    start, end = min(pieces).start, max(piece.end for piece in pieces)
    if not sequence.circular and (start < 0 or end > sequence.length):
        raise EditError(f"This would run past an end of {sequence.name}, which has {sequence.length:,} bases.")
    if end - start > sequence.length:
        raise EditError(f"This would be longer than {sequence.name}, which has {sequence.length:,} bases.")
    shift = start - start % sequence.length
    return tuple(Piece(a - shift, b - shift, strand) for a, b, strand in pieces)


def _unwrap_pieces(pieces: tuple[Piece, ...], sequence: Sequence) -> tuple[Piece, ...]:
    """Move the pieces after the origin past the sequence's length, and join two that meet at the origin."""
    if len({piece.strand for piece in pieces}) > 1:  # Trans-splicing has no order.
        return pieces
    is_reverse = pieces[0].strand < 0
    first, *rest = pieces[::-1] if is_reverse else pieces
    unwrapped = [first]
    for start, end, strand in rest:
        if sequence.circular and end <= unwrapped[-1].start:
            start, end = start + sequence.length, end + sequence.length
        if start == unwrapped[-1].end == sequence.length:
            start = unwrapped.pop().start
        unwrapped.append(Piece(start, end, strand))
    for left, right in pairwise(unwrapped):
        if right.start <= left.start or right.end <= left.end or right.start < left.end - _MAX_PIECE_OVERLAP:
            raise EditError(
                "The ranges of a join must run from left to right, and not overlap by more than a frameshift."
            )
    return tuple(unwrapped[::-1] if is_reverse else unwrapped)
