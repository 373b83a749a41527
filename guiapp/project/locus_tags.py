"""Keeps the locus tags of predicted genes stable, allocates unused ones and changes their prefix.

`Project.locus_tag_numbers` holds the number of each prediction by its stop key. The key (stem, 0, 0) holds the
highest number that any edit has had with that stem, so that the tag of a deleted gene is not allocated again.
The stem of the project's own prefix is stored as "".
"""

import re
from dataclasses import replace

from guiapp.editing.edits import Edit
from guiapp.formats.export import check_prefix
from guiapp.formats.export_hierarchy import collect_tags, format_locus_tag, is_new_gene
from guiapp.genome.feature import Feature, get_stop_key
from guiapp.project.project import Project
from guiapp.project.snapshot import Snapshot
from guiapp.project.tag_numbers import TagStyle, extend_numbers, get_stem, infer_style, scan_edits, split_tag
from guiapp.project.track_sources import (
    MAX_IMPLICIT_PREDICTION_BASES,
    AnnotationSource,
    FeatureSource,
    PredictionSource,
)
from guiapp.runtime.errors import InputError
lazy from guiapp.editing.overlay import apply_edits
lazy from guiapp.project.edited_annotation import get_unedited

_MAX_STORED_NUMBER = 999_999_999  # The limit of the project file.
_TAGGED_KEYS = frozenset({"locus_tag", "ID", "Parent", "Name", "gene_id", "transcript_id"})


def prepare_locus_tags(snapshot: Snapshot, track_id: str = "") -> Snapshot:
    """Return the snapshot that an edit of the track `track_id` starts from, with the tags of its predictions stored.

    Without `track_id`, that covers the predicted tracks that have edits or are the working annotation.
    """
    project = snapshot.project
    if snapshot.genome.length <= MAX_IMPLICIT_PREDICTION_BASES:
        for source in list_gene_sources(snapshot):
            if source.track.id == track_id if track_id else _is_in_use(snapshot, source):
                project = store_locus_tags(source, project)
    # The tags of any other track that has already been predicted may have been seen, and must not change either.
    project = _store_highest_numbers(_store_cached_numbers(snapshot, project))
    return snapshot if project is snapshot.project else snapshot.with_locus_tags(project)


def store_locus_tags(source: PredictionSource, project: Project) -> Project:
    """Return `project` with a number for every gene of `source`. Predicts the whole genome, unless that is cached."""
    stored, prefix = project.locus_tag_numbers, project.locus_tag_prefix
    untagged = [edit for edit in scan_edits(project.edits).untagged_genes if edit.track_id == source.track.id]
    keys = source.get_stop_keys()
    if untagged or source.has_edits_before_numbering:  # The genes are numbered in the order that the track shows.
        edited = apply_edits(source.genome, source.predict_genes(None), source.edits, is_predicted=True)
        old_keys = {edit.new: get_stop_key(edit.old or edit.target) for edit in untagged}
        unnumbered = (gene for gene in edited if is_new_gene(gene) and not gene.get("locus_tag"))
        keys = [*(old_keys.get(gene) or get_stop_key(gene) for gene in unnumbered), *keys, *old_keys.values()]
    numbers = extend_numbers(stored, keys, project.edits, prefix)
    if untagged:
        tags = {id(edit): format_locus_tag(prefix, numbers[old_keys[edit.new]]) for edit in untagged}
        project = replace(project, edits=tuple(_add_tag(edit, tags.get(id(edit))) for edit in project.edits))
    return project if numbers is stored else replace(project, locus_tag_numbers=numbers)


def store_cached_locus_tags(snapshot: Snapshot) -> Project:
    """Return the project with the numbers that are known without predicting, so the GUI thread may call this.

    Genes that are left out get the same numbers after reopening, because the settings are saved with them.
    """
    return _store_cached_numbers(snapshot, snapshot.project)


def _store_cached_numbers(snapshot: Snapshot, project: Project) -> Project:
    for source in list_gene_sources(snapshot):
        if source.has_cached_stop_keys and not source.has_edits_before_numbering:
            stored = project.locus_tag_numbers
            numbers = extend_numbers(stored, source.get_stop_keys(), project.edits, project.locus_tag_prefix)
            project = project if numbers is stored else replace(project, locus_tag_numbers=numbers)
    return project


def allocate_locus_tag(source: FeatureSource) -> str:
    """Return a locus tag that no gene of the project has or had, in the style of the track's own tags."""
    project = source.project
    numbers, own_stem = project.locus_tag_numbers, get_stem(project.locus_tag_prefix)
    file_tags, style = _get_file_tags(source)
    style = style or TagStyle(own_stem)
    if isinstance(source, PredictionSource):
        numbers = source.get_tag_numbers()
    used_numbers = [numbers.get((style.stem, 0, 0), 0), *scan_edits(project.edits).numbers.get(style.stem, ())]
    if style.stem == own_stem:
        used_numbers += [number for key, number in numbers.items() if key[1:] != (0, 0) or not key[0]]
    tag = style.format_next_tag(max(used_numbers))
    while tag in file_tags:
        tag = style.format_next_tag(split_tag(tag)[1])
    return tag


