"""Feature coverage per bin, for views with too many features to draw individually."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from guiapp.genome.bases import find_runs
from guiapp.genome.locus import Locus
from guiapp.project.tiled_coverage import Coverage
from guiapp.runtime.arrays import BoolArray, Floats, Ints
from guiapp.ui.tracks import drawing
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.feature_styles import DEFAULT_COLOUR, FORWARD_COLOUR, REVERSE_COLOUR, KeyEntry
from guiapp.ui.widgets.theme import get_theme, with_opacity


def choose_bin_length(bases_per_pixel: float) -> int:
    return 1 << max(0, math.ceil(math.log2(2.5 * bases_per_pixel)))


@dataclass(frozen=True, eq=False)
class Density:
    edges: Ints
    forward: Floats  # Features with no strand count here.
    reverse: Floats | None
    is_pending: BoolArray | None = None  # By bin, while some are still being computed.

    @classmethod
    def from_intervals(cls, start: Ints, end: Ints, strand: Ints, locus: Locus, bases_per_pixel: float) -> Density:
        bin_size = choose_bin_length(bases_per_pixel)
        first_edge = locus.start - locus.start % bin_size
        edges = np.minimum(np.arange(first_edge, locus.end + bin_size, bin_size), locus.end)
        forward, reverse = (
            drawing.compute_coverage(start[rows], end[rows], edges) for rows in (strand >= 0, strand < 0)
        )
        peak = np.max([forward, reverse], initial=1e-9)
        return cls(edges, forward / peak, reverse / peak if strand.any() else None)

    @classmethod
    def from_coverage(cls, coverage: Coverage) -> Density:
        forward, reverse = coverage.fractions / coverage.fractions.max(initial=1e-9)
        is_pending = coverage.is_pending if coverage.is_pending.any() else None
        return cls(coverage.edges, forward, reverse if reverse.any() else None, is_pending)

    @property
    def key(self) -> list[KeyEntry]:
        if self.reverse is None:
            return [KeyEntry("coverage", DEFAULT_COLOUR)]
        return [KeyEntry("forward coverage", FORWARD_COLOUR), KeyEntry("reverse coverage", REVERSE_COLOUR)]

    def draw(self, painter: QPainter, canvas: Canvas, colour: str, reverse_colour: str = "") -> None:
        """Draw the forward strand above the baseline and the reverse strand below it."""
        x = canvas.to_clipped_x(self.edges)
        if self.is_pending is not None:
            _draw_pending_ranges(
                painter, canvas, *(x[bins].clip(0, canvas.width) for bins in find_runs(self.is_pending))
            )
        baseline = canvas.height - 3 if self.reverse is None else canvas.height // 2
        heights = np.ceil(self.forward * (baseline - 4))
        drawing.fill_boxes(painter, with_opacity(colour, 0.6), x[:-1], x[1:], baseline - heights, heights)
        if self.reverse is not None:
            heights = np.ceil(self.reverse * (baseline - 4))
            drawing.fill_boxes(
                painter, with_opacity(reverse_colour or colour, 0.6), x[:-1], x[1:], baseline + 1, heights
            )


def _draw_pending_ranges(painter: QPainter, canvas: Canvas, left: Floats, right: Floats) -> None:
    """Shade what is not computed yet, so that it is not mistaken for a range without features."""
    drawing.fill_boxes(painter, get_theme().panel, left, right, 0, canvas.height)
    widest = np.argmax(right - left)
    box = QRectF(left[widest], 0, right[widest] - left[widest], canvas.height)
    drawing.draw_text(painter, "Computing\u2026", box, get_theme().muted)
