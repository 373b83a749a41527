"""Lists the methods that tuning compared, best first."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from guiapp.evaluation.tuning import Tuning
from guiapp.ui.widgets.controls import set_accessible_text
from guiapp.ui.widgets.panel import set_properties
from guiapp.ui.widgets.theme import get_font

_HELP = "Each method's best score on the blocks that Tune searched. The note below gives the held-out score."
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class MethodTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        set_accessible_text(self, "tuned_methods", _HELP)
        set_properties(self, rootIsDecorated=False, columnCount=2, minimumHeight=70, font=get_font(11))
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)

    def show_tuning(self, tuning: Tuning) -> None:
        self.clear()
        self.setHeaderLabels(["Method", f"Search {tuning.aim}"])
        for title, score in tuning.methods.items():
            item = QTreeWidgetItem(self, [title, f"{score:.1f}"])
            item.setTextAlignment(1, _RIGHT)
            for column in range(2):
                item.setFont(column, get_font(11, bold=title == tuning.chosen))
