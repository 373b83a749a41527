"""Shows the threshold that each decision rule selects, beside the upper bound for any rule."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QPushButton, QWidget

from guiapp.evaluation.separation import RULES
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import set_accessible_text
from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties

_OBJECTIVES = {
    "ml": "the mean of sensitivity and specificity",
    "map": "the fraction of correct calls, given the coding prior",
    "minimax": "the worse of sensitivity and specificity",
}
_COLUMNS = {
    "threshold": ("p", "The threshold that the rule picks."),
    "sensitivity": ("Sn", "The percentage of coding windows above it."),
    "specificity": ("Sp", "The percentage of noncoding windows below it."),
    "reached": ("Aim", "What the rule maximises, in percent."),
    "bound": ("Bound", "The most that any rule, threshold or not, can reach from this measure and window."),
}
_PRIOR_HELP = "The coding percentage that MAP expects. Higher priors call more."


class RuleTable(QWidget):
    prior_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._results: dict[str, dict[str, float]] = {}
        self._heading = make_label(role="heading")
        self._buttons = {rule: QPushButton(title) for rule, title in RULES.items()}
        self._cells = {(rule, column): make_label() for rule in RULES for column in _COLUMNS}
        self._prior_box = QDoubleSpinBox(maximum=99.9, decimals=1, prefix="Prior ", suffix="%")
        set_accessible_text(self._prior_box, "coding_prior", _PRIOR_HELP)
        self._prior_box.setSpecialValueText("Prior as annotated")
        self._prior_box.valueChanged.connect(self.prior_changed)
        grid = set_properties(QGridLayout(self), verticalSpacing=3)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self._heading, 0, 0, 1, len(_COLUMNS) + 1)
        for index, (column, (title, help)) in enumerate(_COLUMNS.items(), 1):
            grid.setColumnMinimumWidth(index, 50 if column == "threshold" else 32)
            cells = make_label(title, "muted"), *(self._cells[rule, column] for rule in RULES)
            for row, cell in enumerate(cells, 1):
                cell.setToolTip(format_tooltip(help))
                grid.addWidget(cell, row, index, Qt.AlignmentFlag.AlignRight)
        for row, (rule, button) in enumerate(self._buttons.items(), 2):
            set_accessible_text(button, f"rule_{rule}", f"Set the threshold to maximise {_OBJECTIVES[rule]}.")
            button.clicked.connect(partial(self._apply_rule, rule))
            grid.addWidget(button, row, 0)
        grid.addWidget(self._prior_box, 1, 0)
        grid.setRowStretch(len(RULES) + 2, 1)
        self.show_rules({})

    @property
    def prior(self) -> float | None:
        return self._prior_box.value() / 100 or None

    def show_rules(self, results: dict[str, dict[str, float]], description: str = "") -> None:
        self._results = results
        self._heading.setText(f"Decision rules for {description}" if results else "Decision rules")
        for (rule, column), cell in self._cells.items():
            format_spec = ".3g" if column == "threshold" else ".1f"
            cell.setText(format(results[rule][column], format_spec) if results else "\u2013")
        for button in self._buttons.values():
            button.setEnabled(bool(results))

    def _apply_rule(self, rule: str) -> None:
        self._session.set_values({"threshold": self._results[rule]["threshold"]}, f"apply {RULES[rule]}")
