"""An array that is stored as a grid of blocks, each decoded whole. HDF5 and Zarr call them chunks.

A band is the blocks that share their rows. It is the least that can be decoded to get a row.
"""

import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import explained
from npylens.base.progress import Progress
from npylens.base.threads import DEFAULT_THREADS, Work
from npylens.data.bands import MOST_BAND_BYTES, Values, bands
from npylens.data.column import Array, Indices, Rows, bytes_of
from npylens.data.rearranged import Rearranged, copy_turned
from npylens.data.spilled import Spilled
from npylens.storage.cache import scratch_folder
from npylens.storage.files import File, is_browsing

# A band of this size is decoded by several threads.
_SHARED_BYTES = 8 << 20
# Of a band that is eight times as large, a page decodes only this much, if it lies at the start.
_START_BYTES = 4 << 20
# A band above this size waits on disk. Automatic chunks get taller as their array grows.
_SPILLED_BYTES = 16 << 20
# A read of a few bytes costs as much as one of this many.
_READ_BYTES = 8192
_glancing = ContextVar("glancing", default=False)


@contextmanager
def glancing() -> Iterator[None]:
    """Within this, the calling thread reads rows only to guess from them, as a page is read."""
    token = _glancing.set(True)
    try:
        yield
    finally:
        _glancing.reset(token)


