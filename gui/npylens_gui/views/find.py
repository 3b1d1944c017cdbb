"""The bar that filters and sorts rows, and sizes the tiles."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from npylens.app.display.filters import Filter, usual_filters
from npylens_gui.controls import Choice, Elided, across, button, framed, slider, styled, tip
from npylens_gui.finding.chips import Chips, Removable
from npylens_gui.icons import icon
from npylens_gui.views.display import DisplayOptions
from npylens_gui.views.gallery import TILE_SIDES, tile_side
from npylens_gui.workspace import Workspace

# Any other column is sorted by from its heading in the table.
_MOST_SORTS_LISTED = 1000


def show_only(workspace: Workspace, wanted: Filter) -> None:
    """For a click on a count of all rows, which the rows that then show must add up to."""
    cursor = workspace.cursor
    query = replace(cursor.query, filters=(wanted,))
    cursor.show_all()
    cursor.find(workspace.scene, query)
    workspace.browse_requested.emit()


class FindBar(QWidget):
    def __init__(self, workspace: Workspace, view: QWidget) -> None:
        """`view` gets the keys back when a chip goes."""
        super().__init__()
        self._workspace, self._cursor = workspace, workspace.cursor
        self._filters: list[Filter] = []
        self._sorts: list[tuple[str | None, bool]] = []
        self.filter, self.sort = Choice("Add a filter", 13), Choice("Sort rows", 9)
        self.chips, self.status = Chips(view), Elided(kind="muted")
        self.stop = button("Cancel", self._cursor.cancel_search, "link")
        self.tile_size = slider("Tile size  (Ctrl+wheel)", len(TILE_SIDES) - 1)
        self.tile_size.setFixedWidth(80)

        self.display = button("Display", self.show_display_options, picture="levels")
        self.display.setToolTip(tip("Levels, colour maps and channels  (Ctrl+D)"))
        self.gallery_controls = framed(across(self.tile_size, 4, self.display))
        middle = self.status, self.stop, self.chips
        line = across(
            self.filter, self.sort, *middle, self.gallery_controls, margins=(14, 10, 14, 0)
        )
        line.setStretchFactor(self.chips, 1)
        self.setLayout(line)
        self.filter.activated.connect(self._choose_filter)
        self.sort.activated.connect(self._choose_sort)
        self.tile_size.valueChanged.connect(lambda at: workspace.set_tile_side(TILE_SIDES[at]))
        workspace.changed.connect(self._list_sorts)
        workspace.changed.connect(self._list_filters)
        workspace.look_changed.connect(self._show_tile_size)
        workspace.census.counted.connect(self._list_filters)
        workspace.survey.counted.connect(self._list_filters)
        self._cursor.query_changed.connect(self._show_query)

    def ask_filter(self, first: str | None = None) -> None:
        from npylens_gui.finding.filter_dialog import FilterDialog

        if (scene := self._workspace.scene) and scene.filterable:
            FilterDialog(self, self._workspace, first).open()

    def show_display_options(self) -> None:
        if (scene := self._workspace.scene) and scene.pictures:
            DisplayOptions(self, self._workspace).show_under(self.display)

    def _list_filters(self) -> None:
        scene, counts = self._workspace.scene, self._workspace.census.counts
        shares = self._workspace.survey.mask_shares
        in_mask = shares.pixels if shares else ()
        self._filters = usual_filters(scene, counts or {}, in_mask) if scene else []
        self.filter.clear()
        self.filter.addItems(["", "Any column…", *(each.title for each in self._filters)])
        self.filter.setItemIcon(0, icon("filter"))
        self._name_filter_box()

    def _list_sorts(self) -> None:
        scene = self._workspace.scene
        keys = islice(scene.keys if scene else (), _MOST_SORTS_LISTED)
        self._sorts = [(None, False), *((key, down) for key in keys for down in (False, True))]
        self.sort.clear()
        self.sort.addItem("Source order")
        self.sort.addItems([_sort_text(*each) for each in self._sorts[1:]])
        self.display.setVisible(bool(scene and scene.pictures))
        self._show_tile_size()

    def _show_tile_size(self) -> None:
        with QSignalBlocker(self.tile_size):
            self.tile_size.setValue(int(np.searchsorted(TILE_SIDES, tile_side(self._workspace))))

    def _show_query(self) -> None:
        cursor, query, scene = self._cursor, self._cursor.query, self._workspace.scene
        busy, keyed = cursor.search.busy, bool(scene and scene.keys)
        self.stop.setVisible(busy)
        if not busy:
            self._show_chips()
            self._show_sort(query.sort, query.descending)
        masked = bool(scene and scene.mask)
        self.filter.setVisible(keyed or masked or bool(self.chips.chips))
        self.sort.setVisible(keyed or bool(query.sort))
        # Chips need the room more, and Ctrl+wheel and the menu still size the tiles.
        self.tile_size.setVisible(bool(scene and not scene.single) and len(self.chips.chips) < 2)
        bare = scene and not (keyed or masked or scene.single or scene.partner or self.chips.chips)
        hint = "Add labels to filter and sort by them." if bare and cursor.total > 1 else ""
        self.status.setText("Finding rows…" if busy else hint)
        self.status.setVisible(bool(self.status.text()))

    def _show_chips(self) -> None:
        cursor = self._cursor
        items = [
            Removable(each.title, partial(self._remove, each)) for each in cursor.query.filters
        ]
        if cursor.picked_title:
            unpick = partial(cursor.unpick, self._workspace.scene)
            items.insert(0, Removable(cursor.picked_title, unpick))
        self.chips.show_items(items)
        self._name_filter_box()

    def _name_filter_box(self) -> None:
        self.filter.setItemText(0, "Filter" if self.chips.chips else "All rows")
        self.filter.setMinimumContentsLength(4 if self.chips.chips else 13)
        self.filter.setCurrentIndex(0)

    def _show_sort(self, key: str | None, descending: bool) -> None:
        # A heading of a long row is not listed until it is clicked.
        if (key, descending) not in self._sorts:
            self._sorts.append((key, descending))
            self.sort.addItem(_sort_text(key, descending))
        self.sort.setItemText(0, "As listed" if self._cursor.picked_title else "Source order")
        self.sort.setCurrentIndex(self._sorts.index((key, descending)))
        styled(self.sort, "active" if key else "")

    def _remove(self, removed: Filter) -> None:
        self._cursor.find(self._workspace.scene, self._cursor.query.without(removed))

    def _choose_filter(self, place: int) -> None:
        self.filter.setCurrentIndex(0)
        if place == 1:
            self.ask_filter()
        elif place:
            query = self._cursor.query.adding(self._filters[place - 2])
            self._cursor.find(self._workspace.scene, query)

    def _choose_sort(self, place: int) -> None:
        key, descending = self._sorts[place]
        query = replace(self._cursor.query, sort=key, descending=descending)
        self._cursor.find(self._workspace.scene, query)


def _sort_text(key: str | None, descending: bool) -> str:
    return f"{key} {'↓' if descending else '↑'}"
