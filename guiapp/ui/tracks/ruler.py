"""The coordinate ruler. Dragging on it selects a range."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from guiapp.ui.state.session import Session
from guiapp.ui.tracks import drawing
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_widget import DragHandler, TrackWidget
from guiapp.ui.widgets.theme import get_theme, with_opacity

_LABEL_WIDTH = 110


def format_coordinate(position: int, step: int) -> str:
    for unit, size in (("Mb", 10**6), ("kb", 10**3)):
        if step * 10 >= size and position >= size:
            return f"{position / size:,.{int(step < size)}f} {unit}"
    return f"{position:,}"


class Ruler(TrackWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setObjectName("ruler")
        self.setAccessibleName("Ruler")
        self.setToolTip("Drag to select a range")
        self.setFixedHeight(26)

    def get_gutter_state(self, canvas: Canvas) -> object:
        return None if self.session.view.is_flipped else canvas.span  # A flipped gutter also tints the drawing area.

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        theme, span_text = get_theme(), f"{drawing.format_length(canvas.span)} in view"
        box = QRectF(10, 0, GUTTER_WIDTH - 16, canvas.height)
        if not self.session.view.is_flipped:
            drawing.draw_text(painter, span_text, box, theme.muted, drawing.LEFT)
            return
        drawing.fill_boxes(painter, with_opacity(theme.accent, 0.12), 0, GUTTER_WIDTH + canvas.width, 0, canvas.height)
        box.setHeight(canvas.height // 2 + 1)
        drawing.draw_text(painter, "Flipped: minus strand", box, theme.accent, drawing.LEFT, size=10, bold=True)
        drawing.draw_text(painter, span_text, box.translated(0, box.height() - 1), theme.muted, drawing.LEFT, size=10)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        view = self.session.view
        step = max(1, int(drawing.round_up_step(_LABEL_WIDTH / canvas.pixels_per_base)))
        minor = max(1, step // (4 if str(step)[0] == "2" and step > 2 else 5))
        for part, shift in view.locus.split_at_origin(view.sequence):
            positions = np.arange(part.start + minor - part.start % minor, part.end + 1, minor)
            x = canvas.to_x(positions + shift - 0.5)  # Labels are 1-based, and ticks are centred on bases.
            major = positions % step == 0
            drawing.fill_boxes(painter, get_theme().neutral, x, x, canvas.height - 3 - 3 * major, 3 + 3 * major)
            if shift:
                drawing.fill_boxes(painter, get_theme().text, canvas.to_x(shift), canvas.to_x(shift), 0, canvas.height)
            for position, centre in zip(positions[major].tolist(), x[major].tolist(), strict=True):
                label = format_coordinate(position, step)
                if 3.6 * len(label) < centre < canvas.width - 3.6 * len(label):
                    box = QRectF(centre - _LABEL_WIDTH / 2, 1, _LABEL_WIDTH, canvas.height - 7)
                    drawing.draw_text(painter, label, box, get_theme().muted)

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        return self.begin_selection(point) if point.x() >= 0 else None

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.IBeamCursor if point.x() >= 0 else Qt.CursorShape.ArrowCursor
