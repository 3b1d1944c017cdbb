"""Draws what lies over a page's pictures: captions, curves, text, marks and the selection."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPixmap

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.display.page import Page
from npylens.app.display.scene import Scene
from npylens.data.classes import Label
from npylens.data.column import Array, Indices
from npylens_gui.icons import icon
from npylens_gui.theme import colours
from npylens_gui.views.lettering import fitted

_WRAPPED = Qt.TextFlag.TextWordWrap.value
_LABEL_LETTERS = 8
# How far a row number may reach into the gap beside its tile.
_SPILL = 6
_BADGE = 16


class Marks(NamedTuple):
    """Each has a bool for every tile."""

    selected: Array
    left_out: Array
    relabelled: Array


class TilePainter:
    def __init__(self, font: QFont, scene: Scene, width: float) -> None:
        """`width` is about that of a tile. It decides whether a caption takes a second line."""
        self._font = QFont(font)
        self._font.setPointSizeF(font.pointSizeF() * 0.88)
        self._metrics = metrics = QFontMetrics(self._font)
        self._numbered = not scene.single
        needed = metrics.horizontalAdvance(
            f"#{len(scene.dataset):,} " + "n" * _label_letters(scene)
        )
        self._stacked = bool(scene.labels) and self._numbered and needed > width
        self.caption_height = metrics.height() * (1 + self._stacked) + 4

    def draw(
        self,
        painter: QPainter,
        rects: Sequence[QRect],
        rows: Indices,
        page: Page | None,
        current: int,
        marks: Marks | None,
        class_colours: Mapping[Label, str],
    ) -> None:
        painter.setFont(self._font)
        if page and page.classes and class_colours:
            stripes: dict[str, list[QRect]] = {}
            for rect, value in zip(rects, page.classes, strict=True):
                if colour := class_colours.get(value):
                    stripe = QRect(rect.x(), rect.bottom() + 1, rect.width(), 3)
                    stripes.setdefault(colour, []).append(stripe)
            for colour, alike in stripes.items():
                fill(painter, alike, colour)
        if self._numbered:
            self._draw_captions(painter, rects, rows, page.captions if page else [""] * len(rows))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for place, rect in enumerate(rects):
            if page and page.lines:
                _draw_lines(painter, rect.adjusted(4, 6, -4, -6), page.lines[place])
            elif page and page.texts:
                painter.setPen(colours().text)
                painter.drawText(rect.adjusted(7, 5, -7, -5), _WRAPPED, page.texts[place])
        if marks:
            _draw_marks(painter, rects, marks)
        if 0 <= current < len(rects):
            painter.setPen(QPen(QColor(colours().accent), 2))
            ring = QRectF(rects[current]).adjusted(-4, -4, 4, self.caption_height + 2)
            painter.drawRoundedRect(ring, 5, 5)

    def _draw_captions(
        self, painter: QPainter, rects: Sequence[QRect], rows: Indices, captions: list[str]
    ) -> None:
        """The labels come first, and the row number after them or below them."""
        if not rects:
            return
        # Calls into Qt are most of a page turn, so what repeats is measured once.
        metrics, width = self._metrics, rects[0].width()
        below = rects[0].height() + 5 + metrics.ascent()
        lower = below + metrics.height() * self._stacked
        # Wrapping the Qt method itself makes PySide load all its signatures, which delays a launch.
        advance = cache(lambda letter: metrics.horizontalAdvance(letter))
        elided = cache(lambda words, room: fitted(words, metrics, room))
        labels = []
        painter.setPen(QColor(colours().muted))
        for rect, row, words in zip(rects, rows.tolist(), captions, strict=True):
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
        painter.setPen(QColor(colours().text))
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


def _draw_marks(painter: QPainter, rects: Sequence[QRect], marks: Marks) -> None:
    for rect in compress(rects, marks.left_out):
        _draw_left_out(painter, rect)
    badge = _badge("label", colours().warning, painter.device().devicePixelRatioF())
    for rect in compress(rects, marks.relabelled):
        painter.drawPixmap(rect.topRight() + QPoint(-_BADGE - 2, 3), badge)
    if marks.selected.any():
        _draw_selection(painter, list(compress(rects, marks.selected)))


def _draw_left_out(painter: QPainter, rect: QRect) -> None:
    veil = QColor(colours().canvas)
    veil.setAlpha(185)
    painter.fillRect(rect, veil)
    painter.setPen(QPen(QColor(colours().bad), 1))
    painter.drawRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5))
    badge = QRect(0, 0, 24, 24)
    badge.moveCenter(rect.center())
    icon("leave-out", colours().bad, 24).paint(painter, badge)


def _draw_selection(painter: QPainter, rects: list[QRect]) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    veil = QColor(colours().button)
    painter.setPen(QPen(veil, 2))
    veil.setAlpha(80)
    painter.setBrush(veil)
    painter.drawRects(rects)
    tick = _badge("tick", colours().button, painter.device().devicePixelRatioF())
    for rect in rects:
        painter.drawPixmap(rect.topLeft() + QPoint(3, 3), tick)
    painter.restore()


@cache
def _badge(picture: str, colour: str, density: float) -> QPixmap:
    badge = QPixmap(QSize(_BADGE, _BADGE) * density)
    badge.setDevicePixelRatio(density)
    badge.fill(Qt.GlobalColor.transparent)
    with QPainter(badge) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(0, 0, _BADGE, _BADGE)
        ink = "#000000" if QColor(colour).lightness() > 150 else "#ffffff"
        icon(picture, ink).paint(painter, QRect(2, 2, _BADGE - 4, _BADGE - 4))
    return badge


def _draw_lines(painter: QPainter, rect: QRect, lines: Array) -> None:
    x = np.linspace(rect.left(), rect.right(), lines.shape[1])
    for line, code in zip(lines, CLASS_COLOURS, strict=False):
        # A pen of any other width is many times slower.
        painter.setPen(QPen(QColor("#" + code), 0))
        painter.drawPath(pg.arrayToQPath(x, rect.bottom() - line * rect.height(), connect="finite"))
