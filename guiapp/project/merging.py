"""Three-way merge of two projects that were changed independently from a common base."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Never

from guiapp.editing.edits import Edit, UnappliedEdit
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.project import Project
from guiapp.project.reorientation import compute_steps, reorient_project
from guiapp.project.trimmed_genome import trim_genome

type _Resolver[Value] = Callable[[Value | None, Value, Value], Value]


class _ConflictError(Exception):
    pass


def merge_projects(base: Project, preferred: Project, other: Project, genome: Genome | None = None) -> Project:
    """Combine the changes of both projects. Where they conflict `preferred` wins.

    A conflicting edit of `other` is kept as an unapplied edit. `genome`, as loaded, is required if the orientations of
    the projects differ.
    """
    orientations = _merge_mappings(base.orientations, preferred.orientations, other.orientations)
    circular = _merge_mappings(base.circular, preferred.circular, other.circular)
    trimmed_repeats = _merge_mappings(base.trimmed_repeats, preferred.trimmed_repeats, other.trimmed_repeats)
    if not base.orientations == preferred.orientations == other.orientations:
        if genome is None:
            raise ValueError("genome is required to merge projects with different orientations")
        genome = trim_genome(genome, trimmed_repeats)
        steps = compute_steps(genome, preferred.orientations, other.orientations)
        # The features of one version may cross the origin of the other.
        circular |= {name: True for name, step in steps.items() if step.offset and name in circular}
        base, preferred, other = (reorient_project(p, genome, orientations) for p in (base, preferred, other))
    versions, conflicts = (base, preferred, other), []

    def resolve_edit(base_edit: Edit | None, preferred_edit: Edit, other_edit: Edit) -> Edit:
        try:
            return _merge_edits(base_edit, preferred_edit, other_edit)
        except _ConflictError:
            conflicts.append(UnappliedEdit(other_edit, "conflict"))
            return preferred_edit

    tracks = _merge_items([version.tracks for version in versions], lambda track: track.id)
    get_edit_key = replace(preferred, tracks=tracks).get_edit_key
    edits = _merge_items([version.edits for version in versions], get_edit_key, resolve_edit)
    unapplied_edits = _merge_items([version.unapplied_edits for version in versions], lambda item: item)
    prefix_source = other if preferred.locus_tag_prefix == base.locus_tag_prefix else preferred
    return Project(
        settings=_merge_mappings(base.settings, preferred.settings, other.settings),
        tracks=tracks,
        circular=circular,
        edits=edits,
        unapplied_edits=(*unapplied_edits, *conflicts),
        bookmarks=_merge_items([version.bookmarks for version in versions], lambda bookmark: bookmark),
        locus_tag_prefix=prefix_source.locus_tag_prefix,
        working_track_id=(other if preferred.working_track_id == base.working_track_id else preferred).working_track_id,
        locus_tag_numbers=_merge_mappings(base.locus_tag_numbers, preferred.locus_tag_numbers, other.locus_tag_numbers),
        reviewed=frozenset(_merge_items([version.reviewed for version in versions], lambda key: key)),
        orientations=orientations,
        trimmed_repeats=trimmed_repeats,
        pin=(other if preferred.pin == base.pin else preferred).pin,
    )


def merge_inputs(base: Inputs, preferred: Inputs, other: Inputs) -> Inputs:
    """A source that both versions hold keeps the checksum that `preferred` has for it."""
    keys = _merge_items([map(get_source_key, version.sources) for version in (base, preferred, other)], str)
    sources = {get_source_key(source): source for source in (*other.sources, *preferred.sources)}
    return Inputs(
        sources=tuple(sources[key] for key in keys),
        names=_merge_mappings(base.names, preferred.names, other.names),
        circular=preferred.circular or other.circular,
    )


def get_source_key(source: InputFile) -> str:
    return str(source.path.resolve()) if source.path else source.text


def _merge_edits(base: Edit | None, preferred: Edit, other: Edit) -> Edit:
    """Merge two edits of one feature, qualifier by qualifier. Raises _ConflictError if both change one thing."""
    if preferred.new is None and other.new is None:
        return preferred
    if preferred.new is None or other.new is None:
        raise _ConflictError

    def raise_conflict(*values: object) -> Never:
        raise _ConflictError

    ancestor = (base and base.new) or preferred.old or replace(preferred.new, qualifiers=())
    versions = ancestor, preferred.new, other.new
    base_location, *locations = (replace(feature, score=None, qualifiers=()) for feature in versions)
    changed_locations = set(locations) - {base_location}
    if len(changed_locations) > 1:
        raise _ConflictError
    base_values, preferred_values, other_values = map(_group_qualifiers, versions)
    values = _merge_mappings(base_values, preferred_values, other_values, raise_conflict)
    merged = replace(
        next(iter(changed_locations), base_location),
        score=preferred.new.score,
        qualifiers=tuple((key, value) for key in values for value in values[key]),
    )
    return Edit(preferred.track_id, preferred.old, merged)


def _group_qualifiers(feature: Feature) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for key, value in feature.qualifiers:
        values.setdefault(key, []).append(value)
    return values


def _merge_items[Item](
    lists: list[Iterable[Item]], get_key: Callable[[Item], Hashable], resolve: _Resolver[Item] | None = None
) -> tuple[Item, ...]:
    """Merge the base, preferred and other `lists`. Items with one key pair up in their order."""

    def index_items(items: Iterable[Item]) -> dict[Hashable, Item]:
        counts, indexed = Counter[Hashable](), dict[Hashable, Item]()
        for item in items:
            counts[key := get_key(item)] += 1
            indexed[key, counts[key]] = item
        return indexed

    base, preferred, other = map(index_items, lists)
    return tuple(_merge_mappings(base, preferred, other, resolve).values())


def _merge_mappings[Key, Value](
    base: Mapping[Key, Value],
    preferred: Mapping[Key, Value],
    other: Mapping[Key, Value],
    resolve: _Resolver[Value] | None = None,
) -> dict[Key, Value]:
    """A changed value wins over a removal. Two different changes go to `resolve`, or else to `preferred`."""
    merged = {}
    for key in dict.fromkeys([*preferred, *other]):
        base_value, preferred_value, other_value = base.get(key), preferred.get(key), other.get(key)
        if other_value in (base_value, preferred_value):
            value = preferred_value
        elif preferred_value in (base_value, None):
            value = other_value
        elif resolve and preferred_value is not None and other_value is not None:
            value = resolve(base_value, preferred_value, other_value)
        else:
            value = preferred_value
        if value is not None:
            merged[key] = value
    return merged
