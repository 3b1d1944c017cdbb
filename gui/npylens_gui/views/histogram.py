"""A histogram whose bars can be chosen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from npylens.app.display.colour import CLASS_COLOURS
from npylens.data.column import Array
from npylens_gui.controls import CHOOSING_KEYS
from npylens_gui.views.chart import LARGEST, Plot

# A bar can be a pixel wide, so the pointer counts as on it from this far.
_REACH = 6


class Histogram(Plot):
    chosen = Signal(int)
    bar_pointed = Signal(int)
    """-1 for none."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Histogram. Arrows pick a bar, and Enter shows its rows.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._edges, self._filled, self._current = np.zeros(1), np.zeros(0, np.int64), -1
        shade = "#" + CLASS_COLOURS[1]
        self._band = pg.LinearRegionItem(brush=shade + "50", pen=shade + "90", movable=False)

    def show_histogram(self, counts: Array, edges: Array, logarithmic: bool) -> None:
        plot, edges = self.getPlotItem(), edges.clip(-LARGEST, LARGEST)
        plot.clear()
        self._edges, self._filled = edges, np.flatnonzero(counts)
        heights = np.where(counts, np.log10(counts.clip(1)) + 0.3, 0) if logarithmic else counts
        powers = range(len(str(counts.max(initial=0))))
        ticks = [(power + 0.3, f"{10**power:,}") for power in powers]
        plot.getAxis("left").setTicks([ticks] if logarithmic else None)
        if len(counts):
            line, fill = "#" + CLASS_COLOURS[0], "#" + CLASS_COLOURS[0] + "55"
            steps = {"stepMode": "center", "fillLevel": 0, "fillOutline": True}
            plot.addItem(pg.PlotCurveItem(edges, heights, pen=line, brush=fill, **steps))
            plot.addItem(self._band, ignoreBounds=True)
        self._point_at(-1)

    def _point_at(self, place: int) -> None:
        self._current = place
        self._band.setVisible(place >= 0)
        if place >= 0:
            self._band.setRegion(self._edges[place : place + 2].tolist())
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if place >= 0 else Qt.CursorShape.ArrowCursor
        )
        self.bar_pointed.emit(place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        box, filled = self.getViewBox(), self._filled
        x = box.mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        away = np.maximum(self._edges[filled] - x, x - self._edges[filled + 1])
        near = len(filled) and away.min() <= _REACH * box.viewPixelSize()[0]
        self._point_at(int(filled[away.argmin()]) if near else -1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.mouseMoveEvent(event)
        if self._current >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._current)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._point_at(int(self._filled[0]) if len(self._filled) else -1)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, count = Qt.Key, len(self._filled)
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Home: -count, key.Key_End: count}
        if count and event.key() in steps:
            at = int(np.searchsorted(self._filled, self._current)) + steps[key(event.key())]
            self._point_at(int(self._filled[max(0, min(at, count - 1))]))
        elif self._current >= 0 and event.key() in CHOOSING_KEYS:
            self.chosen.emit(self._current)
        else:
            event.ignore()
