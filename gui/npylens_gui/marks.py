"""The rows of the shown split that the user has left out or relabelled."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QObject, Signal

from npylens.app.visits import Opened
from npylens.app.work.actions import setting
from npylens.base.wording import counted
from npylens.data.column import Array, Indices
from npylens.data.edit_table import Patch, Place, among
from npylens_gui.keeping import Keeper
from npylens_gui.selection import Selection


class Marks(QObject):
    changed = Signal()
    """The edits, or the rows that they are shown on, have changed."""

    def __init__(
        self, keeper: Keeper, selection: Selection, opened: Callable[[], Opened | None]
    ) -> None:
        super().__init__(keeper)
        self._keeper, self._selection, self._opened = keeper, selection, opened
        keeper.changed.connect(self.changed)

    @property
    def left_out(self) -> Patch:
        opened = self._opened()
        return self._keeper.document.edits[Place(opened.scope)] if opened else Patch()

    def relabelled(self, rows: Indices) -> Array:
        """Marks those that have an edited value."""
        edits, opened = self._keeper.document.edits, self._opened()
        found = np.zeros(len(rows), bool)
        for place in edits:
            if opened and place.column and place.split == opened.scope:
                found |= among(rows, edits[place].rows)
        return found

    def leave_out(self, rows: Sequence[int] | Indices, out: bool = True) -> None:
        """Or keeps them again."""
        opened = self._opened()
        assert opened
        ascending, place = np.unique(np.array(rows, np.int64)), Place(opened.scope)
        document = setting(self._keeper.document, place, ascending, "" if out else None)
        title = f"{'Leave out' if out else 'Keep'} {counted(len(ascending), 'row')}"
        self._keeper.commit(title, document)

    def toggle(self) -> None:
        """Leaves out or keeps the selection, or else the current row."""
        rows, opened = self._selection.targets, self._opened()
        if len(rows) and opened and not opened.scene.single:
            self.leave_out(rows, not among(rows, self.left_out.rows).all())
            self._selection.clear()
