"""Stacks the overview, the ruler and the tracks on one axis, and handles the navigation keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QContextMenuEvent, QKeyEvent, QPainter, QPalette
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from guiapp.project.project import Track
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.context_menu import show_selection_menu, show_track_menu
from guiapp.ui.tracks.curve import CurveTrackView
from guiapp.ui.tracks.curve_overlay import CurveOverlay
from guiapp.ui.tracks.evidence_track import EvidenceTrackView
from guiapp.ui.tracks.feature_track import FeatureTrackView
from guiapp.ui.tracks.frames import FrameTrackView
from guiapp.ui.tracks.overview import Overview
from guiapp.ui.tracks.pinned_row import PinnableFeatureTrackView, PinnableSegmentTrackView
from guiapp.ui.tracks.row_layout import choose_growth_limit
from guiapp.ui.tracks.ruler import Ruler
from guiapp.ui.tracks.segments import SegmentTrackView
from guiapp.ui.tracks.stepping import step_feature
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import TrackWidget
from guiapp.ui.widgets.legend import Legend
from guiapp.ui.widgets.panel import set_properties
from guiapp.ui.widgets.theme import theme_manager

_VIEW_CLASSES: dict[str, type[TrackView]] = {
    "features": PinnableFeatureTrackView,
    "curve": CurveTrackView,
    "boundaries": PinnableSegmentTrackView,
    "bases": FrameTrackView,
    "evidence": EvidenceTrackView,
}
_TRACK_STRETCH, _OVERLAY_STRETCH = 1000, 400


class _ScrollArea(QScrollArea):
    viewport_resized = Signal(int)  # The width that the scroll bar takes.

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.viewport_resized.emit(self.width() - self.viewport().width())
        return super().viewportEvent(event)


class TrackStack(QWidget):
    readout_changed = Signal(str)  # The position and the values under the pointer.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.views: dict[str, TrackView] = {}
        self.overview, self.ruler = Overview(session), Ruler(session)
        self.overlay = CurveOverlay(session)  # In Annotate, it replaces the views of the coding measures.
        self._rows: list[TrackWidget] = []  # The widgets that are shown below the ruler.
        self.selection_actions: list[QAction] = []  # The first entries of the context menu.
        self._pointer: float | None = None
        self._marked_ids: set[str] = set()
        self._layout_key: object = None
        self._renewal_timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._renewal_timer.timeout.connect(self._renew_next_buffer)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        set_properties(self, objectName="tracks", accessibleName="Tracks")

        self.scroll_area = scroll_area = _ScrollArea()
        content = QWidget()
        set_properties(scroll_area, widgetResizable=True, frameShape=QFrame.Shape.NoFrame, widget=content)
        content.setBackgroundRole(QPalette.ColorRole.Base)
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._column, header, outer = QVBoxLayout(content), QVBoxLayout(), QVBoxLayout(self)
        for layout in (self._column, header, outer):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self._column.addStretch()
        header.addWidget(self.overview)
        header.addWidget(self.ruler)
        outer.addLayout(header)
        outer.addWidget(scroll_area)
        scroll_area.viewport_resized.connect(lambda margin: header.setContentsMargins(0, 0, margin, 0))
        scroll_area.viewport_resized.connect(self._share_viewport_height)

        self.overlay.setParent(content)
        self.overlay.pointer_moved.connect(self._set_pointer)
        self.overlay.curve_received.connect(self._update_curves)
        self.ruler.pointer_moved.connect(self._set_pointer)
        self.ruler.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.ruler.customContextMenuRequested.connect(self._show_ruler_menu)
        session.project_changed.connect(self._sync_tracks)
        session.workspace_changed.connect(self._sync_tracks)
        session.view.changed.connect(self._follow_view)
        session.view.flipped.connect(self._redraw_widgets)
        session.selection_changed.connect(self._update_overlays)
        session.marks_changed.connect(self._update_marks)
        theme_manager.changed.connect(self._redraw_widgets)
        self._sync_tracks()

    @property
    def track_widgets(self) -> list[TrackWidget]:
        return [self.overview, self.ruler, *self._rows]

    @property
    def required_height(self) -> int:
        """The height at which no track is scrolled out of sight."""
        return sum(widget.minimumHeight() for widget in self.track_widgets)

    @property
    def _curve_rows(self) -> list[TrackWidget]:
        return [row for row in self._rows if row.priority == Priority.CURVES]

    def zoom(self, factor: float) -> None:
        """Zoom about the pointer if it is over the tracks, else a selection in view, else the centre."""
        view, selection, position = self.session.view, self.session.selection, self._pointer
        if position is None and selection and selection.locus.seqid == view.sequence.name:
            position = (selection.locus.start + selection.locus.end) / 2
        anchor = 0.5 if position is None else (position - view.start) / view.span
        view.zoom(factor, anchor if 0 <= anchor <= 1 else 0.5)

    def get_legend(self) -> Legend:
        return {widget.accessibleName(): widget.get_legend_entries() for widget in self.track_widgets}

    def paint_figure(self, painter: QPainter, width: int, height: int, vector: bool) -> None:
        """Paint all visible tracks, also those scrolled off screen."""
        edges = np.round(np.cumsum([0, *self._divide_height(height)])).astype(int).tolist()
        canvas_width = width - GUTTER_WIDTH
        for widget, top, bottom in zip(self.track_widgets, edges, edges[1:], strict=False):
            canvas = replace(widget.canvas, width=canvas_width, height=bottom - top - 1, vector=vector)
            painter.save()
            painter.translate(0, top)
            widget.paint(painter, canvas)
            painter.restore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        view, modifiers = self.session.view, Qt.KeyboardModifier
        pan_bases = view.direction * view.span * (0.8 if event.modifiers() & modifiers.ShiftModifier else 0.1)
        leftmost, rightmost = (0, view.sequence.length - view.span)[:: view.direction]
        actions: dict[int, Callable[[], None]] = {
            Qt.Key.Key_Left: lambda: view.pan(-pan_bases),
            Qt.Key.Key_Right: lambda: view.pan(pan_bases),
            Qt.Key.Key_Home: lambda: view.jump(view.sequence, leftmost, view.span),
            Qt.Key.Key_End: lambda: view.jump(view.sequence, rightmost, view.span),
            Qt.Key.Key_Plus: lambda: self.zoom(0.5),
            Qt.Key.Key_Equal: lambda: self.zoom(0.5),
            Qt.Key.Key_Minus: lambda: self.zoom(2),
            Qt.Key.Key_F: lambda: step_feature(self.session, 1),
            Qt.Key.Key_B: lambda: step_feature(self.session, -1),
            Qt.Key.Key_Escape: lambda: self.session.select(None),
        }
        is_shortcut = event.modifiers() & (modifiers.ControlModifier | modifiers.AltModifier)
        if event.key() in actions and not is_shortcut and self.session.is_open:
            actions[event.key()]()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            self._show_ruler_menu(self.ruler.rect().center())

    def _divide_height(self, height: int) -> list[float]:
        """Return the heights of `track_widgets` in a figure. Expanding rows grow first, and then all are scaled."""
        header = [self.overview.height(), self.ruler.height()]
        available = max(height - sum(header), 2 * len(self._rows))
        heights = np.array([row.minimumHeight() for row in self._rows], float)
        stretch_factors = np.array([self._column.stretch(index) for index in range(len(self._rows))])
        heights += max(available - heights.sum(), 0) * stretch_factors / max(stretch_factors.sum(), 1)
        heights = np.minimum(heights, [row.maximumHeight() for row in self._rows])
        return [*header, *(heights * available / max(heights.sum(), 1))]

    def _sync_tracks(self) -> None:
        tracks = [track for track in self.session.project.tracks if track.visible]
        if (layout_key := (tracks, self.session.workspace)) != self._layout_key:
            self._layout_key = layout_key
            self._lay_out_tracks(tracks)
        for row in self._curve_rows:
            row.sync()
        self.session.worker.start_curves()
        for row in self._rows:
            if row.priority != Priority.CURVES:
                row.sync()
        self._share_viewport_height()

    def _lay_out_tracks(self, tracks: list[Track]) -> None:
        current_keys = [(view.track.id, view.track.source_name) for view in self.views.values()]
        if [(track.id, track.source_name) for track in tracks] != current_keys:
            self._rebuild_views(tracks)
        for track, view in zip(tracks, self.views.values(), strict=True):
            view.set_track(track)
        self._arrange_rows()
        for index, row in enumerate(self._rows):
            is_expanding = isinstance(row, TrackView) and row.is_expanding and not row.track.height
            self._column.setStretch(index, _OVERLAY_STRETCH if row is self.overlay else _TRACK_STRETCH * is_expanding)

    def _arrange_rows(self) -> None:
        """Fill the column with the views. The overlay follows the six frames, so that a short window shows it too."""
        views = list(self.views.values())
        self.overlay.set_curves(views if self.session.workspace == "annotate" else [])
        rows: list[TrackWidget] = [view for view in views if view not in self.overlay.curves]
        if self.overlay.curves:
            rows.insert(_find_frames_end(rows), self.overlay)
        if rows == self._rows:
            return
        for row in self._rows:
            self._column.removeWidget(row)
        self._rows = rows
        for index, row in enumerate(rows):
            self._column.insertWidget(index, row)
        for widget in (self.overlay, *views):
            widget.setVisible(widget in rows)
            widget.redraw()

    def _rebuild_views(self, tracks: list[Track]) -> None:
        old_views, self.views = self.views, {}
        for track in tracks:
            can_reuse = track.id in old_views and old_views[track.id].track.source_name == track.source_name
            self.views[track.id] = old_views.pop(track.id) if can_reuse else self._create_view(track)
        for view in old_views.values():
            view.discard()
        self._propagate_cuts()

    def _share_viewport_height(self) -> None:
        """Limit the growth of feature tracks, to keep every curve in sight in Tune, and the six frames in Annotate."""
        rows = self._rows if self.session.workspace == "tune" else self._rows[: _find_frames_end(self._rows)]
        views = [row for row in rows if isinstance(row, FeatureTrackView)]
        total_height = sum(row.minimumHeight() for row in rows)
        growth_limit = choose_growth_limit(
            self.session.workspace,
            self.scroll_area.viewport().height(),
            lambda limit: total_height + sum(view.compute_growth(limit) for view in views),
        )
        for row in self._rows:
            if isinstance(row, FeatureTrackView):
                row.set_growth_limit(growth_limit)

    def _create_view(self, track: Track) -> TrackView:
        view = _VIEW_CLASSES[self.session.snapshot.get_source(track).result_type](self.session, track)
        view.setParent(self.scroll_area.widget())
        view.pointer_moved.connect(self._set_pointer)
        view.curve_received.connect(self._update_curves)
        view.dragged_to.connect(partial(self._drag_track, track.id))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(partial(self._show_menu, track.id))
        if isinstance(view, FeatureTrackView):
            view.fitted_height_changed.connect(self._share_viewport_height)
        if isinstance(view, SegmentTrackView):
            view.cuts_changed.connect(self._propagate_cuts)
        return view

    def _redraw_widgets(self) -> None:
        for widget in self.track_widgets:
            widget.sync()
            widget.redraw()

    def _follow_view(self) -> None:
        for widget in self.track_widgets:
            widget.follow_view()
        if self.ruler.image.is_in_gesture:
            self.session.worker.extend_drag()
        self._renewal_timer.start(1)  # Not 0, so that the frame is on the screen first.

    def _renew_next_buffer(self) -> None:
        """Use the time between the frames of a gesture. One track at a time, so that input waits for one at most."""
        if any(widget.renew_buffer_if_due() for widget in self.track_widgets):
            self._renewal_timer.start(0)

    def _update_curves(self) -> None:
        """Paint the curves together once all have data, so that painting and computing do not contend for the GIL."""
        curves = self._curve_rows
        if all(curve.is_ready_to_paint for curve in curves):
            for curve in (curve for curve in curves if curve.image.is_stale):
                curve.update()

    def _update_marks(self) -> None:
        previous_ids = self._marked_ids
        self._marked_ids = {marks.track_id for group in self.session.marks.values() for marks in group}
        for track_id in self.views.keys() & (previous_ids | self._marked_ids):
            self.views[track_id].redraw_later()

    def _update_overlays(self) -> None:
        for widget in self.track_widgets:
            widget.update()

    def _propagate_cuts(self) -> None:
        """Pass the boundaries of the first segment track that has data to every curve."""
        data = next((v.data for v in self.views.values() if isinstance(v, SegmentTrackView) and v.data), None)
        cuts = data.segments.cuts if data else np.empty(0, np.int64)
        for view in self.views.values():
            if isinstance(view, CurveTrackView):
                view.set_cuts(cuts)

    def _set_pointer(self, position: float | None) -> None:
        self._pointer = position
        for widget in self.track_widgets:
            widget.pointer = position
            widget.update()
        parts = []
        if position is not None and self.session.is_open:
            sequence, views = self.session.view.sequence, self._rows
            parts = [f"{sequence.name}:{int(position) % sequence.length + 1:,}"]
            parts += [f"{view.accessibleName()} {text}" for view in views if (text := view.format_value(position))]
        self.readout_changed.emit("     ".join(parts))

    def _drag_track(self, track_id: str, target: QPointF) -> None:
        project, dragged_view = self.session.project, self.views[track_id]
        for view in self.views.values():
            is_below_centre = view.mapFromGlobal(target).y() > view.height() / 2
            if view.isVisible() and view is not dragged_view and is_below_centre == (view.y() > dragged_view.y()):
                project = project.with_track_moved(track_id, project.tracks.index(view.track))
                self.session.change(project, "move track", f"move {track_id}")
                self._column.activate()
                return

    def _show_ruler_menu(self, position: QPoint) -> None:
        session, selection = self.session, self.session.selection
        view = self.views.get(selection.track_id) if selection else None
        show_selection_menu(self, session, view, self.ruler.mapToGlobal(position), self.selection_actions)

    def _show_menu(self, track_id: str, position: QPoint) -> None:
        show_track_menu(self, self.views[track_id], position, self.selection_actions)


def _find_frames_end(rows: list[TrackWidget]) -> int:
    """Return the index after the six-frame track, or after the last row if there is none."""
    return next((index + 1 for index, row in enumerate(rows) if isinstance(row, FrameTrackView)), len(rows))
