"""Draws what lies over a page's pictures: captions, curves, text, marks and the selection."""

from collections.abc import Collection, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from npylens.column import Array, Indices
from npylens.display.colour import CLASS_COLOURS
from npylens.display.page import Page
from npylens.display.scene import Scene
from npylens.wording import shape_text
from npylens_gui.icons import icon
from npylens_gui.theme import colours

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_WRAPPED = Qt.TextFlag.TextWordWrap.value
_LABEL_LETTERS = 8


class TilePainter:
    def __init__(self, font: QFont, scene: Scene, width: float) -> None:
        """`width` is about that of a tile. It decides whether a caption takes a second line."""
        self._font = QFont(font)
        self._font.setPointSizeF(font.pointSizeF() * 0.88)
        self._metrics = metrics = QFontMetrics(self._font)
        shape = scene.dataset[scene.main].shape
        self._title = f"{scene.main}  {shape_text(shape)}" if scene.single else ""
        letters = _label_letters(scene)
        needed = metrics.horizontalAdvance(f"{shape[0]:,} · " + "n" * letters)
        self._stacked = bool(scene.labels) and not scene.single and needed > width
        self.caption_height = metrics.height() * (1 + self._stacked) + 4

    def draw(
        self,
        painter: QPainter,
        rects: Sequence[QRect],
        rows: Indices,
        page: Page | None,
        current: int,
        marked: Collection[int],
    ) -> None:
        painter.setFont(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shades = colours()
        for place, (rect, row) in enumerate(zip(rects, rows.tolist(), strict=True)):
            if page and page.lines:
                _draw_lines(painter, rect.adjusted(4, 6, -4, -6), page.lines[place])
            elif page and page.texts:
                painter.setPen(shades.text)
                painter.drawText(rect.adjusted(7, 5, -7, -5), _WRAPPED, page.texts[place])
            if row in marked:
                _draw_mark(painter, rect)
            chosen = place == current and not self._title
            self._draw_caption(painter, rect, row, page.captions[place] if page else "", chosen)
            if chosen:
                painter.setPen(QPen(QColor(shades.accent), 2))
                painter.drawRoundedRect(QRectF(rect).adjusted(-3, -3, 3, 3), 4, 4)

    def _draw_caption(
        self, painter: QPainter, tile: QRect, row: int, words: str, chosen: bool
    ) -> None:
        shades, metrics, number = colours(), self._metrics, self._title or f"{row:,}"
        # Captions may use most of the gap beside their tile.
        line = QRect(tile.left(), tile.bottom() + 5, tile.width() + 6, metrics.height())
        number_line, words_line = line, line
        if words and self._stacked:
            number_line = line.translated(0, metrics.height())
        elif words:
            number += " · "
            words_line = line.adjusted(metrics.horizontalAdvance(number), 0, -4, 0)
        for text, area, colour in (
            (number, number_line, shades.muted),
            (words, words_line, shades.text),
        ):
            painter.setPen(shades.accent if chosen else colour)
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, _LEFT, shown)


def _label_letters(scene: Scene) -> int:
    """Class numbers are short, and any other label wants room."""
    entries = [scene.dataset.entry(name) for name in scene.labels]
    short = all(
        entry.role.kind == "class" and entry.column.dtype.kind in "biuf" and not entry.class_names
        for entry in entries
    )
    return 2 * len(entries) if short else _LABEL_LETTERS


def draw_message(painter: QPainter, area: QRect, text: str) -> None:
    painter.setPen(colours().muted)
    flags = Qt.AlignmentFlag.AlignCenter.value | _WRAPPED
    painter.drawText(area.adjusted(40, 10, -40, -10), flags, text)


def _draw_mark(painter: QPainter, rect: QRect) -> None:
    veil = QColor(colours().canvas)
    veil.setAlpha(185)
    painter.fillRect(rect, veil)
    painter.setPen(QPen(QColor(colours().bad), 1))
    painter.drawRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5))
    badge = QRect(0, 0, 24, 24)
    badge.moveCenter(rect.center())
    icon("leave-out", colours().bad, 24).paint(painter, badge)


def _draw_lines(painter: QPainter, rect: QRect, lines: Array) -> None:
    x = np.linspace(rect.left(), rect.right(), lines.shape[1])
    for line, code in zip(lines, CLASS_COLOURS, strict=False):
        # A pen of any other width is many times slower.
        painter.setPen(QPen(QColor("#" + code), 0))
        painter.drawPath(pg.arrayToQPath(x, rect.bottom() - line * rect.height(), connect="finite"))
