"""What a column must be like to become tensors."""

import os
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import shape_text
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.derived import field_of
from npylens.data.entry import Entry
from npylens.data.guess import guess_role

_SHAPES_COMPARED = 100_000


def require_tensorflow_dtype(name: str, column: Column) -> None:
    dtype = column.value_dtype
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
            entries[key] = replace(
                entry, column=column, role=guess_role(key, column), history=(), flat_names={}
            )
    flat = replace(data, entries=entries)
    return with_fields_as_columns(flat) if any(flat[n].dtype.names for n in flat) else flat


def require_arrays(name: str, entry: Entry) -> None:
    """Rows that are lists of text, or whole records, can only be shown."""
    if entry.column.dtype.hasobject and not entry.column.varying:
        raise NpylensError(
            f"The rows of {name} ({entry.storage.path}) differ in length, so they do not make an "
            "array. Pick the other columns with " + Remedy("columns") + "."
        )


def require_one_size(name: str, entry: Entry, action: str) -> None:
    """`action` finishes "so they cannot", as in "be cut into windows"."""
    require_arrays(name, entry)
    column = entry.column
    if not column.varying:
        return
    first = column.varying.shapes.read(slice(0, min(len(column), _SHAPES_COMPARED)))
    shapes, counts = np.unique(first, axis=0, return_counts=True)
    usual = shapes[counts.argmax()] if len(shapes) else first
    odd = np.flatnonzero((first != usual).any(axis=1))

    def size_of(shape: list[int]) -> str:
        return f"{shape[0]:,} long" if len(shape) == 1 else shape_text(shape)

    examples = [
        f"{_place(entry, row)} is {size_of(first[row].tolist())}" for row in odd[:3].tolist()
    ]
    text = f"The rows of {name} ({entry.storage.path}) differ in size, so they cannot {action}"
    if examples:
        text += f": one is {size_of(usual.tolist())}, but {', '.join(examples)}"
        text += " and so on" if len(odd) > len(examples) else ""
    pad = Remedy("pad", column.largest_shape, name)
    files = entry.storage.medium.resizes
    if not (files or entry.role.pictorial) or not len(first):
        raise NpylensError(f"{text}. Give all one size with " + pad + ".")
    size = tuple(int(usual[entry.role.layout.find(axis)]) for axis in "hw")
    resize = Remedy("resize", size if entry.role.pictorial else None)
    way_out = "Give all one size with " + resize + " or " + pad
    if files and 2 * len(odd) <= len(first):
        way_out += ", or leave the odd ones out with " + Remedy("skip_bad")
    raise NpylensError(f"{text}. " + way_out + ".", "resize" if files else "pad")


def _place(entry: Entry, row: int) -> str:
    place = entry.column.locate(row)
    own_file = place and entry.storage.shards > 1 and not place[1]
    return os.path.basename(place[0]) if place and own_file else f"row {row:,}"
