"""Shows a track's scores as a grid of captioned numbers."""

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties
from guiapp.ui.widgets.theme import get_font

# The title and the tooltip of each score, by its key.
_BASE_SCORES = {
    "accuracy": ("Accuracy", "The mean of sensitivity and specificity by base. Calling everything earns 50."),
    "sensitivity": ("Sn", "Sensitivity: the percentage of coding bases that are called."),
    "specificity": ("Sp", "Specificity: the percentage of noncoding bases that are not called."),
    "precision": ("Precision", "The percentage of called bases that are coding."),
    "mcc": ("MCC", "Matthews' correlation by base: 0 for guessing, 1 for no error."),
    "border_accuracy": ("Boundaries", "100(1-D): how near the track's boundaries are to the reference's."),
}
_BASE_F1 = "Base F1", "The harmonic mean of sensitivity and precision by base. Tune uses it where genes are far apart."
_GENE_SCORES = {
    "stop_f1": ("Stop F1", "Harmonic mean of recall and precision for genes with the right strand and stop."),
    "exact_f1": ("Exact F1", "Genes with the start and every exon right too."),
    "exon_f1": ("Exon F1", "Coding exons with both ends right."),
}
_CALL_RATES = {
    "called": ("Called", "The percentage of windows above the threshold."),
    "called_when_shuffled": ("When shuffled", "The same with the bases shuffled, which leaves no genes."),
    "false_discovery_rate": ("False discoveries", "At most this percentage of the called windows is chance."),
}
_MIN_COLUMN_CHARACTERS = 7


class ScoreGrid(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = grid = set_properties(QGridLayout(self), spacing=0)
        grid.setContentsMargins(0, 0, 0, 0)
        self._cells: dict[str, tuple[QLabel, QLabel, QLabel]] = {}
        for row, scores in enumerate((_BASE_SCORES, _GENE_SCORES, _CALL_RATES)):
            span = len(_BASE_SCORES) // len(scores)
            for column, (name, (title, help)) in enumerate(scores.items()):
                self._add_cell(name, title, help, row, column * span, span)
        self._add_cell("base_f1", *_BASE_F1, row=0, column=len(_BASE_SCORES) - 1, span=1)  # In place of Boundaries.
        for column, (title, _) in enumerate(_BASE_SCORES.values()):
            grid.setColumnStretch(column, max(len(title), _MIN_COLUMN_CHARACTERS))

    def show_scores(self, scores: Mapping[str, float], pinned_scores: Mapping[str, float]) -> None:
        for name, (number, caption, change) in self._cells.items():
            value, unit = scores.get(name, math.nan), "%" if name in _CALL_RATES else ""
            digits = 2 if name == "mcc" else 1
            is_valid = math.isfinite(value) and (name != "border_accuracy" or value >= 0)
            number.setText(f"{value:.{digits}f}{unit}" if is_valid else "\u2013")
            number.setVisible(name in scores)
            caption.setVisible(name in scores)
            pinned_value = pinned_scores.get(name, math.nan)
            is_comparable = name != "border_accuracy" or min(value, pinned_value) >= 0
            change.setText(_format_change(value - pinned_value if is_comparable else math.nan, digits))
            change.setVisible(name in scores and bool(pinned_scores))

    def _add_cell(self, name: str, title: str, help: str, row: int, column: int, span: int) -> None:
        number, caption, change = self._cells[name] = make_label(), make_label(title, "muted"), make_label()
        set_properties(number, objectName=name, accessibleName=title, font=get_font(15, bold=True))
        caption.setFont(get_font(10))
        set_properties(change, objectName=f"{name}_change", font=get_font(11))
        change.setAccessibleName(f"{title}, change from pinned")
        for line, label in enumerate((number, caption, change)):
            set_properties(label, toolTip=format_tooltip(help), visible=False)
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._grid.addWidget(label, 3 * row + line, column, 1, span)
        change.setToolTip(format_tooltip("The change from the pinned settings."))


def _format_change(change: float, digits: int) -> str:
    if not math.isfinite(change):
        return "\u2013"
    return f"{change:+.{digits}f}".replace("-", "\u2212") if round(change, digits) else "\u00b10"
