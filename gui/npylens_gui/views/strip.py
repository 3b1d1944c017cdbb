"""One line of tiles, with which a dialog shows the rows that it would give."""

from dataclasses import dataclass

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from npylens.app.display.page import Page, Tiling
from npylens.app.display.scene import Scene
from npylens_gui.theme import colours
from npylens_gui.views import tiles


@dataclass(frozen=True)
class Drawn:
    scene: Scene
    tiling: Tiling
    page: Page


class Strip(QWidget):
    def __init__(self, name: str, height: int) -> None:
        super().__init__(accessibleName=name)
        self.setFixedHeight(height)
        self.drawn: Drawn | None = None
        self._message = ""

    def display(self, drawn: Drawn | None, message: str = "") -> None:
        self.drawn, self._message = drawn, message
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not (self.drawn and len(self.drawn.page.rows)):
                painter.fillRect(self.rect(), colours().tile)
                tiles.draw_message(painter, self.rect(), self._message)
                return
            drawn = self.drawn
            over = tiles.TilePainter(self.font(), drawn.scene, self.width())
            over.draw(painter, drawn.tiling, drawn.page, colours())
