"""Lists the edits that could not be applied, and lets the user apply or discard each."""

from collections.abc import Sequence
from typing import ClassVar

from PySide6.QtWidgets import QWidget

from guiapp.editing.edits import UnappliedEdit
from guiapp.formats.io.text import format_quantity
from guiapp.genome.locus import get_feature_locus, is_within_genome
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import add_toolbar_layout, make_button, make_status_label
from guiapp.ui.widgets.tables import RowModel, RowTableView


class _UnappliedEditRows(RowModel):
    columns: ClassVar = {"Feature": 190, "Edit": 130, "Not applied because": 140}
    items: tuple[UnappliedEdit, ...] = ()

    def get_cells(self, row: int) -> Sequence[str]:
        item = self.items[row]
        return item.describe_feature(), item.edit.describe_change(), item.describe_reason()


class UnappliedEditList(QWidget):
    """Hidden while the project has no unapplied edit."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rows = _UnappliedEditRows(self)
        self._table = RowTableView(self._rows, "unapplied_edits")
        self._title = make_status_label("unapplied_edit_count")
        tooltip = "Apply this edit at the listed position, replacing any other of its feature."
        self._apply_button = make_button("Apply Anyway", "apply_edit", tooltip)
        self._discard_button = make_button("Discard", "discard_edit", "Remove this edit from the project.")
        toolbar = self._title, self._apply_button, self._discard_button
        add_toolbar_layout(self, toolbar, self._table, expand_index=0)
        self._table.row_selected.connect(self._reveal_edit)
        self._apply_button.clicked.connect(self._apply_edit)
        self._discard_button.clicked.connect(self._discard_edit)

    def refresh(self) -> None:
        items = self._session.project.unapplied_edits
        if items != self._rows.items:
            row, self._rows.items = self._table.row, items
            self._rows.reset_rows(len(items))
            self._table.show_row(min(max(row, 0), len(items) - 1))
        self._title.setText(f"{format_quantity(len(items), 'edit')} not applied")
        self._apply_button.setEnabled(self._is_selection_within_genome())
        self.setVisible(bool(items))

    def _is_selection_within_genome(self) -> bool:
        features = self._rows.items[self._table.row].edit.features if self._table.row >= 0 else []
        loci = map(get_feature_locus, features)
        return bool(features) and all(is_within_genome(locus, self._session.genome) for locus in loci)

    def _reveal_edit(self, row: int) -> None:
        self._apply_button.setEnabled(self._is_selection_within_genome())
        if self._apply_button.isEnabled():
            self._session.reveal(Selection(get_feature_locus(self._rows.items[row].edit.target)))

    def _apply_edit(self) -> None:
        if self._is_selection_within_genome():
            item = self._rows.items[self._table.row]
            self._session.change(self._session.project.with_edit_forced(item), "apply edit")

    def _discard_edit(self) -> None:
        if self._table.row >= 0:
            item = self._rows.items[self._table.row]
            self._session.change(self._session.project.without_unapplied_edit(item), "discard edit")
