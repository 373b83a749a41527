"""The map as a figure for export."""

from PySide6.QtGui import QPainter

from guiapp.ui.circular.picture import MapContent, MapPicture
from guiapp.ui.circular.ring_loader import RingLoader
from guiapp.ui.widgets.figure import Figure
from guiapp.ui.widgets.legend import Legend, LegendEntry
from guiapp.ui.widgets.theme import get_theme


def get_map_content(loader: RingLoader) -> MapContent:
    return MapContent(loader.session.view.sequence, loader.rings, get_theme())


def create_map_figure(loader: RingLoader) -> Figure:
    """Return the figure of the rings of `loader`, without the view and the selection."""

    def paint_map(painter: QPainter, width: int, height: int, is_vector: bool) -> None:
        MapPicture(get_map_content(loader), width, height).paint(painter)

    def get_legend() -> Legend:
        omissions = [LegendEntry(phrase, get_theme().line, "outline") for phrase in loader.list_omissions()]
        return {**get_map_content(loader).get_legend(), "Not shown": omissions}

    return Figure(paint_map, get_legend, lambda width, height: loader.sync())
