"""Keeps edits and bookmarks on their bases when a sequence file changes."""

import re
from contextlib import suppress
from dataclasses import replace

from guiapp.editing.anchors import AnchorLocator, PositionMap, build_anchor, compute_checksum, is_unchanged
from guiapp.editing.edits import Edit, UnappliedEdit, contains_feature
from guiapp.editing.validation.bases import validate_cds
from guiapp.formats.clip import POSITIONAL_QUALIFIERS
from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import get_feature_locus, is_within_genome
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.sequence import Sequence
from guiapp.project.project import Bookmark, Project
from guiapp.runtime.errors import InputError

_MAX_UNANCHORED_OFFSET = 1000
_MAX_FALSE_MATCH_PROBABILITY = 0.01
_START_AND_STOP_PROBABILITY = (3 / 64) ** 2
_SENSE_CODON_PROBABILITY = 0.98  # In GC-rich DNA, where chance ORFs are longest.
_POSITION = re.compile(r"[A-Za-z]\w*\.\d+:[<>\d.^]+|(\d{1,12})")  # A range on another record is not captured.


def anchor_project(project: Project, genome: Genome) -> Project:
    """Give each edit and bookmark without an anchor one that describes `genome`."""

    def anchor_edit(edit: Edit) -> Edit:
        positions = [position for feature in edit.features for position in _list_boundaries(feature)]
        return replace(edit, anchor=build_anchor(genome[edit.target.seqid], positions, edit.new))

    def anchor_bookmark(bookmark: Bookmark) -> Bookmark:
        seqid, start, end, _ = bookmark.locus
        return replace(bookmark, anchor=build_anchor(genome[seqid], (start, end)))

    with suppress(InputError):  # Bases are unreadable if the file has changed on disk or was never given.
        return replace(
            project,
            edits=tuple(edit if edit.anchor else anchor_edit(edit) for edit in project.edits),
            bookmarks=tuple(mark if mark.anchor else anchor_bookmark(mark) for mark in project.bookmarks),
        )
    return project


def relocate_edits(project: Project, genome: Genome, sequences_changed: bool) -> tuple[Project, int]:
    """Move edits and bookmarks to where their bases now are. Also returns the number of edits that moved.

    An edit whose bases are not found becomes an unapplied edit, and returns once they are found again.
    `sequences_changed` matters only for edits without an anchor, as in project format 1.
    """
    retried = [item for item in project.unapplied_edits if item.reason == "sequence" and item.edit.anchor]
    relocator = _Relocator(project, genome, [*project.edits, *(item.edit for item in retried)])
    edits, unapplied_edits, moved_count = [], list(project.unapplied_edits), 0
    for edit in project.edits:
        if relocated := relocator.relocate_edit(edit, sequences_changed):
            edits.append(relocated)
            moved_count += relocated != edit
        else:
            unapplied_edits.append(UnappliedEdit(edit, "sequence"))
    edited_keys = set(map(project.get_edit_key, edits))
    for item in retried:
        relocated = relocator.relocate_edit(item.edit, sequences_changed)
        if relocated and project.get_edit_key(relocated) not in edited_keys:
            edits.append(relocated)
            unapplied_edits.remove(item)
    bookmarks = tuple(map(relocator.relocate_bookmark, project.bookmarks))
    project = replace(project, edits=tuple(edits), unapplied_edits=tuple(unapplied_edits))
    return replace(project, bookmarks=bookmarks), moved_count


