"""Filters and sorts rows by one value of each."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from npylens.app.display.cells import parts_of
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.classes import Label, labels_of
from npylens.data.column import Array, Column, Indices, Mapped
from npylens.data.dataset import Dataset

MOST_SORTED_ROWS = 50_000_000
_WIDEST_KEYED_ROW = 256


@dataclass(frozen=True)
class Filter:
    """Rows whose `key` lies from `low` to `high`, both included. None leaves that end open."""

    key: str
    low: Label | None
    high: Label | None
    title: str

    def matches(self, values: Array) -> Array:
        if self.low != self.low:
            return np.asarray(values != values)
        keep = np.ones(len(values), bool)
        # A bound is compared in the column's own precision, where 0.1 is what the table shows.
        with np.errstate(over="ignore"):
            if self.low is not None:
                keep &= values >= self.low
            if self.high is not None:
                keep &= values <= self.high
        return keep


@dataclass(frozen=True)
class Query:
    filter: Filter | None = None
    sort: str | None = None
    descending: bool = False


def keys_of(dataset: Dataset) -> dict[str, Column]:
    """The single values that rows can be found by: labels, fields and table columns."""
    keys: dict[str, Column] = {}
    for name, entry in dataset.entries.items():
        if entry.role.kind == "class":
            keys[name] = labels_of(name, entry.column)
        elif not entry.role.pictorial:
            for part in parts_of(name, entry.column):
                if part.column.dtype.kind in "biufSU" and part.width <= _WIDEST_KEYED_ROW:
                    for index in range(part.width):
                        value = Mapped(part.column, partial(_value, index), (), part.column.dtype)
                        keys.setdefault(part.heading(index), labels_of(name, value))
    return keys


def parse_bound(text: str, key: Column) -> Label | None:
    """What the user typed as one end of a range."""
    if not text.strip():
        return None
    if key.dtype.kind == "U":
        return text
    for number in (int, float):
        try:
            value: float = number(text.replace("−", "-"))
        except ValueError:
            continue
        return value if abs(value) < 1 << 64 else float(text.replace("−", "-"))
    raise NpylensError(f"{text!r} is not a number. Write it like 1200 or -0.5, with no commas.")


def find_rows(
    dataset: Dataset, query: Query, among: Indices | None, progress: Progress
) -> Indices | None:
    """The rows to show, in order; None for all of them as they lie."""
    keys, rows = keys_of(dataset), among
    if query.filter:
        rows = _filtered(keys[query.filter.key], query.filter, rows, progress)
    if query.sort is None:
        return rows
    key = keys[query.sort]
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


def _filtered(key: Column, wanted: Filter, among: Indices | None, progress: Progress) -> Indices:
    count = len(key) if among is None else len(among)
    progress.begin("Filtering", count, "rows")
    found = [np.zeros(0, np.int64)]
    for part in chunks(range(count), key.chunk_rows):
        places = np.flatnonzero(wanted.matches(key.read(part if among is None else among[part])))
        found.append(places + part.start if among is None else among[part][places])
        progress.advance(part.stop - part.start)
    return np.concatenate(found)


def _descending(values: Array) -> Indices:
    """Equal values keep their order, and NaN stays last."""
    order = len(values) - 1 - np.argsort(values[::-1], kind="stable")[::-1]
    return np.roll(order, -int(np.count_nonzero(values != values)))


def _value(index: int, rows: Array) -> Array:
    return rows.reshape(len(rows), math.prod(rows.shape[1:]))[:, index]
