"""The cached images of a track. It records which parts are stale, and schedules the paint events that renew them."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.gesture_buffer import GestureBuffer, is_small_move

_GESTURE_TIMEOUT_MS = 100  # A pan or a zoom is continuous until it pauses for this long.


class TrackImage:
    """Outside a gesture, `pixmap` holds the whole track. During one, it holds the gutter, and `buffer` the area."""

    def __init__(self, widget: QWidget, on_gesture_end: Callable[[], None]) -> None:
        self._widget, self._on_gesture_end = widget, on_gesture_end
        self.pixmap = QPixmap()
        self.buffer: GestureBuffer | None = None
        self.is_stale = True
        self.is_in_gesture = False  # From the second frame of a continuous pan or zoom.
        self._is_moving = False  # From its first frame, which may remain the only one.
        self._has_unpainted_move = False
        self._gutter_state: object = None
        self._last_view = 0.0, 0.0
        self._update_timer = QTimer(widget, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._update_timer.timeout.connect(widget.update)
        self._gesture_timer = QTimer(widget, singleShot=True, interval=_GESTURE_TIMEOUT_MS)
        self._gesture_timer.timeout.connect(self._finish_gesture)

    def invalidate(self, max_delay_ms: int = 0) -> None:
        """The next paint event comes within `max_delay_ms`. If that is not 0, a gesture may still use `buffer`."""
        self.is_stale, self._gutter_state = True, None
        if not max_delay_ms:
            self.buffer = None
            self._widget.update()
            return
        if self.buffer:
            self.buffer.is_outdated = True
        if not 0 <= self._update_timer.remainingTime() <= max_delay_ms:
            self._update_timer.start(max_delay_ms)

    def follow_view(self, start: float, span: float) -> None:
        """Discard what depends on the view, which now shows `span` bases from `start`."""
        self.is_stale = self._has_unpainted_move = True
        self._is_moving = is_small_move(*self._last_view, start, span)
        self.is_in_gesture = self._is_moving and self._gesture_timer.isActive()
        self.buffer = self.buffer if self.is_in_gesture else None
        self._last_view = start, span
        self._gesture_timer.start()
        self._widget.update()

    def begin_frame(self) -> None:
        """Discard the images that no longer fit the widget, and an outdated buffer unless the view has just moved."""
        ratio = self._widget.devicePixelRatioF()
        if (self.pixmap.size(), self.pixmap.devicePixelRatioF()) != (size := self._widget.size() * ratio, ratio):
            self.pixmap, self.is_stale, self._gutter_state, self.buffer = QPixmap(size), True, None, None
            self.pixmap.setDevicePixelRatio(ratio)
        if self.buffer and self.buffer.is_outdated and not self._has_unpainted_move:
            self.buffer = None
        self._has_unpainted_move = False
        self._update_timer.stop()

    def set_gutter_state(self, state: object) -> bool:
        """Return whether the gutter must be painted, which it always must for None."""
        previous_state, self._gutter_state = self._gutter_state, state
        return state is None or state != previous_state

    def is_renewal_due(self, canvas: Canvas) -> bool:
        """Whether the view is moving, and one of its next frames would have to draw a buffer first."""
        is_on_screen = self._is_moving and not self._has_unpainted_move  # A track that is scrolled away is not painted.
        return is_on_screen and (not self.buffer or self.buffer.is_expiring(canvas))

    def _finish_gesture(self) -> None:
        was_in_gesture, self.is_in_gesture, self._is_moving, self.buffer = self.is_in_gesture, False, False, None
        if was_in_gesture:
            self._on_gesture_end()
            self._widget.update()
