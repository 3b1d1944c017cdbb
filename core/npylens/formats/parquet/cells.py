"""Turns a leaf's Arrow arrays into numpy's.

It works on their buffers, since `to_numpy` would import pandas, and most methods pyarrow.compute.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from npylens.data.column import Array, objects
from npylens.formats.parquet.leaves import Leaf, is_list


class Ragged(Exception):
    """The lists inside one row differ in length."""


@dataclass(frozen=True)
class Cells:
    """Some rows of a leaf."""

    rows: int
    lengths: list[Array]
    """For each depth, the length of every list there. A null list is empty."""
    values: Any
    """An Arrow array of all their values."""
    null_lists: int

    def shapes(self) -> Array:
        """A line for each row. The axes inside an empty one are 0."""
        shapes, counts = np.zeros((self.rows, len(self.lengths)), np.int64), np.ones(self.rows, int)
        for axis, lengths in enumerate(self.lengths):
            filled = counts > 0
            shapes[filled, axis] = lengths[(np.cumsum(counts) - counts)[filled]]
            if axis and (np.repeat(shapes[:, axis], counts) != lengths).any():
                raise Ragged
            counts = counts * shapes[:, axis]
        return shapes

    def flat(self, dtype: np.dtype[Any]) -> Array:
        """It may be read-only. A null is NaN, NaT or empty text."""
        values = self.values
        if dtype.kind == "U":
            return np.array([text or "" for text in values.to_pylist()], dtype)
        flat = numbers_in(values).astype(dtype, copy=False)
        if values.null_count:
            if dtype.kind not in "fmM":
                raise ValueError("it holds nulls that its statistics do not count")
            flat = flat.copy()
            flat[~is_valid(values)] = np.nan if dtype.kind == "f" else "NaT"
        return flat

    def each_row(self, dtype: np.dtype[Any], shapes: Array) -> Array:
        flat, bounds = self.flat(dtype), pairwise([0, *np.cumsum(shapes.prod(axis=1)).tolist()])
        pieces = zip(bounds, shapes.tolist(), strict=True)
        return objects([flat[start:end].reshape(shape).copy() for (start, end), shape in pieces])

    def longest_text(self) -> int:
        """In characters."""
        bounds, data = _strings(self.values)
        if len(data) and data.max() > 0x7F:
            continuing = np.flatnonzero((data & 0xC0) == 0x80)
            bounds = bounds - np.searchsorted(continuing, bounds)
        return int(np.diff(bounds).max(initial=0))


def cells_of(array: Any, leaf: Leaf) -> Cells:
    """`array` is of the leaf's outermost field. Its structs may hold the leaf alone."""
    rows, lengths, null_lists, places = len(array), [], 0, iter(leaf.places[1:])
    while True:
        kind = array.type
        if isinstance(kind, pa.BaseExtensionType):
            array = array.storage
        elif types.is_dictionary(kind):
            array = array.dictionary_decode()
        elif types.is_struct(kind):
            array = array.flatten()[min(next(places), kind.num_fields - 1)]
        elif is_list(kind):
            null_lists += array.null_count
            counts, array = _inside(array)
            lengths.append(counts)
        else:
            break
    if leaf.rounded:
        array = array.cast(pa.float64())
    elif leaf.dtype.kind == "U" and kind == pa.string_view():
        array = array.cast(pa.large_string())
    elif leaf.of_bytes:
        if kind not in (pa.binary(), pa.large_binary()):
            array = array.cast(pa.large_binary())
        null_lists += array.null_count
        bounds, data = _strings(array.fill_null(b"") if array.null_count else array)
        lengths.append(np.diff(bounds))
        array = pa.Array.from_buffers(pa.uint8(), len(data), [None, pa.py_buffer(data)])
    return Cells(rows, lengths, array, null_lists)


def _inside(lists: Any) -> tuple[Array, Any]:
    """Their lengths, and their values."""
    kind = lists.type
    if lists.null_count or types.is_list_view(kind) or types.is_large_list_view(kind):
        from pyarrow.compute import list_value_length

        return numbers_in(list_value_length(lists).fill_null(0)), lists.flatten()
    if types.is_fixed_size_list(kind):
        size = kind.list_size
        return np.full(len(lists), size), lists.values.slice(lists.offset * size, len(lists) * size)
    bounds = numbers_in(lists.offsets) if len(lists) else np.zeros(1, np.int64)
    return np.diff(bounds), lists.values.slice(bounds[0], bounds[-1] - bounds[0])


def _strings(array: Any) -> tuple[Array, Array]:
    """Where each begins and the last ends, and their bytes."""
    if not len(array):
        return np.zeros(1, np.int64), np.empty(0, np.uint8)
    _, offsets, data = array.buffers()
    large = array.type in (pa.large_string(), pa.large_binary())
    bounds = np.frombuffer(offsets, "i8" if large else "i4", array.offset + len(array) + 1)
    bounds = bounds[array.offset :]
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def numbers_in(array: Any) -> Array:
    """Times are given as their counts. The place of a null holds anything."""
    kind = array.type
    if types.is_boolean(kind):
        return _bits(array, 1)
    letter = "f" if types.is_floating(kind) else "u" if types.is_unsigned_integer(kind) else "i"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def is_valid(array: Any) -> Array:
    return _bits(array, 0) if array.null_count else np.ones(len(array), bool)


def _bits(array: Any, buffer: int) -> Array:
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(bool)
