"""Runs a plan's own tasks on a Dask cluster that shares this machine's files."""

import os
import pickle
import tempfile
import threading
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from npylens.base.errors import Cancelled, NpylensError, explained, require_extra
from npylens.base.progress import Progress
from npylens.base.threads import Result, Task, Threads, Workers
from npylens.base.version import VERSION
from npylens.base.wording import listed
from npylens.storage.files import File
from npylens.storage.permissions import can_write_in

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_STOP_SECONDS = 10
_NO_WORKER_SECONDS = 120


@contextmanager
def workers_for(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Threads of this process, or the workers of the Dask scheduler at that address."""
    if not scheduler:
        yield Threads(threads) if threads else Threads()
        return
    distributed = require_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise NpylensError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. Check the address, and that "
            "the scheduler is running."
        ) from error
    with client:
        yield Cluster(client, scheduler)


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    @property
    def count(self) -> int:
        return int(max(self._client.nthreads().values(), default=1))

    def require_access(self, inputs: Sequence[File], folder: Path) -> None:
        # A lambda travels as code, so it also runs where npylens is missing.
        versions = self._on_every_worker(lambda: __import__("npylens").__version__)
        if not versions:
            raise NpylensError(
                f"The Dask scheduler at {self._address} has no workers. Start some with: "
                f"dask worker {self._address}"
            )
        others = {
            worker: f"has npylens {version}" if isinstance(version, str) else "has no npylens"
            for worker, version in versions.items()
            if version != VERSION
        }
        _refuse(others, f"Install npylens {VERSION} on every worker.")
        with (
            explained("write in", folder),
            tempfile.TemporaryDirectory(".npylens", ".", folder) as probe,
        ):
            unseen = self._on_every_worker(_first_unseen, list(inputs), probe)
        _refuse(
            {worker: str(problem) for worker, problem in unseen.items() if problem},
            "Every worker needs the inputs and the output's folder, under the same paths.",
        )

    def _on_every_worker(
        self, function: Callable[..., object], *arguments: object
    ) -> dict[str, Any]:
        return dict(self._client.run(function, *arguments, on_error="return"))

    def run(
        self,
        function: Callable[[Task, Progress], Result],
        tasks: Sequence[Task],
        progress: Progress,
        file_of: Callable[[Task], Hashable] | None = None,
    ) -> Generator[tuple[int, Result], None, None]:
        import distributed

        client, channel = self._client, f"npylens-{uuid.uuid4().hex}"
        stop, reports = distributed.Event(channel, client), deque[int]()
        client.subscribe_topic(channel, lambda event: reports.append(event[1]))
        # A task, not scattered data, so that it outlives the worker that holds it.
        shared = client.submit(pickle.loads, pickle.dumps(function), key=channel)
        # Machines that write one file at once can undo each other's writes on a network disk.
        queues: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, task in enumerate(tasks):
            queues[file_of(task) if file_of else position].append(position)
        ready = deque(queues.values())
        running: dict[Any, deque[int]] = {}
        woken, staffed = threading.Event(), time.monotonic()
        try:
            while ready or running:
                if threads := sum(client.nthreads().values()):
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > _NO_WORKER_SECONDS:
                    raise OSError("all workers are gone")
                while ready and len(running) < 2 * threads:
                    queue = ready.popleft()
                    # Pickled, since Dask would look inside a task for work of its own.
                    task_bytes, key = pickle.dumps(tasks[queue[0]]), f"{channel}-{queue[0]}"
                    future = client.submit(_remotely, shared, task_bytes, channel, key=key)
                    future.add_done_callback(lambda _: woken.set())
                    running[future] = queue
                woken.wait(_POLL_SECONDS)
                woken.clear()
                for future in [future for future in running if future.done()]:
                    queue = running.pop(future)
                    yield queue.popleft(), future.result()
                    ready.extendleft([queue] if queue else [])
                progress.advance(sum(reports.popleft() for _ in range(len(reports))))
        except (OSError, distributed.KilledWorker, CancelledError) as error:
            raise NpylensError(
                f"The Dask cluster at {self._address} failed: {error}. Run the same job again; "
                "finished work is kept."
            ) from error
        finally:
            with suppress(Exception):
                if running:
                    stop.set()
                    for future in running:
                        future.exception(_STOP_SECONDS)
                client.unsubscribe_topic(channel)


def _refuse(problems: dict[str, str], way_out: str) -> None:
    if problems:
        lines = [f"{worker} {problem}" for worker, problem in problems.items()]
        raise NpylensError(
            f"The Dask cluster cannot do this job: worker {listed(lines, 3)}. {way_out}",
            details=lines,
        )


def _first_unseen(inputs: Sequence[File], probe: str) -> str:
    for file in inputs:
        try:
            file.read(0, 1)
        except NpylensError:
            return f"cannot see {file.path} as it is here"
    return "" if can_write_in(probe) else f"cannot write in {os.path.dirname(probe)}"


class _RemoteProgress(Progress):
    """Reports to the client, and hears of Cancel, a few times a second."""

    def __init__(self, channel: str) -> None:
        import distributed

        super().__init__()
        self._channel, self._worker = channel, distributed.get_worker()
        self._stop = distributed.Event(channel)
        self._unsent, self._asked = 0, float("-inf")

    def advance(self, amount: int) -> None:
        self._unsent += amount
        self.check()

    def check(self) -> None:
        if time.monotonic() - self._asked > _POLL_SECONDS:
            self._asked = time.monotonic()
            self.send()
            if self._stop.is_set():
                raise Cancelled

    def send(self) -> None:
        if self._unsent:
            self._worker.log_event(self._channel, self._unsent)
            self._unsent = 0


def _remotely(
    function: Callable[[Any, Progress], Result], task: bytes, channel: str
) -> Result | None:
    progress = _RemoteProgress(channel)
    with suppress(Cancelled):
        result = function(pickle.loads(task), progress)
        progress.send()
        return result
    return None
