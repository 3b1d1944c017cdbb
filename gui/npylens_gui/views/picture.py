"""A row's picture, to zoom and pan. It does without pyqtgraph, whose import delays a launch."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from npylens.app.display.detail import Layer, visible_area
from npylens_gui.controls import WHEEL_NOTCH
from npylens_gui.theme import colours
from npylens_gui.views.tiles import image_of

_SETTLE_MS = 80
_ZOOM_STEP = 1 / 0.7
# Zooming ends when a pixel is this many times the view's height, or the picture this part of it.
_FARTHEST_ZOOM = 2


class PictureView(QWidget):
    pointed = Signal(str)
    """The values under the cursor; empty when it is off the picture."""
    detail_wanted = Signal(object)
    """The Area of a thinned picture that is now in view."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Picture. Plus and minus zoom, arrows pan, 0 fits.")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._layers: list[tuple[Layer, float]] = []
        """Each with the place of its left edge."""
        self._detail: Layer | None = None
        self._extent = QRectF()
        self._centre, self._scale = QPointF(), 1.0
        self._dragged_from = QPointF()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._ask_for_detail)

    @property
    def in_view(self) -> QRectF:
        """In the picture's own pixels."""
        area = QRectF(QPointF(), QSizeF(self.size()) / self._scale)
        area.moveCenter(self._centre)
        return area

    def to_widget(self, point: QPointF) -> QPointF:
        return (point - self.in_view.topLeft()) * self._scale

    def to_picture(self, point: QPointF) -> QPointF:
        return self.in_view.topLeft() + point / self._scale

    def show_layers(self, layers: list[Layer]) -> None:
        """Side by side. The zoom stays while pictures keep their size."""
        self._layers, self._detail, left = [], None, 0.0
        for layer in layers:
            self._layers.append((layer, left))
            left += layer.size[1] * 1.03
        if layers:
            width = self._layers[-1][1] + layers[-1].size[1]
            extent = QRectF(0, 0, width, max(layer.size[0] for layer in layers))
            if extent != self._extent:
                self._extent = extent
                self.fit()
        self._view_changed()

    def show_detail(self, layers: list[Layer]) -> None:
        self._detail = layers[0]
        self.update()

    def fit(self) -> None:
        self._centre, self._scale = self._extent.center(), self._fitting_scale()
        self._view_changed()

    def describe(self, point: QPointF) -> str:
        """The values at a point in the picture's own pixels."""
        for layer, left in [(self._detail, 0.0), *self._layers]:
            if layer and (
                text := layer.describe(int(point.y() // 1), int((point.x() - left) // 1))
            ):
                return text
        return ""

    def _fitting_scale(self) -> float:
        if self._extent.isEmpty() or self.size().isEmpty():
            return 1.0
        return min(self.width() / self._extent.width(), self.height() / self._extent.height())

    def _zoom(self, steps: float, anchor: QPointF) -> None:
        """`anchor` is the point of the picture that stays where it is."""
        least, most = self._fitting_scale() / _FARTHEST_ZOOM, self.height() * _FARTHEST_ZOOM
        scale = max(least, min(self._scale * _ZOOM_STEP**steps, most))
        self._centre = anchor + (self._centre - anchor) * (self._scale / scale)
        self._scale = scale
        self._view_changed()

    def _pan(self, distance: QPointF) -> None:
        self._centre += distance
        self._view_changed()

    def _view_changed(self) -> None:
        self.update()
        if self._layers and self._layers[0][0].area[0].step > 1:
            self._settle.start()

    def _ask_for_detail(self) -> None:
        if self._layers:
            whole, view = self._layers[0][0], self.in_view
            area = visible_area(whole.size, view.top(), view.left(), view.bottom(), view.right())
            if all(area) and area[0].step < whole.area[0].step:
                self.detail_wanted.emit(area)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours().tile)
            for layer, left in [*self._layers, (self._detail, 0.0)]:
                if layer:
                    self._draw(painter, layer, left)

    def _draw(self, painter: QPainter, layer: Layer, left: float) -> None:
        lines, columns = layer.area
        corner = self.to_widget(QPointF(left + columns.start, lines.start))
        across, down = self._scale * columns.step, self._scale * lines.step
        painter.setTransform(QTransform(across, 0, 0, down, corner.x(), corner.y()))
        painter.drawImage(0, 0, image_of(layer.rgba))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(event.angleDelta().y() / WHEEL_NOTCH, self.to_picture(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self._pan((self._dragged_from - event.position()) / self._scale)
            self._dragged_from = event.position()
        self.pointed.emit(self.describe(self.to_picture(event.position())))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view = Qt.Key(event.key()), self.in_view
        zooms = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
        x = (key == Qt.Key.Key_Right) - (key == Qt.Key.Key_Left)
        y = (key == Qt.Key.Key_Down) - (key == Qt.Key.Key_Up)
        event.accept()
        if self.isHidden():
            event.ignore()
        elif key in zooms:
            self._zoom(zooms[key], self._centre)
        elif key == Qt.Key.Key_0:
            self.fit()
        elif (x or y) and not view.adjusted(-0.01, -0.01, 0.01, 0.01).contains(self._extent):
            self._pan(QPointF(x * view.width(), y * view.height()) / 8)
        else:
            event.ignore()
