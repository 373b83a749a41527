"""The control for one parameter: a slider with a spin box, a combo box, a check box, a line edit or files."""

import math
import re

from PySide6.QtCore import QEvent, QLocale, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QValidator
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLineEdit,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
)

from guiapp.analysis.parameter import AUTOMATIC, Parameter, Value
from guiapp.ui.widgets.controls import make_button
from guiapp.ui.widgets.file_list_edit import FileListEdit
from guiapp.ui.widgets.panel import format_tooltip, make_label, set_properties
from guiapp.ui.widgets.theme import get_font

_SLIDER_STEPS = 1000
_TITLE_WIDTH = 112
_MAX_INT = 2**31 - 1


class _FloatSpinBox(QDoubleSpinBox):
    """Shows only significant digits, and accepts scientific notation such as 1e-6."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self._parameter = parameter
        self.setDecimals(300)
        self.setRange(max(parameter.minimum, -1e300), min(parameter.maximum, 1e300))

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}".replace("e-0", "e-")

    def valueFromText(self, text: str) -> float:
        try:
            number = float(text.removesuffix(self.suffix()).replace(",", "."))
        except ValueError:
            return self.value()
        return self._parameter.round_to_valid(number) if math.isfinite(number) else self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        is_valid = re.fullmatch(r"[-+\d.,eE\s]*", text.removesuffix(self.suffix()))
        return QValidator.State.Acceptable if is_valid else QValidator.State.Invalid, text, position

    def stepBy(self, steps: int) -> None:
        self.setValue(_step_value(self._parameter, self.value(), steps, 0.01))


def _step_value(parameter: Parameter, value: float, steps: int, step_size: float) -> float:
    """Move by `steps` times `step_size` of the slider range, or further if the value would not change."""
    fraction, direction = parameter.to_fraction(value), math.copysign(1, steps)
    for distance in range(abs(steps), _SLIDER_STEPS):
        candidate = parameter.from_fraction(min(max(fraction + direction * distance * step_size, 0), 1))
        if (candidate - value) * direction > 0:
            return candidate
    return value


class ParameterControl(QWidget):
    changed = Signal(object)

    def __init__(self, parameter: Parameter, name: str = "") -> None:
        """`name` is the editor's object name, by default the parameter's name."""
        super().__init__()
        self.parameter = parameter
        self.slider: QSlider | None = None
        self.automatic_button: QToolButton | None = None
        self.value = parameter.default
        self._automatic_number: float | None = None
        title = make_label(parameter.title)
        title.setFixedWidth(max(_TITLE_WIDTH, title.sizeHint().width()))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(title)
        if parameter.has_automatic:
            button = self.automatic_button = self._make_automatic_button(f"{name or parameter.name}_auto")
            # The button shares the title's column, so that the slider is as long as the others.
            title.setText(parameter.name.capitalize())
            text_width = title.fontMetrics().horizontalAdvance(title.text())
            title.setFixedWidth(max(_TITLE_WIDTH - button.width() - layout.spacing(), text_width))
            layout.addWidget(button)
        self.editor = self._make_editor()
        if isinstance(self.editor, QAbstractSpinBox) and all(map(math.isfinite, parameter.slider_range)):
            self.slider = set_properties(
                QSlider(Qt.Orientation.Horizontal), maximum=_SLIDER_STEPS, singleStep=10, pageStep=100
            )
            self.slider.setObjectName(f"{name or parameter.name}_slider")
            self.slider.valueChanged.connect(self._handle_slider_move)
            layout.addWidget(self.slider, 1)
        layout.addWidget(self.editor, int(self.slider is None))
        self.editor.setObjectName(name or parameter.name)
        help_text = format_tooltip(f"{parameter.help} Default: {parameter.default} {parameter.unit}".strip())
        for widget in filter(None, (self.editor, self.slider)):
            widget.setAccessibleName(parameter.title)
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            widget.installEventFilter(self)
            widget.setToolTip(help_text)
        title.setToolTip(help_text)
        self.show_value(parameter.default)

    def show_value(self, value: Value) -> None:
        self.value = value
        if self.automatic_button:
            self.automatic_button.setChecked(value == AUTOMATIC)
            value = self._get_number()
        with QSignalBlocker(self.editor):
            if isinstance(self.editor, QComboBox):
                self.editor.setCurrentText(str(value))
            elif isinstance(self.editor, QCheckBox):
                self.editor.setChecked(bool(value))
            elif isinstance(self.editor, FileListEdit):
                self.editor.show_paths(value)
            elif isinstance(self.editor, QLineEdit):
                self.editor.setText(str(value))
            elif isinstance(self.editor, QSpinBox):
                self.editor.setValue(int(value))
            elif isinstance(self.editor, _FloatSpinBox):
                self.editor.setValue(float(value))
                if self.value == AUTOMATIC and self._automatic_number is None:
                    self.editor.clear()
        if self.slider and not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(self.parameter.to_fraction(float(value)) * _SLIDER_STEPS))

    def show_automatic_number(self, number: float) -> None:
        """Set the number that the slider and the editor show while the value is automatic."""
        self._automatic_number = number
        if self.value == AUTOMATIC:
            self.show_value(AUTOMATIC)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Scrolling the panel must not change whichever control passes under the pointer.
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False

    def _get_number(self) -> float:
        if self.value != AUTOMATIC:
            return float(self.value)
        return self.parameter.from_fraction(1) if self._automatic_number is None else self._automatic_number

    def _handle_automatic_click(self, is_checked: bool) -> None:
        self._commit_value(AUTOMATIC if is_checked else self._get_number())

    def _make_automatic_button(self, name: str) -> QToolButton:
        help = f"Choose the {self.parameter.title.lower()} from the genome. Setting a value switches this off."
        button = set_properties(make_button("Auto", name, help), checkable=True, font=get_font(11))
        button.setStyleSheet("padding: 1px 0")
        button.setFixedWidth(button.fontMetrics().horizontalAdvance(button.text()) + 14)
        button.clicked.connect(self._handle_automatic_click)
        return button

    def _make_editor(self) -> QWidget:
        parameter = self.parameter
        if parameter.value_type is bool:
            check_box = QCheckBox()
            check_box.toggled.connect(self._commit_value)
            return check_box
        if parameter.choices:
            combo_box = QComboBox()
            combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            combo_box.addItems(parameter.choices)
            combo_box.currentTextChanged.connect(self._commit_value)
            return combo_box
        if parameter.repeats:
            file_list = FileListEdit(parameter.name, parameter.title)
            file_list.edited.connect(self._commit_value)
            return file_list
        if parameter.value_type is str:
            line_edit = QLineEdit()
            line_edit.editingFinished.connect(lambda: self._commit_value(line_edit.text()))
            return line_edit
        spin_box: QSpinBox | _FloatSpinBox
        if parameter.value_type is int:
            spin_box = QSpinBox(singleStep=parameter.multiple_of)
            spin_box.setRange(int(max(parameter.minimum, -_MAX_INT)), int(min(parameter.maximum, _MAX_INT)))
        else:
            spin_box = _FloatSpinBox(parameter)
        spin_box.setLocale(QLocale.c())
        spin_box.setSuffix(f" {parameter.unit}".rstrip())
        spin_box.setKeyboardTracking(False)
        spin_box.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        spin_box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        spin_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        spin_box.setFixedWidth(80)
        spin_box.valueChanged.connect(lambda number: self._commit_value(parameter.round_to_valid(number)))
        return spin_box

    def _handle_slider_move(self, position: int) -> None:
        assert self.slider
        value = self.parameter.from_fraction(position / _SLIDER_STEPS)
        if value == self._get_number() and not self.slider.isSliderDown():  # Keys must change the value.
            shift = position - round(self.parameter.to_fraction(value) * _SLIDER_STEPS)
            if shift:
                value = self.parameter.round_to_valid(_step_value(self.parameter, value, shift, 1 / _SLIDER_STEPS))
        self._commit_value(value)

    def _commit_value(self, value: Value) -> None:
        has_changed = value != self.value
        self.show_value(value)
        if has_changed:
            self.changed.emit(value)
