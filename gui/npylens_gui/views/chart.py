"""A chart in the window's colours. Importing pyqtgraph is slow, so this comes on first use."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent

from npylens.app.display.colour import CLASS_COLOURS
from npylens.data.column import Array
from npylens_gui.theme import colours, theme

_MOST_BARS = 64
# Beyond this, the axes' own arithmetic overflows.
LARGEST = 1e150


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """It has no title or legend, since pyqtgraph reads those as markup."""

    pointed = Signal(str)
    """The values of the lines under the cursor; empty when it is off them."""

    def __init__(self) -> None:
        super().__init__(background=None, enableMenu=False)
        self._lines, self._length = np.zeros((0, 0)), 0
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("background: transparent")
        self.getPlotItem().hideButtons()
        self.getPlotItem().setMouseEnabled(x=False, y=False)
        theme().changed.connect(self._recolour)
        self._recolour()

    def show_lines(self, lines: Array, length: int) -> None:
        """A short row as bars, and anything else as curves over `length` positions."""
        plot = self.getPlotItem()
        plot.clear()
        plot.setMouseEnabled(x=True, y=False)
        if length != self._length:
            plot.enableAutoRange()
        self._lines, self._length = lines, length
        lines = np.where(np.isfinite(lines), lines.clip(-LARGEST, LARGEST), np.nan)
        x = np.linspace(0, length - 1, lines.shape[1])
        if len(lines) == 1 and length <= _MOST_BARS:
            heights, brush = np.nan_to_num(lines[0]), "#" + CLASS_COLOURS[0]
            plot.addItem(pg.BarGraphItem(x=x, height=heights, width=0.75, brush=brush, pen=None))
        else:
            for line, code in zip(lines, CLASS_COLOURS, strict=False):
                plot.addItem(pg.PlotCurveItem(x, line, pen="#" + code, connect="finite"))

    def describe(self, x: float) -> str:
        """Nothing for a thinned signal, whose points stand for many values each."""
        if not (0 <= (at := round(x)) < self._length == self._lines.shape[1]):
            return ""
        return f"[{at:,}]:  " + ", ".join(f"{value:.7g}" for value in self._lines[:, at])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self.mapToScene(event.position().toPoint())
        self.pointed.emit(self.describe(self.getViewBox().mapSceneToView(point).x()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit("")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.getPlotItem().enableAutoRange()

    def _recolour(self) -> None:
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        for side in ("left", "bottom"):
            axis = self.getPlotItem().getAxis(side)
            axis.setPen(colours().line)
            axis.setTextPen(colours().muted)
            axis.setStyle(tickFont=font, maxTickLevel=1, tickLength=3, maxTextLevel=0)
