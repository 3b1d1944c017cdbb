"""The contract that every array meets, and the wrappers that build columns from columns."""

import math
import operator
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npylens.base.chunking import CHUNK_BYTES

Array = NDArray[Any]
Indices = NDArray[np.int64]
Rows = slice | Indices
"""A slice with 0 <= start <= stop <= length and no step, or in-range row numbers in any order."""


def row_count(rows: Rows) -> int:
    return int(rows.stop - rows.start) if isinstance(rows, slice) else len(rows)


def row_numbers(rows: Rows) -> Indices:
    return np.arange(rows.start, rows.stop, dtype=np.int64) if isinstance(rows, slice) else rows


def bytes_of(array: Array) -> memoryview:
    """The memory of a C-ordered array as flat bytes, whatever its dtype."""
    return array.reshape(-1).view(np.uint8).data


class Column(ABC):
    """Rows of one shape and dtype. Reads are thread-safe; a column pickles as paths, not data.

    The dtype is native-endian. It is `object` only for rows of varying length, which can be shown
    but not converted.
    """

    shape: tuple[int, ...]
    """Includes the rows."""
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, rows: Rows) -> Array:
        """A new C-ordered array that the caller may change."""

    def read_into(self, rows: Rows, out: Array) -> None:
        """Fills `out`, which need not be contiguous. Columns override this to spare a copy."""
        out[...] = self.read(rows)

    def locate(self, row: int) -> tuple[str, int] | None:
        """The path of the file that holds a row, and the row's number in that file."""
        return None

    def unfolded(self) -> "Column | None":
        """The same values with the first two axes as one, if part of a row can be read alone."""
        return None

    @property
    def chunk_rows(self) -> int:
        """How many rows to read at a time when reading them all."""
        return max(1, CHUNK_BYTES // max(self.row_bytes, 8))

    @property
    def working_bytes(self) -> int:
        """The most memory that reading takes for each row, the result included."""
        return self.row_bytes

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.shape[1:]

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return len(self) * self.row_bytes

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Column {self.shape} {self.dtype}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> Any:
        """Picks rows as numpy does: by number, slice, list of numbers or mask."""
        if isinstance(key, tuple):
            raise IndexError("Pick the rows first and the other axes after: column[2:5][:, 0].")
        if isinstance(key, slice):
            picked = range(len(self))[key]
            if picked.step == 1:
                return self.read(slice(picked.start, picked.start + len(picked)))
            key = np.arange(picked.start, picked.stop, picked.step)
        numbers = np.asarray(key)
        if numbers.dtype == bool and numbers.shape == (len(self),):
            numbers = np.flatnonzero(numbers)
        if numbers.size and numbers.dtype.kind not in "iu":
            raise IndexError("Rows are picked by whole numbers, or by a mask with one entry a row.")
        if numbers.size and not -len(self) <= int(numbers.min()) <= int(numbers.max()) < len(self):
            raise IndexError(f"A row number is out of range for {len(self):,} rows.")
        flat = numbers.astype(np.int64).reshape(-1)
        values = self.read(np.where(flat < 0, flat + len(self), flat))
        if not numbers.ndim:
            return values[0]
        return values.reshape(numbers.shape + self.sample_shape)


class InMemory(Column):
    """A small array that is held whole, such as a per-row index."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.shape, self.dtype = values.shape, values.dtype.newbyteorder("=")

    def read(self, rows: Rows) -> Array:
        return np.array(self.values[rows], self.dtype, order="C")


class Counting(Column):
    """The numbers of a range, without storing them."""

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers
        self.shape, self.dtype = (len(numbers),), np.dtype(np.int64)

    def read(self, rows: Rows) -> Array:
        return row_numbers(rows) * self.numbers.step + self.numbers.start


class Mapped(Column):
    """`function` applied to each chunk of `source`. It must pickle, and may change its argument."""

    def __init__(
        self,
        source: Column,
        function: Callable[[Array], Array],
        sample_shape: Sequence[int],
        dtype: np.dtype[Any],
    ) -> None:
        self.source, self.function = source, function
        self.shape, self.dtype = (len(source), *map(operator.index, sample_shape)), dtype

    def read(self, rows: Rows) -> Array:
        return np.ascontiguousarray(self.function(self.source.read(rows)), self.dtype)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        growth = max(1, self.row_bytes // max(self.source.row_bytes, 8))
        return max(1, self.source.chunk_rows // growth)

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + 2 * self.row_bytes


def field_of(records: Column, name: str) -> Column:
    """One field of a structured column."""
    dtype = records.dtype[name]
    return Mapped(
        records, operator.itemgetter(name), records.sample_shape + dtype.shape, dtype.base
    )


class Gathered(Column):
    """The rows of `source` at `indices`, in that order."""

    def __init__(self, source: Column, indices: Column) -> None:
        self.source, self.indices = source, indices
        self.shape, self.dtype = (len(indices), *source.sample_shape), source.dtype

    def read(self, rows: Rows) -> Array:
        return self.source.read(self._translate(rows))

    def read_into(self, rows: Rows, out: Array) -> None:
        self.source.read_into(self._translate(rows), out)

    def _translate(self, rows: Rows) -> Rows:
        indices = self.indices
        if isinstance(rows, slice) and isinstance(indices, Counting) and indices.numbers.step == 1:
            return slice(rows.start + indices.numbers.start, rows.stop + indices.numbers.start)
        return indices.read(rows)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(int(self.indices[row]))

    @property
    def chunk_rows(self) -> int:
        return self.source.chunk_rows

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + self.row_bytes + 64


def sliced(source: Column, rows: range) -> Column:
    return source if rows == range(len(source)) else Gathered(source, Counting(rows))


class Concatenated(Column):
    """Columns of one sample shape, end to end. Every part's values must fit `dtype`."""

    def __init__(self, parts: Sequence[Column], dtype: np.dtype[Any] | None = None) -> None:
        self.parts = parts
        self.starts = [0, *accumulate(part.shape[0] for part in parts)]
        self._start_array = np.array(self.starts, np.int64)
        self.shape = (self.starts[-1], *parts[0].sample_shape)
        self.dtype = parts[0].dtype if dtype is None else dtype

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if isinstance(rows, slice):
            self._read_range(rows.start, rows.stop, out)
        elif len(rows):
            owners = np.searchsorted(self._start_array, rows, side="right") - 1
            order = np.argsort(owners, kind="stable")
            for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
                owner = owners[places[0]]
                out[places] = self.parts[owner].read(rows[places] - self.starts[owner])

    def _read_range(self, start: int, stop: int, out: Array) -> None:
        row, owner = start, bisect_right(self.starts, start) - 1
        while row < stop:
            first, end = self.starts[owner], min(stop, self.starts[owner + 1])
            target = out[row - start : end - start]
            self.parts[owner].read_into(slice(row - first, end - first), target)
            row, owner = end, owner + 1

    def locate(self, row: int) -> tuple[str, int] | None:
        owner = bisect_right(self.starts, row) - 1
        return self.parts[owner].locate(row - self.starts[owner])

    @property
    def chunk_rows(self) -> int:
        return self.parts[0].chunk_rows

    @property
    def working_bytes(self) -> int:
        return self.parts[0].working_bytes + self.row_bytes
