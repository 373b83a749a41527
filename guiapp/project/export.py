"""The one export path. The window, the commands, the API and batches all write here, so their files are equal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.cumulative import CumulativeAnalysis
from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Settings, split_paths
from guiapp.analysis.results import Curve, Result
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.formats.io.output import Target
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping, split_locus
from guiapp.plugins.registry import get_registry
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import (
    MAX_IMPLICIT_PREDICTION_BASES,
    AnalysisSource,
    AnnotationSource,
    EvidenceSource,
    FeatureSource,
    PredictionSource,
    SignalSource,
    TrackSource,
    create_source,
)
from guiapp.runtime.input_guard import protect_inputs
from guiapp.runtime.lru_cache import LruCache
from guiapp.runtime.version import __version__
lazy from guiapp.editing.change_sets import EditError
lazy from guiapp.editing.validation.validator import find_errors
lazy from guiapp.formats.export import (
    check_prefix,
    check_target,
    write_curves,
    write_features,
    write_genome,
    write_signal,
)
lazy from guiapp.formats.export_hierarchy import assign_subset_tags, flag_framescope_cds
lazy from guiapp.formats.io.feature_spool import spool_features
lazy from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS, GENOME_FORMATS
lazy from guiapp.project.combined_annotation import combine_tracks
lazy from guiapp.project.editor import get_working_source
lazy from guiapp.project.evidence_export import EVIDENCE_FORMATS, write_evidence
lazy from guiapp.project.locus_tags import store_locus_tags
lazy from guiapp.project.whole_annotation import (
    add_completing_sources,
    is_whole_prediction,
    query_tracks,
    store_completing_tags,
)

_ONE_PASS_CACHE_BYTES = 64_000_000  # For the models, the training blocks and the blocks in progress.
_CACHE_BYTES_PER_SEQUENCE = 400  # For the indices of concatenated contigs.


class ExportResult(NamedTuple):
    feature_count: int | None = None  # Of an analysis.
    errors: Sequence[ValidationIssue] = ()  # Of the genes that were written.
    features: Features | None = None  # None if they were streamed.


@dataclass(frozen=True)
class Export:
    """One track, or several feature tracks as one annotation. With `with_sequence`, the bases too."""

    snapshot: Snapshot
    sources: tuple[TrackSource[Any], ...]
    with_sequence: bool = False
    keeps_all_rows: bool = False  # Concatenates the tracks, as a conversion of files must, even if they share genes.

    @property
    def key(self) -> str:
        return " ".join(["sequence"] * self.with_sequence + [source.track.id for source in self.sources])

    @property
    def title(self) -> str:
        if not self.sources:
            return "Sequence"
        name = "all annotation" if len(self.sources) > 1 else self.sources[0].title
        if is_whole_prediction(self.sources):
            name = "all predictions" if self.with_sequence else "Whole annotation (predicted)"
        return f"Sequence with {name}" if self.with_sequence else name

    @property
    def formats(self) -> Mapping[str, Any]:
        """The formats to offer, by extension."""
        if self.with_sequence:
            keys = ("gbk", *GENOME_FORMATS) if self.sources else ("fna", "gbk", "embl")
            return {key: GENOME_FORMATS[key] for key in keys}
        return get_formats(self.sources[0].result_type)

    def query_features(self, locus: Locus | None) -> Features:
        """Return the features to write. Of a gene that several tracks have, the working annotation's is kept."""
        genome = self.snapshot.genome
        # Combining can rename genes, and a range must have the names of a whole export.
        scope = None if len(self.sources) > 1 and genome.length <= MAX_IMPLICIT_PREDICTION_BASES else locus
        tracks = query_tracks(self.snapshot, self.sources, get_working_track_id(self.snapshot), scope)
        prefix = self.snapshot.project.locus_tag_prefix
        features = Features.concatenate(tracks) if self.keeps_all_rows else combine_tracks(genome, tracks, prefix)
        return features if scope is locus else select_overlapping(genome, features, locus)

    def complete(self, overrides: Settings = frozendict()) -> Self:
        """Add RNA genes and pseudogenes to an export of the predicted genes. Any other export is unchanged."""
        sources = [source for source in self.sources if isinstance(source, FeatureSource)]
        return replace(self, sources=add_completing_sources(self.snapshot, sources, overrides)) if sources else self

    def with_snapshot(self, snapshot: Snapshot) -> Self:
        """Return the export of the same tracks from a later `snapshot`."""
        return replace(self, snapshot=snapshot, sources=tuple(snapshot.get_source(s.track) for s in self.sources))

    def with_stored_tags(self, locus: Locus | None = None) -> Self:
        """Return the export with its predictions numbered in `snapshot.project`, which the caller should keep.

        A range of a genome that is too large to predict has only the numbers that are already stored.
        """
        genome, project = self.snapshot.genome, self.snapshot.project
        if locus and genome.length > MAX_IMPLICIT_PREDICTION_BASES:
            return self
        for source in self.sources:
            if isinstance(source, PredictionSource) and source.has_locus_tags:
                project = store_locus_tags(source, project)
        project = store_completing_tags(self.sources, get_working_track_id(self.snapshot), project)
        if project is self.snapshot.project:
            return self
        changes: dict[str, Any] = {"edits": project.edits, "locus_tag_numbers": project.locus_tag_numbers}
        sources = (create_source(genome, replace(s.project, **changes), s.track) for s in self.sources)
        return replace(self, snapshot=self.snapshot.with_locus_tags(project), sources=tuple(sources))

    def write(self, targets: Sequence[Target], locus: Locus | None = None, format: str | None = None) -> ExportResult:
        """Compute once and write each target, where None is standard output.

        With the sequence, a `locus` is written as a sequence of its own. Otherwise features keep their coordinates.
        """
        genome, source = self.snapshot.genome, None if self.with_sequence or len(self.sources) > 1 else self.sources[0]
        setting_paths = (path for source in self.sources for path in get_setting_paths(source.settings))
        with protect_inputs([*genome.report.paths, *setting_paths]):
            formats = GENOME_FORMATS if self.with_sequence else self.formats
            keys = {check_target(target, formats, format) for target in targets}
            if isinstance(source, AnalysisSource):
                return self._write_analysis(source, targets, locus, format)
            if isinstance(source, EvidenceSource):
                for target in targets:
                    write_evidence(target, genome, source.get_evidence(), locus, format)
                return ExportResult()
            if isinstance(source, SignalSource):
                for target in targets:
                    write_signal(target, genome, source.signal, locus, format=format)
                return ExportResult()
            features, prefix = self._query_tagged_features(locus), self.snapshot.project.locus_tag_prefix
            described = self.sources if is_whole_prediction(self.sources) else ()
            comments = [
                line for s in described if s.analysis for line in _build_comments(genome, s.analysis, locus, s.settings)
            ]
            for target in targets:
                if self.with_sequence:
                    write_genome(target, genome, features, locus, format=format, locus_tag_prefix=prefix)
                else:
                    write_features(target, genome, features, comments=comments, format=format, locus_tag_prefix=prefix)
        if self.with_sequence and keys == {"fna"}:
            return ExportResult()
        errors = _find_export_errors(genome, features, is_flat_file=bool(keys & {"gbk", "embl"}))
        return ExportResult(None, errors, features)

    def _write_analysis(
        self, source: AnalysisSource[Any], targets: Sequence[Target], locus: Locus | None, format: str | None
    ) -> ExportResult:
        genome, analysis, settings = source.genome, source.edited_analysis, source.settings
        comments = _build_comments(genome, analysis, locus, settings)
        if analysis.draws == "curve":
            curves = _iter_curves(genome, analysis, locus, settings)
            write_curves(targets, genome, curves, comments=comments, format=format)
            return ExportResult()
        project, parts = self.snapshot.project, analysis.iter_features(genome, locus, settings)
        prefix = project.locus_tag_prefix
        # Otherwise the writer numbers the genes in order, which is faster and bounded in memory.
        has_tags = isinstance(source, PredictionSource) and source.has_locus_tags
        has_history = source.edits or (has_tags and (project.edits or project.locus_tag_numbers))
        if isinstance(source, FeatureSource) and (locus or has_history):
            parts = iter([self._query_tagged_features(locus)])
        with spool_features(parts) as features:
            for target in targets:
                write_features(target, genome, features, comments=comments, format=format, locus_tag_prefix=prefix)
            has_genes = isinstance(source, PredictionSource) and (source.has_locus_tags or source.edits)
            errors = [error for part in features for error in _find_export_errors(genome, part)] if has_genes else []
            return ExportResult(features.count, errors)

    def _query_tagged_features(self, locus: Locus | None) -> Features:
        """Return the features to write. A range's new genes have the locus tags that they have in a whole export."""
        genome, prefix = self.snapshot.genome, self.snapshot.project.locus_tag_prefix
        check_prefix(prefix)
        export = self.with_stored_tags(locus)
        features = export.query_features(locus)
        if locus and any(not cds.get("locus_tag") for cds in features.take(flag_framescope_cds(features))):
            all_features = export.query_features(None) if genome.length <= MAX_IMPLICIT_PREDICTION_BASES else None
            features = assign_subset_tags(genome, features, all_features, prefix)
        return features


