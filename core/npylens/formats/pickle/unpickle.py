"""The separate process that turns a trusted pickle into plain arrays.

Arguments: the npz member or nothing, and the cache entry to write. The File, which may lie in an
archive, comes pickled on standard input.
"""

import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from npylens.base.wording import listed, shape_text
from npylens.data.column import Array, bytes_of
from npylens.data.dtypes import lossless_dtype
from npylens.storage.cache import Contents, Slot, finish_entry
from npylens.storage.files import File
from npylens.storage.stream import stream_of

# A longer row is a list of values, not a tuple such as (image, label).
_MOST_FIELDS = 16

SHAPES_ENDING = "\0shapes"
"""Marks the slot that gives the shapes of the rows in the slot before it."""


class Ragged(NamedTuple):
    values: Array
    shapes: Array


Parts = Iterator[tuple[tuple[str, ...], Array | Ragged | str]]
"""The names that lead to each array, and the array or the reason why there is none."""


def _is_list(value: Any) -> bool:
    objects = isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0
    return objects or isinstance(value, list | tuple)


def _parts(value: Any, path: tuple[str, ...]) -> Parts:
    if isinstance(value, np.ndarray) and value.dtype == object and not value.ndim:
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        for key, item in value.items():
            yield from _parts(item, (*path, key.decode() if isinstance(key, bytes) else str(key)))
    elif _is_list(value):
        yield from _list_parts(value, path)
    elif (array := np.asarray(value)).dtype != object:
        yield path, array
    elif array.ndim:
        yield from _list_parts(list(array), path)
    else:
        yield path, f"is a {type(value).__name__}, not an array. Save numbers or text instead."


def _list_parts(rows: Sequence[Any], path: tuple[str, ...]) -> Parts:
    if not len(rows):
        yield path, "is empty. Save it again with its rows."
    elif isinstance(rows, tuple) and len(rows) <= _MOST_FIELDS and not np.isscalar(rows[0]):
        yield from _parts(dict(enumerate(rows)), path)
    elif all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
        yield from _parts({key: [row[key] for row in rows] for key in rows[0]}, path)
    elif _are_records(rows):
        yield from _parts(dict(enumerate(map(list, zip(*rows, strict=True)))), path)
    elif not isinstance(stacked := _stacked(rows), np.ndarray) and _are_whole_arrays(rows):
        yield from _parts(dict(enumerate(rows)), path)
    else:
        yield path, stacked


def _are_records(rows: Sequence[Any]) -> bool:
    """Whether each row holds a few different things, such as an image and its label."""
    if not all(_is_list(row) and len(row) == len(rows[0]) for row in rows):
        return False
    mixed = len({isinstance(item, str | bytes) for item in rows[0]}) > 1
    plain = all(map(np.isscalar, rows[0])) or _is_grid(rows[0])
    return mixed or (len(rows[0]) <= _MOST_FIELDS and not plain)


def _is_grid(row: Sequence[Any]) -> bool:
    """Whether it is one sample, written as nested lists."""
    nested = isinstance(row, list) and all(isinstance(line, list) for line in row)
    return nested and len({len(line) for line in row}) == 1


def _are_whole_arrays(rows: Sequence[Any]) -> bool:
    """Whether it is a list such as [X, y], rather than rows of unequal length."""
    arrays = len(rows) <= _MOST_FIELDS and all(isinstance(row, np.ndarray) for row in rows)
    return arrays and len({(row.shape[1:], row.dtype) for row in rows}) > 1


def _stacked(rows: Sequence[Any]) -> Array | Ragged | str:
    try:
        arrays = [np.asarray(row.tolist() if _is_objects(row) else row) for row in rows]
    except ValueError:
        return "has rows whose parts differ in length. Pad them to one shape."
    shapes = sorted({array.shape for array in arrays})
    numbers = all(array.dtype.kind in "biufc" for array in arrays)
    if len(shapes) > 1 and not (numbers and len(set(map(len, shapes))) == 1):
        sizes = listed([shape_text(shape) for shape in shapes], 4)
        return f"has rows of different shapes ({sizes}). Pad or resize them to one shape."
    dtypes = {array.dtype for array in arrays if array.size} or {arrays[0].dtype}
    dtype = lossless_dtype(dtypes)
    if dtypes == {np.dtype(np.int64), np.dtype(np.float64)}:
        exact = all((abs(array) <= 2**53).all() for array in arrays if array.dtype.kind == "i")
        dtype = np.dtype(np.float64) if exact else None
    if dtype is None or dtype.hasobject:
        kinds = listed(sorted({type(row).__name__ for row in rows} | set(map(str, dtypes))))
        return f"mixes values that no one dtype holds ({kinds}). Save them with one dtype."
    if len(shapes) > 1:
        values = np.concatenate([array.astype(dtype).reshape(-1) for array in arrays])
        return Ragged(values, np.array([array.shape for array in arrays], np.int64))
    return np.array(arrays, dtype)


def _is_objects(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _written(stream: BinaryIO, name: str, array: Array) -> Slot:
    values = np.ascontiguousarray(array)
    offset = stream.seek(-(-stream.tell() // 64) * 64)
    stream.write(bytes_of(values))
    return Slot(name, offset, values.nbytes, values.shape, values.dtype.str, not array.ndim)


def main(file: File, member: str, entry: str) -> None:
    loaded = np.load(stream_of(file, 1 << 20), allow_pickle=True, encoding="latin1")
    slots = []
    with open(entry, "wb") as stream:
        for names, array in _parts(loaded[member] if member else loaded, ()):
            name = "_".join(names)
            if isinstance(array, str):
                slots.append(Slot(name, note=array))
            elif isinstance(array, Ragged):
                slots.append(_written(stream, name, array.values))
                slots.append(_written(stream, name + SHAPES_ENDING, array.shapes))
            else:
                slots.append(_written(stream, name, array))
        finish_entry(stream, Contents(slots))


if __name__ == "__main__":
    main(pickle.load(sys.stdin.buffer), *sys.argv[1:])
