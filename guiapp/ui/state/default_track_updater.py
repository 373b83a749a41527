"""Keeps the standard tracks suited to the open genome, whose organism the gene finder detects in the background."""

from functools import partial

from PySide6.QtCore import QObject

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.genome.genome import Genome
from guiapp.project.default_tracks import adapt_default_tracks, select_default_ids
from guiapp.project.project import DEFAULT_TRACKS, Project
from guiapp.project.track_sources import AnalysisSource
from guiapp.ui.state.session import Session


class DefaultTrackUpdater(QObject):
    """A track is added or removed only when its default changes, so the user's own choices are kept."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._default_ids = frozenset(track.id for track in DEFAULT_TRACKS)
        self._keeps_tracks = False  # True until the first detection for a stored project, which lists its own tracks.
        self._request_key: object = None
        session.project_changed.connect(self._request_organisms)

    def adapt_project(self, project: Project, genome: Genome, is_stored: bool) -> Project:
        """Return `project` with the tracks that suit `genome`, which is about to replace the open genome."""
        self._session.worker.cancel(self)
        previous_ids, self._default_ids = self._default_ids, select_default_ids(genome)
        self._keeps_tracks, self._request_key = is_stored, None
        return project if is_stored else adapt_default_tracks(project, self._default_ids, previous_ids)

    def _request_organisms(self) -> None:
        session = self._session
        sources = (source for source in session.snapshot.list_sources(AnalysisSource) if source.track.visible)
        source = next((source for source in sources if isinstance(source.analysis, GeneAnalysis)), None)
        if session.is_open and source and self._request_key != (key := (session.genome.cache, source.model_version)):
            assert isinstance(source.analysis, GeneAnalysis)
            self._request_key = key
            detect = partial(source.analysis.detect_organisms, source.genome, source.settings)
            # The track gets the same error, and reports it.
            session.worker.submit(self, detect, self._update_tracks, on_error=lambda message: None)

    def _update_tracks(self, organisms: set[str]) -> None:
        previous_ids, self._default_ids = self._default_ids, select_default_ids(self._session.genome, organisms)
        keeps_tracks, self._keeps_tracks = self._keeps_tracks, False
        if self._default_ids != previous_ids and not keeps_tracks:
            self._session.rebase(
                partial(adapt_default_tracks, default_ids=self._default_ids, previous_ids=previous_ids)
            )
