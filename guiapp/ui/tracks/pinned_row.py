"""Adds a row with the intervals of the pinned settings below a track, while they differ from the live settings."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QRectF, QSize, Signal
from PySide6.QtGui import QPainter

from guiapp.genome.locus import Locus
from guiapp.project.project import Track
from guiapp.project.tiled_coverage import list_coding_intervals
from guiapp.project.track_sources import FeatureSource, TrackSource
from guiapp.runtime.arrays import Ints
from guiapp.ui.state.session import Session
from guiapp.ui.tracks import drawing
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.feature_track import FeatureTrackView
from guiapp.ui.tracks.pinned_data import PinnedData
from guiapp.ui.tracks.segments import SegmentTrackView
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import TrackWidget
from guiapp.ui.tracks.view_features import query_view_features
from guiapp.ui.widgets.theme import get_theme

_ROW_HEIGHT = 14
_BAR_TOP, _BAR_HEIGHT = 3, 7


class _RowPainter(TrackWidget):
    """Never shown. It paints the row into its track, with the background, gutter and clipping of any other."""

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        box = QRectF(10, 0, GUTTER_WIDTH - 16, canvas.height - 2)
        drawing.draw_text(painter, "pinned", box, get_theme().muted, drawing.LEFT, size=10)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data:
            (start, end), bar_canvas = self.data, replace(canvas, height=_BAR_TOP + _BAR_HEIGHT)
            drawing.draw_underline(painter, bar_canvas, get_theme().neutral, start, end, _BAR_HEIGHT)


class _PinnedRow(TrackView):
    """A mixin. The track's own `canvas` excludes the row, so that its drawing and hit testing need not know of it."""

    def __init__(self, session: Session, track: Track) -> None:
        self.pinned = PinnedData[tuple[Ints, Ints]](self, _query_intervals)
        super().__init__(session, track)
        self._row = _RowPainter(session)
        self._row.setParent(self)
        self._row.hide()

    @property
    def _row_height(self) -> int:
        return _ROW_HEIGHT * self.pinned.is_different

    @property
    def canvas(self) -> Canvas:
        canvas = super().canvas
        return replace(canvas, height=max(canvas.height - self._row_height, 1)) if self._row_height else canvas

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(0, self._row_height)

    def sync(self) -> None:
        row_height = self._row_height
        self.pinned.sync()
        if row_height != self._row_height:
            self.set_track(self.track)
        super().sync()

    def discard(self) -> None:
        self.pinned.cancel()
        super().discard()

    def can_buffer_area(self) -> bool:
        return not self._row_height and super().can_buffer_area()

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        if self._row_height and canvas != self.canvas:  # The canvas of a figure includes the row.
            canvas = replace(canvas, height=max(canvas.height - self._row_height, 1))
        super().paint(painter, canvas)
        if self._row_height:
            painter.save()
            painter.translate(0, canvas.height)
            self._row.data = self.pinned.data
            self._row.paint(painter, replace(canvas, height=_ROW_HEIGHT))
            painter.restore()


# PySide registers the signals of a second base class only on first use. That shifts the indices of the slots, and
# silently breaks earlier connections such as that of `sync`. These classes therefore declare those signals again.
class PinnableFeatureTrackView(_PinnedRow, FeatureTrackView):
    fitted_height_changed = Signal()


class PinnableSegmentTrackView(_PinnedRow, SegmentTrackView):
    cuts_changed = Signal()


def _query_intervals(source: TrackSource[Any], locus: Locus, bases_per_pixel: float) -> tuple[Ints, Ints]:
    """Return the starts and ends of the coding intervals, in view coordinates."""
    result = query_view_features(source, locus) if isinstance(source, FeatureSource) else source.query(locus)
    return list_coding_intervals(result)[:2]
