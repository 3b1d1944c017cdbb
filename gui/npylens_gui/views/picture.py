"""A row's picture, to zoom and pan."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from npylens.app.display.detail import Layer, visible_area
from npylens_gui.theme import colours, theme

_SETTLE_MS = 80


class PictureView(pg.GraphicsView):  # type: ignore[misc]
    pointed = Signal(str)
    """The values under the cursor; empty when it is off the picture."""
    detail_wanted = Signal(object)
    """The Area of a thinned picture that is now in view."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Picture. Plus and minus zoom, arrows pan, 0 fits.")
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self._items = [pg.ImageItem(axisOrder="row-major") for _ in range(3)]
        for item in self._items:
            self.box.addItem(item)
        self._layers: list[tuple[Layer, float]] = []
        self._detail: Layer | None = None
        self._extent = QRectF()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._ask_for_detail)
        self.box.sigRangeChanged.connect(self._range_changed)
        self.box.sigResized.connect(self.fit)
        theme().changed.connect(self._recolour)
        self._recolour()

    def show_layers(self, layers: list[Layer]) -> None:
        """Side by side. The zoom stays while pictures keep their size."""
        self._layers, self._detail, left = [], None, 0.0
        for item in self._items[len(layers) :]:
            item.hide()
        for item, layer in zip(self._items, layers, strict=False):
            _place(item, layer, left)
            self._layers.append((layer, left))
            left += layer.size[1] * 1.03
        if layers:
            width = self._layers[-1][1] + layers[-1].size[1]
            extent = QRectF(0, 0, width, max(layer.size[0] for layer in layers))
            if extent != self._extent:
                self._extent = extent
                self.fit()
            self._range_changed()

    def show_detail(self, layers: list[Layer]) -> None:
        self._detail = layers[0]
        _place(self._items[-1], layers[0], 0)

    def fit(self) -> None:
        if not self._extent.isEmpty():
            self.box.setRange(self._extent, padding=0)

    def describe(self, point: QPointF) -> str:
        """The values at a point in the picture's own pixels."""
        for layer, left in [(self._detail, 0.0), *self._layers]:
            if layer and (
                text := layer.describe(int(point.y() // 1), int((point.x() - left) // 1))
            ):
                return text
        return ""

    def _range_changed(self) -> None:
        if self._layers and self._layers[0][0].area[0].step > 1:
            self._settle.start()

    def _ask_for_detail(self) -> None:
        if self._layers:
            whole, view = self._layers[0][0], self.box.viewRect()
            area = visible_area(whole.size, view.top(), view.left(), view.bottom(), view.right())
            if all(area) and area[0].step < whole.area[0].step:
                self.detail_wanted.emit(area)

    def _recolour(self) -> None:
        self.setBackground(colours().tile)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        self.pointed.emit(self.describe(point))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit("")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view = Qt.Key(event.key()), self.box.viewRect()
        zooms = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
        x = (key == Qt.Key.Key_Right) - (key == Qt.Key.Key_Left)
        y = (key == Qt.Key.Key_Down) - (key == Qt.Key.Key_Up)
        event.accept()
        if self.isHidden():
            event.ignore()
        elif key in zooms:
            self.box.scaleBy((zooms[key], zooms[key]))
        elif key == Qt.Key.Key_0:
            self.fit()
        elif (x or y) and not view.adjusted(-0.01, -0.01, 0.01, 0.01).contains(self._extent):
            self.box.translateBy(x=x * view.width() / 8, y=y * view.height() / 8)
        else:
            event.ignore()


def _place(item: pg.ImageItem, layer: Layer, left: float) -> None:
    lines, columns = layer.area
    item.setImage(layer.rgba, autoLevels=False, levels=None)
    width, height = len(columns) * columns.step, len(lines) * lines.step
    item.setRect(left + columns.start, lines.start, width, height)
    item.show()
