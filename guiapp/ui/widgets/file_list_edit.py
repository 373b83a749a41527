"""The editor of a parameter that holds several files."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QWidget

from guiapp.analysis.parameter import join_paths, split_paths
from guiapp.ui.widgets.controls import make_button
from guiapp.ui.widgets.panel import format_tooltip, set_properties


class FileListEdit(QWidget):
    """Shows the names of the files, with buttons that add more or clear them."""

    edited = Signal(str)

    def __init__(self, name: str, title: str) -> None:
        super().__init__()
        self._title, self._paths = title, list[str]()
        self._names = set_properties(QLineEdit(), readOnly=True, placeholderText="none", accessibleName=title)
        add_button = make_button("Add\u2026", f"{name}_add", "Choose more files.")
        self._clear_button = make_button("Clear", f"{name}_clear", "Use none of these files.")
        add_button.clicked.connect(self._prompt_paths)
        self._clear_button.clicked.connect(lambda: self.edited.emit(""))
        layout = set_properties(QHBoxLayout(self), spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._names, add_button, self._clear_button):
            layout.addWidget(widget)
        self.setFocusProxy(self._names)

    def show_paths(self, value: object) -> None:
        self._paths = split_paths(value)
        self._names.setText(", ".join(Path(path).name for path in self._paths))
        self._names.setCursorPosition(0)
        self._names.setToolTip(format_tooltip("\n".join(self._paths)) if self._paths else "")
        self._clear_button.setVisible(bool(self._paths))

    def _prompt_paths(self) -> None:
        self.edited.emit(join_paths(self._paths + QFileDialog.getOpenFileNames(self, self._title)[0]))
