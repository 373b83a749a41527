"""Applies edit operations to the tracks of a snapshot. The window and the API both edit through here.

These functions read tracks, which can mean training a model, so the window calls them on the worker.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.editing import gene_operations
from guiapp.editing.change_sets import ChangeSet, EditError, pin_rows, replace_feature
from guiapp.editing.consistency import with_qualifier, without_qualifiers
from guiapp.editing.edits import Edit, group_edits
from guiapp.editing.gene import Gene, Transcript
from guiapp.editing.overlay import is_same_gene
from guiapp.formats.export_hierarchy import format_locus_tag
from guiapp.genome.feature import ORF_KIND, Feature, get_stop_key
from guiapp.genome.locus import count_shared_bases, get_feature_locus
from guiapp.project.locus_tags import allocate_locus_tag, prepare_locus_tags
from guiapp.project.project import Project
from guiapp.project.snapshot import Snapshot
from guiapp.project.tag_numbers import get_stem, scan_edits
from guiapp.project.track_sources import AnnotationSource, FeatureSource, PredictionSource
from guiapp.project.whole_annotation import find_fragments


class EditResult(NamedTuple):
    project: Project
    track_id: str
    selected: Feature | None  # The edited feature as it now is.


def get_working_source(snapshot: Snapshot) -> FeatureSource:
    """Return the track that the user chose or else the first annotation file's or else the predicted genes."""
    sources = snapshot.list_sources(FeatureSource)
    by_name = {source.track.source_name: source for source in snapshot.list_sources(AnnotationSource)}
    candidates = [
        *(source for source in sources if source.track.id == snapshot.project.working_track_id),
        *(by_name[annotation.name] for annotation in snapshot.genome.annotations),
        *(source for source in sources if isinstance(source.analysis, GeneAnalysis)),
    ]
    if not candidates:
        raise EditError("There is no track to edit. Open an annotation, or add the track of predicted genes.")
    return candidates[0]


def get_feature_source(snapshot: Snapshot, track_id: str) -> FeatureSource:
    for source in snapshot.list_sources(FeatureSource):
        if source.track.id == track_id:
            return source
    raise EditError(f"There is no feature track named {track_id!r}.")


def prepare_source(snapshot: Snapshot, track_id: str) -> FeatureSource:
    """Return the track to edit, with the locus tags of its predictions stored."""
    return get_feature_source(prepare_locus_tags(snapshot, track_id), track_id)


def edit_gene(
    snapshot: Snapshot, track_id: str, feature: Feature, operation: Callable[[Gene], ChangeSet]
) -> EditResult:
    """Apply `operation` to the gene of `feature`."""
    source = prepare_source(snapshot, track_id)
    return apply_changes(source, operation(source.get_gene(feature)))


def edit_gene_with_tag(
    snapshot: Snapshot, track_id: str, feature: Feature, operation: Callable[[Gene, str], ChangeSet]
) -> EditResult:
    """Apply an `operation` that may create a gene, and so takes an unused locus tag."""
    source = prepare_source(snapshot, track_id)
    return apply_changes(source, operation(source.get_gene(feature), allocate_locus_tag(source)))


def create_feature(snapshot: Snapshot, track_id: str, feature: Feature) -> EditResult:
    """Add `feature`. The predictions that it overlaps stay, so that two CDS can share a stop codon."""
    source = prepare_source(snapshot, track_id)
    sequence, tag = source.genome[feature.seqid], allocate_locus_tag(source)
    if feature.kind == "CDS" and not feature.get("transl_table"):
        code = source.get_genetic_code(get_feature_locus(feature))
        feature = with_qualifier(feature, "transl_table", str(code) if code else None)
    return apply_changes(source, gene_operations.create_feature(feature, sequence, tag), keep_neighbours=True)


def duplicate_feature(snapshot: Snapshot, track_id: str, feature: Feature) -> EditResult:
    source = prepare_source(snapshot, track_id)
    changes = gene_operations.duplicate_feature(source.get_gene(feature), allocate_locus_tag(source))
    return apply_changes(source, changes, keep_neighbours=True)


def merge_genes(snapshot: Snapshot, track_id: str, feature: Feature, other: Feature) -> EditResult:
    source = prepare_source(snapshot, track_id)
    return apply_changes(source, gene_operations.merge_genes(source.get_gene(feature), source.get_gene(other)))


def copy_to_track(
    snapshot: Snapshot, track_id: str, feature: Feature, target_id: str, only_start: bool = False
) -> EditResult:
    """Copy a gene, or only its start, onto its counterpart in the track `target_id`, or else as a new gene."""
    if track_id == target_id:
        raise EditError("The feature is already in that track. Select one in another track to copy it.")
    snapshot = prepare_locus_tags(snapshot, target_id)
    source, target = get_feature_source(snapshot, track_id), get_feature_source(snapshot, target_id)
    gene = source.get_gene(feature)
    is_joined_gene = feature.kind == "CDS" and source.analysis and source.analysis.completes_annotation
    if is_joined_gene and not only_start and (fragments := _list_unedited_fragments(target, feature)):
        return _replace_fragments(target, fragments, feature)
    if feature.kind == ORF_KIND:  # Copying a coding region accepts it as a gene.
        accepted = replace(without_qualifiers(gene.selected, "Name", "frame"), kind="CDS")
        gene = Gene(gene.sequence, accepted, transcripts=(Transcript(None, accepted),))
    cds = gene.transcript.cds if gene.transcript else None
    counterparts = find_counterparts(target, cds) if cds else []
    counterpart = target.get_gene(counterparts[0]) if counterparts else None
    if not only_start:
        tag = _find_exported_tag(target, feature) or allocate_locus_tag(target)
        return apply_changes(target, gene_operations.copy_gene(gene, counterpart, tag))
    if not counterpart:
        raise EditError(f"{target.title} has no gene in this frame to take the start. Copy the whole gene instead.")
    return apply_changes(target, gene_operations.copy_start(gene, counterpart))


