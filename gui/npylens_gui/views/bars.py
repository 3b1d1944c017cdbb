"""Labelled horizontal bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from npylens_gui.controls import CHOOSING_KEYS, tip
from npylens_gui.theme import colours
from npylens_gui.views.lettering import fitted


@dataclass(frozen=True)
class Bar:
    label: str
    figure: str
    share: float
    """Of the full width."""
    colour: str = "accent"
    """A field of the theme's Colours, or #rrggbb."""
    hint: str = ""
    others: tuple[float, ...] = ()
    """Further shares, drawn paler below the first."""


class Bars(QWidget):
    """Labelled horizontal bars, with an optional limit drawn across them."""

    chosen = Signal(int)

    def __init__(self, line: int, clickable: bool = False, label_share: float = 0.4) -> None:
        """`label_share` is the most of the width that labels take."""
        super().__init__(mouseTracking=clickable)
        self.bars: Sequence[Bar] = ()
        self._line, self._clickable, self._label_share = line, clickable, label_share
        self._limit: tuple[float, str] | None = None
        self._current = -1
        if clickable:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_bars(self, bars: Sequence[Bar], limit: tuple[float, str] | None = None) -> None:
        self.bars, self._limit, self._current = bars, limit, -1
        caption = self.fontMetrics().height() + 4 if limit else 0
        self.setFixedHeight(len(bars) * self._line + caption)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        shades, metrics, line = colours(), self.fontMetrics(), self._line
        widest = max((metrics.horizontalAdvance(bar.label) for bar in self.bars), default=0)
        left = min(widest, int(self.width() * self._label_share)) + 18
        right = max((metrics.horizontalAdvance(bar.figure) for bar in self.bars), default=0) + 18
        span, middle = self.width() - left - right, Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, bar in enumerate(self.bars):
                row = QRectF(0, place * line, self.width(), line)
                fills = _fills(bar, QRectF(left, row.top(), span, line))
                painter.setPen(Qt.PenStyle.NoPen)
                if place == self._current:
                    fills.insert(0, (row, QColor(shades.tint)))
                for shape, colour in fills:
                    painter.setBrush(colour)
                    painter.drawRoundedRect(shape, 3, 3)
                painter.setPen(shades.text)
                text = fitted(bar.label, metrics, left - 16)
                words = row.adjusted(5, 0, -5, 0)
                painter.drawText(words, middle, text)
                painter.drawText(words, middle | Qt.AlignmentFlag.AlignRight, bar.figure)
            if self._limit:
                x, bottom = left + int(span * self._limit[0]), len(self.bars) * line
                painter.setPen(QPen(QColor(shades.text), 1, Qt.PenStyle.DashLine))
                painter.drawLine(x, 0, x, bottom)
                half = metrics.horizontalAdvance(self._limit[1]) // 2
                painter.drawText(max(x - half, 0), bottom + metrics.ascent() + 2, self._limit[1])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            bars = self.bars[event.y() // self._line :]
            QToolTip.showText(event.globalPos(), tip(bars[0].hint if bars else ""), self)
            return True
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut, QEvent.Type.FocusIn):
            self._point_at(0 if event.type() == QEvent.Type.FocusIn else -1)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(int(event.position().y() // self._line))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up):
            self._point_at(max(0, min(self._current + step, len(self.bars) - 1)))
        elif event.key() in CHOOSING_KEYS:
            self._choose()
        else:
            event.ignore()

    def _point_at(self, place: int) -> None:
        self._current = place if self._clickable else -1
        self.update()

    def _choose(self) -> None:
        if 0 <= self._current < len(self.bars):
            self.chosen.emit(self._current)


def _fills(bar: Bar, room: QRectF) -> list[tuple[QRectF, QColor]]:
    shares = bar.share, *bar.others
    height = room.height() * (0.66 if bar.others else 0.4)
    step, top, fills = height / len(shares), room.center().y() - height / 2, []
    for place, share in enumerate(shares):
        track = QRectF(room.left(), top + place * step, room.width(), step - bool(bar.others))
        filled = QRectF(track)
        filled.setWidth(max(3, room.width() * min(share, 1)) if share or not bar.others else 0)
        colour = QColor(getattr(colours(), bar.colour, bar.colour))
        colour.setAlphaF(1 / (1 + place))
        fills += [(track, QColor(colours().tile)), (filled, colour)]
    return fills
