"""Recent files and unsaved work, for the File menu and the welcome page."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QMenu

from guiapp.project.storage.preferences import list_recent_files
from guiapp.ui.persistence.autosave import AutosaveController, list_abandoned_work
from guiapp.ui.widgets.controls import escape_mnemonics
from guiapp.ui.widgets.panel import format_tooltip


class MenuEntry(NamedTuple):
    text: str
    tooltip: str
    open: Callable[[], None]


def list_recent_entries(autosave: AutosaveController) -> list[MenuEntry]:
    """Return an entry for each group of files that were open together, newest first."""
    groups, entries = list_recent_files(), []
    names = [paths[0].name for paths in groups]
    for name, paths in zip(names, groups, strict=True):
        count = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        directory = f" in {paths[0].parent.name}" if names.count(name) > 1 else ""
        tooltip = "\n".join(map(str, paths))
        entries.append(MenuEntry(name + count + directory, tooltip, partial(autosave.loader.open, paths)))
    return entries


def iter_unsaved_entries(autosave: AutosaveController) -> Iterator[MenuEntry]:
    for work in list_abandoned_work():
        tooltip = "Sliders and tracks" if work.is_minor else "Unsaved work"
        yield MenuEntry(work.label, tooltip, partial(autosave.loader.open, [work.path]))


def fill_menu(menu: QMenu, get_entries: Callable[[], Iterable[MenuEntry]]) -> None:
    menu.clear()
    menu.setToolTipsVisible(True)
    for entry in get_entries():
        menu.addAction(escape_mnemonics(entry.text), entry.open).setToolTip(format_tooltip(entry.tooltip))
    if menu.isEmpty():
        menu.addAction("None").setEnabled(False)
