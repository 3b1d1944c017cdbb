"""Which rows are listed and in what order, and the steps that write just those."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from npylens.app.display.filters import Filter
from npylens.app.display.scene import Scene
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Counting, Indices, InMemory
from npylens.steps.rows import LeaveOut
from npylens.steps.step import Step
from npylens.steps.where import Comparison, Where

MOST_SORTED_ROWS = 50_000_000
MOST_NAMED_ROWS = 2_000_000
_BLOCK_ROWS = 1 << 24


@dataclass(frozen=True)
class Query:
    filters: tuple[Filter, ...] = ()
    """A row must pass them all."""
    sort: str | None = None
    descending: bool = False

    @property
    def key(self) -> str | None:
        """The value that captions show first."""
        return self.sort or next((each.key for each in reversed(self.filters) if each.key), None)

    def adding(self, added: Filter) -> "Query":
        kept = (each for each in self.filters if not added.replaces(each))
        return replace(self, filters=(*kept, added))

    def without(self, removed: Filter) -> "Query":
        return replace(self, filters=tuple(each for each in self.filters if each is not removed))

    def sorted_next(self, key: str) -> "Query":
        """What a click on a heading gives: rising, then falling, then the source's order."""
        if self.sort != key:
            return replace(self, sort=key, descending=False)
        return replace(self, sort=None if self.descending else key, descending=not self.descending)


def find_rows(
    scene: Scene, query: Query, among: Indices | None, progress: Progress
) -> Indices | None:
    """The rows to show, in order; None for all of them as they lie."""
    rows = among
    for wanted in query.filters:
        rows = _filtered(scene, wanted, rows, progress)
    if query.sort is None:
        return rows
    key = scene.key(query.sort)
    count = len(key) if rows is None else len(rows)
    if count > MOST_SORTED_ROWS:
        raise NpylensError(
            f"{count:,} rows are too many to sort here; the limit is {MOST_SORTED_ROWS:,}. "
            "Filter them first."
        )
    progress.begin("Sorting", count, "rows")
    values = np.empty(count, key.dtype)
    for part in chunks(range(count), key.chunk_rows):
        values[part] = key.read(part if rows is None else rows[part])
        progress.advance(part.stop - part.start)
    order = _descending(values) if query.descending else np.argsort(values, kind="stable")
    return order if rows is None else rows[order]


def steps_for(scene: Scene, query: Query, listed: Indices, progress: Progress) -> list[Step]:
    """Steps that keep exactly the listed rows of the shown split.

    They are comparisons if those give the same rows, and otherwise name each row to leave out.
    """
    wanted, data = np.unique(listed), scene.dataset
    if len(wanted) == len(data):
        return []
    texts = [text for each in query.filters for text in each.conditions(scene) or ()]
    # The step knows no value of a longer row, and no class that a model's scores stand for.
    with suppress(NpylensError):
        kept = np.ones(len(data), bool)
        for text in texts:
            kept &= Comparison.parse(text, data).marks(data, progress)
        if kept.sum() == len(wanted) and kept[wanted].all():
            return [Where(text) for text in texts]
    if len(data) - len(wanted) > MOST_NAMED_ROWS:
        raise NpylensError(
            f"This filter is no comparison of whole columns, so an export has to name each of the "
            f"{len(data) - len(wanted):,} other rows, and the limit is {MOST_NAMED_ROWS:,}. "
            "Filter by a column of single values."
        )
    return [LeaveOut(tuple(np.setdiff1d(np.arange(len(data)), wanted, True).tolist()))]


def _filtered(scene: Scene, wanted: Filter, among: Indices | None, progress: Progress) -> Indices:
    found = [np.zeros(0, np.int64)]
    for part in chunks(range(len(scene.dataset) if among is None else len(among)), _BLOCK_ROWS):
        numbers = range(part.start, part.stop)
        rows: Column = Counting(numbers) if among is None else InMemory(among[part])
        found.append(rows.read(np.flatnonzero(wanted.marks(scene, rows, progress))))
    return np.concatenate(found)


def _descending(values: Array) -> Indices:
    """Equal values keep their order, and NaN stays last."""
    order = len(values) - 1 - np.argsort(values[::-1], kind="stable")[::-1]
    return np.roll(order, -int(np.count_nonzero(values != values)))
