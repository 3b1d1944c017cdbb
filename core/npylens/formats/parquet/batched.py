"""A leaf of one file as a column, and a plain copy of it for when its rows are read at random."""

import threading
import uuid
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import BadValue, NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import shape_text
from npylens.data.column import Array, Column, Rows, Varying, bytes_of, row_count
from npylens.data.stored import Stored
from npylens.data.varying import StoredRows
from npylens.formats.parquet.cells import Cells, cells_of
from npylens.formats.parquet.cursors import Cursor, cursors
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.table import Table, damage_named
from npylens.formats.uneven import uneven_column, write_strings, write_varying
from npylens.storage.cache import Contents, Derived, Slot, finish_entry, has_room
from npylens.storage.files import File, is_browsing

# Making the copy costs about as much as this many passes.
_MOST_WASTED_PASSES = 3
_LEAST_WASTED_BYTES = 16 << 20
# Scattered reads foretell more of the same, so their waste counts this many times.
_SCATTER_WEIGHT = 8
_deciding = threading.Lock()


class Batched(Column):
    """With a `sample_shape` of None, its rows are arrays that differ in size."""

    def __init__(
        self,
        table: Table,
        leaf: Leaf,
        dtype: np.dtype[Any],
        sample_shape: tuple[int, ...] | None,
        varying: Varying | None = None,
    ) -> None:
        self.table, self.leaf, self._values, self.varying = table, leaf, dtype, varying
        self.shape = (table.rows, *(sample_shape or ()))
        self.dtype = np.dtype(object) if sample_shape is None else dtype
        self.stored_bytes = sum(table.counts(leaf, group).stored_bytes for group in table.groups)
        self._key = uuid.uuid4().int
        self._copy: Column | None = None
        self._tails: dict[int, int] = {}
        """For the end of a group, the row from which it has been read to there."""
        self._wasted_rows, self._decided = 0, False

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_copy": None, "_decided": False}

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if not len(out):
            return
        if not self._decided and self._has_wasted_enough():
            self._decide()
        if self._copy is not None:
            self._copy.read_into(rows, out)
        else:
            self._read_in_place(rows, out)

    def _read_in_place(self, rows: Rows, out: Array) -> None:
        with damage_named(self.table.file, self.leaf.address):
            if isinstance(rows, slice):
                self._read_range(rows.start, rows.stop, out)
            else:
                self._gather(rows, out)
        self.table.file.check_unchanged()

    def _read_range(self, start: int, stop: int, out: Array) -> None:
        row = start
        while row < stop:
            cursor = cursors.take(self._key, row)
            if cursor is None:
                if self.table.whole_bytes and not is_browsing():
                    cursors.drop_passed(self._key, row)
                cursor = self._cursor_for(row)
                self._wasted_rows += row - cursor.start
            cursor.reach(row)
            end = min(stop, cursor.stop)
            out[row - start : end - start] = self._decoded(cursor, row, end)
            cursor.serve(row, end)
            self._leave(cursor, goes_on=end < stop)
            row = end

    def _leave(self, cursor: Cursor, goes_on: bool) -> None:
        """A long pass has no more use for a group that it has finished, even in two pieces."""
        served = cursor.served
        if is_browsing():
            finished = False
        elif served.stop == cursor.end:
            finished = goes_on or len(served) >= min(self.chunk_rows, cursor.end - cursor.start)
            if served.start > cursor.first:
                self._tails[cursor.end] = served.start
                cursors.drop_before(self._key, served.start)
        elif finished := self._tails.get(cursor.end) == served.stop:
            self._tails.pop(cursor.end, None)
        if not finished:
            cursors.keep(self._key, cursor)

    def _gather(self, rows: Array, out: Array) -> None:
        order = np.argsort(rows, kind="stable")
        ascending, done, decoded = rows[order], 0, 0
        while done < len(rows):
            first = int(ascending[done])
            cursor = cursors.take(self._key, first) or self._cursor_for(first)
            decoded += cursor.reach(first)
            # Text can take far more room once it is decoded.
            stop = np.searchsorted(ascending, min(cursor.stop, first + self.chunk_rows))
            some = ascending[done:stop]
            out[order[done:stop]] = self._decoded(cursor, first, int(some[-1]) + 1)[some - first]
            cursors.keep(self._key, cursor)
            done = int(stop)
        if self.dtype.hasobject:
            for place in order[1:][np.diff(ascending) == 0]:
                out[place] = out[place].copy()
        scattered = (np.diff(rows) < 0).sum() > len(rows) // 4
        self._wasted_rows += max(0, decoded - len(rows)) * (_SCATTER_WEIGHT if scattered else 1)

    def _cursor_for(self, row: int) -> Cursor:
        return Cursor(self.table, self.leaf, bisect_right(self.table.starts, row) - 1)

    def _decoded(self, cursor: Cursor, start: int, stop: int) -> Array:
        cells = cells_of(cursor.array.slice(start - cursor.start, stop - start), self.leaf)
        if self.dtype.hasobject:
            known = self.varying.shapes.read(slice(start, stop)) if self.varying else cells.shapes()
            return cells.each_row(self._values, known)
        if not self.leaf.tensor:
            self._require_shape(cells, start)
        return cells.flat(self.dtype).reshape(cells.rows, *self.sample_shape)

    def _require_shape(self, cells: Cells, start: int) -> None:
        """The lists of a large file are not all measured when it is opened."""
        for lengths, length in zip(cells.lengths, self.sample_shape, strict=True):
            if (lengths != length).any():
                raise BadValue(
                    f"The lists of {self.leaf.address} in {self.table.file.path} begin as "
                    f"{shape_text(self.sample_shape)}, but differ near row {start:,}. If the file "
                    "is sound, save it again with its rows shuffled or padded."
                )

    def _has_wasted_enough(self) -> bool:
        passes = self._wasted_rows / len(self)
        size = max(self.stored_bytes, self.table.whole_bytes, len(self) * self.row_bytes)
        return passes > _MOST_WASTED_PASSES and passes * size > _LEAST_WASTED_BYTES

    def _decide(self) -> None:
        # Without the copy, reads are only slower. Damage is named by the read that meets it.
        with _deciding, suppress(NpylensError):
            try:
                values = 0 if self.dtype.kind == "U" else self.nbytes
                if not self._decided and has_room(max(self.stored_bytes, values)):
                    self._copy = self._copied()
            finally:
                self._decided = True

    def _copied(self) -> Column:
        file = self.table.file
        purpose = f"leaf {self.leaf.number} {self._values} {self.row_shape} {self.dtype}"
        source = Derived(file, partial(_write_rows, self), purpose)
        slots = source.load(Progress()).slots
        if not slots:
            return Stored(source, 0, self.shape, self.dtype, file.path)
        values, index = slots
        if not self.dtype.hasobject:
            return uneven_column(source, values, index, file.path)
        shapes = Stored(source, index.offset, index.shape, np.dtype(index.dtype), file.path)[:]
        return StoredRows(Stored(source, 0, values.shape, self._values, file.path), shapes)

    def in_order(self) -> Iterator[Array]:
        for rows in chunks(range(len(self)), self.chunk_rows):
            out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
            self._read_in_place(rows, out)
            yield out

    def locate(self, row: int) -> tuple[str, int]:
        return self.table.file.path, row

    @property
    def value_dtype(self) -> np.dtype[Any]:
        return self._values

    @property
    def row_values(self) -> int:
        if self.dtype.hasobject and not self.varying:
            return max(256, self.stored_bytes // max(len(self), 1))
        return super().row_values

    @property
    def working_bytes(self) -> int:
        groups = self.table.groups[:1]
        held = sum(self.table.held_bytes(self.leaf, group) for group in groups)
        return 2 * super().working_bytes + 2 * held // self.chunk_rows


def _write_rows(column: Batched, _origin: File, entry: str, _progress: Progress) -> None:
    slots: list[Slot] = []
    with open(entry, "wb") as output:
        if column.dtype.hasobject:
            slots = write_varying(output, column.in_order(), column.value_dtype)
        elif column.dtype.kind == "U":
            slots = write_strings(output, column.in_order(), column.shape)
        else:
            output.writelines(map(bytes_of, column.in_order()))
        finish_entry(output, Contents(slots))
