"""Sources that are arrays in Python, and not files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.data.column import Array, Column, Varying, objects
from npylens.data.entry import Medium
from npylens.data.held import HeldMap, HeldRows, held
from npylens.formats.found import Found
from npylens.opening.source import Source
from npylens.storage.files import File, valid_text

_ARRAY = Medium("array in memory")
_MAP = Medium("memory map")
_MARK = "<Python "


@dataclass(frozen=True)
class ArraySource(Source):
    column: Column = field(kw_only=True, compare=False)

    @staticmethod
    def of(name: str, given: Any) -> "ArraySource":
        return ArraySource(f"the array {name}", name, column=_column_of(name, given))

    @property
    def files(self) -> list[File]:
        return [self.column.file] if isinstance(self.column, HeldMap) else []

    def found(self) -> Found:
        column, name = self.column, valid_text(self.name)
        if isinstance(column, HeldMap):
            return Found(column, _MAP, column.file.path, column.nbytes, name=name)
        return Found(column, _ARRAY, self.path, 0, name=name)


def stand_in(digest: str) -> Source:
    """What a recipe records for a Dataset that cannot be opened again from paths."""
    return Source(f"{_MARK}{digest}>")


def is_stand_in(source: Source) -> bool:
    return source.path.startswith(_MARK) and source.path.endswith(">")


def require_paths(sources: Sequence[Source]) -> None:
    if any(map(is_stand_in, sources)):
        raise NpylensError(
            "This job's source was a Dataset in Python, which cannot be opened again from here. "
            "To resume the job, run the same Python again. Its output can be verified by its "
            "checksums, but not by its values."
        )


def _column_of(name: str, given: Any) -> Column:
    if isinstance(given, Column):
        raise NpylensError(
            f"{name} is a column of an open Dataset, and would have to be loaded whole. Name its "
            "file beside the other sources, or load it with [:]."
        )
    if hasattr(given, "chunks"):
        raise NpylensError(
            f"{name} is stored in blocks, and would have to be loaded whole. Name its file, as in "
            "data.h5::images, or load it with np.asarray."
        )
    if np.ma.is_masked(given):
        raise NpylensError(f"{name} has masked values. Say what they are, as with .filled(np.nan).")
    if isinstance(given, list | tuple):
        return _of_objects(name, objects(given))
    values = given if isinstance(given, np.ndarray) else np.asarray(given)
    if not values.ndim:
        raise TypeError(
            f"A source is a path or an array with rows, but {name} is {type(given).__name__}."
        )
    return _of_objects(name, values) if values.dtype.kind in "OT" else held(values)


def _of_objects(name: str, items: Array) -> Column:
    """numpy would turn a mixture into text without a word, and refuses rows that vary."""
    if items.dtype.kind == "T" or not len(items):
        return held(np.array(items.tolist()))
    kinds = set(map(type, items.flat))
    if any(all(issubclass(kind, text) for kind in kinds) for text in (str, bytes)):
        return held(np.array(items.tolist()))
    numbers = int | float | complex | np.number | np.bool_
    if all(issubclass(kind, numbers) for kind in kinds):
        values = np.array(items.tolist())
        if not values.dtype.hasobject:
            return held(values)
    elif items.ndim == 1 and (rows := _rows_of_numbers(items)):
        return rows
    raise NpylensError(
        f"{name} holds {', '.join(sorted(kind.__name__ for kind in kinds))}. A column is all "
        "numbers, all text, or all arrays of numbers with as many axes. Fill in what is missing, "
        "and open a DataFrame as dict(frame)."
    )


def _rows_of_numbers(items: Array) -> Column | None:
    try:
        rows = [np.asarray(item) for item in items]
    except ValueError:
        return None
    if len({row.ndim for row in rows}) > 1 or any(row.dtype.kind not in "biufc" for row in rows):
        return None
    if len({row.shape for row in rows}) == 1:
        return held(np.stack(rows))
    # An empty list is float64 to numpy, whatever the others hold.
    dtype = np.result_type(*({row.dtype for row in rows if row.size} or {rows[0].dtype}))
    column = HeldRows(objects(rows))
    column.varying = Varying.of(np.array([row.shape for row in rows]), dtype.newbyteorder("="))
    return column
