"""Steps that say which rows belong together, for a split, a fold or windows to respect."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.classes import labels_of
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.row_index import BLOCK_ROWS
from npylens.data.varying import form_text
from npylens.steps.file_runs import file_runs
from npylens.steps.step import Context, Stage, Step


class Grouping(Step):
    """It changes nothing itself. Later steps find it among the steps of their dataset."""

    stage = Stage.GROUPS

    @abstractmethod
    def labels(self, data: Dataset, split: str, progress: Progress) -> Column | None:
        """A value for each row of a split, equal within a group. None if it cannot be known."""


@dataclass(frozen=True)
class Group(Grouping):
    """Rows with one value of `column` go to one split or fold, and no window holds two values."""

    column: str

    recipe_name = "group"

    def consulted(self, data: Dataset) -> Sequence[str]:
        return (self.column,)

    def apply(self, data: Dataset, context: Context) -> Dataset:
        having = [split for split in data.splits if split not in data.entry(self.column).absent]
        labels = [self._values(data.split(split)) for split in having]
        if len(labels) < 2:
            return data
        values = [distinct(each, context.work.progress) for each in labels]
        for split, own in zip(having[1:], values[1:], strict=True):
            if shared := len(np.intersect1d(values[0], own, assume_unique=True)):
                data = data.noting(
                    f"The splits {having[0]} and {split} share {counted(shared, 'group')} of "
                    f"{self.column} already. Those rows stay where they are."
                )
        return data

    def labels(self, data: Dataset, split: str, progress: Progress) -> Column | None:
        if split in data.entry(self.column).absent:
            return None
        return self._values(data.split(split))

    def _values(self, data: Dataset) -> Column:
        column = data[self.column]
        if column.dtype.kind in "mM" and not column.sample_shape:
            return column
        if column.varying or (
            column.row_values != 1 and data.entry(self.column).role.kind != "class"
        ):
            raise NpylensError(
                f"Cannot group by {self.column}: it is {form_text(column)}. Name a column with one "
                "value a row, such as an id."
            )
        return labels_of(self.column, column)

    def arguments(self) -> list[str]:
        return [f"--group={self.column}"]


@dataclass(frozen=True)
class GroupByFile(Grouping):
    """The rows of one file go to one split or fold, and no window holds rows of two files."""

    recipe_name = "group_by_file"
    repeatable = False

    def apply(self, data: Dataset, context: Context) -> Dataset:
        return data

    def labels(self, data: Dataset, split: str, progress: Progress) -> Column | None:
        if (runs := file_runs(data.split(split), progress)) is None:
            raise NpylensError(
                "These rows lie in no files. Group them by a column, with " + Remedy("group") + "."
            )
        return runs

    def arguments(self) -> list[str]:
        return ["--group-by-file"]


def groupings_of(data: Dataset) -> list[Grouping]:
    return cast(list[Grouping], [step for step in data.steps if step.stage == Stage.GROUPS])


def _blocks(labels: Column) -> list[slice]:
    return list(chunks(range(len(labels)), min(labels.chunk_rows, BLOCK_ROWS)))


def distinct(labels: Column, progress: Progress) -> Array:
    """In order. Unlike classes, groups may be millions, so they never become Python objects."""
    values, filled = np.empty(min(len(labels), 2 * BLOCK_ROWS), labels.dtype), 0
    progress.begin("Finding the groups", len(labels), "rows")
    for rows in _blocks(labels):
        some = _once_each(labels.read(rows))
        if filled + len(some) > len(values):
            filled = len(_once_each(values[:filled]))
            room = min(2 * (filled + len(some)), len(labels))
            values.resize(max(room, len(values)), refcheck=False)
        values[filled : filled + len(some)] = some
        filled += len(some)
        progress.advance(rows.stop - rows.start)
    return _once_each(values[:filled])


def _once_each(values: Array) -> Array:
    """Moves them to the front, in place, where `np.unique` would hold several copies."""
    values.sort()
    filled = min(len(values), 1)
    for block in chunks(range(1, len(values)), BLOCK_ROWS):
        new = values[block][differ(values[block], values[block.start - 1 : block.stop - 1])]
        values[filled : filled + len(new)] = new
        filled += len(new)
    return values[:filled]


def differ(one: Array, other: Array) -> Array:
    """All rows without a value are one group."""
    return np.asarray((one != other) & ((one == one) | (other == other)))


def group_codes(data: Dataset, split: str, progress: Progress) -> tuple[int, Array]:
    """How many groups a split has, and each row's. Groups that share a row count as one."""
    found = []
    for step in groupings_of(data):
        if (labels := step.labels(data, split, progress)) is None:
            raise NpylensError(f"The split {split} has no {step.subject}. Group by another column.")
        values = distinct(labels, progress)
        codes = np.empty(len(labels), np.min_scalar_type(len(values)))
        for rows in _blocks(labels):
            codes[rows] = np.searchsorted(values, labels.read(rows))
            progress.check()
        found.append((len(values), codes))
        del values
        if len(found) == 2:
            found = [_linked(*found[0], *found[1])]
    return found[0]


def _linked(count: int, codes: Array, other_count: int, others: Array) -> tuple[int, Array]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    blocks, links = list(chunks(range(len(codes)), BLOCK_ROWS)), np.empty(0, np.int64)
    for rows in blocks:
        links = _once_each(np.append(links, codes[rows] * np.int64(other_count) + others[rows]))
    ends, nodes = np.divmod(links, other_count), count + other_count
    graph = coo_array((np.ones(len(links), bool), (ends[0], ends[1] + count)), (nodes, nodes))
    wholes, whole_of = connected_components(graph, directed=False)
    for rows in blocks:
        codes[rows] = whole_of[codes[rows]]
    return wholes, codes
