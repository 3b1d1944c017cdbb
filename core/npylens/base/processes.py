"""Runs tasks in helper processes, for work that keeps the interpreter lock to itself.

multiprocessing would import the user's script again in each helper, and would leave helpers
running after this process was killed. These end at their next report, which has no reader.
"""

import io
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, Any, Generic

from npylens.base.progress import Progress
from npylens.base.threads import Result, Task, Threads

HELPER_BYTES = 80 << 20
"""The memory of a helper before its first task."""
_MOST_SENT_BYTES = 16 << 20
_REPORT_SECONDS = 0.05


@dataclass(frozen=True)
class Processes(Threads):
    """This process is one of the workers, so no time is lost while the others start.

    A task that a helper cannot do is done here instead, so it must be safe to repeat.
    """

    def run(
        self,
        function: Callable[[Task, Progress], Result],
        tasks: Sequence[Task],
        progress: Progress,
        file_of: Callable[[Task], Hashable] | None = None,
    ) -> Generator[tuple[int, Result], None, None]:
        count = min(self.count, len(tasks))
        sent = _pickled(function) if count > 1 else None
        if sent is None:
            yield from super().run(function, tasks, progress)
            return
        helpers = [_Helper(function, sent) for _ in range(count - 1)]
        idle: SimpleQueue[Callable[[Task, Progress], Result]] = SimpleQueue()
        idle.put(function)
        for helper in helpers:
            idle.put(helper)

        def with_idle_worker(task: Task, progress: Progress) -> Result:
            worker = idle.get()
            try:
                return worker(task, progress)
            finally:
                idle.put(worker)

        try:
            yield from super().run(with_idle_worker, tasks, progress)
        finally:
            for helper in helpers:
                helper.stop()


class _LimitedBuffer(io.BytesIO):
    def write(self, content: Any) -> int:
        if self.tell() + memoryview(content).nbytes > _MOST_SENT_BYTES:
            raise pickle.PicklingError("too large to copy into every helper")
        return super().write(content)


def _pickled(function: object) -> bytes | None:
    """None if it holds large arrays, or code that cannot travel."""
    buffer = _LimitedBuffer()
    try:
        pickle.dump(function, buffer, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return buffer.getvalue()


class _Helper(Generic[Task, Result]):
    """Calls a function in a process of its own, which starts with the first task."""

    def __init__(self, function: Callable[[Task, Progress], Result], sent: bytes) -> None:
        self._function, self._sent = function, sent
        self._process: subprocess.Popen[bytes] | None = None
        self._usable = bool(sys.executable) and not getattr(sys, "frozen", False)

    def __call__(self, task: Task, progress: Progress) -> Result:
        counted = 0
        try:
            answers = self._ask(task) if self._usable else None
            while answers:
                amount, finished, result = pickle.load(answers)
                counted += amount
                progress.advance(amount)
                if finished:
                    return result  # type: ignore[no-any-return]
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
        except BaseException:
            self.stop()
            raise
        # If the task itself failed, it now fails here, with its own error and traceback.
        progress.advance(-counted)
        return self._function(task, progress)

    def _ask(self, task: Task) -> IO[bytes] | None:
        first = b"" if self._process else self._sent
        self._process = self._process or _started()
        assert self._process.stdin
        self._process.stdin.write(first + pickle.dumps(task))
        self._process.stdin.flush()
        return self._process.stdout

    def stop(self) -> None:
        process, self._process, self._usable = self._process, None, False
        if process:
            # Leaving the block closes its pipes, and waits until it can write no more.
            with suppress(OSError), process:
                process.kill()


def _started() -> "subprocess.Popen[bytes]":
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class _Reporter(Progress):
    """Tells the process that started this one of progress and results."""

    def __init__(self, answers: IO[bytes]) -> None:
        super().__init__()
        self._answers, self._amount, self._told = answers, 0, 0.0

    def advance(self, amount: int) -> None:
        self._amount += amount
        if time.monotonic() - self._told > _REPORT_SECONDS:
            self.tell(False, None)

    def tell(self, finished: bool, result: object) -> None:
        pickle.dump((self._amount, finished, result), self._answers)
        self._answers.flush()
        self._amount, self._told = 0, time.monotonic()


def _serve() -> None:
    # Ctrl+C reaches every process of a terminal, and is for the first to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, reporter = sys.stdin.buffer, _Reporter(sys.stdout.buffer)
    sys.stdout = sys.stderr
    function = pickle.load(requests)
    while True:
        reporter.tell(True, function(pickle.load(requests), reporter))


if __name__ == "__main__":
    _serve()
