"""Pins the present settings as a reference for the next, and returns to them."""

from dataclasses import replace

from PySide6.QtWidgets import QMenu, QPushButton

from guiapp.project.pinning import pin_settings, restore_pinned_settings
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import make_action, set_accessible_text

_HELP = "Keep the present curves and regions drawn in grey, and show how the scores change from theirs."


class PinButton(QPushButton):
    """A click pins. While settings are pinned, it opens a menu of `pin_actions` instead."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        set_accessible_text(self, "pin", _HELP)
        self._session, self._menu = session, QMenu(self)
        self.pin_actions = [
            make_action(self, "Pin Settings", _HELP, self._pin, "Ctrl+Shift+P"),
            make_action(self, "Go Back to Pinned Settings", "Set the sliders to the pinned values.", self._restore),
            make_action(self, "Unpin Settings", "Remove the pinned curves, regions and scores.", self._unpin),
        ]
        self._menu.addActions(self.pin_actions)
        self.clicked.connect(self._pin)
        session.project_changed.connect(self._update_state)
        self._update_state()

    def _update_state(self) -> None:
        project, (pin, restore, unpin) = self._session.project, self.pin_actions
        is_pinned = project.pin is not None
        pin.setEnabled(self._session.is_open)
        restore.setEnabled(is_pinned)
        unpin.setEnabled(is_pinned)
        self.setText("Pinned" if is_pinned else "Pin")
        if is_pinned != (self.menu() is not None):
            self.setMenu(self._menu if is_pinned else None)  # type: ignore[arg-type]

    def _pin(self) -> None:
        self._session.change(pin_settings(self._session.project), "pin settings")
        self._session.notice.emit("Pinned. Move a slider to compare with these settings.")

    def _restore(self) -> None:
        self._session.change(restore_pinned_settings(self._session.project), "go back to pinned settings")

    def _unpin(self) -> None:
        self._session.change(replace(self._session.project, pin=None), "unpin settings")
