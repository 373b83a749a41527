"""The base widget for one of the project's tracks. Dragging its gutter moves it, and its lower edge resizes it."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QToolTip

from guiapp.plugins.registry import get_registry
from guiapp.project.project import Track
from guiapp.project.tiled_coverage import TiledCoverage
from guiapp.project.track_sources import TrackSource
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.density import Density, choose_bin_length
from guiapp.ui.tracks.drawing import LEFT, Canvas, draw_text, draw_underline, format_length
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_widget import DragHandler, Fetch, TrackWidget
from guiapp.ui.widgets.panel import format_tooltip
from guiapp.ui.widgets.theme import get_theme

_RESIZE_HANDLE_HEIGHT = 4
_MIN_HEIGHT, _MAX_HEIGHT = 18, 1000


class TrackView(TrackWidget):
    dragged_to = Signal(object)  # A global position, while the track is dragged by its gutter.
    default_height = 26
    is_expanding = False
    max_expanded_height = _MAX_HEIGHT
    help = ""

    def __init__(self, session: Session, track: Track) -> None:
        super().__init__(session)
        self.track = track
        self.analysis = self.source.analysis
        self.setObjectName(f"track {track.id}")
        self.setAccessibleName(self.source.title)
        self.setAccessibleDescription(self.analysis.help if self.analysis else self.help)
        self._prepare_key: object = None
        self._coverage: tuple[object, TiledCoverage] | None = None

    @property
    def source(self) -> TrackSource[Any]:
        return self.session.snapshot.get_source(self.track)

    @property
    def is_view_too_wide(self) -> bool:
        return bool((limit := self.source.max_view_length) and self.session.view.span > limit)

    @property
    def _is_computed(self) -> bool:
        """Whether the view shows results, if only as their density."""
        return bool(self.analysis and self.analysis.has_wide_density) or not self.is_view_too_wide

    def set_track(self, track: Track) -> None:
        if track != self.track:
            self.track = track
            self.redraw()
        height = self.sizeHint().height()
        self.setMinimumHeight(height)
        self.setMaximumHeight(self.max_expanded_height if self.is_expanding and not track.height else height)

    def change_track(self, undo_text: str, gesture: str = "", **fields: object) -> None:
        """Set `fields` of the track in the project, as an undoable step."""
        self.session.change(self.session.project.with_track(self.track.id, **fields), undo_text, gesture)

    def get_tooltip(self, point: QPointF) -> str:
        """Return plain text for a tooltip over the drawing area."""
        return ""

    def plan_query(self) -> Fetch:
        """Like `plan_fetch`, but called only if the view is within the source's `max_view_length`."""
        raise NotImplementedError

    def plan_fetch(self) -> Fetch:
        if not self.is_view_too_wide:
            return self.plan_query()
        if self._is_computed:
            return self._plan_wide_density()
        message = f"Zoom in to {format_length(self.source.max_view_length or 0)} or less"
        return message, lambda: message

    def sync(self) -> None:
        if self.analysis and self.session.is_open and self.isVisible() and self._is_computed:
            analysis, source = self.analysis, self.source
            if self._prepare_key != (key := (source.genome.cache, source.model_version)):
                self._prepare_key = key

                def prepare_analysis() -> str:
                    analysis.prepare(source.genome, source.settings)
                    return analysis.build_warning(source.genome, source.settings)

                self.session.worker.submit(
                    (self, "prepare"),
                    prepare_analysis,
                    lambda warning: self.session.problem.emit(warning) if warning else None,
                    on_error=lambda message: None,  # The track's fetch gets the same error, and reports it.
                    on_cancel=self._handle_cancellation,
                )
        super().sync()

    def handle_error(self, message: str) -> None:
        if self.track.source_name not in get_registry().external_names:
            super().handle_error(message)
            return
        self.failure = f"{self.accessibleName()} was switched off. {message}"
        self.session.problem.emit(self.failure)
        self.change_track("switch off plugin", visible=False)

    def discard(self) -> None:
        self.session.worker.cancel((self, "prepare"))
        super().discard()

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        box = QRectF(10, 0, GUTTER_WIDTH - 16, min(canvas.height, 24))
        draw_text(painter, self.accessibleName(), box, get_theme().text, LEFT, size=12)

    def draw_marks(self, painter: QPainter, canvas: Canvas) -> None:
        view = self.session.view
        for marks in (marks for group in self.session.marks.values() for marks in group):
            if (marks.track_id, marks.seqid) == (self.track.id, view.sequence.name):
                colour = getattr(get_theme(), marks.role)
                for _, shift in view.locus.split_at_origin(view.sequence):
                    draw_underline(painter, canvas, colour, marks.start + shift, marks.end + shift)

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        if point.y() >= self.height() - _RESIZE_HANDLE_HEIGHT:
            return self._resize_track
        if point.x() < 0:
            return lambda target: self.dragged_to.emit(self.mapToGlobal(target + QPointF(GUTTER_WIDTH, 0)))
        return super().begin_drag(point, modifiers)

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        if point.y() >= self.height() - _RESIZE_HANDLE_HEIGHT:
            return Qt.CursorShape.SplitVCursor
        return Qt.CursorShape.OpenHandCursor if point.x() < 0 else Qt.CursorShape.ArrowCursor

    def sizeHint(self) -> QSize:
        return QSize(GUTTER_WIDTH + 200, self.track.height or self.default_height)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().event(event)
        point = self.to_canvas_point(event.pos())
        help = f"{self.accessibleName()}\n{self.accessibleDescription()}\nDrag to move; right-click for more."
        text = help if point.x() < 0 else self.get_tooltip(point)
        QToolTip.showText(event.globalPos(), text and format_tooltip(text), self)
        return True

    def _plan_wide_density(self) -> Fetch:
        source, (locus, bases_per_pixel) = self.source, self.get_fetch_window()
        key = self.session.genome, source.version
        if not self._coverage or self._coverage[0] != key:
            self._coverage = key, TiledCoverage(source)
        coverage, bin_length = self._coverage[1], choose_bin_length(bases_per_pixel)

        def iter_densities() -> Iterator[Density]:
            yield from map(Density.from_coverage, coverage.iter_coverage(locus, bin_length))

        return (locus, bin_length, coverage), iter_densities

    def _handle_cancellation(self) -> None:
        self.change_track("hide track", visible=False)
        self.session.notice.emit(f"Stopped, and hid {self.accessibleName()}. The Tracks menu brings it back.")

    def _resize_track(self, target: QPointF) -> None:
        height = min(max(round(target.y()), _MIN_HEIGHT), _MAX_HEIGHT)
        self.change_track("resize track", gesture=f"height {self.track.id}", height=height)
