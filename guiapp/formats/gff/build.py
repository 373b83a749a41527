"""Builds features from grouped rows."""

from dataclasses import replace

import numpy as np

from guiapp.formats.gff.rows import Rows
from guiapp.formats.insdc.location import LOCATION_KEY, format_marked_pieces
from guiapp.formats.parsed_file import CdsAmbiguities
from guiapp.genome.columns import argsort_pairs, expand_ranges
from guiapp.genome.features import Features
from guiapp.runtime.arrays import BoolArray, Ints


def build_features(rows: Rows, pieces: Ints, leaders: Ints, circular: set[str]) -> tuple[Features, CdsAmbiguities]:
    """Make row `pieces[i]` a piece of the feature that row `leaders[i]` describes. Sorts both in place."""
    order = _argsort_pieces(rows, pieces, leaders)
    pieces[:], leaders[:] = pieces[order], leaders[order]
    del order
    offsets = np.flatnonzero(np.diff(leaders, prepend=-1, append=-1))
    heads, first, last = leaders[offsets[:-1]], pieces[offsets[:-1]], pieces[offsets[1:] - 1]

    def flag_any_piece(flags: BoolArray) -> BoolArray:
        is_flagged = np.zeros(len(heads), bool)  # Few pieces are flagged, so this is faster than `reduceat`.
        is_flagged[offsets.searchsorted(np.flatnonzero(flags.take(pieces)), "right") - 1] = True
        return is_flagged

    is_reverse = rows.strand < 0
    open5, open3 = np.where(is_reverse, [rows.open_right, rows.open_left], [rows.open_left, rows.open_right])
    is_piece = np.zeros(len(rows.start), bool)
    is_piece[pieces] = True  # The row of a transcript that has exons is not.
    partial5 = open5[first] | (open5 & ~is_piece)[heads] | flag_any_piece(rows.lacks_start)
    partial3 = open3[last] | (open3 & ~is_piece)[heads] | flag_any_piece(rows.lacks_stop)
    # Across an origin, the first piece by position is not the 5' end, so a mark on any piece counts.
    is_circular = rows.seqid.is_in(*circular)[heads]
    partial5 |= is_circular & flag_any_piece(open5)
    partial3 |= is_circular & flag_any_piece(open3)
    features = Features(
        seqid=rows.seqid.take(heads),
        kind=rows.kind.take(heads),
        source=rows.source.take(heads),
        phase=np.maximum(rows.phase[first], 0),
        partial5=partial5,
        partial3=partial3,
        score=rows.score[heads],
        attributes=rows.attributes.take(heads),
        piece_count=np.diff(offsets),
        piece_start=rows.start[pieces],
        piece_end=rows.end[pieces],
        piece_strand=rows.strand[pieces],
        id=np.full(len(heads), -1, np.int32),
        parent=np.full(len(heads), -1, np.int32),
    )
    is_cds = features.kind.is_in("CDS")
    lacks_phase = is_cds & partial5 & (rows.phase[first] < 0)
    ends_in_frame = lacks_phase & ~partial3
    features.phase[ends_in_frame] = features.take(ends_in_frame).size % 3
    ambiguities = CdsAmbiguities(
        may_lack_start=np.flatnonzero(flag_any_piece(rows.may_lack_start) & ~partial5),
        may_lack_stop=np.flatnonzero(flag_any_piece(rows.may_lack_stop) & ~partial3),
        lacks_phase=np.flatnonzero(lacks_phase & partial3),
        piece_phases=_find_phase_conflicts(features, rows.phase[pieces], is_cds & ~lacks_phase),
        piece_attributes=replace(rows.attributes, hashes={}).take(pieces),
    )
    return _add_inner_partial_ends(features, open5[pieces], open3[pieces], ~is_circular), ambiguities


def _argsort_pieces(rows: Rows, pieces: Ints, leaders: Ints) -> Ints:
    """Order the features by sequence and start, so that they need no sorted copy, and their pieces 5' to 3'."""
    keeps_order = np.zeros(len(rows.start), bool)
    keeps_order[leaders[rows.keeps_order[pieces]]] = True
    ranks = np.where(rows.strand[pieces] < 0, -rows.end[pieces], rows.start[pieces])
    ranks = np.where(keeps_order[leaders], pieces, ranks)
    min_start = np.full(len(rows.start), np.iinfo(np.int64).max)
    np.minimum.at(min_start, leaders, rows.start[pieces])
    order = argsort_pairs(leaders, ranks)
    return order[argsort_pairs(rows.seqid.index[leaders[order]], min_start[leaders[order]])]


def _find_phase_conflicts(features: Features, phases: Ints, is_checked: BoolArray) -> dict[int, list[int]]:
    """Return the stated `phases` of each feature in which one does not follow from the piece before it."""
    offsets = features.piece_offsets
    rows = np.flatnonzero(is_checked & (features.piece_count > 1))
    later = expand_ranges(offsets[rows] + 1, offsets[rows + 1])
    expected = (phases[later - 1] - (features.piece_end[later - 1] - features.piece_start[later - 1])) % 3
    conflicts = later[(phases[later] >= 0) & (phases[later - 1] >= 0) & (phases[later] != expected)]
    rows = np.unique(offsets.searchsorted(conflicts, "right") - 1)
    return {row: phases[offsets[row] : offsets[row + 1]].tolist() for row in rows.tolist()}


def _add_inner_partial_ends(features: Features, open5: BoolArray, open3: BoolArray, is_checked: BoolArray) -> Features:
    """Store the location of each feature that is partial between two pieces, as at a gap in the assembly.

    `open5` and `open3` flag the pieces.
    """
    offsets, rows = features.piece_offsets, np.empty(0, np.int64)
    for flags, outer, is_partial in (
        (open5, offsets[:-1], features.partial5),
        (open3, offsets[1:] - 1, features.partial3),
    ):
        if flags.any():
            flags[outer] = False
            rows = np.union1d(rows, np.flatnonzero(np.logical_or.reduceat(flags, offsets[:-1]) & is_checked))
        flags[outer] = is_partial
    qualifiers = {}
    for row in rows.tolist():
        feature, span = features[row], slice(offsets[row], offsets[row + 1])
        if not feature.get(LOCATION_KEY):
            marked = zip(feature.pieces, open5[span].tolist(), open3[span].tolist(), strict=True)
            location = format_marked_pieces(list(marked))
            qualifiers[row] = (*(pair for pair in feature.qualifiers if pair[0] != "partial"), (LOCATION_KEY, location))
    return features.with_qualifiers(qualifiers)
