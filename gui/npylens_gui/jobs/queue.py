"""The jobs that the bar lists. Main thread only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from npylens.base.progress import Progress
from npylens.data.dataset import Dataset
from npylens_gui.workers import Task, Workers

Result = TypeVar("Result")
Ending = Literal["done", "failed", "stopped"]


class Offer(NamedTuple):
    text: str
    take: Callable[[], object]
    hint: str = ""


@dataclass(eq=False)
class Job:
    title: str
    output: Path
    writes: bool = True
    task: Task | None = None
    ending: Ending | None = None
    """None while it waits or runs."""
    message: str = ""
    details: Sequence[str] = ()
    offers: Sequence[Offer] = ()
    source: Dataset | None = None
    """The open data that it converts."""


class Jobs(QObject):
    changed = Signal(object)
    """This job was added, has ended or was removed."""

    def __init__(self, parent: QObject, workers: Workers) -> None:
        super().__init__(parent)
        self._workers = workers
        self.listed: list[Job] = []
        """Oldest first."""

    @property
    def active(self) -> list[Job]:
        return [job for job in self.listed if not job.ending]

    @property
    def being_written(self) -> list[Path]:
        return [job.output for job in self.active if job.writes]

    def run(
        self,
        job: Job,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object],
        cancelled: Callable[[], object],
    ) -> None:
        """Each of the three endings must call `end` or `remove`."""
        job.task = self._workers.queue(work, done, failed, cancelled)
        self.add(job)

    def add(self, job: Job) -> None:
        self.listed.append(job)
        self.changed.emit(job)

    def end(
        self,
        job: Job,
        ending: Ending,
        message: str,
        offers: Sequence[Offer] = (),
        details: Sequence[str] = (),
    ) -> None:
        job.ending, job.message, job.offers, job.details = ending, message, offers, details
        self.changed.emit(job)

    def remove(self, job: Job) -> None:
        if job in self.listed:
            self.listed.remove(job)
            self.changed.emit(job)
