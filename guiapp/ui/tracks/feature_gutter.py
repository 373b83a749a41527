"""The gutter of a feature track: its title, its filter and key, and the controls that collapse and expand it."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.project import Track
from guiapp.ui.tracks.drawing import LEFT, draw_text
from guiapp.ui.tracks.feature_styles import KeyEntry, get_palette
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.widgets.legend import LegendEntry, LegendLayout, LegendSymbol
from guiapp.ui.widgets.theme import get_theme

TOGGLE_BOX = QRectF(GUTTER_WIDTH - 22, 0, 21, 22)
_TITLE_HEIGHT, _LINE_HEIGHT, _LEFT_MARGIN = 22, 13, 10
_KEY_PADDING = 4  # The blank space that a legend has above and below its rows.
_SYMBOLS: tuple[LegendSymbol, ...] = "box", "outline", "hatched", "striped", "dashed outline"  # By `Pattern`.


class FeatureGutter:
    """Valid for one track value, key and theme."""

    def __init__(self, track: Track, entries: list[KeyEntry], is_density: bool) -> None:
        self._track, display = track, track.display
        title = display.colour_qualifier if display.colour_mode == "qualifier" and not is_density else ""
        self._key = LegendLayout({title: make_legend_entries(track, entries, frame_prefix="")}, GUTTER_WIDTH + 6)
        self._key_top = _TITLE_HEIGHT + _LINE_HEIGHT * bool(display.hidden_types)
        self.height = self._key_top + max(self._key.height - 2 * _KEY_PADDING, 0) + 2

    def paint(self, painter: QPainter, title: str, height: int) -> None:
        theme, hidden_types = get_theme(), sorted(self._track.display.hidden_types)
        box = QRectF(_LEFT_MARGIN, 0, TOGGLE_BOX.left() - _LEFT_MARGIN + 2, min(height, 24))
        draw_text(painter, title, box, theme.text, LEFT, size=12)
        if hidden_types:
            text = f"{hidden_types[0]} hidden" if len(hidden_types) == 1 else f"{len(hidden_types)} types hidden"
            box = QRectF(_LEFT_MARGIN, _TITLE_HEIGHT - 1, GUTTER_WIDTH - 16, _LINE_HEIGHT)
            draw_text(painter, text, box, theme.muted, LEFT, size=10)
        if self._key.height and self.height <= height:
            painter.translate(2, 0)
            self._key.paint(painter, self._key_top - _KEY_PADDING)
            painter.translate(-2, 0)

    def get_link_box(self, height: int) -> QRectF:
        """Return the box of the link that expands the track. It is empty if there is no room."""
        top = self.height if self.height <= height else self._key_top
        return QRectF(_LEFT_MARGIN, top, GUTTER_WIDTH - 16, _LINE_HEIGHT) if top + _LINE_HEIGHT <= height else QRectF()

    def paint_controls(self, painter: QPainter, link_text: str, height: int) -> None:
        if link_text:
            draw_text(painter, link_text, self.get_link_box(height), get_theme().accent, LEFT, size=10)
        is_collapsed = self._track.display.layout == "collapsed"
        corners = ((-2, -4), (3, 0), (-2, 4)) if is_collapsed else ((-4, -2), (4, -2), (0, 3))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(get_theme().muted))
        centre = QPointF(TOGGLE_BOX.center().x(), min(height, 24) // 2)  # Level with the title.
        painter.drawPolygon([centre + QPointF(x, y) for x, y in corners])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def select_gutter_entries(track: Track, key: Iterable[KeyEntry]) -> list[KeyEntry]:
    """Without a chosen colour mode, the gutter lists only the patterns."""
    return [entry for entry in key if entry.pattern or track.display.colour_mode != "auto"]


def make_legend_entries(track: Track, key: Iterable[KeyEntry], frame_prefix: str = "Frame ") -> list[LegendEntry]:
    palette = get_palette(track, get_theme())
    return [
        LegendEntry(frame_prefix * (label in FRAME_NAMES) + label, palette[colour], _SYMBOLS[pattern])
        for label, colour, pattern in key
    ]
