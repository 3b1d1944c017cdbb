"""Feeds training straight from a dataset, with no converted copy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npylens.base.file_names import training_split
from npylens.data.column import Array, Column, Rows
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_tensorflow_dtype, with_fields_as_columns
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
        data = with_fields_as_columns(data)
        saved = data.source_splits()
        bare = any(name not in data for name in named) if named else split is not None
        if bare and len(saved) > 1:
            data, split = data.source_split(split or training_split(saved)), None
        data = data.select(named) if named else data
        data.require_paired()
        data = data.split(training_split(data.splits) if split is None else split)
        for name in data:
            require_tensorflow_dtype(name, data[name])
        return Feed({name: data[name] for name in data}, named)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def read(self, rows: Rows) -> list[Array]:
        with mapped():
            return [column.read(rows) for column in self.columns.values()]

    def arranged(self, values: list[Any]) -> Any:
        """One value a column, as a dict, as an (x, y) pair, or alone."""
        by_name = dict(zip(self.columns, values, strict=True))
        if len(self.named) == 1:
            return values[0]
        return tuple(by_name[name] for name in self.named) or by_name
