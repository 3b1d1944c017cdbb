"""A confusion matrix whose cells can be chosen."""

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from npylens.app.display.confusion import Confusion
from npylens.app.display.value_text import brief
from npylens_gui.controls import CHOOSING_KEYS, tip
from npylens_gui.theme import colours
from npylens_gui.views.lettering import fitted

MOST_CLASSES = 24
_LARGEST_CELL = 96, 56
_LONGEST_NAME = 110
_SLANT = 0.72
"""How high a name at 45° stands, as a share of its length."""


class Matrix(QWidget):
    """A line for each label, and a column for each predicted class."""

    chosen = Signal(str, str)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Confusion matrix. Arrows pick a cell, and Enter shows its rows.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._confusion = Confusion([], {}, "")
        self.classes: list[str] = []
        self._current: tuple[int, int] | None = None

    def show_confusion(self, confusion: Confusion | None) -> None:
        self._confusion, before = confusion or Confusion([], {}, ""), self.classes
        self.classes = self._confusion.most_confused(MOST_CLASSES)
        self._point_at(self._current if self.classes == before else None)

    def cell_rect(self, line: int, column: int) -> QRect:
        first = self._first_cell()
        return first.translated(column * first.width(), line * first.height())

    def _name_width(self) -> int:
        widths = (self.fontMetrics().horizontalAdvance(brief(name)) for name in self.classes)
        return min(max(widths, default=0), _LONGEST_NAME)

    def _first_cell(self) -> QRect:
        names, count, text = self._name_width(), max(len(self.classes), 1), self.fontMetrics()
        left, top = names + 10, text.height() + 6
        width = min((self.width() - left) // count, _LARGEST_CELL[0])
        if names > width - 2:
            top = int(names * _SLANT) + text.height()
            width = min((self.width() - left - top // 2) // count, width)
        height = min((self.height() - top) // count, _LARGEST_CELL[1])
        return QRect(left, top, max(width, 4), max(height, 4))

    def _cell_at(self, x: float, y: float) -> tuple[int, int] | None:
        first = self._first_cell()
        cell = int((y - first.y()) // first.height()), int((x - first.x()) // first.width())
        return cell if all(0 <= at < len(self.classes) for at in cell) else None

    def _pair(self, cell: tuple[int, int]) -> tuple[str, str]:
        return self.classes[cell[0]], self.classes[cell[1]]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_names(painter)
            self._draw_cells(painter)
            if self._current:
                painter.setPen(QPen(QColor(colours().text), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(self.cell_rect(*self._current).adjusted(1, 1, -1, -1), 3, 3)

    def _draw_names(self, painter: QPainter) -> None:
        first, room, align = self._first_cell(), self._name_width(), Qt.AlignmentFlag
        line, column = self._current or (-1, -1)
        for place, name in enumerate(self.classes):
            text = fitted(brief(name), self.fontMetrics(), room)
            painter.setPen(colours().text if place == line else colours().muted)
            beside = QRect(0, first.y() + place * first.height(), first.x() - 8, first.height())
            painter.drawText(beside, align.AlignRight | align.AlignVCenter, text)
            painter.setPen(colours().text if place == column else colours().muted)
            above = QRect(first.x() + place * first.width(), 0, first.width(), first.y() - 4)
            if room <= first.width() - 2:
                painter.drawText(above, align.AlignHCenter | align.AlignBottom, text)
                continue
            painter.save()
            painter.translate(above.center().x(), above.bottom())
            painter.rotate(-45)
            painter.drawText(0, 0, text)
            painter.restore()

    def _draw_cells(self, painter: QPainter) -> None:
        """Mistakes have a scale of their own, or the diagonal would outshine them all."""
        confusion, shades, first = self._confusion, colours(), self._first_cell()
        worst = confusion.counts[confusion.mistakes[0]] if confusion.mistakes else 1
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * (0.9 if first.width() > 44 else 0.75))
        painter.setFont(font)
        for line, true in enumerate(self.classes):
            for column, said in enumerate(self.classes):
                count = confusion.counts.get((true, said), 0)
                cell = QRectF(first.translated(column * first.width(), line * first.height()))
                fill = QColor(
                    shades.tile if not count else shades.good if true == said else shades.bad
                )
                if count and true == said:
                    fill.setAlphaF(0.08 + 0.3 * count / confusion.totals[true])
                elif count:
                    fill.setAlphaF(0.06 + 0.56 * (count / worst) ** 0.6)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(fill)
                painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 3, 3)
                text = f"{count:,}"
                if count and painter.fontMetrics().horizontalAdvance(text) < cell.width() - 1:
                    painter.setPen(shades.text)
                    painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            cell = self._cell_at(event.x(), event.y())
            text = self._confusion.describe(*self._pair(cell)) if cell else ""
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        if event.type() == QEvent.Type.Leave and not self.hasFocus():
            self._point_at(None)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._cell_at(event.position().x(), event.position().y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, last = Qt.Key, len(self.classes) - 1
        down = (event.key() == key.Key_Down) - (event.key() == key.Key_Up)
        right = (event.key() == key.Key_Right) - (event.key() == key.Key_Left)
        if (down or right) and self.classes:
            line, column = self._current or (-down, -right)
            self._point_at((max(0, min(line + down, last)), max(0, min(column + right, last))))
        elif event.key() in CHOOSING_KEYS:
            self._choose()
        else:
            event.ignore()

    def _has_rows(self) -> bool:
        return bool(self._current and self._pair(self._current) in self._confusion.counts)

    def _point_at(self, cell: tuple[int, int] | None) -> None:
        self._current, shape = cell, Qt.CursorShape
        self.setCursor(shape.PointingHandCursor if self._has_rows() else shape.ArrowCursor)
        self.setAccessibleDescription(self._confusion.describe(*self._pair(cell)) if cell else "")
        self.update()

    def _choose(self) -> None:
        if self._current and self._has_rows():
            self.chosen.emit(*self._pair(self._current))
