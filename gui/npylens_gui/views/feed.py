"""Reads the current page for a view, and its neighbours ahead of time."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from npylens.base.progress import Progress
from npylens.data.column import Indices
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

Page = TypeVar("Page")
_NEARBY = 0, 1, -1, 2


class PageFeed(Generic[Page]):
    """Holds four pages at most, and reads one at a time, the current one first."""

    def __init__(self, workspace: Workspace, arrived: Callable[[], object]) -> None:
        self._workspace, self._arrived = workspace, arrived
        self._reads = Newest(workspace.workers)
        self._wanted: dict[Hashable, Callable[[Progress], Page]] = {}
        self._held: dict[Hashable, Page | Exception] = {}
        self._reading: Hashable = None

    @property
    def current(self) -> Page | Exception | None:
        """None while it is being read. Never a page that was asked for earlier."""
        return self._held.get(next(iter(self._wanted), None))

    def ask(self, style: Hashable, read: Callable[[Indices, Progress], Page]) -> None:
        """`style` is everything besides the rows that makes one page differ from another."""
        cursor = self._workspace.cursor
        pages = [cursor.page_rows(cursor.page + step) for step in _NEARBY]
        pages = [pages[0], *(rows for rows in pages[1:] if len(rows))]
        self._wanted = {(style, rows.tobytes()): partial(read, rows) for rows in pages}
        self._held = {key: page for key, page in self._held.items() if key in self._wanted}
        self._read_next()

    def clear(self) -> None:
        self._reads.cancel()
        self._wanted, self._held, self._reading = {}, {}, None

    def _read_next(self) -> None:
        key = next((key for key in self._wanted if key not in self._held), None)
        if key is not None and not (key == self._reading and self._reads.busy):
            self._reading = key
            self._reads.request(
                self._wanted[key], partial(self._keep, key), partial(self._keep, key)
            )

    def _keep(self, key: Hashable, page: Page | Exception) -> None:
        if key in self._wanted:
            self._held[key] = page
            if isinstance(page, Exception):
                self._workspace.notice_change(page)
            if page is self.current:
                self._arrived()
        self._read_next()