def set_locus_tag_prefix(snapshot: Snapshot, prefix: str) -> Project:
    """Return the project with `prefix` in the tags that Framescope made, and in the IDs that repeat them.

    Tags that come from a file, follow a file's style or were typed in another form stay.
    """
    check_prefix(prefix)
    project = snapshot.project
    old_stem, new_stem = get_stem(project.locus_tag_prefix), get_stem(prefix)
    if old_stem == new_stem:
        return replace(project, locus_tag_prefix=prefix)
    edit_numbers = scan_edits(project.edits).numbers
    own_numbers = {n for key, n in project.locus_tag_numbers.items() if key[1]} | edit_numbers.get(old_stem, set())
    pattern = re.compile(rf"(?<![A-Za-z0-9_]){re.escape(old_stem)}(\d{{5,18}})(?![A-Za-z0-9_])")
    edited_ids = {edit.track_id for edit in project.edits}
    file_tags = {
        s.track.id: _get_file_tags(s) for s in snapshot.list_sources(FeatureSource) if s.track.id in edited_ids
    }
    predicted_ids = {track.id for track in project.tracks if track.kind == "analysis"}

    def rename_edit(edit: Edit) -> Edit:
        kept_tags, style = file_tags.get(edit.track_id, (set(), None))
        if style:
            return edit

        def rename_tag(match: re.Match[str]) -> str:
            if match[0] in kept_tags:
                return match[0]
            if new_stem + match[1] in kept_tags:
                raise _build_collision_error(prefix, new_stem + match[1])
            return new_stem + match[1]

        def rename_feature(feature: Feature) -> Feature:
            stem, number = split_tag(tag := feature.get("locus_tag"))
            if stem == new_stem and number in own_numbers and tag == format_locus_tag(prefix, number):
                raise _build_collision_error(prefix, tag)
            pairs = ((k, pattern.sub(rename_tag, v) if k in _TAGGED_KEYS else v) for k, v in feature.qualifiers)
            return replace(feature, qualifiers=tuple(pairs))

        old = rename_feature(edit.old) if edit.old and edit.track_id in predicted_ids else edit.old
        return replace(edit, old=old, new=edit.new and rename_feature(edit.new))

    unapplied_edits = tuple(replace(item, edit=rename_edit(item.edit)) for item in project.unapplied_edits)
    edits = tuple(map(rename_edit, project.edits))
    return replace(project, locus_tag_prefix=prefix, edits=edits, unapplied_edits=unapplied_edits)


def _build_collision_error(prefix: str, tag: str) -> InputError:
    return InputError(f"The prefix {prefix!r} would give two genes the locus tag {tag}. Choose another prefix.")


def list_gene_sources(snapshot: Snapshot) -> list[PredictionSource]:
    return [source for source in snapshot.list_sources(PredictionSource) if source.has_locus_tags]


def _is_in_use(snapshot: Snapshot, source: PredictionSource) -> bool:
    """Whether `source` is the working annotation or has edits."""
    working_id = snapshot.project.working_track_id
    if any(other.track.id == working_id for other in snapshot.list_sources(FeatureSource)):
        is_working = source.track.id == working_id
    else:
        is_working = not snapshot.genome.annotations and source is list_gene_sources(snapshot)[0]
    return is_working or bool(source.edits)


def _store_highest_numbers(project: Project) -> Project:
    """Record the highest number of each stem in the edits, before the next edit can delete its gene."""
    stored, own_stem, changes = project.locus_tag_numbers, get_stem(project.locus_tag_prefix), {}
    for stem, numbers in scan_edits(project.edits).numbers.items():
        key, number = ("" if stem == own_stem else stem, 0, 0), min(max(numbers), _MAX_STORED_NUMBER)
        if stem and number > stored.get(key, 0):
            changes[key] = number
    return replace(project, locus_tag_numbers={**stored, **changes}) if changes else project


def _add_tag(edit: Edit, tag: str | None) -> Edit:
    if not (tag and edit.new):
        return edit
    return replace(edit, new=replace(edit.new, qualifiers=(("locus_tag", tag), *edit.new.qualifiers)))


def _get_file_tags(source: FeatureSource) -> tuple[set[str], TagStyle | None]:
    """Return the tags in the track's file and their style."""
    if not isinstance(source, AnnotationSource):
        return set(), None
    original = get_unedited(source.annotation)

    def read_tags() -> tuple[set[str], TagStyle | None]:
        tags = collect_tags(original.features)
        return tags, infer_style(tags)

    return source.genome.cache.get(("locus tags", original.version), read_tags)
