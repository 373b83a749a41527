"""Draws a secondary structure, such as a tRNA's cloverleaf."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from guiapp.analysis.feature_explanation import SecondaryStructure
from guiapp.ui.editing.structure_layout import compute_layout
from guiapp.ui.tracks.drawing import draw_tag, draw_text
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme, with_opacity

_MAX_BASE_SPACING, _MARGIN, _INTRON_LABEL_WIDTH = 17, 8, 105  # In pixels.
_MAX_STRETCH = 1.35  # Of x against y, because the panel is wider than it is high.
_WATSON_CRICK_PAIRS, _WOBBLE_PAIRS = ("AU", "UA", "GC", "CG"), ("GU", "UG")
_LEGEND = "A line is a Watson-Crick pair, and a dot a G-U pair."


def _to_point(position: complex) -> QPointF:
    return QPointF(position.real, position.imag)


class StructureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        set_properties(self, objectName="secondary_structure", accessibleName="Secondary structure", minimumWidth=200)
        self.setToolTip(format_tooltip(_LEGEND))
        self.structure: SecondaryStructure | None = None

    def show_structure(self, structure: SecondaryStructure | None) -> None:
        self.structure = structure
        text = f"{structure.bases}\n{structure.dot_bracket}" if structure else ""
        self.setAccessibleDescription(text)
        self.setVisible(structure is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (structure := self.structure):
            return
        theme, (points, spacing) = get_theme(), self._fit_layout(structure)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.canvas))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _draw_backbone(painter, structure, points, spacing)
            _draw_pairs(painter, structure, points)
            size = int(np.clip(round(spacing * 1.15), 7, 13))
            for offset, (label, point) in enumerate(zip(structure.bases, points, strict=True)):
                box = QRectF(point.real - 10, point.imag - 10, 20, 20)
                draw_text(painter, label, box, theme.text, size=size, bold=offset in structure.highlighted)
            for label, point, shift in ("5\u2032", points[0], -1), ("3\u2032", points[-1], 1):
                box = QRectF(point.real + shift * (size + 2) - 10, point.imag - 10, 20, 20)
                draw_text(painter, label, box, theme.muted, size=size)
            for offset, length in structure.intron_lengths.items():
                _draw_intron(painter, (points[offset - 1] + points[offset]) / 2, length)

    def _fit_layout(self, structure: SecondaryStructure) -> tuple[list[complex], float]:
        """Return the pixel position of each base, and the vertical distance between stacked bases."""
        points = np.array(compute_layout(structure))
        width, height = np.ptp(points.real) + 3, max(np.ptp(points.imag), 1)
        max_x_scale = (self.width() - 2 * _MARGIN) / width
        y_scale = min((self.height() - 2 * _MARGIN) / height, max_x_scale, _MAX_BASE_SPACING)
        x_scale = min(max_x_scale, y_scale * _MAX_STRETCH, _MAX_BASE_SPACING)
        points = points.real * x_scale + 1j * points.imag * y_scale
        centre = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
        return (points - centre + complex(self.width(), self.height()) / 2).tolist(), y_scale


def _draw_backbone(painter: QPainter, structure: SecondaryStructure, points: list[complex], spacing: float) -> None:
    theme, highlighted = get_theme(), [points[offset] for offset in structure.highlighted]
    for colour, path in (with_opacity(theme.neutral, 0.22), points), (with_opacity(theme.accent, 0.4), highlighted):
        painter.setPen(QPen(colour, spacing * 1.15, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(list(map(_to_point, path)))


def _draw_pairs(painter: QPainter, structure: SecondaryStructure, points: list[complex]) -> None:
    for first, last in structure.find_pairs().items():
        bases = (structure.bases[first] + structure.bases[last]).replace("T", "U")
        middle, extent = (points[first] + points[last]) / 2, (points[last] - points[first]) * 0.13
        painter.setPen(QPen(QColor(get_theme().accent), 2.6 if bases in _WOBBLE_PAIRS else 1.2))
        if bases in _WATSON_CRICK_PAIRS:
            painter.drawLine(_to_point(middle - extent), _to_point(middle + extent))
        elif bases in _WOBBLE_PAIRS:
            painter.drawPoint(_to_point(middle))


def _draw_intron(painter: QPainter, site: complex, length: int) -> None:
    is_leftward = site.real > painter.device().width() - _INTRON_LABEL_WIDTH
    colour, end = get_theme().missed, _to_point(site + (-24 if is_leftward else 24))
    painter.setPen(QPen(QColor(colour), 1.4))
    painter.drawLine(_to_point(site), end)
    draw_tag(painter, f"intron, {length:,} nt", end, colour, is_leftward)
