"""What a column must be like to become tensors."""

from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.data.column import Column, field_of
from npylens.data.dataset import Dataset
from npylens.data.guess import guess_role


def require_tensorflow_dtype(name: str, column: Column) -> None:
    dtype = column.dtype
    widest = {"f": 8, "c": 16}.get(dtype.kind, dtype.itemsize)
    if dtype.kind in "biufcSU" and dtype.itemsize <= widest:
        return
    cast = {"f": "float64", "c": "complex128", "m": "int64", "M": "int64"}.get(dtype.kind)
    raise NpylensError(
        f"TensorFlow has no {dtype}, which {name} holds. "
        + (
            "Cast it with " + Remedy("dtype", cast, name) + "."
            if cast
            else "Leave it out with " + Remedy("columns") + "."
        )
    )


def with_fields_as_columns(data: Dataset) -> Dataset:
    """Tensors have no fields, so each field of a structured array becomes a column."""
    entries = {}
    for name, entry in data.entries.items():
        whole = entry.column
        if not whole.dtype.names:
            entries[name] = entry
        for field in whole.dtype.names or ():
            column = field_of(whole, field)
            key = f"{name}.{field}" if field in data or field in entries else field
            entries[key] = replace(entry, column=column, role=guess_role(key, column))
    flat = replace(data, entries=entries)
    return with_fields_as_columns(flat) if any(flat[n].dtype.names for n in flat) else flat
