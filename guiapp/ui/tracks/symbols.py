"""Draws rows of single characters: bases and amino acids."""

from functools import cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QStaticText

from guiapp.runtime.arrays import Codes, Floats
from guiapp.ui.widgets.theme import get_font
from guiapp.ui.widgets.upright_painter import is_mirrored, mirror_x_axis

_MAX_FONT_SIZE = 15


def draw_symbols(
    painter: QPainter, colour: str, symbols: Codes, centres: Floats, top: Floats | float, height: int, pitch: float
) -> None:
    """Draw the ASCII `symbols`, each centred on its x in `centres`, in cells of `pitch` by `height` pixels."""
    font_size, tops = min(height - 1, int(1.4 * pitch), _MAX_FONT_SIZE), np.broadcast_to(top, centres.shape)
    painter.save()
    if is_mirrored(painter):  # Undoing the mirror once is much quicker than for each symbol.
        mirror_x_axis(painter, 0)
        centres = -centres
    painter.setFont(get_font(font_size))
    painter.setPen(QColor(colour))
    for symbol in np.unique(symbols).tolist():
        text, is_symbol = _get_static_text(symbol, font_size), symbols == symbol
        xs = np.rint(centres[is_symbol] - text.size().width() / 2).astype(int)
        ys = np.rint(tops[is_symbol] + (height - 1 - text.size().height()) / 2).astype(int)
        for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
            QPainter.drawStaticText(painter, x, y, text)
    painter.restore()


@cache
def _get_static_text(symbol: int, font_size: int) -> QStaticText:
    text = QStaticText(chr(symbol))
    text.setTextFormat(Qt.TextFormat.PlainText)
    text.prepare(font=get_font(font_size))
    return text
