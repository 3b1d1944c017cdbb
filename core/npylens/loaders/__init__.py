"""Feeds training straight from a dataset, with no converted copy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Rows
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_arrays, require_tensorflow_dtype, with_fields_as_columns
from npylens.data.varying import padded_to_longest
from npylens.storage.files import mapped


@dataclass(frozen=True)
class Feed:
    """The columns of one split that a model takes."""

    columns: Mapping[str, Column]
    named: tuple[str, ...]
    """x and y, as far as they are given."""

    @staticmethod
    def of(data: Dataset, x: str | None, y: str | None, split: str | None) -> "Feed":
        named = tuple(name for name in (x, y) if name is not None)
        data = _one_split(data, named, split)
        data.require_paired()
        columns = {name: data[name] for name in named or data}
        for name, column in columns.items():
            require_arrays(name, data.entry(name))
            require_tensorflow_dtype(name, column)
        return Feed(columns, named)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def read(self, rows: Rows) -> list[Array]:
        with mapped():
            return [column.read(rows) for column in self.columns.values()]

    def batch(self, rows: Rows) -> list[Array]:
        """Rows that vary are padded with zeros to the longest of the batch."""
        chunks = zip(self.columns.values(), self.read(rows), strict=True)
        return [padded_to_longest(v, c.varying) if c.varying else v for c, v in chunks]

    def arranged(self, values: list[Any]) -> Any:
        """One value a column, as a dict, as an (x, y) pair, or alone."""
        by_name = dict(zip(self.columns, values, strict=True))
        if len(self.named) == 1:
            return values[0]
        return tuple(by_name[name] for name in self.named) or by_name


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
