"""A plot axis with sparse ticks at round numbers."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from guiapp.analysis.chart import Axis
from guiapp.ui.charts.scale import Scale
from guiapp.ui.widgets.theme import get_font, get_theme

TEXT_SIZE = 11
_TICK_LENGTH, _LABEL_OFFSET = 3, 4  # Pixels.
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_number(value: float) -> str:
    if value and not 1e-5 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.9f}".rstrip("0").rstrip(".")


class PlotAxis:
    """On a logarithmic axis, the range and tick positions are base-10 logarithms."""

    def __init__(self, axis: Axis, is_horizontal: bool) -> None:
        self._axis, self._horizontal = axis, is_horizontal
        self._metrics = QFontMetrics(get_font(TEXT_SIZE))

    def compute_ticks(self, low: float, high: float, pixels: float) -> dict[float, str]:
        """Return tick labels by position, for the range from `low` to `high` on an axis `pixels` long."""
        axis, (low, high) = self._axis, sorted((low, high))
        if axis.ticks:
            extent, width = self._measure_extent(axis.ticks), self.measure_max_width(axis.ticks)
            spacing = max(extent - 2, 1.25 * width) if self._horizontal else extent
            stride = math.ceil(spacing * (high - low) / max(pixels, 1))
            return {i: axis.ticks[i] for i in range(0, len(axis.ticks), stride) if low <= i <= high}
        spacing = max(self._measure_extent([format_number(round(high))]) + 24, 50) if self._horizontal else 19
        max_count = max(pixels / spacing, 2)
        if axis.log and high - low > 0.7:
            return _compute_log_ticks(low, high, max_count)
        first, last = (10**low, 10**high) if axis.log else (low, high)
        min_step = (last - first) / max_count
        power = 10.0 ** math.floor(math.log10(min_step))
        steps = [power * factor for factor in (0.2, 0.5, 1, 2, 5, 10)]
        round_step = next(step for step in steps if step >= min_step)
        # At least two ticks are needed to show the scale.
        step = max(s for s in steps if s <= round_step and math.floor(last / s) > math.ceil(first / s))
        values = (step * index for index in range(math.ceil(first / step), math.floor(last / step) + 1))
        return {math.log10(value) if axis.log else value: format_number(value) for value in values}

    def measure_max_width(self, labels: Iterable[str]) -> int:
        return max(map(self._metrics.horizontalAdvance, labels), default=0)

    def paint(self, painter: QPainter, scale: Scale, area: QRectF) -> None:
        """Paint the line, ticks and labels along the bottom or the left edge of `area`."""
        ticks = self.compute_ticks(scale.low, scale.high, abs(scale.last - scale.first))
        left, bottom, height = round(area.left()) - 1, round(area.bottom()) + 1, self._metrics.height()
        lines = [
            QLineF(left, bottom, area.right(), bottom) if self._horizontal else QLineF(left, area.top(), left, bottom)
        ]
        painter.setPen(QColor(get_theme().muted))
        for tick, label in ticks.items():
            pixel, width = round(float(scale.project(tick))), self._metrics.horizontalAdvance(label) + 2
            if self._horizontal:
                lines.append(QLineF(pixel, bottom, pixel, bottom + _TICK_LENGTH))
                box = QRectF(pixel - width / 2, bottom + _LABEL_OFFSET, width, height)
            else:
                lines.append(QLineF(left - _TICK_LENGTH, pixel, left, pixel))
                box = QRectF(left - _LABEL_OFFSET - width, pixel - height / 2, width, height)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, label)
        painter.setPen(QColor(get_theme().line))
        painter.drawLines(lines)

    def _measure_extent(self, labels: Iterable[str]) -> int:
        return self.measure_max_width(labels) + 6 if self._horizontal else self._metrics.height()


def _compute_log_ticks(low: float, high: float, max_count: float) -> dict[float, str]:
    factors = (1, 2, 5) if high - low < min(max_count / 3.5, 3.5) else (1,)
    decades = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / max_count))
    ticks = {}
    for decade in decades:
        for factor in factors:
            if low <= (position := decade + math.log10(factor)) <= high:
                power = f"{factor}\u00d7" * (factor > 1) + "10" + str(decade).translate(_SUPERSCRIPTS)
                ticks[position] = format_number(factor * 10.0**decade) if low > -3.3 and high < 6 else power
    return ticks
