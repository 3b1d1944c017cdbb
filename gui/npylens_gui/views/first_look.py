"""The first rows of a great many files, while the others are being checked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSplitter

from npylens.app.first_look import FirstLook
from npylens.app.work.actions import setting
from npylens.app.work.document import Document
from npylens.base.wording import counted
from npylens.data.column import Indices
from npylens.data.edit_table import Patch, Place
from npylens_gui.controls import Elided, across, button, down, framed, label
from npylens_gui.marks import Marks
from npylens_gui.views.gallery import Gallery
from npylens_gui.views.pager import Pager
from npylens_gui.views.row import RowPanel
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workspace import Workspace

_TICK_MS = 50
# The check competes for the interpreter, so it lets the first page go first, but not for ever.
_MOST_TICKS_BEFORE_CHECK = 20
_TURNS = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
_ROWS = Place("")


class _HeldMarks(Marks):
    """Kept here, until it is known which rows they are on."""

    document = Document()

    @property
    def left_out(self) -> Patch:
        return self.document.edits[_ROWS]

    def leave_out(self, rows: Sequence[int] | Indices, out: bool = True) -> None:
        ascending = np.unique(np.array(rows, np.int64))
        self.document = setting(self.document, _ROWS, ascending, "" if out else None)
        self.changed.emit()


class _Preview(Workspace):
    """Apart from the window's own, so that no tab, command or saved work ever sees its rows."""

    marks: _HeldMarks

    def __init__(self, whole: Workspace) -> None:
        super().__init__(whole, whole.workers)
        self.settings = whole.settings
        self.marks = _HeldMarks(self.keeper, self.selection, lambda: self.opened)
        self.settling.timeout.disconnect()

    def show(self, look: FirstLook | None) -> None:
        self.marks.document = Document()
        self._show(look.opened if look else None)


class FirstLookPage(QSplitter):
    """Laid out as the panels that take its place."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._workspace, self.preview = workspace, _Preview(workspace)
        self._look: FirstLook | None = None
        self.title, self.about = Elided(kind="title"), label(wrap=True)
        self.bar, self.status = ProgressLine(), label(kind="muted", wrap=True)
        cancel = across(button("Cancel", workspace.cancel_opening), None)
        side = self.title, self.about, self.bar, cancel, self.status, None
        self.gallery, self.row_panel = Gallery(self.preview), RowPanel(self.preview)
        self._middle = framed(down(self.gallery, Pager(self.preview.cursor), spacing=0), "canvas")
        for panel in framed(down(*side, margins=14, spacing=12)), self._middle, self.row_panel:
            self.addWidget(panel)
        self.setStretchFactor(1, 1)
        self.setFocusProxy(self.gallery)
        self.gallery.activated.connect(self.row_panel.enlarge.toggle)
        self.row_panel.enlarge.toggled.connect(self._middle.setHidden)
        self.preview.problem.connect(workspace.show_refusal)
        self._ticks, self._timer = 0, QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        workspace.state_changed.connect(self._follow)
        workspace.checked.connect(self._hand_over)
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The menus, which have these keys otherwise, are for the window's own workspace."""
        key = Qt.Key(event.key())
        if key in _TURNS:
            self.preview.cursor.turn(_TURNS[key])
        elif key == Qt.Key.Key_X:
            self.preview.marks.toggle()
        elif key == Qt.Key.Key_Escape:
            self.row_panel.enlarge.setChecked(False)
            self.preview.selection.clear()

    def _follow(self) -> None:
        look = self._workspace.first_look
        if look is self._look:
            return
        self._look, self._ticks = look, 0
        self.row_panel.enlarge.setChecked(False)
        self.preview.show(look)
        if not look:
            self._timer.stop()
            return
        self.title.setText(look.opened.visit.title)
        self.about.setText(
            f"A first look at {counted(self.preview.cursor.total, 'row')}. Their order and labels "
            "are provisional until every file has been checked."
        )
        self.status.clear()
        self.bar.setMaximum(0)
        self._timer.start()

    def _tick(self) -> None:
        self._ticks += 1
        if self.gallery.page or self._ticks > _MOST_TICKS_BEFORE_CHECK:
            self._workspace.check_the_rest()
        if (opening := self._workspace.opening) and opening[1].active:
            self.status.setText(self.bar.show_status(opening[1].progress.status()))

    def _hand_over(self, places: Indices) -> None:
        """The user's place, selection and marks go to the same files among all rows."""
        workspace, preview = self._workspace, self.preview

        def placed(rows: Indices) -> Indices:
            found: Indices = places[rows]
            return found[found >= 0]

        if preview.opened and (side := preview.opened.visit.tile_side):
            workspace.set_tile_side(side)
        if row := preview.cursor.row:
            workspace.cursor.go_to_row(max(int(places[row]), 0))
        if len(left_out := placed(preview.marks.left_out.rows)):
            workspace.marks.leave_out(left_out)
        workspace.selection.set_rows(placed(preview.selection.rows))
