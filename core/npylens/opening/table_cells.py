"""The parts of the `cells` option that have to wait until shards are joined and named."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npylens.base import limits
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, without_split
from npylens.base.remedies import Remedy
from npylens.data.column import Array
from npylens.data.derived import Mapped
from npylens.formats.found import Found, Opening
from npylens.formats.table import READER
from npylens.formats.table.account import keys_by_place
from npylens.formats.table.label_lists import label_separator, labels_in
from npylens.opening.reading import read_group


def with_cells(arrays: list[Found], opening: Opening) -> list[Found]:
    """All columns that one key names share their labels, and so do those of all splits."""
    cells, arrays = opening.options.cells, list(arrays)
    sharing: dict[str, list[int]] = {}
    for place, (found, headings) in _table_columns(arrays).items() if cells else ():
        by_heading = keys_by_place(cells, headings)
        name = next((name for name in (found.name, _joined(found.name)) if name in cells), None)
        keys = list(by_heading.values())
        if name and not found.headings and keys != [name]:
            arrays[place], keys = _read_again(found, headings[0], cells[name], opening), [name]
            opening.used.add(("cells", name))
        if key := next((key for key in keys if cells[key] == "labels"), None):
            sharing.setdefault(_joined(key), []).append(place)
    for places in sharing.values():
        chosen = [arrays[place] for place in places]
        separator = label_separator(_cells(chosen, opening))
        labels = _sorted_labels(chosen, separator, opening)
        for place in places:
            arrays[place] = _as_multi_hot(arrays[place], separator, labels)
    return arrays


def _table_columns(arrays: list[Found]) -> dict[int, tuple[Found, Sequence[str]]]:
    """By place, each with the headings that it was made of."""
    groups = {id(found.group): found.group for found in arrays}.values()
    tables = [group for group in groups if group and group.reader is READER]
    headings = {id(found.column): [found.member] for g in tables for found in g.arrays or ()}
    return {
        place: (found, found.headings or headings[id(found.column)])
        for place, found in enumerate(arrays)
        if id(found.column) in headings
        or (found.headings and found.group and found.group.reader is READER)
    }


def _read_again(found: Found, heading: str, kind: str, opening: Opening) -> Found:
    """Its reader knew only its heading, and not the name that it has been given since."""
    assert found.group
    options = replace(opening.options, cells={heading or "0": kind})
    arrays = read_group(found.group, Opening(options, opening.progress))
    again = next(other for other in arrays if other.member == heading)
    return replace(found, column=again.column, notes=again.notes)


def _joined(name: str) -> str:
    return without_split(name, split) if (split := split_of(name)) else name


def _cells(chosen: list[Found], opening: Opening) -> Iterator[str]:
    for column in (found.column for found in chosen):
        for rows in chunks(range(len(column)), column.chunk_rows):
            opening.progress.check()
            yield from set(column.read(rows).ravel().tolist())


def _sorted_labels(chosen: list[Found], separator: str | None, opening: Opening) -> tuple[str, ...]:
    labels: set[str] = set()
    for cell in _cells(chosen, opening):
        labels.update(labels_in(cell, separator))
        if len(labels) > limits.COLUMNS:
            raise NpylensError(
                f"{chosen[0].name} of {chosen[0].path} has more than {limits.COLUMNS:,} different "
                "labels, which is the limit. Use " + Remedy("cells", "text", chosen[0].name) + "."
            )
    if all(map(str.isdecimal, labels)):
        return tuple(sorted(labels, key=lambda label: (float(label), label)))
    return tuple(sorted(labels))


def _as_multi_hot(found: Found, separator: str | None, labels: tuple[str, ...]) -> Found:
    function = partial(_multi_hot, separator, {label: n for n, label in enumerate(labels)})
    shape = (*found.column.sample_shape, len(labels))
    column = Mapped(found.column, function, shape, np.dtype(np.uint8))
    return replace(found, column=column, role="vector", class_names=labels, headings=())


def _multi_hot(separator: str | None, places: dict[str, int], cells: Array) -> Array:
    out = np.zeros((cells.size, len(places)), np.uint8)
    for row, cell in enumerate(cells.ravel().tolist()):
        for label in labels_in(cell, separator):
            out[row, places[label]] = 1
    return out.reshape(*cells.shape, len(places))
