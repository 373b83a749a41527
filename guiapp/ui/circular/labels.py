"""Positions labels around the map without overlaps: horizontally if they are few, and otherwise along the radius."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from guiapp.runtime.arrays import Floats
from guiapp.ui.circular.projection import Projection, to_point
from guiapp.ui.circular.ring import Label

LINE_HEIGHT = 13
_MAX_FILL = 0.9  # The fraction of the available space that labels may take.
_MAX_SHIFT = 70  # In pixels. A label that would lie farther from its feature displaces a minor one.


class PlacedLabel(NamedTuple):
    label: Label
    anchor: QPointF  # The middle of the text's inner end.
    rotation: float  # In degrees clockwise.
    is_leftward: bool  # Whether the text ends at `anchor`, rather than starts there.


def place_horizontally(
    labels: Sequence[Label], projection: Projection, radius: float, max_y: float
) -> list[PlacedLabel] | None:
    """Stack the labels on either side of a circle of `radius`. Returns None if any would not be near its feature."""
    placed = []
    for sign in (1, -1):
        pairs = ((projection.to_angle(label.position), label) for label in labels)
        side = sorted(pair for pair in pairs if (pair[0] < math.pi) == (sign > 0))[::sign]
        if len(side) * LINE_HEIGHT > 2 * max_y * _MAX_FILL:
            return None
        ideal = -radius * np.cos([angle for angle, _ in side])
        for (angle, label), y in zip(side, spread_positions(ideal, LINE_HEIGHT, -max_y, max_y).tolist(), strict=True):
            inner_y = max(abs(y) - LINE_HEIGHT / 2, 0)  # The corner that is nearest to the rings.
            anchor = QPointF(sign * max(math.sqrt(max(radius**2 - inner_y**2, 0)), 3), y)
            if math.dist(anchor.toTuple(), to_point(angle, radius).toTuple()) > _MAX_SHIFT:
                return None
            placed.append(PlacedLabel(label, anchor, 0, sign < 0))
    return placed


def place_radially(labels: Sequence[Label], projection: Projection, radius: float) -> list[PlacedLabel]:
    """Spread the labels around a circle of `radius`, omitting those of low priority where they are crowded."""
    spacing = (LINE_HEIGHT - 1) / radius
    kept = sorted(labels, key=lambda label: -label.priority)[: int(_MAX_FILL * math.tau / spacing)]
    kept.sort()
    while True:
        ideal = projection.to_angle(np.array([label.position for label in kept]))
        angles = spread_positions(ideal, spacing, spacing / 2, math.tau - spacing / 2)
        shifts = np.abs(angles - ideal) * radius
        if shifts.max(initial=0) <= min(_MAX_SHIFT, radius / 5):
            break
        cluster = np.cumsum(np.diff(angles, prepend=0) > 1.001 * spacing)
        members = np.flatnonzero(cluster == cluster[shifts.argmax()]).tolist()
        del kept[min(members, key=lambda index: kept[index].priority)]
    return [
        PlacedLabel(label, to_point(angle, radius), math.degrees(angle % math.pi) - 90, angle >= math.pi)
        for label, angle in zip(kept, angles.tolist(), strict=True)
    ]


def spread_positions(ideal: Floats, spacing: float, low: float, high: float) -> Floats:
    """Return positions from `low` to `high`, `spacing` or more apart, nearest to the ascending `ideal` ones.

    Without the offsets that `spacing` imposes, this is isotonic regression, solved by pooling adjacent violators.
    """
    offsets = spacing * np.arange(len(ideal))
    pools: list[tuple[float, int]] = []  # The sum and the count of each.
    for total in (ideal - offsets).tolist():
        count = 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            previous_total, previous_count = pools.pop()
            total, count = total + previous_total, count + previous_count
        pools.append((total, count))
    means = np.array([total / count for total, count in pools for _ in range(count)])
    return means.clip(low, high - offsets.max(initial=0)) + offsets
