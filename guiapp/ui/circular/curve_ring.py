"""The ring of a measure or a signal: the area between its values and a baseline, with higher values outward."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from guiapp.analysis.measure import Measure
from guiapp.genome.bases import find_runs
from guiapp.genome.genome import Genome
from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.curve_summary import Summary
from guiapp.runtime.arrays import Floats
from guiapp.ui.circular.projection import Projection, build_polygon, to_point
from guiapp.ui.circular.ring import RESOLUTION, Band, Ring
from guiapp.ui.tracks.curve_colour import get_curve_colour
from guiapp.ui.tracks.value_axis import ValueAxis
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import Theme, with_opacity

_OPACITY_ABOVE, _OPACITY_BELOW = 0.8, 0.35
_EXTREMUM_STYLES: tuple[tuple[Literal["line", "dashed"], Qt.PenStyle], ...] = (
    ("line", Qt.PenStyle.SolidLine),
    ("dashed", Qt.PenStyle.DashLine),
)


@dataclass(frozen=True, eq=False)
class CurveRing(Ring):
    genome: Genome
    summary: Summary
    measure: Measure | None

    @property
    def weight(self) -> float:
        return 2.2

    def paint(self, painter: QPainter, projection: Projection, band: Band, theme: Theme) -> None:
        positions, lines = self._interpolate_lines(projection.length)
        power = self.measure.axis_power if self.measure else 1
        scaled = ValueAxis(self.track.scale, power, self.summary.null).transform(lines)
        if not len(finite := scaled[np.isfinite(scaled)]):
            return
        baseline = self._choose_baseline(finite)
        low, high = min(finite.min(), baseline), max(finite.max(), baseline)
        radii, base_radius = (band.to_radius((value - low) / (high - low or 1)) for value in (scaled, baseline))
        angles, colour = projection.to_angle(positions), get_curve_colour(self.track, self.genome, theme)
        painter.setPen(QPen(QColor(theme.line), 0.7))
        painter.drawPolyline(projection.build_arc(0, projection.length, base_radius))
        for line, frame_colour in zip(radii, theme.frames, strict=False):
            for run in map(slice, *find_runs(np.isfinite(line)), strict=True):
                if len(radii) > 1:
                    painter.setPen(QPen(QColor(frame_colour), 0.8))
                    painter.drawPolyline(build_polygon(angles[run], line[run]))
                else:
                    _fill_area(painter, colour, angles[run], line[run], base_radius)
        for extremum, (_, style) in zip(self.summary.extrema, _EXTREMUM_STYLES, strict=False):
            angle = projection.to_angle(extremum.position + 0.5)
            painter.setPen(QPen(QColor(theme.text), 1.2, style, Qt.PenCapStyle.FlatCap))
            painter.drawLine(to_point(angle, band.inner), to_point(angle, band.outer))

    def get_legend_entry(self, theme: Theme) -> LegendEntry:
        values = np.append(self._get_lines(), [extremum.value for extremum in self.summary.extrema])
        values = values[np.isfinite(values)]
        unit = f" {self.measure.unit}" if self.measure and self.measure.unit else ""
        extent = "no values"
        if len(values):
            extent = f"{_format_value(float(values.min()))} to {_format_value(float(values.max()))}{unit}"
        return LegendEntry(f"{self.title} ({extent})", get_curve_colour(self.track, self.genome, theme))

    def list_key_entries(self, theme: Theme) -> list[LegendEntry]:
        names = FRAME_NAMES[: len(self._get_lines())] if len(self._get_lines()) > 1 else ()
        entries = [LegendEntry(f"Frame {name}", colour) for name, colour in zip(names, theme.frames, strict=False)]
        for extremum, (symbol, _) in zip(self.summary.extrema, _EXTREMUM_STYLES, strict=False):
            entries.append(LegendEntry(f"{self.title}: {extremum.label}", theme.text, symbol))
        return entries

    def _get_lines(self) -> Floats:
        """Return one row for each reading frame if the measure has those, and otherwise its single row."""
        mean = self.summary.points.mean
        return mean[1:] if len(mean) > 1 else mean

    def _interpolate_lines(self, length: int) -> tuple[Floats, Floats]:
        """Return positions and values from end to end, with enough points that no chord cuts across the ring."""
        x, spacing = self.summary.points.x, self.summary.spacing
        if not len(x):
            return x, self._get_lines()
        start, end = max(x[0] - spacing, 0), min(x[-1] + spacing, length)
        positions = np.union1d(x[(x >= start) & (x <= end)], np.linspace(start, end, RESOLUTION // 3))
        return positions, np.array([np.interp(positions, x, line) for line in self._get_lines()])

    def _choose_baseline(self, scaled: Floats) -> float:
        """Return the bottom for coverage and coding measures, 0 for signed values, and otherwise the mean."""
        is_coding = bool(self.measure and self.measure.coding)
        if is_coding or self.track.scale in ("log", "significance"):
            return float(scaled.min())
        is_signed = scaled.min() < 0 < scaled.max()
        return float(scaled.mean()) if self.measure and not is_signed else 0.0


def _fill_area(painter: QPainter, colour: str, angles: Floats, radii: Floats, base_radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    outline_angles, baseline = np.concatenate([angles, angles[::-1]]), np.full(len(angles), base_radius)
    for clip, opacity in ((np.maximum, _OPACITY_ABOVE), (np.minimum, _OPACITY_BELOW)):
        if ((clipped := clip(radii, base_radius)) != base_radius).any():
            painter.setBrush(with_opacity(colour, opacity))
            painter.drawPolygon(build_polygon(outline_angles, np.concatenate([clipped, baseline])))


def _format_value(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"
