"""A queue of a track's CDS, the most doubtful first, that is worked from the keyboard."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox

from guiapp.editing.change_sets import EditError
from guiapp.project import editor
from guiapp.project.review_queue import ReviewQueue, ReviewRequest, SortOrder, compute_queue
from guiapp.project.review_rows import ReviewRow, set_best_start
from guiapp.project.track_sources import FeatureSource
from guiapp.ui.editing.edit_request import EditRequest
from guiapp.ui.panels.review_table import MARK, ReviewRowModel, list_empty_columns
from guiapp.ui.state.session import Selection, Session, make_selection
from guiapp.ui.widgets.controls import (
    KeyedComboBox,
    add_toolbar_layout,
    make_action,
    make_button,
    make_line_edit,
    make_status_label,
    set_accessible_text,
)
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.widgets.tables import RowTableView

_MARK_HELP = "Mark the gene as reviewed and go to the next, or remove its mark."
_BEST_START_HELP = "Move the gene's start to the one in the Best start column."


class ReviewPanel(Panel):
    title = "Review"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._request: ReviewRequest | None = None  # The last one submitted.
        self._queue: ReviewQueue | None = None
        self._listed_indices: list[int] = []  # Into the queue's rows, for each row of the table.
        self._listing_key: object = None
        self._cursor_id: int | None = None  # The `id` of the current row.
        self._cursor_index = 0  # Of that row in the queue or, if it was deleted, of the row that followed it.
        self._has_new_selection = False
        self._commands: deque[Callable[[], None]] = deque()  # Key presses that wait for the queue.
        self._track_box = KeyedComboBox("review_track", "The track to review.")
        self._track_box.setMinimumContentsLength(12)
        self._hide_box = QCheckBox("Hide reviewed")
        set_accessible_text(self._hide_box, "review_hide_reviewed", "List only the genes that have no mark.")
        filter_help = "List the genes with all these words in their name, product or faults."
        self._filter = set_properties(make_line_edit("review_filter", "Filter", filter_help), maximumWidth=170)
        self._mark_button = make_button(f"Mark {MARK}", "review_mark", f"{_MARK_HELP} Key: M")
        self._start_button = make_button("Take Best Start", "review_best_start", f"{_BEST_START_HELP} Key: Shift+M")
        self._status = make_status_label("review_count")
        self._model = ReviewRowModel(self)
        self._table = RowTableView(self._model, "review_table", sortable=True)
        controls = self._track_box, self._filter, self._hide_box, self._mark_button, self._start_button, self._status
        add_toolbar_layout(self, controls, self._table)

        for text, help, command, key in (
            ("Next Gene to Review", "Go to the next unreviewed gene.", partial(self._step_cursor, 1), "J"),
            ("Previous Gene to Review", "Go to the previous unreviewed gene.", partial(self._step_cursor, -1), "K"),
            ("Mark as Reviewed", _MARK_HELP, self._mark_and_advance, "M"),
            ("Take Best Start", _BEST_START_HELP, self._take_best_start, "Shift+M"),
        ):
            action = make_action(self, text, help, partial(self._enqueue_command, command), key)
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            self.addAction(action)
        self._mark_button.clicked.connect(lambda: self._enqueue_command(self._mark_and_advance))
        self._start_button.clicked.connect(lambda: self._enqueue_command(self._take_best_start))
        self._table.row_selected.connect(lambda row: self._visit_row(self._listed_indices[row]))
        self._table.clicked.connect(self._handle_cell_click)
        self._table.sort_changed.connect(self._handle_sort_change)
        self._track_box.currentIndexChanged.connect(lambda: self._clear(""))
        session.genome_changed.connect(lambda: self._clear(""))
        session.selection_changed.connect(self._handle_selection_change)
        self.refresh_on_signals(session.project_changed, self._track_box.currentIndexChanged)
        self.refresh_on_signals(self._hide_box.toggled, self._filter.textChanged, self._table.sort_changed)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"View": self.actions()[:2], "Edit": self.actions()[2:]}

    def refresh(self) -> None:
        self._request_queue()
        self._update_table()

    @property
    def _current_row(self) -> ReviewRow | None:
        return self._queue.rows[self._cursor_index] if self._queue and self._cursor_id is not None else None

    def _request_queue(self) -> None:
        snapshot, queue = self.session.snapshot, self._queue
        # The first entry has no key, so that it follows the user's choice of the working annotation.
        sources = {source.track.id: source for source in snapshot.list_sources(FeatureSource)}
        titles = {key: source.title for key, source in sources.items()}
        with suppress(EditError):
            sources[""] = editor.get_working_source(snapshot)
        self._track_box.set_entries({"": "Working annotation"} | titles)
        if not (source := sources.get(self._track_box.key)):
            self._clear("Open an annotation or predict genes, to have genes to review.")
            return
        request = ReviewRequest.from_snapshot(snapshot, source, SortOrder(*self._table.sort_order))
        if last := self._request:
            is_filling = not queue or queue.request.settings_key != last.settings_key or not queue.is_complete
            # An edit does not restart the filling of a large queue. It is applied afterwards.
            if request.is_equivalent(last) or (is_filling and request.settings_key == last.settings_key):
                return
        self._request = request
        if not queue:
            self._table.set_placeholder("Scoring genes\u2026")
        work = partial(compute_queue, request, queue)
        self.session.worker.submit(self, work, self._show_queue, on_error=self._clear)

    def _show_queue(self, queue: ReviewQueue) -> None:
        current, self._queue = self._current_row, queue
        if current:
            # Rows get new ids if the whole queue was computed again.
            by_id = (index for index, row in enumerate(queue.rows) if row.id == current.id)
            by_stop = (index for index, row in enumerate(queue.rows) if row.stop_key == current.stop_key)
            index = next(chain(by_id, by_stop), None)
            self._cursor_id = None if index is None else queue.rows[index].id
            self._cursor_index = self._cursor_index if index is None else index
        empty_columns = list_empty_columns(queue.rows)
        for column, title in enumerate(self._model.columns):
            self._table.setColumnHidden(column, title in empty_columns)
        self._start_button.setVisible("Best start" not in empty_columns)
        if self.isVisible() or self._commands:
            self.refresh()
            self._run_commands()
        else:
            self.invalidate()

    def _is_queue_current(self) -> bool:
        queue, request = self._queue, self._request
        return bool(queue and queue.request is request)

    def _update_table(self) -> None:
        if not (queue := self._queue):
            return
        if self._has_new_selection and self._is_queue_current():
            self._follow_selection(queue)
        reviewed, is_hiding = self.session.project.reviewed, self._hide_box.isChecked()
        if self._listing_key != (key := (queue, reviewed, is_hiding, self._filter.text())):
            self._listing_key = key
            self._listed_indices = queue.filter_rows(self._filter.text(), reviewed if is_hiding else ())
            scroll_position = self._table.verticalScrollBar().value()
            self._model.show([queue.rows[index] for index in self._listed_indices], self.session.genome, reviewed)
            self._table.verticalScrollBar().setValue(scroll_position)
            self._show_counts(queue)
        current, row = self._current_row, bisect_left(self._listed_indices, self._cursor_index)
        is_listed = current and self._listed_indices[row : row + 1] == [self._cursor_index]
        horizontal_position = self._table.horizontalScrollBar().value()
        self._table.show_row(row if is_listed else -1)
        self._table.horizontalScrollBar().setValue(horizontal_position)
        self._mark_button.setEnabled(bool(current))
        self._start_button.setEnabled(bool(current and current.best_start_gene))

    def _show_counts(self, queue: ReviewQueue) -> None:
        reviewed, listed_count = self.session.project.reviewed, len(self._listed_indices)
        text = f"{sum(row.stop_key in reviewed for row in queue.rows):,} of {len(queue.rows):,} reviewed"
        text += f", {listed_count:,} listed" * (listed_count != len(queue.rows))
        text += ". Scoring more genes\u2026" * (not queue.is_complete)
        text += f". No scores: {queue.model_error}" * bool(queue.model_error)
        self._status.setText(text * bool(queue.rows))
        self._table.set_placeholder("" if queue.rows else f"{queue.request.source.title} has no CDS.")

    def _clear(self, message: str) -> None:
        self.session.worker.cancel(self)
        self._commands.clear()
        self._request = self._queue = self._listing_key = self._cursor_id = None
        self._cursor_index, self._listed_indices, self._has_new_selection = 0, [], True
        self._model.show([], self.session.genome, ())
        self._status.clear()
        self._table.set_placeholder(message)

    def _handle_sort_change(self) -> None:
        if self._table.horizontalHeader().sortIndicatorSection() == 0:  # The order of doubt has no indicator.
            self._table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def _handle_selection_change(self) -> None:
        self._has_new_selection = True
        self.invalidate()

    def _follow_selection(self, queue: ReviewQueue) -> None:
        """Move the cursor to the selected feature, if the queue has it."""
        self._has_new_selection = False
        selection, current = self.session.selection, self._current_row
        if not (selection and (feature := selection.feature)):
            return
        if current and (current.feature.seqid, current.feature.pieces) == (feature.seqid, feature.pieces):
            return
        start, end = feature.start, feature.end
        rows = [(i, row) for i, row in enumerate(queue.rows) if row.start >= start and row.end <= end]
        rows = [(i, row) for i, row in rows if row.stop_key[:2] == (feature.seqid, feature.strand)]
        if feature.kind == "CDS":
            rows = [(i, row) for i, row in rows if row.feature.pieces == feature.pieces]
        rows = [(i, row) for i, row in rows if self._get_track_id(row) == selection.track_id]
        if rows:  # A gene or a transcript stands for its longest CDS.
            self._cursor_index, row = max(rows, key=lambda pair: (pair[1].feature == feature, pair[1].feature.size))
            self._cursor_id = row.id

    def _handle_cell_click(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self._toggle_mark(self._model.rows[index.row()])

    def _enqueue_command(self, command: Callable[[], None]) -> None:
        if self.session.is_open:
            self.session.panel_requested.emit(self.title)
            self._commands.append(command)
            self.refresh()
            self._run_commands()

    def _run_commands(self) -> None:
        while self._commands and self._is_queue_current():
            self._commands.popleft()()
            self.refresh()

    def _get_selection(self, row: ReviewRow) -> Selection:
        return make_selection(row.feature, self._get_track_id(row))

    def _get_track_id(self, row: ReviewRow) -> str:
        assert self._queue
        return row.suggesting_track_id or self._queue.request.source.track.id

    def _visit_row(self, index: int) -> None:
        assert self._queue
        row = self._queue.rows[index]
        self._cursor_index, self._cursor_id = index, row.id
        self.session.reveal(self._get_selection(row))
        self.invalidate()

    def _step_cursor(self, direction: int) -> None:
        """Visit the nearest listed, unreviewed gene in `direction`, and wrap around at the ends."""
        assert self._queue
        rows, indices, reviewed = self._queue.rows, self._listed_indices, self.session.project.reviewed
        split = bisect_left(indices, self._cursor_index + (direction > 0 and self._cursor_id is not None))
        candidates = (indices[split:] + indices[:split])[::direction]
        if (index := next((i for i in candidates if rows[i].stop_key not in reviewed), None)) is not None:
            self._visit_row(index)
        else:
            self.session.notice.emit("No listed gene is left to review.")

    def _require_current_row(self) -> ReviewRow | None:
        if not (row := self._current_row):
            self.session.notice.emit("Select a gene of the review queue first, or press J.")
        return row

    def _toggle_mark(self, row: ReviewRow) -> None:
        project = self.session.project
        text = "remove reviewed mark" if row.stop_key in project.reviewed else "mark as reviewed"
        self.session.change(replace(project, reviewed=project.reviewed ^ {row.stop_key}), text)

    def _mark_and_advance(self) -> None:
        if row := self._require_current_row():
            self._toggle_mark(row)
            if row.stop_key in self.session.project.reviewed:
                self._step_cursor(1)

    def _take_best_start(self) -> None:
        if not (row := self._require_current_row()):
            return
        if not (best_gene := row.best_start_gene):
            self.session.notice.emit("The model has no better start for this gene.")
            return
        selection, operation = self._get_selection(row), partial(set_best_start, best_start_gene=best_gene)
        self.session.select(selection)
        EditRequest(self.session, "take best start", selection, partial(editor.edit_gene, operation=operation)).submit()
