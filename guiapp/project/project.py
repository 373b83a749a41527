"""The settings, tracks, edits and bookmarks as one immutable value, which undo and the project file store."""

from collections.abc import Container, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal, Self

from guiapp.analysis.parameter import Value
from guiapp.editing.anchors import Anchor
from guiapp.editing.edits import Edit, UnappliedEdit, record_changes
from guiapp.genome.feature import StopKey, get_stop_key
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.orientation import Orientation
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from guiapp.project.feature_display import FeatureDisplay
from guiapp.runtime.errors import InputError
lazy from guiapp.editing.change_sets import ChangeSet
lazy from guiapp.project.evidence_tracks import name_evidence_files
lazy from guiapp.project.oriented_genome import orient_genome
lazy from guiapp.project.trimmed_genome import trim_genome

TrackKind = Literal["annotation", "analysis", "signal", "evidence", "frames"]
Scale = Literal["auto", "linear", "log", "significance"]


@dataclass(frozen=True)
class Track:
    id: str
    kind: TrackKind
    source_name: str = ""  # The name of its annotation, analysis, signal or file of evidence.
    visible: bool = True
    height: int | None = None  # In pixels; None lets the window decide.
    colour: str | None = None  # As #rrggbb; None uses the theme's colour.
    scale: Scale = "auto"
    overrides: Mapping[str, Value] = field(default_factory=dict)  # Parameters that ignore the shared sliders.
    display: FeatureDisplay = field(default_factory=FeatureDisplay)


_COLLAPSED = FeatureDisplay(layout="collapsed")
STANDARD_TRACKS = (  # A new project gets those whose analysis `is_default_for` its genome.
    Track("genes", "analysis", "genes"),
    *(Track(name, "analysis", name, display=_COLLAPSED) for name in ("repeats", "rna", "pseudogenes")),
    Track("frames", "frames"),
    *(Track(name, "analysis", name) for name in ("regions", "segments", "ami", "iq", "fourier")),
)
DEFAULT_TRACKS = tuple(track for track in STANDARD_TRACKS if track.id != "repeats")  # While no genome is known.


@dataclass(frozen=True)
class Bookmark:
    name: str
    locus: Locus
    anchor: Anchor | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Pin:
    """The parameter values that later ones are compared with."""

    settings: Mapping[str, Value]
    overrides: Mapping[str, Mapping[str, Value]]  # By track id.


