"""The Gene panel's edits. Each applies the core operations to a resolved gene, in that gene's own track."""

from dataclasses import replace

from guiapp.editing import gene_operations, structure
from guiapp.editing.change_sets import ChangeSet, EditError, replace_feature
from guiapp.editing.locations import check_pieces
from guiapp.formats.insdc.location import Location
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.project import editor
from guiapp.project.editor import EditResult
from guiapp.project.gene_edit_context import find_copy_source
from guiapp.project.gene_target import GeneTarget
from guiapp.project.snapshot import Snapshot


def accept_gene(snapshot: Snapshot, target: GeneTarget) -> EditResult:
    """Pin a prediction, so that it stays under any parameter values."""
    if not target.is_predicted:
        raise EditError(f"Only a predicted gene can be accepted. {target.source.title} does not follow the sliders.")
    if not target.gene:
        return _add_gene(snapshot, target, target.cds)
    if target.edit:
        return EditResult(snapshot.project, target.source.track.id, target.cds)
    return editor.edit_gene(
        snapshot, target.source.track.id, target.cds, lambda gene: replace_feature(gene.selected, gene.selected)
    )


def reject_gene(snapshot: Snapshot, target: GeneTarget) -> EditResult:
    """Remove the gene, or its selected isoform. An ORF that is not predicted stays so under any parameter values."""
    if target.gene:
        result = editor.edit_gene(snapshot, target.source.track.id, target.cds, gene_operations.delete_feature)
        return result._replace(selected=target.cds)  # The selection stays on it, so that it can be reverted.
    if target.is_removed or not target.is_predicted:
        raise EditError(f"This gene is not in {target.source.title}.")
    return _apply_changes(snapshot, target, ChangeSet(removed=(target.cds,)))


def create_gene(snapshot: Snapshot, target: GeneTarget, is_feature_selected: bool) -> EditResult:
    """Add an ORF, or a second gene from a start codon inside one. Copy a selected feature to another track."""
    source, cds = target.source, target.cds
    if not target.gene:
        return _add_gene(snapshot, target, cds)
    if is_feature_selected and (destination := find_copy_source(snapshot, source)):
        return editor.copy_to_track(snapshot, source.track.id, cds, destination.track.id)
    nested = target.codon and move_gene_start(cds, target.codon, target.sequence)
    if nested and nested.pieces != cds.pieces and translate_feature(nested, target.sequence).startswith("M"):
        return _add_gene(snapshot, target, nested)
    raise EditError(f"This gene is already in {source.title}.")


def revert_gene(snapshot: Snapshot, target: GeneTarget) -> EditResult:
    track_id = target.source.track.id
    original = target.edit.old if target.edit else None
    return EditResult(editor.revert_gene(snapshot, track_id, target.cds), track_id, original)


def start_at_codon(snapshot: Snapshot, target: GeneTarget) -> EditResult:
    if not (target.codon and (moved := move_gene_start(target.cds, target.codon, target.sequence))):
        raise EditError("Click the new start on the six frames, in the frame of the first exon.")
    return move_gene(snapshot, target, moved)


def move_gene(snapshot: Snapshot, target: GeneTarget, moved: Feature) -> EditResult:
    """Give the CDS the location of `moved`. A gene that is not in the track is added."""
    if not target.gene:
        return _add_gene(snapshot, target, moved)
    if moved == target.cds:
        return EditResult(snapshot.project, target.source.track.id, target.cds)
    location = Location(moved.pieces, moved.partial5, moved.partial3, is_exact=True)
    return editor.edit_gene(
        snapshot, target.source.track.id, target.cds, lambda gene: structure.set_location(gene, location)
    )


def move_gene_start(cds: Feature, codon: Locus, sequence: Sequence) -> Feature | None:
    """Return `cds` starting at `codon`, or None unless that is in the first exon's frame and before its end."""
    start, end, strand = cds.pieces[0]
    length = end - codon.start if strand > 0 else codon.end - start
    length = length % sequence.length if sequence.circular else length
    first_exon = Piece(end - length, end, 1) if strand > 0 else Piece(start, start + length, -1)
    moved = replace(cds, pieces=(first_exon, *cds.pieces[1:]), phase=0, partial5=False)
    is_in_frame = (end - start - cds.phase - length) % 3 == 0 or (not cds.partial3 and moved.size % 3 == 0)
    if codon.strand != strand or length < 3 or moved.size <= 3 or not is_in_frame:
        return None
    return replace(moved, pieces=check_pieces(moved.pieces, sequence))


def _add_gene(snapshot: Snapshot, target: GeneTarget, cds: Feature) -> EditResult:
    """Add `cds` as a new gene or, if the user removed the gene, restore that with the location of `cds`."""
    track_id = target.source.track.id
    if not target.is_removed:
        if cds.kind != "CDS":
            raise EditError(f"This {cds.kind} is no longer in {target.source.title}.")
        qualifiers = tuple(pair for pair in cds.qualifiers if pair[0] == "transl_table")
        return editor.create_feature(snapshot, track_id, replace(cds, qualifiers=qualifiers, score=None))
    if target.is_predicted and not target.cds.get("Parent"):
        return _apply_changes(snapshot, target, replace_feature(target.cds, cds))
    if cds != target.cds:
        raise EditError("You deleted this gene. Revert it first.")
    return revert_gene(snapshot, target)


def _apply_changes(snapshot: Snapshot, target: GeneTarget, changes: ChangeSet) -> EditResult:
    return editor.apply_changes(editor.prepare_source(snapshot, target.source.track.id), changes)
