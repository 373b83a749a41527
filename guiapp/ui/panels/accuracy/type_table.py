"""Shows recall and precision for each type of feature."""

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from guiapp.ui.widgets.panel import set_properties

_DIGITS_BY_COLUMN = {"annotated": 0, "predicted": 0, "recall": 1, "precision": 1}


class TypeTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(_DIGITS_BY_COLUMN) + 1)
        set_properties(self, objectName="type_scores", accessibleName="Accuracy by type", showGrid=False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setHorizontalHeaderLabels(["Type", *map(str.title, _DIGITS_BY_COLUMN)])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setStyleSheet("QHeaderView::section { padding: 3px 0; font-size: 11px }")
        self.verticalHeader().setDefaultSectionSize(22)
        self.verticalHeader().hide()

    def show_scores(self, scores_by_type: Mapping[str, Mapping[str, float]]) -> None:
        self.setRowCount(len(scores_by_type))
        for row, (name, scores) in enumerate(scores_by_type.items()):
            self.setItem(row, 0, QTableWidgetItem(name))
            for column, (key, digits) in enumerate(_DIGITS_BY_COLUMN.items(), 1):
                item = QTableWidgetItem(f"{scores[key]:,.{digits}f}" if math.isfinite(scores[key]) else "\u2013")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(row, column, item)
