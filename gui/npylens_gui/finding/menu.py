"""The Find menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from npylens.app.display.query import steps_for
from npylens.app.drafts.presets import Listed
from npylens.steps.step import Step
from npylens_gui.controls import Choice, action
from npylens_gui.convert.commands import Commands
from npylens_gui.views.tabs import OVERVIEW, TABLE
from npylens_gui.window import Window
from npylens_gui.workers import Newest

if TYPE_CHECKING:
    from npylens_gui.views.overview import Overview
    from npylens_gui.views.table import Table

_FIGURES = {
    "min": "The &lowest value",
    "max": "The &highest value",
    "nan": "&NaN",
    "inf": "&Infinity",
}


class FindMenu(QObject):
    def __init__(self, window: Window, commands: Commands) -> None:
        super().__init__(window)
        self._window, self._workspace, self._commands = window, window.workspace, commands
        self._tabs, self._cursor = window.tabs, window.workspace.cursor
        self._preparing = Newest(window.workspace.workers)
        self._needs: dict[QAction, Callable[[], object]] = {}
        self._menu = window.menu("Fi&nd")
        self._fill_filters()
        self._menu.addSeparator()
        self._fill_order()
        self._menu.addSeparator()
        self._add("&Export these…", self._export, self._tabs.pager.can_export, "E", "export")
        self._tabs.pager.export_requested.connect(self._export)
        workspace = window.workspace
        for signal in (workspace.state_changed, self._cursor.query_changed, self._tabs.switched):
            signal.connect(self._enable)
        self._cursor.query_changed.connect(self._preparing.cancel)
        self._enable()

    def _add(
        self,
        text: str,
        triggered: Callable[[], object],
        needs: Callable[[], object],
        keys: str = "",
        picture: str = "",
        menu: QMenu | None = None,
    ) -> None:
        """`needs` is asked only while something is open."""
        command = action(self._window, text, triggered, keys, picture)
        (menu or self._menu).addAction(command)
        self._needs[command] = needs

    def _enable(self) -> None:
        workspace = self._workspace
        opened = bool(workspace.opened and not workspace.opening and not workspace.failure)
        for command, needs in self._needs.items():
            command.setEnabled(opened and bool(needs()))

    def _has(self, fact: str) -> Callable[[], object]:
        """Of the scene."""
        return lambda: getattr(self._workspace.scene, fact)

    def _fill_filters(self) -> None:
        bar, filterable = self._tabs.find_bar, self._has("filterable")
        self._add("Add a &filter…", self._ask_filter, filterable, "Ctrl+F", "filter")
        usual = partial(self._drop_down, bar.filter)
        self._add("Filter by &class…", usual, lambda: not bar.filter.isHidden(), "C")
        self._add("&Remove the last filter", self._remove, lambda: bar.chips.chips, "Ctrl+Shift+F")
        figures = self._menu.addMenu("Rows that &hold")
        for name, text in _FIGURES.items():
            self._add(text, partial(self._show_rows_with, name), filterable, menu=figures)

    def _fill_order(self) -> None:
        bar = self._tabs.find_bar
        self._add("&Sort…", partial(self._drop_down, bar.sort), self._has("keys"), "S")
        self._add("Sort by &this column", self._sort_by_column, self._in_table, "Shift+S")

    def _in_table(self) -> bool:
        return self._tabs.bar.currentIndex() == TABLE

    def _table(self) -> "Table":
        return cast("Table", self._tabs.show_tab(TABLE))

    def _ask_filter(self) -> None:
        self._tabs.find_bar.ask_filter(self._table().grid.heading if self._in_table() else None)

    def _drop_down(self, choice: Choice) -> None:
        self._workspace.browse_requested.emit()
        choice.showPopup()

    def _remove(self) -> None:
        self._tabs.find_bar.chips.chips[-1].click()

    def _show_rows_with(self, figure: str) -> None:
        cast("Overview", self._tabs.show_tab(OVERVIEW)).show_rows_with(figure)

    def _sort_by_column(self) -> None:
        self._table().grid.sort_by()

    def _export(self) -> None:
        scene, cursor = self._workspace.scene, self._cursor
        if scene and cursor.listed is not None:
            work = partial(steps_for, scene, cursor.query, cursor.listed)
            self._preparing.request(work, self._ask_export, self._workspace.show_refusal)

    def _ask_export(self, steps: list[Step]) -> None:
        from npylens_gui.convert.quick import QuickDialog

        commands, naming = self._commands, self._commands.naming("export")
        shown = Listed(tuple(steps), self._cursor.count, tuple(self._tabs.find_bar.chips.titles))
        naming = replace(naming, subject=replace(naming.subject, listed=shown))
        start, unused = commands.conversions.start, commands.drafting.step_count
        QuickDialog(self._window, self._workspace, "export", lambda: naming, start, unused).open()
