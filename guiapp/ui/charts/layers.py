"""Paints a chart's layers in pixel coordinates, so cost follows the plot's width and SVG loses no precision."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from guiapp.analysis.chart import Band, ColourIndex, HeatMap, Layer, Mark, Series
from guiapp.runtime.arrays import BoolArray, Floats
from guiapp.ui.charts.scale import Scale
from guiapp.ui.widgets.qt_arrays import to_path
from guiapp.ui.widgets.theme import FEATURE_TEXT_COLOUR, get_theme, with_opacity

MARK_LABEL_HEIGHT = 14
_MAX_DETAILED_POINTS = 80  # With more points, markers shrink and error bars are omitted.
_MAX_THICK_LINE_LENGTH = 4  # In plot widths. A longer line is drawn thin, for speed.


def get_colour(colour: ColourIndex) -> str:
    return get_theme().muted if colour is None else get_theme().series[colour % len(get_theme().series)]


def has_label_above(layer: Layer) -> bool:
    """Whether `layer` is a named vertical line. Its label goes above the data area, where it hides no data."""
    return isinstance(layer, Mark) and layer.y is None and bool(layer.name)


def paint_layer(painter: QPainter, layer: Layer, x: Scale, y: Scale) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if isinstance(layer, Series):
        _paint_series(painter, layer, x, y)
    elif isinstance(layer, Band):
        top, bottom = sorted((y.first, y.last))
        low, high = (np.clip(y.to_pixels(edge), top, bottom) for edge in (layer.low, layer.high))
        _paint_area(painter, x.to_pixels(layer.x), low, high, layer.colour)
    elif isinstance(layer, Mark):
        _paint_mark(painter, layer, x, y)
    else:
        _paint_heat_map(painter, layer, x, y)
    painter.restore()


def paint_swatch(painter: QPainter, layer: Series | Band, box: QRectF) -> None:
    """Paint the legend symbol of `layer` in `box`."""
    x, y = Scale(False, 0, 1, box.left(), box.right()), Scale(False, 0, 1, box.bottom(), box.top())
    if isinstance(layer, Band) or layer.style in ("bars", "area"):
        painter.fillRect(box, with_opacity(get_colour(layer.colour), 0.25 if isinstance(layer, Band) else 0.6))
        return
    xs = np.array([0.5] if layer.style in ("points", "hollow") else [0, 1])
    style = "line" if layer.style == "joined" else layer.style
    paint_layer(painter, Series("", xs, np.full(len(xs), 0.5), layer.colour, style), x, y)


def _paint_series(painter: QPainter, series: Series, x: Scale, y: Scale) -> None:
    xs, ys, colour = x.to_pixels(series.x), y.to_pixels(series.y), QColor(get_colour(series.colour))
    baseline = np.full(len(xs), y.to_pixels(0))
    if series.style == "bars":
        width = 0.86 * (np.abs(np.diff(xs)).min() if len(xs) > 1 else 20)
        for left, top, bottom in zip(xs - width / 2, ys, baseline, strict=True):
            if top == top:  # Not NaN.
                painter.fillRect(QRectF(left, top, width, bottom - top), with_opacity(colour.name(), 0.6))
    if series.style == "area":
        _paint_area(painter, xs, baseline, ys, series.colour)
    if series.style in ("line", "dashed", "joined", "area"):
        hidden = _find_hidden_points(xs, x) | _find_hidden_points(ys, y)
        line_x, line_y = _downsample_line(xs, np.where(hidden, np.nan, ys))
        length = np.nansum(np.abs(np.diff(line_y))) / abs(x.last - x.first)
        is_thick = len(line_y) <= 150 or (length < _MAX_THICK_LINE_LENGTH and len(line_y) < 1500)
        pen = QPen(colour, 1.6 if is_thick else 1.0, j=Qt.PenJoinStyle.RoundJoin)
        pen.setCosmetic(not is_thick)
        pen.setStyle(Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine)
        painter.strokePath(to_path(line_x, line_y), pen)
    if series.style not in ("points", "hollow", "joined"):
        return
    visible = x.contains(xs) & y.contains(ys)
    is_detailed = np.count_nonzero(visible) <= _MAX_DETAILED_POINTS
    if is_detailed and series.error is not None:
        bounds = (y.to_pixels(series.y + sign * series.error)[visible] for sign in (-1, 1))
        painter.setPen(QPen(colour, 1.2))
        bars = zip(xs[visible], *bounds, strict=True)
        painter.drawLines([QLineF(px, low, px, high) for px, low, high in bars if low == low])
    if is_detailed:
        painter.setPen(QPen(colour, 1.2))
        painter.setBrush(QColor(get_theme().canvas) if series.style == "hollow" else colour)
        for px, py in zip(xs[visible], ys[visible], strict=True):
            painter.drawEllipse(QPointF(px, py), 2.6, 2.6)
    else:
        # Points that share a pixel are drawn once.
        dots = (xs + 1j * ys)[visible][np.unique(np.round(xs + 1j * ys)[visible], return_index=True)[1]]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRects([QRectF(dot.real - 1.2, dot.imag - 1.2, 2.4, 2.4) for dot in dots.tolist()])


def _find_hidden_points(pixels: Floats, scale: Scale) -> BoolArray:
    """Mask the points that lie beyond the same edge as both neighbours. Not every SVG reader clips."""
    sides = np.sign(pixels - scale.first) * ~scale.contains(pixels)
    padded = np.concatenate([sides[:1], sides, sides[-1:]])
    return np.abs(padded[:-2] + sides + padded[2:]) == 3


def _downsample_line(xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
    """Reduce a long line that is sorted by x to the minimum and maximum of each pixel column."""
    if len(xs) < 3000 or not np.all(xs[1:] >= xs[:-1]):
        return xs, ys
    starts = np.flatnonzero(np.diff(np.floor(xs), prepend=-np.inf))
    extremes = np.stack([np.fmin.reduceat(ys, starts), np.fmax.reduceat(ys, starts)], axis=1)
    return np.repeat(xs[starts], 2), extremes.ravel()


def _paint_area(painter: QPainter, xs: Floats, low: Floats, high: Floats, colour: ColourIndex) -> None:
    indices = np.flatnonzero(np.isfinite(xs + low + high))
    indices = indices[np.unique(np.round(xs[indices]), return_index=True)[1]]
    xs, low, high = xs[indices], low[indices], high[indices]
    outline = np.concatenate([xs, xs[::-1]]), np.concatenate([high, low[::-1]])
    painter.fillPath(to_path(*outline), with_opacity(get_colour(colour), 0.2))


def _paint_mark(painter: QPainter, mark: Mark, x: Scale, y: Scale) -> None:
    colour, top, bottom = QColor(get_colour(mark.colour)), min(y.first, y.last), max(y.first, y.last)
    px = x.last if mark.x is None else float(x.to_pixels(mark.x))
    py = top if mark.y is None else float(y.to_pixels(mark.y))
    if not (x.contains(px) and y.contains(py)):
        return
    painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine))
    if mark.x is None:
        painter.drawLine(QLineF(x.first, py, x.last, py))
    elif mark.y is None:
        top -= MARK_LABEL_HEIGHT * has_label_above(mark)
        py = top
        painter.drawLine(QLineF(px, top, px, bottom))
    else:
        painter.setPen(QPen(QColor(get_theme().canvas), 1.5))
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(px, py), 4.5, 4.5)
    width = painter.fontMetrics().horizontalAdvance(mark.name) + 4
    # A line's label goes on its left and a point's on its right, so they do not overlap at equal x.
    on_left = px + 7 + width > x.last or (mark.y is None and px - 7 - width > x.first)
    below = mark.colour is None and None not in (mark.x, mark.y)  # Avoids a coloured point's label.
    left = px - 7 - width if on_left else px + 7
    box = QRectF(left, min(max(py + (1 if below else -15), top), bottom - MARK_LABEL_HEIGHT), width, MARK_LABEL_HEIGHT)
    painter.fillRect(box, with_opacity(get_theme().canvas, 0.75 if mark.name else 0))
    painter.setPen(colour)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, mark.name)


def compute_heat_range(heat: HeatMap) -> tuple[float, float]:
    finite = heat.values[np.isfinite(heat.values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    return (-max(-low, high), max(-low, high)) if heat.diverging else (low, high)


def get_heat_colour(heat: HeatMap, fraction: float) -> QColor:
    """Return the colour at `fraction` (0 to 1) of the heat map's range."""
    strength, hue = (abs(2 * fraction - 1), 4 if fraction > 0.5 else 0) if heat.diverging else (fraction, 0)
    zero, full = QColor(get_theme().panel), QColor(get_colour(hue))
    channels = (zero.red(), full.red()), (zero.green(), full.green()), (zero.blue(), full.blue())
    return QColor(*(round(a + (b - a) * strength) for a, b in channels))


