"""Shows the selected feature's qualifiers, and makes each change an undoable edit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QTableWidgetItem, QVBoxLayout, QWidget

from guiapp.editing.consistency import LINK_KEYS
from guiapp.formats.insdc.qualifiers import is_flag, normalise_name, normalise_value
from guiapp.project.qualifier_edits import Qualifier, replace_qualifier
from guiapp.ui.editing.edit_request import EditRequest
from guiapp.ui.editing.qualifier_table import NAME_COLUMN, VALUE_COLUMN, QualifierTable
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.controls import add_toolbar_layout, make_button, make_status_label
from guiapp.ui.widgets.panel import make_label, set_properties
from guiapp.ui.widgets.theme import get_theme


class QualifierEditor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._selection: Selection | None = None
        self._next_step: Callable[[], None] | None = None  # Runs when the open cell editor has closed.
        self._title = make_status_label("feature_title")
        tooltip = "Add a qualifier: type its name, then its value."
        self._add_button = make_button("Add", "add_qualifier", tooltip)
        self._remove_button = make_button("Remove", "remove_qualifier", "Remove the chosen qualifier.")
        self._table, body = QualifierTable(), QWidget()
        self._reason = set_properties(make_label(wrap=True), objectName="qualifier_refusal", margin=4, minimumWidth=1)
        self._column = column = set_properties(QVBoxLayout(body), spacing=0)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._table, 1)
        column.addWidget(self._reason)
        self._reason.hide()
        add_toolbar_layout(self, (self._title, self._add_button, self._remove_button), body, expand_index=0)
        self.edit_action = QAction("Edit &Qualifiers", self)
        self.edit_action.setShortcut(QKeySequence("Ctrl+Return"))

        self.edit_action.triggered.connect(lambda: self._focus_value("gene"))
        self._table.itemChanged.connect(self._commit_item)
        self._table.editor_closed.connect(self._handle_editor_closed)
        self._add_button.clicked.connect(self._add_row)
        self._remove_button.clicked.connect(self._remove_row)
        session.selection_changed.connect(self._update_enabled)
        self._update_enabled()

    def refresh(self) -> None:
        table, selection, old = self._table, self.session.selection, self._selection
        selection = selection if selection and selection.feature else None
        feature = selection.feature if selection else None
        self._title.setText(f"{feature.kind} {feature.label[:100]}" if feature else "No feature")
        is_same_feature = _is_same_feature(selection, old)
        if selection == old or (is_same_feature and table.is_editing):  # A finished edit must not interrupt typing.
            return
        row, column = table.currentRow(), table.currentColumn()
        name = table.qualifiers[row][0] if row >= 0 else ""
        table.setCurrentCell(-1, -1)  # Commits an open cell editor to the previous feature.
        self._selection, self._next_step = selection, None
        if not is_same_feature:
            self._reason.hide()
        table.show_feature(feature, self.session.genome[feature.seqid].length if feature else 0)
        if table.hasFocus():
            names = [name for name, _ in table.qualifiers]
            table.setCurrentCell(names.index(name) if name in names and names.count(name) == 1 else row, column)

    def edit_value(self, name: str) -> None:
        """Open the cell editor on the selected feature's value for `name`."""
        self._table.edit_cell(self._focus_value(name), VALUE_COLUMN)

    def _focus_value(self, name: str) -> int:
        self.session.panel_requested.emit("Features")
        self.refresh()
        self._table.setFocus()
        names = [name for name, _ in self._table.qualifiers]
        row = names.index(name) if name in names else self._table.append_row((name, ""))
        self._table.setCurrentCell(row, VALUE_COLUMN)
        return row

    def _commit_item(self, item: QTableWidgetItem) -> None:
        row, column, text = item.row(), item.column(), item.text()
        old_name, old_value = self._table.qualifiers[row]
        if column == NAME_COLUMN:
            name, value = normalise_name(text), "" if is_flag(old_name) else old_value
        else:
            name, value = old_name, normalise_value(old_name, text)
        self._reason.hide()
        if name in LINK_KEYS:
            self._table.set_row(row, (old_name, old_value))
            self._show_refusal(f"{name} links the rows of a gene. Choose another name.")
        elif column == NAME_COLUMN and name and not value and not is_flag(name):
            self._table.set_row(row, (name, ""))
            self._next_step = partial(self._table.edit_cell, row, VALUE_COLUMN)
        else:
            self._submit_row(row, (name, "true" if is_flag(name) else value), (column, text))

    def _submit_row(self, row: int, qualifier: Qualifier, typed: tuple[int, str] | None = None) -> None:
        """Set `row` to `qualifier`; an empty name or value removes it. `typed` is the edited column and its text."""
        shown, previous = self._selection, self._table.qualifiers[row]
        # While the user keeps typing, the table lags behind the edits that have finished.
        selection = self.session.selection if _is_same_feature(self.session.selection, shown) else shown
        is_stored = selection and selection.feature and previous in selection.feature.qualifiers
        old, new = previous if all(previous) or is_stored else None, qualifier if all(qualifier) else None
        self._table.set_row(row, qualifier)
        if not (selection and (changed := new or old)) or old == new:
            return

        def handle_result(reason: str) -> None:
            if reason and self._selection is shown and self.session.selection == selection:
                self._table.set_row(row, previous)
                self._show_refusal(reason)
                if typed and self._table.hasFocus() and self._table.currentRow() == row:
                    self._table.edit_cell(row, *typed)
            elif reason:
                self.session.problem.emit(reason)

        function = partial(replace_qualifier, old=old, new=new)
        undo_text = f"{'edit' if new else 'remove'} {changed[0]}"
        EditRequest(self.session, undo_text, selection, function).submit(handle_result)

    def _show_refusal(self, reason: str) -> None:
        set_properties(self._reason, text=reason, styleSheet=f"color: {get_theme().missed}", visible=True)
        self._column.activate()  # The table shrinks now, so that it can scroll to the refused row.

    def _handle_editor_closed(self) -> None:
        next_step, self._next_step = self._next_step, None
        if next_step and self._table.hasFocus():
            next_step()
        self.refresh()

    def _add_row(self) -> None:
        self.refresh()
        self._table.edit_cell(self._table.append_row(("", "")), NAME_COLUMN)

    def _remove_row(self) -> None:
        if (row := self._table.currentRow()) >= 0 and self._table.qualifiers[row][0] not in LINK_KEYS:
            self._submit_row(row, (self._table.qualifiers[row][0], ""))

    def _update_enabled(self) -> None:
        selection = self.session.selection
        for control in (self._add_button, self._remove_button, self.edit_action):
            control.setEnabled(bool(selection and selection.feature))


def _is_same_feature(first: Selection | None, second: Selection | None) -> bool:
    """Whether the two differ at most in their qualifiers."""
    if not (first and first.feature and second and second.feature):
        return False
    return (first.track_id, first.locus, first.feature.kind, first.feature.pieces, first.feature.get("ID")) == (
        second.track_id, second.locus, second.feature.kind, second.feature.pieces, second.feature.get("ID")
    )  # fmt: skip
