"""Arranges the panels beside and below the tracks, in one layout for each workspace."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QSplitter, QWidget

from guiapp.ui.panels.accuracy.tuning_panel import TuningPanel
from guiapp.ui.state.session import Workspace
from guiapp.ui.tracks.curve import CurveTrackView
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.window.layout import PanelLayout, load_panel_layouts, store_panel_layouts
from guiapp.ui.window.panel_tabs import PanelTabs

_Area = Qt.DockWidgetArea
# Sizes in pixels.
_SIDE_WIDTH = 340
_MIN_DOCK_SIZE = 200  # A dock that shrank in a small window must not stay that small.
_MIN_BOTTOM_HEIGHT = 220  # Of the default layouts.
_TRACK_GROWTH_MARGIN = 20  # For a sparse track that shows a feature.
_MIN_UNFOLDED_HEIGHT = 860  # In a shorter window, Tune starts with its bottom panels folded.
_LIST_AND_DETAIL_WIDTHS = 560, 440  # As proportions.
_MIN_DETAIL_WIDTH = 300


class Docks(QObject):
    """Both workspaces hold every panel. Annotate puts the "detail" panels beside the others, in tabs of their own."""

    def __init__(self, window: QMainWindow, stack: TrackStack, parameters: QWidget, panels: list[Panel]) -> None:
        super().__init__(window)
        session = stack.session
        self._window, self._session, self._stack, self._parameters = window, session, stack, parameters
        self._bottom_panels = [panel for panel in panels if panel.dock_area != "side"]
        self._layouts = load_panel_layouts()
        self._shown_workspace: Workspace | None = None  # None until a genome is open.
        self._previous_scroll_position: int | None = None  # Of the tracks, while they are scrolled to the curves.
        self.side_tabs = PanelTabs([panel for panel in panels if panel.dock_area == "side"])
        self.bottom_tabs, self.detail_tabs = PanelTabs(self._bottom_panels), PanelTabs([])
        self._side_splitter = _make_splitter(Qt.Orientation.Vertical, parameters, self.side_tabs)
        self._side_splitter.setMinimumWidth(_SIDE_WIDTH)
        self._bottom_splitter = _make_splitter(Qt.Orientation.Horizontal, self.bottom_tabs, self.detail_tabs)
        self.detail_tabs.setMinimumWidth(_MIN_DETAIL_WIDTH)
        self.side = self._add_dock("Parameters", self._side_splitter, _Area.RightDockWidgetArea)
        self.bottom = self._add_dock("Details", self._bottom_splitter, _Area.BottomDockWidgetArea)

        self.bottom_tabs.fold_changed.connect(self.detail_tabs.set_folded)
        self.detail_tabs.fold_changed.connect(self.bottom_tabs.set_folded)
        self.bottom_tabs.fold_changed.connect(lambda: self._resize_bottom_dock())
        for signal in (self.bottom_tabs.currentChanged, self.bottom_tabs.fold_changed, session.workspace_changed):
            signal.connect(lambda *_: QTimer.singleShot(0, self, self._scroll_tracks))
        self.side_tabs.fold_changed.connect(lambda: self._resize_side_panels())
        for panel in panels:
            panel.height_requested.connect(self._expand_bottom_dock)
        session.panel_requested.connect(self._show_panel)
        session.genome_changed.connect(self._show_workspace)
        session.workspace_changed.connect(self._show_workspace)

    def store_layouts(self) -> None:
        if self._shown_workspace:
            self._layouts[self._shown_workspace] = self._get_layout()
            store_panel_layouts(self._layouts, self._shown_workspace)

    @property
    def _all_tabs(self) -> tuple[PanelTabs, ...]:
        return self.side_tabs, self.bottom_tabs, self.detail_tabs

    def _add_dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = set_properties(QDockWidget(title, self._window), objectName=f"{title.lower()} dock")
        dock.setTitleBarWidget(QWidget())
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        dock.setWidget(content)
        self._window.addDockWidget(area, dock)
        dock.hide()
        return dock

    def _show_workspace(self) -> None:
        workspace = self._session.workspace
        if not self._session.is_open or workspace == self._shown_workspace:
            return
        if self._shown_workspace:
            self._layouts[self._shown_workspace] = self._get_layout()
        self._shown_workspace = workspace
        details = [panel for panel in self._bottom_panels if panel.dock_area == "detail" and workspace == "annotate"]
        self.detail_tabs.set_panels([])
        self.bottom_tabs.set_panels([panel for panel in self._bottom_panels if panel not in details])
        self.detail_tabs.set_panels(details)
        self.detail_tabs.setVisible(bool(details))
        self.bottom_tabs.fold_button.setVisible(not details)
        # The list and the Gene panel need the window's whole width, also while the sliders are shown.
        corner_area = _Area.BottomDockWidgetArea if details else _Area.RightDockWidgetArea
        self._window.setCorner(Qt.Corner.BottomRightCorner, corner_area)
        self.bottom.show()
        self._apply_layout(self._layouts.get(workspace) or self._get_default_layout())
        if workspace == "annotate" and workspace not in self._layouts:
            QTimer.singleShot(0, self, self._fit_tracks)  # Once the stack has the rows of this genome and workspace.

    def _get_default_layout(self) -> PanelLayout:
        is_tune, first_titles = self._shown_workspace == "tune", [t for tabs in self._all_tabs for t in tabs.titles[:1]]
        is_folded = is_tune and self._window.height() < _MIN_UNFOLDED_HEIGHT
        return PanelLayout(
            first_titles, is_side_hidden=not is_tune, is_side_folded=not is_tune, is_bottom_folded=is_folded
        )

    def _get_layout(self) -> PanelLayout:
        is_side_hidden, is_bottom_folded = self.side.isHidden(), self.bottom_tabs.folded
        return PanelLayout(
            titles=[tabs.tabText(tabs.currentIndex()) for tabs in self._all_tabs],
            is_side_hidden=is_side_hidden,
            is_side_folded=self.side_tabs.folded,
            is_bottom_folded=is_bottom_folded,
            side_width=0 if is_side_hidden else self.side.width(),
            bottom_height=0 if is_bottom_folded else self.bottom.height(),
            side_split=[] if is_side_hidden else self._side_splitter.sizes(),
            bottom_split=self._bottom_splitter.sizes(),
        )

    def _apply_layout(self, layout: PanelLayout) -> None:
        for tabs in self._all_tabs:
            for title in layout.titles:
                tabs.show_panel(title)
        self.side.setHidden(layout.is_side_hidden)
        self.side_tabs.set_folded(layout.is_side_folded)
        self.bottom_tabs.set_folded(layout.is_bottom_folded)
        self._resize_side_panels()
        self._bottom_splitter.setSizes([10 * width for width in _LIST_AND_DETAIL_WIDTHS])
        for splitter, sizes in ((self._side_splitter, layout.side_split), (self._bottom_splitter, layout.bottom_split)):
            if sizes and all(sizes):
                splitter.setSizes(sizes)
        self._window.resizeDocks([self.side], [max(layout.side_width, _SIDE_WIDTH)], Qt.Orientation.Horizontal)
        self._resize_bottom_dock(layout.bottom_height)

    def _show_panel(self, title: str) -> None:
        for dock, tabs in zip((self.side, self.bottom, self.bottom), self._all_tabs, strict=True):
            if title in tabs.titles:
                dock.show()
                tabs.show_panel(title)

    def _resize_bottom_dock(self, height: int = 0) -> None:
        """A `height` of 0 selects the workspace's default."""
        # Folding changes the maximum height, which would otherwise reach the dock only in a later event.
        self._bottom_splitter.refresh()
        if dock_layout := self.bottom.layout():
            dock_layout.activate()
        window_height = self._window.height()
        default = (
            max(_MIN_BOTTOM_HEIGHT, window_height // 4)
            if self._shown_workspace == "tune"
            else round(window_height * 0.44)
        )
        self._window.resizeDocks([self.bottom], [max(height or default, _MIN_DOCK_SIZE)], Qt.Orientation.Vertical)

    def _fit_tracks(self) -> None:
        """Shrink the bottom dock until the tracks need no scrolling, as far as it stays usable."""
        layout, centre = self._window.layout(), self._window.centralWidget()
        assert layout and centre
        layout.activate()
        deficit = self._stack.required_height + _TRACK_GROWTH_MARGIN - centre.height()
        if deficit > 0 and self._shown_workspace == "annotate":
            self._resize_bottom_dock(max(self.bottom.height() - deficit, _MIN_BOTTOM_HEIGHT))

    def _scroll_tracks(self) -> None:
        """Keep the curves in view while the Tuning tab is open, and scroll back afterwards."""
        scroll_area, panel = self._stack.scroll_area, self.bottom_tabs.currentWidget()
        scroll_bar, previous_position = scroll_area.verticalScrollBar(), self._previous_scroll_position
        curves = [view for view in self._stack.track_widgets if isinstance(view, CurveTrackView)]
        if curves and isinstance(panel, TuningPanel) and panel.isVisible():
            self._previous_scroll_position = scroll_bar.value() if previous_position is None else previous_position
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for curve in reversed(curves):  # If not all fit, the first ones stay in view.
                scroll_area.ensureWidgetVisible(curve, 0, 0)
        elif previous_position is not None:
            scroll_bar.setValue(previous_position)
            self._previous_scroll_position = None

    def _expand_bottom_dock(self, height: int) -> None:
        self._resize_bottom_dock(max(min(height, self._window.height() // 2), self.bottom.height()))

    def _resize_side_panels(self) -> None:
        total_height = self._window.height() - 100
        parameters_height = min(self._parameters.sizeHint().height(), int(total_height * 0.55))
        self._side_splitter.setSizes([parameters_height, total_height - parameters_height])


def _make_splitter(orientation: Qt.Orientation, *widgets: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=3)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter
