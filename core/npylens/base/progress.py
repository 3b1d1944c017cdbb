"""Progress and cancellation, shared between the work and whoever watches it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from npylens.base.errors import Cancelled


@dataclass(frozen=True)
class Status:
    phase: str
    done: int
    total: int
    """0 when unknown."""
    unit: str
    """"B" for bytes, else a plural noun."""
    rate: float
    """Units a second."""

    @property
    def seconds_left(self) -> float | None:
        return max(self.total - self.done, 0) / self.rate if self.rate and self.total else None


class Progress:
    """Any thread may call any method. `listener` runs on the thread that reports."""

    def __init__(self, listener: Callable[[Status], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()
        self._lock = threading.RLock()
        self._phase, self._unit = "", "B"
        self._done = self._done_before = self._total = 0
        self._started = time.monotonic()

    def begin(self, phase: str, total: int = 0, unit: str = "B", done: int = 0) -> None:
        """Starts a phase. `done` is earlier work, which does not count towards the rate."""
        with self._lock:
            self._phase, self._total, self._unit = phase, total, unit
            self._done = self._done_before = done
            self._started = time.monotonic()
        self.advance(0)

    def advance(self, amount: int) -> None:
        """Counts finished work, and raises Cancelled once the user has asked to stop."""
        with self._lock:
            self._done += amount
            if self._listener:
                self._listener(self.status())
        self.check()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()

    def status(self) -> Status:
        with self._lock:
            rate = (self._done - self._done_before) / max(time.monotonic() - self._started, 1e-6)
            return Status(self._phase, self._done, self._total, self._unit, rate)
