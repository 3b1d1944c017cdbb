"""Draws one row, with its name and its labels below."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.review.tiles import Tile
from npylens_gui.theme import colours

_WRAPPED = Qt.TextFlag.TextWrapAnywhere.value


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
        painter.setPen(colours().text)
        painter.drawText(rect.adjusted(4, 2, -2, -2), _WRAPPED, tile.text)
    metrics = painter.fontMetrics()
    lines = [(tile.caption, colours().text)] if tile.caption else []
    for number, (text, colour) in enumerate([*lines, (tile.name, colours().muted)]):
        painter.setPen(colour)
        start = rect.bottomLeft() + QPoint(0, 3 + metrics.ascent() + number * metrics.height())
        painter.drawText(start, metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width()))
