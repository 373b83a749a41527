"""Applies recorded edits to any subset of a track's features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guiapp.editing.edits import Edit, find_equal_rows
from guiapp.genome.columns import StringColumn
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.hierarchy import PART, get_rank
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.genome.protein import get_spliced_offset
from guiapp.genome.qualifier_search import hash_values
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint

_RANK_COUNT = PART + 1
_NONCODING_KINDS = frozenset({"gene", "mRNA", *TRANSCRIPT_PARTS})


def apply_edits(
    genome: Genome,
    features: Features,
    edits: Sequence[Edit],
    is_predicted: bool,
    locus: Locus | None = None,
    row_cache: dict[Edit, list[int]] | None = None,
) -> Features:
    """Return the edited features that overlap `locus`, given the unedited ones. None is the whole genome.

    `row_cache` keeps the rows that each edit matches, between calls with the same `features`.
    """
    if locus:
        # An edit can suppress a prediction that reaches into `locus` without reaching into it itself.
        start, end = locus.start, locus.end
        if is_predicted:
            start, end = int(features.start.min(initial=start)), int(features.end.max(initial=end))
        edits = select_edits(genome, edits, Locus(locus.seqid, start, end))
    if not edits:
        return features
    row_cache = {} if row_cache is None else row_cache
    removed_rows, replaced_rows, additions = set[int](), list[int | None](), list[Edit]()
    for index, edit in enumerate(edits):
        if not index % 64:
            checkpoint()
        if (rows := row_cache.get(edit)) is None:
            rows = row_cache[edit] = _find_matching_rows(genome, features, edit, is_predicted)
        if not is_predicted:  # Of several equal rows, each edit replaces one.
            rows = [row for row in rows if row not in removed_rows][:1]
        removed_rows.update(rows)
        if edit.new:
            replaced_rows.append(rows[0] if rows and not is_predicted else None)
            additions.append(edit)
    is_kept = np.ones(len(features), bool)
    is_kept[list(removed_rows)] = False
    if is_predicted and removed_rows and "mRNA" in features.kind.names:
        is_kept &= ~_flag_same_genes(features, list(removed_rows))
    # The ids carry the order through the sort. Afterwards they are void, so that links are inferred again.
    added, attributes = [edit.new for edit in additions if edit.new], [edit.new_attributes for edit in additions]
    new_rows = Features.from_features(
        added, ids=_order_rows(added, replaced_rows, len(features)), attributes=attributes
    )
    order_column = np.append(_RANK_COUNT * np.flatnonzero(is_kept), new_rows.id)
    void_ids = np.full(len(added), -1, np.int32)
    stacked = Features.stack(
        [_compact_attributes(features.take(is_kept)), replace(new_rows, id=void_ids, parent=void_ids)]
    )
    return select_overlapping(
        genome, stacked.take(np.lexsort((order_column, stacked.start, stacked.seqid.index))), locus
    )


def _flag_same_genes(features: Features, rows: list[int]) -> BoolArray:
    """Flag every row of the predicted genes that `rows` belong to. An edit replaces such a gene as a whole."""
    names = hash_values(features.attributes, "locus_tag") ^ hash_values(features.attributes, "gene_id")
    keys = names + features.seqid.index
    return np.isin(keys, keys[rows]) & (names != 0)


def _order_rows(added: list[Feature], replaced_rows: list[int | None], row_count: int) -> list[int]:
    """Return sort keys that keep a gene ahead of its transcript and CDS among the features with one start.

    A replacement takes the position of the row that it replaces. A new row goes last, or before a replaced child.
    """
    ranks = {kind: get_rank(kind) for kind in {feature.kind for feature in added}}
    new_parents = {
        (f.seqid, f.start) for f, row in zip(added, replaced_rows, strict=True) if row is None and ranks[f.kind] < PART
    }
    child_rows: dict[tuple[str, int], int] = {}
    for feature, row in zip(added, replaced_rows, strict=True) if new_parents else ():
        if row is not None and feature.kind == "CDS" and (key := (feature.seqid, feature.start)) in new_parents:
            child_rows[key] = min(row, child_rows.get(key, row))
    keys = []
    for feature, row in zip(added, replaced_rows, strict=True):
        if row is None:
            is_parent = child_rows and ranks[feature.kind] < PART
            row = child_rows.get((feature.seqid, feature.start), row_count) if is_parent else row_count
        keys.append(_RANK_COUNT * row + ranks[feature.kind])
    return keys


def is_same_gene(cds: Feature, other: Feature, circular_length: int = 0) -> bool:
    """Whether two CDS are versions of one gene: they share codons or, if either is spliced, bases of one strand."""
    if (cds.seqid, cds.strand) != (other.seqid, other.strand):
        return False
    for offset in {-circular_length, 0, circular_length}:
        for start, end, _ in other.pieces:
            for shared in cds.clip_pieces(start + offset, end + offset):
                frame = get_spliced_offset(cds, shared.start) - cds.phase
                other_frame = get_spliced_offset(other, shared.start - offset) - other.phase
                if (frame - other_frame) % 3 == 0 or _is_spliced(cds) or _is_spliced(other):
                    return True
    return False


def _is_spliced(cds: Feature) -> bool:
    return len(cds.pieces) > 1 and not cds.get("ribosomal_slippage")


def select_edits(genome: Genome, edits: Sequence[Edit], locus: Locus) -> list[Edit]:
    """Return the edits whose old or new feature may overlap `locus`."""
    start, end, length = locus.start, locus.end, genome[locus.seqid].circular_length
    return [
        edit
        for edit in edits
        for seqid, left, right in [edit.span]
        if seqid == locus.seqid
        and ((left < end and right > start) or (length and (right - length > start or left + length < end)))
    ]


def _find_matching_rows(genome: Genome, features: Features, edit: Edit, is_predicted: bool) -> list[int]:
    if is_predicted:
        return _find_suppressed_rows(genome, features, edit)
    return find_equal_rows(features, edit.old) if edit.old else []


def _find_suppressed_rows(genome: Genome, features: Features, edit: Edit) -> list[int]:
    """Return the predictions that `edit` replaces: those with its old stop, and other versions of its new CDS."""
    rows: list[int] = []
    length = genome[edit.target.seqid].circular_length
    for feature in edit.features:
        nearby = features.find_overlapping(feature.seqid, feature.start, feature.end, length)
        nearby = nearby[features.strand[nearby] == feature.strand]
        stops = (features.start if feature.strand < 0 else features.end)[nearby] - get_stop_key(feature)[2]
        has_same_stop = (stops % length if length else stops) == 0
        rows += [row for row in nearby[has_same_stop].tolist() if features.kind[row] == feature.kind]
        if feature is edit.new and feature.kind == "CDS":
            others = (row for row in nearby[~has_same_stop].tolist() if features.kind[row] not in _NONCODING_KINDS)
            rows += [row for row in others if is_same_gene(feature, features[row], length)]
    return rows


def _compact_attributes(features: Features) -> Features:
    """Detach a small subset from the whole file's text buffer, which `stack` would copy on every repaint."""
    column = features.attributes
    is_small = 2000 * len(features) < len(column.buffer)
    return replace(features, attributes=StringColumn.from_strings(column.tolist())) if is_small else features
