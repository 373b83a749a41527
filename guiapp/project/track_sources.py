"""One interface to the data of every track, for all that draws, lists, scores or exports it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal

from guiapp.analysis.analysis import Analysis, get_file_version
from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.parameter import Value
from guiapp.analysis.results import Boundaries, Result
from guiapp.editing.edits import Edit
from guiapp.genome.feature import Feature, StopKey
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome, QuantitativeData
from guiapp.genome.hierarchy import PART, get_rank
from guiapp.genome.locus import Locus, get_feature_locus, select_overlapping
from guiapp.plugins.evidence import EVIDENCE, get_gene_evidence
from guiapp.plugins.registry import get_registry
from guiapp.project.curve_summary import Summary, summarise_curve, summarise_signal
from guiapp.project.edited_analysis import EditedAnalysis
from guiapp.project.evidence_summary import EvidenceSummary, summarise_evidence
from guiapp.project.project import Project, Track
lazy from guiapp.editing.gene import Gene
lazy from guiapp.editing.overlay import apply_edits
lazy from guiapp.evidence.gene_evidence import GeneEvidence
lazy from guiapp.formats.export_hierarchy import is_new_gene
lazy from guiapp.project.edited_annotation import EditedAnnotation
lazy from guiapp.project.evidence_tracks import name_evidence_files
lazy from guiapp.project.tag_numbers import TagNumbers, add_locus_tags, extend_numbers, list_stop_keys

type ResultType = Literal["features", "curve", "boundaries", "bases", "evidence"]

MAX_IMPLICIT_PREDICTION_BASES = 30_000_000  # A table or a search does not predict all of a larger genome.


class TrackSource[Data](ABC):
    """The data of one track in one snapshot. It is immutable, so worker threads may query it."""

    result_type: ClassVar[ResultType]
    analysis: Analysis[Result] | None = None  # None unless the data are computed.

    def __init__(self, genome: Genome, project: Project, track: Track) -> None:
        self.genome, self.project, self.track = genome, project, track

    @abstractmethod
    def query(self, locus: Locus, bases_per_pixel: float = 1.0) -> Data:
        """Return the data that overlap `locus`. May be slow; cancelling the running job stops it."""

    @property
    def title(self) -> str:
        if self.analysis:
            return self.analysis.title + self.track.id.removeprefix(self.track.source_name)
        return self.track.source_name

    @property
    def max_view_length(self) -> int | None:
        """The widest range, in bases, that the window queries without being asked to."""
        return self.analysis.max_view_length if self.analysis else None

    @cached_property
    def settings(self) -> dict[str, Value]:
        """The parameter values that the data depend on."""
        return self.analysis.resolve_settings(self.project.get_track_settings(self.track)) if self.analysis else {}

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return self.project.get_track_edits(self.track)

    @cached_property
    def model_version(self) -> object:
        """Changes with all that the analysis's slow part depends on, and not with its live parameters."""
        if not self.analysis:
            return None
        names = (parameter.name for parameter in self.analysis.parameters if not parameter.live)
        values = [self.settings.get(name) for name in names]
        return self.analysis, values, self.analysis.get_input_version(self.genome, self.settings)

    @property
    def version(self) -> object:
        """Compares equal for two snapshots of one genome if the track has the same data in both."""
        return type(self), self.track.source_name, self.settings, self.model_version, self.edits


class SequenceSource(TrackSource[bytes]):
    result_type = "bases"
    title = "Six frames"

    def query(self, locus: Locus, bases_per_pixel: float = 1.0) -> bytes:
        return self.genome[locus.seqid].get_bases(locus.start, locus.end)


class SignalSource(TrackSource[Summary]):
    result_type = "curve"

    @property
    def signal(self) -> QuantitativeData:
        return next(signal for signal in self.genome.signals if signal.name == self.track.source_name)

    def query(self, locus: Locus, bases_per_pixel: float = 1.0) -> Summary:
        return summarise_signal(self.genome, self.signal, locus, bases_per_pixel)


