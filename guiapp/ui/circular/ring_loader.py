"""Keeps a ring for each visible track up to date, on the worker."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from guiapp.analysis.measure import Measure
from guiapp.analysis.results import Boundaries
from guiapp.formats.loading.placement import drop_landmarks
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.project.curve_summary import Summary
from guiapp.project.project import Track
from guiapp.project.review_suggestions import flag_pending_suggestions
from guiapp.project.track_sources import TrackSource
from guiapp.ui.circular.curve_ring import CurveRing
from guiapp.ui.circular.dense_ring import DenseRing
from guiapp.ui.circular.feature_colours import FeatureColours
from guiapp.ui.circular.feature_ring import FeatureRing
from guiapp.ui.circular.ring import RESOLUTION, Ring
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.drawing import format_length
from guiapp.ui.widgets.theme import LIGHT

_MAX_ARC_COUNT = 1500
_SEGMENT_COLOUR = LIGHT.neutral  # Legible in either theme.


class RingLoader(QObject):
    """Computes only in `sync`. Each track has a job of its own, so a slow one delays no other."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.failures: dict[str, str] = {}  # Error messages, by track id.
        self._sources: dict[str, TrackSource[Any]] = {}  # Like the other dictionaries, by track id.
        self._rings: dict[str, Ring] = {}
        self._versions: dict[str, object] = {}
        self._scope: object = None

    @property
    def rings(self) -> tuple[Ring, ...]:
        """The rings that have data, from the outside in."""
        return tuple(self._rings[track_id] for track_id in self._sources if track_id in self._rings)

    def list_omissions(self) -> list[str]:
        """Return a phrase for each visible track that has no ring, with the reason."""
        phrases = []
        for track_id, source in self._sources.items():
            if self._is_too_long(source):
                phrases.append(f"{source.title} (limited to {format_length(source.max_view_length or 0)})")
            elif track_id not in self._rings:
                phrases.append(f"{source.title} ({self.failures.get(track_id, 'computing')})")
        return phrases

    def sync(self) -> None:
        """Submit a job for each ring whose track has changed."""
        if not self.session.is_open:
            return
        session, sequence, previous = self.session, self.session.view.sequence, (self.rings, self.list_omissions())
        is_new_scope = self._scope != (session.genome, sequence)
        if is_new_scope:
            self.cancel()
            self._scope, self._rings, self.failures = (session.genome, sequence), {}, {}
        sources = (session.snapshot.get_source(track) for track in session.project.tracks if track.visible)
        self._sources = {s.track.id: s for s in sources if s.result_type not in ("bases", "evidence")}
        for track_id in self._versions.keys() - self._sources.keys():
            session.worker.cancel((self, track_id))
            del self._versions[track_id]
            self._rings.pop(track_id, None)
        for track_id, source in self._sources.items():
            version = replace(source.track, height=None), source.version
            if self._versions.get(track_id) != version and not self._is_too_long(source):
                self._versions[track_id] = version
                work = partial(_iter_rings, source, Locus.from_sequence(sequence))
                on_result, on_error = partial(self._set_ring, track_id), partial(self._set_failure, track_id)
                session.worker.submit((self, track_id), work, on_result, on_error=on_error)
        if is_new_scope or previous != (self.rings, self.list_omissions()):
            self.changed.emit()

    def cancel(self) -> None:
        """Stop all jobs. The next `sync` submits them again."""
        for track_id in self._versions:
            self.session.worker.cancel((self, track_id))
        self._versions = dict.fromkeys(self._versions)

    def _is_too_long(self, source: TrackSource[Any]) -> bool:
        return bool(source.max_view_length and self.session.view.sequence.length > source.max_view_length)

    def _set_ring(self, track_id: str, ring: Ring) -> None:
        self._rings[track_id] = ring
        self.failures.pop(track_id, None)
        self.changed.emit()

    def _set_failure(self, track_id: str, message: str) -> None:
        self._rings.pop(track_id, None)
        self.failures[track_id] = message
        self.changed.emit()


def _iter_rings(source: TrackSource[Any], locus: Locus) -> Iterator[Ring]:
    """Yield the ring of `source`, after any previews."""
    data, track = source.query(locus, locus.length / (2 * RESOLUTION)), source.track
    if isinstance(data, Boundaries):
        coding = data.as_features().take(data.coding)
        track = replace(track, colour=track.colour or _SEGMENT_COLOUR)
        yield _build_feature_ring(
            track, f"{source.title}, coding", FeatureColours.from_features(coding, track), locus.length
        )
    elif isinstance(data, Features):
        features = drop_landmarks(data, locus.length)
        colours = FeatureColours.from_features(features, track, flag_pending_suggestions(source, features))
        yield _build_feature_ring(track, source.title, colours, locus.length)
    else:
        measure = source.analysis if isinstance(source.analysis, Measure) else None
        for summary in [data] if isinstance(data, Summary) else data:
            yield CurveRing(track, source.title, source.genome, summary, measure)


def _build_feature_ring(track: Track, title: str, colours: FeatureColours, length: int) -> Ring:
    ring_class = FeatureRing if len(colours.pieces) <= _MAX_ARC_COUNT else DenseRing
    return ring_class.from_features(track, title, colours, length)
