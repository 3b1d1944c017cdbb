"""Joins columns side by side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Rows, row_count
from npylens.data.dataset import Dataset
from npylens.data.dtypes import lossless_dtype
from npylens.data.entry import Entry
from npylens.data.roles import Role
from npylens.data.tensors import require_one_size
from npylens.steps.checked import Unfit, with_values
from npylens.steps.rename import require_name
from npylens.steps.spelling import quoted_list
from npylens.steps.step import Context, Stage, Step

_MOST_HEADINGS = 1024


@dataclass(frozen=True)
class Combine(Step):
    """Replaces the columns `parts` by one vector, `column`, in a dtype that holds them all.

    With a Window, each row of a window is such a vector, and a part that is a target also stays.
    """

    column: str
    parts: Sequence[str]

    recipe_name = "combine"
    stage = Stage.VALUES
    precedes_windows = True

    @property
    def made_from(self) -> Mapping[str, Sequence[str]]:
        return {self.column: self.parts}

    def renamed(self, new_name: Callable[[str], str]) -> Step:
        return replace(self, parts=tuple(map(new_name, self.parts)))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        self._require_possible(data)
        entries = [data.entry(name) for name in self.parts]
        absent = tuple(s for s in data.splits if any(s in entry.absent for entry in entries))
        if len(absent) == len(data.splits):
            raise NpylensError(f"No split has all of {listed(self.parts)}. Combine fewer.")
        if absent:
            data = data.noting(
                f"{self.column} is left out of {listed(absent)}, for lack of a part."
            )
        lead = max(entries, key=lambda entry: entry.storage.shards)
        medium = replace(lead.storage.medium, mappable=False, resizes=False)
        combined = Entry(
            self._column(data, lead.column),
            Role("vector"),
            replace(lead.storage, medium=medium),
            checks=tuple(check for entry in entries for check in entry.checks),
            absent=absent,
            headings=_headings(self.parts, entries),
        )
        targets = set(self.parts) & set(context.targets)
        spared = targets if targets != set(self.parts) else set()
        kept: dict[str, Entry] = {}
        for name, entry in data.entries.items():
            if name in self.parts:
                kept[self.column] = combined
            if name not in self.parts or name in spared - {self.column}:
                kept[name] = entry
        return replace(data, entries=kept)

    def _require_possible(self, data: Dataset) -> None:
        require_name(self.column)
        if not self.parts:
            raise NpylensError(f"Nothing is combined into {self.column}. Name its parts.")
        if self.column in data and self.column not in self.parts:
            raise NpylensError(f"There is a column {self.column} already. Choose another name.")
        for name in self.parts:
            require_one_size(
                name, data.entry(name), "be combined until a conversion has padded them"
            )
            if data[name].dtype.kind not in "biuf":
                raise NpylensError(
                    f"Cannot combine {name}: it holds {data[name].dtype}, not real numbers. Leave "
                    "it out, or convert once with " + Remedy("encode", name) + " and combine then."
                )

    def _column(self, data: Dataset, lead: Column) -> Column:
        columns = [data[name] for name in self.parts]
        dtype = lossless_dtype({column.dtype for column in columns})
        if dtype is None:
            dtype = np.dtype(np.float64)
            columns = [
                with_values(data, name, _exact_floats, dtype)
                if column.dtype.kind in "iu"
                else column
                for name, column in zip(self.parts, columns, strict=True)
            ]
        return _SideBySide(columns, dtype, lead)

    def arguments(self) -> list[str]:
        return [f"--combine={self.column}={quoted_list(self.parts)}"]


def _headings(names: Sequence[str], entries: Sequence[Entry]) -> tuple[str, ...]:
    if sum(entry.column.row_values for entry in entries) > _MOST_HEADINGS:
        return ()
    headings: list[str] = []
    for name, entry in zip(names, entries, strict=True):
        count = entry.column.row_values
        if len(entry.headings) == count:
            headings += entry.headings
        else:
            headings += [name] if count == 1 else [f"{name}_{place}" for place in range(count)]
    return tuple(headings)


def _exact_floats(whole: Array) -> Array:
    if (unfit := (whole > 2**53) | (whole < -(2**53))).any():
        raise Unfit(whole, unfit, "which float64 would round. Leave that column out of the vector.")
    return whole.astype(np.float64)


class _SideBySide(Column):
    def __init__(self, parts: Sequence[Column], dtype: np.dtype[Any], lead: Column) -> None:
        """`lead` is the part that says in which file a row lies."""
        self.parts, self.lead = parts, lead
        self.shape, self.dtype = (len(lead), sum(part.row_values for part in parts)), dtype

    def read(self, rows: Rows) -> Array:
        out, start = np.empty((row_count(rows), self.shape[1]), self.dtype), 0
        for part in self.parts:
            stop = start + part.row_values
            out[:, start:stop] = part.read(rows).reshape(len(out), part.row_values)
            start = stop
        return out

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.lead.locate(row)

    @property
    def chunk_rows(self) -> int:
        return min(super().chunk_rows, *(part.chunk_rows for part in self.parts))

    @property
    def working_bytes(self) -> int:
        return max(part.working_bytes for part in self.parts) + self.row_bytes
