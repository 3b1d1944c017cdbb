"""How a column is stored in Parquet, and its rows as Arrow arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from npylens.base.errors import BadValue, NpylensError
from npylens.base.remedies import Remedy
from npylens.data.column import Array, Column, RowShape, bytes_of
from npylens.data.entry import Entry
from npylens.data.varying import all_values
from npylens.formats.picture.storing import StoredPictures

_PICTURE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_TIME_UNITS = ("s", "ms", "us", "ns")
# Hugging Face's ClassLabel is always of this type.
_LABEL = np.dtype(np.int64)


@dataclass(frozen=True)
class Field:
    name: str
    column: Column
    dtype: np.dtype[Any]
    """Of the values as they are written."""
    feature: dict[str, Any] | None
    """For Hugging Face, where the type does not say all."""

    @property
    def is_picture(self) -> bool:
        return isinstance(self.column, StoredPictures)

    @property
    def row_bytes(self) -> int:
        if isinstance(self.column, StoredPictures):
            return self.column.usual_bytes
        return self.column.row_values * self.dtype.itemsize

    @property
    def path(self) -> str:
        """Of its values, as Parquet's settings name them."""
        if self.is_picture:
            return f"{self.name}.bytes"
        return self.name + ".list.element" * len(self.column.row_shape)

    @property
    def repeats_values(self) -> bool:
        """A dictionary also spares small numbers the four bytes that Parquet gives each."""
        few = self.dtype.itemsize <= 2 or self.dtype.kind == "U" or bool(self.feature)
        return few and not self.is_picture

    @property
    def type(self) -> Any:
        if self.is_picture:
            return _PICTURE
        kind = _value_type(self.dtype)
        for length in reversed(self.column.row_shape):
            kind = pa.list_(kind, length or -1)
        return kind

    def array(self, rows: slice) -> Any:
        chunk = self.column.read(rows)
        if self.is_picture:
            parts = [_strings(pa.binary(), chunk.tolist()), pa.nulls(len(chunk), pa.string())]
            return pa.StructArray.from_arrays(parts, fields=list(_PICTURE))
        try:
            values = _values(all_values(chunk).astype(self.dtype, copy=False))
        except UnicodeEncodeError as error:
            raise BadValue(
                f"{self.name} holds text that is not valid Unicode, which Parquet cannot store. "
                "Leave it out with " + Remedy("columns") + "."
            ) from error
        if self.column.varying:
            shapes = np.array([row.shape for row in chunk])
        else:
            shapes = np.full((len(chunk), chunk.ndim - 1), chunk.shape[1:], np.int64)
        return _nested(values, shapes, self.column.row_shape)


def field_for(name: str, entry: Entry, files: StoredPictures | None) -> Field:
    column, dtype = entry.column, entry.column.value_dtype
    if files is not None:
        # A grey file may stand for a row of colours.
        mode = {"mode": "RGB"} if files.channels == 3 else {}
        return Field(name, files, dtype, {"_type": "Image", **mode})
    if _value_type(dtype) is None:
        cast = {"f": "float64", "m": "int64", "M": "int64"}.get(dtype.kind)
        way_out = "Leave it out with " + Remedy("columns")
        if cast:
            way_out = "Cast it with " + Remedy("dtype", cast, name)
        raise NpylensError(f"Parquet has no {dtype}, which {name} holds. " + way_out + ".")
    names = entry.class_names
    is_label = dtype.kind in "iu" and not column.row_shape
    if is_label and names and len(set(names)) == len(names):
        return Field(name, column, _LABEL, {"_type": "ClassLabel", "names": list(names)})
    return Field(name, column, dtype, None)


def _value_type(dtype: np.dtype[Any]) -> Any:
    """None if Parquet has none."""
    if dtype.kind in "SU":
        return pa.binary(dtype.itemsize) if dtype.kind == "S" else pa.string()
    if dtype.kind in "mM":
        unit, step = np.datetime_data(dtype)
        if step != 1 or not (unit in _TIME_UNITS or dtype == "M8[D]"):
            return None
    elif dtype.kind not in "biuf" or dtype.itemsize > 8:
        return None
    return pa.from_numpy_dtype(dtype)


def _values(flat: Array) -> Any:
    """Made of buffers, since `pyarrow.array` would import pandas."""
    kind = _value_type(flat.dtype)
    if flat.dtype.kind == "U":
        return _strings(kind, [text.encode() for text in flat.tolist()])
    valid = _bits(~np.isnat(flat)) if flat.dtype.kind in "mM" else None
    if flat.dtype.kind == "b":
        data = _bits(flat)
    else:
        data = pa.py_buffer(bytes_of(flat.astype(np.int32) if kind == pa.date32() else flat))
    return pa.Array.from_buffers(kind, len(flat), [valid, data])


def _bits(flags: Array) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _bounds(lengths: Array) -> Any:
    return pa.py_buffer(np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32))


def _strings(kind: Any, strings: list[bytes]) -> Any:
    bounds = _bounds(np.fromiter(map(len, strings), np.int64, len(strings)))
    return pa.Array.from_buffers(
        kind, len(strings), [None, bounds, pa.py_buffer(b"".join(strings))]
    )


def _nested(values: Any, shapes: Array, row_shape: RowShape) -> Any:
    """`values` in a list for each axis. `shapes` has a line for each row."""
    for axis, length in reversed(list(enumerate(row_shape))):
        counts = shapes[:, :axis].prod(axis=1)
        buffers = [None] if length else [None, _bounds(np.repeat(shapes[:, axis], counts))]
        kind = pa.list_(values.type, length or -1)
        values = pa.Array.from_buffers(kind, int(counts.sum()), buffers, children=[values])
    return values
