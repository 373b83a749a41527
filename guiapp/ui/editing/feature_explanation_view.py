"""The Gene panel's page for a feature that its analysis explains, such as a tRNA."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.ui.editing.score_bars import ScoreBars
from guiapp.ui.editing.structure_view import StructureView
from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties


def make_selectable_label(name: str, role: str = "", wrap: bool = False) -> QLabel:
    label = set_properties(make_label(role=role, wrap=wrap), objectName=name)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


class FeatureExplanationView(QWidget):
    def __init__(self, buttons: Iterable[QWidget]) -> None:
        super().__init__()
        self.heading = set_properties(
            make_selectable_label("feature_heading", wrap=True), styleSheet="font-weight: 600"
        )
        self.verdict = make_selectable_label("feature_verdict", wrap=True)
        self.details = make_selectable_label("feature_details", "muted", wrap=True)
        self.score_bars = set_properties(ScoreBars("Total log-odds"), objectName="feature_score_parts")
        self.structure_view = StructureView()
        row, column, top = QHBoxLayout(self), QVBoxLayout(), QHBoxLayout()
        row.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        top.addWidget(self.heading, 1)
        for button in buttons:
            top.addWidget(button)
        column.addLayout(top)
        column.addWidget(self.verdict)
        column.addWidget(self.details)
        column.addWidget(self.score_bars, 1)
        column.addStretch()
        row.addLayout(column, 3)
        row.addWidget(self.structure_view, 2)

    def show_explanation(self, explanation: FeatureExplanation, location_text: str, state_text: str) -> None:
        self.heading.setText(f"{explanation.heading} {location_text}".strip())
        verdict = explanation.verdict
        self.verdict.setText(
            f"{state_text} By the model: {verdict[:1].lower()}{verdict[1:]}" if state_text else verdict
        )
        self.details.setText(" \u00b7 ".join(f"{title}: {text}" for title, text in explanation.details.items()))
        self.details.setVisible(bool(explanation.details))
        for label in self.heading, self.details:  # A small panel clips them.
            label.setToolTip(format_tooltip(label.text()))
        self.score_bars.show_parts(explanation.score_parts)
        self.score_bars.setVisible(bool(explanation.score_parts))
        self.structure_view.show_structure(explanation.structure)