class _Relocator:
    def __init__(self, project: Project, genome: Genome, edits: list[Edit]) -> None:
        self._genome = genome
        annotations = {annotation.name: annotation.features for annotation in genome.annotations}
        tracks = project.with_genome_tracks(genome).annotation_tracks
        self._file_features = {track.id: annotations[track.source_name] for track in tracks}
        anchors = [(edit.target.seqid, edit.anchor) for edit in edits]
        anchors += [(bookmark.locus.seqid, bookmark.anchor) for bookmark in project.bookmarks]
        self._has_bases = bool(genome.sequences) and has_bases(genome.first)
        self._displaced = {
            (seqid, anchor)
            for seqid, anchor in anchors
            if anchor and self._has_bases
            if seqid not in genome.sequences or not is_unchanged(anchor, genome[seqid])
        }
        self._locator = AnchorLocator(genome, self._displaced)

    def relocate_edit(self, edit: Edit, sequences_changed: bool) -> Edit | None:
        """Return the edit at its current position, or None if it has none."""
        seqid, anchor = edit.target.seqid, edit.anchor
        if self._is_in_file(edit) or not self._has_bases or not (anchor or sequences_changed):
            return edit if all(map(self._is_valid, edit.features)) else None
        if anchor is None:
            position_map = self._locate_without_anchor(edit)
        elif (seqid, anchor) in self._displaced:
            starts = {piece.start for feature in edit.features for piece in feature.pieces}
            position_map = self._locator.locate(seqid, anchor, starts)
            if position_map and not position_map.offsets.keys() >= set(_list_boundaries(edit.target)):
                return None
        else:
            position_map = PositionMap(self._genome[seqid], {0: 0})
        if position_map is None:
            return None
        old, new = (feature and _move_feature(feature, position_map) for feature in (edit.old, edit.new))
        moved = Edit(edit.track_id, old, new)
        if not all(map(self._is_valid, moved.features)):
            return None
        sequence = position_map.sequence
        if anchor and new and new.kind == "CDS" and compute_checksum(new, sequence) != anchor.checksum:
            # The change lies inside the gene. The file's row is trusted; otherwise the gene must be intact.
            has_file_location = old and old.pieces == new.pieces and self._is_in_file(moved)
            if not has_file_location and any(validate_cds(new, sequence)):
                return None
        return moved

    def relocate_bookmark(self, bookmark: Bookmark) -> Bookmark:
        """A bookmark whose bases are not found keeps its coordinates."""
        seqid, start, end, strand = bookmark.locus
        if not bookmark.anchor or (seqid, bookmark.anchor) not in self._displaced:
            return bookmark
        if not (position_map := self._locator.locate(seqid, bookmark.anchor, {start})):
            return bookmark
        moved = _move_feature(Feature(seqid, "", (Piece(start, end, strand),)), position_map)
        return Bookmark(bookmark.name, get_feature_locus(moved)) if self._is_valid(moved) else bookmark

    def _is_in_file(self, edit: Edit) -> bool:
        """Whether the edit changes a row that its annotation file still holds, and so belongs at that row."""
        features = self._file_features.get(edit.track_id)
        return bool(edit.old and features and contains_feature(features, edit.old))

    def _is_valid(self, feature: Feature) -> bool:
        is_ordered = all(piece.start <= piece.end for piece in feature.pieces)
        return is_ordered and is_within_genome(get_feature_locus(feature), self._genome)

    def _locate_without_anchor(self, edit: Edit) -> PositionMap | None:
        """Use the nearest offset at which the file has the same row, or else the CDS is an intact gene."""
        if not (sequence := self._genome.sequences.get(edit.target.seqid)):
            return None
        features = self._file_features.get(edit.track_id)
        offset = _find_row_offset(edit.old, features, sequence) if edit.old and features else None
        if offset is None:
            offset = _find_intact_gene_offset(edit.target, sequence)
        return None if offset is None else PositionMap(sequence, {0: offset})


def _find_row_offset(feature: Feature, features: Features, sequence: Sequence) -> int | None:
    start, radius = feature.start, _MAX_UNANCHORED_OFFSET
    nearby = features.start[features.find_overlapping(feature.seqid, start - radius, start + radius)]
    for offset in sorted(set((nearby - start).tolist()), key=abs):
        if contains_feature(features, _move_feature(feature, PositionMap(sequence, {0: offset}))):
            return int(offset)
    return None


def _find_intact_gene_offset(gene: Feature, sequence: Sequence) -> int | None:
    """The search radius shrinks with the gene's length, so that a chance ORF is unlikely to match."""
    if gene.kind != "CDS":
        return None
    orf_probability = _START_AND_STOP_PROBABILITY * _SENSE_CODON_PROBABILITY ** min(gene.size // 3, 1000)
    radius = int(min(_MAX_FALSE_MATCH_PROBABILITY / 2 / orf_probability, _MAX_UNANCHORED_OFFSET))
    radius *= not (gene.partial5 or gene.partial3)
    code, stop_start = get_feature_code(gene, sequence), gene.end - 3 if gene.strand > 0 else gene.start
    for offset in sorted(range(-radius, radius + 1), key=abs):
        stop = Feature(gene.seqid, "", (Piece(stop_start + offset, stop_start + offset + 3, gene.strand),))
        if gene.partial3 or is_stop(stop.get_bases(sequence), code):
            moved = _move_feature(gene, PositionMap(sequence, {0: offset}))
            if not any(validate_cds(moved, sequence)):
                return offset
    return None


def _list_boundaries(feature: Feature) -> list[int]:
    return [position for start, end, _ in feature.pieces for position in (start, end)]


def _move_feature(feature: Feature, position_map: PositionMap) -> Feature:
    """Also moves the 1-based positions in qualifiers such as `transl_except`."""
    sequence, map_position = position_map.sequence, position_map.map_position
    offset = map_position(feature.start) // sequence.length * sequence.length if sequence.circular else 0
    pieces = tuple(
        Piece(map_position(start) - offset, map_position(end) - offset, strand) for start, end, strand in feature.pieces
    )
    if pieces == feature.pieces and feature.seqid == sequence.name:
        return feature

    def move_number(match: re.Match[str]) -> str:
        return str(map_position(int(match[1]) - 1) % sequence.length + 1) if match[1] else match[0]

    qualifiers = tuple(
        (key, _POSITION.sub(move_number, value) if key in POSITIONAL_QUALIFIERS else value)
        for key, value in feature.qualifiers
    )
    return replace(feature, seqid=sequence.name, pieces=pieces, qualifiers=qualifiers)
