"""Shows handles on the selected feature of one track, and turns a drag of a handle into an edit."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from guiapp.editing.change_sets import EditError
from guiapp.editing.gene import Gene
from guiapp.editing.structure import move_boundary
from guiapp.editing.validation.bases import validate_cds
from guiapp.genome.feature import Feature
from guiapp.project.editor import EditResult, edit_gene
from guiapp.project.snap_targets import FeatureTargets, iter_feature_targets, list_edge_sources
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.arrays import Ints
from guiapp.runtime.scheduler import Priority
from guiapp.ui.state.session import Selection
from guiapp.ui.tracks.boundary_drag import BoundaryDrag
from guiapp.ui.tracks.drawing import Canvas, fill_boxes
from guiapp.ui.tracks.glyph_edits import is_validation_exempt
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import DragHandler
from guiapp.ui.widgets.theme import get_theme

_GRAB_RADIUS_PIXELS = 4
_MIN_GLYPH_PIXELS = 12  # A narrower glyph has no handles, because they would cover it.
_FREE_MODIFIERS = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ShiftModifier
_UNDO_TEXTS = {"start": "move start", "stop": "move stop", "end": "move end"}


class GlyphCopy(NamedTuple):
    box: QRectF
    shift: int  # From the feature's coordinates to those of the view.


class BoundaryEditor(QObject):
    def __init__(self, view: TrackView, find_glyph_copies: Callable[[Feature], list[GlyphCopy]]) -> None:
        super().__init__(view)
        self._view, self._session, self._find_glyph_copies = view, view.session, find_glyph_copies
        self.targets: FeatureTargets | None = None
        self.drag: BoundaryDrag | None = None
        self._feature_key: object = None  # What the boundaries depend on.
        self._targets_key: object = None  # What else the targets depend on.
        self._is_pressed = self._is_always_free = self._is_discarded = False
        self._previous_focus: QWidget | None = None
        self._session.selection_changed.connect(self.sync_targets)

    def sync_targets(self) -> None:
        """Compute the targets of the selected feature on the worker, unless they are up to date."""
        if self._is_discarded:
            return
        session, selection, track = self._session, self._session.selection, self._view.track
        # A removed track or a new genome is announced before the views update.
        if not (selection and selection.feature and selection.track_id == track.id and track in session.project.tracks):
            self.clear_targets()
            return
        snapshot, source = session.snapshot, self._view.source
        assert isinstance(source, FeatureSource)
        if (feature_key := (session.genome, selection.feature, source.edits)) != self._feature_key:
            self.clear_targets()
        targets_key = [other.version for other in (source, *list_edge_sources(snapshot, track.id))]
        if targets_key != self._targets_key:
            self._feature_key, self._targets_key = feature_key, targets_key
            work = partial(iter_feature_targets, snapshot, source, selection.feature)
            session.worker.submit(self, work, self._set_targets)

    def discard(self) -> None:
        """Stop following the selection: the view exists until its deferred deletion, and its track may return."""
        self._is_discarded = True
        self.clear_targets()

    def clear_targets(self) -> None:
        if self._feature_key:
            self._end_drag()
            self._session.worker.cancel(self)
            self.targets = self._feature_key = self._targets_key = None

    def find_handle(self, point: QPointF) -> tuple[int, GlyphCopy] | None:
        """Return the position of the boundary whose handle is at `point`, and the glyph that shows it."""
        for copy, positions in self._list_handles() if point.x() >= 0 else ():
            distances = abs(self._view.canvas.to_x(positions + copy.shift) - point.x())
            if distances.min() <= _GRAB_RADIUS_PIXELS and copy.box.top() - 2 <= point.y() <= copy.box.bottom() + 2:
                return int(positions[distances.argmin()]), copy
        return None

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        """Return the handler for a drag from `point`, or None unless that is on a handle."""
        self._end_drag()
        if not (handle := self.find_handle(point)):
            return None
        self._is_pressed, self._is_always_free = True, bool(modifiers & _FREE_MODIFIERS)
        return partial(self._move_pointer, *handle)

    def commit_drag(self) -> None:
        """End the drag, if there is one, and submit the move as one undo step."""
        drag = self.drag
        self._end_drag()
        if not drag or drag.target.position == drag.origin:
            return
        operation = partial(move_boundary, position=drag.origin, target=drag.target.position)

        def apply_move(snapshot: Snapshot, selection: Selection) -> EditResult:
            assert selection.feature
            return edit_gene(snapshot, selection.track_id, selection.feature, operation)

        text = _UNDO_TEXTS.get(drag.boundary_targets.boundary.kind, "move exon boundary")
        self._session.edit_requested.emit(text, apply_move)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if self.drag:
            self.drag.draw(painter, canvas)
            return
        for (box, shift), positions in self._list_handles():
            x = np.rint(canvas.to_clipped_x(positions + shift))
            height = max(round(box.height() / 2), 6)
            top = round(box.center().y() - height / 2)
            fill_boxes(painter, get_theme().text, x - 2, x + 2, top - 1, height + 2)
            fill_boxes(painter, get_theme().canvas, x - 1, x + 1, top, height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Installed on the view during a drag, for Escape, the modifier keys and loss of focus."""
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if (is_escape and event.type() == QEvent.Type.KeyPress) or event.type() == QEvent.Type.FocusOut:
            self._end_drag()
            return is_escape
        if self.drag and isinstance(event, QKeyEvent | QMouseEvent):
            self.drag.is_snapping = not (self._is_always_free or event.modifiers() & _FREE_MODIFIERS)
            if isinstance(event, QKeyEvent):
                self._update_drag()
        return False

    def _list_handles(self) -> list[tuple[GlyphCopy, Ints]]:
        if not self.targets:
            return []
        geometry, positions = self.targets.geometry, np.fromiter(self.targets.by_position, np.int64)
        if (positions[-1] - positions[0]) * self._view.canvas.pixels_per_base < _MIN_GLYPH_PIXELS:
            return []
        return [(copy, positions) for copy in self._find_glyph_copies(geometry.feature)]

    def _set_targets(self, targets: FeatureTargets) -> None:
        self.targets = targets
        if self.drag and self.drag.origin in targets.by_position:
            self.drag.targets = targets
        self._update_drag()

    def _move_pointer(self, origin: int, copy: GlyphCopy, point: QPointF) -> None:
        view, canvas = self._view, self._view.canvas
        if not (self._is_pressed and self.targets and origin in self.targets.by_position):
            return
        pointer = canvas.to_position(min(max(point.x(), 0), canvas.width)) - copy.shift
        if not self.drag:
            self.drag = BoundaryDrag(self.targets, origin, copy.shift, copy.box, pointer, not self._is_always_free)
            self._previous_focus = view.window().focusWidget()
            view.setFocus()  # Otherwise the stack would get Escape, and clear the selection.
            view.installEventFilter(self)
        self.drag.pointer = pointer
        self._update_drag()

    def _update_drag(self) -> None:
        if drag := self.drag:
            drag.update_target(self._view.canvas)
            position = drag.target.position
            if position not in drag.faults and drag.get_frame_offset() == 0:
                work = partial(_describe_fault, drag.targets.gene, drag.origin, position)
                on_result = partial(self._set_fault, drag, position)
                self._session.worker.submit((self, "fault"), work, on_result, priority=Priority.TRACKS)
        self._view.update()

    def _set_fault(self, drag: BoundaryDrag, position: int, fault: str) -> None:
        drag.faults[position] = fault
        self._view.update()

    def _end_drag(self) -> None:
        self._is_pressed = False
        if self.drag:
            self.drag = None
            self._session.worker.cancel((self, "fault"))
            self._view.removeEventFilter(self)
            if self._view.hasFocus() and self._previous_focus:
                self._previous_focus.setFocus()
            self._view.update()


def _describe_fault(gene: Gene, position: int, target: int) -> str:
    """Return the first error of the CDS after a move of the boundary at `position` to `target`, or ""."""
    try:
        rows = move_boundary(gene, position, target).added
    except EditError as error:
        return str(error)
    coding = [row for row in rows if row.kind == "CDS" and not any(map(is_validation_exempt, (row, gene.row or row)))]
    return next((fault for cds in coding for fault in validate_cds(cds, gene.sequence)), "")
