"""Lays out and paints a figure's legend. Sizes are in layout units, which are pixels on the screen."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from guiapp.ui.widgets.theme import get_font, get_theme

_FONT_SIZE, _ROW_HEIGHT, _MARGIN, _SYMBOL_WIDTH, _SYMBOL_GAP, _ENTRY_GAP = 10, 16, 8, 16, 4, 12
_DASH_PATTERNS = {"dashed": [4.0, 2.0], "dotted": [1.0, 2.0], "dashed outline": [3.0, 2.0]}

type LegendSymbol = Literal[
    "box", "outline", "dashed outline", "hatched", "striped", "line", "dashed", "dotted", "tick"
]


class LegendEntry(NamedTuple):
    label: str
    colour: str | QColor
    symbol: LegendSymbol = "box"


type Legend = Mapping[str, Sequence[LegendEntry]]  # By the title of a group, which may be empty.


class _Item(NamedTuple):
    box: QRectF
    text: str
    entry: LegendEntry | None  # None for the title of a group.


class LegendLayout:
    """Fills rows of `width`. An entry is listed once, in the first group that has it."""

    def __init__(self, legend: Legend, width: int) -> None:
        self._width, self._x, self._row = width, _MARGIN, 0
        self._has_wrapped = False  # Whether the last group takes several rows.
        self._items: list[_Item] = []
        listed: list[LegendEntry] = []
        for title, entries in legend.items():
            if new_entries := [entry for entry in entries if entry not in listed]:
                listed += new_entries
                self._add_group(title, new_entries)

    @property
    def height(self) -> int:
        return (self._row + 1) * _ROW_HEIGHT + _MARGIN if self._items else 0

    def paint(self, painter: QPainter, top: int) -> None:
        for box, text, entry in self._items:
            box = box.translated(0, top)
            if entry:
                _draw_symbol(painter, entry, QRectF(box.left(), box.center().y() - 5, _SYMBOL_WIDTH, 10))
                box.setLeft(box.left() + _SYMBOL_WIDTH + _SYMBOL_GAP)
            painter.setFont(get_font(_FONT_SIZE, bold=entry is None))
            painter.setPen(QColor(get_theme().text))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)

    def _add_group(self, title: str, entries: list[LegendEntry]) -> None:
        items = [self._measure_item(title, None)] if title else []
        items += [self._measure_item(entry.label, entry) for entry in entries]
        group_width = sum(item.box.width() for item in items)
        if self._x + group_width > self._width or self._has_wrapped:
            self._start_row()
        self._has_wrapped = _MARGIN + group_width > self._width
        for item in items:
            if self._x + item.box.width() > self._width:
                self._start_row()
            self._items.append(item._replace(box=item.box.translated(self._x, self._row * _ROW_HEIGHT + _MARGIN / 2)))
            self._x += int(item.box.width())

    def _measure_item(self, text: str, entry: LegendEntry | None) -> _Item:
        metrics = QFontMetrics(get_font(_FONT_SIZE, bold=entry is None))
        padding = _ENTRY_GAP + (_SYMBOL_WIDTH + _SYMBOL_GAP if entry else 0)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, self._width - _MARGIN - padding)
        return _Item(QRectF(0, 0, metrics.horizontalAdvance(text) + padding, _ROW_HEIGHT), text, entry)

    def _start_row(self) -> None:
        if self._x > _MARGIN:
            self._x, self._row = _MARGIN, self._row + 1


def _draw_symbol(painter: QPainter, entry: LegendEntry, box: QRectF) -> None:
    colour, centre = QColor(entry.colour), box.center()
    pen = QPen(colour, 2 if entry.symbol in ("line", "tick") else 1, c=Qt.PenCapStyle.FlatCap)
    if entry.symbol in _DASH_PATTERNS:
        pen.setDashPattern(_DASH_PATTERNS[entry.symbol])
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    match entry.symbol:
        case "box":
            painter.fillRect(box, colour)
        case "dashed outline":
            painter.drawRect(box)
        case "outline" | "hatched" | "striped":
            painter.drawRect(box)
            slant = 4 if entry.symbol == "hatched" else 0
            for x in range(4, _SYMBOL_WIDTH, 4) if entry.symbol != "outline" else ():
                painter.drawLine(QLineF(box.left() + x - slant, box.bottom(), box.left() + x + slant, box.top()))
        case "tick":
            painter.drawLine(QLineF(centre.x(), box.top(), centre.x(), box.bottom()))
        case _:
            painter.drawLine(QLineF(box.left(), centre.y(), box.right(), centre.y()))
