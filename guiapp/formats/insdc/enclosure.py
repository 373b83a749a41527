"""Makes the ends of a gene or mRNA, and their partial marks, agree with those of its children."""

from dataclasses import replace
from operator import attrgetter

from guiapp.genome.feature import Feature, Piece

_START, _END = range(2)  # Indices into a `Piece`.
_get_location = attrgetter("pieces", "partial5", "partial3")


def enclose_children(parent: Feature, children: list[Feature], requires_utr: bool = False) -> Feature:
    """Extend `parent` over `children`, and make it partial where the outermost child is. A gene then ends there too.

    With `requires_utr`, it is also partial where it ends with a child: an mRNA without a UTR is incomplete.
    """
    if not children:
        return parent
    if len({piece.strand for feature in (parent, *children) for piece in feature.pieces}) > 1:
        return _enclose_trans_spliced(parent, children[0])
    if not requires_utr and len(children) == 1 and _get_location(children[0]) == _get_location(parent):
        return parent
    pieces, partial_marks = list(parent.pieces), []
    for index, is_partial in ((0, parent.partial5), (-1, parent.partial3)):
        start, end, strand = pieces[index]
        edge, outward = (_START, -1) if (index == 0) == (strand >= 0) else (_END, 1)
        # A position times `outward` increases away from the feature.
        own_end = outward * pieces[index][edge]
        child_ends = [(outward * c.pieces[index][edge], c.partial3 if index else c.partial5) for c in children]
        child_end, is_child_partial = max(child_ends)
        if child_end > own_end or (is_child_partial and parent.kind == "gene" and len(pieces) == 1):
            pieces[index] = Piece(-child_end, end, strand) if edge == _START else Piece(start, child_end, strand)
        partial_marks.append(is_partial or is_child_partial or (requires_utr and child_end >= own_end))
    return parent.with_location(pieces, parent.phase, *partial_marks)


def _enclose_trans_spliced(parent: Feature, child: Feature) -> Feature:
    """Pieces on both strands have no outermost end, so a parent that only spans them takes those of `child`."""
    pieces = child.pieces if len(parent.pieces) == 1 and len(child.pieces) > 1 else parent.pieces
    qualifiers = parent.qualifiers
    if child.get("trans_splicing") and not parent.get("trans_splicing"):
        qualifiers += (("trans_splicing", "true"),)
    return replace(parent, pieces=pieces, partial5=child.partial5, partial3=child.partial3, qualifiers=qualifiers)
