"""Marks the user's edits in a track: a dot if changed, a warning sign if faulty, a dashed box if rejected."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from guiapp.genome.feature import Feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats
from guiapp.ui.tracks.drawing import Canvas, draw_text
from guiapp.ui.widgets.theme import get_theme

_BOX_HEIGHT = 12
REJECTED_ROW_HEIGHT = _BOX_HEIGHT + 4


def draw_edit_dots(painter: QPainter, left: Floats, top: Floats) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(get_theme().canvas), 1.5))
    painter.setBrush(QColor(get_theme().text))
    for x, y in zip(left.tolist(), top.tolist(), strict=True):
        painter.drawEllipse(QPointF(max(x, 0) + 4, y + 2), 4.5, 4.5)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def draw_fault_mark(painter: QPainter, box: QRectF) -> None:
    """Outline the glyph `box` and add a warning triangle, so that the mark does not depend on colour."""
    theme = get_theme()
    painter.setPen(QPen(QColor(theme.missed), 2, j=Qt.PenJoinStyle.MiterJoin))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
    left = max(box.left(), 0)
    x, top = round(min(left + 19, (left + box.right()) / 2)), round(max(box.center().y() - 8, 0))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(theme.canvas), 1.5))
    painter.setBrush(QColor(theme.missed))
    painter.drawPolygon([QPointF(x, top - 1), QPointF(x + 9.5, top + 16), QPointF(x - 9.5, top + 16)])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(QRectF(x - 1, top + 5, 2, 5), QColor(theme.canvas))
    painter.fillRect(QRectF(x - 1, top + 12, 2, 2), QColor(theme.canvas))


def iter_rejected(canvas: Canvas, rejected: Iterable[Feature], sequence: Sequence) -> Iterator[tuple[Feature, QRectF]]:
    """Yield each removed feature that is in view, with its box at the bottom of the track."""
    for old in rejected:
        for offset in sequence.wrap_offsets:
            start, end = old.start + offset, old.end + offset
            if end > canvas.start and start < canvas.start + canvas.span:
                left, right = round(canvas.to_clipped_x(start)), round(canvas.to_clipped_x(end))
                yield old, QRectF(left, canvas.height - REJECTED_ROW_HEIGHT, right - left, _BOX_HEIGHT)


def draw_rejected(painter: QPainter, canvas: Canvas, rejected: Iterable[Feature], sequence: Sequence) -> None:
    for _, box in iter_rejected(canvas, rejected, sequence):
        painter.setPen(QPen(QColor(get_theme().muted), 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        if box.width() > 50:
            draw_text(painter, "rejected", box, get_theme().muted, size=10)
