"""Restates the partial end of a UTR as a note, because NCBI warns of a partial mark there."""

from collections.abc import Container, Iterator
from dataclasses import replace

from guiapp.genome.feature import Feature

_FIVE_PRIME, _THREE_PRIME = 0, -1  # Indices into `Feature.pieces`.
_NOTES = {_FIVE_PRIME: "5' UTR is incomplete", _THREE_PRIME: "3' UTR is incomplete"}


def unmark_partial_utrs(entries: list[Feature], gap_starts: Container[int], gap_ends: Container[int]) -> list[Feature]:
    """NCBI expects an mRNA to be partial only where its CDS ends, or at a gap or an end of the sequence."""
    for index in _NOTES:
        if mrnas := [entry for entry in entries if entry.kind == "mRNA" and _is_partial(entry, index)]:
            entries = list(_unmark_ends(entries, mrnas, index, gap_starts, gap_ends))
    return entries


def _unmark_ends(
    entries: list[Feature], mrnas: list[Feature], index: int, gap_starts: Container[int], gap_ends: Container[int]
) -> Iterator[Feature]:
    """`mrnas` are those of `entries` that are partial at the end `index`."""
    coding = {entry.get("protein_id"): entry for entry in entries if entry.kind == "CDS" and entry.get("protein_id")}

    def has_partial_utr(mrna: Feature) -> bool:
        cds, end = coding.get(mrna.get("protein_id")), _get_end(mrna, index)
        is_at_gap = end in (gap_ends if _is_left_end(mrna, index) else gap_starts)
        return cds is not None and not _is_partial(cds, index) and end != _get_end(cds, index) and not is_at_gap

    def get_key(entry: Feature) -> tuple[str, int]:
        return entry.get("locus_tag"), _get_end(entry, index)

    unmarked = {id(mrna): mrna for mrna in mrnas if has_partial_utr(mrna)}
    complete_keys = set(map(get_key, unmarked.values()))
    if complete_keys:  # A gene stays partial if any isoform that shares its end does.
        complete_keys -= {get_key(mrna) for mrna in mrnas if id(mrna) not in unmarked}
    for entry in entries:
        if id(entry) in unmarked:
            entry = _mark_complete(entry, index).with_qualifiers((*entry.qualifiers, ("note", _NOTES[index])))
        elif complete_keys and entry.kind == "gene" and get_key(entry) in complete_keys:
            entry = _mark_complete(entry, index)
        yield entry


def _mark_complete(entry: Feature, index: int) -> Feature:
    return replace(entry, partial5=False) if index == _FIVE_PRIME else replace(entry, partial3=False)


def _is_partial(entry: Feature, index: int) -> bool:
    return entry.partial5 if index == _FIVE_PRIME else entry.partial3


def _is_left_end(entry: Feature, index: int) -> bool:
    return (index == _FIVE_PRIME) == (entry.pieces[index].strand >= 0)


def _get_end(entry: Feature, index: int) -> int:
    piece = entry.pieces[index]
    return piece.start if _is_left_end(entry, index) else piece.end
