"""Keeps the decoded blocks of a tall band in a nameless file, so that they take no memory."""

import math
import tempfile
import threading
import weakref
from typing import Any

import numpy as np

from npylens.data.column import Array, bytes_of
from npylens.data.rearranged import copy_turned


class Spilled:
    """Stands for an array with the axes block, row and then any. It is thread-safe.

    Blocks come in groups, and each group is stored row by row. So any range of rows takes one read
    for each group, however thin the blocks are. Raises OSError if the disk fails or is full.
    """

    def __init__(self, folder: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.folder, self._shape, self._dtype = folder, shape, dtype
        self._row_bytes = math.prod(shape[2:]) * dtype.itemsize
        self._groups: list[slice] = []
        self._lock = threading.Lock()
        # The system deletes it once it is closed, even by a crash.
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, group: slice, blocks: Array) -> None:
        by_row = blocks.swapaxes(0, 1)
        if not by_row.flags.c_contiguous:
            by_row = np.empty(by_row.shape, self._dtype)
            copy_turned(by_row, blocks.swapaxes(0, 1))
        rest = bytes_of(by_row)
        with self._lock:
            self._file.seek(group.start * self._shape[1] * self._row_bytes)
            while len(rest):
                rest = rest[self._file.write(rest) :]
            self._groups.append(group)

    def read(self, start: int, stop: int) -> Array:
        """Those rows of every block."""
        blocks, rows, *others = self._shape
        out = np.empty((stop - start, blocks, *others), self._dtype)
        widest = max(group.stop - group.start for group in self._groups)
        buffer = np.empty(len(out) * widest * math.prod(others), self._dtype)
        for group in self._groups:
            target = out[:, group]
            values = buffer[: target.size]
            with self._lock:
                self._file.seek((group.start * rows + start * target.shape[1]) * self._row_bytes)
                if self._file.readinto(bytes_of(values)) != values.nbytes:
                    raise OSError("a temporary file is cut off")
            target[...] = values.reshape(target.shape)
        return out.swapaxes(0, 1)
