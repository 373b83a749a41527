"""Vectorised drawing in pixel coordinates. Qt never receives genome coordinates, which SVG would round."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFontMetrics,
    QFontMetricsF,
    QPainter,
    QPen,
    QPixmap,
    QStaticText,
)
from PySide6.QtWidgets import QWidget

from guiapp.genome.bases import find_runs
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Floats, Ints
from guiapp.ui.widgets.qt_arrays import draw_packed_lines, draw_packed_rectangles, pack_columns
from guiapp.ui.widgets.theme import get_font, get_theme, with_opacity

type Colour = str | QColor
CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PEN = QPen(Qt.PenStyle.NoPen)
_SCREEN_DEVICES = QPixmap, QWidget
_SINGLE_LINE = int(Qt.TextFlag.TextSingleLine)
_CLIP_MARGIN = 20  # Shapes extend this many pixels past the edge, so that their clipped ends are hidden.


@dataclass(frozen=True)
class Canvas:
    """A track's drawing area, and the bases that it shows."""

    start: float
    span: float
    width: int
    height: int
    vector: bool = False  # For SVG and PDF: shapes only, no images.

    @property
    def pixels_per_base(self) -> float:
        return self.width / self.span

    @property
    def column_positions(self) -> Floats:
        """The position at the centre of each pixel column."""
        return self.start + (np.arange(self.width) + 0.5) / self.pixels_per_base

    def find_visible_rows(self, positions: Floats, spacing: float) -> slice:
        """Return the rows of the ascending `positions` that a line through the view needs."""
        margin = 1.01 * spacing
        return slice(*positions.searchsorted([self.start - margin, self.start + self.span + margin]))

    def to_x(self, position: Any) -> Any:
        return (position - self.start) * self.pixels_per_base

    def to_clipped_x(self, position: Any) -> Any:
        return np.minimum(np.maximum(self.to_x(position), -_CLIP_MARGIN), self.width + _CLIP_MARGIN)

    def to_position(self, x: float) -> float:
        return self.start + x / self.pixels_per_base


def fill_boxes(painter: QPainter, colour: Colour, left: Any, right: Any, top: Any, height: Any) -> None:
    """Fill rectangles that are snapped to whole pixels and at least one pixel wide."""
    arrays = [value for value in (left, right, top, height) if type(value) is np.ndarray]
    if not arrays:
        painter.fillRect(QRectF(round(left), top, max(round(right) - round(left), 1), height), _to_brush(colour))
    elif all(array.size for array in arrays):
        left = np.rint(left)
        painter.setPen(_NO_PEN)
        painter.setBrush(_to_brush(colour))
        draw_packed_rectangles(painter, pack_columns(left, top, np.maximum(np.rint(right) - left, 1), height))


def fill_columns(painter: QPainter, colour: Colour, heights: Floats, bottom: float) -> None:
    """Fill each pixel column from `bottom` up to its height. A run of equal heights is one box."""
    left = np.flatnonzero(np.diff(heights, prepend=-1))
    right, heights = np.append(left[1:], len(heights)), heights[left]
    rows = heights > 0
    fill_boxes(painter, colour, left[rows], right[rows], bottom - heights[rows], heights[rows])


def _to_brush(colour: Colour) -> QBrush:
    return _create_brush(colour if isinstance(colour, str) else colour.rgba())


@lru_cache(512)
def _create_brush(colour: str | int) -> QBrush:
    """Cached, because Qt's implicit conversions cost more than filling a small box."""
    return QBrush(QColor(colour) if isinstance(colour, str) else QColor.fromRgba(colour))


def draw_lines(
    painter: QPainter, colour: str, x1: Any, y1: Any, x2: Any, y2: Any, dashes: tuple[float, ...] = ()
) -> None:
    painter.setPen(_create_pen(colour, dashes))
    if any(type(value) is np.ndarray for value in (x1, y1, x2, y2)):
        draw_packed_lines(painter, pack_columns(x1, y1, x2, y2))
    else:
        painter.drawLine(QLineF(x1, y1, x2, y2))


