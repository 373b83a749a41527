"""Lays out and paints the map: rings, ruler, title and labels. Safe on any thread. Sizes are in pixels."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint
from guiapp.ui.circular.labels import LINE_HEIGHT, PlacedLabel, place_horizontally, place_radially
from guiapp.ui.circular.projection import Projection, to_point
from guiapp.ui.circular.ring import Band, Label, Ring
from guiapp.ui.tracks.drawing import round_up_step
from guiapp.ui.tracks.ruler import format_coordinate
from guiapp.ui.widgets.legend import Legend
from guiapp.ui.widgets.theme import Theme

_MARGIN, _LEADER_LENGTH, _TICK_LENGTH, _RULER_WIDTH = 8, 18, 5, 22
_MAX_LEVEL_FRACTION = 0.065  # Of the radius.
_MAX_RINGS_FRACTION = 0.55
_RING_GAP = 0.35  # In levels.
_MAX_LABEL_FRACTION = 0.14  # Of the map's smaller side: the maximum width of a label.
_TICK_LABEL_SPACING = 80
_MIN_NUMBERED_BAND_WIDTH = 7
_MIN_LABELLED_RADIUS = 180
_FONT_SIZE, _LABEL_FONT_SIZE = 10, 11
_ELIDE_RIGHT = Qt.TextElideMode.ElideRight


@dataclass(frozen=True)
class MapContent:
    sequence: Sequence
    rings: tuple[Ring, ...]  # From the outside in.
    theme: Theme

    def get_legend(self) -> Legend:
        entries = (ring.get_legend_entry(self.theme) for ring in self.rings)
        numbered = [entry._replace(label=f"{number}. {entry.label}") for number, entry in enumerate(entries, 1)]
        key = dict.fromkeys(entry for ring in self.rings for entry in ring.list_key_entries(self.theme))
        return {"Rings, from the outside": numbered, "Key": list(key)}


class MapPicture:
    def __init__(self, content: MapContent, width: int, height: int) -> None:
        self.content, self.projection = content, Projection.from_sequence(content.sequence)
        self.centre = QPointF(width / 2, height / 2)
        labels = content.rings[0].get_labels() if content.rings else ()  # Only the outer ring is beside them.
        self.radius, self.labels = self._lay_out_labels(labels, width / 2 - _MARGIN, height / 2 - _MARGIN)
        self.bands = _assign_bands([ring.weight for ring in content.rings], self.radius)
        self.inner_radius = self.bands[-1].inner if self.bands else self.radius

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(self.centre)
        try:
            self._paint_bands(painter)
            self._paint_leader_lines(painter)
            for ring, band in zip(self.content.rings, self.bands, strict=True):
                checkpoint()
                ring.paint(painter, self.projection, band, self.content.theme)
            self._paint_ruler(painter)
            self._paint_title(painter)
            self._paint_labels(painter)
        finally:
            painter.restore()

    def _lay_out_labels(self, labels: tuple[Label, ...], max_x: float, max_y: float) -> tuple[float, list[PlacedLabel]]:
        """Return the outer radius of the rings, and the labels around it."""
        max_radius, metrics = min(max_x, max_y), QFontMetricsF(_make_font(_LABEL_FONT_SIZE))
        if not labels or max_radius < _MIN_LABELLED_RADIUS:
            return max(max_radius - _RULER_WIDTH - 4, 1), []

        def elide_labels(max_width: float) -> tuple[list[Label], float]:
            elided = [label._replace(text=_elide_label(label.text, metrics, max_width)) for label in labels]
            return elided, max(metrics.horizontalAdvance(label.text) for label in elided) + 3

        max_width = 2 * max_radius * _MAX_LABEL_FRACTION
        elided, width = elide_labels(max(max_width, max_x - max_y))
        radius = min(max_x - width, max_y - 2 * LINE_HEIGHT)
        if (placed := place_horizontally(elided, self.projection, radius, max_y - LINE_HEIGHT / 2)) is None:
            elided, width = elide_labels(max_width)
            radius = max_radius - width
            placed = place_radially(elided, self.projection, radius)
        return radius - _LEADER_LENGTH, placed

    def _paint_bands(self, painter: QPainter) -> None:
        """Tint the area of each ring, so that rings can be counted. The gap of a linear sequence has their numbers."""
        theme = self.content.theme
        painter.setBrush(QColor(theme.panel))
        painter.setFont(_make_font(_FONT_SIZE - 1))
        for number, band in enumerate(self.bands, 1):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawPolygon(self.projection.build_sector(0, self.projection.length, *band))
            if self.projection.gap and min(outer - inner for inner, outer in self.bands) >= _MIN_NUMBERED_BAND_WIDTH:
                painter.setPen(QColor(theme.muted))
                _draw_rotated_text(painter, str(number), to_point(0, band.to_radius(0.5)), 0, 0.5)

    def _paint_leader_lines(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor(self.content.theme.neutral), 0.6))
        for label, anchor, _, _ in self.labels:
            angle = self.projection.to_angle(label.position)
            start, bend = (
                to_point(angle, self.bands[0].to_radius(label.band_fraction)),
                to_point(angle, self.radius + 4),
            )
            painter.drawPolyline([start, bend, anchor])

    def _paint_ruler(self, painter: QPainter) -> None:
        """Paint the ruler outside the rings or, if labels are there, inside them."""
        projection, theme, outward = self.projection, self.content.theme, -1 if self.labels else 1
        radius = (self.inner_radius if self.labels else self.radius) + 4 * outward
        step = max(1, int(round_up_step(_TICK_LABEL_SPACING / (projection.radians_per_base * max(radius, 80)))))
        minor_step = max(1, step // (4 if str(step)[0] == "2" and step > 2 else 5))
        painter.setFont(_make_font(_FONT_SIZE))
        painter.setPen(QPen(QColor(theme.muted), 0.8))
        painter.drawPolyline(projection.build_arc(0, projection.length, radius))
        for position in range(0, projection.length + 1, minor_step):
            angle, is_major = projection.to_angle(position), position % step == 0
            tick_length = _TICK_LENGTH if is_major else _TICK_LENGTH / 2
            painter.drawLine(to_point(angle, radius), to_point(angle, radius + outward * tick_length))
            if is_major and (projection.length - position) > step / 2:  # Clear of the label of the first base.
                point = to_point(angle, radius + outward * (_TICK_LENGTH + LINE_HEIGHT / 2 + 2))
                rotation = math.degrees((angle + math.pi / 2) % math.pi) - 90
                _draw_rotated_text(painter, format_coordinate(position or 1, step), point, rotation, 0.5)

    def _paint_title(self, painter: QPainter) -> None:
        """Paint the name, the length and, if it fits, the first clause of the description."""
        sequence, theme = self.content.sequence, self.content.theme
        max_width = max(1.8 * (self.inner_radius - (_RULER_WIDTH + 4 if self.labels else 4)), 0)
        size = round(min(max(max_width / 11, 11), 20))
        small_font = _make_font(max(round(0.65 * size), _FONT_SIZE))
        lines = [(sequence.name, _make_font(size, is_bold=True), theme.text)]
        description = sequence.description.partition(",")[0].strip()
        if description and QFontMetricsF(small_font).horizontalAdvance(description) <= max_width:
            lines.append((description, small_font, theme.text))
        lines.append((f"{sequence.length:,} bp" + ", linear" * (not sequence.circular), small_font, theme.muted))
        for index, (text, font, colour) in enumerate(lines):
            painter.setFont(font)
            painter.setPen(QColor(colour))
            elided = QFontMetricsF(font).elidedText(text, _ELIDE_RIGHT, max_width)
            _draw_rotated_text(painter, elided, QPointF(0, 1.2 * size * (index - (len(lines) - 1) / 2)), 0, 0.5)

    def _paint_labels(self, painter: QPainter) -> None:
        painter.setFont(_make_font(_LABEL_FONT_SIZE))
        painter.setPen(QColor(self.content.theme.text))
        for label, anchor, rotation, is_leftward in self.labels:
            _draw_rotated_text(painter, label.text, anchor, rotation, float(is_leftward))


def _assign_bands(weights: list[float], radius: float) -> list[Band]:
    """Divide the outer part of `radius` among the rings, in proportion to `weights`."""
    offsets = np.cumsum([0, *(weight + _RING_GAP for weight in weights)]).tolist()
    level_width = radius * min(_MAX_LEVEL_FRACTION, _MAX_RINGS_FRACTION / (offsets[-1] or 1))
    return [
        Band(radius - (offset + weight) * level_width, radius - offset * level_width)
        for offset, weight in zip(offsets, weights, strict=False)
    ]


def _elide_label(text: str, metrics: QFontMetricsF, max_width: float) -> str:
    """Shorten a product at its end, and a locus tag in its middle, because tags differ in their last digits."""
    return metrics.elidedText(text, _ELIDE_RIGHT if " " in text else Qt.TextElideMode.ElideMiddle, max_width)


def _make_font(pixels: int, is_bold: bool = False) -> QFont:
    """Unlike the cached result of `get_font`, this font belongs to the calling thread."""
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(is_bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _draw_rotated_text(painter: QPainter, text: str, anchor: QPointF, rotation: float, alignment: float) -> None:
    """Draw `text` with the fraction `alignment` of its width before `anchor`."""
    metrics = QFontMetricsF(painter.font())
    painter.save()
    painter.translate(anchor)
    painter.rotate(rotation)
    painter.drawText(QPointF(2 - alignment * (metrics.horizontalAdvance(text) + 4), metrics.capHeight() / 2), text)
    painter.restore()
