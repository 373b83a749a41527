"""Draws introns as arcs from a baseline: above it for the forward strand, and below it for the reverse strand."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter, QPainterPath, QPen

from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.ui.tracks.drawing import Canvas, draw_text, fill_boxes
from guiapp.ui.widgets.theme import get_font, get_theme, with_opacity

_MIN_ARC_WIDTH = 5  # A narrower intron is a tick.
# Within these limits, the introns with the highest counts are drawn. Misaligned reads give thousands of wide ones.
_MAX_WIDE_ARC_COUNT, _MAX_ARC_COUNT, _MAX_TICK_COUNT, _MAX_LABEL_COUNT = 4, 100, 3000, 30
_MIN_WIDE_ARC_FRACTION, _MAX_TOTAL_ARC_FRACTION = 1 / 3, 2.5  # Of the view's width.
_MIN_FULL_SCALE_COUNT = 50  # So that a lone read never looks like strong support.
_MAX_THICKNESS = 6
_LABEL_SIZE, _LABEL_HEIGHT = 9, 10
_HIT_TOLERANCE = 5


def get_strand_colour(strand: int) -> str:
    theme = get_theme()
    return {1: theme.series[0], -1: theme.series[4]}.get(strand, theme.muted)


def _select_drawn_rows(rows: Ints, widths: Floats, view_width: int) -> Ints:
    classes = np.digitize(widths[rows], [_MIN_ARC_WIDTH, max(_MIN_WIDE_ARC_FRACTION * view_width, _MIN_ARC_WIDTH)])
    ticks, arcs, wide_arcs = (rows[classes == index] for index in range(3))
    arcs = arcs[widths[arcs].cumsum() <= _MAX_TOTAL_ARC_FRACTION * view_width]
    return np.sort(np.concatenate([ticks[:_MAX_TICK_COUNT], arcs[:_MAX_ARC_COUNT], wide_arcs[:_MAX_WIDE_ARC_COUNT]]))


@dataclass(frozen=True, eq=False)
class JunctionArcs:
    """The visible introns in pixels, by descending count."""

    introns: Array
    left: Floats
    right: Floats
    weight: Floats  # From 0 to 1, by the logarithm of the count.
    rise: Floats  # The distance of the apex from `baseline`; negative upwards.
    baseline: float
    omitted_count: int

    @classmethod
    def from_introns(cls, introns: Array, canvas: Canvas, top: float, height: float) -> Self:
        """`introns` must be sorted by descending count."""
        full_scale = np.log(introns["count"].max(initial=_MIN_FULL_SCALE_COUNT))
        left, right = canvas.to_x(introns["start"]), canvas.to_x(introns["end"])
        is_visible = (right > 0) & (left < canvas.width)
        rows = _select_drawn_rows(np.flatnonzero(is_visible), right - left, canvas.width)
        introns = introns.take(rows)
        weight = np.log(introns["count"].astype(np.float64)).clip(0) / full_scale
        rise = np.where(introns["strand"] < 0, 1, -1) * max(height / 2 - 3, 1) * (0.3 + 0.7 * weight)
        # Qt is slow with paths that extend far beyond the device.
        left, right = (x[rows].clip(-canvas.width, 2 * canvas.width) for x in (left, right))
        return cls(introns, left, right, weight, rise, round(top + height / 2), int(is_visible.sum()) - len(rows))

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        fill_boxes(painter, get_theme().line, 0, canvas.width, self.baseline, 1)
        is_arc, rise = self.right - self.left >= _MIN_ARC_WIDTH, np.rint(self.rise)
        for strand in (0, -1, 1):
            rows = ~is_arc & (self.introns["strand"] == strand)
            colour, top = with_opacity(get_strand_colour(strand), 0.7), self.baseline + rise[rows].clip(max=0)
            fill_boxes(painter, colour, self.left[rows], self.right[rows], top, abs(rise[rows]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for row in np.flatnonzero(is_arc)[::-1].tolist():
            self._draw_arc(painter, row, 0.5 if canvas.vector else 0)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._draw_labels(painter, canvas, np.flatnonzero(is_arc))

    def find_intron(self, point: QPointF) -> Array | None:
        """Return the HINT record whose arc passes nearest to `point`, or else the strongest one that spans it."""
        rises, y = self._compute_rises(point.x(), np.arange(len(self.introns))), point.y() - self.baseline
        if not len(rows := np.flatnonzero(rises * y >= 0)):
            return None
        distances = abs(rises[rows] - y)
        return self.introns[rows[distances.argmin() if distances.min() <= _HIT_TOLERANCE else 0]]

    def _draw_arc(self, painter: QPainter, row: int, pen_width: float) -> None:
        """Fill a crescent, because Qt strokes wide pens very slowly."""
        left, right, weight, rise = (float(values[row]) for values in (self.left, self.right, self.weight, self.rise))
        thickness, y, inset = min(_MAX_THICKNESS * weight, (right - left) / 2), self.baseline + 0.5, (right - left) / 20
        # A cubic curve reaches three quarters of the way to its control points.
        outer, inner = y + rise * 4 / 3, y + rise * max(1 - thickness / abs(rise), 0) * 4 / 3
        path = QPainterPath(QPointF(left, y))
        path.cubicTo(left + inset, outer, right - inset, outer, right, y)
        if thickness:
            path.cubicTo(right - inset - thickness / 2, inner, left + inset + thickness / 2, inner, left, y)
        colour = with_opacity(get_strand_colour(int(self.introns["strand"][row])), 0.5 + 0.4 * weight)
        if thickness:
            painter.fillPath(path, colour)
        painter.strokePath(path, QPen(colour, pen_width))

    def _draw_labels(self, painter: QPainter, canvas: Canvas, rows: Ints) -> None:
        """Write each count on its arc, unless it would cover another label or lie on a stronger arc."""
        left, right = self.left[rows].clip(0), self.right[rows].clip(max=canvas.width)
        centres = (left + right) / 2
        rises = np.nan_to_num(self._compute_rises(centres[:, None], rows))  # By label and arc.
        is_on_other = (abs(rises - rises.diagonal()[:, None]) < _LABEL_HEIGHT / 2) & (rises != 0)
        is_clear = ~np.tril(is_on_other, -1).any(axis=1)
        metrics, boxes, theme = QFontMetrics(get_font(_LABEL_SIZE)), list[QRectF](), get_theme()
        for index in np.flatnonzero(is_clear)[:_MAX_LABEL_COUNT].tolist():
            width = metrics.horizontalAdvance(text := f"{self.introns['count'][rows[index]]:,.0f}") + 4
            rise = float(rises[index, index])
            y = self.baseline + math.copysign(max(abs(rise) - 3, _LABEL_HEIGHT / 2 + 1), rise)
            box = QRectF(round(centres[index] - width / 2), round(y - _LABEL_HEIGHT / 2), width, _LABEL_HEIGHT)
            if right[index] - left[index] >= width + 6 and not any(map(box.intersects, boxes)):
                boxes.append(box)
                painter.fillRect(box, with_opacity(theme.canvas, 0.9))
                draw_text(painter, text, box, theme.text, size=_LABEL_SIZE)

    def _compute_rises(self, x: Floats | float, rows: Ints) -> Floats:
        """Return about where each arc is at `x`, relative to `baseline`; NaN beyond its ends."""
        left, right = self.left[rows], self.right[rows]
        offsets = (2 * x - left - right) / np.maximum(right - left, _MIN_ARC_WIDTH)
        return self.rise[rows] * np.sqrt(np.where(abs(offsets) <= 1, 1 - offsets**2, np.nan))
