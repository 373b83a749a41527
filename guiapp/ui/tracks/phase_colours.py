"""Colours the area under a curve by the reading frame of its windows or, zoomed out, by their strand."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from guiapp.genome.bases import find_runs
from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.curve_summary import Summary
from guiapp.runtime.arrays import Floats, Ints
from guiapp.ui.tracks import curve_drawing, drawing
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.widgets.theme import FEATURE_TEXT_COLOUR, get_theme, with_opacity

KEY_HEIGHT = 25
_KEY_WIDTH = 84
_MAX_FRAME_SPACING = 500  # In bases. A wider point often holds several genes.
_SHADE_COUNT = 4
_STRAND_NAMES = ("forward", "reverse")
_STRAND_BAR_HEIGHT = 3


@dataclass(frozen=True, eq=False)
class PhaseColours:
    """The class of each point is a frame or a strand. The first half of the classes is on the forward strand."""

    names: tuple[str, ...]
    x: Floats
    spacing: float
    classes: Ints
    shades: Ints  # From 0, for no signal, to `_SHADE_COUNT`.

    @classmethod
    def from_summary(cls, summary: Summary) -> PhaseColours:
        """Classify the points of `summary`, whose lines are the weights of the frames."""
        x, spacing = summary.points.x, summary.spacing
        weights = np.nan_to_num(summary.points.mean)
        if spacing <= _MAX_FRAME_SPACING:
            shades = np.rint(_SHADE_COUNT * weights.max(axis=0)).astype(np.int64)
            return cls(FRAME_NAMES, x, spacing, weights.argmax(axis=0), shades)
        excess = weights[:3].sum(axis=0) - weights[3:].sum(axis=0)
        shades = np.rint(_SHADE_COUNT * np.minimum(2 * abs(excess), 1)).astype(np.int64)
        return cls(_STRAND_NAMES, x, spacing, (excess < 0).astype(np.int64), shades)

    @property
    def colours(self) -> tuple[str, ...]:
        """Those of the feature tracks."""
        colours = get_theme().frames
        return (colours[0], colours[5]) if self.names == _STRAND_NAMES else colours

    @property
    def labels(self) -> list[str]:
        return [f"{name.title()} strand" if self.names == _STRAND_NAMES else f"Frame {name}" for name in self.names]

    def format_class(self, position: float) -> str:
        """Return the frame or the strand at `position`, or "" if its colour has faded."""
        (index,), (shade,) = self._look_up(np.array([position]))
        return self.labels[index].lower() if shade else ""

    def draw(self, painter: QPainter, canvas: Canvas, positions: Floats, y: Floats) -> None:
        """Fill under a curve. A bar at the top or the bottom edge gives the strand without relying on hue."""
        x, (classes, shades) = canvas.to_x(positions), self._look_up(positions)
        indices = classes * (_SHADE_COUNT + 1) + shades
        curve_drawing.fill_areas(painter, canvas, _build_palette(self.colours), indices, x, y, canvas.height)
        edges = np.concatenate([x[:1], (x[:-1] + x[1:]) / 2, x[-1:]]).clip(-1, canvas.width + 1)
        is_reverse, is_strong = 2 * classes >= len(self.names), 2 * shades > _SHADE_COUNT
        for is_on_strand, top in ((~is_reverse, 0), (is_reverse, canvas.height - _STRAND_BAR_HEIGHT)):
            first, last = find_runs(is_on_strand & is_strong)
            drawing.fill_boxes(painter, get_theme().muted, edges[first], edges[last], top, _STRAND_BAR_HEIGHT)

    def draw_key(self, painter: QPainter, left: int, top: int) -> None:
        """Draw a row of labelled swatches for each strand."""
        column_count, height = len(self.names) // 2, KEY_HEIGHT // 2
        width = _KEY_WIDTH // column_count
        for index, (name, colour) in enumerate(zip(self.names, self.colours, strict=True)):
            row, column = divmod(index, column_count)
            box = QRectF(left + column * width, top + row * (height + 1), width - 1, height)
            drawing.fill_boxes(painter, colour, box.left(), box.right(), box.top(), height)
            drawing.draw_text(painter, name, box, FEATURE_TEXT_COLOUR, size=10)

    def _look_up(self, positions: Floats) -> tuple[Ints, Ints]:
        """Return the class and the shade of the point nearest to each of `positions`."""
        if not len(self.x):
            return np.zeros(len(positions), np.int64), np.zeros(len(positions), np.int64)
        nearest = ((self.x[:-1] + self.x[1:]) / 2).searchsorted(positions)
        return self.classes[nearest], self.shades[nearest] * (abs(self.x[nearest] - positions) <= self.spacing)


@cache
def _build_palette(colours: tuple[str, ...]) -> list[QColor]:
    shades = range(_SHADE_COUNT + 1)
    return [with_opacity(colour, 0.85 * shade / _SHADE_COUNT) for colour in colours for shade in shades]
