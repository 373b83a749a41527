"""An image of a track's drawing area and its surroundings, from which the frames of a pan or a zoom are copied."""

import time
from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPixmap

from guiapp.ui.tracks.drawing import Canvas
from guiapp.ui.widgets.theme import get_theme

_MARGIN_FRACTION = 1 / 6  # Of the width, on each side. Tracks fetch about as much beyond the view.
_MAX_SCALE_FACTOR = 1.3  # Beyond it, lines would blur and letters would look distorted.
_RENEWAL_MARGIN_FRACTION, _RENEWAL_SCALE_FACTOR = 1 / 20, 1.17  # These leave a few frames until the limits above.
_MIN_OUTDATED_AGE_SECONDS = 0.1  # New data mostly look the same, and a quick gesture renews the buffer anyway.


def is_small_move(start: float, span: float, new_start: float, new_span: float) -> bool:
    """Whether the change of the view can be one frame of a continuous pan or zoom."""
    shift = abs(new_start + new_span / 2 - start - span / 2)
    return shift <= _MARGIN_FRACTION * span and _is_within_factor(span, new_span, _RENEWAL_SCALE_FACTOR)


def _is_within_factor(span: float, new_span: float, factor: float) -> bool:
    return span / factor <= new_span <= span * factor


class GestureBuffer:
    """A copy is scaled or aligned to whole pixels, so the last frame of a gesture must be drawn again."""

    def __init__(self, canvas: Canvas, ratio: float, draw: Callable[[QPixmap, Canvas], None]) -> None:
        margin = round(canvas.width * _MARGIN_FRACTION)
        margin_bases, width = margin / canvas.pixels_per_base, canvas.width + 2 * margin
        self.is_outdated = False  # Whether the track has received data since.
        self._view_span, self._creation_time = canvas.span, time.monotonic()
        self._canvas = Canvas(canvas.start - margin_bases, canvas.span + 2 * margin_bases, width, canvas.height)
        self._pixmap = QPixmap(QSize(width, canvas.height) * ratio)
        self._pixmap.setDevicePixelRatio(ratio)
        self._pixmap.fill(get_theme().canvas)
        draw(self._pixmap, self._canvas)

    def can_paint(self, canvas: Canvas) -> bool:
        return self._covers_view(canvas, 0) and _is_within_factor(self._view_span, canvas.span, _MAX_SCALE_FACTOR)

    def is_expiring(self, canvas: Canvas) -> bool:
        if self.is_outdated and time.monotonic() - self._creation_time >= _MIN_OUTDATED_AGE_SECONDS:
            return True
        is_sharp = _is_within_factor(self._view_span, canvas.span, _RENEWAL_SCALE_FACTOR)
        return not (is_sharp and self._covers_view(canvas, _RENEWAL_MARGIN_FRACTION * canvas.span))

    def paint(self, painter: QPainter, canvas: Canvas, is_flipped: bool) -> None:
        """The image of a flipped view is already mirrored, so `painter` must not be."""
        left, ratio = canvas.to_x(self._canvas.start), self._pixmap.devicePixelRatioF()
        scale = self._view_span / canvas.span
        if is_flipped:
            left = canvas.width - left - scale * self._canvas.width
        source, size = QRectF(self._pixmap.rect()), self._pixmap.deviceIndependentSize()
        target = QRectF(round(left * ratio) / ratio, 0, scale * size.width(), size.height())
        # Interpolation is slow, and small pixels look smooth without it.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, ratio < 2)
        painter.drawPixmap(target, self._pixmap, source)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def _covers_view(self, canvas: Canvas, margin_bases: float) -> bool:
        return margin_bases <= canvas.start - self._canvas.start <= self._canvas.span - canvas.span - margin_bases