def get_working_track_id(snapshot: Snapshot) -> str:
    """Return the id of the working annotation's track, or "" if there is none."""
    try:
        return get_working_source(snapshot).track.id
    except EditError:
        return ""


def list_exports(snapshot: Snapshot) -> list[Export]:
    """Return all that can be exported from a project."""
    sources = [snapshot.get_source(track) for track in snapshot.project.tracks]
    track_exports = [Export(snapshot, (source,)) for source in sources if source.result_type != "bases"]
    completed = (export.complete() for export in track_exports if export.sources[0].track.id == "genes")
    track_exports += [export for export in completed if len(export.sources) > 1]
    groups: list[tuple[FeatureSource, ...]] = [(source,) for source in snapshot.list_sources(FeatureSource)]
    if len(annotations := snapshot.list_sources(AnnotationSource)) > 1:
        groups.append(tuple(annotations))
    return track_exports + [Export(snapshot, group, with_sequence=True) for group in [*groups, ()]]


def prepare_analysis_export(snapshot: Snapshot, name: str, settings: Settings) -> Export:
    return Export(snapshot, (snapshot.get_analysis_source(name, settings),))


def get_formats(result_type: str) -> Mapping[str, Any]:
    return {"curve": CURVE_FORMATS, "evidence": EVIDENCE_FORMATS}.get(result_type, FEATURE_FORMATS)


