"""Moves the selection to the next or previous feature of a track."""

import numpy as np

from guiapp.formats.loading.placement import drop_landmarks
from guiapp.genome.locus import Locus
from guiapp.project.track_sources import FeatureSource
from guiapp.ui.state.session import Selection, Session, make_selection
from guiapp.ui.tracks.feature_filter import flag_shown

_INITIAL_SEARCH_RADIUS = 50_000


def find_active_source(session: Session) -> FeatureSource | None:
    """Return the visible feature track that holds the selection, or else the first one."""
    sources = [source for source in session.snapshot.list_sources(FeatureSource) if source.track.visible]
    selected_id = session.selection and session.selection.track_id
    return next((source for source in sources if source.track.id == selected_id), sources[0] if sources else None)


def step_feature(session: Session, direction: int) -> None:
    """Select the next feature that the active track shows, from the selection or the view.

    `direction` is 1 for the right of the screen, and -1 for the left.
    """
    view, selection, genome = session.view, session.selection, session.genome
    if not (source := find_active_source(session)):
        return
    step = direction * view.direction
    edge = int(view.start) - 1 if step > 0 else int(view.end)
    origin = Selection(Locus(view.sequence.name, edge, edge))
    if selection and selection.locus.seqid == view.sequence.name:
        is_in_view = selection.locus.start < view.end and selection.locus.end > view.start
        origin = selection if is_in_view else origin

    def show_neighbour(neighbour: Selection | None) -> None:
        if neighbour is None:
            session.notice.emit(f"There are no more features {'ahead' if direction > 0 else 'behind'}.")
        elif session.genome is genome:
            session.reveal(neighbour)

    session.worker.submit("step", lambda: _find_neighbour(source, origin, step), show_neighbour)


def _find_neighbour(source: FeatureSource, origin: Selection, direction: int) -> Selection | None:
    sequence, position, radius = source.genome[origin.locus.seqid], origin.locus.start, _INITIAL_SEARCH_RADIUS
    while True:
        locus = Locus(sequence.name, max(position - radius, 0), min(position + radius, sequence.length))
        features = drop_landmarks(source.query(locus), sequence.length)
        rows = np.flatnonzero(flag_shown(features, source.track.display))[::direction]
        distances = direction * (features.start[rows] - position)
        tied_rows = rows[distances == 0].tolist()
        origin_indices = [index for index, row in enumerate(tied_rows) if features[row] == origin.feature]
        candidates = tied_rows[origin_indices[-1] + 1 :] if origin_indices else []
        candidates += rows[(distances > 0) & (distances < radius)][:1].tolist()
        if candidates:
            return make_selection(features[candidates[0]], source.track.id)
        if radius > sequence.length:
            return None
        radius *= 8
