"""The table of one feature's qualifiers, with completion from the INSDC feature table."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QLineEdit,
    QStyleOptionViewItem,
    QTableWidgetItem,
    QWidget,
)

from guiapp.editing.consistency import LINK_KEYS
from guiapp.editing.validation.conventions import TOLERATED_NAMES
from guiapp.formats.insdc.feature_keys import choose_feature_key
from guiapp.formats.insdc.qualifiers import get_legal_qualifiers, get_vocabulary, is_flag
from guiapp.formats.sequence_ontology import to_insdc_entry
from guiapp.genome.feature import Feature
from guiapp.project.qualifier_edits import Qualifier, to_insdc_name
from guiapp.ui.editing.edit_dialog import add_completer
from guiapp.ui.widgets.panel import format_tooltip
from guiapp.ui.widgets.tables import CellDelegate, EditableTable, ModelIndex, configure_table
from guiapp.ui.widgets.theme import get_theme, theme_manager

NAME_COLUMN, VALUE_COLUMN = range(2)
_SUGGESTED_NAMES = "gene", "product", "note"  # Listed even if the feature lacks them, where INSDC allows them.
_LEADING_NAMES = "gene", "product", "locus_tag", "note"  # The display order. Exports keep the file's order.
_UNMARKED_NAMES = TOLERATED_NAMES | {"", *LINK_KEYS, "Alias", "gbkey", "Is_circular"}
_MAX_ROWS = 2000


class QualifierTable(EditableTable):
    editor_closed = Signal()

    def __init__(self) -> None:
        super().__init__(0, 2)
        self.setHorizontalHeaderLabels(["Qualifier", "Value"])
        configure_table(self, "qualifiers")
        self.setSelectionBehavior(EditableTable.SelectionBehavior.SelectItems)
        self.setColumnWidth(NAME_COLUMN, 104)
        self.setColumnWidth(VALUE_COLUMN, 40)  # It stretches from there.
        self.setItemDelegate(delegate := _CompletingDelegate(self))
        delegate.closeEditor.connect(self.editor_closed, Qt.ConnectionType.QueuedConnection)
        theme_manager.changed.connect(self._restyle_rows)
        self.qualifiers: list[Qualifier] = []  # The last accepted content of each row. An empty value is a draft.
        self._feature: Feature | None = None
        self._legal_names = frozenset[str]()

    @property
    def is_editing(self) -> bool:
        return self.state() == EditableTable.State.EditingState

    def show_feature(self, feature: Feature | None, sequence_length: int) -> None:
        self._feature, self.qualifiers = feature, []
        self.setRowCount(0)
        if not feature:
            return
        self._legal_names = get_legal_qualifiers(choose_feature_key(to_insdc_entry(feature, sequence_length)[0])[0])
        qualifiers, present = list(feature.qualifiers[:_MAX_ROWS]), dict(feature.qualifiers)
        qualifiers += [(name, "") for name in _SUGGESTED_NAMES if name in self._legal_names and name not in present]
        for qualifier in qualifiers:
            self.append_row(qualifier)
        header = self.verticalHeader()
        ranks = {row: _LEADING_NAMES.index(name) for row, (name, _) in enumerate(qualifiers) if name in _LEADING_NAMES}
        for row in sorted(ranks, key=lambda row: -ranks[row]):
            header.moveSection(header.visualIndex(row), 0)

    def append_row(self, qualifier: Qualifier) -> int:
        self.insertRow(row := self.rowCount())
        self.qualifiers.append(qualifier)
        with QSignalBlocker(self):
            for column in (NAME_COLUMN, VALUE_COLUMN):
                self.setItem(row, column, QTableWidgetItem())
        self.set_row(row, qualifier)
        return row

    def set_row(self, row: int, qualifier: Qualifier) -> None:
        name, value = self.qualifiers[row] = qualifier
        name_item, value_item = self.item(row, NAME_COLUMN), self.item(row, VALUE_COLUMN)
        assert name_item and value_item and self._feature
        has_no_value = is_flag(name) and value == "true"
        is_listed = name in _UNMARKED_NAMES or to_insdc_name(self._feature, name) in self._legal_names
        warning = "" if is_listed else f"INSDC does not list {name} for {self._feature.kind}."
        theme = get_theme()
        with QSignalBlocker(self):
            name_style = name, warning or name, None if is_listed else theme.missed
            _style_item(name_item, *name_style, is_editable=name not in LINK_KEYS)
            if has_no_value:
                _style_item(value_item, "(no value)", "Remove this row to clear the flag.", theme.muted, False)
            else:
                tooltip = value[:1500] or "Double-click to fill in"
                _style_item(value_item, value, tooltip, None, is_editable=name not in LINK_KEYS)

    def edit_cell(self, row: int, column: int, text: str | None = None) -> None:
        """Open the cell's editor, with `text` instead of the cell's content if it is given."""
        self.setFocus()
        self.setCurrentCell(row, column)
        self.scrollTo(self.currentIndex())
        if (item := self.item(row, column)) and item.flags() & Qt.ItemFlag.ItemIsEditable:
            self.editItem(item)
        if isinstance(line_edit := self.indexWidget(self.currentIndex()), QLineEdit):
            if text is not None:
                line_edit.setText(text)
            elif not line_edit.text() and column == VALUE_COLUMN and (completer := line_edit.completer()):
                completer.complete()

    def list_completions(self, row: int, column: int) -> list[str]:
        if column == NAME_COLUMN:
            return sorted(self._legal_names, key=str.lower)
        return get_vocabulary(self.qualifiers[row][0])

    def _restyle_rows(self) -> None:
        for row, qualifier in enumerate(self.qualifiers):
            self.set_row(row, qualifier)


class _CompletingDelegate(CellDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        line_edit, table = super().createEditor(parent, option, index), self.parent()
        assert isinstance(line_edit, QLineEdit) and isinstance(table, QualifierTable)
        if terms := table.list_completions(index.row(), index.column()):
            popup = add_completer(line_edit, terms).popup()
            # The popup passes Enter to the editor without the delegate's event filter, and inserts its term later.
            commit = partial(self.commit_editor, line_edit)
            line_edit.returnPressed.connect(
                lambda: popup and popup.isVisible() and QTimer.singleShot(0, line_edit, commit)
            )
        return line_edit


def _style_item(item: QTableWidgetItem, text: str, tooltip: str, colour: str | None, is_editable: bool) -> None:
    """An item with a `colour` is also italic, so that the mark does not depend on colour vision."""
    font, editable = item.font(), Qt.ItemFlag.ItemIsEditable
    font.setItalic(colour is not None)
    item.setText(text)
    item.setFont(font)
    item.setToolTip(format_tooltip(tooltip))
    item.setData(Qt.ItemDataRole.ForegroundRole, QColor(colour) if colour else None)
    item.setFlags(item.flags() | editable if is_editable else item.flags() & ~editable)
