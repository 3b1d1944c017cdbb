"""Columns whose pictures get another height and width, wherever those axes lie."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npylens.data.column import Array, Column, Varying
from npylens.data.derived import Mapped
from npylens.data.roles import Role
from npylens.data.varying import EachRow

Function = Callable[[Array], Array]
"""Of a chunk of pictures, whose axes after the first are those of the role's layout."""


def picture_axes(role: Role) -> tuple[int, int]:
    """Where the height and the width lie."""
    return role.layout.index("h"), role.layout.index("w")


def picture_size(column: Column, role: Role) -> tuple[int | None, ...]:
    """None for a side that varies."""
    shape = role.shape or column.row_shape
    return tuple(shape[axis] for axis in picture_axes(role))


def with_size(
    column: Column, role: Role, size: Sequence[int], function: Function
) -> tuple[Column, Role]:
    """`function` gives pictures that size."""
    lengths = dict(zip(picture_axes(role), size, strict=True))
    shape = [lengths.get(axis, old) for axis, old in enumerate(role.shape or column.row_shape)]
    known = tuple(length for length in shape if length is not None)
    if len(known) == len(shape):
        return with_shape(column, role, known, function)
    assert column.varying
    shapes = Mapped(
        column.varying.shapes, partial(_set, lengths), (len(shape),), np.dtype(np.int64)
    )
    most = math.prod(lengths.get(axis, old) for axis, old in enumerate(column.largest_shape))
    varying = Varying(tuple(shape), column.value_dtype, shapes, most, most)
    return EachRow(column, function, varying), role


def with_shape(
    column: Column, role: Role, shape: tuple[int, ...], function: Function
) -> tuple[Column, Role]:
    """`function` gives every picture that shape. Flat rows stay flat."""
    if role.shape:
        flat = partial(_of_flat_rows, function, role.shape, math.prod(shape))
        return Mapped(column, flat, (math.prod(shape),), column.dtype), replace(role, shape=shape)
    if column.varying:
        function = partial(_of_each_row, function, shape, column.value_dtype)
    return Mapped(column, function, shape, column.value_dtype), role


def _set(lengths: dict[int, int], shapes: Array) -> Array:
    shapes[:, list(lengths)] = list(lengths.values())
    return shapes


def _of_flat_rows(function: Function, picture: tuple[int, ...], values: int, rows: Array) -> Array:
    return function(rows.reshape(len(rows), *picture)).reshape(len(rows), values)


def _of_each_row(
    function: Function, shape: tuple[int, ...], dtype: np.dtype[np.generic], rows: Array
) -> Array:
    out = np.empty((len(rows), *shape), dtype)
    for place, row in enumerate(rows):
        out[place] = function(row[None])[0]
    return out
