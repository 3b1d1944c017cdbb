"""The points of the map: pan, zoom, a row under the pointer, and a lasso."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from npylens.app.review.scatter import Scatter, View, row_near
from npylens.app.review.tiles import Tile
from npylens.data.column import Array
from npylens_gui.controls import WHEEL_NOTCH
from npylens_gui.review.tile import draw_tile
from npylens_gui.theme import colours

TILE_SIDE = 112
_CELLS_WIDTH = 200


class Canvas(QWidget):
    hovered = Signal(object)
    """A row."""
    clicked = Signal(object)
    lassoed = Signal(object)
    """Rows."""

    def __init__(self) -> None:
        super().__init__()
        self.scatter: Scatter | None = None
        self.view = View((1, 1))
        self.lasso_chosen = False
        self.row: int | None = None
        self.tile: Tile | None = None
        self._drawn: tuple[Scatter, View, Array, Array] | None = None
        self._pointer = QPointF()
        self._pressed: QPointF | None = None
        self._outline: list[QPointF] = []
        self.setAccessibleName("Map")
        self.setMouseTracking(True)

    def show_scatter(self, scatter: Scatter | None) -> None:
        self.scatter, self.row, self.tile = scatter, None, None
        self.update()

    def show_view(self, view: View) -> None:
        self.view, self.row, self.tile = view, None, None
        self.update()

    def show_tiles(self, tiles: dict[int, list[Tile]]) -> None:
        self.tile = tiles[self.row][0] if self.row in tiles else None
        self.update()

    def _pixels(self, scatter: Scatter) -> tuple[Array, Array]:
        """Which row each pixel shows, and its colour."""
        self.view = replace(self.view, size=(self.width(), self.height()))
        if not self._drawn or self._drawn[:2] != (scatter, self.view):
            owners = scatter.owners(self.view)
            self._drawn = scatter, self.view, owners, scatter.picture(owners)
        return self._drawn[2:]

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.scatter:
            return
        pixels, form = self._pixels(self.scatter)[1], QImage.Format.Format_ARGB32_Premultiplied
        with QPainter(self) as painter:
            painter.drawImage(0, 0, QImage(pixels.data, *self.view.size, form))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._outline:
                veil = QColor(colours().accent)
                painter.setPen(QPen(veil, 1.5))
                veil.setAlpha(40)
                painter.setBrush(veil)
                painter.drawPolygon(self._outline)
            elif self.tile:
                self._draw_tile(painter)

    def _draw_tile(self, painter: QPainter) -> None:
        inner = _CELLS_WIDTH if self.tile and self.tile.cells else TILE_SIDE
        width, height = inner + 12, TILE_SIDE + 14 + 2 * self.fontMetrics().height()
        x, y = int(self._pointer.x()) + 14, int(self._pointer.y()) + 14
        x -= width + 28 if x + width > self.width() else 0
        y -= height + 28 if y + height > self.height() else 0
        painter.setPen(colours().line)
        painter.setBrush(QColor(colours().raised))
        painter.drawRoundedRect(x, y, width, height, 6, 6)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        draw_tile(painter, QRect(x + 6, y + 6, inner, TILE_SIDE), self.tile)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pointer = event.position()
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.button() == Qt.MouseButton.LeftButton and (self.lasso_chosen or shifted):
            self._outline = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._pointer = event.position() - self._pointer, event.position()
        if self._outline:
            self._outline.append(self._pointer)
        elif self._pressed is not None:
            self.show_view(self.view.moved(step.x(), step.y()))
        elif (row := self._row_at(self._pointer)) != self.row:
            self.row = row
            if row is None:
                self.tile = None
            else:
                self.hovered.emit(row)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, outline = self._pressed, self._outline
        self._pressed, self._outline = None, []
        self.update()
        if self.scatter and len(outline) > 2:
            corners = [(point.x(), point.y()) for point in outline]
            self.lassoed.emit(self.scatter.inside(self.view, corners))
        elif pressed is not None and (row := self._row_at(event.position())) is not None:
            dragged = (event.position() - pressed).manhattanLength()
            if dragged < QApplication.startDragDistance():
                self.clicked.emit(row)

    def _row_at(self, point: QPointF) -> int | None:
        if not self.scatter:
            return None
        return row_near(self._pixels(self.scatter)[0], int(point.x()), int(point.y()))

    def leaveEvent(self, event: QEvent) -> None:
        self.show_view(self.view)

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = event.position().x(), event.position().y()
        self.show_view(self.view.zoomed(1.3 ** (event.angleDelta().y() / WHEEL_NOTCH), at))
