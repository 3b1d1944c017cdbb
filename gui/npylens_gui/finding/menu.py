"""The Find menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from npylens.app.display.filters import Filter, Predicted, empty_mask, holding_class
from npylens.app.display.pictures import Look
from npylens.app.display.query import steps_for
from npylens.app.display.scene import Scene
from npylens.app.display.value_text import brief
from npylens.app.drafts.presets import Listed
from npylens.data.classes import label_text
from npylens.opening.source import Source
from npylens.steps.step import Step
from npylens_gui.controls import Choice, action, literal
from npylens_gui.convert.commands import Commands
from npylens_gui.dialogs.choosers import ask_predictions_path
from npylens_gui.views.tabs import OVERVIEW, TABLE
from npylens_gui.window import Window
from npylens_gui.workers import Newest

if TYPE_CHECKING:
    from npylens_gui.views.overview import Overview
    from npylens_gui.views.table import Table

_MOST_IN_MENU = 100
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
        self._preparing, self._adding = (Newest(window.workspace.workers) for _ in range(2))
        self._needs: dict[QAction, Callable[[], object]] = {}
        self._menu = window.menu("Fi&nd")
        self._fill_filters()
        self._menu.addSeparator()
        self._fill_order()
        self._menu.addSeparator()
        self._fill_predictions()
        self._menu.addSeparator()
        self._fill_mask()
        self._menu.addSeparator()
        self._add("&Export these…", self._export, self._tabs.pager.can_export, "E", "export")
        self._tabs.pager.export_requested.connect(self._export)
        workspace = window.workspace
        for signal in (workspace.state_changed, self._cursor.query_changed, self._tabs.switched):
            signal.connect(self._enable)
        workspace.survey.counted.connect(self._enable)
        workspace.state_changed.connect(self._adding.cancel)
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
        # The tab is there only for someone who has predictions, or who asked for it.
        bar = self._tabs.bar
        wanted = bar.currentIndex() == self._tab or bool(
            workspace.scene and workspace.scene.predictions
        )
        if bar.isTabVisible(self._tab) != wanted:
            self._tabs.offer_tab(self._tab, wanted)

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
        self._add("&Plot this column", self._plot_column, self._in_table, "P", "plot")

    def _fill_predictions(self) -> None:
        predicted, labelled = self._has("predictions"), self._has("class_columns")
        self._tab = self._window.add_tab("Predictions", "predictions", self._predictions_tab)
        self._add("&Add predictions…", self._add_predictions, labelled, "Ctrl+P", "predictions")
        self._add("&Wrong predictions", self._show_wrong, predicted, "W")
        self._add("Sort by &loss", self._sort_by_loss, predicted, "Shift+W")

    def _fill_mask(self) -> None:
        self._add("E&mpty masks", lambda: self._narrow(empty_mask), self._has("mask"))
        for title, fill in (
            ("Masks that h&old", self._list_held),
            ("&Draw classes", self._list_drawn),
        ):
            menu = self._menu.addMenu(title)
            menu.aboutToShow.connect(partial(fill, menu))
            self._needs[menu.menuAction()] = lambda: self._workspace.survey.mask_shares

    def _mask_classes(self) -> dict[int, str]:
        scene, shares = self._workspace.scene, self._workspace.survey.mask_shares
        names = scene.class_names(scene.mask.name) if scene and scene.mask else ()
        values = list(shares.pixels)[:_MOST_IN_MENU] if shares else []
        return {value: literal(brief(label_text(value, names))) for value in values}

    def _list_held(self, menu: QMenu) -> None:
        menu.clear()
        for value, text in self._mask_classes().items():
            narrow = partial(self._narrow, partial(holding_class, value=value))
            menu.addAction(action(menu, text, narrow))

    def _list_drawn(self, menu: QMenu) -> None:
        menu.clear()
        look = self._workspace.look
        for value, text in self._mask_classes().items():
            entry = action(menu, text, partial(self._workspace.adjust, hidden=look.toggling(value)))
            entry.setCheckable(True)
            entry.setChecked(value not in look.hidden)
            menu.addAction(entry)

    def _narrow(self, make: Callable[[Scene], Filter]) -> None:
        if scene := self._workspace.scene:
            self._cursor.find(scene, self._cursor.query.adding(make(scene)))
            self._workspace.browse_requested.emit()

    def _predictions_tab(self) -> QWidget:
        from npylens_gui.finding.predictions_tab import PredictionsTab

        return PredictionsTab(self._workspace, self._add_predictions, self._sort_by_loss)

    def _add_predictions(self) -> None:
        from npylens.app.prediction_files import predictions_source

        workspace = self._workspace
        whole, scene = workspace.whole, workspace.scene
        if whole and scene and (path := ask_predictions_path(self._window, workspace)):
            work = partial(predictions_source, path, whole, scene.main)
            self._adding.request(work, self._open_predictions, workspace.show_refusal)

    def _open_predictions(self, found: tuple[Source, str]) -> None:
        if opened := self._workspace.opened:
            sources = tuple(dict.fromkeys([*self._workspace.sources, found[0].anchored()]))
            # Trust was given to the files that are open, not to this one.
            options = replace(opened.visit.options, trust_pickle=False)
            look = opened.visit.look if found[1] == opened.scene.main else Look()
            visit = replace(
                opened.visit, sources=sources, options=options, main=found[1], look=look
            )
            self._workspace.open_visit(replace(visit, attach_labels=False, compared=None))
            self._tabs.show_tab(self._tab)

    def _show_wrong(self) -> None:
        self._narrow(Predicted.wrongly)

    def _sort_by_loss(self) -> None:
        if (scene := self._workspace.scene) and scene.predictions:
            query = replace(self._cursor.query, sort=scene.predictions.loss_key, descending=True)
            self._cursor.find(scene, query)
            self._workspace.browse_requested.emit()

    def _plot_column(self) -> None:
        self._table().plot_column()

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
