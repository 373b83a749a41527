"""Saves the shared parameters, except the inputs of one genome, as a preset, and restores them from one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMenu, QMessageBox, QPushButton

from guiapp.plugins.registry import get_registry
from guiapp.project.storage.presets import delete_preset, get_preset_path, list_preset_names, load_preset, save_preset
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import escape_mnemonics, set_accessible_text
from guiapp.ui.widgets.file_dialogs import check_output_path
from guiapp.ui.widgets.panel import set_properties


class PresetsButton(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__("Presets")
        help = "Save the sliders under a name, or set them from one. Commands take it as --preset."
        set_accessible_text(self, "presets", help)
        self._session, self._menu = session, QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.setMenu(self._menu)

    def _fill_menu(self) -> None:
        menu, titles = self._menu, {name: escape_mnemonics(name) for name in list_preset_names()}
        menu.clear()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.addAction("Defaults", partial(self._apply_preset, None))
        for name, title in titles.items():
            menu.addAction(title, partial(self._run_action, self._apply_preset, name))
        menu.addSeparator()
        menu.addAction("Save As…", self._prompt_for_name)
        menu.addAction("Export to a File…", partial(self._prompt_for_path, True))
        menu.addAction("Import from a File…", partial(self._prompt_for_path, False))
        delete_menu = set_properties(menu.addMenu("Delete"), enabled=bool(titles))
        for name, title in titles.items():
            delete_menu.addAction(title, partial(self._confirm_action, "Delete", delete_preset, name))

    def _apply_preset(self, source: str | Path | None) -> None:
        """Parameters that the preset omits return to their defaults. Inputs, such as evidence files, are kept."""
        parameters, project = get_registry().parameters, self._session.project
        stored = load_preset(source) if source else {}
        values = get_registry().check_settings({name: stored[name] for name in stored if name in parameters})
        inputs = {name: value for name, value in project.settings.items() if parameters[name].is_input}
        changes = {name: value for name, value in values.items() if value != parameters[name].default}
        self._session.change(replace(project, settings=inputs).with_settings(changes), "apply preset")

    def _save_preset(self, target: str | Path) -> None:
        if isinstance(target, Path):
            check_output_path(self._session, target, "preset")
        names = [name for name, parameter in get_registry().parameters.items() if not parameter.is_input]
        path = save_preset(target, {name: self._session.get_value(name) for name in names})
        self._session.notice.emit(f"Saved the preset {path.stem if isinstance(target, Path) else target}.")

    def _save_named_preset(self, name: str) -> None:
        if get_preset_path(name).exists():
            self._confirm_action("Replace", self._save_preset, name)
        else:
            self._save_preset(name)

    def _prompt_for_name(self) -> None:
        dialog = set_properties(QInputDialog(self), windowTitle="Save Preset", labelText="Name")
        dialog.setTextValue(self._session.genome.name)
        dialog.textValueSelected.connect(partial(self._run_action, self._save_named_preset))
        _open_dialog(dialog)

    def _prompt_for_path(self, is_export: bool) -> None:
        title = "Export Preset" if is_export else "Import Preset"
        mode = QFileDialog.AcceptMode.AcceptSave if is_export else QFileDialog.AcceptMode.AcceptOpen
        action = self._save_preset if is_export else self._apply_preset
        dialog = set_properties(QFileDialog(self, title, filter="Presets (*.json)"), defaultSuffix="json")
        dialog.setAcceptMode(mode)
        dialog.fileSelected.connect(lambda path: self._run_action(action, Path(path)))
        _open_dialog(dialog)

    def _confirm_action(self, verb: str, action: Callable[[str], None], name: str) -> None:
        buttons = QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel
        box = QMessageBox(QMessageBox.Icon.Question, "Presets", f"{verb} the preset {name}?", buttons, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.accepted.connect(partial(self._run_action, action, name))
        _open_dialog(box)

    def _run_action(self, action: Callable[..., None], preset: str | Path) -> None:
        """Call `action` with `preset`, and show any InputError to the user."""
        with self._session.report_input_errors():
            action(preset)


def _open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
