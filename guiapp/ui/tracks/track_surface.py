"""Paints a track: a gutter on the left, and a drawing area that follows the view.

A flipped view mirrors the painter here, so subclasses always draw with increasing coordinates.
"""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPaintDevice, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from guiapp.ui.state.session import Session
from guiapp.ui.tracks import drawing
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.gesture_buffer import GestureBuffer
from guiapp.ui.tracks.track_image import TrackImage
from guiapp.ui.widgets.theme import get_theme, with_opacity
from guiapp.ui.widgets.upright_painter import UprightTextPainter, mirror_x_axis

GUTTER_WIDTH = 150
_MAX_DETAIL_DELAY_MS = 50  # During a drag, the next step comes sooner and paints the detail at no extra cost.


class TrackSurface(QWidget):
    """Calls the `draw` methods of a subclass only for the parts that its `image` lacks."""

    gesture_finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.message = ""  # Shown instead of the drawing.
        self.pointer: float | None = None
        self.image = TrackImage(self, self.gesture_finished.emit)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def fit_scale(self, canvas: Canvas) -> None:
        """Choose what the gutter and `draw` share, such as an axis. A gesture buffer is wider than `canvas`."""

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        raise NotImplementedError

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        pass

    def get_gutter_state(self, canvas: Canvas) -> object:
        """Return all in the gutter that can change with the view. With None, each frame paints the gutter."""
        return None

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        """Draw, after `draw`, what a pan or a zoom does not merely shift or scale."""

    def draw_marks(self, painter: QPainter, canvas: Canvas) -> None:
        """Draw, after `draw`, what belongs on the screen but not in a figure."""

    def can_buffer_area(self) -> bool:
        """Whether a gesture may shift and scale what `draw` has drawn. Otherwise each of its frames calls `draw`."""
        return False

    def draw_overlay(self, painter: QPainter, canvas: Canvas) -> None:
        """Draw the selection and the pointer line over the cached pixmap."""
        view, selection = self.session.view, self.session.selection
        if selection and selection.locus.seqid == view.sequence.name:
            for shift in view.sequence.wrap_offsets:
                left = canvas.to_clipped_x(selection.locus.start + shift)
                right = canvas.to_clipped_x(selection.locus.end + shift)
                drawing.fill_boxes(painter, with_opacity(get_theme().accent, 0.11), left, right, 0, canvas.height)
        if self.pointer is not None:
            x = canvas.to_x(self.pointer)
            drawing.fill_boxes(painter, with_opacity(get_theme().text, 0.35), x, x, 0, canvas.height)

    @property
    def canvas(self) -> Canvas:
        view = self.session.view
        return Canvas(view.start, view.span, max(self.width() - GUTTER_WIDTH, 1), self.height() - 1)

    @property
    def _is_buffered(self) -> bool:
        return self.image.is_in_gesture and not self.message and self.can_buffer_area()

    def redraw(self) -> None:
        self.image.invalidate()

    def redraw_data(self) -> None:
        """Redraw at once, unless that would delay the next frame of a gesture."""
        self.image.invalidate(_MAX_DETAIL_DELAY_MS if self.image.is_in_gesture else 0)

    def redraw_later(self) -> None:
        """Redraw a detail with the next frame, or else shortly."""
        self.image.invalidate(_MAX_DETAIL_DELAY_MS)

    def renew_buffer_if_due(self) -> bool:
        """Draw the buffer for the next frames of a gesture, before they need it. Return whether that was due."""
        canvas = self.canvas
        is_due = self.image.is_renewal_due(canvas) and not self.message and self.can_buffer_area()
        if is_due:
            self._renew_buffer(canvas)
        return is_due

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        """Paint the gutter and the drawing area, for the screen or a figure. A flipped view needs upright text."""
        drawing.fill_boxes(painter, get_theme().canvas, GUTTER_WIDTH, GUTTER_WIDTH + canvas.width, 0, canvas.height)
        self._paint_surroundings(painter, canvas)
        if not self.session.is_open:
            return
        painter.save()
        painter.translate(GUTTER_WIDTH, 0)
        painter.setClipRect(0, 0, canvas.width, canvas.height)
        if self.message:
            drawing.draw_note(painter, canvas, self.message)
        else:
            self._mirror_if_flipped(painter, canvas)
            self.draw(painter, canvas)
            self.draw_labels(painter, canvas)
            if painter.device() is self.image.pixmap:
                self.draw_marks(painter, canvas)
        painter.restore()

    def paintEvent(self, event: QPaintEvent) -> None:
        canvas, image = self.canvas, self.image
        image.begin_frame()
        if self._is_buffered:
            self._paint_gesture_frame(canvas)
            return
        if image.is_stale:
            image.is_stale = False
            with self._create_painter(image.pixmap) as painter:
                self.paint(painter, canvas)
        with self._create_painter(self) as painter:
            painter.drawPixmap(0, 0, image.pixmap)
            painter.translate(GUTTER_WIDTH, 0)
            painter.setClipRect(0, 0, canvas.width, canvas.height + 1)
            self._mirror_if_flipped(painter, canvas)
            self.draw_overlay(painter, canvas)

    def _paint_surroundings(self, painter: QPainter, canvas: Canvas) -> None:
        """Fit the scale, and paint the gutter and the borders unless the cached pixmap already has them."""
        theme, is_open = get_theme(), self.session.is_open
        self.fit_scale(canvas)
        is_on_screen = is_open and painter.device() is self.image.pixmap
        if is_on_screen and not self.image.set_gutter_state(self.get_gutter_state(canvas)):
            return
        drawing.fill_boxes(painter, theme.canvas, 0, GUTTER_WIDTH, 0, canvas.height)
        if is_open:
            self.draw_gutter(painter, canvas)
        drawing.fill_boxes(painter, theme.line, 0, GUTTER_WIDTH + canvas.width, canvas.height, 1)
        drawing.fill_boxes(painter, theme.line, GUTTER_WIDTH - 1, GUTTER_WIDTH, 0, canvas.height)

    def _paint_gesture_frame(self, canvas: Canvas) -> None:
        buffer, pixmap = self.image.buffer, self.image.pixmap
        if not (buffer and buffer.can_paint(canvas)):
            buffer = self._renew_buffer(canvas)
        gutter = QRectF(0, 0, GUTTER_WIDTH * pixmap.devicePixelRatioF(), pixmap.height())
        with self._create_painter(self) as painter:
            painter.drawPixmap(QPointF(), pixmap, gutter)
            painter.translate(GUTTER_WIDTH, 0)
            drawing.fill_boxes(painter, get_theme().line, 0, canvas.width, canvas.height, 1)
            painter.setClipRect(0, 0, canvas.width, canvas.height)
            buffer.paint(painter, canvas, self.session.view.is_flipped)
            self._mirror_if_flipped(painter, canvas)
            self.draw_labels(painter, canvas)
            self.draw_overlay(painter, canvas)

    def _renew_buffer(self, canvas: Canvas) -> GestureBuffer:
        def draw_area(pixmap: QPixmap, wide_canvas: Canvas) -> None:
            with self._create_painter(pixmap) as painter:
                self._mirror_if_flipped(painter, wide_canvas)
                self.draw(painter, wide_canvas)
                self.draw_marks(painter, wide_canvas)

        with self._create_painter(self.image.pixmap) as painter:
            self._paint_surroundings(painter, canvas)
        self.image.buffer = GestureBuffer(canvas, self.image.pixmap.devicePixelRatioF(), draw_area)
        return self.image.buffer

    def _create_painter(self, device: QPaintDevice) -> QPainter:
        return UprightTextPainter(device) if self.session.view.is_flipped else QPainter(device)

    def _mirror_if_flipped(self, painter: QPainter, canvas: Canvas) -> None:
        if self.session.view.is_flipped:
            mirror_x_axis(painter, canvas.width)
