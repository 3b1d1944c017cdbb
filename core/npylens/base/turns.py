"""Lets threads read one at a time, unless the reading mostly waits for the disk.

Every system call hands over the interpreter lock, which between threads costs more than to read a
small row or file that is cached.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A turn is only an economy, so nobody waits longer for one.
_PATIENCE_SECONDS = 1.0
# After a wait for the disk, threads read side by side for this many times as long.
_FREE_TIMES = 10


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free_until = 0.0

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._wait():
            yield
            return
        try:
            began, worked = time.perf_counter(), time.thread_time()
            yield
            took = time.perf_counter() - began
            if time.thread_time() - worked < took / 2:
                self._free_after(took)
        finally:
            self._lock.release()

    def _wait(self) -> bool:
        if time.perf_counter() < self._free_until:
            return False
        if self._lock.acquire(timeout=_PATIENCE_SECONDS):
            return True
        self._free_after(_PATIENCE_SECONDS)
        return False

    def _free_after(self, waited: float) -> None:
        self._free_until = time.perf_counter() + _FREE_TIMES * waited
