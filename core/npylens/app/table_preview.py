"""The first rows of the open tables, as a choice of options would read them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npylens.app.display.value_text import exact
from npylens.app.visits import Visit, open_visit
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.entry import Entry
from npylens.data.note import Guess, Note

_ROWS, _COLUMNS, _ITEMS, _CHARACTERS = 16, 100, 12, 80


class ShownColumn(NamedTuple):
    name: str
    holds: str
    cells: list[str]


@dataclass(frozen=True)
class TablePreview:
    names: list[str]
    """Of every table column."""
    columns: list[ShownColumn]
    """The first of them."""
    size: str
    guesses: tuple[Guess, ...]
    notes: tuple[Note, ...]


def table_preview(visit: Visit, progress: Progress) -> TablePreview:
    data = open_visit(visit, progress).whole
    entries = {name: e for name, e in data.entries.items() if e.storage.medium.headings}
    columns = [_shown(name, entries[name]) for name in list(entries)[:_COLUMNS]]
    rows = max((len(entry.column) for entry in entries.values()), default=0)
    size = f"{counted(rows, 'row')} in {counted(len(entries), 'column')}"
    return TablePreview(list(entries), columns, size, data.guesses, data.notes)


def _shown(name: str, entry: Entry) -> ShownColumn:
    column, labels = entry.column, entry.class_names
    rows = column[:_ROWS]
    if not column.row_shape:
        holds = {"U": "text", "f": "decimals"}.get(column.dtype.kind, "whole numbers")
        cells = [exact(value) for value in rows]
    elif entry.role.kind == "vector" and column.row_shape == (len(labels),):
        holds = counted(len(labels), "label")
        cells = [" · ".join(labels[n] for n in np.flatnonzero(row)[:_ITEMS]) for row in rows]
    else:
        holds = "lists of numbers" if column.varying else counted(column.row_values, "value")
        cells = [_list_text(row.ravel()) for row in rows]
    return ShownColumn(name, holds, [" ".join(cell[:_CHARACTERS].splitlines()) for cell in cells])


def _list_text(values: np.ndarray) -> str:
    more = ", …" if len(values) > _ITEMS else ""
    return f"[{', '.join(map(exact, values[:_ITEMS]))}{more}]"
