"""Opens data files or a project file, for both the window and the commands."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from guiapp.editing.edits import contains_feature
from guiapp.formats.io.text import format_quantity
from guiapp.formats.loading.load import Loadable
from guiapp.genome.genome import Genome
from guiapp.genome.locus import is_within_genome
from guiapp.project.default_tracks import adapt_default_tracks, select_default_ids
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.project import Project, Track, select_valid_settings
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.project.storage.json_files import read_revision
from guiapp.project.storage.project_file import Document, read_document
from guiapp.project.storage.project_format import is_project
from guiapp.project.track_sources import select_available_tracks
from guiapp.runtime.errors import InputError
lazy from guiapp.project.edit_relocation import anchor_project, relocate_edits
lazy from guiapp.project.merging import get_source_key, merge_inputs, merge_projects
lazy from guiapp.project.reorientation import compute_steps, move_view

type Openable = Loadable | Genome | InputFile
EMPTY_PROJECT = Project(tracks=())


@dataclass(frozen=True)
class LoadResult:
    genome: Genome  # Without edits. Its report includes the warnings about the project.
    document: Document
    path: Path | None = None  # Of the project file.
    unresolved: Project = EMPTY_PROJECT  # Unusable with this genome or these plugins; saved unchanged.
    revision: str = ""  # Of the project file when it was read.

    @property
    def warnings(self) -> list[str]:
        """The load report's warnings, and a line for each unapplied edit."""
        return [*self.genome.report.warnings] + [
            f"Not applied: {item.describe_feature()} ({item.edit.describe_change()}): {item.describe_reason()}."
            for item in self.document.project.unapplied_edits
        ]

    @cached_property
    def snapshot(self) -> Snapshot:
        return resolve_project(self.genome, self.document.project)


def create_default_project() -> Project:
    return Project(tracks=select_available_tracks(Project().tracks))


def open_sources(
    sources: Sequence[Openable], circular: bool = False, load: Callable[[Inputs], Genome] = Inputs.load
) -> LoadResult:
    """Open `sources`. Files that accompany a project replace its missing inputs, or else are added to it."""
    projects = [Path(str(source)) for source in sources if is_project(source)]
    others = [InputFile.from_loadable(source) for source in sources if not is_project(source)]
    if not projects:
        inputs = Inputs(tuple(others), circular=circular)
        genome = load(inputs)
        project = adapt_default_tracks(Project(tracks=()), select_default_ids(genome), frozenset())
        return LoadResult(genome, Document(inputs, project))
    if len(projects) > 1:
        raise InputError(f"{projects[0].name} and {projects[1].name} are both projects. Open one at a time.")
    revision = read_revision(projects[0])  # First, so that a save in between counts as a later change.
    document, warnings = read_document(projects[0], [source.path for source in others if source.path])
    stored = document.inputs
    extra = tuple(source for source in others if source.path not in stored.paths)
    inputs = Inputs(stored.sources + extra, stored.names, stored.circular or circular)
    result = fit_document(replace(document, inputs=inputs), load(inputs), warnings)
    return replace(result, path=projects[0].absolute(), revision=revision)


def fit_document(document: Document, genome: Genome, warnings: Sequence[str] = ()) -> LoadResult:
    """Move the edits to where their bases are in `genome`, and separate what cannot be used with it.

    `warnings`, and the warnings from these steps, precede those in the genome's report.
    """
    messages = list(warnings)
    project, moved_count = _relocate_project(document, genome)
    if moved_count:
        messages.append(f"Moved {format_quantity(moved_count, 'edit')} to the new position of the surrounding bases.")
    with_topology = project.apply_topology(genome)
    project, unresolved = _partition_project(project, with_topology)
    messages += _iter_warnings(project, unresolved, with_topology)
    view = document.view if document.view and is_within_genome(document.view, with_topology) else None
    report = replace(genome.report, warnings=(*messages, *genome.report.warnings))
    fitted = Document(document.inputs, anchor_project(project, with_topology), view)
    return LoadResult(replace(genome, report=report), fitted, unresolved=unresolved)


