"""Creates the window's panels and the foldable tab widgets that hold them."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QToolButton

from guiapp.ui.panels.accuracy.accuracy_panel import AccuracyPanel
from guiapp.ui.panels.accuracy.disagreements_panel import DisagreementsPanel
from guiapp.ui.panels.accuracy.tuning_panel import TuningPanel
from guiapp.ui.panels.bookmarks_panel import BookmarksPanel
from guiapp.ui.panels.edits_panel import EditsPanel
from guiapp.ui.panels.features_panel import FeaturesPanel
from guiapp.ui.panels.inspector_panel import InspectorPanel
from guiapp.ui.panels.report_panel import ReportPanel
from guiapp.ui.panels.review_panel import ReviewPanel
from guiapp.ui.panels.search_panel import SearchPanel
from guiapp.ui.panels.sequences_panel import SequencesPanel
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.window.plugin_panels import create_plugin_panels

_QWIDGETSIZE_MAX = 16_777_215  # Qt's value for an unlimited size.


def create_panels(session: Session) -> list[Panel]:
    """Create the panels in tab order. A plugin's panel that raises is reported and omitted."""
    panels: list[Panel] = [AccuracyPanel(session), FeaturesPanel(session)]
    panels += create_plugin_panels(session)
    panels += [SearchPanel(session), DisagreementsPanel(session), ReviewPanel(session), EditsPanel(session)]
    panels += [InspectorPanel(session)]
    panels += [TuningPanel(session), SequencesPanel(session), BookmarksPanel(session), ReportPanel(session)]
    return panels


class PanelTabs(QTabWidget):
    """A tab widget that can fold to its tab bar, to leave more space for the tracks."""

    fold_changed = Signal(bool)

    def __init__(self, panels: list[Panel]) -> None:
        super().__init__(documentMode=True)
        self.tabBar().setDrawBase(False)
        self.tabBar().setExpanding(False)
        self.folded = False
        self.fold_button = set_properties(QToolButton(), toolTip="Fold or unfold these panels")
        set_properties(self.fold_button, accessibleName="Fold panels", arrowType=Qt.ArrowType.DownArrow)
        self.fold_button.clicked.connect(lambda: self.set_folded(not self.folded))
        self.setCornerWidget(self.fold_button)
        self.set_panels(panels)
        self.tabBarClicked.connect(lambda tab: self.set_folded(tab == self.currentIndex() and not self.folded))
        self.currentChanged.connect(lambda index: self.set_folded(False))

    @property
    def titles(self) -> list[str]:
        return [self.tabText(index) for index in range(self.count())]

    def set_panels(self, panels: list[Panel]) -> None:
        """Add and remove tabs to match `panels`. The tabs that stay must keep their order."""
        for index in reversed(range(self.count())):
            if self.widget(index) not in panels:
                self.removeTab(index)
        for index, panel in enumerate(panels):
            if self.indexOf(panel) < 0:
                # A hidden page must not set the window's minimum size.
                panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
                self.insertTab(index, panel, panel.title)

    def show_panel(self, title: str) -> None:
        if title in self.titles:
            self.setCurrentIndex(self.titles.index(title))
            self.set_folded(False)

    def set_folded(self, folded: bool) -> None:
        is_changed, self.folded = folded != self.folded, folded
        self.fold_button.setArrowType(Qt.ArrowType.UpArrow if folded else Qt.ArrowType.DownArrow)
        self.setMaximumHeight(self.tabBar().sizeHint().height() if folded and self.count() else _QWIDGETSIZE_MAX)
        if page := self.currentWidget():
            page.setVisible(not folded)
        if is_changed:
            self.fold_changed.emit(folded)
