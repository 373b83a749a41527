"""Draws the lines of curves and the areas between them, in pixel coordinates."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QRgba64

from guiapp.genome.bases import find_runs
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.ui.tracks.drawing import Canvas, Colour
from guiapp.ui.widgets.qt_arrays import draw_packed_lines, pack_columns, to_polygon
lazy from guiapp.project.curve_raster import rasterise_area

_MAX_HAIRLINE_RATIO = 3  # With more device pixels per unit, as in print, offset hairlines would not touch.


def draw_polyline(painter: QPainter, canvas: Canvas, colour: Colour, x: Floats, y: Floats) -> None:
    """Draw an antialiased line with gaps at NaN."""
    ratio = painter.device().devicePixelRatioF()
    if ratio > _MAX_HAIRLINE_RATIO:
        _draw_segments(painter, colour, x, y)
        return
    # Qt strokes wider pens hundreds of times more slowly than hairlines, so raster output uses offset hairlines.
    offsets = [(0.0, 0.0)] if canvas.vector else [(-0.2, -0.25), (0.2, 0.25)] + [(0.0, 0.0)] * (ratio > 1)
    painter.setPen(QPen(QColor(colour), 1.2 if canvas.vector else 0, j=Qt.PenJoinStyle.RoundJoin))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for first, last in zip(*find_runs(np.isfinite(y)), strict=True):
        is_single_point = last == first + 1  # It is drawn as a dash.
        run_x = x[first] + np.array([-1, 1]) if is_single_point else x[first:last]
        polygon = to_polygon(run_x, y[first:last])
        for dx, dy in offsets:
            painter.drawPolyline(polygon.translated(dx, dy))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _draw_segments(painter: QPainter, colour: Colour, x: Floats, y: Floats) -> None:
    """Stroke each segment of a line separately, which is far quicker than stroking one wide path."""
    rows = np.flatnonzero(np.isfinite(y[:-1] + y[1:]))
    packed = pack_columns(x[rows], y[rows], x[rows + 1], y[rows + 1])
    if len(packed):
        painter.setPen(QPen(QColor(colour), 1.2, c=Qt.PenCapStyle.RoundCap))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_packed_lines(painter, packed)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def fill_area(
    painter: QPainter, canvas: Canvas, colour: QColor, x: Floats, top: Floats, bottom: Floats | float
) -> None:
    """Fill between two lines, wherever `top` is above `bottom` and neither is NaN."""
    fill_areas(painter, canvas, [colour], np.zeros(len(x), np.int64), x, top, bottom)


def fill_areas(
    painter: QPainter, canvas: Canvas, palette: Sequence[QColor], indices: Ints, x: Floats, top: Floats,
    bottom: Floats | float,
) -> None:  # fmt: skip
    """Like `fill_area`, with the colour `palette[indices[i]]` around the point `x[i]`."""
    if not len(x):
        return
    edges = x, top, np.full(len(x), bottom)
    if canvas.vector:
        _fill_polygons(painter, canvas, palette, indices, *edges)
        return
    ratio = painter.device().devicePixelRatioF()
    width, height = math.ceil(canvas.width * ratio), math.ceil(canvas.height * ratio)
    colours = _premultiply_colours(*(colour.rgba() for colour in palette))[indices]
    pixels = rasterise_area(np.array(edges) * ratio, colours, width, height)
    image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
    painter.drawImage(QRectF(0, 0, width / ratio, height / ratio), image)


@lru_cache(64)
def _premultiply_colours(*colours: int) -> Array:
    return np.array([QRgba64.fromArgb32(colour).premultiplied().toArgb32() for colour in colours], np.uint32)


def _fill_polygons(
    painter: QPainter, canvas: Canvas, palette: Sequence[QColor], indices: Ints, x: Floats, top: Floats, bottom: Floats
) -> None:
    columns = np.arange(canvas.width) + 0.5
    upper, lower = (np.interp(columns, x, edge, np.nan, np.nan).clip(0, canvas.height) for edge in (top, bottom))
    column_indices = indices[np.searchsorted((x[:-1] + x[1:]) / 2, columns)]
    painter.setPen(Qt.PenStyle.NoPen)
    for index, colour in enumerate(palette):
        painter.setBrush(colour)
        for first, last in zip(*find_runs((lower > upper) & (column_indices == index)), strict=True):
            xs = np.linspace(first, last, max(last - first, 2))
            upper_y, lower_y = (np.resize(edge[first:last], len(xs)) for edge in (upper, lower))
            painter.drawPolygon(to_polygon(np.r_[xs, xs[::-1]], np.r_[upper_y, lower_y[::-1]]))
