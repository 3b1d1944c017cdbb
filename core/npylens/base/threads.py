"""Runs independent tasks side by side, with progress and cancellation."""

import os
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from npylens.base.progress import Progress

if TYPE_CHECKING:
    from npylens.storage.files import File

Task = TypeVar("Task")
Result = TypeVar("Result")

# More threads than this only queue for the disk and the interpreter lock.
DEFAULT_THREADS = min(os.cpu_count() or 1, 4)


_cores_in_use = ContextVar("cores_in_use", default=False)


@contextmanager
def cores_in_use() -> Iterator[None]:
    """Says that the calling thread is one of several, so that starting more would gain nothing."""
    token = _cores_in_use.set(True)
    try:
        yield
    finally:
        _cores_in_use.reset(token)


def has_idle_cores() -> bool:
    return not _cores_in_use.get()


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many tasks run at once on one machine."""

    def require_access(self, inputs: Sequence["File"], folder: Path) -> None:
        """Raises unless every worker can read the inputs and write in the folder."""

    def run(
        self,
        function: Callable[[Task, Progress], Result],
        tasks: Sequence[Task],
        progress: Progress,
        file_of: Callable[[Task], Hashable] | None = None,
    ) -> Generator[tuple[int, Result], None, None]:
        """Yields (position in `tasks`, result) as tasks finish.

        Once the generator has ended or is closed, no task is running. `file_of` names the file
        that a task writes, for workers that must not share one.
        """


class _Relay(Progress):
    """Lets one failed task stop its siblings without marking the whole job as cancelled."""

    def __init__(self, job: Progress) -> None:
        super().__init__()
        self._job = job

    def advance(self, amount: int) -> None:
        self._job.advance(amount)
        super().check()

    def check(self) -> None:
        self._job.check()
        super().check()


@dataclass(frozen=True)
class Threads:
    count: int = DEFAULT_THREADS

    def require_access(self, inputs: Sequence["File"], folder: Path) -> None:
        """Threads see what their process sees."""

    def run(
        self,
        function: Callable[[Task, Progress], Result],
        tasks: Sequence[Task],
        progress: Progress,
        file_of: Callable[[Task], Hashable] | None = None,
    ) -> Generator[tuple[int, Result], None, None]:
        relay = _Relay(progress)
        waiting = iter(enumerate(tasks))
        running: dict[Future[Result], int] = {}
        pool = ThreadPoolExecutor(self.count, "npylens")
        try:
            while True:
                for position, task in islice(waiting, 2 * self.count - len(running)):
                    running[pool.submit(function, task, relay)] = position
                if not running:
                    return
                # The timeout lets Ctrl+C through on Windows.
                finished, _ = wait(running, 0.1, FIRST_COMPLETED)
                for future in sorted(finished, key=lambda done: done.exception() is not None):
                    yield running.pop(future), future.result()
        finally:
            relay.cancel()
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Work:
    """Where a pass over the data runs, and who hears of it."""

    progress: Progress = field(default_factory=Progress)
    workers: Workers = field(default_factory=Threads)

    def map(
        self, function: Callable[[Task, Progress], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """Results in task order, so that what is merged from them does not depend on timing."""
        if len(tasks) == 1:
            # Starting a thread for each of a table's many short columns costs more than the work.
            self.progress.check()
            yield function(tasks[0], self.progress)
            return
        early: dict[int, Result] = {}
        due = 0
        with closing(self.workers.run(function, tasks, self.progress)) as results:
            for position, result in results:
                early[position] = result
                while due in early:
                    yield early.pop(due)
                    due += 1