def merge_with_file(
    path: Path, base: Document, unsaved: Document, load: Callable[[Inputs], Genome], prefer_file: bool
) -> tuple[LoadResult, Document]:
    """Merge `unsaved` with the project file at `path`, both of which descend from `base`.

    Returns the result, and the file's content as the base of later merges. A conflict is decided for `unsaved`
    unless `prefer_file` is set.
    """
    revision = read_revision(path)
    saved, _ = read_document(path)
    saved_keys = set(map(get_source_key, saved.inputs.sources))
    if saved_keys.isdisjoint(map(get_source_key, unsaved.inputs.sources)):
        raise InputError(f"{path.name} now holds a project on other files. Save a copy under another name.")
    inputs = merge_inputs(base.inputs, unsaved.inputs, saved.inputs)
    genome = load(inputs)
    base_project, *projects = (_relocate_project(version, genome)[0] for version in (base, unsaved, saved))
    preferred, other = projects[::-1] if prefer_file else projects
    project = merge_projects(base_project, preferred, other, genome)
    steps = compute_steps(genome, unsaved.project.orientations, project.orientations)
    merged = Document(inputs, project, unsaved.view and move_view(unsaved.view, steps, genome))
    return replace(fit_document(merged, genome), path=path, revision=revision), saved


def with_unresolved(project: Project, unresolved: Project) -> Project:
    """Return `project` with the tracks, settings and bookmarks of `unresolved` added again, for saving."""
    for track in unresolved.tracks:
        project = project.with_new_track(track, len(project.tracks))
    settings = {**unresolved.settings, **project.settings}
    return replace(project, settings=settings, bookmarks=project.bookmarks + unresolved.bookmarks)


def _relocate_project(document: Document, genome: Genome) -> tuple[Project, int]:
    sequences_changed = not document.changed_paths.isdisjoint(genome.report.sequence_paths)
    return relocate_edits(document.project, document.project.apply_topology(genome), sequences_changed)


def _partition_project(stored: Project, genome: Genome) -> tuple[Project, Project]:
    """Return the part of `stored` that `genome` and the loaded plugins can use, and the remainder."""
    settings = select_valid_settings(stored.settings)
    tracks = list(map(_validate_track, stored.tracks))
    bookmarks = tuple(bookmark for bookmark in stored.bookmarks if is_within_genome(bookmark.locus, genome))
    unresolved = Project(
        settings={name: value for name, value in stored.settings.items() if name not in settings},
        tracks=tuple(track for track, valid in zip(stored.tracks, tracks, strict=True) if not valid),
        bookmarks=tuple(mark for mark in stored.bookmarks if not is_within_genome(mark.locus, genome)),
    )
    project = replace(stored, settings=settings, tracks=tuple(filter(None, tracks)), bookmarks=bookmarks)
    return project.with_genome_tracks(genome), unresolved


def _iter_warnings(project: Project, unresolved: Project, genome: Genome) -> Iterator[str]:
    if names := [*(track.source_name for track in unresolved.tracks), *unresolved.settings]:
        yield f"No installed plugin takes {', '.join(names)} as saved. The project keeps them."
    if count := len(unresolved.bookmarks):
        yield f"Bookmarks that lie outside the sequences are kept but not shown: {count:,}."
    features = {annotation.name: annotation.features for annotation in genome.annotations}
    for track in project.annotation_tracks:
        name, originals = track.source_name, [edit.old for edit in project.get_track_edits(track) if edit.old]
        if count := sum(not contains_feature(features[name], feature) for feature in originals):
            yield f"{name} no longer holds {count:,} of the features that you edited. Your versions are shown as well."


def _validate_track(track: Track) -> Track | None:
    """Return `track` with checked overrides, or None if one is invalid or its analysis is not loaded."""
    overrides = select_valid_settings(track.overrides)
    is_valid = select_available_tracks([track]) and len(overrides) == len(track.overrides)
    return replace(track, overrides=overrides) if is_valid else None
