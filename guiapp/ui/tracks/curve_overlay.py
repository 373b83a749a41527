"""Draws the coding measures in one slim track. Each is converted to its p-value, so that they share an axis."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from guiapp.analysis.measure import Measure
from guiapp.genome.locus import Locus
from guiapp.project.curve_summary import Summary
from guiapp.project.track_sources import TrackSource
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Session
from guiapp.ui.tracks import curve_drawing, drawing
from guiapp.ui.tracks.curve import CurveTrackView
from guiapp.ui.tracks.curve_query_window import CurveQueryWindow
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.pinned_data import PinnedData
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import Fetch, TrackWidget
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme, with_opacity

_KEY_ROW_HEIGHT, _MARGIN, _TICK_LABEL_WIDTH = 12, 3, 52
_MAX_HEIGHT = 80
_MIN_P_VALUE = 1e-200
_TICK_EXPONENTS = 2, 5, 10, 20, 50, 100, 200


@dataclass(frozen=True, eq=False)
class _Line:
    x: Floats
    significance: Floats  # Minus log10 of the p-value.
    spacing: float
    error: str = ""  # Why the measure has no values.

    def select_visible(self, canvas: Canvas) -> _Line:
        rows = canvas.find_visible_rows(self.x, self.spacing)
        return _Line(self.x[rows], self.significance[rows], self.spacing)


class CurveOverlay(TrackWidget):
    priority = Priority.CURVES
    help = (
        "The coding measures on one scale: the higher a curve, the smaller its p-value on independent bases. "
        "Double-click the key to see them apart, in the Tune workspace."
    )
    data: dict[str, _Line] | None  # By track id.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        set_properties(self, objectName="curve overlay", accessibleName="Coding measures")
        self.setAccessibleDescription(self.help)
        self.curves: list[CurveTrackView] = []
        self.pinned: dict[CurveTrackView, PinnedData[_Line]] = {}
        self._query_window = CurveQueryWindow(self)
        self._axis_limit = 1.0  # The significance at the top.
        self._has_visible_values = False

    def set_curves(self, views: list[TrackView]) -> None:
        """Overlay those of `views` that are coding measures."""
        self.curves = [
            view
            for view in views
            if isinstance(view, CurveTrackView) and isinstance(view.analysis, Measure) and view.analysis.coding
        ]
        previous, self.pinned = self.pinned, {}
        for view in self.curves:
            self.pinned[view] = previous.pop(view) if view in previous else PinnedData(view, _iter_source_lines, self)
        for pinned in previous.values():
            pinned.cancel()
        min_height = max(len(self.curves), 3) * _KEY_ROW_HEIGHT + 2 * _MARGIN
        set_properties(self, minimumHeight=min_height, maximumHeight=max(min_height, _MAX_HEIGHT))
        self.redraw()

    def sync(self) -> None:
        for pinned in self.pinned.values():
            pinned.sync()
        super().sync()

    def plan_fetch(self) -> Fetch:
        sources = [view.source for view in self.curves if not view.is_view_too_wide]
        versions = [(source.track.id, source.version) for source in sources]
        window = self._query_window.choose(versions)
        return (window, versions), partial(_iter_lines, sources, *window)

    def get_legend_entries(self) -> list[LegendEntry]:
        entries = [LegendEntry(view.accessibleName(), view.colour, "line") for view in self.curves]
        has_pinned_line = any(pinned.data for pinned in self.pinned.values())
        return entries + [LegendEntry("Pinned", get_theme().neutral, "line")] * has_pinned_line

    def fit_scale(self, canvas: Canvas) -> None:
        """The limit is quantised, so panning rarely moves it."""
        lines = self._get_visible_lines(canvas).values()
        self._has_visible_values = any(np.isfinite(line.significance).any() for line in lines)
        peaks = (np.fmax.reduce(line.significance, initial=0) for line in (*lines, *self._list_pinned_lines(canvas)))
        self._axis_limit = float(2 ** (math.ceil(2 * math.log2(max([*peaks, 2.5]))) / 2))

    def can_buffer_area(self) -> bool:
        return True

    def get_gutter_state(self, canvas: Canvas) -> object:
        return self._axis_limit

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        theme = get_theme()
        entries = self.get_legend_entries()
        row_height = min(_KEY_ROW_HEIGHT, (canvas.height - _MARGIN - 1) / max(len(entries), 1))
        for row, entry in enumerate(entries):
            top = round(_MARGIN + row * row_height)
            drawing.fill_boxes(painter, entry.colour, 10, 20, top + 6, 2)
            box = QRectF(24, top, GUTTER_WIDTH - 24 - _TICK_LABEL_WIDTH, _KEY_ROW_HEIGHT)
            drawing.draw_text(painter, entry.label, box, theme.text, drawing.LEFT, size=10)
        for y, exponent in self._compute_ticks(canvas):
            box = QRectF(0, min(max(y - 6, 0), canvas.height - 12), GUTTER_WIDTH - 5, 12)
            drawing.draw_text(painter, f"p 1e-{exponent}", box, theme.muted, drawing.RIGHT, size=10)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        tick_y = np.round([y for y, _ in self._compute_ticks(canvas)])
        drawing.fill_boxes(painter, with_opacity(get_theme().line, 0.5), 0, canvas.width, tick_y, 1)
        lines, limit = self._get_visible_lines(canvas), self._axis_limit
        for pinned_line in self._list_pinned_lines(canvas):
            y = _to_y(pinned_line.significance, limit, canvas.height)
            curve_drawing.draw_polyline(painter, canvas, get_theme().neutral, canvas.to_x(pinned_line.x), y)
        for view in reversed(self.curves):
            if line := lines.get(view.track.id):
                y = _to_y(line.significance, limit, canvas.height)
                curve_drawing.draw_polyline(painter, canvas, view.colour, canvas.to_x(line.x), y)

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data is not None and not self._has_visible_values:
            drawing.draw_note(painter, canvas, "No value here")
        if errors := [line.error for line in (self.data or {}).values() if line.error]:
            drawing.draw_tag(painter, errors[0], QPointF(3, 8), get_theme().text)

    def format_value(self, position: float) -> str:
        parts = []
        for view in self.curves:
            if (line := (self.data or {}).get(view.track.id)) and len(line.x):
                nearest = np.abs(line.x - position).argmin()
                if abs(line.x[nearest] - position) <= line.spacing and np.isfinite(line.significance[nearest]):
                    parts.append(f"{view.accessibleName()} p = {10 ** -line.significance[nearest]:.2g}")
        return ", ".join(parts)

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        self.setToolTip(format_tooltip(self.help) if point.x() < 0 else "")
        return super().get_cursor_shape(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.to_canvas_point(event.position()).x() < 0:
            self.session.set_workspace("tune")
        else:
            super().mouseDoubleClickEvent(event)

    def _get_visible_lines(self, canvas: Canvas) -> dict[str, _Line]:
        return {track_id: line.select_visible(canvas) for track_id, line in (self.data or {}).items()}

    def _list_pinned_lines(self, canvas: Canvas) -> list[_Line]:
        return [pinned.data.select_visible(canvas) for pinned in self.pinned.values() if pinned.data]

    def _compute_ticks(self, canvas: Canvas) -> list[tuple[float, int]]:
        """Return the y coordinates and the exponents of the p-values to label."""
        limit = self._axis_limit
        ticks: list[tuple[float, int]] = []
        for exponent in _TICK_EXPONENTS if self.data else ():
            y = _to_y(exponent, limit, canvas.height)
            if exponent <= limit and (not ticks or ticks[-1][0] - max(y, 6) >= _KEY_ROW_HEIGHT):
                ticks.append((y, exponent))
        return ticks


def _to_y(significance: Any, limit: float, height: int) -> Any:
    """The square root keeps weak genes visible beside strong ones."""
    return height - _MARGIN - np.sqrt(significance / limit) * (height - 2 * _MARGIN)


def _iter_lines(sources: list[TrackSource[Any]], locus: Locus, bases_per_pixel: float) -> Iterator[dict[str, _Line]]:
    """Yield the first summaries of all sources together, then each refinement."""
    queries = {source.track.id: _iter_source_lines(source, locus, bases_per_pixel) for source in sources}
    lines = {track_id: next(query) for track_id, query in queries.items()}
    yield lines
    for track_id, query in queries.items():
        for line in query:
            lines = lines | {track_id: line}
            yield lines


def _iter_source_lines(source: TrackSource[Any], locus: Locus, bases_per_pixel: float) -> Iterator[_Line]:
    """A measure that rejects its parameters gives an empty line, so that the others are still drawn."""
    try:
        yield from map(_convert_summary, source.query(locus, bases_per_pixel))
    except InputError as error:
        yield _Line(np.empty(0), np.empty(0), 1, f"{source.title}: {error}")


def _convert_summary(summary: Summary) -> _Line:
    values = summary.points.mean[0]
    is_finite, significance = np.isfinite(values), np.full(len(values), np.nan)
    finite = values[is_finite]
    # A measure without a null distribution is ranked among its own values.
    p_values = summary.null.p_values(finite) if summary.null else 1 - np.sort(finite).searchsorted(finite) / len(values)
    significance[is_finite] = -np.log10(p_values.clip(_MIN_P_VALUE, 1))
    return _Line(summary.points.x, significance, summary.spacing)
