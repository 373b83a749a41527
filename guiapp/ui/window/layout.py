"""Stores and restores the window geometry, the workspace, the panel layouts and the theme."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QMainWindow

from guiapp.project.storage.preferences import get_preference, save_preferences
from guiapp.ui.state.session import WORKSPACES, Workspace
from guiapp.ui.widgets.theme import set_theme, theme_manager

type _Pixels = Annotated[int, msgspec.Meta(ge=0, lt=100_000)]


class PanelLayout(msgspec.Struct, frozen=True):
    """The panels of one workspace. A size of 0 or an empty list selects the default."""

    titles: list[str]  # Of the current tabs.
    is_side_hidden: bool = False
    is_side_folded: bool = False
    is_bottom_folded: bool = False
    side_width: _Pixels = 0
    bottom_height: _Pixels = 0
    side_split: list[_Pixels] = msgspec.field(default_factory=list)
    bottom_split: list[_Pixels] = msgspec.field(default_factory=list)


def set_preferred_theme(name: str) -> None:
    set_theme(name)
    save_preferences(theme=name)


def restore_theme() -> None:
    if not theme_manager.chosen and (name := get_preference("theme", "system")) != "system":
        set_theme(name)


def restore_geometry(window: QMainWindow) -> bool:
    """Return whether a stored geometry was applied. Qt moves the window onto an existing screen."""
    return window.restoreGeometry(QByteArray.fromBase64(get_preference("geometry", "").encode(errors="replace")))


def store_geometry(window: QMainWindow) -> None:
    save_preferences(geometry=bytes(window.saveGeometry().toBase64().data()).decode())


def load_last_workspace() -> Workspace:
    name = get_preference("workspace", "")
    return next((workspace for workspace in WORKSPACES if workspace == name), "tune")


def load_panel_layouts() -> dict[Workspace, PanelLayout]:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(get_preference("layouts", dict[str, Any]()), dict[Workspace, PanelLayout])
    return {}


def store_panel_layouts(layouts: Mapping[Workspace, PanelLayout], last_workspace: Workspace) -> None:
    save_preferences(layouts=msgspec.to_builtins(layouts), workspace=last_workspace)
