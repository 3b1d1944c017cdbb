"""A page of cases, each a card with a row and those that it is compared with."""

import html
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from npylens.app.review.ranking import Ranking
from npylens.app.review.tiles import Tile, as_edited, read_tiles
from npylens_gui.controls import Notches
from npylens_gui.review.studying import Studying
from npylens_gui.review.tile import draw_tile
from npylens_gui.theme import colours
from npylens_gui.views.tiles import draw_message
from npylens_gui.workers import Newest

Key = Qt.Key
_PAD, _GAP = 7, 8
_APART = 6
"""Between the row in question and those beside it."""
_LEAST_SIDE, _LEAST_CELLS_WIDTH, _CELLS_HEIGHT = 96, 148, 104
_LEAST_PAIRED_SIDE = 128
_FAINT = 0.5
_ANSWERS = {Key.Key_Y: True, Key.Key_N: False}


class Cases(QWidget):
    answered = Signal(bool)
    swapped = Signal()
    """The right row is to go, in place of the left."""
    moved = Signal()
    cut_wanted = Signal(int)
    """A case past the cut was clicked. It gives the count that takes it in."""

    def __init__(self, studying: Studying, heading: Callable[[int], tuple[str, str]]) -> None:
        """`heading` gives the text above a case, and its colour."""
        super().__init__()
        self._studying, self._heading = studying, heading
        self._reading = Newest(studying.workspace.workers)
        self.ranking: Ranking | None = None
        self.count = self.current = 0
        self.tiles: dict[int, list[Tile]] = {}
        """By the place of their case."""
        self._asked: object = None
        self._wheel = Notches()
        self.setAccessibleName("Cases to review")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_cases(self, ranking: Ranking | None, count: int, current: int) -> None:
        self.ranking, self.count = ranking, count
        self.move_to(current)

    def move_to(self, place: int) -> None:
        self.current = max(0, min(place, self.count - 1))
        self._read()
        self.update()
        self.moved.emit()

    @property
    def _tabular(self) -> bool:
        return bool(self._studying.study and self._studying.study.sheet)

    @property
    def _tiles_a_case(self) -> int:
        if self.ranking and self.ranking.kind == "suspect_label":
            return 3 if self._tabular else 4
        return 2

    @property
    def _grid(self) -> tuple[int, int, QSize]:
        """Cards across and down, and the size of a tile."""
        tiles, room = self._tiles_a_case, self.width() + _GAP
        picture = _LEAST_PAIRED_SIDE if tiles == 2 else _LEAST_SIDE
        least = _LEAST_CELLS_WIDTH if self._tabular else picture
        across = max(1, room // (tiles * (least + _PAD) + _PAD + _GAP + _APART))
        width = max(16, (room // across - _GAP - _PAD - _APART) // tiles - _PAD)
        texts, tall = 3 * self.fontMetrics().height() + 2 * _PAD + _GAP, self.height() + _GAP
        down = max(1, int(tall / ((_CELLS_HEIGHT if self._tabular else width) + texts) + 0.3))
        height = max(16, tall // down - texts)
        side = min(width, height)
        return across, down, QSize(width, height) if self._tabular else QSize(side, side)

    @property
    def page(self) -> range:
        """It goes on past the cut, which is judged by what lies on both sides of it."""
        across, down, _ = self._grid
        first = self.current - self.current % (across * down)
        return range(
            first, min(first + across * down, len(self.ranking.rows) if self.ranking else 0)
        )

    def card(self, place: int) -> QRect:
        across, down, size = self._grid
        line, column = divmod(place % (across * down), across)
        width = (self.width() + _GAP) // across
        height = size.height() + 3 * self.fontMetrics().height() + 2 * _PAD + _GAP
        return QRect(column * width, line * height, width - _GAP, height - _GAP)

    def rows_of(self, place: int) -> list[int]:
        assert self.ranking and self._studying.study
        others = self.ranking.shown_with(place, self._studying.study.survey)
        return [int(self.ranking.rows[place]), *others][: self._tiles_a_case]

    def shown_tiles(self, place: int) -> list[Tile]:
        study, document = self._studying.study, self._studying.workspace.keeper.document
        if not study or place not in self.tiles:
            return []
        pairs = zip(self.tiles[place], self.rows_of(place), strict=True)
        return [as_edited(tile, row, study, document) for tile, row in pairs]

    def _read(self) -> None:
        study, workspace = self._studying.study, self._studying.workspace
        asked = self.ranking, self.page, self._grid, workspace.look
        if study and self.ranking and asked != self._asked:
            rows = {place: self.rows_of(place) for place in self.page}
            sizes = self._grid[2].height(), self.devicePixelRatioF()
            self._asked, self.tiles = asked, {}
            work = partial(read_tiles, study, rows, workspace.look, *sizes)
            self._reading.request(work, self._show_tiles, workspace.show_refusal)

    def _show_tiles(self, tiles: dict[int, list[Tile]]) -> None:
        self.tiles = tiles
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not (self.page and self._studying.study):
                draw_message(painter, self.rect(), "No row comes near to being one of these.")
                return
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.9)
            painter.setFont(font)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place in self.page:
                self._draw_case(painter, place)

    def _draw_case(self, painter: QPainter, place: int) -> None:
        card, size, taken = self.card(place), self._grid[2], place < self.count
        current = taken and place == self.current
        painter.setOpacity(1)
        painter.setPen(QPen(QColor(colours().accent if current else colours().line), 1 + current))
        painter.drawRoundedRect(QRectF(card).adjusted(1, 1, -1, -1), 6, 6)
        text, colour = self._heading(place)
        metrics, room = painter.fontMetrics(), card.width() - 2 * _PAD
        painter.setPen(colour)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter.drawText(card.topLeft() + QPoint(_PAD, 5 + metrics.ascent()), text)
        painter.setOpacity(1 if taken else _FAINT)
        tiles = self.shown_tiles(place)
        for number in range(len(tiles or self.rows_of(place))):
            left = _PAD + number * (size.width() + _PAD) + (_APART if number else 0)
            corner = card.topLeft() + QPoint(left, 8 + metrics.height())
            draw_tile(painter, QRect(corner, size), tiles[number] if tiles else None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._read()

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and self._handles(event):
            event.accept()
            return True
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            places = (place for place in self.page if self.card(place).contains(event.pos()))
            names = (tile.name for place in places for tile in self.shown_tiles(place))
            QToolTip.showText(event.globalPos(), "".join(map(_paragraph, names)), self)
            return True
        return super().event(event)

    def _steps(self) -> dict[Key, int]:
        across, down, _ = self._grid
        forward = {Key.Key_Right: 1, Key.Key_Down: across, Key.Key_PageDown: across * down}
        back = {Key.Key_Left: -1, Key.Key_Up: -across, Key.Key_PageUp: -across * down}
        return {**forward, **back, Key.Key_Home: -self.count, Key.Key_End: self.count}

    def _handles(self, event: QKeyEvent) -> bool:
        plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        return plain and event.key() in (*_ANSWERS, Key.Key_R, *self._steps())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._handles(event):
            event.ignore()
        elif event.key() in _ANSWERS:
            self.answered.emit(_ANSWERS[Key(event.key())])
        elif event.key() == Key.Key_R:
            self.swapped.emit()
        else:
            self.move_to(self.current + self._steps()[Key(event.key())])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for place in self.page:
            if self.card(place).contains(event.position().toPoint()):
                if place >= self.count:
                    self.cut_wanted.emit(place + 1)
                self.move_to(place)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if notches := self._wheel.completed_by(event):
            self.move_to(self.current - notches * self._steps()[Key.Key_PageDown])


def _paragraph(text: str) -> str:
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"
