"""The toolbar's buttons that choose the workspace and the strand."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from guiapp.ui.state.session import Session, Workspace
from guiapp.ui.widgets.controls import make_button
from guiapp.ui.widgets.panel import set_properties

WORKSPACE_KEY, FLIP_KEY = "F6", "Ctrl+R"
_WORKSPACE_HELP: dict[Workspace, str] = {
    "tune": "Large curves and segments, with the sliders and the accuracy.",
    "annotate": "Large features and frames, with the feature table and the gene's explanation.",
}


class WorkspaceSwitch(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("workspaces")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._session, self._buttons = session, dict[Workspace, QToolButton]()
        row = set_properties(QHBoxLayout(self), spacing=0)
        row.setContentsMargins(1, 1, 1, 1)
        for workspace, help in _WORKSPACE_HELP.items():
            button = _make_toggle(workspace.capitalize(), f"{workspace}_workspace", f"{help} Key: {WORKSPACE_KEY}")
            button.setAutoExclusive(True)
            button.clicked.connect(partial(session.set_workspace, workspace))
            row.addWidget(button)
            self._buttons[workspace] = button
        session.workspace_changed.connect(self._show_workspace)
        self._show_workspace()

    def _show_workspace(self) -> None:
        self._buttons[self._session.workspace].setChecked(True)


def make_flip_button(session: Session) -> QToolButton:
    button = _make_toggle("Flip", "flip_view", f"Show the minus strand from left to right. Key: {FLIP_KEY}")
    button.setChecked(session.view.is_flipped)
    button.clicked.connect(session.view.flip)
    session.view.flipped.connect(button.setChecked)
    return button


def _make_toggle(text: str, name: str, help: str) -> QToolButton:
    return set_properties(make_button(text, name, help), checkable=True, focusPolicy=Qt.FocusPolicy.TabFocus)
