"""An array of plain bytes with its axes in another order, as when its rows lie last."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Rows, bytes_of, row_count
from npylens.data.rearranged import Rearranged, copy_turned
from npylens.data.stored import Stored
from npylens.storage.cache import Contents, Derived, finish_entry, has_room
from npylens.storage.files import ByteSource, File
from npylens.storage.unpacking import Unpacking

# A read of a few bytes costs as much as one of this many.
_READ_BYTES = 8192
_LONGEST_ITEM = 2**31 - 1


@dataclass(frozen=True)
class Layout:
    """An array that lies in C order at `offset`."""

    source: ByteSource
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    origin: File
    identity: str


class Turned(Rearranged):
    """A row is one run of bytes for each place on the axes that are stored before its own."""

    def __init__(self, layout: Layout, axes: tuple[int, ...]) -> None:
        shape = tuple(layout.shape[axis] for axis in axes)
        super().__init__(shape, layout.dtype, layout.origin, f"{layout.identity} {axes}")
        self.layout, self.axes = layout, axes
        row_axis, (source, offset) = axes[0], (layout.source, layout.offset)
        self._run_count = math.prod(layout.shape[:row_axis])
        run_bytes = math.prod(layout.shape[row_axis + 1 :]) * layout.dtype.itemsize
        if self._run_count > 1 and isinstance(source, Unpacking) and has_room(self.nbytes):
            # Every read would otherwise inflate the stream from end to end.
            builder = partial(_write_bytes, source, offset, self.nbytes)
            source, offset = Derived(layout.origin, builder, layout.identity), 0
        run: np.dtype[Any]
        if self._run_count == 1:
            runs, run = (len(self), run_bytes), np.dtype(np.uint8)
        elif run_bytes <= _LONGEST_ITEM:
            runs, run = (len(self), self._run_count), np.dtype((np.void, max(run_bytes, 1)))
        else:
            raise ValueError("its rows are too large to be gathered from that axis")
        self._runs = Stored(source, offset, runs, run, layout.origin.path, self._run_count > 1)

    def read_in_place(self, rows: Rows, out: Array) -> None:
        row_axis, *others = self.axes
        stored_order = sorted(others)
        if others == stored_order and self.dtype == self.layout.dtype:
            runs = np.frombuffer(bytes_of(out), self._runs.dtype)
            self._runs.read_into(rows, runs.reshape(len(out), -1))
            return
        lengths = [n for axis, n in enumerate(self.layout.shape) if axis != row_axis]
        values = self._runs.read(rows).view(self.layout.dtype).reshape(len(out), *lengths)
        copy_turned(out, values.transpose(0, *(1 + stored_order.index(a) for a in others)))

    def bytes_touched(self, rows: Rows) -> int:
        wanted = row_count(rows) * self.row_bytes
        if self._run_count == 1 or isinstance(rows, slice):
            return wanted
        spanned = (int(rows.max() - rows.min()) + 1) * self.row_bytes
        return min(spanned, wanted + len(rows) * self._run_count * _READ_BYTES)

    def transposed(self, axes: tuple[int, ...]) -> Rearranged:
        return Turned(self.layout, tuple(self.axes[axis] for axis in axes))

    @property
    def chunk_rows(self) -> int:
        return self._runs.chunk_rows

    @property
    def working_bytes(self) -> int:
        return 3 * self.row_bytes


def transposed(column: Column, axes: tuple[int, ...], origin: File, member: str) -> Column:
    """As `np.transpose`, without reading. Raises ValueError, with the reason as a clause."""
    if isinstance(column, Rearranged):
        return column.transposed(axes)
    if not isinstance(column, Stored):
        raise ValueError("it is not stored as one array")
    if column.fortran and column.stored_rows != len(column):
        raise ValueError("it is cut off")
    shape, last = column.shape, len(axes) - 1
    if column.fortran:
        shape, axes = shape[::-1], tuple(last - axis for axis in axes)
    identity = f"turned {member} {column.offset} {shape} {column.stored_dtype}"
    return Turned(
        Layout(column.source, column.offset, shape, column.stored_dtype, origin, identity), axes
    )


def _write_bytes(
    source: ByteSource, offset: int, size: int, _origin: File, entry: str, progress: Progress
) -> None:
    buffer = memoryview(bytearray(CHUNK_BYTES))
    with open(entry, "wb") as output:
        for part in chunks(range(size), CHUNK_BYTES):
            source.read_pieces([(offset + part.start, buffer[: row_count(part)])])
            output.write(buffer[: row_count(part)])
            progress.check()
        finish_entry(output, Contents([]))
