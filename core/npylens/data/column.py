"""The contract that every array meets, and the plain columns that it is stated in."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npylens.base.chunking import CHUNK_BYTES, chunks

Array = NDArray[Any]
Indices = NDArray[np.int64]
Rows = slice | Indices
"""A slice with 0 <= start <= stop <= length and no step, or in-range row numbers in any order."""


RowShape = tuple[int | None, ...]

# What numpy spends on an array besides its values.
_ARRAY_BYTES = 256


def objects(items: Sequence[Any]) -> Array:
    """One object a row. `np.array` would stack arrays that happen to be alike."""
    return np.fromiter(items, object, len(items))


def row_count(rows: Rows) -> int:
    return int(rows.stop - rows.start) if isinstance(rows, slice) else len(rows)


def row_numbers(rows: Rows) -> Indices:
    return np.arange(rows.start, rows.stop, dtype=np.int64) if isinstance(rows, slice) else rows


def bytes_of(array: Array) -> memoryview:
    """The memory of a C-ordered array as flat bytes, whatever its dtype."""
    return array.reshape(-1).view(np.uint8).data


class Column(ABC):
    """Rows of one shape and dtype. Reads are thread-safe; a column pickles as paths, not data.

    The dtype is native-endian. It is `object` where rows differ in size, and `shape` is then just
    the number of rows. Such rows are arrays if `varying` describes them; others can only be shown.
    """

    shape: tuple[int, ...]
    """Includes the rows."""
    dtype: np.dtype[Any]
    varying: "Varying | None" = None
    encoded: "Encoded | None" = None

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
        return max(1, CHUNK_BYTES // max(self.row_bytes, _ARRAY_BYTES if self.varying else 8))

    @property
    def working_bytes(self) -> int:
        """The most memory that reading takes for each row, the result included."""
        if self.varying:
            return self.varying.most_values * self.varying.dtype.itemsize + _ARRAY_BYTES
        return self.row_bytes

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.shape[1:]

    @property
    def row_shape(self) -> RowShape:
        """With None for each axis that varies."""
        return self.varying.row_shape if self.varying else self.shape[1:]

    @property
    def largest_shape(self) -> tuple[int, ...]:
        """Of a row, with each axis at its longest."""
        return self.varying.largest if self.varying else self.shape[1:]

    @property
    def value_dtype(self) -> np.dtype[Any]:
        """Of the values, also where the rows are arrays of their own."""
        return self.varying.dtype if self.varying else self.dtype

    @property
    def row_values(self) -> int:
        """On average, where rows vary."""
        return self.varying.usual_values if self.varying else math.prod(self.shape[1:])

    @property
    def row_bytes(self) -> int:
        return self.row_values * self.value_dtype.itemsize

    @property
    def value_count(self) -> int:
        return self.varying.value_count if self.varying else math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.value_count * self.value_dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Column {(len(self), *self.row_shape)} {self.value_dtype}>"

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


@dataclass(frozen=True, eq=False)
class Varying:
    """Rows that are C-ordered arrays of one dtype and number of axes, but not of one size."""

    row_shape: RowShape
    dtype: np.dtype[Any]
    shapes: Column
    """Each row's shape, which is known without reading the row."""
    usual_values: int
    most_values: int
    """These two stay as they are when rows are picked, so they serve only for estimates."""

    @staticmethod
    def of(shapes: Array, dtype: np.dtype[Any]) -> "Varying":
        """`shapes` has a line for each row, and at least one."""
        lows, highs = shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
        row_shape = tuple(
            low if low == high else None for low, high in zip(lows, highs, strict=True)
        )
        values = shapes.prod(axis=1, dtype=np.int64)
        index = InMemory(shapes.astype(np.int64, copy=False))
        return Varying(row_shape, dtype, index, math.ceil(values.mean()), int(values.max()))

    @staticmethod
    def joined(parts: Sequence["Varying"], dtype: np.dtype[Any]) -> "Varying":
        axes = zip(*(part.row_shape for part in parts), strict=True)
        row_shape = tuple(lengths[0] if len(set(lengths)) == 1 else None for lengths in axes)
        shapes = Concatenated([part.shapes for part in parts])
        values = sum(part.usual_values * len(part.shapes) for part in parts)
        usual, most = math.ceil(values / max(len(shapes), 1)), max(p.most_values for p in parts)
        return Varying(row_shape, dtype, shapes, usual, most)

    def all_shapes(self) -> Iterator[Array]:
        return map(self.shapes.read, chunks(range(len(self.shapes)), self.shapes.chunk_rows))

    @cached_property
    def value_count(self) -> int:
        return sum(int(shapes.prod(axis=1).sum()) for shapes in self.all_shapes())

    @cached_property
    def largest(self) -> tuple[int, ...]:
        """The longest that each axis gets."""
        longest = np.array([length or 0 for length in self.row_shape])
        for shapes in self.all_shapes():
            longest = np.maximum(longest, shapes.max(axis=0))
        return tuple(longest.tolist())


@dataclass(frozen=True, eq=False)
class Encoded:
    """The PNG or JPEG files behind a column's rows, which can be stored or drawn as they are."""

    files: Column
    """Bytes that decode to the row, given its channels. None for a row that has no such file."""
    usual_bytes: int
    most_bytes: int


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


class Repeated(Column):
    """The same value in every row."""

    def __init__(self, value: Any, rows: int) -> None:
        self.value = np.asarray(value)
        self.shape, self.dtype = (rows, *self.value.shape), self.value.dtype

    def read(self, rows: Rows) -> Array:
        return np.full((row_count(rows), *self.sample_shape), self.value, self.dtype)


class Concatenated(Column):
    """Columns of one sample shape, end to end. Every part's values must fit `dtype`.

    If rows vary, they do in all parts, with one dtype and number of axes.
    """

    def __init__(self, parts: Sequence[Column], dtype: np.dtype[Any] | None = None) -> None:
        self.parts = parts
        self.starts = [0, *accumulate(part.shape[0] for part in parts)]
        self._start_array = np.array(self.starts, np.int64)
        self.shape = (self.starts[-1], *parts[0].sample_shape)
        self.dtype = parts[0].dtype if dtype is None else dtype
        if first := parts[0].varying:
            self.varying = Varying.joined([p.varying for p in parts if p.varying], first.dtype)
        if known := [part.encoded for part in parts if part.encoded]:
            files = [p.encoded.files if p.encoded else Repeated(None, len(p)) for p in parts]
            usual = sum(each.usual_bytes * len(each.files) for each in known)
            usual //= max(sum(len(each.files) for each in known), 1)
            self.encoded = Encoded(Concatenated(files), usual, max(e.most_bytes for e in known))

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
