"""The state of one drag of a boundary, and its drawing: the new shape, ticks at the snap targets and a label."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from guiapp.editing.intervals import Intervals
from guiapp.project.snap_targets import BoundaryTargets, FeatureTargets, SnapTarget
from guiapp.ui.tracks.drawing import Canvas, draw_text, fill_boxes
from guiapp.ui.widgets.theme import get_font, get_theme, with_opacity

_SNAP_RADIUS_PIXELS = 8
_MIN_TICK_SPACING_PIXELS = 4  # If chance sites are denser than this on average, their ticks are omitted.
_TICK_HEIGHT, _LABEL_HEIGHT = 8, 18


@dataclass
class BoundaryDrag:
    targets: FeatureTargets  # Replaced during the drag when scores arrive.
    origin: int  # The boundary's position before the drag.
    shift: int  # From the feature's coordinates to those of the view.
    box: QRectF  # Of the glyph. Only its vertical extent is used, because the view can be zoomed during the drag.
    pointer: float  # In the feature's coordinates.
    is_snapping: bool
    target: SnapTarget = field(init=False)
    faults: dict[int, str] = field(default_factory=dict)  # By position: an error that the frame does not imply.

    def __post_init__(self) -> None:
        self.target = self.boundary_targets.get_target(self.origin)

    @property
    def boundary_targets(self) -> BoundaryTargets:
        return self.targets.by_position[self.origin]

    def update_target(self, canvas: Canvas) -> None:
        if self.is_snapping:  # At base zoom, a target is still in reach from the bases on either side of it.
            radius = max(_SNAP_RADIUS_PIXELS / canvas.pixels_per_base, 1.0)
            self.target = self.boundary_targets.find_target(self.pointer, radius)
        else:
            self.target = self.boundary_targets.get_target(round(self.pointer))

    def get_frame_offset(self) -> int | None:
        """Return 0 if the CDS stays in frame, else 1 or 2. None if the boundary is noncoding."""
        positions = np.array([self.target.position])
        offsets = self.targets.geometry.compute_frame_offsets(self.boundary_targets.boundary, positions)
        return None if offsets is None else int(offsets[0])

    def format_label(self) -> str:
        target, frame_offset = self.target, self.get_frame_offset()
        parts = (
            f"{self.targets.geometry.to_base_number(self.boundary_targets.boundary, target.position):,}",
            target.site,
            target.support,
            target.track_title and f"edge in {target.track_title[:40]}",
            target.score,
            "" if frame_offset is None else "frame broken" if frame_offset else "frame intact",
            self.faults.get(target.position, ""),
        )
        return " \u00b7 ".join(filter(None, parts))

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        theme, x = get_theme(), canvas.to_clipped_x(self.target.position + self.shift)
        is_faulty = self.get_frame_offset() or self.faults.get(self.target.position)
        colour = theme.missed if is_faulty else theme.accent
        self._draw_shape(painter, canvas, colour)
        if self.is_snapping:
            self._draw_ticks(painter, canvas)
        fill_boxes(painter, theme.text, x, x, 0, canvas.height)
        self._draw_label(painter, canvas, x, colour)

    def _draw_shape(self, painter: QPainter, canvas: Canvas, colour: str) -> None:
        geometry, top, height = self.targets.geometry, self.box.top(), int(self.box.height())
        exons, coding = geometry.preview_move(self.boundary_targets.boundary, self.target.position)

        def fill_intervals(intervals: Intervals, fill: str | QColor, box_height: int) -> None:
            left, right = canvas.to_clipped_x(np.array(intervals) + self.shift).T
            fill_boxes(painter, fill, left, right, top + (height - box_height) // 2, box_height)

        old_span = geometry.exons[0][0], geometry.exons[-1][1]
        fill_intervals([old_span], with_opacity(get_theme().canvas, 0.7), height + 2)
        fill_intervals([(exons[0][0], exons[-1][1])], colour, 1)
        if coding:
            fill_intervals(exons, colour, height - 2 * (height // 4))
        fill_intervals(coding or exons, colour, height)

    def _draw_ticks(self, painter: QPainter, canvas: Canvas) -> None:
        targets, start = self.boundary_targets, int(canvas.start) - self.shift
        visible = slice(*targets.positions.searchsorted([start, start + int(canvas.span) + 2]))
        x, is_chance = canvas.to_x(targets.positions[visible] + self.shift), targets.ranks[visible] == 0
        top = min(self.box.bottom() + 1, canvas.height - _TICK_HEIGHT)
        if len(x) < 10 or np.ptp(x) >= _MIN_TICK_SPACING_PIXELS * len(x):
            fill_boxes(painter, get_theme().muted, x[is_chance], x[is_chance], top, _TICK_HEIGHT // 2)
        fill_boxes(painter, get_theme().text, x[~is_chance] - 1, x[~is_chance] + 1, top, _TICK_HEIGHT)

    def _draw_label(self, painter: QPainter, canvas: Canvas, x: float, colour: str) -> None:
        label = self.format_label()
        width = min(QFontMetrics(get_font(11)).horizontalAdvance(label) + 14, canvas.width - 1)
        top = self.box.top() - _LABEL_HEIGHT - 2
        if top < 0:
            top = min(self.box.bottom() + _TICK_HEIGHT + 2, canvas.height - _LABEL_HEIGHT)
        left = x + 8 if x + 8 + width < canvas.width else max(x - 8 - width, 0)
        box = QRectF(QPointF(round(left), top), QPointF(round(left) + width, top + _LABEL_HEIGHT - 1))
        painter.setPen(QPen(QColor(colour), 1, j=Qt.PenJoinStyle.MiterJoin))
        painter.setBrush(QColor(get_theme().canvas))
        painter.drawRect(box)
        draw_text(painter, label, box, get_theme().text)
