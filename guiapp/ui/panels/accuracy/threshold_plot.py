"""A histogram whose threshold can be dragged."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from guiapp.ui.charts.plot import Plot


class ThresholdPlot(Plot):
    """A press anywhere starts the drag, so that a threshold outside the plotted range can be moved too."""

    dragged = Signal(float)  # A value of the measure.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_inside = bool(self.chart.layers) and self._area.contains(event.position())
        self.setCursor(Qt.CursorShape.SizeHorCursor if is_inside else Qt.CursorShape.ArrowCursor)
        if self._pressed and self.chart.layers:
            x = min(max(event.position().x(), self._area.left()), self._area.right())
            self.dragged.emit(self._x.to_value(x))
