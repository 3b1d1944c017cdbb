"""Rows from more shards than can be kept open."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from npylens.data.column import Array, Column, Concatenated, Indices, Rows, bytes_of
from npylens.data.stored import Stored
from npylens.storage.files import MOST_OPEN_FILES, File, is_browsing

# With this many rows from each, a shard's own ways to gather are quicker than a call for each row.
_DENSE_ROWS = 32


class ManyShards(Concatenated):
    """Plans a read for all shards at once, so each costs little beyond its system calls.

    The parts are C-ordered arrays in files, stored in the dtype that they are read as.
    """

    def __init__(self, parts: Sequence[Stored], files: Sequence[File]) -> None:
        super().__init__(parts)
        self._stored, self._files = parts, files
        self._offsets = np.array([part.offset for part in parts], np.int64)

    def read_into(self, rows: Rows, out: Array) -> None:
        direct = out.dtype == self.dtype and out.flags.c_contiguous and out.nbytes
        if not direct or is_browsing():
            super().read_into(rows, out)
        elif isinstance(rows, slice):
            self._read_run(rows.start, rows.stop, bytes_of(out))
        else:
            self._gather(rows, out)

    def _read_run(self, start: int, stop: int, memory: memoryview) -> None:
        starts, size = self.starts, self.row_bytes
        row, owner = start, bisect_right(starts, start) - 1
        while row < stop:
            end = min(stop, starts[owner + 1])
            offset = self._stored[owner].offset + (row - starts[owner]) * size
            piece = offset, memory[(row - start) * size : (end - start) * size]
            self._files[owner].read_pieces_once([piece])
            row, owner = end, owner + 1

    def _gather(self, rows: Indices, out: Array) -> None:
        order = np.argsort(rows, kind="stable")
        ascending, size = rows[order], self.row_bytes
        owners = np.searchsorted(self._start_array, ascending, side="right") - 1
        bounds = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
        if len(bounds) * _DENSE_ROWS < len(rows):
            super().read_into(rows, out)
            return
        offsets = self._offsets[owners] + (ascending - self._start_array[owners]) * size
        starts = order * size
        # Made as they are used, since a list of them all would keep the garbage collector busy.
        spans = map(slice, starts.tolist(), (starts + size).tolist())
        pieces = zip(offsets.tolist(), map(bytes_of(out).__getitem__, spans), strict=True)
        shards = zip(owners[bounds[:-1]].tolist(), np.diff(bounds).tolist(), strict=True)
        for owner, count in shards:
            self._files[owner].read_pieces_once(islice(pieces, count))


def joined_shards(parts: Sequence[Column], dtype: np.dtype[Any]) -> Column:
    plain = [p for p in parts if type(p) is Stored and p.stored_dtype == dtype and not p.fortran]
    files = [part.source for part in plain if type(part.source) is File]
    if len(files) == len(parts) > MOST_OPEN_FILES // 2:
        return ManyShards(plain, files)
    return Concatenated(parts, dtype)
