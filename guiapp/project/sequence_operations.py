"""Rotates, reverses or trims a sequence, or changes its topology. Each function returns the new project.

These functions read tracks, which can mean training a model, so the window calls them on the worker.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.editing.change_sets import EditError
from guiapp.editing.edits import Edit
from guiapp.genome.feature import Feature
from guiapp.genome.locus import Locus
from guiapp.genome.orientation import FILE_ORIENTATION, Orientation
from guiapp.genome.terminal_repeats import measure_terminal_repeat, move_to_circle
from guiapp.project.edit_relocation import anchor_project
from guiapp.project.edited_annotation import get_unedited
from guiapp.project.locus_tags import prepare_locus_tags
from guiapp.project.oriented_genome import OrientedAnnotation, orient_genome
from guiapp.project.project import Bookmark, Project
from guiapp.project.reorientation import reorient_project
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource
from guiapp.project.trimmed_genome import trim_genome
from guiapp.runtime.errors import InputError


def rotate_sequence(snapshot: Snapshot, seqid: str, position: int) -> Project:
    """Make the base at the 0-based `position` the first base of the circular sequence `seqid`."""
    check_rotatable(snapshot, seqid)
    if not 0 <= position < (length := snapshot.genome[seqid].length):
        raise EditError(f"Base {position + 1:,} lies outside {seqid}, which has {length:,} bases.")
    return _apply_step(snapshot, seqid, Orientation(position))


def rotate_to_feature(snapshot: Snapshot, feature: Feature) -> Project:
    """Make the 5' end of `feature` base 1. If `feature` is on the reverse strand, the sequence is reversed too."""
    check_rotatable(snapshot, feature.seqid)
    start, end, strand = feature.pieces[0]
    offset = (end if strand < 0 else start) % snapshot.genome[feature.seqid].length
    return _apply_step(snapshot, feature.seqid, Orientation(offset, strand < 0))


def reverse_complement_sequence(snapshot: Snapshot, seqid: str) -> Project:
    if not snapshot.genome[seqid].length:
        raise EditError(f"{seqid} has no bases to reverse.")
    return _apply_step(snapshot, seqid, Orientation(0, is_reversed=True))


def check_rotatable(snapshot: Snapshot, seqid: str) -> None:
    if not snapshot.genome[seqid].circular_length:
        raise EditError(f"{seqid} is linear, and a rotation would join its ends. If it is circular, tick Circular.")


def set_topology(snapshot: Snapshot, seqid: str, circular: bool) -> Project:
    """Make `seqid` circular or linear. Raises EditError if a feature crosses the origin of a linear result."""
    project, sequence = snapshot.project, snapshot.genome[seqid]
    if not circular:
        past_end = seqid, sequence.length, 2 * sequence.length
        annotations = map(get_unedited, snapshot.genome.annotations)
        is_annotated = any(len(annotation.features.find_overlapping(*past_end)) for annotation in annotations)
        if is_annotated or project.has_edit_across_origin(sequence):
            subject = "An annotated feature" if is_annotated else "A feature that you edited"
            is_rotated = project.orientations.get(seqid, FILE_ORIENTATION).offset != 0
            hint = " Rotate it to a position between features first." * is_rotated
            raise EditError(f"{subject} crosses the origin, so {seqid} must stay circular.{hint}")
    return replace(project, circular={**project.circular, seqid: circular})


def trim_terminal_repeat(snapshot: Snapshot, seqid: str) -> Project:
    """Remove the last copy of the bases that both ends of `seqid` have, and make it circular."""
    sequence = snapshot.genome[seqid]
    if seqid in snapshot.project.trimmed_repeats:
        raise EditError(f"The repeat at the end of {seqid} has already been trimmed.")
    if seqid in snapshot.project.orientations:
        raise EditError(f"{seqid} is rotated or reversed. Undo that first, then trim its repeat.")
    if not (repeat_length := measure_terminal_repeat(sequence)):
        raise EditError(f"{seqid} does not end with an exact copy of its first bases, so there is nothing to trim.")
    project, circle_length = prepare_locus_tags(snapshot).project, sequence.length - repeat_length

    def move_edit(edit: Edit) -> Edit:
        if edit.target.seqid != seqid or all(feature.end <= circle_length for feature in edit.features):
            return edit
        if any(feature.start >= circle_length for feature in edit.features):
            raise EditError(f"You edited a feature in the last {repeat_length:,} bases of {seqid}. Revert it first.")
        old, new = (feature and move_to_circle(feature, sequence, repeat_length) for feature in (edit.old, edit.new))
        return replace(edit, old=old, new=new, anchor=None)

    def move_bookmark(bookmark: Bookmark) -> Bookmark:
        locus = bookmark.locus
        if locus.seqid != seqid or locus.end <= circle_length:
            return bookmark
        start = locus.start % circle_length
        return Bookmark(bookmark.name, locus._replace(start=start, end=start + min(locus.length, circle_length)))

    trimmed = replace(
        project,
        trimmed_repeats={**project.trimmed_repeats, seqid: repeat_length},
        circular={**project.circular, seqid: True},
        edits=tuple(map(move_edit, project.edits)),
        bookmarks=tuple(map(move_bookmark, project.bookmarks)),
    )
    return anchor_project(trimmed, trim_genome(snapshot.genome, {seqid: repeat_length}))


def _apply_step(snapshot: Snapshot, seqid: str, step: Orientation) -> Project:
    """`step` is relative to the sequence as `snapshot` shows it."""
    if step == FILE_ORIENTATION:
        return snapshot.project
    snapshot = prepare_locus_tags(snapshot)  # Otherwise the predictions would be numbered again in their new order.
    genome, project = snapshot.genome, snapshot.project
    orientation = project.orientations.get(seqid, FILE_ORIENTATION).compose(step, genome[seqid].length)
    orientations = {**project.orientations, seqid: orientation}
    if orientation == FILE_ORIENTATION:
        del orientations[seqid]
    annotations = map(get_unedited, genome.annotations)
    loaded = (a.original if project.orientations and isinstance(a, OrientedAnnotation) else a for a in annotations)
    genes = _iter_genes_at(snapshot, seqid, step.offset)
    project = reorient_project(project, replace(genome, annotations=tuple(loaded)), orientations, genes)
    return anchor_project(project, orient_genome(genome, {seqid: step}))


def _iter_genes_at(snapshot: Snapshot, seqid: str, position: int) -> Iterator[Feature]:
    """Yield the features at `position` that may have a stop key in the project."""
    project = snapshot.project
    has_keys = any(key[0] == seqid for key in chain(project.reviewed, project.locus_tag_numbers))
    if not has_keys or not snapshot.genome[seqid].circular:
        return
    for source in snapshot.list_sources(FeatureSource):
        is_in_use = source.track.visible or project.locus_tag_numbers
        if not source.analysis or (isinstance(source.analysis, GeneAnalysis) and is_in_use):
            with suppress(InputError):  # A track that cannot be computed has no genes to move.
                yield from source.query(Locus(seqid, position, position + 1))
