"""Keeps the decoded bands whose rows have not all been read yet, in bounded memory and disk."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from npylens.base.threads import DEFAULT_THREADS
from npylens.data.column import Array
from npylens.data.spilled import Spilled

Values = Array | Spilled

MOST_BAND_BYTES = 192 << 20
_MOST_BYTES = 96 << 20
# A thread leaves a band half read at each end of its task.
_MOST_OF_A_COLUMN = 2 * DEFAULT_THREADS
_SMALL_COLUMN_BYTES = 2 << 20
_MOST_SMALL_BANDS = 256


@dataclass
class _Band:
    size: int
    values: Values | None = None
    served: float = 0
    decoding: threading.Lock = field(default_factory=threading.Lock)


class _Bands:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._columns: OrderedDict[int, OrderedDict[int, _Band]] = OrderedDict()
        self._size = 0

    def held(self, column: int) -> list[int]:
        with self._lock:
            return list(self._columns.get(column, ()))

    def get(self, column: int, number: int, size: int, decode: Callable[[], Values]) -> Values:
        """Threads that want the same band wait for one of them to decode it."""
        with self._lock:
            own = self._columns.setdefault(column, OrderedDict())
            self._columns.move_to_end(column)
            if number not in own:
                own[number] = _Band(size)
                self._size += size
                self._make_room(column, size)
            own.move_to_end(number)
            band = own[number]
        with band.decoding:
            if band.values is None:
                band.values = decode()
            return band.values

    def served(self, column: int, number: int, share: float) -> None:
        """A pass in order reads each row once, and then has no more use for the band."""
        with self._lock:
            if column in self._columns and (band := self._columns[column].get(number)):
                band.served += share
                if abs(band.served - 1) < 1e-9:
                    self._drop(column, number)

    def _make_room(self, column: int, size: int) -> None:
        own = self._columns[column]
        if len(own) > max(_MOST_OF_A_COLUMN, min(_SMALL_COLUMN_BYTES // size, _MOST_SMALL_BANDS)):
            self._drop(column, next(iter(own)))
        if self._size <= _MOST_BYTES:
            return
        # Room for two of the largest, and for the labels that are read in turn with them.
        largest = max(band.size for held in self._columns.values() for band in held.values())
        while self._size > max(_MOST_BYTES, 2 * largest + _MOST_BYTES // 8):
            oldest = next(iter(self._columns))
            self._drop(oldest, next(iter(self._columns[oldest])))

    def _drop(self, column: int, number: int) -> None:
        self._size -= self._columns[column].pop(number).size
        if not self._columns[column]:
            del self._columns[column]


bands = _Bands()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=bands.reset)
