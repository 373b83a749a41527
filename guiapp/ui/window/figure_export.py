"""Exports the visible tracks as a figure."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QWidget

from guiapp.ui.state.session import Session
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.widgets.figure import Figure
from guiapp.ui.widgets.figure_dialog import FigureDialog
from guiapp.ui.widgets.figure_options import PRINT_DPI, FigureOptions

_DEFAULT_OPTIONS = FigureOptions(180, 130, "mm", PRINT_DPI, has_legend=True)  # A journal's two columns.


class FigureStack(TrackStack):
    """An off-screen copy of the tracks, so that data and labels are computed for the width of the figure."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.figure = Figure(self.paint_figure, self.get_legend, self._resize_figure)

    def discard(self) -> None:
        for widget in (self.overview, self.overlay, *self.views.values()):
            widget.discard()
        self.close()
        self.deleteLater()

    def _resize_figure(self, width: int, height: int) -> None:
        self.setFixedSize(width, height)
        self.show()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for widget in self.track_widgets:
            widget.sync()


def export_figure(window: QWidget, session: Session) -> None:
    stack = FigureStack(session)
    dialog = FigureDialog(window, session, "tracks", stack.figure, _DEFAULT_OPTIONS)
    dialog.finished.connect(stack.discard)
    dialog.open()
