"""Draws a measure or a file's quantitative data as a curve, with its null level and a draggable threshold."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter

from guiapp.analysis.measure import THRESHOLD, Measure
from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.curve_summary import Points, Summary
from guiapp.project.project import Track
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.automatic_threshold import AutomaticThreshold
from guiapp.ui.state.session import Session
from guiapp.ui.tracks import curve_drawing, drawing
from guiapp.ui.tracks.curve_colour import get_curve_colour
from guiapp.ui.tracks.curve_query_window import CurveQueryWindow
from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.tracks.extrema import draw_extrema
from guiapp.ui.tracks.phase_colours import KEY_HEIGHT
from guiapp.ui.tracks.phase_data import PhaseData
from guiapp.ui.tracks.pinned_data import PinnedData
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import DragHandler, Fetch
from guiapp.ui.tracks.value_axis import ValueAxis
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import get_font, get_theme, with_opacity

_DRAG_TOLERANCE = 5  # A drag moves the threshold if it starts within this many pixels of the line.
_MIN_LABEL_DISTANCE = 12
_MIN_PIXELS_PER_CUT = 12
_TICK_LABEL_WIDTH = 42
_THRESHOLD_DASHES, _MEDIAN_DASHES = (5, 4), (1, 3)


class CurveTrackView(TrackView):
    default_height = 62
    is_expanding = True
    priority = Priority.CURVES
    help = "Values from a bedGraph, WIG or bigWig file. Zoomed out, each point is the mean of its interval."
    data: Summary | None

    def __init__(self, session: Session, track: Track) -> None:
        super().__init__(session, track)
        self.measure = self.analysis if isinstance(self.analysis, Measure) else None
        self._cuts: Ints = np.empty(0, np.int64)
        self._axis = ValueAxis("linear", 1, None)
        self._ticks: list[tuple[float, str]] = []
        self._is_axis_frozen = self._has_visible_values = False
        self._stated_threshold: object = None
        self._ticks_key: object = None
        self._levels: dict[float, float] = {}  # Of the null distribution in `data`, by p-value.
        self._shared_threshold = AutomaticThreshold.from_session(session)
        self._shared_threshold.changed.connect(self.redraw_later)
        self._overridden_threshold = AutomaticThreshold(session, self)
        self._overridden_threshold.changed.connect(self.redraw_later)
        self._pinned_threshold = AutomaticThreshold(session, self)
        self._pinned_threshold.changed.connect(self.redraw)
        self._query_window = CurveQueryWindow(self)
        self.phases = PhaseData(self)
        self.pinned = PinnedData[Summary](self, lambda source, *window: source.query(*window))

    @property
    def threshold(self) -> float | None:
        return self._automatic_threshold.get_number(self.session.project.get_track_settings(self.track))

    @property
    def threshold_level(self) -> float | None:
        """The measure's value at the p-value `threshold`, or None if the track has no threshold."""
        p_value = self.measure and self.measure.coding and self.data and self.data.null and self.threshold
        return self._get_level(p_value) if p_value else None

    @property
    def colour(self) -> str:
        return get_curve_colour(self.track, self.session.genome, get_theme())

    @property
    def _automatic_threshold(self) -> AutomaticThreshold:
        return self._overridden_threshold if self.track.overrides else self._shared_threshold

    @property
    def _has_band(self) -> bool:
        is_single_line = self.data and len(self.data.points.mean) == 1 and not self.phases.is_enabled
        return bool(is_single_line and self.data and self.data.is_aggregated)

    def get_threshold_y(self) -> float | None:
        level = self.threshold_level
        return None if level is None else float(self._axis.to_y(level, self.canvas.height))

    def set_data(self, data: object) -> None:
        self._levels = {}
        super().set_data(data)

    def sync(self) -> None:
        settings = self.session.project.get_track_settings(self.track)
        if settings.get(THRESHOLD.name) != self._stated_threshold:
            self._stated_threshold = settings.get(THRESHOLD.name)
            self.redraw()
        self.pinned.sync()
        if self.measure and self.measure.coding and self.isVisible():
            self._automatic_threshold.request_update(settings)
            if self.pinned.source:
                self._pinned_threshold.request_update(self.pinned.requested_settings)
        super().sync()
        self.phases.sync()

    def discard(self) -> None:
        self._overridden_threshold.cancel()
        self._pinned_threshold.cancel()
        self.phases.cancel()
        self.pinned.cancel()
        super().discard()

    def set_cuts(self, cuts: Ints) -> None:
        """Set the segment boundaries to draw behind the curve."""
        previous_count = len(self._get_visible_cuts(self.canvas))
        self._cuts = cuts
        if previous_count or len(self._get_visible_cuts(self.canvas)):
            self.redraw_data()

    def plan_query(self) -> Fetch:
        version = self.source.version
        window = self._query_window.choose(version) if self.measure else self.get_fetch_window()
        return (window, version), partial(self.source.query, *window)

    def format_value(self, position: float) -> str:
        if not (self.data and len(self.data.points.x)):
            return ""
        points = self.data.points
        nearest = int(np.abs(points.x - position).argmin())
        value = points.mean[0, nearest]
        if abs(points.x[nearest] - position) > self.data.spacing or not np.isfinite(value):
            return "no value"
        text = f"mean {value:.3g}" if self.data.is_aggregated else f"{value:.3g}"
        if not self.data.is_aggregated and self.data.null and self.threshold_level is not None:
            text += f" (p = {self.data.null.p_values(np.array([value]))[0]:.2g})"
        phases = self.phases.colours
        return f"{text} {phases.format_class(points.x[nearest])}".strip() if phases else text

    def get_legend_entries(self) -> list[LegendEntry]:
        if not self.data:
            return []
        theme, entries = get_theme(), list[LegendEntry]()
        if phases := self.phases.colours:
            entries += map(LegendEntry, phases.labels, phases.colours, strict=True)
        elif len(self.data.points.mean) > 1:
            frames = zip(FRAME_NAMES, theme.frames, _get_lines(self.data.points.mean), strict=False)
            entries += (LegendEntry(f"Frame {name}", colour, "line") for name, colour, _ in frames)
        elif self._has_band:
            entries.append(LegendEntry("10% to 90% of windows", with_opacity(self.colour, 0.16)))
        if self.threshold_level is not None:
            entries.append(LegendEntry("Threshold", theme.text, "dashed"))
        if self.data.null:
            entries.append(LegendEntry("Median by chance", theme.muted, "dotted"))
        if self.pinned.data:
            entries.append(LegendEntry("Pinned settings", theme.neutral, "line"))
        return entries

    def fit_scale(self, canvas: Canvas) -> None:
        points = self.data and _select_visible(self.data, canvas)
        self._has_visible_values = bool(points and np.isfinite(points.mean).any())
        if self.data and points and not self._is_axis_frozen:
            level = self.threshold_level
            band = points.band if self._has_band else ()
            pinned = _get_lines(_select_visible(self.pinned.data, canvas).mean) if self.pinned.data else ()
            values = np.concatenate([*_get_lines(points.mean), *band, *pinned, [] if level is None else [level]])
            axis = ValueAxis(self.track.scale, self.measure.axis_power if self.measure else 1, self.data.null)
            self._axis = axis.fit_limits(values, from_zero=level is not None or not self.measure)
        if (key := (self._axis, canvas.height, bool(self.data))) != self._ticks_key:
            self._ticks_key, self._ticks = key, self._axis.compute_ticks(canvas.height) if self.data else []

    def get_gutter_state(self, canvas: Canvas) -> object:
        return self._ticks_key

    def can_buffer_area(self) -> bool:
        return True

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        super().draw_gutter(painter, canvas)
        overrides = [f"{name} {value}" for name, value in self.track.overrides.items()]
        labels = list(filter(None, [self.measure.unit if self.measure else "", *overrides]))
        if (phases := self.phases.colours) and (top := canvas.height - KEY_HEIGHT) >= 21:
            labels = labels[-((top - 21) // 14) :] if top >= 35 else []  # Overrides matter more than the unit.
            phases.draw_key(painter, 10, min(22 + 14 * len(labels), top))
        for row, text in enumerate(labels):
            if 36 + 14 * row <= canvas.height:
                box = QRectF(10, 21 + 14 * row, GUTTER_WIDTH - 16 - _TICK_LABEL_WIDTH, 14)
                drawing.draw_text(painter, text, box, get_theme().muted, drawing.LEFT, size=10)
        title_right = 14 + QFontMetrics(get_font(12)).horizontalAdvance(self.accessibleName())
        ticks = [(y, text, get_theme().muted) for y, text in self._ticks]
        if (level := self.threshold_level) is not None:  # In the gutter, the label hides no data.
            level_y = self._axis.to_y(level, canvas.height)
            ticks = [tick for tick in ticks if abs(tick[0] - level_y) >= _MIN_LABEL_DISTANCE]
            ticks.append((level_y, f"p {self.threshold:.3g}", get_theme().text))
        for y, text, colour in ticks:
            if y > 25 or title_right < GUTTER_WIDTH - _TICK_LABEL_WIDTH:
                box = QRectF(0, min(max(y - 6, 0), canvas.height - 12), GUTTER_WIDTH - 5, 12)
                drawing.draw_text(painter, text, box, colour, drawing.RIGHT, size=10)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if not (self.data and self._has_visible_values):
            return
        points, level, theme = _select_visible(self.data, canvas), self.threshold_level, get_theme()
        x, to_y = canvas.to_x(points.x), partial(self._axis.to_y, height=canvas.height)
        tick_y, cut_x = np.round([y for y, _ in self._ticks]), canvas.to_x(self._get_visible_cuts(canvas))
        drawing.fill_boxes(painter, with_opacity(theme.line, 0.5), 0, canvas.width, tick_y, 1)
        drawing.fill_boxes(painter, with_opacity(theme.neutral, 0.5), cut_x, cut_x, 0, canvas.height)
        fill_area = partial(curve_drawing.fill_area, painter, canvas)
        line_colour = theme.text if self.phases.is_enabled else self.colour  # A hue would read as one of the frames.
        y, level_y = to_y(points.mean), None if level is None else to_y(level)
        if phases := self.phases.colours:
            phases.draw(painter, canvas, points.x, y[0])
        elif self._has_band:
            fill_area(with_opacity(self.colour, 0.16), x, *to_y(points.band[::-1]))
        elif level_y is not None and not self.phases.is_enabled:
            fill_area(with_opacity(self.colour, 0.2), x, y[0], level_y)
        if self.data.null:
            _draw_level(painter, canvas, theme.muted, to_y(self._get_level(0.5)), _MEDIAN_DASHES)
        self._draw_pinned(painter, canvas)
        lines = _get_lines(y)
        for line, colour in zip(lines, theme.frames if len(lines) > 1 else [line_colour], strict=False):
            curve_drawing.draw_polyline(painter, canvas, colour, x, line)
        if level_y is not None:
            _draw_level(painter, canvas, theme.text, level_y, _THRESHOLD_DASHES)

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data is None:
            return
        if not self._has_visible_values:
            reason = ": a gap, or too short for the window" if self.measure else ""
            drawing.draw_note(painter, canvas, f"No value here{reason}")
            return
        draw_extrema(painter, canvas, self.data.extrema, partial(self._axis.to_y, height=canvas.height))
        if self.data.is_preview:
            drawing.draw_tag(painter, "preview", QPointF(canvas.width - 3, 8), get_theme().muted, leftward=True)

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        self._is_axis_frozen = self._is_on_threshold(point)
        return self._move_threshold if self._is_axis_frozen else super().begin_drag(point, modifiers)

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        is_on_threshold = self._is_on_threshold(point)
        return Qt.CursorShape.SizeVerCursor if is_on_threshold else super().get_cursor_shape(point)

    def get_tooltip(self, point: QPointF) -> str:
        return f"Drag the threshold. {THRESHOLD.help}" if self._is_on_threshold(point) else ""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._is_axis_frozen:
            self._is_axis_frozen = False
            self.redraw()

    def _draw_pinned(self, painter: QPainter, canvas: Canvas) -> None:
        """Draw the curve and the threshold of the pinned settings, where they differ from the live ones."""
        source, summary, colour = self.pinned.source, self.pinned.data, get_theme().neutral
        if summary:
            points = _select_visible(summary, canvas)
            for line in _get_lines(points.mean):
                y = self._axis.to_y(line, canvas.height)
                curve_drawing.draw_polyline(painter, canvas, colour, canvas.to_x(points.x), y)
        summary = summary if self.pinned.is_different else self.data
        threshold = source and self._pinned_threshold.get_number(self.pinned.requested_settings)
        if threshold and summary and summary.null and self.threshold_level is not None:
            y = self._axis.to_y(summary.null.level(threshold), canvas.height)
            _draw_level(painter, canvas, colour, y, _THRESHOLD_DASHES)

    def _get_level(self, p_value: float) -> float:
        assert self.data and self.data.null
        if p_value not in self._levels:
            self._levels[p_value] = self.data.null.level(p_value)
        return self._levels[p_value]

    def _get_visible_cuts(self, canvas: Canvas) -> Ints:
        cuts = self._cuts[slice(*np.searchsorted(self._cuts, [canvas.start, canvas.start + canvas.span]))]
        return cuts if len(cuts) * _MIN_PIXELS_PER_CUT <= canvas.width else cuts[:0]

    def _is_on_threshold(self, point: QPointF) -> bool:
        y = self.get_threshold_y()
        return y is not None and point.x() >= 0 and abs(point.y() - y) <= _DRAG_TOLERANCE

    def _move_threshold(self, target: QPointF) -> None:
        if not (self.data and self.data.null):
            return
        height, overrides = self.canvas.height, self.track.overrides
        value = max(self._axis.to_value(min(max(target.y(), 0), height), height), 0)
        p_value = THRESHOLD.round_to_valid(float(f"{self.data.null.p_values(np.array([value]))[0]:.2g}"))
        if "threshold" in overrides:
            self.change_track("change threshold", "threshold", overrides={**overrides, "threshold": p_value})
        else:
            self.session.set_values({"threshold": p_value}, merge_key="threshold")


def _select_visible(summary: Summary, canvas: Canvas) -> Points:
    return summary.points.take(canvas.find_visible_rows(summary.points.x, summary.spacing))


def _get_lines(rows: Floats) -> Floats:
    """Of the `rows` of `Points.mean`, return those of the reading frames if there are any."""
    return rows[1:] if len(rows) > 1 else rows


def _draw_level(painter: QPainter, canvas: Canvas, colour: str, y: float, dashes: tuple[int, int]) -> None:
    y = round(y) + 0.5
    drawing.draw_lines(painter, colour, 0, y, canvas.width, y, dashes)
