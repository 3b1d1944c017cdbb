"""Exact values in a grid. Qt is given one page, since its views hang on millions of rows."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QCheckBox, QHeaderView, QSizePolicy, QTableView, QWidget

from npylens.app.display.cells import PAGE_COLUMNS, Cells, read_cells
from npylens.data.edit_table import among
from npylens_gui.controls import (
    Notches,
    across,
    action,
    button,
    down,
    framed,
    icon_button,
    label,
    tip,
)
from npylens_gui.finding.plot import ColumnPlot
from npylens_gui.problems import explanation_text
from npylens_gui.theme import colours
from npylens_gui.views.feed import PageFeed
from npylens_gui.views.tiles import draw_message
from npylens_gui.workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_LONGEST_CELL = 48
_NUMBERS = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WORDS = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _PageModel(QAbstractTableModel):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.cells: Cells | None = None
        self.rounded = False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.cells.rows) if self.cells else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.cells.headings) if self.cells else 0

    def texts(self, column: int, exact: bool = False) -> list[str]:
        assert self.cells
        evened = self.cells.rounded if self.rounded else self.cells.even
        return self.cells.texts[column] if exact else evened.get(column, self.cells.texts[column])

    def text(self, place: int, column: int, exact: bool = False) -> str:
        assert self.cells
        text, names = self.texts(column, exact)[place], self.cells.names.get(column)
        return f"{text}  {names[place]}" if names and names[place] != text else text

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cells, place, column = self.cells, index.row(), index.column()
        if not cells:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(self.text(place, column)[:300].splitlines())
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(column)
        if role == Qt.ItemDataRole.ForegroundRole:
            odd = cells.numeric[column] and cells.texts[column][place] in ("nan", "inf", "-inf")
            left_out = int(cells.rows[place]) in self._workspace.marks.left_out
            return QColor(colours().bad) if odd else QColor(colours().muted) if left_out else None
        return tip(self.text(place, column, True)) if role == Qt.ItemDataRole.ToolTipRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        upright = orientation == Qt.Orientation.Vertical
        if not self.cells or section >= (self.rowCount() if upright else self.columnCount()):
            return None
        if role == Qt.ItemDataRole.DisplayRole and upright:
            row = int(self.cells.rows[section])
            workspace, rows = self._workspace, np.array([row])
            signs = {
                "✓": among(rows, workspace.selection.rows)[0],
                "⊘": row in workspace.marks.left_out,
                "✎": workspace.marks.relabelled(rows)[0],
            }
            return " ".join([*(sign for sign, shown in signs.items() if shown), f"{row:,}"])
        if role == Qt.ItemDataRole.DisplayRole:
            query, caption = self._workspace.cursor.query, self.cells.captions[section]
            arrow = "↓ " if query.descending else "↑ "
            return arrow + caption if query.sort == self.cells.headings[section] else caption
        if role == Qt.ItemDataRole.ToolTipRole and not upright:
            return tip(self.cells.headings[section])
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _NUMBERS if upright else self._alignment(section)
        return None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        assert self.cells
        return _NUMBERS if self.cells.numeric[column] and column not in self.cells.names else _WORDS


class Grid(QTableView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName("Table")
        self._workspace, self._cursor = workspace, workspace.cursor
        self.first_column = 0
        self.message = ""
        self._column = self._scrolled = 0
        self._wheel = Notches()
        self._widths: dict[str, int] = {}
        self._feed: PageFeed[Cells] = PageFeed(workspace, self._show_page)
        self.page = _PageModel(workspace, self)
        self.setModel(self.page)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.horizontalScrollBar().rangeChanged.connect(self._show_scroll_bar)
        self._show_scroll_bar()
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction(action(self, "Copy\tCtrl+C", self.copy, picture="copy"))
        self.addAction(action(self, "Copy with column names", partial(self.copy, True)))
        self.addAction(action(self, "Leave out or keep", workspace.marks.toggle))
        self.addAction(action(self, "Sort by this column\tShift+S", self.sort_by))
        self.horizontalHeader().sectionClicked.connect(self.sort_by)
        self._cursor.query_changed.connect(self.horizontalHeader().viewport().update)
        self.selectionModel().currentChanged.connect(self._move_cursor)
        workspace.changed.connect(self._start_over)
        self.selectionModel().selectionChanged.connect(self._select_rows)
        workspace.marks.changed.connect(self._repaint)
        workspace.selection.changed.connect(self._repaint)
        self._cursor.moved.connect(self.follow)

    @property
    def heading(self) -> str | None:
        """Of the current column."""
        headings = self.page.cells.headings if self.page.cells else []
        return headings[min(self._column, len(headings) - 1)] if headings else None

    def sort_by(self, column: int | None = None) -> None:
        """Rising, then falling, then not at all."""
        self._column = self._column if column is None else column
        if self.heading:
            self._cursor.find(self._workspace.scene, self._cursor.query.sorted_next(self.heading))

    def copy(self, headings: bool = False) -> None:
        chosen = self.selectionModel().selectedIndexes()
        if self.page.cells and chosen:
            places, columns = {at.row() for at in chosen}, {at.column() for at in chosen}
            text = self.page.cells.copied(sorted(places), sorted(columns), headings)
            QGuiApplication.clipboard().setText(text)

    def set_rounded(self, rounded: bool) -> None:
        self.page.rounded = rounded
        self._widths.clear()
        self._fit_columns()
        self.viewport().update()

    def follow(self) -> None:
        if (dataset := self._workspace.dataset) and self.isVisible():
            style = self._workspace.scene, self.first_column
            self._feed.ask(style, partial(read_cells, dataset, self.first_column))
            self._show_page()

    def _start_over(self) -> None:
        self._feed.clear()
        self.first_column = self._column = 0
        self._widths.clear()
        self._show_page()

    def _show_page(self) -> None:
        current = self._feed.current
        cells = current if isinstance(current, Cells) else None
        self.message = explanation_text(current) if isinstance(current, Exception) else ""
        if cells and not len(cells.rows):
            self.message = "No row matches." if self._cursor.total else "This array has no rows."
        if cells is not self.page.cells:
            if self.page.cells:
                self._scrolled = self.horizontalScrollBar().value()
            self.page.beginResetModel()
            self.page.cells = cells
            self.page.endResetModel()
            self._fit_columns()
        place = self._cursor.position % self._cursor.page_size
        if cells and self.currentIndex().row() != place:
            self.setAutoScroll(False)
            cell = self.page.index(place, min(self._column, len(cells.texts) - 1))
            # The view's own way would add to the selection while Ctrl or Shift is held.
            chosen = self.selectionModel()
            chosen.setCurrentIndex(cell, chosen.SelectionFlag.ClearAndSelect)
            self.setAutoScroll(True)
        self.viewport().update()

    def _fit_columns(self) -> None:
        """From the lengths of the texts, which is far quicker than asking Qt to measure them."""
        if not (cells := self.page.cells):
            return
        digit, seen = self.fontMetrics().horizontalAdvance("0"), bool(self._widths)
        for column, heading in enumerate(cells.headings):
            parts = self.page.texts(column), cells.names.get(column, [])
            letters = sum(max(map(len, texts), default=0) for texts in parts)
            width = digit * min(max(letters, len(cells.captions[column]) + 2), _LONGEST_CELL) + 22
            self._widths[heading] = max(width, self._widths.get(heading, 0))
            self.setColumnWidth(column, self._widths[heading])
        self.updateGeometries()
        self.horizontalScrollBar().setValue(self._scrolled if seen else 0)

    def _show_scroll_bar(self) -> None:
        """It keeps its room when idle, so that the page keeps its number of rows."""
        self.horizontalScrollBar().setEnabled(self.horizontalScrollBar().maximum() > 0)

    def _move_cursor(self, index: QModelIndex) -> None:
        if index.isValid():
            self._column = index.column()
            self._cursor.move_to(self._cursor.page * self._cursor.page_size + index.row())

    def _select_rows(self) -> None:
        """Cells of several rows select those rows. Turning the page leaves the selection alone."""
        places = {index.row() for index in self.selectionModel().selectedIndexes()}
        if self.page.cells and len(places) > 1:
            self._workspace.selection.set_rows(self.page.cells.rows[list(places)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._workspace.selection.clear()
        super().mousePressEvent(event)

    def _repaint(self) -> None:
        self.page.headerDataChanged.emit(Qt.Orientation.Vertical, 0, self.page.rowCount() - 1)
        self.viewport().update()

    def _fit_rows(self) -> None:
        line = self.verticalHeader().defaultSectionSize()
        # From the whole height, which does not change as the headings come and go.
        size = max(1, (self.height() - self.horizontalScrollBar().height() - 2) // line - 1)
        if self.isVisible() and size != self._cursor.page_size:
            self._cursor.set_page_size(size)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_rows()
        self.follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.message:
            with QPainter(self.viewport()) as painter:
                draw_message(painter, self.viewport().rect(), self.message)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            super().wheelEvent(event)
            return
        if notches := self._wheel.completed_by(event):
            self._cursor.turn(-1 if notches > 0 else 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}.get(event.key(), 0)
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif step and not 0 <= self.currentIndex().row() + step < self.page.rowCount():
            self._cursor.move_to(self._cursor.position + step)
        else:
            super().keyPressEvent(event)


class Table(QWidget):
    """The grid, and for wide arrays a way to the columns that it does not hold."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._width = workspace, 0
        self.grid = Grid(workspace)
        self.range = label(kind="small")
        self.earlier = icon_button("previous", "Earlier columns", partial(self._shift, -1))
        self.later = icon_button("next", "Later columns", partial(self._shift, 1))
        self.plot = ColumnPlot(workspace, self.grid)
        self.plotting = button("Plot column", self.plot_column, "link", "plot")
        self.plotting.setToolTip(tip("Plot the current column along all rows  (P)"))
        self.grid.addAction(action(self, "Plot this column\tP", self.plot_column, picture="plot"))
        self.rounded = QCheckBox("Rounded")
        self.rounded.setToolTip(tip("About five digits. Tooltips and copies stay exact."))
        self.rounded.toggled.connect(self.grid.set_rounded)
        self._columns = framed(across(self.range, self.earlier, self.later, spacing=2))
        self._foot = framed(
            across(self.rounded, self.plotting, None, self._columns, margins=(6, 0, 0, 4))
        )
        column = down(self.plot, self.grid, self._foot, margins=(8, 6, 8, 0), spacing=0)
        column.setStretchFactor(self.plot, 3)
        column.setStretchFactor(self.grid, 2)
        self.setLayout(column)
        self.plot.hide()
        self.grid.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setFocusProxy(self.grid)
        workspace.changed.connect(self._count_columns)
        self._count_columns()

    def plot_column(self) -> None:
        """Adds the current column to the plot, or takes it out."""
        if self.grid.heading:
            self.plot.toggle(self.grid.heading)

    def _count_columns(self) -> None:
        scene = self._workspace.scene
        parts = scene.table_parts if scene else []
        self._width = scene.table_width if scene else 0
        floats = any(part.column.dtype.kind == "f" for part in parts)
        self.rounded.setVisible(floats)
        plottable = bool(scene and (scene.plottable or scene.form == "curves"))
        self.plotting.setVisible(plottable)
        self._foot.setVisible(floats or plottable or self._width > PAGE_COLUMNS)
        self._columns.setVisible(self._width > PAGE_COLUMNS)
        self._shift(0)

    def _shift(self, pages: int) -> None:
        self.grid.first_column += pages * PAGE_COLUMNS
        first = self.grid.first_column
        last = min(first + PAGE_COLUMNS, self._width)
        self.range.setText(f"Columns {first + 1:,}–{last:,} of {self._width:,}")
        self.earlier.setEnabled(first > 0)
        self.later.setEnabled(last < self._width)
        self.grid.follow()