@dataclass(frozen=True)
class Project:
    settings: Mapping[str, Value] = field(default_factory=dict)  # Only those that were set.
    tracks: tuple[Track, ...] = DEFAULT_TRACKS
    circular: Mapping[str, bool] = field(default_factory=dict)  # Topology that overrides the files'.
    edits: tuple[Edit, ...] = ()
    bookmarks: tuple[Bookmark, ...] = ()
    locus_tag_prefix: str = ""  # For new genes; the value of the last export.
    unapplied_edits: tuple[UnappliedEdit, ...] = ()
    working_track_id: str = ""  # Empty selects the first annotation or else the predicted genes.
    locus_tag_numbers: Mapping[StopKey, int] = field(default_factory=dict)  # Of predicted genes.
    reviewed: frozenset[StopKey] = frozenset()  # The genes that the user has marked as reviewed.
    orientations: Mapping[str, Orientation] = field(default_factory=dict)  # By sequence name.
    trimmed_repeats: Mapping[str, int] = field(default_factory=dict)  # Bases removed from each sequence's end.
    pin: Pin | None = None

    @property
    def annotation_tracks(self) -> list[Track]:
        return [track for track in self.tracks if track.kind == "annotation"]

    def get_track(self, track_id: str) -> Track:
        return next(track for track in self.tracks if track.id == track_id)

    def get_track_settings(self, track: Track) -> dict[str, Value]:
        return {**self.settings, **track.overrides}

    def get_track_edits(self, track: Track) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.edits if edit.track_id == track.id)

    def apply_topology(self, genome: Genome) -> Genome:
        """Apply `trimmed_repeats`, `circular` and `orientations`. `genome` must be as loaded."""
        circular = {name: value for name, value in self.circular.items() if name in genome.sequences}
        return orient_genome(trim_genome(genome, self.trimmed_repeats).with_topology(circular), self.orientations)

    def has_same_topology(self, other: Project) -> bool:
        """Whether `apply_topology` gives the same genome for both projects."""
        is_trimmed_alike = self.trimmed_repeats == other.trimmed_repeats
        return is_trimmed_alike and self.circular == other.circular and self.orientations == other.orientations

    def apply_changes(self, track: Track, changes: ChangeSet) -> Self:
        """Record `changes` as the net edit of each feature."""
        return replace(self, edits=record_changes(self.edits, track.id, changes, is_predicted=track.kind == "analysis"))

    def without_edits(self, edits: Iterable[Edit]) -> Self:
        removed = set(edits)
        return replace(self, edits=tuple(edit for edit in self.edits if edit not in removed))

    def get_edit_key(self, edit: Edit) -> Hashable:
        """Return a value that is equal for two edits of the same feature."""
        feature = edit.old or edit.target
        if edit.old and any(track.id == edit.track_id and track.kind == "analysis" for track in self.tracks):
            # The rows of a gene's isoforms can end together. Each has an ID or, as a UTR, a parent of its own.
            return edit.track_id, get_stop_key(feature), feature.get("ID") or feature.get("Parent")
        return edit.track_id, edit.old or (feature.seqid, feature.kind, feature.pieces)

    def without_unapplied_edit(self, item: UnappliedEdit) -> Self:
        return replace(self, unapplied_edits=tuple(other for other in self.unapplied_edits if other != item))

    def with_edit_forced(self, item: UnappliedEdit) -> Self:
        """Apply an unapplied edit at its recorded coordinates, replacing any other edit of its feature."""
        key = self.get_edit_key(item.edit)
        others = (edit for edit in self.edits if self.get_edit_key(edit) != key)
        return replace(self.without_unapplied_edit(item), edits=(*others, replace(item.edit, anchor=None)))

    def with_settings(self, values: Mapping[str, Value]) -> Self:
        """Set `values`, and add or remove the track of each analysis whose required parameter they set or clear."""
        project = replace(self, settings={**self.settings, **values})
        for analysis in get_registry().analyses.values():
            name = analysis.required_parameter
            if name in values and bool(values[name]) != bool(self.settings.get(name)):
                project = project._with_analysis_track(analysis.name, is_present=bool(values[name]))
        return project._with_evidence_tracks()

    def _with_evidence_tracks(self) -> Self:
        """Keep one track for each file of evidence. A new one goes below the predicted genes and other evidence."""
        names, project = name_evidence_files(self.settings), self
        for track in self.tracks:
            if track.kind == "evidence" and not names.pop(track.source_name, None):
                project = project.without_track(track.id)
        for name in names:
            above = (i for i, track in enumerate(project.tracks, 1) if track.kind == "evidence" or track.id == "genes")
            index = max(above, default=len(project.annotation_tracks))
            project = project.with_new_track(Track(f"evidence:{name}", "evidence", name), index)
        return project

    def _with_analysis_track(self, name: str, is_present: bool) -> Self:
        """Add the track below the first analysis, or remove it unless it has edits or values of its own."""
        tracks = [track for track in self.tracks if track.kind == "analysis"]
        if not (track := next((track for track in tracks if track.source_name == name), None)):
            index = self.tracks.index(tracks[0]) + 1 if tracks else len(self.tracks)
            return self.with_new_track(Track(name, "analysis", name), index) if is_present else self
        return self if is_present or track.overrides or self.get_track_edits(track) else self.without_track(track.id)

    def copy_for_new_genome(self, excluded_names: Container[str]) -> Project:
        """Return only the tracks and the settings, without the parameters in `excluded_names`."""

        def filter_settings(settings: Mapping[str, Value]) -> dict[str, Value]:
            return {name: value for name, value in settings.items() if name not in excluded_names}

        tracks = tuple(replace(track, overrides=filter_settings(track.overrides)) for track in self.tracks)
        project = Project(self.settings, tracks).with_settings({n: "" for n in self.settings if n in excluded_names})
        return replace(project, settings=filter_settings(self.settings))

    def has_edit_across_origin(self, sequence: Sequence) -> bool:
        features = (feature for edit in self.edits for feature in edit.features)
        return any(feature.seqid == sequence.name and feature.end > sequence.length for feature in features)

    def with_track(self, track_id: str, **changes: Any) -> Self:
        tracks = (replace(track, **changes) if track.id == track_id else track for track in self.tracks)
        return replace(self, tracks=tuple(tracks))

    def with_new_track(self, track: Track, index: int) -> Self:
        """Insert `track` at `index`. If its id is in use, a number is appended to the id."""
        used_ids = {other.id for other in self.tracks}
        candidates = (f"{track.id} {number}" if number > 1 else track.id for number in count(1))
        track = replace(track, id=next(track_id for track_id in candidates if track_id not in used_ids))
        return replace(self, tracks=(*self.tracks[:index], track, *self.tracks[index:]))

    def with_track_moved(self, track_id: str, index: int) -> Self:
        return self.without_track(track_id).with_new_track(self.get_track(track_id), index)

    def without_track(self, track_id: str) -> Self:
        return replace(self, tracks=tuple(track for track in self.tracks if track.id != track_id))

    def with_genome_tracks(self, genome: Genome) -> Self:
        """Add a track for each annotation and signal of `genome` and each file of evidence, and remove the others."""
        keys: list[tuple[TrackKind, str]] = [("annotation", data.name) for data in genome.annotations]
        keys += [("signal", data.name) for data in genome.signals]
        project = self
        for track in self.tracks:
            if track.kind in ("annotation", "signal") and (track.kind, track.source_name) not in keys:
                project = project.without_track(track.id)
        for kind, name in keys:
            if not any((track.kind, track.source_name) == (kind, name) for track in project.tracks):
                index = len(project.annotation_tracks if kind == "annotation" else project.tracks)
                project = project.with_new_track(Track(f"{kind}:{name}", kind, name), index)
        return project._with_evidence_tracks()


def select_valid_settings(settings: Mapping[str, Value]) -> dict[str, Value]:
    """Omit what no loaded plugin accepts: stored values can come from another plugin, or another version of one."""
    valid: dict[str, Value] = {}
    for name, value in settings.items():
        with suppress(InputError):
            valid |= get_registry().check_settings({name: value})
    return valid
