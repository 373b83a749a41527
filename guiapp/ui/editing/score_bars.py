"""A bar chart of the terms of a gene's log-odds score."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from guiapp.ui.tracks.drawing import LEFT, RIGHT, draw_text, fill_boxes
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme

_NAME_WIDTH, _VALUE_WIDTH, _MIN_ROW_HEIGHT, _CAPTION_HEIGHT = 138, 46, 13, 17  # In pixels.


class ScoreBars(QWidget):
    def __init__(self, total_label: str = "Log-odds of a gene") -> None:
        super().__init__()
        self._total_label = total_label
        set_properties(self, objectName="score_parts", accessibleName="Parts of the score", minimumWidth=270)
        self.parts: dict[str, float] = {}
        self.caption = ""  # Names the gene that `parts` describe, unless that is the selected one.

    def show_parts(self, parts: Mapping[str, float], caption: str = "") -> None:
        self.caption = caption
        self.parts = dict(sorted(parts.items(), key=lambda part: -abs(part[1])))
        lines = "\n".join(f"{name}: {value:+.1f}" for name, value in self.parts.items())
        self.setAccessibleDescription(f"{caption}\n{lines}".strip())
        legend = "Log-odds in nats: right speaks for a gene and left against."
        self.setToolTip(format_tooltip(f"{caption}\n{legend}\n{lines}".strip()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, rows = get_theme(), list(self.parts.items())
        caption_height = _CAPTION_HEIGHT * bool(self.caption)
        chart_height = self.height() - caption_height
        max_rows = max(chart_height // _MIN_ROW_HEIGHT - 1, 2)
        if len(rows) > max_rows:
            rows[max_rows - 1 :] = [("The rest", sum(value for _, value in rows[max_rows - 1 :]))]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.canvas))
            if not rows:
                draw_text(painter, "The model has no score for this CDS.", QRectF(self.rect()), theme.muted)
                return
            box = QRectF(8, 0, self.width() - 8, caption_height)
            draw_text(painter, self.caption, box, theme.muted, LEFT)
            painter.translate(0, caption_height)
            values, height = [value for _, value in rows], min(chart_height // (len(rows) + 1), 20)
            low, high = min(*values, 0), max(*values, 0)
            scale = (self.width() - _NAME_WIDTH - _VALUE_WIDTH - 16) / max(high - low, 1)
            zero_x = _NAME_WIDTH + _VALUE_WIDTH + 8 - low * scale
            for index, (name, value) in enumerate([*rows, (self._total_label, sum(values))]):
                top, is_total = index * height, index == len(rows)
                box = QRectF(8, top, _NAME_WIDTH - 8, height)
                draw_text(painter, name, box, theme.text, LEFT, bold=is_total)
                label = f"{value:+.1f}".replace("-", "\u2212")
                box = QRectF(_NAME_WIDTH - 6, top, _VALUE_WIDTH + 6, height)
                draw_text(painter, label, box, theme.text if is_total else theme.muted, RIGHT, bold=is_total)
                if not is_total:
                    left, right = sorted((zero_x, zero_x + value * scale))
                    colour = theme.accent if value > 0 else theme.missed
                    fill_boxes(painter, colour, left, right, top + 3, height - 5)
            fill_boxes(painter, theme.neutral, zero_x, zero_x, 0, height * len(rows))
