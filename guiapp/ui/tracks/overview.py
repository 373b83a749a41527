"""Draws the coding density of the whole sequence, with a box around the view."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins.measures import AMI
from guiapp.project.curve_summary import sample_windows
from guiapp.runtime.arrays import Floats
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.drawing import LEFT, Canvas, compute_coverage, draw_text, fill_boxes, format_length
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_widget import DragHandler, Fetch, TrackWidget
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.panel import set_properties
from guiapp.ui.widgets.theme import get_theme, with_opacity

_BIN_COUNT = 240
_WINDOW_P_VALUE = 0.07  # Fixed, so that the sliders do not change the overview.
_SAMPLES_PER_BIN = 16
_DENSITY_OPACITY = 0.55
_HEIGHTS = {"tune": 38, "annotate": 22}  # By workspace.


def _compute_coding_density(genome: Genome, sequence: Sequence) -> Floats:
    """Return each bin's CDS coverage or, without CDS, the fraction of its windows that AMI calls coding."""
    for annotation in genome.annotations:
        features, rows = annotation.features, annotation.features.get_sequence_rows(sequence.name)
        cds_rows = np.flatnonzero(features.kind.is_in("CDS")[rows.start : rows.stop]) + rows.start
        if len(cds_rows):
            pieces = features.get_piece_indices(cds_rows)
            edges = np.linspace(0, sequence.length, min(_BIN_COUNT, sequence.length) + 1).astype(np.int64)
            return compute_coverage(features.piece_start[pieces], features.piece_end[pieces], edges)
    settings = AMI.resolve_settings({})
    if not (windows := AMI.get_window_starts(genome, Locus.from_sequence(sequence), settings)):
        return np.zeros(1)
    positions = range(0, windows[-1] + 1, max(1, windows[-1] // (_BIN_COUNT * _SAMPLES_PER_BIN)))
    level = AMI.null(genome, settings).level(_WINDOW_P_VALUE)
    is_coding = sample_windows(genome, AMI, settings, sequence.name, positions)[0] > level
    return np.array([part.mean() for part in np.array_split(is_coding, min(_BIN_COUNT, len(is_coding)))])


class Overview(TrackWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        set_properties(self, objectName="overview", accessibleName="Overview")
        self.setToolTip("Coding density along the whole sequence. Click or drag to move the view.")
        session.workspace_changed.connect(self._apply_height)
        self._apply_height()

    @property
    def canvas(self) -> Canvas:
        span = max(self.session.view.sequence.length, 1)
        return Canvas(start=0, span=span, width=max(self.width() - GUTTER_WIDTH, 1), height=self.height() - 1)

    def plan_fetch(self) -> Fetch:
        return (), partial(_compute_coding_density, self.session.genome, self.session.view.sequence)

    def get_legend_entries(self) -> list[LegendEntry]:
        theme = get_theme()
        density = LegendEntry("Coding density", with_opacity(theme.neutral, _DENSITY_OPACITY))
        return [density, LegendEntry("Range shown", theme.accent, "outline")]

    def get_gutter_state(self, canvas: Canvas) -> object:
        return self.session.view.sequence

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        sequence, theme, width = self.session.view.sequence, get_theme(), GUTTER_WIDTH - 16
        description = f"{format_length(sequence.length)}, {'circular' if sequence.circular else 'linear'}"
        draw_text(painter, sequence.name, QRectF(10, 3, width, 16), theme.text, LEFT, size=12, bold=True)
        if canvas.height >= 34:
            draw_text(painter, description, QRectF(10, 19, width, 15), theme.muted, LEFT)

    def can_buffer_area(self) -> bool:
        return True

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data is not None:
            edges = canvas.to_x(np.linspace(0, self.session.view.sequence.length, len(self.data) + 1))
            heights = np.round(self.data / max(self.data.max(), 1e-9) * (canvas.height - 9))
            colour = with_opacity(get_theme().neutral, _DENSITY_OPACITY)
            fill_boxes(painter, colour, edges[:-1], edges[1:], canvas.height - 3 - heights, heights)

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        view, theme = self.session.view, get_theme()
        for part, _ in view.locus.split_at_origin(view.sequence):
            left = min(round(canvas.to_x(part.start)), canvas.width - 4)
            right = max(round(canvas.to_x(part.end)), left + 4)
            fill_boxes(painter, with_opacity(theme.accent, 0.13), left, right, 1, canvas.height - 2)
            for y in (1, canvas.height - 2):
                fill_boxes(painter, theme.accent, left, right, y, 1)
            for x in (left, right - 1):
                fill_boxes(painter, theme.accent, x, x, 1, canvas.height - 2)

    def draw_overlay(self, painter: QPainter, canvas: Canvas) -> None:
        pass

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        self.session.view.push_history()
        return self.handle_click if point.x() >= 0 else None

    def handle_click(self, point: QPointF) -> None:
        view = self.session.view
        start = self.canvas.to_position(point.x()) - view.span / 2
        view.pan(min(max(start, 0), view.sequence.length - view.span) - view.start)

    def _apply_height(self) -> None:
        self.setFixedHeight(_HEIGHTS[self.session.workspace])
