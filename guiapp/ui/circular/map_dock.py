"""The dock that holds the map beside the tracks, or floats as a window of its own."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QSizePolicy, QWidget

from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import make_button, make_status_label
from guiapp.ui.widgets.figure_dialog import FigureDialog
from guiapp.ui.widgets.figure_options import PRINT_DPI, FigureOptions
from guiapp.ui.widgets.panel import format_tooltip, set_properties
lazy from guiapp.ui.circular.map_figure import create_map_figure
lazy from guiapp.ui.circular.map_view import MapView

_DEFAULT_FIGURE_OPTIONS = FigureOptions(180, 195, "mm", PRINT_DPI, has_legend=True)
_MAX_WIDTH_FRACTION = 0.42  # Of the window.
_MIN_TRACKS_WIDTH = 360  # In pixels. It replaces the larger minimum that the hidden welcome page imposes.


class MapDock(QDockWidget):
    """Hidden at first. The map is built when the dock is first shown."""

    def __init__(self, window: QMainWindow, session: Session) -> None:
        super().__init__("Circular Map", window)
        self.setObjectName("map dock")
        self.setAllowedAreas(Qt.DockWidgetArea.LeftDockWidgetArea)
        self._window, self._session = window, session
        self.map_view: MapView | None = None
        self._status = make_status_label("map_status")
        self._status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setTitleBarWidget(self._create_title_bar())
        self.action = set_properties(
            QAction("&Circular Map", self), checkable=True, shortcut="Ctrl+Shift+M", iconText="Map"
        )
        self.action.setToolTip("Show the tracks of the whole sequence as a circular map (Ctrl+Shift+M)")
        self.action.triggered.connect(self._set_shown)
        self.toggleViewAction().toggled.connect(self.action.setChecked)
        window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        self.hide()

    def _create_title_bar(self) -> QWidget:
        bar = QWidget()
        row = set_properties(QHBoxLayout(bar), spacing=2)
        row.setContentsMargins(8, 2, 2, 2)
        row.addWidget(self._status, 1)
        for text, name, help, slot in (
            ("Export\u2026", "export_map", "Save the map as PNG, SVG or PDF", self._export_figure),
            ("Float", "float_map", "Show the map in a window of its own, or beside the tracks", self._toggle_floating),
            ("\u00d7", "close_map", "Close the map", self.close),
        ):
            row.addWidget(button := make_button(text, name, help))
            button.clicked.connect(slot)
            if name == "float_map":
                button.setCheckable(True)
                self.topLevelChanged.connect(button.setChecked)
        return bar

    def _set_shown(self, is_shown: bool) -> None:
        if is_shown and not self.map_view:
            self.map_view = MapView(self._session)
            self.map_view.loader.changed.connect(self._show_omissions)
            self.setWidget(self.map_view)
            if tracks := self._window.centralWidget():
                tracks.setMinimumWidth(_MIN_TRACKS_WIDTH)
        self.setVisible(is_shown)
        if is_shown and not self.isFloating():
            width = min(self._window.height() - 160, round(self._window.width() * _MAX_WIDTH_FRACTION))
            self._window.resizeDocks([self], [width], Qt.Orientation.Horizontal)

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())
        if self.isFloating():
            side = round(0.85 * self.screen().availableSize().height())
            self.resize(side, side)

    def _show_omissions(self) -> None:
        assert self.map_view
        omissions = self.map_view.loader.list_omissions()
        self._status.setText(text := f"Not shown: {', '.join(omissions)}" if omissions else self.windowTitle())
        self._status.setToolTip(format_tooltip(text))

    def _export_figure(self) -> None:
        assert self.map_view
        figure = create_map_figure(self.map_view.loader)
        FigureDialog(self._window, self._session, "map", figure, _DEFAULT_FIGURE_OPTIONS).open()
