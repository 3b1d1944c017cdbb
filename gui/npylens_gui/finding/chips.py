"""A line of chips, each of which removes what it names."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from npylens_gui.controls import action, literal, tip
from npylens_gui.icons import icon
from npylens_gui.theme import colours
from npylens_gui.views.lettering import fitted

_GAP = 5
_NARROWEST = 96
_AROUND_TEXT = 33
_MORE_WIDTH = 46


class Removable(NamedTuple):
    title: str
    remove: Callable[[], object]
    colour: str = ""


class Chip(QPushButton):
    def __init__(self, parent: QWidget, item: Removable) -> None:
        super().__init__(parent, autoDefault=False)
        self.title, self._colour = item.title, item.colour
        self.setAccessibleName(f"Remove {item.title}")
        self.setToolTip(tip(f"{item.title}\nClick to remove it"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setStyleSheet("QPushButton { padding: 0; min-height: 0; }")
        self.clicked.connect(lambda: item.remove())

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.title) + _AROUND_TEXT, metrics.height() + 9)

    def paintEvent(self, event: QPaintEvent) -> None:
        shades, radius = colours(), self.height() / 2
        line = self._colour or (shades.accent if self.underMouse() else shades.tint)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(shades.text if self.hasFocus() else line))
            painter.setBrush(QColor(shades.tint))
            shape = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
            painter.drawRoundedRect(shape, radius, radius)
            painter.setPen(shades.text)
            text = fitted(self.title, self.fontMetrics(), self.width() - _AROUND_TEXT)
            painter.drawText(self.rect().adjusted(10, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
            icon("cancel", side=12).paint(painter, QRect(self.width() - 19, 0, 12, self.height()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.click()
        else:
            super().keyPressEvent(event)


class Chips(QWidget):
    """Never takes a second line, which would move the rows below. The rest go into a menu."""

    def __init__(self, successor: QWidget) -> None:
        """`successor` takes the focus from a chip that goes."""
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._successor = successor
        self.chips: list[Chip] = []
        self.more = QPushButton(self, autoDefault=False)
        self.more.setAccessibleName("Remove one of the others")
        self.more.setStyleSheet("QPushButton { padding: 0 12px 0 0; min-height: 0; }")
        self.more.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._list_hidden)
        self.more.hide()

    @property
    def titles(self) -> list[str]:
        return [chip.title for chip in self.chips]

    def show_items(self, items: Sequence[Removable]) -> None:
        if self.isAncestorOf(self.window().focusWidget() or self._successor):
            self._successor.setFocus()
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self.chips = [Chip(self, item) for item in items]
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        widths, room = [chip.sizeHint().width() for chip in self.chips], self.width()

        def span(most: int) -> int:
            return sum(min(width, most) + _GAP for width in widths) - _GAP

        if span(_NARROWEST) > room:
            room -= _MORE_WIDTH + _GAP
        while widths and span(_NARROWEST) > room:
            widths.pop()
        most = next((n for n in range(room, _NARROWEST, -1) if span(n) <= room), _NARROWEST)
        x, height = 0, self.fontMetrics().height() + 9
        top = (self.height() - height) // 2
        for place, chip in enumerate(self.chips):
            chip.setVisible(place < len(widths))
            if place < len(widths):
                chip.setGeometry(x, top, min(widths[place], most), height)
                x += chip.width() + _GAP
        self.more.setVisible(len(widths) < len(self.chips))
        self.more.setText(f"+{len(self.chips) - len(widths)}")
        self.more.setGeometry(x, top, _MORE_WIDTH, height)

    def _list_hidden(self) -> None:
        menu = self.more.menu()
        menu.clear()
        for chip in self.chips:
            if chip.isHidden():
                menu.addAction(action(menu, literal(chip.title), chip.click, picture="cancel"))
