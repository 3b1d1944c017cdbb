"""How many kept rows each class has. Main thread only."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from npylens.app.display.colour import class_colours
from npylens.app.display.summary import class_counts
from npylens.app.visits import Opened
from npylens.app.work.edited import only_kept
from npylens.data.classes import Label
from npylens_gui.workers import Newest, Workers


class Census(QObject):
    counted = Signal()

    def __init__(self, workers: Workers, failed: Callable[[Exception], object]) -> None:
        super().__init__(workers)
        self._counting, self._failed = Newest(workers), failed
        self.counts: dict[str, dict[Label, int]] | None = None
        """By column. None until they are counted."""

    def of(self, name: str | None) -> dict[Label, int]:
        """Empty until the classes are counted, and for a column that has none."""
        return (self.counts or {}).get(name or "", {})

    def colours(self, name: str | None) -> dict[Label, str]:
        """Also empty when the classes are too many to tell apart."""
        return class_colours(self.of(name))

    def start(self, opened: Opened) -> None:
        work = partial(class_counts, only_kept(opened.scene.dataset, opened.kept))
        self._counting.request(work, self._keep, self._fail)

    def forget(self) -> None:
        self._counting.cancel()
        self.counts = None

    def _keep(self, counts: dict[str, dict[Label, int]]) -> None:
        self.counts = counts
        self.counted.emit()

    def _fail(self, error: Exception) -> None:
        self._keep({})
        self._failed(error)
