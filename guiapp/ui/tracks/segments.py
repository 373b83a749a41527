"""Draws segments as a bar that is filled where they are coding, with a tick at each boundary."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QPainter

from guiapp.analysis.results import Boundaries
from guiapp.genome.locus import Locus
from guiapp.project.project import Track
from guiapp.runtime.jobs import yield_to_higher_priority
from guiapp.ui.state.session import Selection
from guiapp.ui.tracks.density import Density
from guiapp.ui.tracks.drawing import Canvas, fill_boxes
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import Fetch
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import get_theme, with_opacity

_MIN_PIXELS_PER_SEGMENT = 4
_CODING_OPACITY = 0.38
_HEIGHTS = {"tune": 32, "annotate": 18}  # By workspace.


@dataclass(frozen=True, eq=False)
class SegmentData:
    segments: Boundaries
    density: Density | None  # Of the coding segments, if there are too many to draw.


class SegmentTrackView(TrackView):
    cuts_changed = Signal()
    data: SegmentData | None

    @property
    def colour(self) -> str:
        return self.track.colour or get_theme().muted

    def set_track(self, track: Track) -> None:
        self.default_height = _HEIGHTS[self.session.workspace]
        super().set_track(track)

    def get_legend_entries(self) -> list[LegendEntry]:
        if not self.data:
            return []
        coding_colour = with_opacity(self.colour, _CODING_OPACITY)
        if self.data.density:
            return [LegendEntry("Density of coding segments", coding_colour)]
        return [LegendEntry("Coding segment", coding_colour), LegendEntry("Boundary", self.colour, "tick")]

    def plan_query(self) -> Fetch:
        (locus, bases_per_pixel), source, is_first = self.get_fetch_window(), self.source, self.data is None

        def query_segments() -> SegmentData:
            if is_first:  # Kernels compile one at a time, and those of the curves should be ready first.
                yield_to_higher_priority()
            segments = source.query(locus)
            if len(segments.start) * _MIN_PIXELS_PER_SEGMENT < locus.length / bases_per_pixel:
                return SegmentData(segments, None)
            start, end = segments.start[segments.coding], segments.end[segments.coding]
            strand = np.zeros(len(start), np.int8)
            return SegmentData(segments, Density.from_intervals(start, end, strand, locus, bases_per_pixel))

        return (locus, bases_per_pixel, source.version), query_segments

    def set_data(self, data: object) -> None:
        if isinstance(data, Density):  # The view is too wide for the segments themselves.
            positions = np.empty(0, np.int64)
            data = SegmentData(Boundaries("", positions, positions, np.empty(0, bool), np.empty(0)), data)
        super().set_data(data)
        self.cuts_changed.emit()

    def get_gutter_state(self, canvas: Canvas) -> object:
        return canvas.height

    def can_buffer_area(self) -> bool:
        return True

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data is None:
            return
        segments, colour = self.data.segments, self.colour
        if self.data.density:
            self.data.density.draw(painter, canvas, colour)
            return
        left, right = canvas.to_clipped_x(segments.start), canvas.to_clipped_x(segments.end)
        coding, cut_x = segments.coding, canvas.to_clipped_x(segments.cuts)
        fill_boxes(painter, get_theme().line, left, right, canvas.height // 2, 1)
        margin, fill = min(canvas.height // 4, 6), with_opacity(colour, _CODING_OPACITY)
        fill_boxes(painter, fill, left[coding], right[coding], margin, canvas.height - 2 * margin)
        fill_boxes(painter, colour, cut_x, cut_x, margin // 2, canvas.height - 2 * (margin // 2))

    def get_tooltip(self, point: QPointF) -> str:
        if not (segment := self._find_segment(point)):
            return ""
        locus, is_coding = segment
        kind = "Coding" if is_coding else "Noncoding"
        return f"{kind} segment of {locus.length:,} bp\n{locus.format(self.session.view.sequence)}"

    def handle_click(self, point: QPointF) -> None:
        segment = self._find_segment(point)
        self.session.select(Selection(segment[0]) if segment else None)

    def _find_segment(self, point: QPointF) -> tuple[Locus, bool] | None:
        """Return the locus of the segment at `point`, and whether it is coding."""
        if self.data:
            position, segments = self.canvas.to_position(point.x()), self.data.segments
            for row in np.flatnonzero((segments.start <= position) & (position < segments.end)):
                return self.to_locus(int(segments.start[row]), int(segments.end[row])), segments.coding[row]
        return None
