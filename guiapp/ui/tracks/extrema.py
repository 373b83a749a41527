"""Marks the minimum and the maximum of a cumulative curve."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from guiapp.analysis.cumulative import Extremum
from guiapp.ui.tracks.drawing import Canvas, draw_lines, draw_tag
from guiapp.ui.widgets.theme import get_theme

_LABEL_INSET = 9  # From the upper or lower edge, in pixels.


def draw_extrema(
    painter: QPainter, canvas: Canvas, extrema: Iterable[Extremum], to_y: Callable[[float], float]
) -> None:
    """Draw a vertical line at each extremum. Its label is at the edge that is farther from the curve."""
    for position, value, label in extrema:
        if 0 <= (x := canvas.to_x(position + 0.5)) <= canvas.width:
            x, is_leftward = min(int(x), canvas.width - 1) + 0.5, x > canvas.width / 2
            y = _LABEL_INSET if to_y(value) > canvas.height / 2 else canvas.height - _LABEL_INSET
            draw_tag(painter, label, QPointF(x + (-2 if is_leftward else 2), y), get_theme().text, is_leftward)
            draw_lines(painter, get_theme().text, x, 0, x, canvas.height, dashes=(2, 2))