@lru_cache(512)
def _create_pen(colour: str, dashes: tuple[float, ...]) -> QPen:
    pen = QPen(QColor(colour), 1, c=Qt.PenCapStyle.FlatCap)
    if dashes:
        pen.setDashPattern(dashes)
    return pen


def draw_underline(
    painter: QPainter, canvas: Canvas, colour: Colour, start: Ints, end: Ints, thickness: int = 3
) -> None:
    """Draw intervals as a bar along the bottom edge, paler where they cover only part of a pixel."""
    if canvas.span <= 50 * canvas.width:
        visible = (end > canvas.start) & (start < canvas.start + canvas.span)
        left, right = canvas.to_clipped_x(start[visible]), canvas.to_clipped_x(end[visible])
        fill_boxes(painter, colour, left, right, canvas.height - thickness, thickness)
        return
    edges = np.linspace(canvas.start, canvas.start + canvas.span, canvas.width + 1).astype(np.int64)
    shades = np.ceil(4 * compute_coverage(start, end, edges))
    for shade in range(1, 5):
        faded = QColor(colour)
        faded.setAlphaF(shade / 4)
        fill_boxes(painter, faded, *find_runs(shades == shade), canvas.height - thickness, thickness)


def compute_coverage(start: Ints, end: Ints, edges: Ints) -> Floats:
    """Return the fraction of each bin between `edges` that the intervals cover."""
    return IntervalSet.from_ranges(start, end).count_within(edges[:-1], edges[1:]) / np.maximum(np.diff(edges), 1)


def draw_text(
    painter: QPainter, label: str, box: QRectF, colour: Colour, align: Qt.AlignmentFlag = CENTRE, size: int = 11,
    bold: bool = False,
) -> None:  # fmt: skip
    """Draw one line of plain text, elided to fit `box`."""
    painter.setFont(get_font(size, bold))
    painter.setPen(QColor(colour))
    if isinstance(painter.device(), _SCREEN_DEVICES):  # Static text is not clipped, which a small figure needs.
        text, offset = _lay_out_text(label, box.width(), box.height(), align, size, bold)
        painter.drawStaticText(box.topLeft() + offset, text)
    else:
        painter.drawText(box, int(align) | _SINGLE_LINE, elide_text(label, size, int(box.width()), bold))


@lru_cache(2048)
def _lay_out_text(
    label: str, width: float, height: float, align: Qt.AlignmentFlag, size: int, bold: bool
) -> tuple[QStaticText, QPointF]:
    """Return the text and its position in the box. Cached, because layout takes longer than drawing."""
    label = elide_text(label.replace("\n", " "), size, int(width), bold)
    text, metrics = QStaticText(label), QFontMetricsF(get_font(size, bold))
    text.setTextFormat(Qt.TextFormat.PlainText)
    return text, metrics.boundingRect(QRectF(0, 0, width, height), int(align) | _SINGLE_LINE, label).topLeft()


@lru_cache(2048)
def elide_text(label: str, size: int, width: int, bold: bool = False) -> str:
    return QFontMetrics(get_font(size, bold)).elidedText(label, Qt.TextElideMode.ElideRight, width)


def draw_tag(painter: QPainter, label: str, point: QPointF, colour: Colour, leftward: bool = False) -> None:
    """Draw a small label beside `point`. Its background is translucent, so that the data remain visible."""
    width = QFontMetrics(get_font(10)).horizontalAdvance(label) + 6
    box = QRectF(round(point.x()) - width * leftward, round(point.y()) - 6, width, 12)
    painter.fillRect(box, with_opacity(get_theme().canvas, 0.65))
    draw_text(painter, label, box, colour, size=10)


def draw_note(painter: QPainter, canvas: Canvas, label: str) -> None:
    draw_text(painter, label, QRectF(0, 0, canvas.width, canvas.height), get_theme().muted)


def round_up_step(minimum: float) -> float:
    """Return the smallest value of at least `minimum` that is 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(minimum))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= minimum * (1 - 1e-9))


def format_length(bases: float) -> str:
    units = ("Gb", 1e9), ("Mb", 1e6), ("kb", 1e3)
    unit, size = next((pair for pair in units if bases >= pair[1]), ("bp", 1))
    return f"{float(f'{bases / size:.3g}'):g} {unit}"