class EvidenceSource(TrackSource[EvidenceSummary]):
    result_type = "evidence"

    @cached_property
    def path(self) -> str:
        return name_evidence_files(self.project.settings).get(self.track.source_name, self.track.source_name)

    @cached_property
    def settings(self) -> dict[str, Value]:
        return {EVIDENCE.name: self.path}

    @cached_property
    def model_version(self) -> object:
        return get_file_version(self.path)

    def get_evidence(self) -> GeneEvidence:
        """Return the evidence of this track's file alone. The first call may be slow."""
        evidence = get_gene_evidence(self.genome, self.settings)
        assert evidence
        return evidence

    def query(self, locus: Locus, bases_per_pixel: float = 1.0, with_alignments: bool = False) -> EvidenceSummary:
        return summarise_evidence(self.get_evidence(), locus, bases_per_pixel, with_alignments)


class FeatureSource(TrackSource[Features]):
    result_type = "features"

    @abstractmethod
    def query(self, locus: Locus | None = None, bases_per_pixel: float = 1.0) -> Features:
        """Return the features that overlap `locus`, or all of them, with the user's edits."""

    def get_gene(self, feature: Feature) -> Gene:
        """Return the gene of `feature`, with the edits. Raises EditError if the track no longer holds `feature`."""
        sequence, locus = self.genome[feature.seqid], get_feature_locus(feature)
        nearby = self.query(locus)
        is_parent = nearby.kind.is_in(*(kind for kind in nearby.kind.names if get_rank(kind) < PART))
        start, end = nearby.start[is_parent].min(initial=locus.start), nearby.end[is_parent].max(initial=locus.end)
        if start < locus.start or end > locus.end:
            nearby = self.query(Locus(locus.seqid, int(start), int(min(end, start + sequence.length))))
        return Gene.from_features(nearby, feature, sequence)

    def get_genetic_code(self, locus: Locus) -> int | None:
        """Return the number of the code for a new CDS, or None if nothing implies one."""
        if isinstance(self.analysis, GeneAnalysis):
            return self.analysis.get_genetic_code(self.genome, locus, self.settings)
        return self.genome[locus.seqid].reading_code


class AnnotationSource(FeatureSource):
    @cached_property
    def annotation(self) -> Annotation:
        name = self.track.source_name
        return next(annotation for annotation in self.genome.annotations if annotation.name == name)

    def query(self, locus: Locus | None = None, bases_per_pixel: float = 1.0) -> Features:
        annotation = self.annotation
        if locus and isinstance(annotation, EditedAnnotation):  # Editing a range is quicker than editing all.
            unedited = select_overlapping(self.genome, annotation.original.features, locus)
            return apply_edits(self.genome, unedited, annotation.edits, is_predicted=False, locus=locus)
        return select_overlapping(self.genome, annotation.features, locus)


class AnalysisSource[Data](TrackSource[Data]):
    analysis: Analysis[Result]

    def __init__(self, genome: Genome, project: Project, track: Track) -> None:
        super().__init__(genome, project, track)
        self.analysis = get_registry()[track.source_name]

    @property
    def edited_analysis(self) -> Analysis[Result]:
        """The analysis, with the track's edits applied to its results for any settings."""
        return EditedAnalysis(self.analysis, self.edits) if self.edits else self.analysis


class CurveSource(AnalysisSource[Iterator[Summary]]):
    result_type = "curve"

    def query(self, locus: Locus, bases_per_pixel: float = 1.0) -> Iterator[Summary]:
        return summarise_curve(self.genome, self.analysis, self.settings, locus, bases_per_pixel)


class BoundarySource(AnalysisSource[Boundaries]):
    result_type = "boundaries"

    def query(self, locus: Locus, bases_per_pixel: float = 1.0) -> Boundaries:
        return self.analysis.compute_boundaries(self.genome, locus, self.settings)


