"""Maps bases to angles, which are in radians clockwise from the top, and to points relative to the map's centre."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF

from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats
from guiapp.ui.widgets.qt_arrays import to_polygon

_LINEAR_GAP = math.radians(10)
_MAX_SEGMENT_ANGLE = math.radians(1)  # A chord of this angle is within 0.04 pixels of a circle of radius 1000.


@dataclass(frozen=True)
class Projection:
    length: int
    gap: float  # The angle between the ends of a linear sequence; 0 for a circular one.

    @classmethod
    def from_sequence(cls, sequence: Sequence) -> Projection:
        return cls(max(sequence.length, 1), 0 if sequence.circular else _LINEAR_GAP)

    @property
    def radians_per_base(self) -> float:
        return (math.tau - self.gap) / self.length

    def to_angle(self, position: Any) -> Any:
        return self.gap / 2 + position * self.radians_per_base

    def to_position(self, point: QPointF) -> float:
        """Return the position at the angle of `point`. Within the gap, that is the nearer end."""
        angle = math.atan2(point.x(), -point.y()) % math.tau
        return min(max((angle - self.gap / 2) / self.radians_per_base, 0), self.length)

    def sample_angles(self, start: float, end: float) -> Floats:
        """Return angles from position `start` to `end` that are close enough to draw an arc."""
        first, last = self.to_angle(start), self.to_angle(end)
        count = 1 + int(abs(last - first) / _MAX_SEGMENT_ANGLE)
        return first + np.arange(count + 1) * ((last - first) / count)

    def build_arc(self, start: float, end: float, radius: float) -> QPolygonF:
        return build_polygon(self.sample_angles(start, end), radius)

    def build_sector(self, start: float, end: float, inner: float, outer: float, tip: float | None = None) -> QPolygonF:
        """Return the band between two radii. With `tip`, it narrows from `end` to a point at that position."""
        angles = self.sample_angles(start, end)
        tip_angles = [] if tip is None else [self.to_angle(tip)]
        radii = [outer] * len(angles) + [(inner + outer) / 2] * len(tip_angles) + [inner] * len(angles)
        return build_polygon(np.concatenate([angles, tip_angles, angles[::-1]]), np.array(radii))


def to_point(angle: float, radius: float) -> QPointF:
    return QPointF(radius * math.sin(angle), -radius * math.cos(angle))


def build_polygon(angles: Floats, radii: Floats | float) -> QPolygonF:
    return to_polygon(radii * np.sin(angles), -radii * np.cos(angles))
