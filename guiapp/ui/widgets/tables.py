"""Table models and views that format only the visible rows, so cost is independent of the row count."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QTableView,
    QTableWidget,
    QWidget,
)

from guiapp.genome.columns import compute_offsets
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.genome.search.hits import Hits
from guiapp.ui.state.session import Selection
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme

type ModelIndex = QModelIndex | QPersistentModelIndex
STRAND_SYMBOLS = " +\u2212"  # Indexed by strand: 0, 1 or -1.
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_MAX_CACHED_ROWS = 500
_SAMPLE_ROW_COUNT = 20  # This many leading rows, and as many evenly spaced ones, set the column widths.
_MIN_FITTED_WIDTH, _CELL_PADDING = 76, 18  # In pixels.
_CLIPBOARD_KEYS = QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste


def format_range(locus: Locus, genome: Genome) -> str:
    """Format `locus` without the name of its sequence."""
    return locus.format(genome[locus.seqid]).rpartition(":")[2]


def format_locus(locus: Locus, genome: Genome) -> str:
    """Format `locus`, with the name of its sequence only if `genome` has several."""
    return locus.format(genome[locus.seqid]) if len(genome.sequences) > 1 else format_range(locus, genome)


class RowModel(QAbstractTableModel):
    columns: ClassVar[dict[str, int]]  # Maximum widths in pixels, by column title.
    numeric_columns: ClassVar[tuple[str, ...]] = "Length", "Score", "Features"  # They are aligned to the right.

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.count = 0
        self._cell_cache: dict[int, Sequence[str]] = {}

    def get_cells(self, row: int) -> Sequence[str]:
        raise NotImplementedError

    def reset_rows(self, count: int) -> None:
        self.beginResetModel()
        self.count, self._cell_cache = count, {}
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: ModelIndex = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        is_text = role == _Role.DisplayRole
        return list(self.columns)[section] if is_text else self._get_alignment(section, role)

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return self._get_alignment(index.column(), role)
        if (row := index.row()) not in self._cell_cache:
            if len(self._cell_cache) > _MAX_CACHED_ROWS:
                self._cell_cache.clear()
            self._cell_cache[row] = self.get_cells(row)
        text = self._cell_cache[row][index.column()][:500]
        return text if role == _Role.DisplayRole else format_tooltip(text) if len(text) > 20 else None

    def _get_alignment(self, column: int, role: int) -> Any:
        if role == _Role.TextAlignmentRole and list(self.columns)[column] in self.numeric_columns:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None


class FeatureRowModel(RowModel):
    columns: ClassVar = {
        "Name": 100, "Kind": 120, "Product": 220, "Locus": 220, "Strand": 56, "Length": 64, "Score": 50
    }  # fmt: skip

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.groups: list[Hits] = []
        self._genome, self._offsets = Genome("", {}), compute_offsets([])

    def show(self, genome: Genome, groups: list[Hits]) -> None:
        self._genome, self.groups = genome, groups
        self._offsets = compute_offsets([len(hits.rows) for hits in groups])
        self.reset_rows(int(self._offsets[-1]))

    def get_selection(self, row: int) -> Selection:
        track_id, feature = self.get_entry(row)
        return Selection(get_feature_locus(feature), feature if track_id else None, track_id)

    def get_hits(self, row: int) -> Hits:
        return self.groups[self._find_group(row)]

    def get_entry(self, row: int) -> tuple[str, Feature]:
        group = self._find_group(row)
        hits = self.groups[group]
        return hits.track_id, hits.features[int(hits.rows[row - self._offsets[group]])]

    def find_row(self, selection: Selection | None) -> int:
        """Return the row of `selection`, or -1 if it is not listed."""
        for hits, offset in zip(self.groups, self._offsets.tolist(), strict=False):
            if selection and hits.track_id == selection.track_id:
                rows = hits.features.find_rows_by_start(selection.locus.seqid, selection.locus.start)
                candidates = np.flatnonzero((hits.rows >= rows.start) & (hits.rows < rows.stop)) + offset
                for row in candidates.tolist():
                    if self.get_selection(row) == selection:
                        return row
        return -1

    def get_cells(self, row: int) -> Sequence[str]:
        feature = self.get_entry(row)[1]
        return (
            feature.label,
            feature.kind,
            feature.get("product"),
            format_locus(get_feature_locus(feature), self._genome),
            STRAND_SYMBOLS[feature.strand],
            f"{feature.size:,}",
            "" if feature.score is None else f"{feature.score:.4g}",
        )

    def _find_group(self, row: int) -> int:
        return int(self._offsets.searchsorted(row, "right")) - 1


class RowTableView(QTableView):
    row_selected = Signal(int)  # Emitted for user actions only, never by `show_row`.
    sort_changed = Signal()

    def __init__(self, model: RowModel, name: str, sortable: bool = False) -> None:
        super().__init__()
        self.rows, self._is_syncing = model, False
        self.placeholder = ""
        self.setModel(model)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        configure_table(self, name)
        self._fitted_widths = [self.columnWidth(column) for column in range(len(model.columns))]
        self._fit_columns()
        model.modelReset.connect(self._fit_columns)
        header = self.horizontalHeader()
        set_properties(header, sortIndicatorShown=sortable, sortIndicatorClearable=True, sectionsClickable=sortable)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self.sort_changed)
        self.selectionModel().selectionChanged.connect(self._emit_selected_row)
        self.activated.connect(self._emit_selected_row)

    @property
    def row(self) -> int:
        return next((selected.top() for selected in self.selectionModel().selection().toList()), -1)

    @property
    def sort_order(self) -> tuple[str, bool]:
        """The title of the sort column ("" if unsorted), and whether the order is descending."""
        header = self.horizontalHeader()
        column = [*self.rows.columns, ""][header.sortIndicatorSection()]
        return column, bool(column) and header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

    def set_placeholder(self, text: str) -> None:
        """Show `text` while the table has no rows."""
        self.placeholder = text
        self.setAccessibleDescription(text)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(get_theme().muted))
                box = self.viewport().rect().adjusted(16, 0, -16, 0)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder)

    def show_row(self, row: int) -> None:
        self._is_syncing = True
        if row < 0:
            self.clearSelection()
        elif row != self.row:
            self.select_row(row)
        self._is_syncing = False

    def select_row(self, row: int) -> None:
        """Select only `row` and scroll to it. Qt's `selectRow` would extend the selection while Shift is down."""
        selection_model = self.selectionModel()
        flags = selection_model.SelectionFlag.ClearAndSelect | selection_model.SelectionFlag.Rows
        self.updateGeometries()  # After a reset, the scroll bar still has the range of the previous rows.
        selection_model.setCurrentIndex(self.rows.index(row, 0), flags)
        self.scrollTo(self.currentIndex())

    def _fit_columns(self) -> None:
        """Narrow each column to a sample of its cells, unless the user has resized it."""
        model, metrics = self.rows, self.fontMetrics()
        sample_size = min(model.count, _SAMPLE_ROW_COUNT)
        rows = {*range(sample_size), *np.linspace(0, model.count - 1, sample_size, dtype=int).tolist()}
        columns = zip(model.columns, *map(model.get_cells, rows), strict=True)
        for column, (texts, max_width) in enumerate(zip(columns, model.columns.values(), strict=True)):
            text_width = metrics.horizontalAdvance(max(texts, key=len)[:100]) + _CELL_PADDING
            width = min(max(text_width, _MIN_FITTED_WIDTH), max_width)
            if self.columnWidth(column) == self._fitted_widths[column] or self.isColumnHidden(column):
                self.setColumnWidth(column, width)
                self._fitted_widths[column] = width

    def _emit_selected_row(self) -> None:
        if not self._is_syncing and self.row >= 0:
            self.row_selected.emit(self.row)