class PredictionSource(AnalysisSource[Features], FeatureSource):
    def query(self, locus: Locus | None = None, bases_per_pixel: float = 1.0) -> Features:
        if not self.has_locus_tags:
            return self.edited_analysis.compute_features(self.genome, locus, self.settings)
        genes = self.predict_genes(locus)
        genes = add_locus_tags(genes, self.get_tag_numbers(), self.project.locus_tag_prefix)
        return apply_edits(self.genome, genes, self.edits, is_predicted=True, locus=locus)

    @property
    def has_locus_tags(self) -> bool:
        return isinstance(self.analysis, GeneAnalysis)

    @property
    def version(self) -> object:
        tag_version = self.project.locus_tag_prefix, self.project.locus_tag_numbers
        return super().version, self.has_locus_tags and tag_version

    def predict_genes(self, locus: Locus | None) -> Features:
        """Return the predictions without edits or tags."""
        genes = self.analysis.compute_features(self.genome, locus, self.settings)
        if locus is None:
            self.genome.cache.get(self._stop_keys_cache_key, lambda: _StopKeys(list_stop_keys(genes)))
        return genes

    @property
    def has_cached_stop_keys(self) -> bool:
        return self._stop_keys_cache_key in self.genome.cache

    def get_stop_keys(self) -> list[StopKey]:
        """Return the keys of all unedited predictions, in order. Slow unless `has_cached_stop_keys`."""

        def predict_keys() -> _StopKeys:
            return _StopKeys(list_stop_keys(self.analysis.compute_features(self.genome, None, self.settings)))

        return self.genome.cache.get(self._stop_keys_cache_key, predict_keys)

    def get_tag_numbers(self) -> TagNumbers:
        """Return the stored numbers and, unless that needs a slow prediction, those that the other genes would get."""
        analysis = self.analysis
        if not isinstance(analysis, GeneAnalysis) or self.has_edits_before_numbering:
            return self.project.locus_tag_numbers
        is_fast = self.has_cached_stop_keys or analysis.can_predict_genome_live(self.genome, self.settings)
        return self._all_tag_numbers if is_fast else self.project.locus_tag_numbers

    @cached_property
    def has_edits_before_numbering(self) -> bool:
        """Whether the track was edited without tags, as by version 0.1.0. Its genes are numbered as edited."""
        if any(strand for _, strand, _ in self.project.locus_tag_numbers):
            return False
        return any(is_new_gene(edit.target) and not edit.target.get("locus_tag") for edit in self.edits)

    @cached_property
    def _all_tag_numbers(self) -> TagNumbers:
        project = self.project
        return extend_numbers(project.locus_tag_numbers, self.get_stop_keys(), project.edits, project.locus_tag_prefix)

    @cached_property
    def _stop_keys_cache_key(self) -> Hashable:
        input_version = self.analysis.get_input_version(self.genome, self.settings)
        return "stop keys", self.analysis.name, tuple(self.settings.items()), input_version


class _StopKeys(list[StopKey]):
    @property
    def nbytes(self) -> int:
        """The size that the cache accounts for."""
        return 110 * len(self)


# By the kind of a track or, for an analysis, by what it draws.
_SOURCE_CLASSES: dict[str, type[TrackSource[Any]]] = {
    "frames": SequenceSource,
    "signal": SignalSource,
    "evidence": EvidenceSource,
    "annotation": AnnotationSource,
    "curve": CurveSource,
    "boundaries": BoundarySource,
    "features": PredictionSource,
}


def create_source(genome: Genome, project: Project, track: Track) -> TrackSource[Any]:
    key = get_registry()[track.source_name].draws if track.kind == "analysis" else track.kind
    return _SOURCE_CLASSES[key](genome, project, track)


def select_available_tracks(tracks: Iterable[Track]) -> tuple[Track, ...]:
    """Drop the tracks of analyses that no loaded plugin provides."""
    analyses = get_registry().analyses
    return tuple(track for track in tracks if track.kind != "analysis" or track.source_name in analyses)
