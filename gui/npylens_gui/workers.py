"""The only place that knows about threads.

Call everything here from the main thread. Work runs on another thread and must touch no QObject,
though it may paint a QImage. Its ending (done, failed or cancelled, exactly one) is delivered on
the main thread.
"""

import gc
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from npylens.base.errors import Cancelled, NpylensError
from npylens.base.progress import Progress
from npylens.storage.files import holding_files

Result = TypeVar("Result")
Failed = Callable[[Exception], object]
State = Literal["waiting", "running", "done", "failed", "cancelled"]

_READ_GRACE_SECONDS = 2.0
_ROUNDS_TO_FULL_COLLECTION = 120


class Task:
    """One piece of work. Poll `progress.status()` to show how far it is."""

    def __init__(
        self,
        workers: "Workers",
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Failed | None,
        cancelled: Callable[[], object] | None,
    ) -> None:
        self.progress = Progress()
        self.state: State = "waiting"
        self.must_finish = False
        """Closing waits for it to clean up, and it counts as done if it ends despite Cancel."""
        self.cancel_requested = False
        self._workers, self._work = workers, work
        self._done, self._failed, self._cancelled = done, failed, cancelled
        self._after: Callable[[], object] | None = None

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")

    def cancel(self) -> None:
        self.cancel_requested = True
        self.progress.cancel()
        if self.state == "waiting":
            self._end(None, Cancelled())

    def _run(self) -> None:
        outcome: tuple[object, Exception | None]
        try:
            with holding_files():
                outcome = self._work(self.progress), None
        except Exception as error:
            outcome = None, error
        self._workers._ended.emit((self, *outcome))

    def _end(self, result: object, error: Exception | None) -> None:
        try:
            if isinstance(error, Cancelled) or (self.cancel_requested and not self.must_finish):
                self.state = "cancelled"
                if self._cancelled:
                    self._cancelled()
            elif error is None:
                self.state = "done"
                self._done(result)
            else:
                self.state = "failed"
                if self._failed:
                    self._failed(error)
                if not self._failed or not isinstance(error, NpylensError):
                    self._workers.failed.emit(error)
        finally:
            after = self._after
            # These can hold widgets, which must not be freed on the worker's thread.
            del self._work, self._done, self._failed, self._cancelled, self._after
            if after:
                after()


class Workers(QObject):
    failed = Signal(object)
    """An error that nobody handles, or any that is not an NpylensError, which is a bug."""
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._threads: dict[Task, threading.Thread] = {}
        self._jobs: deque[Task] = deque()
        self._closed = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._threads

    def start(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Failed | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> Task:
        """Runs at once, beside everything else. Once cancelled, it never delivers a result."""
        task = Task(self, work, done, failed, cancelled)
        self._launch(task)
        return task

    def queue(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Failed | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> Task:
        """Runs a long job after the jobs before it. Pages are read meanwhile."""
        task = Task(self, work, done, failed, cancelled)
        task.must_finish, task._after = True, self._next_job
        self._jobs.append(task)
        self._next_job()
        return task

    def shut_down(self) -> None:
        """Cancels everything, and waits for jobs to clean up. No ending is delivered after it."""
        self._closed = True
        for task in self._threads:
            task.progress.cancel()
        deadline = time.monotonic() + _READ_GRACE_SECONDS
        for task, thread in self._threads.items():
            thread.join(None if task.must_finish else max(0, deadline - time.monotonic()))

    def _next_job(self) -> None:
        while self._jobs and not self._jobs[0].active:
            self._jobs.popleft()
        if self._jobs and self._jobs[0].state == "waiting":
            self._launch(self._jobs[0])

    def _launch(self, task: Task) -> None:
        if not self._closed:
            task.state = "running"
            # A daemon, so that a read stuck on a lost network drive cannot keep the program alive.
            self._threads[task] = threading.Thread(target=task._run, name="npylens", daemon=True)
            self._threads[task].start()

    def _deliver(self, ending: tuple[Task, object, Exception | None]) -> None:
        task, result, error = ending
        self._threads.pop(task).join()
        if not self._closed:
            task._end(result, error)


class Newest:
    """Requests of which only the last matters. At most one runs and one waits."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._running: Task | None = None
        self.task: Task | None = None
        """The last request."""

    @property
    def busy(self) -> bool:
        return bool(self.task and self.task.active and not self.task.cancel_requested)

    def request(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Failed | None = None,
    ) -> Task:
        self.cancel()
        self.task = Task(self._workers, work, done, failed, None)
        self.task._after = self._advance
        self._advance()
        return self.task

    def cancel(self) -> None:
        if self.task and self.task.active:
            self.task.cancel()

    def _advance(self) -> None:
        free = not (self._running and self._running.active)
        if free and self.task and self.task.state == "waiting":
            self._running = self.task
            self._workers._launch(self.task)


def keep_main_thread_responsive(owner: QObject) -> None:
    """Sets up the interpreter for a window with worker threads, once for each process."""
    # At the default of 5 ms, two busy threads hold up the window for half a second.
    sys.setswitchinterval(0.0005)
    # A collection on a worker would free Qt objects there, and crash.
    gc.disable()
    gc.freeze()
    timer = QTimer(owner, interval=500)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    """Takes both young generations, or all that a wide table brings would pile up in the second."""
    new, _, rounds = gc.get_count()
    if new > gc.get_threshold()[0]:
        gc.collect(2 if rounds >= _ROUNDS_TO_FULL_COLLECTION else 1)