def _paint_heat_map(painter: QPainter, heat: HeatMap, x: Scale, y: Scale) -> None:
    rows, columns = heat.values.shape
    lefts = x.to_pixels(np.arange(columns + 1) - 0.5).round()
    tops = y.to_pixels(np.arange(rows + 1) - 0.5).round()
    low, high = compute_heat_range(heat)
    texts = [] if heat.text is None else heat.text.ravel().tolist()
    metrics, width, height = painter.fontMetrics(), abs(lefts[1] - lefts[0]), abs(tops[1] - tops[0])
    if height < 2 * metrics.height():
        texts = [text.replace("\n", " ") for text in texts]
    lines = {line for text in texts for line in text.split("\n")}
    fits = texts and max(map(metrics.horizontalAdvance, lines)) < width and metrics.ascent() < height
    gap = int(min(width, height) > 10)
    for (row, column), value in np.ndenumerate(heat.values):
        if not np.isfinite(value):
            continue
        corners = (QPointF(float(lefts[column + offset]), float(tops[row + offset])) for offset in (0, 1))
        box = QRectF(*corners).normalized().adjusted(0, 0, -gap, -gap)
        colour = get_heat_colour(heat, (value - low) / (high - low) if high > low else 0.5)
        painter.fillRect(box, colour)
        if fits:
            luminance = 0.3 * colour.redF() + 0.59 * colour.greenF() + 0.11 * colour.blueF()
            painter.setPen(QColor(FEATURE_TEXT_COLOUR if luminance > 0.48 else "white"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, texts[row * columns + column])
