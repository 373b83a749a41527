"""Lists the calls on which two tracks differ, steps through them, and copies them to the working annotation."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor

from guiapp.evaluation.disagreements import KINDS, Disagreements, find_disagreements
from guiapp.evaluation.reference import get_reference
from guiapp.formats.io.text import format_quantity
from guiapp.genome.features import has_cds
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.project.bulk_copy import BulkCopyResult, copy_gene_groups
from guiapp.project.editor import EditResult
from guiapp.project.export import get_working_track_id
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import MAX_IMPLICIT_PREDICTION_BASES, AnnotationSource, FeatureSource
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import KeyedComboBox, add_toolbar_layout, make_action, make_button, make_status_label
from guiapp.ui.widgets.panel import Panel, format_tooltip, make_label, set_properties
from guiapp.ui.widgets.tables import STRAND_SYMBOLS, ModelIndex, RowModel, RowTableView, format_locus
from guiapp.ui.widgets.theme import get_theme

_HEADER_HELP = "D and Shift+D step through the list from anywhere. Click Kind or Confidence to sort."
_KIND_TITLES = {"": "All kinds"} | {kind: kind.capitalize() for kind in KINDS}
_COPY_HELP = {
    False: "Copy the genes of the selected rows into the working annotation, which keeps its products and IDs.",
    True: "Give the working annotation's genes the starts of the selected rows.",
}


class _DisagreementRowModel(RowModel):
    columns: ClassVar = {"Kind": 130, "Locus": 260, "Strand": 56, "Name": 120, "Detail": 190, "Confidence": 90}
    disagreements: Disagreements | None = None
    genome: Genome

    def show(self, disagreements: Disagreements | None, genome: Genome) -> None:
        self.disagreements, self.genome = disagreements, genome
        self.reset_rows(len(disagreements) if disagreements else 0)

    def get_cells(self, row: int) -> Sequence[str]:
        assert self.disagreements
        entry = self.disagreements[row]
        location = format_locus(entry.locus, self.genome)
        confidence = "" if entry.confidence is None else f"{entry.confidence:.1%}"
        return entry.kind, location, STRAND_SYMBOLS[entry.locus.strand], entry.label, entry.detail, confidence

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == 0 and self.disagreements:
            colours = {"missed": get_theme().missed, "extra": get_theme().extra}
            return QColor(colours.get(self.disagreements.entries[index.row()].kind, get_theme().text))
        return super().data(index, role)


class DisagreementsPanel(Panel):
    title = "Disagreements"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._request_key: object = None
        self._disagreements: Disagreements | None = None
        self._pending_step = 0
        self._pending_row: int | None = None  # To select when the list reflects a copy.
        self._reference_box = KeyedComboBox("first_lane", "The reference track. What only it has is missed.")
        self._called_box = KeyedComboBox("second_lane", "The track to check. What only it has is extra.")
        self._kind_box = KeyedComboBox("kind", "Show one kind of disagreement.")
        self._kind_box.set_entries(_KIND_TITLES)
        set_properties(self._reference_box, minimumContentsLength=12, accessibleName="reference track")
        set_properties(self._called_box, minimumContentsLength=12, accessibleName="checked track")
        self._kind_box.setMinimumContentsLength(12)
        self._status = make_status_label("disagreement_counts")
        self._model = _DisagreementRowModel(self)
        self._table = RowTableView(self._model, "disagreement_table", sortable=True)
        self._table.setSelectionMode(RowTableView.SelectionMode.ExtendedSelection)
        self._copy_buttons = [
            make_button("Copy Genes", "copy_genes", f"{_COPY_HELP[False]} Key: W"),
            make_button("Copy Starts", "copy_starts", f"{_COPY_HELP[True]} Key: Shift+W"),
        ]
        for button, key, only_start in zip(self._copy_buttons, ("W", "Shift+W"), (False, True), strict=True):
            action = make_action(self, button.text(), _COPY_HELP[only_start], partial(self._copy_rows, only_start), key)
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self._table.addAction(action)
            button.clicked.connect(action.trigger)
        self._table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._table.horizontalHeader().setToolTip(format_tooltip(_HEADER_HELP))
        controls = self._called_box, make_label("against", "muted"), self._reference_box, self._kind_box
        add_toolbar_layout(self, [*controls, self._status, *self._copy_buttons], self._table, len(controls))
        for word, step, key in (("Next", 1, "D"), ("Previous", -1, "Shift+D")):
            slot = partial(self._step_row, step)
            self.addAction(make_action(self, f"{word} Disagreement", "Step through the list.", slot, key))
        self._table.selectionModel().selectionChanged.connect(self._reveal_selected_row)
        self._table.selectionModel().selectionChanged.connect(self._update_buttons)
        self._table.sort_changed.connect(self._update_table)
        self._kind_box.currentIndexChanged.connect(self._update_table)
        session.genome_changed.connect(lambda: self._clear(""))
        self.refresh_on_signals(session.project_changed, session.view.changed)
        for box in (self._reference_box, self._called_box):
            box.currentIndexChanged.connect(lambda: self._clear("Comparing…"))
            self.refresh_on_signals(box.currentIndexChanged)
        self._update_buttons()

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"View": self.actions()}

    def refresh(self) -> None:
        sources = {source.track.id: source for source in self.session.snapshot.list_sources(FeatureSource)}
        titles = {key: source.title for key, source in sources.items()}
        self._reference_box.set_entries(titles, [key for key in sources if not sources[key].analysis])
        other_titles = {key: title for key, title in titles.items() if key != self._reference_box.key}
        self._called_box.set_entries(other_titles, ["genes"])
        if not other_titles:
            self._clear("Open an annotation or add a track of genes, to have two tracks to compare.")
            return
        pair = sources[self._reference_box.key], sources[self._called_box.key]
        scope = self._get_scope(pair)
        if self._request_key != (key := (self.session.genome, scope, [source.version for source in pair])):
            self._request_key = key
            work, on_result = partial(_compare_tracks, pair, scope), partial(self._show_disagreements, scope)
            self.session.worker.submit(self.title, work, on_result, on_error=self._show_message)

    def _get_scope(self, pair: Sequence[FeatureSource]) -> Locus | None:
        """Return None for the whole genome or, if a track is too slow for that, the tile around the view."""
        limits = [s.max_view_length or MAX_IMPLICIT_PREDICTION_BASES for s in pair if s.analysis]
        if not limits or self.session.genome.length <= (tile_length := min(limits)):
            return None
        view = self.session.view
        start = int(view.start + view.span / 2) % view.sequence.length // tile_length * tile_length
        return Locus(view.sequence.name, start, min(start + tile_length, view.sequence.length))

    def _show_disagreements(self, scope: Locus | None, disagreements: Disagreements) -> None:
        self._disagreements = disagreements
        counts = ", ".join(f"{n:,} {kind}" for kind, n in disagreements.count_by_kind().items() if n)
        location = f" in {scope.format(self.session.genome[scope.seqid])}" if scope else ""
        kind_titles = {kind: f"{kind.capitalize()} ({n:,})" for kind, n in disagreements.count_by_kind().items()}
        self._kind_box.set_entries({"": f"All kinds ({len(disagreements):,})"} | kind_titles)
        self._status.setText(counts + location)
        self._table.set_placeholder("" if counts else "No disagreement")
        self._update_table()
        if self._pending_row is not None:
            self._table.select_row(min(self._pending_row, self._model.count - 1))
            self._pending_row = None
        if step := self._pending_step:
            self._pending_step = 0
            self._step_row(step)

    def _show_message(self, message: str) -> None:
        self._disagreements, self._pending_step, self._pending_row = None, 0, None
        self._kind_box.set_entries(_KIND_TITLES)
        self._status.clear()
        self._table.set_placeholder(message)
        self._update_table()

    def _clear(self, message: str) -> None:
        self._request_key = None
        self.session.worker.cancel(self.title)
        self._show_message(message)

    def _update_table(self) -> None:
        rows, kind = self._disagreements, self._kind_box.key
        rows = rows.select_kind(kind) if rows and kind else rows
        self._model.show(rows and _sort_rows(rows, *self._table.sort_order), self.session.genome)
        self._update_buttons()

    def _update_buttons(self) -> None:
        for button in self._copy_buttons:
            button.setEnabled(self._table.row >= 0)

    def _get_cursor_row(self) -> int:
        return self._table.currentIndex().row() if self._table.row >= 0 else -1

    def _step_row(self, step: int) -> None:
        """Move by `step` from the selected row or, if there is none, from the start of the view."""
        if not self.session.is_open:
            return
        self.session.panel_requested.emit(self.title)
        previous_key = self._request_key
        self.refresh()
        if self._request_key is not previous_key or (self._disagreements is None and self._request_key):
            self._pending_step = step
        elif rows := self._model.disagreements:
            row, view = self._get_cursor_row(), self.session.view.locus
            if row < 0:
                first_row = 0 if self._table.sort_order[0] else rows.find_first_row(view.seqid, view.start)
                row = first_row - (step > 0)
            self._table.select_row((row + step) % len(rows))

    def _list_selected_rows(self) -> list[int]:
        ranges = self._table.selectionModel().selection().toList()
        return sorted({row for selected in ranges for row in range(selected.top(), selected.bottom() + 1)})

    def _reveal_selected_row(self) -> None:
        if self._model.disagreements and len(rows := self._list_selected_rows()) == 1:
            entry = self._model.disagreements[rows[0]]
            track_id = (self._called_box if entry.called else self._reference_box).key
            self.session.reveal(Selection(entry.locus, entry.called or entry.reference, track_id))

    def _copy_rows(self, only_start: bool) -> None:
        """Copy from the checked track or, if that is the working annotation, from the reference."""
        session, disagreements, rows = self.session, self._model.disagreements, self._list_selected_rows()
        if not (disagreements and rows):
            return
        genome, initial, cursor_row = session.genome, session.snapshot, self._get_cursor_row()
        if not (target_id := get_working_track_id(initial)):
            session.problem.emit("There is no track to copy to. Open an annotation, or add the predicted genes.")
            return
        is_reversed = target_id == self._called_box.key
        source_id = (self._reference_box if is_reversed else self._called_box).key
        results: dict[Snapshot, BulkCopyResult] = {}

        def copy_genes(snapshot: Snapshot, selection: Selection | None = None) -> EditResult:
            if snapshot not in results:
                entries = map(disagreements.__getitem__, rows)
                groups = [(e.references if is_reversed else e.calls, e.kind in ("fused", "split")) for e in entries]
                results.clear()
                results[snapshot] = copy_gene_groups(genome, snapshot, source_id, target_id, groups, only_start)
            return EditResult(results[snapshot].project, target_id, None)

        def report_result() -> None:
            (result,) = results.values()
            copied_rows = [row for index, row in enumerate(rows) if index not in result.errors]
            if copied_rows:  # They leave the list, and the rows below move up.
                self._pending_row = cursor_row - sum(row < cursor_row for row in copied_rows)
            session.notice.emit(_describe_result(result, len(copied_rows), only_start))

        def submit_edit(_: object) -> None:
            if session.genome is genome:
                text = "copy starts" if only_start else "copy genes"
                EditQueue.from_session(session).submit(text, copy_genes, on_done=report_result)

        # A job with a title shows progress and can be cancelled. The queue repeats it only if the project has changed.
        title = "Copying starts" if only_start else "Copying genes"
        session.worker.submit(copy_genes, partial(copy_genes, initial), submit_edit, title=title)
        self._table.setFocus()


def _sort_rows(rows: Disagreements, column: str, is_descending: bool) -> Disagreements:
    """Sort by kind or by confidence, where rows without one come last. Any other column sorts by position."""
    if not column:
        return rows
    keys = {"Kind": rows.kind, "Confidence": rows.confidence}.get(column, np.arange(len(rows)))
    return rows.take(np.argsort(-keys if is_descending else keys, kind="stable"))


def _describe_result(result: BulkCopyResult, copied_count: int, only_start: bool) -> str:
    message = f"Copied the {'starts' if only_start else 'genes'} of {format_quantity(copied_count, 'row')}."
    if not result.errors:
        return message
    first_error = next(iter(result.errors.values()))
    return f"{message} {format_quantity(len(result.errors), 'row')} could not be copied. {first_error}"


def _compare_tracks(pair: Sequence[FeatureSource], scope: Locus | None) -> Disagreements:
    for source in pair:
        if isinstance(source, AnnotationSource) and has_cds(source.query()):
            get_reference(source.genome, source.annotation)  # Raises InputError if the assemblies differ.
    return find_disagreements(*(source.query(scope) for source in pair))
