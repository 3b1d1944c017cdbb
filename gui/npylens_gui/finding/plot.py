"""Plots chosen columns along all rows, above the table."""

from functools import partial

from PySide6.QtCore import QEvent, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from npylens.app.display import traces
from npylens.app.display.scene import Scene
from npylens.app.display.traces import Trace
from npylens.base.errors import NpylensError
from npylens_gui.controls import ENTER_KEYS, WHEEL_NOTCH, Choice, Elided, across, down, icon_button
from npylens_gui.finding.chips import Chips, Removable
from npylens_gui.finding.lanes import draw_lanes, lane_colour
from npylens_gui.problems import explanation_text
from npylens_gui.theme import colours
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_HINT = "Scroll to zoom, drag to pan, click to go to a row. NaN and infinity are magenta."
_SCALE_LETTERS = 9
_DRAG_PIXELS = 4


class Canvas(QWidget):
    """It holds the range of rows, and draws the last traces there until new ones arrive."""

    zoomed = Signal()
    pointed = Signal(object)
    """A row, or None."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Plot. + and − zoom, arrows pan, and Enter goes to the middle row.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(90)
        self._cursor = workspace.cursor
        self.shown = range(0)
        self.traces: list[Trace] = []
        self._pressed: tuple[float, int] | None = None
        self._dragged = False
        self._cursor.moved.connect(self.update)

    @property
    def area(self) -> QRect:
        metrics = self.fontMetrics()
        left = metrics.horizontalAdvance("0") * _SCALE_LETTERS
        return self.rect().adjusted(left, 2, -8, -metrics.height() - 4)

    def show_rows(self, rows: range) -> None:
        if rows != self.shown:
            self.shown = rows
            self.update()
            self.zoomed.emit()

    def show_all(self) -> None:
        self.show_rows(range(self._cursor.total))

    def zoom(self, factor: float, around: float | None = None) -> None:
        """Around the current row if that is in sight, and else around the middle."""
        if around is None:
            row, shown = self._cursor.row, self.shown
            around = row + 0.5 if row is not None and row in shown else shown.start + len(shown) / 2
        self.show_rows(traces.zoomed(self.shown, self._cursor.total, factor, around))

    def _pan_to(self, start: float) -> None:
        self.show_rows(traces.moved(self.shown, self._cursor.total, round(start)))

    def _place(self, x: float) -> float:
        share = (x - self.area.left()) / self.area.width()
        return self.shown.start + min(max(share, 0), 1) * len(self.shown)

    def _row_at(self, x: float) -> int:
        return min(int(self._place(x)), self.shown.stop - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, shown, row = self.area, self.shown, self._cursor.row
        if not shown:
            return
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            painter.setFont(font)
            draw_lanes(painter, area, shown, self.traces)
            if row is not None and row in shown:
                x = round(area.left() + (row - shown.start + 0.5) * area.width() / len(shown))
                painter.setPen(QColor(colours().muted))
                painter.drawLine(x, area.top(), x, area.bottom())
            if self.hasFocus():
                painter.setPen(colours().accent)
                painter.drawLine(area.bottomLeft(), area.bottomRight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.zoomed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            self._pan_to(self.shown.start - turn.x() / 1200 * len(self.shown))
        elif turn.y():
            self.zoom(0.6 ** (turn.y() / WHEEL_NOTCH), self._place(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = (event.position().x(), self.shown.start), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._pressed:
            way = x - self._pressed[0]
            self._dragged |= abs(way) > _DRAG_PIXELS
            if self._dragged:
                self._pan_to(self._pressed[1] - way / self.area.width() * len(self.shown))
        self.pointed.emit(self._row_at(x))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed and not self._dragged and self.shown:
            self._cursor.go_to_row(self._row_at(event.position().x()))
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, shown = Qt.Key, self.shown
        if way := (event.key() == key.Key_Right) - (event.key() == key.Key_Left):
            self._pan_to(shown.start + way * max(1, len(shown) // 8))
        elif event.key() in (key.Key_Plus, key.Key_Equal, key.Key_Minus):
            self.zoom(2 if event.key() == key.Key_Minus else 0.5)
        elif event.key() == key.Key_0:
            self.show_all()
        elif event.key() in ENTER_KEYS and shown:
            self._cursor.go_to_row(shown[len(shown) // 2])
        else:
            event.ignore()


class ColumnPlot(QWidget):
    """Hidden while no column is chosen."""

    def __init__(self, workspace: Workspace, table: QWidget) -> None:
        super().__init__()
        self._workspace, self._reads = workspace, Newest(workspace.workers)
        self._scene: Scene | None = None
        self._table = table
        self.keys: list[str] = []
        self.add, self.chips = Choice("Plot another column", 9), Chips(table)
        self.canvas, self.status = Canvas(workspace), Elided(_HINT, "small")
        whole = icon_button("fit", "Show all rows  (0)", self.canvas.show_all)
        close = icon_button("cancel", "Close the plot", partial(self._plot, []))
        head = across(self.add, self.chips, across(whole, close, spacing=0))
        head.setStretchFactor(self.chips, 1)
        column = down(head, self.canvas, self.status, margins=(6, 0, 6, 4), spacing=4)
        column.setStretchFactor(self.canvas, 1)
        self.setLayout(column)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._show_progress)
        self.add.activated.connect(self._choose)
        self.canvas.zoomed.connect(self._read)
        self.canvas.pointed.connect(self._describe)
        for signal in (workspace.changed, workspace.edited):
            signal.connect(self._follow)

    def toggle(self, key: str) -> None:
        """The oldest column makes room for one too many."""
        scene = self._workspace.scene
        if key in self.keys:
            self._plot([other for other in self.keys if other != key])
        elif scene and scene.can_plot(key):
            self._plot([*self.keys, key][-traces.MOST_TRACES :])
        else:
            text = f"{key} holds no numbers, so it cannot be plotted. Choose another column."
            self._workspace.show_error(NpylensError(text))

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def hideEvent(self, event: QHideEvent) -> None:
        self._reads.cancel()

    def _follow(self) -> None:
        scene = self._workspace.scene
        self._plot([key for key in self.keys if scene and scene.can_plot(key)])

    def _plot(self, keys: list[str]) -> None:
        scene, before = self._workspace.scene, self._scene
        if not keys and self.isAncestorOf(self.window().focusWidget() or self._table):
            self._table.setFocus()
        self.keys, self._scene, self.canvas.traces = keys, scene if keys else None, []
        items = (Removable(k, partial(self.toggle, k), lane_colour(n)) for n, k in enumerate(keys))
        self.chips.show_items(list(items))
        if keys and scene and scene is not before:
            self.add.clear()
            self.add.addItems(["Add a column", *scene.plottable])
            if not before or len(before.dataset) != len(scene.dataset):
                self.canvas.show_all()
        self.setVisible(bool(keys))
        self._read()

    def _choose(self, place: int) -> None:
        key = self.add.itemText(place)
        self.add.setCurrentIndex(0)
        if place and key not in self.keys:
            self.toggle(key)

    def _read(self) -> None:
        if self._scene and self.isVisible():
            columns = [self._scene.key(key) for key in self.keys]
            points = max(64, round(2 * self.canvas.area.width() * self.devicePixelRatioF()))
            work = partial(traces.read_traces, columns, self.canvas.shown, points)
            self._reads.request(work, self._show, self._fail)
            self._timer.start()

    def _show(self, found: list[Trace]) -> None:
        self.canvas.traces = found
        self.canvas.update()
        self._describe(None)

    def _fail(self, error: Exception) -> None:
        self._workspace.notice_change(error)
        self.status.setText(explanation_text(error))

    def _show_progress(self) -> None:
        if self._reads.busy and self._reads.task:
            status = self._reads.task.progress.status()
            self.status.setText(f"Reading… {min(status.done / (status.total or 1), 1):.0%}")
        else:
            self._timer.stop()

    def _describe(self, row: int | None) -> None:
        found = self.canvas.traces
        text = traces.describe(dict(zip(self.keys, found, strict=False)), row) if found else ""
        self.status.setText(text or _HINT)
