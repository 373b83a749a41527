"""The ring of a feature track that has room for each feature: forward strand outside, reverse strand inside."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from guiapp.genome.feature import Feature, get_label
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS
from guiapp.project.project import Track
from guiapp.ui.circular.feature_colours import FeatureColours
from guiapp.ui.circular.projection import Projection
from guiapp.ui.circular.ring import RESOLUTION, Band, Label, Ring
from guiapp.ui.tracks.feature_styles import Pattern, get_palette, make_qualifier_reader
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import Theme, with_opacity

_MAX_LEVELS_PER_STRAND = 3
_MAX_LABEL_COUNT = 400  # A few labels among more features would be an arbitrary choice.
_MAX_INTRON_FRACTION = 0.1  # Of the sequence. More distant pieces, as in trans-splicing, are not joined by a line.
_SELF_EXPLANATORY_KINDS = "D-loop", "D_loop", "rep_origin", "origin_of_replication", "oriT", "centromere", "telomere"
_MAX_ARROW_PIXELS, _MIN_ARROW_PIXELS, _MIN_PIXELS = 6, 3, 0.8
_PATTERN_OPACITIES: dict[int, float] = {
    Pattern.HOLLOW: 0.2,
    Pattern.HATCHED: 0.45,
    Pattern.STRIPED: 0.45,
    Pattern.DASHED: 0,
}


class _Arc(NamedTuple):
    """One piece of a feature."""

    row: int
    start: int
    end: int
    strand: int
    colour: int
    pattern: int
    is_last: bool  # Whether it is the 3' piece, which has the arrowhead.
    is_cds: bool
    is_thin: bool  # Whether it is an exon of a transcript, which lies under the CDS.
    level: int = 0  # 0 and up outward from the middle; -1 and down inward.


@dataclass(frozen=True, eq=False)
class FeatureRing(Ring):
    colours: FeatureColours
    arcs: tuple[_Arc, ...]  # In painting order.
    introns: tuple[tuple[int, int, int], ...]  # Start, end and level.
    levels: range
    labels: tuple[Label, ...]
    length: int  # Of the sequence.

    @classmethod
    def from_features(cls, track: Track, title: str, colours: FeatureColours, length: int) -> FeatureRing:
        arcs = _assign_levels(_list_arcs(colours), length)
        used_levels = [arc.level for arc in arcs] + ([-1, 0] if any(arc.strand for arc in arcs) else [0])
        levels = range(min(used_levels), max(used_levels) + 1)
        introns = {
            (min(a.end, b.end), max(a.start, b.start), min(a.level, b.level, key=abs))
            for a, b in pairwise(arcs)
            if a.row == b.row and a.strand == b.strand
        }
        introns = {intron for intron in introns if 0 < intron[1] - intron[0] <= _MAX_INTRON_FRACTION * length}
        distinct = {arc._replace(row=0): arc for arc in reversed(arcs)}.values()  # Isoforms share most exons.
        ordered = tuple(sorted(distinct, key=lambda arc: (not arc.is_thin, arc.start - arc.end)))
        labels = _list_labels(track, colours, arcs, levels, length)
        return cls(track, title, colours, ordered, tuple(sorted(introns)), levels, labels, length)

    @property
    def weight(self) -> float:
        return (0.4 + 0.8 * len(self.levels)) * (1.5 if self.track.kind == "annotation" else 1)

    def paint(self, painter: QPainter, projection: Projection, band: Band, theme: Theme) -> None:
        palette = get_palette(self.track, theme)
        middle = self._get_level_band(band, 0, 0).inner if self.levels.start else band.to_radius(0.5)
        painter.setPen(QPen(QColor(theme.line), 0.7))
        painter.drawPolyline(projection.build_arc(0, projection.length, middle))
        painter.setPen(QPen(QColor(theme.muted), 0.7))
        for start, end, level in self.introns:
            painter.drawPolyline(projection.build_arc(start, end, self._get_level_band(band, level).to_radius(0.5)))
        for arc in self.arcs:
            level_band = self._get_level_band(band, arc.level, inset=0.3 if arc.is_thin else 0.07)
            _paint_arc(painter, projection, level_band, arc, palette[arc.colour], theme)

    def get_legend_entry(self, theme: Theme) -> LegendEntry:
        return self.colours.get_legend_entry(self.title, get_palette(self.track, theme))

    def list_key_entries(self, theme: Theme) -> list[LegendEntry]:
        return self.colours.list_key_entries(get_palette(self.track, theme))

    def get_labels(self) -> tuple[Label, ...]:
        return self.labels

    def find_feature(self, position: float, fraction: float, tolerance: float) -> Feature | None:
        level = self.levels.start + int(fraction * len(self.levels))
        for margin in (0, tolerance):
            for arc in reversed(self.arcs):
                if (
                    arc.level == level
                    and (position - arc.start + margin) % self.length < arc.end - arc.start + 2 * margin
                ):
                    return self.colours.features[arc.row]
        return None

    def _get_level_band(self, band: Band, level: int, inset: float = 0.0) -> Band:
        index = level - self.levels.start
        return Band(*(band.to_radius((index + edge) / len(self.levels)) for edge in (inset, 1 - inset)))


def _paint_arc(painter: QPainter, projection: Projection, band: Band, arc: _Arc, colour: str, theme: Theme) -> None:
    bases_per_pixel = 1 / (projection.radians_per_base * band.outer)
    pixel_count = (arc.end - arc.start) / bases_per_pixel
    start, end = (arc.end, arc.start) if arc.strand < 0 else (arc.start, arc.end)
    direction = -1 if arc.strand < 0 else 1
    if pixel_count < _MIN_ARROW_PIXELS:
        padding = direction * max(_MIN_PIXELS - pixel_count, 0) / 2 * bases_per_pixel
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawPolygon(projection.build_sector(start - padding, end + padding, *band))
        return
    if arc.strand and arc.is_last:
        depth = min(_MAX_ARROW_PIXELS, pixel_count / 2, (band.outer - band.inner) / 2) * bases_per_pixel
        outline = projection.build_sector(start, end - direction * depth, *band, tip=end)
    else:
        outline = projection.build_sector(start, end, *band)
    is_solid = arc.pattern == Pattern.SOLID
    style = Qt.PenStyle.DashLine if arc.pattern == Pattern.DASHED else Qt.PenStyle.SolidLine
    painter.setPen(QPen(QColor(theme.canvas), 0.4) if is_solid else QPen(QColor(colour), 0.8, style))
    painter.setBrush(QColor(colour) if is_solid else with_opacity(colour, _PATTERN_OPACITIES[arc.pattern]))
    painter.drawPolygon(outline)


def _list_arcs(colours: FeatureColours) -> list[_Arc]:
    """Return the pieces of the shown features, from 5' to 3' within each."""
    features, pieces = colours.features, colours.pieces
    rows = np.repeat(colours.rows, features.piece_count[colours.rows])
    columns = (
        rows,
        features.piece_start[pieces],
        features.piece_end[pieces],
        features.piece_strand[pieces],
        colours.piece_colour,
        colours.styles.pattern[rows],
        pieces + 1 == features.piece_offsets[rows + 1],
        colours.flag_pieces("CDS"),
        colours.flag_pieces(*CODING_TRANSCRIPTS),
    )
    return list(map(_Arc, *(column.tolist() for column in columns), strict=True))


def _assign_levels(arcs: list[_Arc], length: int) -> list[_Arc]:
    """Move a piece to the next level of its strand if others cover much of it. The last level takes any overflow."""
    cell_count = min(length, 4 * RESOLUTION)
    is_used = np.zeros((2, _MAX_LEVELS_PER_STRAND, cell_count), bool)
    level_by_span: dict[tuple[int, int, int], int] = {}
    for arc in sorted(arcs, key=lambda arc: (not arc.is_cds, arc.start - arc.end)):
        if not arc.is_thin and (key := (arc.start, arc.end, arc.strand)) not in level_by_span:
            cells = np.arange(arc.start * cell_count // length, arc.end * cell_count // length) % cell_count
            strand_cells = is_used[int(arc.strand < 0)]
            is_free = strand_cells[:, cells].sum(axis=1) <= max(len(cells) // 4, 1)
            level_by_span[key] = int(is_free.argmax()) if is_free.any() else _MAX_LEVELS_PER_STRAND - 1
            strand_cells[level_by_span[key], cells] = True
    levels = (0 if arc.is_thin else level_by_span[arc.start, arc.end, arc.strand] for arc in arcs)
    return [
        arc._replace(level=-1 - level if arc.strand < 0 else level) for arc, level in zip(arcs, levels, strict=True)
    ]


def _list_labels(
    track: Track, colours: FeatureColours, arcs: list[_Arc], levels: range, length: int
) -> tuple[Label, ...]:
    """Label the longest piece of each named feature. Overlapping features with one name share a label."""
    if (qualifier := track.display.label_qualifier) is None or len(colours.rows) > _MAX_LABEL_COUNT:
        return ()
    longest_arcs = {arc.row: arc for arc in sorted(arcs, key=lambda arc: arc.end - arc.start)}
    read_qualifiers, labels = make_qualifier_reader(colours.features), []
    labelled_ranges = defaultdict[str, list[tuple[int, int]]](list)
    for arc in sorted(longest_arcs.values(), key=lambda arc: (not arc.is_cds, arc.start - arc.end)):
        feature, values = colours.features[arc.row], read_qualifiers(arc.row)
        text = values.get(qualifier, "") if qualifier else get_label(tuple(values.items()))
        if not (text or qualifier) and feature.kind in _SELF_EXPLANATORY_KINDS:
            text = feature.kind
        text = " ".join(text.split())
        if text and not any(start < arc.end and arc.start < end for start, end in labelled_ranges[text]):
            fraction = (arc.level - levels.start + 0.5) / len(levels)
            labels.append(Label((arc.start + arc.end) / 2 % length, text, feature.size, fraction))
            is_compact = feature.end - feature.start - feature.size <= _MAX_INTRON_FRACTION * length
            labelled_ranges[text].append((feature.start, feature.end) if is_compact else (arc.start, arc.end))
    return tuple(labels)
