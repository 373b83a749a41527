"""The one view of a project that the window, the commands, the API and batches compute from."""

from dataclasses import dataclass, field, replace
from typing import Any

from guiapp.analysis.parameter import Settings
from guiapp.genome.corrections import Correction, Corrections
from guiapp.genome.genome import Annotation, Genome
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Project, Track
from guiapp.project.track_sources import AnalysisSource, TrackSource, create_source
lazy from guiapp.project.edited_annotation import EditedAnnotation, get_unedited


@dataclass(frozen=True, eq=False)
class Snapshot:
    genome: Genome  # With the project's topology and orientations, and with its edits applied to the annotations.
    project: Project
    _sources: dict[str, TrackSource[Any]] = field(default_factory=dict, repr=False)
    _base_genomes: tuple[Genome, Genome] | None = field(default=None, repr=False)  # As loaded, and before the edits.

    def get_source(self, track: Track) -> TrackSource[Any]:
        source = self._sources.get(track.id)
        if source is None or source.track != track:
            source = self._sources[track.id] = create_source(self.genome, self.project, track)
        return source

    def list_sources[Source: TrackSource[Any]](self, source_type: type[Source]) -> list[Source]:
        """Return the sources of the project's tracks that are instances of `source_type`, from top to bottom."""
        sources = map(self.get_source, self.project.tracks)
        return [source for source in sources if isinstance(source, source_type)]

    def with_edits(self, project: Project) -> Snapshot:
        """Return the snapshot of `project`, which must have the same topology."""
        originals = tuple(map(get_unedited, self.genome.annotations))
        return resolve_edits(replace(self.genome, annotations=originals), project, self)

    def with_locus_tags(self, project: Project) -> Snapshot:
        """Return the snapshot of `project`, which must differ only in the locus tags of its predictions."""
        return replace(self, project=project, _sources={})

    def get_analysis_source(self, name: str, settings: Settings) -> AnalysisSource[Any]:
        """Return the analysis `name` with exactly `settings`, and with the edits of the track of that name."""
        project = replace(self.project, settings={})
        source = create_source(self.genome, project, Track(name, "analysis", name, overrides=settings))
        assert isinstance(source, AnalysisSource)
        return source


def resolve_project(genome: Genome, project: Project, previous: Snapshot | None = None) -> Snapshot:
    """Apply the topology, the orientations and the edits of `project` to `genome`, which must be as loaded.

    If `previous` is an earlier snapshot of the same genome, whatever has not changed keeps its identity.
    """
    base_genomes = previous._base_genomes if previous and previous.project.has_same_topology(project) else None
    if not base_genomes or base_genomes[0] is not genome:
        base_genomes, previous = (genome, project.apply_topology(genome)), None
    return replace(resolve_edits(base_genomes[1], project, previous), _base_genomes=base_genomes)


def resolve_edits(genome: Genome, project: Project, previous: Snapshot | None = None) -> Snapshot:
    """Like `resolve_project`, for a `genome` to which `project.apply_topology` has been applied."""
    project = project.with_genome_tracks(genome)
    track_ids = {track.source_name: track.id for track in project.annotation_tracks}
    earlier_annotations = previous.genome.annotations if previous else ()
    reusable = {old.original: old for old in earlier_annotations if isinstance(old, EditedAnnotation)}

    def apply_edits(annotation: Annotation) -> Annotation:
        edits = tuple(edit for edit in project.edits if edit.track_id == track_ids[annotation.name])
        if not edits:
            return annotation
        earlier = reusable.get(annotation)
        return earlier if earlier and earlier.edits == edits else EditedAnnotation(genome, annotation, edits)

    annotations = tuple(map(apply_edits, genome.annotations))
    corrections = _collect_corrections(project)
    if (annotations, corrections) != (genome.annotations, genome.corrections):
        if previous and (annotations, corrections) == (earlier_annotations, previous.genome.corrections):
            return Snapshot(previous.genome, project)
        genome = replace(genome, annotations=annotations, corrections=corrections)
    return Snapshot(genome, project)


def _collect_corrections(project: Project) -> Corrections:
    """Return the edits that remove, move or retype a non-coding feature of an analysis that completes the genes."""
    track_ids = {name for name, analysis in get_registry().analyses.items() if analysis.completes_annotation}
    pairs = ((edit.old, edit.new) for edit in project.edits if edit.track_id in track_ids)
    return frozenset(
        Correction(old, new.start, new.end) if new and new.kind == old.kind else Correction(old)
        for old, new in pairs
        if old and old.kind != "CDS" and not (new and (new.kind, new.pieces) == (old.kind, old.pieces))
    )
