"""Prompts for output paths, and refuses those of open files."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from guiapp.project.storage.project_file import list_parameter_files
from guiapp.runtime.files import example_path
from guiapp.runtime.input_guard import PathLike, check_not_input, protect_inputs, register_input
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.state.session import Session


def prompt_output_path(
    parent: QWidget, title: str, stem: str, formats: dict[str, str], document_type: str = ""
) -> Path | None:
    """Prompt for an output path; None if cancelled. Raise InputError if the window has that file open.

    `formats` maps extensions to titles. The selected extension is appended to a name without one.
    """
    filters = {f"{name} (*.{extension})": extension for extension, name in formats.items()}
    dialog = QFileDialog(parent, title, acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(filters[text]))
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return None
    path = Path(dialog.selectedFiles()[0])
    if session := _find_session(parent):
        check_output_path(session, path, document_type)
    return path


def check_output_path(session: Session, path: PathLike, document_type: str = "") -> None:
    """Raise InputError if `path` is an open file. The window reads in child processes, which register nothing."""
    with protect_inputs([*session.inputs.paths, *session.genome.report.paths, *list_parameter_files(session.project)]):
        if project_path := FileLoader.from_session(session).project_path:
            register_input(project_path, "project")
        check_not_input(path, document_type)


def _find_session(widget: QObject | None) -> Session | None:
    while widget is not None:
        if session := widget.findChild(Session, options=Qt.FindChildOption.FindDirectChildrenOnly):
            return session
        widget = widget.parent()
    return None


def suggest_stem(session: Session, name: str) -> str:
    """Return `name` in the directory of the project file or of the first input other than the example."""
    paths = FileLoader.from_session(session).project_path, *session.inputs.paths
    return next((str(path.parent / name) for path in paths if path and path != example_path()), name)
