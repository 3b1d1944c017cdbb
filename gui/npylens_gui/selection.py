"""The rows that the next edit is for."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from npylens.app.work.actions import require_few_enough
from npylens.data.column import Indices
from npylens.data.edit_table import NO_ROWS, among
from npylens_gui.cursor import Cursor


class Selection(QObject):
    """It lasts across pages, and ends when other rows are listed, so none is ever out of reach."""

    changed = Signal()

    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self._cursor = cursor
        self.rows: Indices = NO_ROWS
        """Source rows, ascending."""
        self.anchor: int | None = None
        """The position that Shift extends from."""
        self._list: object = None
        cursor.query_changed.connect(self._follow_list)

    @property
    def targets(self) -> Indices:
        """The selection, or else the current row."""
        row = self._cursor.row
        return self.rows if len(self.rows) or row is None else np.array([row], np.int64)

    def set_rows(self, rows: Indices) -> None:
        if len(rows) or len(self.rows):
            self.rows = np.unique(rows)
            self.changed.emit()

    def clear(self) -> None:
        self.anchor = None
        self.set_rows(NO_ROWS)

    def select_all(self) -> None:
        self.set_rows(self._between(0, self._cursor.count - 1))

    def toggle(self, position: int) -> None:
        """A row that was clicked just before counts as selected."""
        clicked = self._between(position, position)
        clicked_before = self.anchor == self._cursor.position != position
        rows = self.targets if clicked_before else self.rows
        was_selected = among(clicked, rows).all()
        self.set_rows(rows[~among(rows, clicked)] if was_selected else np.append(rows, clicked))
        self.anchor = position
        self._cursor.move_to(position)

    def extend_to(self, position: int, adding: bool = False) -> None:
        """From where the selection began, or else from the current row."""
        position = max(0, min(position, self._cursor.count - 1))
        if self.anchor is None:
            self.anchor = self._cursor.position
        rows = self._between(*sorted((self.anchor, position)))
        self.set_rows(np.append(self.rows, rows) if adding else rows)
        self._cursor.move_to(position)

    def _between(self, first: int, last: int) -> Indices:
        last = min(last, self._cursor.count - 1)
        require_few_enough(last + 1 - first)
        listed = self._cursor.listed
        return np.arange(first, last + 1) if listed is None else listed[first : last + 1]

    def _follow_list(self) -> None:
        listed = self._cursor.query, self._cursor.picked_title
        if listed != self._list:
            self._list = listed
            self.clear()
