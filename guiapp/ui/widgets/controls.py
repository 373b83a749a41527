"""Small controls that panels, dialogs and menus share."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QHelpEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import format_tooltip, set_properties


def set_accessible_text[Control: QWidget](control: Control, name: str, help: str) -> Control:
    """Set the object name and accessible name from `name` and the tooltip from `help`. Return `control`."""
    control.setObjectName(name)
    control.setAccessibleName(name.replace("_", " "))
    control.setToolTip(format_tooltip(help))
    if isinstance(control, QAbstractSpinBox):
        control.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    return control


class KeyedComboBox(QComboBox):
    """A combo box that may be narrow and keeps its selected key when its entries are replaced."""

    def __init__(self, name: str, help: str) -> None:
        super().__init__()
        set_accessible_text(self, name, help)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self._entries: dict[str, str] = {}

    @property
    def key(self) -> str:
        return self.currentData() or ""

    def set_entries(self, entries: dict[str, str], preferred: Iterable[str] = ()) -> None:
        """Show `entries` (titles by key) without a signal. Keep the current key, else use a `preferred` one."""
        if entries == self._entries:
            return
        selected_key = next((key for key in (self.key, *preferred) if key and key in entries), None)
        self._entries = entries
        with QSignalBlocker(self):
            self.clear()
            for key, title in entries.items():
                self.addItem(title, key)
            self.setCurrentIndex(max(self.findData(selected_key), 0))
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)


def make_line_edit(name: str, placeholder: str, help: str) -> QLineEdit:
    box = set_properties(QLineEdit(), placeholderText=placeholder, clearButtonEnabled=True)
    return set_accessible_text(set_properties(box, minimumWidth=64, maximumWidth=340), name, help)


def make_button(text: str, name: str, help: str) -> QToolButton:
    return set_accessible_text(set_properties(QToolButton(), text=text), name, help)


class _ElidingLabel(QLabel):
    """Shows text that does not fit with an ellipsis, and in full as the tooltip."""

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        if self.wordWrap() or text == self.text():
            super().paintEvent(event)
            return
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self.sizeHint().width() > self.width():
            QToolTip.showText(event.globalPos(), format_tooltip(self.text()), self)
            return True
        return super().event(event)


def make_status_label(name: str) -> QLabel:
    label = _ElidingLabel(textFormat=Qt.TextFormat.PlainText)
    label.setProperty("role", "muted")
    return set_properties(label, objectName=name, minimumWidth=1)


def add_toolbar_layout(parent: QWidget, controls: Sequence[QWidget], body: QWidget, expand_index: int = -1) -> None:
    """Lay out a row of `controls` above `body`.

    Every other control gets its preferred width before a line edit grows. `controls[expand_index]` takes the rest.
    """
    controls[expand_index].setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    items = [(control, int(isinstance(control, QLineEdit))) for control in controls]
    row = fill_layout(QHBoxLayout(), *items, margins=(8, 4, 8, 0), spacing=4)
    fill_layout(QVBoxLayout(parent), row, (body, 1), margins=(0, 0, 0, 0), spacing=4)


def make_action(parent: QObject, text: str, help: str, slot: Callable[[], object], key: str = "") -> QAction:
    new_action = QAction(text, parent)
    new_action.setShortcut(QKeySequence(key))
    new_action.setToolTip(f"{help} Key: {key}" if key else help)
    new_action.triggered.connect(lambda: slot())
    return new_action


def escape_mnemonics(text: str) -> str:
    """Escape & in user text, where a menu would read it as a mnemonic marker."""
    return text.replace("&", "&&")