def _list_unedited_fragments(target: FeatureSource, cds: Feature) -> list[Feature]:
    """Return the predictions that the joined gene `cds` replaces, or none if the user has edited one of them."""
    if not isinstance(target.analysis, GeneAnalysis):
        return []
    nearby = target.query(get_feature_locus(cds))
    fragments = [nearby[row] for row in find_fragments(nearby, cds, target.genome[cds.seqid].circular_length)]
    return [] if any(edit.new in fragments for edit in target.edits) else fragments


def _replace_fragments(target: FeatureSource, fragments: list[Feature], cds: Feature) -> EditResult:
    """The joined gene keeps its own names, which come from the whole protein, and takes the first fragment's tag."""
    first, *others = fragments
    joined = with_qualifier(cds, "locus_tag", first.get("locus_tag") or None)
    result, length = apply_changes(target, replace_feature(first, joined)), target.genome[cds.seqid].circular_length
    # The edit itself suppresses the fragments that share its stop codon or its frame.
    remaining = (f for f in others if get_stop_key(f) != get_stop_key(cds) and not is_same_gene(cds, f, length))
    return result._replace(project=result.project.apply_changes(target.track, ChangeSet(removed=tuple(remaining))))


def _find_exported_tag(target: FeatureSource, feature: Feature) -> str:
    """Return the tag that a whole annotation gave the RNA gene `feature`, if a copy in `target` can keep it."""
    project = target.project
    number = project.locus_tag_numbers.get(get_stop_key(feature))
    if not (number and feature.kind not in ("CDS", ORF_KIND) and isinstance(target.analysis, GeneAnalysis)):
        return ""
    is_used = number in scan_edits(project.edits).numbers.get(get_stem(project.locus_tag_prefix), ())
    return "" if is_used else format_locus_tag(project.locus_tag_prefix, number)


def find_counterparts(source: FeatureSource, cds: Feature) -> list[Feature]:
    """Return the track's versions of the gene `cds`, the most similar first."""
    length = source.genome[cds.seqid].circular_length

    def rank_similarity(other: Feature) -> tuple[bool, int]:
        return get_stop_key(other) != get_stop_key(cds), other.size - 2 * count_shared_bases(cds, other)

    nearby = source.query(get_feature_locus(cds)).select_kind("CDS")
    return sorted((other for other in nearby if is_same_gene(cds, other, length)), key=rank_similarity)


def revert_gene(snapshot: Snapshot, track_id: str, feature: Feature) -> Project:
    """Discard the edits of the gene that `feature` is or was a row of."""
    return snapshot.project.without_edits(find_gene_edits(get_feature_source(snapshot, track_id), feature))


def find_gene_edits(source: FeatureSource, feature: Feature) -> list[Edit]:
    try:
        rows = [feature, *source.get_gene(feature).rows]
    except EditError:  # It was deleted.
        rows = [feature]
    locations = {(row.seqid, row.kind, row.pieces, row.get("ID")) for row in rows}
    groups = group_edits([edit for edit in source.edits if edit.span[0] == feature.seqid])
    return [
        edit
        for group in groups
        if any((e.target.seqid, e.target.kind, e.target.pieces, e.target.get("ID")) in locations for e in group)
        for edit in group
    ]


def apply_changes(source: FeatureSource, changes: ChangeSet, keep_neighbours: bool = False) -> EditResult:
    """Record `changes`. With `keep_neighbours`, also pin the predictions that they would suppress."""
    project, track = source.project, source.track
    if isinstance(source, PredictionSource):
        added_cds = (row for row in changes.added if row.kind == "CDS" and keep_neighbours)
        neighbours = [neighbour for cds in added_cds for neighbour in find_counterparts(source, cds)]
        linked_rows = _list_linked_rows(source, [*changes.removed, *neighbours, *_list_parents(source, changes.added)])
        if rows := dict.fromkeys([*neighbours, *linked_rows]):
            edited = {edit.new for edit in source.edits}
            project = project.apply_changes(track, pin_rows(row for row in rows if row not in edited))
    selected = changes.selected and replace(changes.selected, id=-1, parent=-1)
    return EditResult(project.apply_changes(track, changes), track.id, selected)


def _list_parents(source: PredictionSource, rows: Iterable[Feature]) -> list[Feature]:
    """Return the gene rows of the track that `rows` name as their parent, as a new isoform does."""
    return [
        gene
        for row in rows
        if row.kind == "mRNA"
        for gene in source.query(get_feature_locus(row)).select_kind("gene")
        if gene.get("ID") == row.get("Parent")
    ]


def _list_linked_rows(source: PredictionSource, rows: Iterable[Feature]) -> list[Feature]:
    """Return all rows of those genes of `rows` that have several. An edit of one suppresses its whole gene."""
    linked: list[Feature] = []
    for row in rows:
        if (row.kind == "gene" or row.get("Parent")) and row not in linked:
            with suppress(EditError):  # The track no longer holds it.
                linked += source.get_gene(row).rows
    return linked
