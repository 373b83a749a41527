"""Lists and edits the project's bookmarks, which are named loci."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QTableWidgetItem

from guiapp.project.project import Bookmark
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.context_entry import Target, set_context_entry
from guiapp.ui.widgets.controls import add_toolbar_layout, make_button, make_status_label
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.widgets.tables import EditableTable, configure_table


class BookmarksPanel(Panel):
    title = "Bookmarks"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._bookmarks: tuple[Bookmark, ...] | None = None
        self._add_action = set_properties(QAction("Add Book&mark", self), shortcut=QKeySequence("Ctrl+D"))
        add_button = make_button("Add", "add_bookmark", "Bookmark the selection, or else the view (Ctrl+D).")
        remove_button = make_button("Remove", "remove_bookmark", "Remove the selected bookmark.")
        hint = make_status_label("bookmark_hint")
        hint.setText("Click to go there; double-click a name to change it.")
        self.table = set_properties(EditableTable(0, 2), horizontalHeaderLabels=["Name", "Locus"])
        configure_table(self.table, "bookmark_table")
        self.table.setColumnWidth(0, 280)
        add_toolbar_layout(self, [add_button, remove_button, hint], self.table)
        self._add_action.triggered.connect(self._add_bookmark)
        add_button.clicked.connect(self._add_bookmark)
        remove_button.clicked.connect(self._remove_bookmark)
        self.table.itemSelectionChanged.connect(self._go_to_bookmark)
        self.table.cellClicked.connect(self._go_to_bookmark)
        self.table.itemChanged.connect(self._rename_bookmark)
        self.refresh_on_signals(session.project_changed)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"View": [self._add_action]}

    def get_selection_actions(self) -> list[QAction]:
        return [set_context_entry(self._add_action, Target.RANGE | Target.FEATURE, "Book&mark {}")]

    def refresh(self) -> None:
        if (bookmarks := self.session.project.bookmarks) == self._bookmarks:
            return
        self._bookmarks = bookmarks
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(bookmarks))
            for row, bookmark in enumerate(bookmarks):
                item = QTableWidgetItem(bookmark.locus.format(self.session.genome[bookmark.locus.seqid]))
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                self.table.setItem(row, 0, QTableWidgetItem(bookmark.name))
                self.table.setItem(row, 1, item)

    def _replace_row(self, row: int, replacements: list[Bookmark], undo_text: str) -> None:
        project = self.session.project
        bookmarks = (*project.bookmarks[:row], *replacements, *project.bookmarks[row + 1 :])
        self.session.change(replace(project, bookmarks=bookmarks), undo_text)

    def _add_bookmark(self) -> None:
        session, selection = self.session, self.session.selection
        if not session.is_open:
            return
        locus, count = session.view.locus, len(session.project.bookmarks)
        if selection and selection.locus.seqid == locus.seqid:
            is_in_view = selection.locus.start < locus.end and selection.locus.end > locus.start
            locus = selection.locus if is_in_view else locus
        name = selection.feature.label if selection and selection.feature and locus == selection.locus else ""
        bookmark = Bookmark(name or f"Bookmark {count + 1}", locus)
        self._replace_row(count, [bookmark], "add bookmark")
        session.notice.emit(f"Added {bookmark.name} to the bookmarks")

    def _remove_bookmark(self) -> None:
        if self.table.selectedItems():
            self._replace_row(self.table.currentRow(), [], "remove bookmark")

    def _rename_bookmark(self, item: QTableWidgetItem) -> None:
        bookmark = replace(self.session.project.bookmarks[item.row()], name=item.text().strip())
        self._replace_row(item.row(), [bookmark], "rename bookmark")

    def _go_to_bookmark(self) -> None:
        bookmarks, items = self.session.project.bookmarks, self.table.selectedItems()
        if items and items[0].row() < len(bookmarks):
            locus = bookmarks[items[0].row()].locus
            self.session.go_to(locus, margin=0.25 if locus.strand else 0)
