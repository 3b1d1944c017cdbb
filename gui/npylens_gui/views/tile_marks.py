"""Draws what changes while a page stays up: class colours, marks, selection and the current row."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from npylens.data.classes import Label
from npylens.data.column import Array
from npylens_gui.icons import icon
from npylens_gui.theme import colours
from npylens_gui.views.tiles import fill

_BADGE = 16


def draw_stripes(
    painter: QPainter, rects: Sequence[QRect], classes: list[Label], shades: Mapping[Label, str]
) -> None:
    stripes: dict[str, list[QRect]] = {}
    for rect, value in zip(rects, classes, strict=True):
        if shade := shades.get(value):
            stripes.setdefault(shade, []).append(rect)
    for shade, alike in stripes.items():
        fill(painter, alike, shade)


def draw_ring(painter: QPainter, rect: QRect, caption_height: int) -> None:
    painter.setPen(QPen(QColor(colours().accent), 2))
    painter.drawRoundedRect(QRectF(rect).adjusted(-4, -4, 4, caption_height + 2), 5, 5)


def draw_marks(
    painter: QPainter, rects: Sequence[QRect], selected: Array, left_out: Array, relabelled: Array
) -> None:
    """Each array has a bool for every tile."""
    for rect in compress(rects, left_out):
        _draw_left_out(painter, rect)
    badge = _badge("label", colours().warning, painter.device().devicePixelRatioF())
    for rect in compress(rects, relabelled):
        painter.drawPixmap(rect.topRight() + QPoint(-_BADGE - 2, 3), badge)
    if selected.any():
        _draw_selection(painter, list(compress(rects, selected)))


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
