"""Draws one row, with its name and its labels below."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTextOption

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.review.cells import Cell
from npylens.app.review.tiles import Tile
from npylens_gui.theme import colours

_WRAPPED = QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere


def draw_tile(painter: QPainter, rect: QRect, tile: Tile | None) -> None:
    """Takes two lines of text below `rect`."""
    painter.fillRect(rect, colours().tile)
    if not tile:
        return
    if (pixels := tile.picture) is not None:
        height, width = pixels.shape[:2]
        image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
        image.setDevicePixelRatio(painter.device().devicePixelRatioF())
        painter.drawImage(rect.topLeft(), image)
    elif tile.lines is not None:
        x = np.linspace(rect.left(), rect.right(), tile.lines.shape[1])
        for line, code in zip(tile.lines, CLASS_COLOURS, strict=False):
            painter.setPen(QPen(QColor("#" + code), 0))
            y = rect.bottom() - line * (rect.height() - 1)
            painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
    else:
        _draw_cells(painter, rect.adjusted(5, 3, -5, -3), tile.cells)
    metrics = painter.fontMetrics()
    lines = [(tile.caption, colours().text)] if tile.caption else []
    for number, (text, colour) in enumerate([*lines, (tile.name, colours().muted)]):
        painter.setPen(colour)
        start = rect.bottomLeft() + QPoint(0, 3 + metrics.ascent() + number * metrics.height())
        painter.drawText(start, metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width()))


def _draw_cells(painter: QPainter, rect: QRect, cells: Sequence[Cell]) -> None:
    """A text fills the lines that up to two other cells leave."""
    metrics, elided = painter.fontMetrics(), Qt.TextElideMode.ElideMiddle
    height, lines = metrics.height(), rect.height() // metrics.height()
    top = rect.top()
    if cells and cells[0].prose:
        prose, cells = cells[0], cells[1:3]
        option, taken = QTextOption(), max(lines - len(cells), 1)
        option.setWrapMode(_WRAPPED)
        painter.save()
        painter.setPen(colours().text)
        painter.setClipRect(room := QRectF(rect.left(), top, rect.width(), taken * height))
        painter.drawText(room, prose.text, option)
        painter.restore()
        top, lines = top + taken * height, lines - taken
    for number, cell in enumerate(cells[:lines]):
        text = metrics.elidedText(cell.text, elided, rect.width() * 2 // 3)
        left = rect.width() - metrics.horizontalAdvance(text)
        start = QPoint(rect.left(), top + number * height + metrics.ascent())
        painter.setPen(colours().muted)
        painter.drawText(start, metrics.elidedText(cell.name, elided, left - 6))
        painter.setPen(colours().text)
        painter.drawText(start + QPoint(left, 0), text)
