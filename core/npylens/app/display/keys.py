"""Keys: the single values of a row that rows can be found by, sorted by and plotted by."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from npylens.app.display.cells import Part, parts_of
from npylens.data.classes import labels_of
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped

_WIDEST_LISTED_ROW = 256
_KINDS = "biufSUM"


def keys_of(dataset: Dataset) -> dict[str, Column]:
    """Those worth listing: labels, fields, and the values of short rows."""
    keys: dict[str, Column] = {}
    for name, entry in dataset.entries.items():
        if entry.role.kind == "class":
            keys[name] = labels_of(name, entry.column)
        elif not entry.role.pictorial:
            for part in parts_of(name, entry.column):
                if part.column.dtype.kind in _KINDS and part.width <= _WIDEST_LISTED_ROW:
                    for index in range(part.width):
                        keys.setdefault(part.heading(index), _key(part, index))
    return keys


def key_under(heading: str, parts: Sequence[Part]) -> Column | None:
    """The values under any heading of the table. None if they have no order."""
    title, _, place = heading.removesuffix("]").rpartition("[:, ")
    for part in parts:
        if part.column.dtype.kind not in _KINDS:
            continue
        if part.width == 1 and part.title == heading:
            return _key(part, 0)
        if part.width > 1 and part.title == title:
            indices = tuple(map(int, place.split(",")))
            return _key(part, int(np.ravel_multi_index(indices, part.column.sample_shape)))
    return None


def _key(part: Part, index: int) -> Column:
    value = Mapped(part.column, partial(_value, index), (), part.column.dtype)
    return labels_of(part.title, value) if value.dtype.kind == "S" else value


def _value(index: int, rows: Array) -> Array:
    return rows.reshape(len(rows), math.prod(rows.shape[1:]))[:, index]
