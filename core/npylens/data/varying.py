"""Builds and reshapes columns whose rows differ in size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from npylens.base.wording import shape_text
from npylens.data.column import Array, Column, Repeated, Rows, Varying, objects, row_numbers
from npylens.data.derived import Mapped


class StoredRows(Column):
    """Rows of the given shapes that lie end to end in a column of single values."""

    def __init__(self, values: Column, shapes: Array) -> None:
        self.values, self._shapes = values, shapes
        self.shape, self.dtype = (len(shapes),), np.dtype(object)
        self.varying = Varying.of(shapes, values.dtype)
        self._bounds = np.concatenate([[0], np.cumsum(shapes.prod(axis=1))])

    def read(self, rows: Rows) -> Array:
        numbers = row_numbers(rows)
        spans = map(slice, self._bounds[numbers].tolist(), self._bounds[numbers + 1].tolist())
        flat = map(self.values.read, spans)
        return objects(list(map(np.reshape, flat, self._shapes[numbers].tolist())))

    def locate(self, row: int) -> tuple[str, int] | None:
        place = self.values.locate(0) if len(self.values) else None
        return place and (place[0], row)


class WholeArrays(Column):
    """Each of some columns as one row."""

    def __init__(self, arrays: Sequence[Column], dtype: np.dtype[Any]) -> None:
        self.arrays = arrays
        self.shape, self.dtype = (len(arrays),), np.dtype(object)
        self.varying = Varying.of(np.array([array.shape for array in arrays]), dtype)

    def read(self, rows: Rows) -> Array:
        arrays = (self.arrays[row] for row in row_numbers(rows).tolist())
        return objects([array[:].astype(self.value_dtype, copy=False) for array in arrays])

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.arrays[row].locate(0)


class EachRow(Column):
    """`function` applied to each row of `source`, as a chunk of one. It must pickle."""

    def __init__(
        self, source: Column, function: Callable[[Array], Array], varying: Varying
    ) -> None:
        self.source, self.function, self.varying = source, function, varying
        self.shape, self.dtype = (len(source),), np.dtype(object)

    def read(self, rows: Rows) -> Array:
        return objects(list(map(self.mapped, self.source.read(rows), row_numbers(rows).tolist())))

    def mapped(self, values: Array, row: int) -> Array:
        return np.ascontiguousarray(self.function(values[None])[0], self.value_dtype)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        return min(self.source.chunk_rows, super().chunk_rows)

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + 2 * super().working_bytes


def as_varying(column: Column, dtype: np.dtype[Any]) -> Column:
    """Any rows of numbers as arrays of `dtype`, so that they can join rows of other sizes."""
    if column.varying and column.varying.dtype == dtype:
        return column
    values, shapes = column.row_values, Repeated(column.sample_shape, len(column))
    varying = column.varying or Varying(column.sample_shape, dtype, shapes, values, values)
    rows = EachRow(column, np.asarray, replace(varying, dtype=dtype))
    if dtype == column.value_dtype:
        rows.encoded = column.encoded
    return rows


def shaped_like(column: Column, row: int) -> Column:
    """A column of one shape, through which only the rows of this row's shape can be read."""
    if not (varying := column.varying):
        return column
    return Mapped(column, _stacked, varying.shapes[row].tolist(), varying.dtype)


def _stacked(rows: Array) -> Array:
    return rows[0][None] if len(rows) == 1 else np.stack(list(rows))


def with_length(varying: Varying, axis: int, length: int) -> Varying:
    """With another length for an axis that does not vary, or with a new last axis."""
    old = (*varying.row_shape, 1)[axis] or 1
    row_shape = (*varying.row_shape[:axis], length, *varying.row_shape[axis + 1 :])
    function = partial(_with_length, axis, length)
    shapes = Mapped(varying.shapes, function, (len(row_shape),), varying.shapes.dtype)
    usual, most = (values * length // old for values in (varying.usual_values, varying.most_values))
    return Varying(row_shape, varying.dtype, shapes, usual, most)


def _with_length(axis: int, length: int, shapes: Array) -> Array:
    lengths = np.full((len(shapes), 1), length)
    return np.hstack([shapes[:, :axis], lengths, shapes[:, axis + 1 :]])


def with_channels(grey: Column, channels: int) -> Column:
    """Each value repeated along a new last axis. Their files still stand for the pictures."""
    function = partial(_repeated, channels)
    column: Column = Mapped(grey, function, (*grey.sample_shape, channels), grey.dtype)
    if grey.varying:
        column = EachRow(grey, function, with_length(grey.varying, 2, channels))
    column.encoded = grey.encoded
    return column


def _repeated(channels: int, pictures: Array) -> Array:
    return pictures[..., None].repeat(channels, axis=-1)


def with_axes(varying: Varying, axes: Sequence[int]) -> Varying:
    function = partial(np.take, indices=list(axes), axis=1)
    shapes = Mapped(varying.shapes, function, (len(axes),), varying.shapes.dtype)
    return replace(varying, row_shape=tuple(varying.row_shape[a] for a in axes), shapes=shapes)


def transposed(column: Column, axes: Sequence[int]) -> Column:
    """With the axes of each row in this order, whether or not they vary."""
    function = partial(np.transpose, axes=(0, *(axis + 1 for axis in axes)))
    if column.varying:
        return EachRow(column, function, with_axes(column.varying, axes))
    return Mapped(column, function, [column.sample_shape[axis] for axis in axes], column.dtype)


def padded(rows: Array, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """Each row cut to `shape`, or filled up to it with zeros at the end of each axis."""
    out = np.zeros((len(rows), *shape), dtype)
    for target, row in zip(out, rows, strict=True):
        shared = tuple(map(slice, map(min, shape, row.shape)))
        target[shared] = row[shared]
    return out


def padded_to_longest(rows: Array, varying: Varying) -> Array:
    shapes = np.array([[n or 0 for n in varying.row_shape], *(row.shape for row in rows)])
    return padded(rows, shapes.max(axis=0).tolist(), varying.dtype)


def all_values(chunk: Array) -> Array:
    """The values of a chunk on one axis, whether or not its rows vary."""
    if chunk.dtype.hasobject:
        return np.concatenate([row.reshape(-1) for row in chunk])
    return chunk.reshape(-1)


def form_text(column: Column) -> str:
    """Its shape and dtype, as in 500×?×?×3 uint8."""
    dtype = "fields" if column.dtype.names else column.value_dtype
    return f"{shape_text((len(column), *column.row_shape))} {dtype}"