def get_setting_paths(settings: Settings) -> list[Path]:
    """Return the input files that parameters such as `model` name."""
    values = (settings.get(name) or "" for name in get_registry().list_file_parameters())
    return [Path(path) for value in values for path in split_paths(value)]


def with_one_pass_cache(genome: Genome) -> Genome:
    """Return the genome with a small cache, because a command never requests a result twice."""
    max_bytes = _ONE_PASS_CACHE_BYTES + _CACHE_BYTES_PER_SEQUENCE * len(genome.sequences)
    return replace(genome, cache=LruCache(max_bytes))


def _find_export_errors(genome: Genome, features: Features, is_flat_file: bool = False) -> list[ValidationIssue]:
    """Only a flat file can break INSDC's conventions: other formats have none, and a submission is repaired."""
    if not (is_flat_file or features.kind.is_in("CDS", "gene").any()):
        return []
    return find_errors(genome, features, conventions=is_flat_file)


def _build_comments(genome: Genome, analysis: Analysis[Result], locus: Locus | None, settings: Settings) -> list[str]:
    """Return the provenance lines. File paths lose their directories, because exports are shared."""
    file_keys = get_registry().list_file_parameters()
    used_settings: Settings = analysis.resolve_automatic(genome, settings)
    file_names = {key: ",".join(Path(path).name for path in split_paths(settings.get(key, ""))) for key in file_keys}
    values = (f"{key}={file_names.get(key, value)}" for key, value in used_settings.items())
    lines = [f"framescope {__version__} {analysis.name}", " ".join(values)]
    lines += [f"locus={locus.format(genome[locus.seqid])}"] if locus else []
    return [*lines, *filter(None, [analysis.build_summary(genome, settings)])]


def _iter_curves(
    genome: Genome, analysis: Analysis[Result], locus: Locus | None, settings: Settings
) -> Iterable[Curve]:
    if isinstance(analysis, Measure | CumulativeAnalysis):
        return analysis.iter_curves(genome, locus, settings)
    results = (analysis.compute(genome, part, settings) for part in split_locus(genome, locus))
    return (result for result in results if isinstance(result, Curve))
