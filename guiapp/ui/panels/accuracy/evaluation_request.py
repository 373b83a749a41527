"""The scope and the reference annotation of an evaluation. The accuracy panels of a window share them."""

from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Signal

from guiapp.evaluation.feature_match import FeatureMatch
from guiapp.evaluation.reference import Reference, find_reference, get_reference, require_reference
from guiapp.evaluation.track_accuracy import AccuracyResult, draw_track_sample
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.project.project import Project
from guiapp.project.track_sources import AnalysisSource, FeatureSource, TrackSource
from guiapp.runtime.jobs import get_thread_count, using_threads
from guiapp.ui.state.session import Session

SCOPES = ("Genome", "Sequence", "View")


def list_cds_annotations(genome: Genome) -> list[str]:
    return [annotation.name for annotation in genome.annotations if "CDS" in annotation.features.kind.names]


@dataclass(frozen=True)
class EvaluationRequest:
    """All that a background job may read. Requests are equal if they have the same bases and reference."""

    genome: Genome  # With the edits of its annotations.
    reference_name: str  # Empty if no annotation has a CDS.
    scope: Locus | None
    project: Project = field(compare=False)

    def find_reference(self) -> Reference | None:
        for annotation in self.genome.annotations:
            if annotation.name == self.reference_name:
                return get_reference(self.genome, annotation)
        return find_reference(self.genome)

    def require_reference(self) -> Reference:
        return self.find_reference() or require_reference(self.genome)

    def match_features(self, source: TrackSource[Any]) -> FeatureMatch:
        """Score the track of an analysis that declares types of features."""
        assert isinstance(source, AnalysisSource)
        chosen = (annotation for annotation in self.genome.annotations if annotation.name == self.reference_name)
        return FeatureMatch.compute(
            self.genome, source.edited_analysis, source.settings, self.scope, next(chosen, None)
        )

    def evaluate(self, source: TrackSource[Any]) -> AccuracyResult | None:
        """Score the track of `source`. Return None if there is no reference annotation."""
        if not (reference := self.find_reference()):
            return None
        assert isinstance(source, AnalysisSource | FeatureSource)
        track = source.edited_analysis if isinstance(source, AnalysisSource) else source.query(self.scope)
        sample = draw_track_sample(self.genome, reference, self.scope, track)
        # The same slider also recomputes the curves, which have priority.
        with using_threads(max(get_thread_count() // 2, 1)):
            return AccuracyResult.compute(sample, track, source.project.get_track_settings(source.track))


class EvaluationSettings(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._scope, self._reference_name = session, SCOPES[0], ""

    @classmethod
    def from_session(cls, session: Session) -> EvaluationSettings:
        return session.findChild(cls) or cls(session)

    def update(self, scope: str, reference_name: str) -> None:
        if (scope, reference_name) != (self._scope, self._reference_name):
            self._scope, self._reference_name = scope, reference_name
            self.changed.emit()

    def build_request(self) -> EvaluationRequest:
        session = self._session
        loci = {"View": session.view.locus, "Sequence": Locus.from_sequence(session.view.sequence)}
        name = self._reference_name or next(iter(list_cds_annotations(session.genome)), "")
        return EvaluationRequest(session.snapshot.genome, name, loci.get(self._scope), session.project)
