"""Arrays whose rows are not stored one after another, and a plain copy for when that gets slow."""

import threading
from abc import abstractmethod
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Array, Column, Rows, bytes_of, row_count
from npylens.data.stored import Stored
from npylens.storage.cache import Contents, Derived, finish_entry, has_room
from npylens.storage.files import File

# Passes in order, even over a part of the rows, waste less than this many times the array.
_MOST_WASTED = 4
_LEAST_WASTED_BYTES = 16 << 20
# Scattered reads foretell more of the same, so their waste counts this many times.
_SCATTER_WEIGHT = 32
_TASK_BYTES = 16 << 20
# numpy copies slowly along an innermost axis of up to this length.
_SHORT_AXIS = 4
_deciding = threading.Lock()


class Rearranged(Column):
    """Counts what is read only to be thrown away, and moves to a copy in the cache if that grows.

    So a shuffle decodes the array once, and not a part of it for every row.
    """

    def __init__(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], origin: File, identity: str
    ) -> None:
        """`identity` tells these values from all others that are made from `origin`."""
        self.shape, self.dtype = shape, dtype.newbyteorder("=")
        self.origin, self.identity = origin, identity
        self._copy: Column | None = None
        self._wasted, self._decided = 0, False

    @abstractmethod
    def read_in_place(self, rows: Rows, out: Array) -> None:
        """`out` is C-ordered, of this dtype, and not empty."""

    @abstractmethod
    def bytes_touched(self, rows: Rows) -> int:
        """What `read_in_place` would have to read or decode now."""

    @abstractmethod
    def transposed(self, axes: tuple[int, ...]) -> "Rearranged":
        """As `np.transpose` would give it."""

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_copy": None, "_decided": False}

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if not out.size:
            return
        if not self._decided and self._has_wasted_enough(rows):
            self._decide()
        if self._copy is not None:
            self._copy.read_into(rows, out)
        elif out.flags.c_contiguous and out.dtype == self.dtype:
            self.read_in_place(rows, out)
        else:
            out[...] = self.read(rows)

    def locate(self, row: int) -> tuple[str, int]:
        return self.origin.path, row

    def _has_wasted_enough(self, rows: Rows) -> bool:
        waste = self.bytes_touched(rows) - row_count(rows) * self.row_bytes
        if waste > 0 and not isinstance(rows, slice) and self._are_scattered(rows):
            waste *= _SCATTER_WEIGHT
        self._wasted = max(0, self._wasted + waste)
        return self._wasted > max(_MOST_WASTED * self.nbytes, _LEAST_WASTED_BYTES)

    def _are_scattered(self, rows: Array) -> bool:
        return bool((np.diff(rows) < 0).sum() > len(rows) // 4)

    def _decide(self) -> None:
        # Without the copy, reads are only slower. Damage is named by the read that meets it.
        with _deciding, suppress(NpylensError):
            try:
                if not self._decided and has_room(self.nbytes):
                    source = Derived(self.origin, partial(_write_rows, self), self.identity)
                    source.load(Progress())
                    self._copy = Stored(source, 0, self.shape, self.dtype, self.origin.path)
            finally:
                self._decided = True


def _write_rows(column: Rearranged, _origin: File, entry: str, progress: Progress) -> None:
    def write(task: slice, _progress: Progress) -> None:
        buffer = np.empty((column.chunk_rows, *column.sample_shape), column.dtype)
        with open(entry, "r+b") as output:
            output.seek(task.start * column.row_bytes)
            for rows in chunks(range(task.start, task.stop), column.chunk_rows):
                column.read_in_place(rows, buffer[: row_count(rows)])
                output.write(bytes_of(buffer[: row_count(rows)]))

    step = column.chunk_rows * max(1, _TASK_BYTES // (column.chunk_rows * column.row_bytes))
    list(Work(progress).map(write, list(chunks(range(len(column)), step))))
    with open(entry, "r+b") as output:
        finish_entry(output, Contents([]))


def copy_turned(out: Array, values: Array) -> None:
    """`out[...] = values`, for a C-ordered `out` and values whose axes lie in another order."""
    out, values = out.squeeze(), values.squeeze()
    if out.ndim < 2 or values.flags.c_contiguous:
        out[...] = values
    elif values.strides[-1] == values.itemsize and values.dtype == out.dtype:
        # Each innermost run goes as a single item.
        run = np.dtype((np.void, out.shape[-1] * out.itemsize))
        _copy_by_long_axis(out.view(run)[..., 0], values.view(run)[..., 0])
    else:
        _copy_by_long_axis(out, values)


def _copy_by_long_axis(out: Array, values: Array) -> None:
    if out.ndim > 1 and out.shape[-1] <= _SHORT_AXIS:
        for index in range(out.shape[-1]):
            out[..., index] = values[..., index]
    else:
        out[...] = values
