"""Lists every edit, reverts any of them, and saves or loads them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QHeaderView, QTableView, QWidget

from npylens.app.work.actions import with_edits
from npylens.app.work.edit_files import Listing
from npylens.base.wording import counted
from npylens_gui.controls import across, button, down, label
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_HEADINGS = "Split", "Row", "Column", "Was", "Now"
_READ_AT_ONCE = 200
Index = QModelIndex | QPersistentModelIndex


class _Lines(QAbstractTableModel):
    """Renamed classes come first. What the source had is read for the lines in view."""

    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace, self._reads = workspace, Newest(workspace.workers)
        self.refresh()

    def refresh(self) -> None:
        self.beginResetModel()
        self._reads.cancel()
        document = self._workspace.keeper.document
        self.renames, self.listing = list(document.renames.items()), Listing(document.edits)
        self._was: dict[int, str] = {}
        self._asked = range(0)
        self.endResetModel()

    def stop(self) -> None:
        self._reads.cancel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.renames) + len(self.listing)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if shown else None

    def data(self, index: Index, role: int = 0) -> Any:
        return (
            self.texts(index.row())[index.column()] if role == Qt.ItemDataRole.DisplayRole else None
        )

    def texts(self, line: int) -> tuple[str, ...]:
        if line < len(self.renames):
            (column, old), new = self.renames[line]
            return "", "every", column, old, new
        line -= len(self.renames)
        place, row, text = self.listing[line]
        if not place.column:
            return place.split, f"{row:,}", "", "", "left out"
        if line not in self._asked:
            self._read_around(line)
        return place.split, f"{row:,}", place.column, self._was.get(line, "…"), text

    def _read_around(self, line: int) -> None:
        if opened := self._workspace.opened:
            first = max(0, line - _READ_AT_ONCE // 2)
            self._asked = range(first, min(first + _READ_AT_ONCE, len(self.listing)))
            work = partial(self.listing.source_texts, opened, self._asked)
            self._reads.request(work, self._keep, self._workspace.notice_change)

    def _keep(self, texts: dict[int, str]) -> None:
        self._was = texts
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, len(_HEADINGS) - 1))


class ChangesDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        save: Callable[[], object],
        load: Callable[[], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Changes")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = workspace
        self.summary, self.lines = label(kind="muted", wrap=True), _Lines(workspace, self)
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setTabKeyNavigation(False)
        self.table.setAccessibleName("Changes")
        self.table.setModel(self.lines)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        self.table.setColumnHidden(0, not (workspace.whole and workspace.whole.members))
        self.revert, self.go = button("Revert", self._revert), button("Go to row", self._go)
        files = button("Save as CSV…", save, picture="save"), button("Load…", load, picture="open")
        foot = across(self.revert, self.go, None, *files, button("Close", self.reject))
        head = down(label("Changes", "title"), self.summary, spacing=4)
        self.setLayout(down(head, self.table, foot, margins=20, spacing=12))
        self.resize(660, 520)
        keys = QKeySequence.StandardKey
        QShortcut(keys.Delete, self, self._revert)
        QShortcut(keys.Undo, self, workspace.keeper.undo)
        QShortcut(QKeySequence("Ctrl+Shift+Z"), self, workspace.keeper.redo)
        self.table.activated.connect(self._go)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        workspace.keeper.changed.connect(self._refresh)
        self.finished.connect(self.lines.stop)
        self.table.setFocus()
        self._refresh()

    def _refresh(self) -> None:
        line = max(0, self.table.currentIndex().row())
        self.lines.refresh()
        changes = self._workspace.keeper.document.changes_text
        text = f"{changes}. Conversions apply them; the source is not changed."
        self.summary.setText(text if changes else "Nothing is changed.")
        self.table.selectRow(min(line, self.lines.rowCount() - 1))
        self._enable()

    def _enable(self) -> None:
        self.revert.setEnabled(self.table.selectionModel().hasSelection())
        self.go.setEnabled(self.table.currentIndex().row() >= len(self.lines.renames))

    def _revert(self) -> None:
        keeper, above = self._workspace.keeper, len(self.lines.renames)
        selection = self.table.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        spans = [range(part.top(), part.bottom() + 1) for part in parts]
        renames = {
            key: new
            for line, (key, new) in enumerate(self.lines.renames)
            if not any(line in span for span in spans)
        }
        lines = [range(max(0, span.start - above), max(0, span.stop - above)) for span in spans]
        document = with_edits(keeper.document, self.lines.listing.taken_back(lines))
        title = f"Revert {counted(sum(map(len, spans)), 'change')}"
        keeper.commit(title, replace(document, renames=renames))

    def _go(self) -> None:
        if (line := self.table.currentIndex().row() - len(self.lines.renames)) >= 0:
            place, row, _ = self.lines.listing[line]
            self._workspace.show_row_of(place.split, row)
            self.accept()
