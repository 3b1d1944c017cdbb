"""Draws a page: its pictures, curves or texts, and their captions."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.display.page import Page, Tiling
from npylens.app.display.scene import Scene
from npylens.data.column import Array
from npylens_gui.theme import Colours, colours
from npylens_gui.views.lettering import fitted

_WRAPPED = Qt.TextFlag.TextWordWrap.value
_LABEL_LETTERS = 8
# How far a row number may reach into the gap beside its tile.
_SPILL = 6


class TilePainter:
    """Make it on the main thread. It then paints on any."""

    def __init__(self, font: QFont, scene: Scene, width: float) -> None:
        """`width` is about that of a tile. It decides whether a caption takes a second line."""
        small = QFont(font)
        small.setPointSizeF(font.pointSizeF() * 0.88)
        self._font_text, metrics = small.toString(), QFontMetrics(small)
        self._numbered = not scene.single
        needed = metrics.horizontalAdvance(
            f"#{len(scene.dataset):,} " + "n" * _label_letters(scene)
        )
        self._stacked = bool(scene.labels) and self._numbered and needed > width
        self.caption_height = metrics.height() * (1 + self._stacked) + 4
        if scene.form == "curves":
            # Slow to import, and only safe on the main thread.
            from pyqtgraph import arrayToQPath

            self._path_through = arrayToQPath

    def sheet(self, tiling: Tiling, page: Page, shades: Colours) -> QImage:
        """The whole page as one picture, so that the main thread has only to copy it."""
        left, top, width, height = tiling.box(tiling.size - 1)
        size = QSize(left + width + _SPILL, top + height + self.caption_height + 2)
        image = QImage(size * tiling.density, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(tiling.density)
        image.fill(QColor(shades.canvas))
        with QPainter(image) as painter:
            self.draw(painter, tiling, page, shades)
        return image

    def draw(self, painter: QPainter, tiling: Tiling, page: Page, shades: Colours) -> None:
        rects = [QRect(*tiling.box(place)) for place in range(len(page.rows))]
        fill(painter, rects, shades.tile)
        if page.atlas is not None:
            height, width, _ = page.atlas.shape
            area = QRectF(0, 0, width / tiling.density, height / tiling.density)
            painter.drawImage(area, image_of(page.atlas))
        # A font keeps its glyphs for one thread, so each painting takes a font of its own.
        font = QFont()
        font.fromString(self._font_text)
        painter.setFont(font)
        if self._numbered:
            self._draw_captions(painter, rects, page, shades)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for rect, lines in zip(rects, page.lines or (), strict=False):
            self._draw_lines(painter, rect.adjusted(4, 6, -4, -6), lines)
        painter.setPen(shades.text)
        for rect, text in zip(rects, page.texts or (), strict=False):
            painter.drawText(rect.adjusted(7, 5, -7, -5), _WRAPPED, text)

    def _draw_lines(self, painter: QPainter, rect: QRect, lines: Array) -> None:
        x = np.linspace(rect.left(), rect.right(), lines.shape[1])
        for line, code in zip(lines, CLASS_COLOURS, strict=False):
            # A pen of any other width is many times slower.
            painter.setPen(QPen(QColor("#" + code), 0))
            y = rect.bottom() - line * rect.height()
            painter.drawPath(self._path_through(x, y, connect="finite"))

    def _draw_captions(
        self, painter: QPainter, rects: Sequence[QRect], page: Page, shades: Colours
    ) -> None:
        """The labels come first, and the row number after them or below them."""
        if not rects:
            return
        metrics, width = painter.fontMetrics(), rects[0].width()
        below = rects[0].height() + 5 + metrics.ascent()
        lower = below + metrics.height() * self._stacked
        # Wrapping the Qt method itself makes PySide load all its signatures, which delays a launch.
        advance = cache(lambda letter: metrics.horizontalAdvance(letter))
        elided = cache(lambda words, room: fitted(words, metrics, room))
        labels = []
        painter.setPen(QColor(shades.muted))
        for rect, row, words in zip(rects, page.rows.tolist(), page.captions, strict=True):
            x, y, number = rect.x(), rect.y(), f"#{row:,}"
            taken = sum(map(advance, number))
            if taken > width + _SPILL:
                # The last digits are the ones that tell neighbours apart.
                number = metrics.elidedText(str(row), Qt.TextElideMode.ElideLeft, width + _SPILL)
            beside = bool(words) and not self._stacked
            painter.drawText(QPointF(x + (width - taken if beside else 0), y + lower), number)
            if words:
                room = width - taken - 4 if beside else width + _SPILL
                labels.append((QPointF(x, y + below), elided(words, room)))
        painter.setPen(QColor(shades.text))
        for point, words in labels:
            painter.drawText(point, words)


def _label_letters(scene: Scene) -> int:
    """Class numbers are short, and any other label wants room."""
    entries = [scene.dataset.entry(name) for name in scene.labels[:_LABEL_LETTERS]]
    short = all(
        entry.role.kind == "class" and entry.column.dtype.kind in "biuf" and not entry.class_names
        for entry in entries
    )
    digits = (2 if entry.column.dtype.itemsize == 1 else 3 for entry in entries)
    return sum(digits) + 2 * (len(entries) - 1) if short else _LABEL_LETTERS


def image_of(rgba: Array) -> QImage:
    height, width, _ = rgba.shape
    return QImage(np.ascontiguousarray(rgba).data, width, height, QImage.Format.Format_RGBA8888)


def fill(painter: QPainter, rects: list[QRect], colour: str) -> None:
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRects(rects)
    painter.restore()


def draw_message(painter: QPainter, area: QRect, text: str) -> None:
    painter.setPen(colours().muted)
    flags = Qt.AlignmentFlag.AlignCenter.value | _WRAPPED
    painter.drawText(area.adjusted(40, 10, -40, -10), flags, text)
