"""Works out what to show after a change of column, split, roles or edits. Main thread only."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from npylens.app.display.pictures import Look
from npylens.app.visits import Opened, Visit
from npylens.app.work.bringing import up_to_date
from npylens_gui.keeping import Keeper
from npylens_gui.workers import Newest, Workers


class Presenter:
    """Changes add up while the worker is busy, and only the last result is shown."""

    def __init__(
        self,
        workers: Workers,
        keeper: Keeper,
        show: Callable[[Opened, int | None], object],
        failed: Callable[[Exception], object],
    ) -> None:
        self._newest, self._keeper = Newest(workers), keeper
        self._show, self._failed = show, failed
        self._awaited: Visit | None = None
        self.row: int | None = None
        """The row to go to once the result is shown."""

    @property
    def busy(self) -> bool:
        return self._awaited is not None

    def present(self, opened: Opened, **changes: Any) -> None:
        """Changes fields of the Visit."""
        self._awaited = replace(self._awaited or opened.visit, **changes)
        work = partial(up_to_date, opened, self._awaited, self._keeper.document)
        self._newest.request(work, self._finish, self._fail)

    def follow_work(self, opened: Opened) -> None:
        """Presents again if the user's work has moved on from what is shown."""
        shown, wanted = opened.document, self._keeper.document
        if shown.roles != wanted.roles:
            self.present(opened, look=Look(colour_map=opened.visit.look.colour_map))
        elif self.busy or not shown.looks_like(wanted):
            self.present(opened)

    def cancel(self) -> None:
        self._newest.cancel()
        self._awaited = self.row = None

    def _finish(self, opened: Opened) -> None:
        row, self._awaited, self.row = self.row, None, None
        self._show(opened, row)

    def _fail(self, error: Exception) -> None:
        self._awaited = self.row = None
        self._failed(error)
