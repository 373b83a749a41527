"""Collapses and expands a feature track, and lets its height follow its rows."""

import math
from bisect import bisect
from collections.abc import Callable
from dataclasses import replace

from guiapp.project.feature_display import RowLayout
from guiapp.project.project import Track
from guiapp.ui.state.session import Session, Workspace
from guiapp.ui.state.viewport import Viewport

MIN_GROWTH_LIMIT = 160
_MIN_SHARED_GROWTH_LIMITS = {"tune": 80, "annotate": 100}
_MAX_VIEWPORT_FRACTIONS = {"tune": 1 / 3, "annotate": 1 / 2}  # How much of all tracks' height one can grow to take.
_MAX_RATIO_AFTER_ZOOM = 0.7  # After a zoom, the track shrinks only if its rows need at most this much of its height.
_LAYOUT_UNDO_TEXTS = {"collapsed": "collapse track", "fitted": "fit track to its rows", "expanded": "expand track"}


def set_row_layout(session: Session, track: Track, layout: RowLayout) -> None:
    """Set `layout` as an undo step. It replaces a height that the user has dragged."""
    project = session.project.with_track(track.id, display=replace(track.display, layout=layout), height=None)
    session.change(project, _LAYOUT_UNDO_TEXTS[layout])


def toggle_row_layout(session: Session, track: Track, layout: RowLayout) -> None:
    """Switch between `layout` and growing to fit."""
    is_active = track.display.layout == layout and (layout == "collapsed" or not track.height)
    set_row_layout(session, track, "fitted" if is_active else layout)


def choose_growth_limit(workspace: Workspace, viewport_height: int, compute_total: Callable[[int], int]) -> int:
    """Return the height to which a feature track may grow.

    `compute_total` gives, for a limit, the height of the tracks that should be visible without scrolling.
    """
    limit = max(int(_MAX_VIEWPORT_FRACTIONS[workspace] * viewport_height), MIN_GROWTH_LIMIT)
    if compute_total(limit) <= viewport_height:
        return limit
    limits = range(_MIN_SHARED_GROWTH_LIMITS[workspace], limit)
    return limits[max(bisect(limits, viewport_height, key=compute_total) - 1, 0)]


class FittedHeight:
    """Grows at once, and shrinks only after a zoom, a jump or `allow_shrinking`, so that panning causes no jitter."""

    def __init__(self) -> None:
        self.value = 0
        self._max_shrink_ratio = 0.0
        self._last_view = "", 0.0, 0.0

    def allow_shrinking(self) -> None:
        self._max_shrink_ratio = 1.0

    def follow_view(self, view: Viewport) -> None:
        (seqid, start, span), self._last_view = self._last_view, (view.sequence.name, view.start, view.span)
        distance = abs(view.start + view.span / 2 - start - span / 2)
        if view.sequence.circular:  # Panning across the origin changes `start` by the sequence length.
            distance = min(distance, abs(view.sequence.length - distance))
        if seqid != view.sequence.name or distance > (span + view.span) / 2:
            self.allow_shrinking()
        elif not math.isclose(span, view.span):
            self._max_shrink_ratio = max(self._max_shrink_ratio, _MAX_RATIO_AFTER_ZOOM)

    def update(self, required_height: int, is_new_data: bool) -> None:
        """Data from before the view changed never shrink the track."""
        if required_height > self.value or (is_new_data and required_height <= self._max_shrink_ratio * self.value):
            self.value = required_height
        if is_new_data:
            self._max_shrink_ratio = 0.0
