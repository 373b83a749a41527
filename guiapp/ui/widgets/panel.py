"""The base class of the tabs beside and below the tracks, and small widget helpers."""

import html
from typing import ClassVar, Literal

from PySide6.QtCore import QObject, Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from guiapp.ui.state.session import Session


class Panel(QWidget):
    """Keep `__init__` cheap: every panel is built at launch, and most are never shown."""

    title: ClassVar[str]
    # A "detail" panel describes the selection. It is a bottom panel that Annotate shows beside the others.
    dock_area: ClassVar[Literal["side", "bottom", "detail"]] = "bottom"
    height_requested = Signal(int)  # In pixels. A bottom panel emits it when the user adds content.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self._refresh_if_shown)

    def refresh_on_signals(self, *signals: SignalInstance) -> None:
        """Call `refresh` after any of `signals`: once per burst, and only when the panel is visible."""
        for signal in signals:
            signal.connect(self.invalidate)

    def invalidate(self) -> None:
        self._stale = True
        if self.isVisible():
            self._refresh_timer.start()

    def refresh(self) -> None:
        """Show the session's current state. Called only while a genome is open."""

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        """Return the actions to add to the window's menus, by menu title."""
        return {}

    def get_selection_actions(self) -> list[QAction]:
        """Return the actions for the context menu of a selection."""
        return []

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_timer.start()

    def _refresh_if_shown(self) -> None:
        if self._stale and self.isVisible() and self.session.is_open:
            self._stale = False
            self.refresh()


def make_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Create a label that never interprets `text` as HTML. `role` names a style of the theme."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def format_tooltip(text: str) -> str:
    """Return `text` as a tooltip that wraps and shows markup literally."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def set_properties[Target: QObject](target: Target, **properties: object) -> Target:
    """Set Qt properties and return `target`. The type stubs of constructors omit inherited properties."""
    for name, value in properties.items():
        getattr(target, f"set{name[0].upper()}{name[1:]}")(value)
    return target
