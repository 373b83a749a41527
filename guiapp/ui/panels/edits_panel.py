"""Lists the user's edits, one row per gene, to visit or revert them."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from PySide6.QtCore import Qt

from guiapp.editing.edits import Edit
from guiapp.formats.io.text import format_quantity
from guiapp.genome.genome import Genome
from guiapp.genome.locus import get_feature_locus
from guiapp.project.edit_summaries import EditSummary, revert_summary, summarise_edits
from guiapp.project.track_sources import FeatureSource
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import add_toolbar_layout, make_action, make_button, make_status_label
from guiapp.ui.widgets.panel import Panel
from guiapp.ui.widgets.tables import STRAND_SYMBOLS, RowModel, RowTableView, format_locus

_REVERT_HELP = "Forget the edits of the selected row. Both genes of a split or a merge are reverted."


class _EditRowModel(RowModel):
    columns: ClassVar = {"Track": 150, "Name": 120, "Location": 230, "Edit": 300}
    summaries: Sequence[EditSummary] = ()

    def show(self, summaries: Sequence[EditSummary], genome: Genome, track_titles: dict[str, str]) -> None:
        self.summaries, self._genome, self._track_titles = summaries, genome, track_titles
        self.reset_rows(len(summaries))

    def get_cells(self, row: int) -> Sequence[str]:
        summary = self.summaries[row]
        track_id, feature = summary.main_edit.track_id, summary.main_edit.target
        sequence = self._genome[feature.seqid]
        location = format_locus(get_feature_locus(feature), self._genome)
        return (
            self._track_titles.get(track_id, track_id),
            summary.name,
            f"{location} {STRAND_SYMBOLS[feature.strand]}".strip(),
            summary.describe(sequence.length),
        )


class EditsPanel(Panel):
    title = "Edits"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._requested_edits: tuple[Edit, ...] | None = None
        self._model = _EditRowModel(self)
        self._table = RowTableView(self._model, "edit_table")
        self._status = make_status_label("edit_count")
        self._revert_button = make_button("Revert", "edit_revert", f"{_REVERT_HELP} Key: U")
        self._revert_button.setEnabled(False)
        add_toolbar_layout(self, [self._revert_button, self._status], self._table)
        action = make_action(self, "Revert Listed Edit", _REVERT_HELP, self._revert_row, "U")
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.addAction(action)
        self._revert_button.clicked.connect(self._revert_row)
        self._table.row_selected.connect(self._visit_row)
        session.genome_changed.connect(self._reset)
        self.refresh_on_signals(session.project_changed)

    def refresh(self) -> None:
        edits, genome = self.session.project.edits, self.session.genome
        if edits is self._requested_edits:
            return
        self._requested_edits = edits
        row = self._table.row
        key = self._model.summaries[row].key if row >= 0 else None

        def list_summaries() -> tuple[list[EditSummary], int]:
            summaries = summarise_edits([edit for edit in edits if edit.span[0] in genome.sequences])
            rows = (index for index, summary in enumerate(summaries) if summary.key == key)
            return summaries, next(rows, min(row, len(summaries) - 1)) if key else -1

        self.session.worker.submit(self, list_summaries, lambda result: self._show_summaries(*result))

    def _show_summaries(self, summaries: list[EditSummary], row: int) -> None:
        titles = {source.track.id: source.title for source in self.session.snapshot.list_sources(FeatureSource)}
        scroll_position = self._table.verticalScrollBar().value()
        self._model.show(summaries, self.session.genome, titles)
        self._table.verticalScrollBar().setValue(scroll_position)
        self._table.show_row(row)
        self._revert_button.setEnabled(row >= 0)
        text = f"{format_quantity(len(summaries), 'edited feature')}, the latest first"
        self._status.setText(text if summaries else "You have made no edits.")

    def _reset(self) -> None:
        self.session.worker.cancel(self)
        self._requested_edits = None
        self._show_summaries([], -1)

    def _visit_row(self, row: int) -> None:
        edit = self._model.summaries[row].main_edit
        self._revert_button.setEnabled(True)
        self.session.reveal(Selection(get_feature_locus(edit.target), edit.new, edit.track_id if edit.new else ""))

    def _revert_row(self) -> None:
        if (row := self._table.row) < 0:
            return
        summary, session = self._model.summaries[row], self.session
        # The reverted gene replaces the selection, unless it was added and so no longer exists.
        on_done = None if summary.main_edit.old else partial(session.select, None)
        EditQueue.from_session(session).submit(
            "revert gene", lambda snapshot, _: revert_summary(snapshot, summary), on_done=on_done
        )