class CellDelegate(QStyledItemDelegate):
    """Commits on Enter at once. Qt queues the commit, so a job's result could close the editor before it."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_enter = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.type() == QEvent.Type.KeyPress and isinstance(watched, QLineEdit):
            self.commit_editor(watched)
            return True
        return super().eventFilter(watched, event)

    def commit_editor(self, line_edit: QLineEdit) -> None:
        """Do nothing if the table has closed `line_edit`, or is closing it."""
        table = self.parent()
        if isinstance(table, QTableView) and table.indexWidget(table.currentIndex()) is line_edit:
            self.commitData.emit(line_edit)
            self.closeEditor.emit(line_edit, QStyledItemDelegate.EndEditHint.NoHint)


class EditableTable(QTableWidget):
    """Typing or pasting starts an edit and Ctrl+C copies the cell, overriding the window's shortcuts."""

    def __init__(self, row_count: int, column_count: int) -> None:
        super().__init__(row_count, column_count)
        self.setItemDelegate(CellDelegate(self))

    def event(self, event: QEvent) -> bool:
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut and isinstance(event, QKeyEvent) and any(map(event.matches, _CLIPBOARD_KEYS)):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Paste):
            super().keyPressEvent(event)
        elif (item := self.currentItem()) and item.flags() & Qt.ItemFlag.ItemIsEditable:
            self.editItem(item)
            if isinstance(editor := self.indexWidget(self.currentIndex()), QLineEdit):
                editor.paste()


def commit_pending_edits(window: QWidget) -> None:
    """Commit the text being typed in a table cell or a spin box, as Enter would."""
    for table in window.findChildren(EditableTable):
        if table.state() == QTableWidget.State.EditingState:
            table.commitData(table.indexWidget(table.currentIndex()))
    if isinstance(box := window.focusWidget(), QAbstractSpinBox):
        box.interpretText()


def configure_table(table: QTableView, name: str) -> None:
    set_properties(
        table, objectName=name, accessibleName=name.replace("_", " "), tabKeyNavigation=False, wordWrap=False
    )
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    set_properties(table.verticalHeader(), visible=False, minimumSectionSize=22, defaultSectionSize=22)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    set_properties(table.horizontalHeader(), stretchLastSection=True, highlightSections=False)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
