"""Selects the tiles that a dragged rectangle touches."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication, QRubberBand, QWidget

from npylens.data.column import Indices
from npylens_gui.selection import Selection


class Sweep:
    def __init__(self, view: QWidget, selection: Selection) -> None:
        self._selection, self._before = selection, selection.rows
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, view)
        self._start: QPoint | None = None

    def begin(self, point: QPoint) -> None:
        """What is selected now stays so."""
        self._start, self._before = point, self._selection.rows

    def reach(self, point: QPoint, tiles: Sequence[QRect], rows: Indices) -> None:
        if self._start is None:
            return
        far = (point - self._start).manhattanLength() >= QApplication.startDragDistance()
        if far or self._band.isVisible():
            area = QRect.span(self._start, point)
            self._band.setGeometry(area)
            self._band.show()
            touched = [area.intersects(tile) for tile in tiles[: len(rows)]]
            self._selection.set_rows(np.append(self._before, rows[touched]))

    def end(self) -> None:
        self._start = None
        self._band.hide()
