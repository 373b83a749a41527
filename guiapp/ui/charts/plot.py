"""The plot widget. It shows a `Chart` in the theme's colours and saves it as a figure or a table."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QSizePolicy, QToolButton, QToolTip, QWidget

from guiapp.analysis.chart import Axis, Chart, HeatMap, Mark
from guiapp.formats.chart_table import CHART_FORMATS, format_chart_table, get_chart_format, write_chart_table
from guiapp.runtime.errors import InputError
from guiapp.ui.charts.axis import TEXT_SIZE, PlotAxis
from guiapp.ui.charts.layers import (
    MARK_LABEL_HEIGHT,
    compute_heat_range,
    get_heat_colour,
    has_label_above,
    paint_layer,
    paint_swatch,
)
from guiapp.ui.charts.scale import Scale, collect_x_values, collect_y_values, compute_range, to_axis_units
from guiapp.ui.widgets.figure import Figure, save_figure
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.widgets.file_dialogs import prompt_output_path
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.widgets.theme import get_font, get_theme, theme_manager, with_opacity

FIGURE_SIZE = (760, 420)
_LINE_HEIGHT, _MARGIN, _SWATCH_WIDTH, _BUTTON_WIDTH = 17, 8, 16, 26  # Pixels.
_WRAPPED = Qt.TextFlag.TextWordWrap
_CENTRED = Qt.AlignmentFlag.AlignCenter


def save_chart(chart: Chart, path: str | Path, size: tuple[int, int] = FIGURE_SIZE, about: str = "") -> None:
    """Write a figure (.png, .svg, .pdf) or a table (.tsv). Needs no display. `about` names the data."""
    if get_chart_format(path) == "tsv":
        write_chart_table(path, chart, about)
        return
    # If there is a display, use it, so that the script can still open a window afterwards.
    ensure_application(offscreen=not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))))
    plot = Plot()
    try:
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.resize(*size)
        plot.show()
        plot.show_chart(replace(chart, note=f"{about}. {chart.note}".strip()) if about else chart)
        figure = Figure(lambda painter, *_: plot.paint(painter))
        save_figure(path, figure, FigureOptions.from_screen_size(*size))
    finally:
        plot.close()
        plot.deleteLater()


class Plot(QWidget):
    """Ctrl+wheel zooms along x, dragging pans, and a double click resets the zoom."""

    clicked = Signal(float, float)  # In data coordinates.

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.chart, self.about, self._legend = Chart(), "", list[tuple[QRectF, str, Any]]()
        self._zoom: tuple[float, float] | None = None
        self._log_overrides: dict[str, bool] = {}  # The user's log-scale choices, by axis name.
        self._pressed: tuple[QPoint, Scale] | None = None
        self._area, self._note_box = QRectF(0, 0, 1, 1), QRectF()
        self._x = self._y = Scale(False, 0, 1, 0, 1)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 110)
        self._button = set_properties(QToolButton(self, autoRaise=True), text="\u22ef")
        self._button.setToolTip("Save this plot as a figure or a table, or change its axes.")
        self._button.setAccessibleName("Plot menu")
        self._button.setFixedSize(_BUTTON_WIDTH, _LINE_HEIGHT + 3)
        self._button.clicked.connect(self._open_menu)
        theme_manager.changed.connect(self._update_layout)
        self._update_layout()

    def show_chart(self, chart: Chart, about: str = "") -> None:
        """Show `chart`. `about` describes the data and is included in saved figures and tables."""
        if (chart.x, chart.title) != (self.chart.x, self.chart.title):
            self._log_overrides = {}
        if (chart.x, chart.title, about) != (self.chart.x, self.chart.title, self.about):
            self._zoom = None
        self.chart, self.about = chart, about
        self.setAccessibleName(chart.title)
        self.setAccessibleDescription(chart.note)
        self._update_layout()

    @property
    def displayed_chart(self) -> Chart:
        """The chart with the user's zoom and log-scale choices applied."""
        x, y = self._get_axes().values()
        if self._zoom:
            x = replace(x, limits=self._zoom)
        return replace(self.chart, x=x, y=y if y.log == self.chart.y.log else replace(y, limits=None))

    def make_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save Figure…", partial(self._prompt_to_save, ("png", "svg", "pdf")))
        menu.addAction("Save Table…", partial(self._prompt_to_save, ("tsv",)))
        menu.addAction("Copy Table", lambda: QApplication.clipboard().setText(format_chart_table(self.chart)))
        menu.addSeparator()
        for name, axis in self._get_axes().items():
            if not axis.ticks:
                action = menu.addAction(f"Logarithmic {name}")
                action.setCheckable(True)
                action.setChecked(axis.log)
                action.toggled.connect(partial(self._set_log, name))
        menu.addAction("Show All", partial(self._set_zoom, None)).setEnabled(self._zoom is not None)
        return menu

    def sizeHint(self) -> QSize:
        return QSize(420, 220)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_layout()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chart.layers:
            self.make_menu().popup(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier or self.chart.x.ticks:
            event.ignore()
            return
        x, factor = event.position().x(), 0.998 ** event.angleDelta().y()
        self._zoom_to(self._x, x + (self._x.first - x) * factor, x + (self._x.last - x) * factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._area.contains(event.position()):
            self._pressed = event.position().toPoint(), self._x

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed and self._zoom:
            start, scale = self._pressed
            shift = event.position().x() - start.x()
            self._zoom_to(scale, scale.first - shift, scale.last - shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point, pressed, self._pressed = event.position(), self._pressed, None
        if pressed and self.chart.layers and (point.toPoint() - pressed[0]).manhattanLength() < 4:
            self.clicked.emit(self._x.to_value(point.x()), self._y.to_value(point.y()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._set_zoom(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.chart.layers and self._area.contains(event.pos()):
            text = self.chart.format_readout(self._x.to_value(event.x()), self._y.to_value(event.y()))
            QToolTip.showText(event.globalPos(), format_tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        """Paint the chart, for the screen or a figure."""
        chart, area = self.displayed_chart, self._area
        painter.fillRect(self.rect(), QColor(get_theme().canvas))
        painter.setFont(get_font(TEXT_SIZE + (not chart.layers) * 2))
        painter.setPen(QColor(get_theme().muted))
        if not chart.layers:
            painter.drawText(QRectF(self.rect()).adjusted(16, 8, -16, -8), _CENTRED | _WRAPPED, chart.note)
            return
        painter.drawText(self._note_box, _WRAPPED, chart.note)
        label_box = QRectF(area.left(), area.bottom() + _LINE_HEIGHT, area.width(), _LINE_HEIGHT)
        painter.drawText(label_box, _CENTRED, chart.x.label)
        painter.save()
        painter.rotate(-90)
        painter.drawText(QRectF(-area.center().y() - 200, 3, 400, _LINE_HEIGHT), _CENTRED, chart.y.label)
        painter.restore()
        self._paint_heading(painter)
        y_axis = PlotAxis(chart.y, is_horizontal=False)
        y_axis.paint(painter, self._y, area)
        PlotAxis(chart.x, is_horizontal=True).paint(painter, self._x, area)
        painter.setPen(with_opacity(get_theme().line, 0.6))
        if not chart.y.ticks:
            for tick in y_axis.compute_ticks(self._y.low, self._y.high, area.height()):
                height = round(float(self._y.project(tick)))
                painter.drawLine(QLineF(area.left(), height, area.right(), height))
        for layer in chart.layers:
            painter.save()
            top_margin = MARK_LABEL_HEIGHT if has_label_above(layer) else 1
            painter.setClipRect(area.adjusted(0, -top_margin, 1, 0), Qt.ClipOperation.IntersectClip)
            paint_layer(painter, layer, self._x, self._y)
            painter.restore()

    def _paint_heading(self, painter: QPainter) -> None:
        for box, name, layer in self._legend:
            swatch = QRectF(box.left(), box.center().y() - 4, _SWATCH_WIDTH, 9)
            if isinstance(layer, HeatMap):
                for step in range(4):
                    painter.fillRect(swatch.adjusted(4 * step, 0, 0, 0), get_heat_colour(layer, step / 3))
            else:
                paint_swatch(painter, layer, swatch)
            painter.drawText(box.adjusted(_SWATCH_WIDTH + 4, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)
        painter.setFont(get_font(TEXT_SIZE + 1, bold=True))
        painter.setPen(QColor(get_theme().text))
        width = self.width() - _MARGIN - _BUTTON_WIDTH
        title = painter.fontMetrics().elidedText(self.chart.title, Qt.TextElideMode.ElideRight, width)
        painter.drawText(QRectF(_MARGIN, 4, width, _LINE_HEIGHT), Qt.AlignmentFlag.AlignVCenter, title)
        painter.setFont(get_font(TEXT_SIZE))

    def _update_layout(self) -> None:
        """Lay out the heading, note and axes around the data area."""
        chart, width = self.displayed_chart, self.width()
        self._button.move(width - _BUTTON_WIDTH - 2, 2)
        self._button.setVisible(bool(chart.layers))
        top = self._lay_out_legend() + (MARK_LABEL_HEIGHT if any(map(has_label_above, chart.layers)) else 6)
        bounds = QRectF(_MARGIN, 0, width - 2 * _MARGIN, 1000).toRect()
        metrics = QFontMetrics(get_font(TEXT_SIZE))
        note_height = metrics.boundingRect(bounds, _WRAPPED, chart.note).height() if chart.note else 0
        self._note_box = QRectF(_MARGIN, self.height() - note_height - 4, bounds.width(), note_height)
        bottom = max(self._note_box.top() - _LINE_HEIGHT * (1 + bool(chart.x.label)), top + 10)
        left_axis = PlotAxis(chart.y, is_horizontal=False)
        x_range = compute_range(chart.x, collect_x_values(chart), 0.015)
        y_range = compute_range(chart.y, collect_y_values(chart, x_range), 0.06)
        labels = left_axis.compute_ticks(*y_range, bottom - top).values()
        label_width = max(left_axis.measure_max_width(labels), 0 if chart.y.ticks else 24)
        left = _LINE_HEIGHT * bool(chart.y.label) + label_width + 14
        self._area = QRectF(left, top, max(width - left - 2 * _MARGIN, 10), bottom - top)
        self._x = Scale(chart.x.log, *x_range, left, self._area.right())
        self._y = Scale(chart.y.log, *y_range, *((top, bottom) if chart.y.downward else (bottom, top)))
        self.update()

    def _lay_out_legend(self) -> float:
        """Position the legend entries after the title, with wrapping. Return their bottom y coordinate."""
        entries: dict[str, Any] = {}
        for layer in self.chart.layers:
            if isinstance(layer, HeatMap):
                entries["{:.3g} to {:.3g}".format(*compute_heat_range(layer))] = layer
            elif not isinstance(layer, Mark) and layer.name:
                entries.setdefault(getattr(layer, "group", "") or layer.name, layer)
        metrics, self._legend = QFontMetrics(get_font(TEXT_SIZE)), []
        title_width = QFontMetrics(get_font(TEXT_SIZE + 1, bold=True)).horizontalAdvance(self.chart.title)
        left, top = _MARGIN + title_width + 16 * bool(title_width), 4
        widths = [_SWATCH_WIDTH + 6 + metrics.horizontalAdvance(name) for name in entries]
        if 0 < left + sum(widths) + 10 * (len(widths) - 1) - (self.width() - _BUTTON_WIDTH) <= left - _MARGIN:
            left, top = _MARGIN, top + _LINE_HEIGHT * bool(widths)  # They fit on one new line.
        for (name, layer), width in zip(entries.items(), widths, strict=True):
            if left > _MARGIN and left + width > self.width() - _BUTTON_WIDTH:
                left, top = _MARGIN, top + _LINE_HEIGHT
            self._legend.append((QRectF(left, top, width, _LINE_HEIGHT), name, layer))
            left += width + 10
        return top + _LINE_HEIGHT

    def _get_axes(self) -> dict[str, Axis]:
        axes = {"x": self.chart.x, "y": self.chart.y}
        return axes | {name: replace(axes[name], log=log) for name, log in self._log_overrides.items()}

    def _set_log(self, name: str, log: bool) -> None:
        self._log_overrides[name] = log
        self._set_zoom(None)

    def _zoom_to(self, scale: Scale, left: float, right: float) -> None:
        """Zoom to the range between pixels `left` and `right` of `scale`, clamped to the chart's range."""
        axis = replace(self.chart.x, log=scale.log)
        minimum, maximum = compute_range(axis, collect_x_values(self.chart), 0.015)
        low, high = to_axis_units(np.array([scale.to_value(left), scale.to_value(right)]), scale.log).tolist()
        span = max(high - low, 1e-5 * (maximum - minimum))
        low = min(max(low, minimum), maximum - span)
        zoomed = Scale(scale.log, low, low + span, 0, 1)
        self._set_zoom((zoomed.to_value(0), zoomed.to_value(1)) if span < maximum - minimum else None)

    def _set_zoom(self, zoom: tuple[float, float] | None) -> None:
        self._zoom = zoom
        self._update_layout()

    def _open_menu(self) -> None:
        self.make_menu().popup(self.mapToGlobal(QPoint(self.width() - _BUTTON_WIDTH, _LINE_HEIGHT + 6)))

    def _prompt_to_save(self, extensions: tuple[str, ...]) -> None:
        chart, about = self.displayed_chart, self.about  # The chart may change while the dialog is open.
        stem = "-".join(re.findall(r"\w+", chart.title.lower())) or "plot"
        try:
            if path := prompt_output_path(self, "Save Plot", stem, {key: CHART_FORMATS[key] for key in extensions}):
                save_chart(chart, path, about=about)
        except InputError as error:
            box = QMessageBox(QMessageBox.Icon.Warning, "Not Saved", str(error), parent=self)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.finished.connect(box.deleteLater)
            box.open()
