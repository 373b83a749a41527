"""Asks for a figure's size, resolution and legend beside a preview, and saves it."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QSizePolicy,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from guiapp.formats.chart_table import FIGURE_FORMATS
from guiapp.project.storage.preferences import get_preference, save_preferences
from guiapp.runtime.errors import InputError
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import KeyedComboBox, set_accessible_text
from guiapp.ui.widgets.figure import Figure, render_image, save_figure
from guiapp.ui.widgets.figure_options import MAX_DPI, MIN_DPI, FigureOptions, Unit
from guiapp.ui.widgets.file_dialogs import prompt_output_path, suggest_stem
from guiapp.ui.widgets.panel import make_label, set_properties

_UNIT_TITLES: dict[Unit, str] = {"mm": "Millimetres", "in": "Inches", "px": "Pixels"}
_UNIT_DECIMALS = {"mm": 1, "in": 2, "px": 0}
_PREVIEW_DELAY_MS = 120  # Typing a number changes the size with each digit.
_LABEL_FONT_SIZE, _POINTS_PER_INCH = 11, 72


class FigureDialog(QDialog):
    """Call `open`. The options of the last saved figure called `name` replace `defaults`."""

    def __init__(self, parent: QWidget, session: Session, name: str, figure: Figure, defaults: FigureOptions) -> None:
        super().__init__(parent)
        set_properties(self, windowTitle="Export Figure", objectName="figure_dialog")
        self._session, self._figure, self._preference_name = session, figure, f"figure_{name}"
        self._pending_path: Path | None = None
        self.options = _load_options(self._preference_name, defaults)
        self._width_box = set_accessible_text(QDoubleSpinBox(), "figure_width", "The width of the figure.")
        self._height_box = set_accessible_text(QDoubleSpinBox(), "figure_height", "The height, including the legend.")
        self._unit_box = KeyedComboBox("figure_unit", "The unit of the width and the height.")
        self._unit_box.set_entries({str(unit): title for unit, title in _UNIT_TITLES.items()}, [self.options.unit])
        self._dpi_box = set_accessible_text(QSpinBox(), "figure_dpi", "Pixels per inch, which a PNG file records.")
        set_properties(self._dpi_box, minimum=MIN_DPI, maximum=MAX_DPI, suffix=" dpi", value=self.options.dpi)
        self._legend_box = set_accessible_text(QCheckBox("&Legend"), "figure_legend", "Explain the colours and lines.")
        self._legend_box.setChecked(self.options.has_legend)
        self._status = set_properties(make_label(role="muted", wrap=True), objectName="figure_status", fixedWidth=220)
        self._preview = set_properties(make_label(), objectName="figure_preview", accessibleName="Preview")
        self._preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._save_button = self._buttons.addButton("&Save\u2026", QDialogButtonBox.ButtonRole.AcceptRole)
        set_properties(self._save_button, objectName="figure_save", default=True)
        self._timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._build_layout()
        self._show_size()

        self._timer.timeout.connect(self._refresh)
        for signal in (self._width_box.valueChanged, self._height_box.valueChanged, self._dpi_box.valueChanged):
            signal.connect(self._read_options)
        self._legend_box.toggled.connect(self._read_options)
        self._unit_box.currentIndexChanged.connect(self._convert_unit)
        self._buttons.accepted.connect(self._prompt_path)
        self._buttons.rejected.connect(self.reject)
        session.worker.idle.connect(self._timer.start)
        self.finished.connect(self._timer.stop)
        self.finished.connect(self.deleteLater)
        self.resize(1000, 600)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._timer.start()

    def _build_layout(self) -> None:
        form, controls, row = QFormLayout(), QVBoxLayout(), QHBoxLayout(self)
        form.addRow("&Width", self._width_box)
        form.addRow("&Height", self._height_box)
        form.addRow("&Unit", self._unit_box)
        form.addRow("&Resolution", self._dpi_box)
        form.addRow("", self._legend_box)
        controls.addLayout(form)
        controls.addWidget(self._status)
        controls.addStretch()
        controls.addWidget(self._buttons)
        row.addWidget(self._preview, 1)
        row.addSpacing(6)
        row.addLayout(controls)

    def _show_size(self) -> None:
        unit = self.options.unit
        for box, value in ((self._width_box, self.options.width), (self._height_box, self.options.height)):
            with QSignalBlocker(box):
                set_properties(box, decimals=_UNIT_DECIMALS[unit], maximum=99_999, suffix=f" {unit}", value=value)

    def _convert_unit(self) -> None:
        self.options = self.options.convert_to(list(_UNIT_TITLES)[self._unit_box.currentIndex()])
        self._show_size()
        self._read_options()

    def _read_options(self) -> None:
        width, height, dpi = self._width_box.value(), self._height_box.value(), self._dpi_box.value()
        self.options = replace(self.options, width=width, height=height, dpi=dpi)
        self.options = replace(self.options, has_legend=self._legend_box.isChecked())
        self._timer.start()

    def _refresh(self) -> bool:
        """Update the preview and, once no job is running, write a requested file. Return whether that succeeded."""
        try:
            self.options.validate()
            self._figure.resize(*self.options.layout_size)
            self._show_preview()
            if self._pending_path and not self._session.worker.busy:
                self._write_file(self._pending_path)
        except InputError as error:
            self._pending_path = None
            self._preview.clear()
            self._status.setText(str(error))
            return False
        return True

    def _show_preview(self) -> None:
        options, ratio = self.options, self.devicePixelRatioF()
        image = render_image(self._figure, options, 2 * options.layout_units_per_inch)
        mode = Qt.TransformationMode.SmoothTransformation
        image = image.scaled(self._preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, mode)
        image.setDevicePixelRatio(ratio)
        self._preview.setPixmap(QPixmap.fromImage(image))
        printed, (width, height) = options.convert_to("mm"), options.pixel_size
        lines = (
            f"As PNG: {width:,} \u00d7 {height:,} pixels",
            f"In print: {printed.width:.0f} \u00d7 {printed.height:.0f} mm",
            f"Labels: {_LABEL_FONT_SIZE * _POINTS_PER_INCH / options.layout_units_per_inch:.1f} pt",
            "Waiting for the data\u2026" * self._session.worker.busy,
        )
        self._status.setText("\n".join(lines))

    def _prompt_path(self) -> None:
        if not self._refresh():
            return
        stem = suggest_stem(self._session, self._session.genome.name)
        try:
            self._pending_path = prompt_output_path(self, self.windowTitle(), stem, FIGURE_FORMATS)
        except InputError as error:
            self._status.setText(str(error))
        else:
            self._refresh()

    def _write_file(self, path: Path) -> None:
        self._pending_path = None
        save_figure(path, self._figure, self.options)
        save_preferences(**{self._preference_name: astuple(self.options)})
        self._session.notice.emit(f"Wrote {path}")
        self.accept()


def _load_options(preference_name: str, defaults: FigureOptions) -> FigureOptions:
    match get_preference(preference_name, list[Any]()):
        case [int() | float() as width, int() | float() as height, unit, int(dpi), bool(has_legend)]:
            options = FigureOptions(width, height, unit, dpi, has_legend)
            try:
                options.validate()
            except InputError:
                return defaults
            return options
    return defaults
