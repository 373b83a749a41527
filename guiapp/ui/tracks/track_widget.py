"""The base widget of the track stack: it fetches data for the view, and handles the pointer.

A flipped view mirrors the pointer here, so subclasses always work with increasing coordinates.
"""

import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from guiapp.genome.locus import Locus
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH, TrackSurface
from guiapp.ui.widgets.legend import LegendEntry

_MAX_CURVE_DELAY_MS = 10  # New data wait this long for those of the other curves, to be painted in one frame.
_WHEEL_STEP = 120  # The angle delta of one mouse wheel notch.

type Fetch = tuple[object, Callable[[], Any]]  # The dependencies of the data, and the work that computes it.
type FetchWindow = tuple[Locus, float]  # A range, and the bases per pixel.
type DragHandler = Callable[[QPointF], None]


class TrackWidget(TrackSurface):
    """Subclasses define background work in `plan_fetch`, and `draw` the latest `data` for the current view."""

    pointer_moved = Signal(object)  # The position under the pointer, or None.
    curve_received = Signal()
    priority = Priority.TRACKS

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.data: Any = None
        self.failure = ""
        self._fetch_key: object = None
        self._is_awaiting_data = self._has_unpainted_data = False
        self._gesture_window: FetchWindow | None = None  # That of the last `sync`, if a gesture called it.
        self._press_point: QPointF | None = None
        self._drag: DragHandler | None = None
        self._dragging = False
        self._sync_timer = QTimer(self, singleShot=True, interval=0)
        self._sync_timer.timeout.connect(self.sync)
        self.gesture_finished.connect(self.sync)
        self.setMouseTracking(True)

    def plan_fetch(self) -> Fetch | None:
        return None

    def format_value(self, position: float) -> str:
        """Return the track's value at `position`, as short text for the status bar."""
        return ""

    def get_legend_entries(self) -> list[LegendEntry]:
        """Return what the colours and lines in the current view mean, for the legend of a figure."""
        return []

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        """Return the handler for a drag from `point`. Points are those of `to_canvas_point`."""
        if point.x() < 0:
            return None
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            return self.begin_selection(point)
        view, last_x = self.session.view, point.x()

        def pan_view(target: QPointF) -> None:
            nonlocal last_x
            if last_x == point.x():
                view.push_history()
            view.pan((last_x - target.x()) / self.canvas.pixels_per_base)
            last_x = target.x()

        return pan_view

    def handle_click(self, point: QPointF) -> None:
        self.session.select(None)

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.ArrowCursor

    @property
    def is_ready_to_paint(self) -> bool:
        """False while the result of a fetch is due and there is nothing new to show until then."""
        return self._has_unpainted_data or not self._is_awaiting_data

    def to_canvas_point(self, position: QPoint | QPointF) -> QPointF:
        """Convert from widget coordinates to those of `draw`. Points in the gutter have a negative x."""
        point = QPointF(position) - QPointF(GUTTER_WIDTH, 0)
        # A drag keeps the mapping of the area where it began.
        if self.session.view.is_flipped and (point if self._press_point is None else self._press_point).x() >= 0:
            point.setX(self.canvas.width - point.x())
        return point

    def get_fetch_window(self) -> FetchWindow:
        """Return the padded view and bases per pixel. Both are quantised, so most frames need no fetch."""
        view, length = self.session.view, self.session.view.sequence.length
        span = 2 ** (math.ceil(2 * math.log2(view.span)) / 2)
        step = math.ceil(span / 6)
        start, end = (int(view.start // step) - 1) * step, (int(view.end // step) + 2) * step
        if not view.sequence.circular or (view.end <= length and span > length / 4):
            start, end = max(start, 0), min(end, length)
        return Locus(view.sequence.name, start, end), min(span, length) / self.canvas.width

    def sync(self) -> None:
        """Submit a fetch to the worker, unless its dependencies equal those of the previous one."""
        self._gesture_window = None
        if not (self.session.is_open and self.isVisible()):
            return
        fetch = self.plan_fetch()
        key = fetch and (self.session.genome, self.session.view.sequence, fetch[0])
        if key == self._fetch_key:
            return
        if not (key and isinstance(self._fetch_key, tuple) and key[:2] == self._fetch_key[:2]):
            self.session.worker.cancel(self)
            self.set_data(None)
        self._fetch_key, self._is_awaiting_data = key, bool(fetch)
        if fetch:
            self.session.worker.submit(
                self, fetch[1], self.set_data, on_error=self.handle_error, priority=self.priority
            )

    def follow_view(self) -> None:
        """Repaint for the new view. A gesture fetches only when it needs another resolution or a further range."""
        view = self.session.view
        self.image.follow_view(view.start, view.span)
        window = self.get_fetch_window() if self._is_buffered else None
        if not (window and self._gesture_window and _contains_window(self._gesture_window, window)):
            self.sync()
            self._gesture_window = window

    def set_data(self, data: Any) -> None:
        """Store a fetch result and redraw. A string is shown as a message instead of data."""
        self.failure, self._is_awaiting_data, self._has_unpainted_data = "", False, True
        self.data, self.message = (None, data) if isinstance(data, str) else (data, "")
        if self.data is None:
            self.redraw()
        elif self.priority == Priority.CURVES and not self.image.is_in_gesture:
            self.image.invalidate(_MAX_CURVE_DELAY_MS)
            self.curve_received.emit()
        else:
            self.redraw_data()

    def handle_error(self, message: str) -> None:
        self.set_data(message)
        self.failure = message
        self.session.problem.emit(message)

    def discard(self) -> None:
        self.session.worker.cancel(self)
        self.hide()
        self.deleteLater()

    def begin_selection(self, point: QPointF) -> DragHandler:
        anchor = self.canvas.to_position(point.x())

        def select_range(target: QPointF) -> None:
            canvas = self.canvas
            start, end = sorted((anchor, canvas.to_position(min(max(target.x(), 0), canvas.width))))
            self.session.select(Selection(self.to_locus(math.floor(start), math.ceil(end - 1e-6))))

        return select_range

    def to_locus(self, start: int, end: int, strand: int = 0) -> Locus:
        """Return the locus for view coordinates, which may lie past the origin."""
        sequence = self.session.view.sequence
        length = min(max(end - start, 1), sequence.length)
        start = start % sequence.length if sequence.circular else min(max(start, 0), sequence.length - length)
        return Locus(sequence.name, start, start + length, strand)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._has_unpainted_data = False
        super().paintEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize):
            self._sync_timer.start()
        elif event.type() == QEvent.Type.Leave:
            self.pointer_moved.emit(None)
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._zoom(math.exp(-event.value()), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press_point = None  # A modal dialog may have received the previous release.
            self._press_point, self._dragging = self.to_canvas_point(event.position()), False
            self._drag = self.begin_drag(self._press_point, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.to_canvas_point(event.position())
        if self._press_point is None:
            self.setCursor(self.get_cursor_shape(point))
        else:
            distance = (point - self._press_point).manhattanLength()
            self._dragging |= distance >= QApplication.startDragDistance() / 3
            if self._dragging and self._drag:
                self._drag(point)
        self.pointer_moved.emit(self.canvas.to_position(point.x()) if 0 <= point.x() < self.canvas.width else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._press_point is not None:
            press_point, self._press_point, self._drag = self._press_point, None, None
            if not self._dragging and press_point.x() >= 0:
                self.handle_click(press_point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        selection = self.session.selection
        if selection and selection.feature:
            self.session.go_to(selection.locus, margin=0.15)
        elif self.to_canvas_point(event.position()).x() >= 0:
            self.session.view.push_history()
            self._zoom(1 / 3, event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        delta, view = event.angleDelta(), self.session.view
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom(1.3 ** (-delta.y() / _WHEEL_STEP), event.position())
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(delta.x()) > abs(delta.y()):
            view.pan(-view.direction * (delta.x() or delta.y()) / _WHEEL_STEP * view.span / 12)
        else:
            event.ignore()

    def _zoom(self, factor: float, position: QPointF) -> None:
        view, fraction = self.session.view, min(max((position.x() - GUTTER_WIDTH) / self.canvas.width, 0), 1)
        view.zoom(factor, 1 - fraction if view.is_flipped else fraction)


def _contains_window(outer: FetchWindow, inner: FetchWindow) -> bool:
    (locus, resolution), (other, other_resolution) = outer, inner
    is_comparable = (locus.seqid, resolution) == (other.seqid, other_resolution)
    return is_comparable and locus.start <= other.start and other.end <= locus.end
