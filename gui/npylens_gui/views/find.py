"""The bar that filters and sorts rows, and sizes the tiles."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from npylens.app.display.query import Filter
from npylens.app.display.value_text import brief
from npylens.data.classes import Label, label_text
from npylens_gui.controls import Choice, Elided, across, button, framed, slider, styled, tip
from npylens_gui.dialogs.value_range import RangeDialog
from npylens_gui.icons import icon
from npylens_gui.views.display import DisplayOptions
from npylens_gui.views.gallery import TILE_SIDES, tile_side
from npylens_gui.workspace import Workspace

_MOST_LISTED_CLASSES = 1000
_MOST_LISTED_FILTERS = 3000


def class_filter(workspace: Workspace, name: str, value: Label) -> Filter:
    assert workspace.dataset
    text = brief(label_text(value, workspace.dataset.entry(name).class_names))
    return Filter(name, value, value, f"{name}: {text}")


class FindBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._cursor = workspace, workspace.cursor
        self._filters: list[Filter | None] = []
        self._sorts: list[tuple[str | None, bool]] = []
        self.filter, self.sort = Choice("Filter rows", 13), Choice("Sort rows", 9)
        self.found = Elided(kind="muted")
        self.stop = button("Cancel", self._cursor.cancel_search, "link")
        self.tile_size = slider("Tile size  (Ctrl+wheel)", len(TILE_SIDES) - 1)
        self.tile_size.setFixedWidth(80)

        self.display = button("Display", self.show_display_options, picture="levels")
        self.display.setToolTip(tip("Levels, colour maps and channels  (Ctrl+D)"))
        self.gallery_controls = framed(across(self.tile_size, 4, self.display))
        controls = self.filter, self.sort, self.found, self.stop, None, self.gallery_controls
        self.setLayout(across(*controls, margins=(14, 10, 14, 0)))
        self.filter.activated.connect(self._choose_filter)
        self.sort.activated.connect(self._choose_sort)
        self.tile_size.valueChanged.connect(lambda at: workspace.set_tile_side(TILE_SIDES[at]))
        workspace.changed.connect(self._list_sorts)
        workspace.look_changed.connect(self._show_tile_size)
        workspace.classes_counted.connect(self._show_query)
        self._cursor.query_changed.connect(self._show_query)

    def ask_range(self) -> None:
        if len(self._sorts) > 1:
            RangeDialog(self, self._workspace).open()

    def show_display_options(self) -> None:
        if (scene := self._workspace.scene) and scene.pictures:
            DisplayOptions(self, self._workspace).show_under(self.display)

    def _list_sorts(self) -> None:
        scene = self._workspace.scene
        keys = scene.keys if scene else {}
        self._sorts = [(None, False), *((key, down) for key in keys for down in (False, True))]
        self.sort.clear()
        self.sort.addItem("Source order")
        self.sort.addItems([f"{key} {'↓' if down else '↑'}" for key, down in self._sorts[1:]])
        for control in (self.filter, self.sort):
            control.setVisible(bool(keys))
        self.display.setVisible(bool(scene and scene.pictures))
        self.tile_size.setVisible(not (scene and scene.single))
        self._show_tile_size()

    def _show_tile_size(self) -> None:
        with QSignalBlocker(self.tile_size):
            self.tile_size.setValue(int(np.searchsorted(TILE_SIDES, tile_side(self._workspace))))

    def _show_query(self) -> None:
        cursor, query = self._cursor, self._cursor.query
        self.stop.setVisible(cursor.search.busy)
        if cursor.search.busy:
            self.found.setText("Finding rows…")
            return
        self._list_filters(query.filter)
        self.sort.setCurrentIndex(self._sorts.index((query.sort, query.descending)))
        styled(self.filter, "active" if query.filter else "")
        styled(self.sort, "active" if query.sort else "")
        scene = self._workspace.scene
        bare = (
            len(self._sorts) == 1
            and scene
            and not (scene.single or scene.partner)
            and cursor.total > 1
        )
        hint = "Add labels to filter and sort by them." if bare else ""
        self.found.setText(f"{cursor.count:,} of {cursor.total:,}" if query.filter else hint)

    def _list_filters(self, current: Filter | None) -> None:
        self._filters, texts = [None], ["All rows"]
        for name, counts in (self._workspace.class_counts or {}).items():
            if len(counts) > _MOST_LISTED_CLASSES:
                continue
            # The other columns are found under "Value range…".
            if len(texts) + len(counts) > _MOST_LISTED_FILTERS:
                break
            for value in counts:
                self._filters.append(wanted := class_filter(self._workspace, name, value))
                texts.append(wanted.title)
        if current and current not in self._filters:
            self._filters.append(current)
            texts.append(current.title)
        self.filter.clear()
        self.filter.addItems([*texts, "Value range…"])
        self.filter.setItemIcon(0, icon("filter"))
        self.filter.setCurrentIndex(self._filters.index(current))

    def _choose_filter(self, place: int) -> None:
        if place < len(self._filters):
            self._cursor.find(replace(self._cursor.query, filter=self._filters[place]))
        else:
            self._show_query()
            self.ask_range()

    def _choose_sort(self, place: int) -> None:
        key, descending = self._sorts[place]
        self._cursor.find(replace(self._cursor.query, sort=key, descending=descending))
