"""The ring of a track that has too many intervals to draw each: merged bars or, if they are tiny, their density."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from guiapp.genome.hierarchy import CODING_TRANSCRIPTS
from guiapp.genome.interval_set import IntervalSet
from guiapp.project.project import Track
from guiapp.runtime.jobs import checkpoint
from guiapp.ui.circular.feature_colours import FeatureColours
from guiapp.ui.circular.projection import Projection, build_polygon
from guiapp.ui.circular.ring import RESOLUTION, Band, Ring
from guiapp.ui.tracks.drawing import compute_coverage
from guiapp.ui.tracks.feature_styles import get_palette
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import Theme

_BARS_PER_SEQUENCE = 6 * RESOLUTION  # The narrowest bar is this fraction of the sequence, which is under a pixel.
_DENSITY_BIN_COUNT = RESOLUTION // 2
_MAX_WIDENING = 4  # Bars give way to a density if the median interval would have to be widened by more.


class Layer(NamedTuple):
    """The intervals that have one colour and one strand."""

    colour: int
    is_reverse: bool
    intervals: IntervalSet


@dataclass(frozen=True, eq=False)
class DenseRing(Ring):
    layers: tuple[Layer, ...]  # In painting order.
    is_density: bool
    colours: FeatureColours

    @classmethod
    def from_features(cls, track: Track, title: str, colours: FeatureColours, length: int) -> DenseRing:
        features, pieces = colours.features, colours.pieces
        start, end = features.piece_start[pieces], features.piece_end[pieces]
        min_size = length // _BARS_PER_SEQUENCE
        is_density = bool(np.median(end - start) * _MAX_WIDENING < min_size)
        padding = 0 if is_density else np.maximum(min_size - (end - start), 0) // 2
        start, end = start - padding, end + padding
        groups = 2 * colours.piece_colour + (features.piece_strand[pieces] < 0)
        is_drawn = ~(is_density & colours.flag_pieces("CDS").any() & colours.flag_pieces(*CODING_TRANSCRIPTS))
        masks = {group: is_drawn & (groups == group) for group in np.unique(groups[is_drawn]).tolist()}
        # Whatever would hide the rest goes first: the most abundant density, or long bars such as prophages.
        sizes = (end - start).astype(float)
        ranks = {
            group: sizes[mask].sum() if is_density else np.average(sizes[mask], weights=sizes[mask] + 1)
            for group, mask in masks.items()
        }
        layers = (
            Layer(group // 2, bool(group % 2), IntervalSet.from_ranges(start[masks[group]], end[masks[group]]))
            for group in sorted(masks, key=lambda group: -ranks[group])
        )
        return cls(track, title, tuple(layers), is_density, colours)

    @property
    def weight(self) -> float:
        return 2.0 if self._has_strands or self.is_density else 1.2

    @property
    def _has_strands(self) -> bool:
        return any(layer.is_reverse for layer in self.layers)

    def paint(self, painter: QPainter, projection: Projection, band: Band, theme: Theme) -> None:
        palette, baseline = get_palette(self.track, theme), band.to_radius(0.5) if self._has_strands else band.inner
        painter.setPen(QPen(QColor(theme.line), 0.7))
        painter.drawPolyline(projection.build_arc(0, projection.length, baseline))
        painter.setPen(Qt.PenStyle.NoPen)
        edges = np.linspace(0, projection.length, _DENSITY_BIN_COUNT + 1).astype(np.int64)
        coverages = [compute_coverage(layer.intervals.start, layer.intervals.end, edges) for layer in self.layers]
        for layer, coverage in zip(self.layers, coverages, strict=True):
            checkpoint()
            painter.setBrush(QColor(palette[layer.colour]))
            limit = band.inner if layer.is_reverse else band.outer
            if self.is_density:
                angles = projection.to_angle(np.concatenate([np.repeat(edges, 2)[1:-1], edges[::-1]]))
                heights = np.concatenate([np.repeat(coverage / np.max(coverages), 2), np.zeros(len(edges))])
                painter.drawPolygon(build_polygon(angles, baseline + heights * (limit - baseline)))
                continue
            for start, end in zip(layer.intervals.start.tolist(), layer.intervals.end.tolist(), strict=True):
                painter.drawPolygon(projection.build_sector(start, end, baseline, limit))

    def get_legend_entry(self, theme: Theme) -> LegendEntry:
        title = f"{self.title} (density)" if self.is_density else self.title
        return self.colours.get_legend_entry(title, get_palette(self.track, theme))

    def list_key_entries(self, theme: Theme) -> list[LegendEntry]:
        entries = self.colours.list_key_entries(get_palette(self.track, theme))
        return [entry._replace(symbol="box") for entry in entries]
