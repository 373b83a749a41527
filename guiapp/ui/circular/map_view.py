"""Shows the map with the view and the selection on it, and moves the view from it."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QHelpEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget
from shiboken6 import isValid

from guiapp.genome.feature import Feature
from guiapp.genome.locus import Locus, get_feature_locus
from guiapp.ui.circular.map_figure import get_map_content
from guiapp.ui.circular.picture import MapContent, MapPicture
from guiapp.ui.circular.ring import Ring
from guiapp.ui.circular.ring_loader import RingLoader
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.legend import LegendLayout
from guiapp.ui.widgets.panel import format_tooltip, set_properties
from guiapp.ui.widgets.theme import get_theme, theme_manager, with_opacity

_FIRST_VIEW_FRACTION = 0.1  # Of the sequence: what a click shows if all of it is in view.
_HIT_TOLERANCE, _MIN_MARK_WIDTH = 2, 2  # In pixels.
_WHEEL_STEP = 120


class MapView(QWidget):
    """The worker paints the map into an image, so a change of the view repaints only its marks."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        set_properties(self, objectName="circular_map", accessibleName="Circular map", minimumSize=QSize(260, 260))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.session, self.loader = session, RingLoader(session, self)
        self.picture: MapPicture | None = None
        self._image, self._legend = QImage(), LegendLayout({}, 1)
        self._press_point: QPointF | None = None
        self._is_dragging = False
        self._sync_timer = QTimer(self, singleShot=True, interval=0)
        self._sync_timer.timeout.connect(self._sync_rings)
        session.project_changed.connect(self._sync_timer.start)
        session.view.changed.connect(self._follow_view)
        session.selection_changed.connect(self.update)
        self.loader.changed.connect(self._submit_rendering)
        theme_manager.changed.connect(self._submit_rendering)

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._sync_rings()
            self._submit_rendering()
        elif kind == QEvent.Type.Hide and isValid(self.session):  # A floating map is also hidden as it is destroyed.
            self.loader.cancel()
            self.session.worker.cancel(self)
        elif kind == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            text = self.get_tooltip(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), text and format_tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(get_theme().canvas))
            if not (picture := self._get_current_picture()):
                return
            painter.drawImage(0, 0, self._image)
            self._legend.paint(painter, round(2 * picture.centre.y()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(picture.centre)
            view, selection, theme = self.session.view, self.session.selection, get_theme()
            if view.span < view.sequence.length:
                _paint_range(painter, picture, view.locus, theme.accent, 0.16)
            if selection and selection.locus.seqid == view.sequence.name:
                _paint_range(painter, picture, selection.locus, theme.text, 0.1)

    def get_tooltip(self, point: QPointF) -> str:
        ring, feature = self._find_item(point)
        if not (ring and self.picture):
            return ""
        sequence = self.session.view.sequence
        if not feature:
            return f"{ring.title}\n{sequence.name}:{min(int(self._to_position(point)) + 1, sequence.length):,}"
        lines = f"{feature.kind} {feature.label[:200]}", feature.get("product")[:400]
        return "\n".join(filter(None, [ring.title, *lines, get_feature_locus(feature).format(sequence)]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        picture = self._get_current_picture()
        if picture and event.button() == Qt.MouseButton.LeftButton:
            distance = _get_length(event.position() - picture.centre)
            if picture.inner_radius / 2 <= distance <= picture.centre.y():  # Not the title or the legend.
                self._press_point, self._is_dragging = event.position(), False
                self.session.view.push_history()
                self._centre_view(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_point is not None:
            self._is_dragging |= (
                _get_length(event.position() - self._press_point) >= QApplication.startDragDistance() / 3
            )
            self._centre_view(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._press_point is not None:
            ring, feature = self._find_item(self._press_point)
            if ring and feature and not self._is_dragging:
                has_features = self.session.snapshot.get_source(ring.track).result_type == "features"
                locus = get_feature_locus(feature)
                self.session.select(Selection(locus, feature, ring.track.id) if has_features else Selection(locus))
            self._press_point = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.session.view.zoom(1.3 ** (-event.angleDelta().y() / _WHEEL_STEP))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        view, keys = self.session.view, Qt.Key
        if event.key() in (keys.Key_Left, keys.Key_Right):
            view.pan(view.span / 2 * (1 if event.key() == keys.Key_Right else -1))
        elif event.key() in (keys.Key_Plus, keys.Key_Equal, keys.Key_Minus):
            view.zoom(2 if event.key() == keys.Key_Minus else 0.5)
        else:
            super().keyPressEvent(event)

    def _get_current_picture(self) -> MapPicture | None:
        """Return the picture, unless it still shows the previous sequence."""
        return self.picture if self.picture and self.picture.content.sequence is self.session.view.sequence else None

    def _follow_view(self) -> None:
        if not self._get_current_picture():
            self._sync_timer.start()
        self.update()

    def _sync_rings(self) -> None:
        if self.isVisible():
            self.loader.sync()

    def _submit_rendering(self) -> None:
        if self.isVisible() and self.session.is_open:
            content = get_map_content(self.loader)
            legend = LegendLayout(content.get_legend(), self.width())
            size = QSize(self.width(), max(self.height() - legend.height, self.height() // 2))
            work = partial(_render_map, content, size, self.devicePixelRatioF())
            self.session.worker.submit(self, work, partial(self._show_map, legend))

    def _show_map(self, legend: LegendLayout, result: tuple[MapPicture, QImage]) -> None:
        self._legend, (self.picture, self._image) = legend, result
        self.update()

    def _to_position(self, point: QPointF) -> float:
        assert self.picture
        return self.picture.projection.to_position(point - self.picture.centre)

    def _centre_view(self, point: QPointF) -> None:
        view = self.session.view
        if view.span >= view.sequence.length:
            view.zoom(_FIRST_VIEW_FRACTION)
        view.pan(self._to_position(point) - (view.start + view.span / 2))

    def _find_item(self, point: QPointF) -> tuple[Ring | None, Feature | None]:
        if picture := self._get_current_picture():
            radius = _get_length(point - picture.centre)
            for ring, (inner, outer) in zip(picture.content.rings, picture.bands, strict=True):
                if inner <= radius < outer:
                    tolerance = _HIT_TOLERANCE / (picture.projection.radians_per_base * outer)
                    return ring, ring.find_feature(
                        self._to_position(point), (radius - inner) / (outer - inner), tolerance
                    )
        return None, None


def _render_map(content: MapContent, size: QSize, pixel_ratio: float) -> tuple[MapPicture, QImage]:
    picture, image = (
        MapPicture(content, size.width(), size.height()),
        QImage(size * pixel_ratio, QImage.Format.Format_RGB32),
    )
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(QColor(content.theme.canvas))
    with QPainter(image) as painter:
        picture.paint(painter)
    return picture, image


def _paint_range(painter: QPainter, picture: MapPicture, locus: Locus, colour: str, opacity: float) -> None:
    """Paint a sector across all rings."""
    min_length = _MIN_MARK_WIDTH / (picture.projection.radians_per_base * picture.radius)
    padding = max(min_length - locus.length, 0) / 2
    painter.setPen(QPen(QColor(colour), 1))
    painter.setBrush(with_opacity(colour, opacity))
    radii = picture.inner_radius - 3, picture.radius + 3
    painter.drawPolygon(picture.projection.build_sector(locus.start - padding, locus.end + padding, *radii))


def _get_length(vector: QPointF) -> float:
    return math.hypot(vector.x(), vector.y())
