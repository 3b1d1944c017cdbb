"""An array that lies in a file as plain bytes, in either byte order and either axis order."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any

import numpy as np

from npylens.base.turns import Turns
from npylens.data.column import Array, Column, Indices, Rows, bytes_of, row_count
from npylens.storage.files import ByteSource, Piece, is_browsing

# Reading through a gap of this size costs less than a second system call.
_GAP_BYTES = 8192
_SPAN_BYTES = 1 << 20
# A Fortran-ordered file takes one read per value of a row, so each read must bring many rows.
_FORTRAN_CHUNK_BYTES = 60 << 20
_FORTRAN_RUN_BYTES = 4096
_TILE_BYTES = 1 << 18
_SMALL_ROW_BYTES = 4096
_small_reads = Turns()


class Stored(Column):
    def __init__(
        self,
        source: ByteSource,
        offset: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        path: str,
        fortran: bool = False,
        stored_rows: int | None = None,
    ) -> None:
        """`stored_rows` is the header's row count, when a Fortran-ordered file is used in part."""
        self.source, self.offset, self.path = source, offset, path
        self.shape, self.stored_dtype = shape, dtype
        self.dtype = dtype if dtype.isnative and not dtype.subdtype else dtype.newbyteorder("=")
        self.fortran = fortran and math.prod(shape[1:]) > 1
        self.stored_rows = shape[0] if stored_rows is None else stored_rows

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.shape[1:]), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if not out.nbytes:
            return
        if not isinstance(rows, slice):
            self._gather(rows, out)
        elif self.fortran:
            self._read_fortran(rows.start, out)
        elif out.dtype == self.stored_dtype and out.flags.c_contiguous:
            start = self.offset + rows.start * (out.nbytes // len(out))
            self.source.read_pieces([(start, bytes_of(out))])
        else:
            raw = np.empty(out.shape, self.stored_dtype)
            self.read_into(rows, raw)
            out[...] = raw

    def _gather(self, rows: Indices, out: Array) -> None:
        if (mapping := self.source.mapping()) is not None:
            shape = (self.stored_rows, *self.sample_shape)
            whole = np.ndarray(
                shape, self.stored_dtype, mapping, self.offset, order="F" if self.fortran else "C"
            )
            if self.fortran or out.dtype != whole.dtype or not whole.flags.aligned:
                out[...] = whole[rows]
            else:
                np.take(whole, rows, axis=0, out=out, mode="clip")
            return
        order = np.argsort(rows, kind="stable")
        ascending = rows[order]
        bounds = self._spans(ascending)
        if not self.fortran and len(bounds) > len(rows) // 4:
            self._read_singly(ascending, order, out)
            return
        for begin, end in pairwise(bounds.tolist()):
            first, last = int(ascending[begin]), int(ascending[end - 1])
            out[order[begin:end]] = self.read(slice(first, last + 1))[ascending[begin:end] - first]

    def _spans(self, ascending: Indices) -> Indices:
        """Where to cut sorted rows so that each group is cheapest to read as one range."""
        step = self.dtype.itemsize if self.fortran else self.row_bytes
        longest = self.chunk_rows if self.fortran else max(1, _SPAN_BYTES // step)
        apart = (np.diff(ascending) - 1) * step > _GAP_BYTES
        apart |= np.diff((ascending - ascending[0]) // longest) > 0
        return np.concatenate([[0], np.flatnonzero(apart) + 1, [len(ascending)]])

    def _read_singly(self, ascending: Indices, places: Indices, out: Array) -> None:
        direct = out.dtype == self.stored_dtype and out.flags.c_contiguous
        raw = out if direct else np.empty(out.shape, self.stored_dtype)
        size, memory = self.row_bytes, bytes_of(raw)
        # Made as they are used, since a list of them all would keep the garbage collector busy.
        buffers = (memory[start : start + size] for start in (places * size).tolist())
        offsets = (ascending * size + self.offset).tolist()
        in_turn = size <= _SMALL_ROW_BYTES and not is_browsing()
        with _small_reads.taken() if in_turn else nullcontext():
            self.source.read_pieces(zip(offsets, buffers, strict=True))
        if not direct:
            out[...] = raw

    def _read_fortran(self, first_row: int, out: Array) -> None:
        """Each value of a row lies in its own run of the file. Turns them a tile at a time."""
        count, itemsize = len(out), self.dtype.itemsize
        flat = out if out.flags.c_contiguous else np.empty(out.shape, out.dtype)
        flat = flat.reshape(count, -1)
        values = flat.shape[1]
        width = min(values, max(16, _TILE_BYTES // (count * itemsize)))
        # The padding keeps runs of a power-of-two length from competing for the same cache lines.
        tile = np.empty((width, count + 64 // itemsize + 1), self.stored_dtype)
        runs = [bytes_of(run[:count]) for run in tile]

        def pieces() -> Iterator[Piece]:
            for part in range(0, values, width):
                places = np.arange(part, min(part + width, values))
                index = np.unravel_index(places, self.sample_shape)
                run = np.ravel_multi_index(index, self.sample_shape, order="F")
                offsets = (run * self.stored_rows + first_row) * itemsize + self.offset
                yield from zip(offsets.tolist(), runs, strict=False)
                flat[:, part : part + width] = tile[: len(places), :count].T

        self.source.read_pieces(pieces())
        if not out.flags.c_contiguous:
            out[...] = flat.reshape(out.shape)

    def locate(self, row: int) -> tuple[str, int]:
        return self.path, row

    def unfolded(self) -> Column | None:
        if len(self.shape) < 2 or (self.fortran and self.stored_rows > 1):
            return None
        shape = (self.shape[0] * self.shape[1], *self.shape[2:])
        return Stored(self.source, self.offset, shape, self.stored_dtype, self.path, self.fortran)

    @property
    def chunk_rows(self) -> int:
        if not self.fortran:
            return super().chunk_rows
        wanted = max(super().chunk_rows, _FORTRAN_RUN_BYTES // self.dtype.itemsize)
        return max(1, min(wanted, _FORTRAN_CHUNK_BYTES // self.row_bytes))

    @property
    def working_bytes(self) -> int:
        return 2 * self.row_bytes
