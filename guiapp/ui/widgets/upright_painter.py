"""A painter whose text stays readable while its x axis is mirrored."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF
from PySide6.QtGui import QPainter, QTransform


class UprightTextPainter(QPainter):
    """Under a mirroring transform, text takes its mirrored position and is mirrored back about its own centre."""

    def drawText(self, *arguments: Any) -> Any:
        if not is_mirrored(self):
            return super().drawText(*arguments)
        if isinstance(arguments[0], QRect | QRectF) or len(arguments) > 3:
            centre = QRectF(self.boundingRect(*arguments)).center().x()
        else:
            centre = _get_x(arguments[0]) + self.fontMetrics().horizontalAdvance(arguments[-1]) / 2
        return self._draw_mirrored(super().drawText, arguments, centre)

    def drawStaticText(self, *arguments: Any) -> None:
        if not is_mirrored(self):
            super().drawStaticText(*arguments)
        else:
            centre = _get_x(arguments[0]) + self.fontMetrics().horizontalAdvance(arguments[-1].text()) / 2
            self._draw_mirrored(super().drawStaticText, arguments, centre)

    def _draw_mirrored(self, draw: Callable[..., Any], arguments: tuple[Any, ...], centre: float) -> Any:
        transform = self.worldTransform()
        mirror_x_axis(self, round(2 * centre))
        result = draw(*arguments)
        self.setWorldTransform(transform)
        return result


def is_mirrored(painter: QPainter) -> bool:
    return painter.worldTransform().determinant() < 0


def mirror_x_axis(painter: QPainter, width: float) -> None:
    """Map each x to `width` - x."""
    painter.setWorldTransform(QTransform(-1, 0, 0, 1, width, 0), True)


def _get_x(position: QPoint | QPointF | float) -> float:
    return position.x() if isinstance(position, QPoint | QPointF) else position
