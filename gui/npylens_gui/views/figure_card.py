"""One figure of the Overview, which may lead to the rows behind it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame

from npylens_gui.controls import CHOOSING_KEYS, Elided, across, down, label, styled
from npylens_gui.icons import icon


class FigureCard(QFrame):
    chosen = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.value, self.remark = Elided("–", "title"), Elided(kind="small")
        self._sign = label()
        self._sign.setPixmap(icon("filter", side=12).pixmap(12))
        head = across(label(name, "heading"), None, self._sign)
        lines = down(head, self.value, self.remark, margins=(12, 8, 8, 6), spacing=1)
        styled(self, "card").setLayout(lines)
        self.setAccessibleName(name)
        self.offer_rows(False)

    def offer_rows(self, offered: bool) -> None:
        self._offered = offered
        self._sign.setVisible(offered)
        self.setToolTip("Click to see these rows" if offered else "")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if offered else Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor if offered else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._offered and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CHOOSING_KEYS:
            self.chosen.emit()
        else:
            event.ignore()
