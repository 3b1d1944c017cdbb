"""Between pyarrow's strings and numpy. pyarrow's own conversions import pandas, which is slow."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npylens.data.column import Array

Cells = Any
"""A pyarrow array of strings."""


def values_of(array: Any, dtype: str) -> Array:
    values = np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))
    return values[array.offset :]


def bounds_of(cells: Cells) -> Array:
    """Where each cell begins among their bytes, and where the last ends."""
    bounds = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    return bounds - bounds[0] if bounds[0] else bounds


def bytes_in(cells: Cells) -> Array:
    bounds = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(cells.buffers()[2], np.uint8)[bounds[0] : bounds[-1]]


def strings_of(bounds: Array, data: Any) -> Cells:
    offsets = pa.py_buffer(bounds.astype(np.int32, copy=False))
    return pa.StringArray.from_buffers(len(bounds) - 1, offsets, pa.py_buffer(data))


def owned(data: bytes) -> Any:
    """A copy, since pyarrow's threads abort the process if they free Python's memory at exit."""
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return copy


def taken(cells: Cells, places: Array) -> Cells:
    buffer = pa.py_buffer(np.ascontiguousarray(places, np.int32))
    return cells.take(pa.Array.from_buffers(pa.int32(), places.size, [None, buffer]))


def matching(cells: Cells, pattern: str, any_case: bool = True) -> Array:
    """Whether the pattern matches each cell as a whole."""
    found = pc.match_substring_regex(cells, f"(?s)^(?:{pattern})$", ignore_case=any_case)
    return values_of(found.cast(pa.uint8()), "?")
