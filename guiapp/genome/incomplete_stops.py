"""The qualifiers of a CDS that ends with T or TA, which polyadenylation completes to the stop codon TAA."""

from dataclasses import replace

from guiapp.genome.feature import Feature, Qualifiers
from guiapp.genome.protein import format_transl_except, parse_transl_except
from guiapp.genome.sequence import Sequence

_NOTE = "note", "TAA stop codon is completed by the addition of 3' A residues to the mRNA"


def has_incomplete_stop(cds: Feature) -> bool:
    """Whether `cds` ends within a codon, and its only `transl_except` declares a stop."""
    return bool((cds.size - cds.phase) % 3) and [name.lower() for _, name in parse_transl_except(cds)] == ["term"]


def mark_incomplete_stop(cds: Feature, sequence_length: int) -> Feature:
    """Declare the one or two bases after the last whole codon as a stop. This replaces any `transl_except`."""
    exception = format_transl_except(cds, cds.size - (cds.size - cds.phase) % 3, "TERM", sequence_length)
    return replace(cds, qualifiers=(*_list_other_qualifiers(cds), ("transl_except", exception), _NOTE))


def update_incomplete_stop(cds: Feature, old: Feature, sequence: Sequence) -> Feature:
    """If `old` had an incomplete stop and its 3' end has moved, restate the qualifiers for `cds` or drop them."""
    ends = {
        (piece.strand, piece.end if piece.strand >= 0 else piece.start) for piece in (cds.pieces[-1], old.pieces[-1])
    }
    if len(ends) == 1 or not has_incomplete_stop(old):
        return cds
    if cds.get_bases(sequence)[cds.size - (cds.size - cds.phase) % 3 :].upper() in (b"T", b"TA"):
        return mark_incomplete_stop(cds, sequence.length)
    return replace(cds, qualifiers=_list_other_qualifiers(cds))


def _list_other_qualifiers(cds: Feature) -> Qualifiers:
    return tuple(pair for pair in cds.qualifiers if pair[0] != "transl_except" and pair != _NOTE)
