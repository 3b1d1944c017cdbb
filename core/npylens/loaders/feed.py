"""The columns that a model takes, and the form in which it takes them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.wording import listed, shape_text
from npylens.data.column import Array, Column, Rows, row_count
from npylens.data.dataset import Dataset
from npylens.data.entry import Storage
from npylens.data.tensors import require_arrays, require_tensorflow_dtype, with_fields_as_columns
from npylens.data.varying import padded_to_longest
from npylens.storage.files import MOST_OPEN_FILES, mapped, release_files

Names = str | Sequence[str] | Mapping[str, str]
"""One column, a tuple of columns, or a dict of a model's names and their columns."""
Transform = Callable[..., Any]

_SMALL_ROW_BYTES, _SMALL_FILE_BYTES = 32 << 10, 4 << 10
_ALIGNMENT = 64


@dataclass(frozen=True)
class Feed:
    """Of one split."""

    columns: Mapping[str, Column]
    form: Any
    """What is given out, with a column's name in the place of its values."""
    transform: Transform | None
    mostly_opens_files: bool
    """Its rows lie in more files than stay open, and take little work once those are."""

    @staticmethod
    def of(
        data: Dataset,
        x: Names | None,
        y: Names | None,
        weight: str | None,
        split: str | None,
        transform: Transform | None,
    ) -> "Feed":
        if not isinstance(data, Dataset):
            raise TypeError("A loader takes a Dataset. Make one with npylens.open.")
        if weight is not None and (x is None or y is None):
            raise NpylensError("A weight comes third, after x and y. Name both of those too.")
        parts = tuple(_form_of(names) for names in (x, y, weight) if names is not None)
        named = tuple(dict.fromkeys(_names_in(parts)))
        data = _one_split(data, named, split)
        data.require_paired()
        columns = {name: data[name] for name in named or data}
        for name in columns:
            require_arrays(name, data.entry(name))
        if weight is not None:
            _require_weights(weight, columns[weight])
        form = parts[0] if len(parts) == 1 else parts or {name: name for name in columns}
        if transform and isinstance(form, tuple) and _takes_several(transform):
            transform = partial(_spread, transform)
        storages = [data.entry(name).storage for name in columns]
        many = [each for each in storages if each.shards > MOST_OPEN_FILES]
        small = sum(column.row_bytes for column in columns.values()) < _SMALL_ROW_BYTES
        return Feed(columns, form, transform, small and bool(many) and all(map(_is_light, many)))

    def __del__(self) -> None:
        release_files()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def require_tensors(self) -> None:
        for name, column in self.columns.items():
            require_tensorflow_dtype(name, column)

    def read(self, rows: Rows, aligned: bool = False) -> list[Array]:
        with mapped():
            return [
                _read_aligned(column, rows) if aligned else column.read(rows)
                for column in self.columns.values()
            ]

    def padded(self, chunks: Sequence[Array]) -> list[Array]:
        """Rows that vary are padded with zeros to the longest among them."""
        pairs = zip(self.columns.values(), chunks, strict=True)
        return [padded_to_longest(v, c.varying) if c.varying else v for c, v in pairs]

    def arranged(self, values: Sequence[Any]) -> Any:
        """One value for each column, in the form that was asked for."""
        return _filled(self.form, dict(zip(self.columns, values, strict=True)))

    def given(self, values: Sequence[Any]) -> Any:
        """Arranged, and then transformed."""
        arranged = self.arranged(values)
        return self.transform(arranged) if self.transform else arranged


def _read_aligned(column: Column, rows: Rows) -> Array:
    """TensorFlow takes an array without a copy only if it begins at such an address."""
    if column.dtype.kind not in "biufc":
        return column.read(rows)
    size = row_count(rows) * column.row_bytes
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    out = memory[start : start + size].view(column.dtype)
    out = out.reshape(row_count(rows), *column.sample_shape)
    column.read_into(rows, out)
    return out


def _is_light(storage: Storage) -> bool:
    tiny = storage.medium.file_a_row and storage.size < _SMALL_FILE_BYTES * storage.shards
    return storage.medium.mappable or tiny


def _form_of(names: Names) -> Any:
    if isinstance(names, str):
        return names
    if not isinstance(names, Mapping | list | tuple):
        raise TypeError(f"Name columns by a string, a list or a dict, not {type(names).__name__}.")
    if not names:
        raise NpylensError("A loader was given an empty list of columns. Name at least one.")
    if isinstance(names, Mapping):
        return {key: _form_of(name) for key, name in names.items()}
    return tuple(map(_form_of, names))


def _names_in(form: Any) -> list[str]:
    if isinstance(form, str):
        return [form]
    parts = form.values() if isinstance(form, dict) else form
    return [name for part in parts for name in _names_in(part)]


def _filled(form: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(form, str):
        return values[form]
    if isinstance(form, dict):
        return {key: _filled(part, values) for key, part in form.items()}
    return tuple([_filled(part, values) for part in form])


def _require_weights(name: str, column: Column) -> None:
    if column.value_dtype.kind not in "biuf":
        raise NpylensError(
            f"{name} holds {shape_text(column.row_shape)} {column.value_dtype}, so it cannot "
            "weigh the rows. Name a column of numbers."
        )


def _takes_several(transform: Transform) -> bool:
    """As `augment(x, y)` does, which is how functions for tf.data are usually written."""
    try:
        inspect.signature(transform).bind(None)
    except TypeError:
        return True
    except ValueError:  # A built-in may have no signature.
        pass
    return False


def _spread(transform: Transform, batch: tuple[Any, ...]) -> Any:
    return transform(*batch)


def _one_split(data: Dataset, named: tuple[str, ...], split: str | None) -> Dataset:
    loose = data.members and any(n in data.entries and not data.entry(n).joined_name for n in named)
    if (data.members or data.split_rows) and not loose:
        split = _split_meant(data, named, split)
        lacking = [name for name in named if name in data and split in data.entry(name).absent]
        if lacking:
            raise NpylensError(
                f"The split {split} has no {lacking[0]}. Name only the columns that it has."
            )
        data, split = data.split(split), None
    data = with_fields_as_columns(data)
    saved = data.source_splits()
    bare = any(name not in data for name in named) if named else split is not None
    if bare and len(saved) > 1:
        data, split = data.source_split(split or training_split(saved)), None
    data = data.select(named) if named else data
    return data if split is None else data.split(split)


def _split_meant(data: Dataset, named: tuple[str, ...], split: str | None) -> str:
    """A flat name, such as X_test, says which split it is of."""
    implied = {data.split_named_by(name) for name in named} - {""}
    # On its own, a split's column has always been fed as "train".
    asked = set() if split is None or (implied and split == "train") else {split}
    if len(meant := implied | asked) > 1:
        joined = [data.joined_name(name) for name in named]
        raise NpylensError(
            f"{listed(named)} would take rows from different splits ({listed(sorted(meant))}). "
            f"Name {listed(joined)}, and one split."
        )
    return meant.pop() if meant else training_split(data.members or data.splits)
