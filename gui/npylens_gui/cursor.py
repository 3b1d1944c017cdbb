"""Which rows are listed, in what order, and which of them is current."""

import random
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from npylens.app.display.query import Query, find_rows
from npylens.app.display.scene import Scene
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens_gui.workers import Newest, Workers


class Cursor(QObject):
    """A position counts along the listed rows; a row is always a source row number."""

    moved = Signal()
    """The position, the page size or the list has changed."""
    query_changed = Signal()
    """The query or the picked rows have changed, or a search has begun or ended."""

    def __init__(self, workers: Workers, failed: Callable[[Exception], object]) -> None:
        super().__init__(workers)
        self.search, self._again = Newest(workers), Newest(workers)
        self._failed = failed
        self._order: Indices | None = None
        self._picked: Indices | None = None
        self.picked_title = ""
        self.query = Query()
        self.total = self.position = 0
        self.page_size = 1

    def reset(self, dataset: Dataset, keep_row: bool = False) -> None:
        row = self.row if keep_row else 0
        self.total = len(dataset)
        self.show_all(row or 0)

    @property
    def count(self) -> int:
        return self.total if self._order is None else len(self._order)

    @property
    def listed(self) -> Indices | None:
        """The rows in their order, or None for all of them as they lie."""
        return self._order

    @property
    def narrowed(self) -> bool:
        return bool(self.query.filters or self.picked_title)

    @property
    def row(self) -> int | None:
        if not self.count:
            return None
        return self.position if self._order is None else int(self._order[self.position])

    @property
    def page(self) -> int:
        return self.position // self.page_size

    @property
    def pages(self) -> int:
        return max(1, -(-self.count // self.page_size))

    def page_rows(self, page: int) -> Indices:
        start = min(max(page * self.page_size, 0), self.count)
        stop = min(max((page + 1) * self.page_size, 0), self.count)
        if self._order is None:
            return np.arange(start, stop, dtype=np.int64)
        return self._order[start:stop].copy()

    def set_page_size(self, size: int) -> None:
        self.page_size = max(1, size)
        self.moved.emit()

    def move_to(self, position: int) -> None:
        position = max(0, min(position, self.count - 1))
        if position != self.position:
            self.position = position
            self.moved.emit()

    def turn(self, pages: int) -> None:
        if 0 <= self.page + pages < self.pages:
            self.move_to(self.position + pages * self.page_size)

    def turn_at_random(self) -> None:
        if self.pages > 1:
            page = (self.page + random.randrange(1, self.pages)) % self.pages
            self.move_to(page * self.page_size)

    def go_to_row(self, row: int) -> None:
        """Lists every row again if this one is not among those listed."""
        if self._order is None:
            self.move_to(row)
        elif len(places := np.flatnonzero(self._order == row)):
            self.move_to(int(places[0]))
        else:
            self.show_all(row)

    def show_all(self, row: int | None = None) -> None:
        row = self.row if row is None else row
        self.search.cancel()
        self._picked, self.picked_title = None, ""
        self._list(Query(), None, max(0, min(row or 0, self.total - 1)))

    def pick(self, rows: Indices, title: str) -> None:
        self.search.cancel()
        self._picked, self.picked_title = rows[(rows >= 0) & (rows < self.total)], title
        self._list(Query(), self._picked)

    def unpick(self, scene: Scene | None) -> None:
        """Keeps the filters and the order."""
        query = self.query
        self.show_all()
        self.find(scene, query)

    def find(self, scene: Scene | None, query: Query) -> None:
        if query == Query() and self._picked is None:
            self.show_all()
        elif scene:
            work = partial(find_rows, scene, query, self._picked)
            self.search.request(work, partial(self._list, query), self._not_found)
            self.query_changed.emit()

    def find_again(self, scene: Scene) -> None:
        """After an edit. The place in the list stays, so that work goes on where it was."""
        if self.query != Query() and not self.search.busy:
            work = partial(find_rows, scene, self.query, self._picked)
            self._again.request(work, partial(self._relist, self.query), self._failed)
        self.moved.emit()

    def _relist(self, query: Query, order: Indices | None) -> None:
        if order is not None and not np.array_equal(order, self._order):  # type: ignore[arg-type]
            self._list(query, order, max(0, min(self.position, len(order) - 1)))

    def cancel_search(self) -> None:
        self.search.cancel()
        self.query_changed.emit()

    def _list(self, query: Query, order: Indices | None, position: int = 0) -> None:
        self._again.cancel()
        self.query, self._order, self.position = query, order, position
        self.query_changed.emit()
        self.moved.emit()

    def _not_found(self, error: Exception) -> None:
        self.query_changed.emit()
        self._failed(error)
