"""Draws a model's start and splice sites as sequence logos, with the context tree of each position."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QTransform
from PySide6.QtWidgets import QDialog, QTabWidget, QVBoxLayout, QWidget

from guiapp.analysis.gene_analysis import ContextLeaf, SiteProfile
from guiapp.genome.bases import BASES
from guiapp.runtime.arrays import Floats
from guiapp.ui.tracks.drawing import LEFT, RIGHT, draw_text, fill_boxes
from guiapp.ui.widgets.panel import make_label, set_properties
from guiapp.ui.widgets.theme import FEATURE_TEXT_COLOUR, apply_theme, get_font, get_theme, with_opacity

_MARGIN, _TOP, _LOGO_HEIGHT, _LEVEL_WIDTH = 70, 26, 150, 110  # In pixels, like `_TREE_TOP`.
_TREE_TOP = _TOP + _LOGO_HEIGHT + 78
_COLOUR_INDICES = 1, 0, 2, 5  # Of A, C, G and T in `Theme.frames`.


def compute_letter_heights(frequencies: Floats) -> Floats:
    """Return each base's frequency times its position's information in bits (Schneider and Stephens, 1990)."""
    entropy = -(frequencies * np.log2(np.maximum(frequencies, 1e-12))).sum(axis=1, keepdims=True)
    return frequencies * (2 - entropy)


class LogoView(QWidget):
    def __init__(self, profile: SiteProfile) -> None:
        super().__init__()
        set_properties(self, focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName=f"{profile.name} logo")
        self.profile, self._heights = profile, compute_letter_heights(profile.frequencies)
        self._leaves = [sorted(leaves, key=lambda leaf: leaf.context) for leaves in profile.leaves]
        self.position = int(np.argmax([len(leaves) for leaves in self._leaves]))

    @property
    def _column_width(self) -> float:
        return min((self.width() - _MARGIN - 16) / len(self._leaves), 56)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._set_position(int((event.position().x() - _MARGIN) // self._column_width))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._set_position(self.position + (1 if event.key() == Qt.Key.Key_Right else -1))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(get_theme().canvas))
            self._draw_logo(painter)
            self._draw_tree(painter)

    def _set_position(self, position: int) -> None:
        self.position = min(max(position, 0), len(self._leaves) - 1)
        self.update()

    def _format_position(self, position: int) -> str:
        offset = position - self.profile.boundary
        return f"+{offset + 1}" if offset >= 0 else f"\u2212{-offset}"

    def _draw_logo(self, painter: QPainter) -> None:
        theme, width, bottom = get_theme(), self._column_width, _TOP + _LOGO_HEIGHT
        highlight = QRectF(_MARGIN + self.position * width, _TOP, width, _LOGO_HEIGHT + 40)
        painter.fillRect(highlight, with_opacity(theme.accent, 0.12))
        captions = {_TOP: "2 bits", (_TOP + bottom) // 2: "1", bottom + 12: "Position", bottom + 29: "Leaves"}
        for y, caption in captions.items():
            draw_text(painter, caption, QRectF(0, y - 8, _MARGIN - 10, 16), theme.muted, RIGHT)
        grid_y = np.linspace(_TOP, bottom, 3).round()
        fill_boxes(painter, theme.line, _MARGIN, _MARGIN + width * len(self._leaves), grid_y, 1)
        site_x = _MARGIN + self.profile.boundary * width
        fill_boxes(painter, theme.muted, site_x, site_x, _TOP - 16, _LOGO_HEIGHT + 16)
        sides = {"start": ("upstream", "exon"), "donor": ("exon", "intron"), "acceptor": ("intron", "exon")}
        before, after = sides[self.profile.name]
        draw_text(painter, before, QRectF(site_x - 86, _TOP - 20, 80, 16), theme.muted, RIGHT)
        draw_text(painter, after, QRectF(site_x + 6, _TOP - 20, 80, 16), theme.muted, LEFT)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for position, heights in enumerate(self._heights * _LOGO_HEIGHT / 2):
            x, top = _MARGIN + position * width, float(bottom)
            for base in np.argsort(heights).tolist():
                top -= heights[base]
                _draw_letter(painter, base, QRectF(x + 1, top, width - 2, heights[base]))
            label, leaf_count = self._format_position(position), len(self._leaves[position])
            draw_text(painter, label, QRectF(x - 4, bottom + 4, width + 8, 16), theme.muted, size=10)
            draw_text(painter, str(leaf_count), QRectF(x, bottom + 21, width, 16), theme.text, size=10)

    def _draw_tree(self, painter: QPainter) -> None:
        theme, leaves = get_theme(), self._leaves[self.position]
        depth, row_height = len(leaves[0].context), min(26.0, (self.height() - _TREE_TOP - 8) / len(leaves))
        bars_x, heading = _MARGIN + _LEVEL_WIDTH * (depth + 0.6), QRectF(0, _TREE_TOP - 22, _LEVEL_WIDTH, 16)
        for level in range(depth):
            box = heading.translated(_MARGIN + _LEVEL_WIDTH * (level + 0.5), 0)
            draw_text(painter, f"If {self._format_position(self.position - level - 1)} is", box, theme.muted)
        width, label = max(self.width() - bars_x - 110, 40), self._format_position(self.position)
        draw_text(painter, f"{label} is", heading.translated(bars_x, 0), theme.muted, LEFT)
        draw_text(painter, "Fraction of sites", heading.translated(bars_x + width + 10, 0), theme.muted, LEFT)
        _draw_branches(painter, leaves, 0, _TREE_TOP, row_height)
        for index, leaf in enumerate(leaves):
            x, top = bars_x, _TREE_TOP + index * row_height
            for base, probability in enumerate(leaf.probabilities.tolist()):
                box = QRectF(x, top + 1, probability * width, row_height - 2)
                painter.fillRect(box, QColor(theme.frames[_COLOUR_INDICES[base]]))
                if box.width() > 12:
                    label = BASES[base] + f" {probability:.0%}" * (box.width() > 48)
                    draw_text(painter, label, box, FEATURE_TEXT_COLOUR, size=10)
                x = box.right()
            box = QRectF(x + 10, top, 60, row_height)
            draw_text(painter, f"{leaf.site_fraction:.0%}", box, theme.text, LEFT)


def _draw_branches(painter: QPainter, leaves: Sequence[ContextLeaf], level: int, top: float, row_height: float) -> None:
    """Draw the subtree that holds `leaves`, from depth `level` on."""
    if level >= len(leaves[0].context):
        return
    parent = QPointF(_MARGIN + _LEVEL_WIDTH * level + 22 * bool(level), top + row_height * len(leaves) / 2)
    for bases, group in groupby(leaves, lambda leaf: leaf.context[level]):
        subtree, left = list(group), _MARGIN + _LEVEL_WIDTH * (level + 1) - 22
        box = QRectF(left, top + row_height * (len(subtree) - 1) / 2, 44, row_height)
        painter.setPen(QColor(get_theme().neutral))
        painter.drawLine(QLineF(parent, QPointF(left, box.center().y())))
        draw_text(painter, "any" if len(bases) == 4 else bases, box, get_theme().text, size=12)
        _draw_branches(painter, subtree, level + 1, top, row_height)
        top += row_height * len(subtree)


def _draw_letter(painter: QPainter, base: int, box: QRectF) -> None:
    """Draw the letter of `base`, scaled to fill `box`."""
    outline = QPainterPath()
    outline.addText(0, 0, get_font(100, bold=True), BASES[base])
    bounds = outline.boundingRect()
    if box.height() >= 0.5 and not bounds.isEmpty():
        transform = QTransform().translate(box.x(), box.y())
        transform.scale(box.width() / bounds.width(), box.height() / bounds.height())
        transform.translate(-bounds.x(), -bounds.y())
        painter.fillPath(transform.map(outline), QColor(get_theme().frames[_COLOUR_INDICES[base]]))


class LogoDialog(QDialog):
    def __init__(self, profiles: Sequence[SiteProfile], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Splice Model")
        tabs, column = QTabWidget(documentMode=True), QVBoxLayout(self)
        tabs.tabBar().setDrawBase(False)
        tabs.tabBar().setExpanding(False)
        for profile in reversed(profiles):
            tabs.addTab(LogoView(profile), profile.name.capitalize())
        column.addWidget(tabs)
        hint = "Click a position, or use the arrow keys, to see how its base depends on the bases before it."
        column.addWidget(make_label(hint, "muted", wrap=True))
        apply_theme(self)
        self.finished.connect(self.deleteLater)
        self.resize(900, 560)