class Grid(ABC):
    """Decodes blocks. It is thread-safe, and pickles as paths."""

    shape: tuple[int, ...]
    block_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    """In the byte order that `decode` gives."""
    origin: File
    identity: str
    decodes_starts = False

    @abstractmethod
    def decode(self, numbers: Indices, out: Array) -> None:
        """Fills each row of a C-ordered `out` with a block. They are numbered in C order."""

    def decode_start(self, number: int, out: memoryview) -> bool:
        """Fills `out` with a block's first bytes, unchecked. False if it must be decoded whole."""
        return False

    @property
    def counts(self) -> tuple[int, ...]:
        """How many blocks lie along each axis."""
        return tuple(-(-n // step) for n, step in zip(self.shape, self.block_shape, strict=True))

    def region(self, number: int) -> tuple[slice, ...]:
        """The part of the array that a block holds."""
        places = map(int, np.unravel_index(number, self.counts))
        axes = zip(places, self.block_shape, self.shape, strict=True)
        return tuple(slice(at * step, min((at + 1) * step, n)) for at, step, n in axes)


class Blocked(Rearranged):
    def __init__(self, grid: Grid, axes: tuple[int, ...] | None = None) -> None:
        """`axes` says which of the grid's axes each of the column's is."""
        self.grid, self.axes = grid, axes or tuple(range(len(grid.shape)))
        shape = tuple(grid.shape[axis] for axis in self.axes)
        super().__init__(shape, grid.dtype, grid.origin, f"{grid.identity} {self.axes}")
        self._key = uuid.uuid4().int
        self._block_rows = grid.block_shape[self.axes[0]]
        self._across = tuple(grid.counts[axis] for axis in self.axes[1:])
        self._block_bytes = math.prod(grid.block_shape) * grid.dtype.itemsize
        self._band_bytes = math.prod(self._across) * self._block_bytes
        # A band that is too large to hold is decoded once for each part of its rows.
        self._parts = min(self._block_rows, max(1, -(-self._band_bytes // MOST_BAND_BYTES)))
        self._part_rows = -(-self._block_rows // self._parts)
        self._spills = self._band_bytes > _SPILLED_BYTES and math.prod(self._across) > 1
        as_stored = shape == grid.shape and self.axes == tuple(sorted(self.axes))
        whole_rows = as_stored and grid.block_shape[1:] == shape[1:]
        self._blocks_are_rows = whole_rows and grid.dtype == self.dtype
        self._start_rows = 0
        if grid.decodes_starts and self.axes[0] == 0 and self._band_bytes > 8 * _START_BYTES:
            self._start_rows = self._block_rows * _START_BYTES // self._band_bytes

    def transposed(self, axes: tuple[int, ...]) -> Rearranged:
        return Blocked(self.grid, tuple(self.axes[axis] for axis in axes))

    def read_in_place(self, rows: Rows, out: Array) -> None:
        if isinstance(rows, slice) and self._start_is_enough(rows):
            self._read_start(rows, out)
        elif isinstance(rows, slice):
            self._read_range(rows.start, rows.stop, out)
        elif self._block_rows == 1:
            self._read_bands(rows, out)
        else:
            self._gather(rows, out)
        self.origin.check_unchanged()

    def bytes_touched(self, rows: Rows) -> int:
        if isinstance(rows, slice):
            if self._start_is_enough(rows):
                return _START_BYTES
            first, last = self._part_of(rows.start), self._part_of(rows.stop - 1)
            count = last - first + 1 - sum(first <= part <= last for part in bands.held(self._key))
        else:
            count = len(set(self._part_of(rows).tolist()).difference(bands.held(self._key)))
        touched = int(count * self._band_bytes // self._parts)
        if self._spills and not isinstance(rows, slice):
            groups = self._band_bytes // max(self._block_bytes, CHUNK_BYTES)
            touched += min(len(rows) * (self.row_bytes + groups * _READ_BYTES), self.nbytes)
        return touched

    def _start_is_enough(self, rows: slice) -> bool:
        """Only for a look, since no checksum is read."""
        end = rows.stop - rows.start + rows.start % self._block_rows
        return bool(end <= self._start_rows and (is_browsing() or _glancing.get()))

    def _read_start(self, rows: slice, out: Array) -> None:
        band, first = divmod(rows.start, self._block_rows)
        decode = partial(self._decoded, np.array([band]), slice(0, self._start_rows), start=True)
        # No part has a negative number.
        values = bands.get(self._key, -1 - band, _START_BYTES, decode)
        self._copy_rows(values, first, out)

    def _part_of(self, row: Any) -> Any:
        band, within = divmod(row, self._block_rows)
        return band * self._parts + within // self._part_rows

    def _rows_of(self, part: int) -> range:
        band, within = divmod(part, self._parts)
        first = band * self._block_rows
        return range(first, min(first + self._block_rows, len(self)))[
            within * self._part_rows : (within + 1) * self._part_rows
        ]

    def _read_range(self, start: int, stop: int, out: Array) -> None:
        row, step = start, self._block_rows
        while row < stop:
            whole = 0 if row % step or self._parts > 1 or self._spills else (stop - row) // step
            if whole:
                whole = min(whole, max(1, 2 * CHUNK_BYTES // self._band_bytes))
                end, numbers = row + whole * step, np.arange(row // step, row // step + whole)
                self._read_bands(numbers, out[row - start : end - start])
            else:
                part = self._part_of(row)
                held = self._rows_of(part)
                end = min(stop, held.stop)
                self._copy_rows(self._held(part), row - held.start, out[row - start : end - start])
                bands.served(self._key, part, (end - row) / len(held))
            row = end

    def _gather(self, rows: Indices, out: Array) -> None:
        parts = self._part_of(rows)
        for places in _alike(parts):
            part = int(parts[places[0]])
            values, within = self._held(part), rows[places] - self._rows_of(part).start
            if isinstance(values, Spilled):
                self._gather_spilled(values, within, places, out)
                continue
            some = np.empty((len(places), *self.sample_shape), self.dtype)
            self._assemble(values[:, within], some)
            out[places] = some

    def _gather_spilled(self, values: Spilled, rows: Indices, places: Indices, out: Array) -> None:
        for near in _alike(rows // self.chunk_rows):
            first, last = int(rows[near].min()), int(rows[near].max())
            span = np.empty((last + 1 - first, *self.sample_shape), self.dtype)
            self._copy_rows(values, first, span)
            out[places[near]] = span[rows[near] - first]

    def _copy_rows(self, values: Values, first: int, out: Array) -> None:
        if not isinstance(values, Spilled):
            self._assemble(values[:, first : first + len(out)], out)
            return
        for rows in chunks(range(len(out)), self.chunk_rows):
            with explained("read a temporary file in", values.folder):
                blocks = values.read(first + rows.start, first + rows.stop)
            self._assemble(self._as_bands(np.moveaxis(blocks, 1, 1 + self.axes[0])), out[rows])

    def _read_bands(self, numbers: Indices, out: Array) -> None:
        if self._blocks_are_rows:
            self.grid.decode(numbers, out.reshape(-1, *self.grid.block_shape))
        else:
            self._assemble(self._decoded(numbers, slice(0, self._block_rows)), out)

    def _held(self, part: int) -> Values:
        band, within = divmod(part, self._parts)
        first = within * self._part_rows
        rows = slice(first, min(first + self._part_rows, self._block_rows))
        size = self._band_bytes // self._parts
        return bands.get(self._key, part, size, partial(self._to_hold, np.array([band]), rows))

    def _to_hold(self, band: Indices, rows: slice) -> Values:
        if self._spills:
            # Without room on the disk, the band is held in memory.
            with suppress(OSError):
                if folder := scratch_folder(2 * self._band_bytes // self._parts):
                    return self._spilled(self._blocks_of(band), rows, folder)
        return self._decoded(band, rows)

    def _spilled(self, numbers: Indices, rows: slice, folder: str) -> Spilled:
        grid, row_axis = self.grid, self.axes[0]
        others = (n for axis, n in enumerate(grid.block_shape) if axis != row_axis)
        spilled = Spilled(folder, (len(numbers), rows.stop - rows.start, *others), grid.dtype)

        def decode(group: slice, _progress: Progress) -> None:
            blocks = np.empty((group.stop - group.start, *grid.block_shape), grid.dtype)
            grid.decode(numbers[group], blocks)
            spilled.write(group, np.moveaxis(blocks, 1 + row_axis, 1)[:, rows])

        step = max(1, CHUNK_BYTES // self._block_bytes)
        list(Work().map(decode, list(chunks(range(len(numbers)), step))))
        return spilled

    def _blocks_of(self, band_numbers: Indices) -> Indices:
        firsts = band_numbers * self._strides[self.axes[0]]
        return np.add.outer(firsts, self._first_band).ravel()

    def _decoded(self, band_numbers: Indices, rows: slice, start: bool = False) -> Array:
        grid, row_axis = self.grid, self.axes[0]
        numbers = self._blocks_of(band_numbers)
        shape = list(grid.block_shape)
        shape[row_axis] = rows.stop - rows.start
        blocks = np.empty((len(numbers), *shape), grid.dtype)

        def decode(some: slice, _progress: Progress | None = None) -> None:
            if self._parts == 1 and not start:
                grid.decode(numbers[some], blocks[some])
                return
            block = np.empty((1, *grid.block_shape), grid.dtype)
            for place in range(some.start, some.stop):
                if start and grid.decode_start(int(numbers[place]), bytes_of(blocks[place])):
                    continue
                grid.decode(numbers[place : place + 1], block)
                blocks[place] = block[0][(slice(None),) * row_axis + (rows,)]

        if blocks.nbytes < _SHARED_BYTES or len(numbers) == 1:
            decode(slice(0, len(numbers)))
        else:
            share = -(-len(numbers) // DEFAULT_THREADS)
            list(Work().map(decode, list(chunks(range(len(numbers)), share))))
        return self._as_bands(blocks)

    def _as_bands(self, blocks: Array) -> Array:
        """With the axes band, row, and then block and place in the block for each other axis."""
        shape = blocks.shape[1:]
        inner = [len(self.axes) + axis for axis in self.axes]
        pairs = [n for across, within in enumerate(inner[1:], 1) for n in (across, within)]
        return blocks.reshape(-1, *self._across, *shape).transpose(0, inner[0], *pairs)

    def _assemble(self, values: Array, out: Array) -> None:
        counts, lengths = values.shape[2::2], values.shape[3::2]
        padded = tuple(count * length for count, length in zip(counts, lengths, strict=True))
        if padded == self.sample_shape:
            copy_turned(out.reshape(values.shape), values)
            return
        whole = np.empty((len(out), *padded), self.dtype)
        copy_turned(whole.reshape(values.shape), values)
        out[...] = whole[tuple(map(slice, out.shape))]

    @cached_property
    def _strides(self) -> list[int]:
        counts = self.grid.counts
        return [math.prod(counts[axis + 1 :]) for axis in range(len(counts))]

    @property
    def _first_band(self) -> Indices:
        numbers = np.zeros(1, np.int64)
        for axis, count in zip(self.axes[1:], self._across, strict=True):
            if count > 1:
                numbers = np.add.outer(numbers, np.arange(count) * self._strides[axis]).ravel()
        return numbers

    @property
    def chunk_rows(self) -> int:
        usual = super().chunk_rows
        if self._spills:
            # Each read visits every group of blocks.
            return max(1, 2 * CHUNK_BYTES // self.row_bytes)
        if usual >= self._block_rows:
            return usual - usual % self._block_rows
        return self._block_rows if self._block_rows <= 2 * usual else usual

    @property
    def working_bytes(self) -> int:
        held = self._band_bytes // self._parts + self._block_bytes
        if self._spills:
            held = DEFAULT_THREADS * max(self._block_bytes, CHUNK_BYTES)
        return 3 * self.row_bytes + 2 * held // self.chunk_rows


def _alike(keys: Indices) -> list[Indices]:
    """For each distinct key, the places that have it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
