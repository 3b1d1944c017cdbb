"""Keeps the places at which groups were left, so that the next rows need not start over."""

import os
import threading
from collections import OrderedDict
from typing import Any

from npylens.base.threads import DEFAULT_THREADS
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.table import Table
from npylens.storage.files import is_browsing

_MOST_BYTES = 128 << 20
_MOST_CURSORS = 50_000


class Cursor:
    """The array that was decoded last, and the rest of its group."""

    def __init__(self, table: Table, leaf: Leaf, group: int) -> None:
        self.first = self.start = self.stop = table.starts[group]
        self.end = table.starts[group + 1]
        self.size = table.held_bytes(leaf, group)
        self.array: Any = None
        self.served = range(0)
        """The latest rows that were read from it one after another."""
        self.thread = 0
        self._arrays = table.arrays(leaf, group)

    def serve(self, start: int, stop: int) -> None:
        self.served = range(self.served.start if self.served.stop == start else start, stop)

    def reach(self, row: int) -> int:
        """Returns how many rows that decoded."""
        before = self.stop
        while self.stop <= row:
            self.array = next(self._arrays, None)
            if self.array is None or self.stop + len(self.array) > self.end:
                raise ValueError("a group does not have the rows that it claims")
            self.start, self.stop = self.stop, self.stop + len(self.array)
        if self.stop == self.end:
            self._arrays = iter(())  # Frees the library's buffers.
        return self.stop - before


class _Cursors:
    """A cursor belongs to one thread from `take` to `keep`."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._columns: OrderedDict[int, list[Cursor]] = OrderedDict()
        self._size = self._count = 0

    def take(self, column: int, row: int) -> Cursor | None:
        """The nearest that can reach `row`, sparing those of other threads."""
        with self._lock:
            able = [each for each in self._columns.get(column, ()) if each.start <= row < each.end]
            if not able:
                return None
            if not is_browsing():
                # A thread whose cursor is carried off has to start another, from the group's start.
                thread = threading.get_ident()
                able = [each for each in able if each.thread == thread or row <= each.stop] or able
            return self._remove(column, max(able, key=lambda cursor: cursor.start))

    def keep(self, column: int, cursor: Cursor) -> None:
        with self._lock:
            own = self._columns.setdefault(column, [])
            self._columns.move_to_end(column)
            own.append(cursor)
            cursor.thread = threading.get_ident()
            self._size, self._count = self._size + cursor.size, self._count + 1
            if len(own) > DEFAULT_THREADS + 1:
                self._remove(column, own[0])
            while self._size > _MOST_BYTES or self._count > _MOST_CURSORS:
                # Room for two of the largest, and for the labels that are read in turn with them.
                if self._count <= 2 * DEFAULT_THREADS:
                    break
                oldest = next(iter(self._columns))
                self._remove(oldest, self._columns[oldest][0])

    def drop_before(self, column: int, row: int) -> None:
        """Those that stopped where another went on."""
        with self._lock:
            for cursor in list(self._columns.get(column, ())):
                if cursor.served and cursor.served.stop == row < cursor.end:
                    self._remove(column, cursor)

    def drop_passed(self, column: int, row: int) -> None:
        """Those that the calling thread left in earlier groups, each holding a whole batch."""
        with self._lock:
            for cursor in list(self._columns.get(column, ())):
                if cursor.thread == threading.get_ident() and cursor.end <= row:
                    self._remove(column, cursor)

    def _remove(self, column: int, cursor: Cursor) -> Cursor:
        self._columns[column].remove(cursor)
        self._size, self._count = self._size - cursor.size, self._count - 1
        if not self._columns[column]:
            del self._columns[column]
        return cursor


cursors = _Cursors()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=cursors.reset)
