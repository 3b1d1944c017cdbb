"""Joins the columns that a source holds for each split, such as X_train and X_test, into one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import in_split_order, without_split
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Concatenated, Repeated, Rows, row_count
from npylens.data.derived import Mapped
from npylens.data.dtypes import common_dtype
from npylens.data.entry import Entry
from npylens.data.folder_names import names_of_picture_folders
from npylens.data.varying import as_varying, form_text, with_channels

Members = dict[str, dict[str, str]]
"""For each split, the flat name of each joined name."""


def end_to_end(sizes: Mapping[str, int]) -> dict[str, range]:
    bounds = pairwise([0, *accumulate(sizes.values())])
    return {name: range(*ends) for name, ends in zip(sizes, bounds, strict=True)}


def members_of(entries: Mapping[str, Entry]) -> Members:
    """Empty unless two splits have a column in common."""
    members: Members = {}
    for name, entry in entries.items():
        if entry.joined_name:
            members.setdefault(entry.source_split, {})[entry.joined_name] = name
    joined = [name for names in members.values() for name in names]
    if len(set(joined)) == len(joined):
        return {}
    return {split: members[split] for split in in_split_order(members)}


def with_joined_names(entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
    """Tells each column its place among the splits, if the names show several."""
    lengths = {e.source_split: len(e.column) for e in reversed(list(entries.values()))}
    lengths.pop("", None)
    if len(lengths) < 2:
        return entries
    placed = dict(entries)
    spellings: dict[str, str] = {}
    usual = names_of_picture_folders(entries)
    for split in in_split_order(lengths):
        own = {name: e for name, e in entries.items() if e.source_split == split}
        spelled = zip(own, _joined_names(own, split, spellings), strict=True)
        names = [usual.get(flat, joined) for flat, joined in spelled]
        if len(set(names)) < len(names):
            return entries
        for (name, entry), joined in zip(own.items(), names, strict=True):
            placed[name] = replace(entry, joined_name=joined)
    taken = {entry.joined_name for entry in placed.values()}
    for name, entry in entries.items():
        fitting = [split for split, rows in lengths.items() if rows == len(entry.column)]
        if not entry.source_split and len(fitting) > 1:
            return entries  # As a graph's train_mask and test_mask, which mark the same rows.
        if not entry.source_split and fitting and name not in taken:
            placed[name] = replace(entry, source_split=fitting[0], joined_name=name)
    return placed if members_of(placed) else entries


def _joined_names(own: Mapping[str, Entry], split: str, spellings: dict[str, str]) -> list[str]:
    """`spellings` makes `x_test` the partner of `X_train`."""
    names = [
        without_split(name, split) or ("image" if len(entry.column.row_shape) > 1 else "data")
        for name, entry in own.items()
    ]
    if len({name.casefold() for name in names}) < len(names):
        return names
    return [spellings.setdefault(name.casefold(), name) for name in names]


class Absent(Column):
    """Holds the place of a column that a split lacks. No value is made up for it."""

    def __init__(self, like: Column, rows: int, name: str, split: str) -> None:
        self.name, self.split = name, split
        self.shape, self.dtype = (rows, *like.sample_shape), like.dtype
        if varying := like.varying:
            shapes = Repeated([length or 0 for length in varying.row_shape], rows)
            self.varying = replace(varying, shapes=shapes)

    def read(self, rows: Rows) -> Array:
        if row_count(rows):
            raise NpylensError(
                f"The split {self.split} has no {self.name}. Read it from a split that has, "
                "as data.split(NAME) gives."
            )
        return np.empty((0, *self.sample_shape), self.dtype)


def joined_entries(
    entries: Mapping[str, Entry], members: Members, sizes: Mapping[str, int]
) -> dict[str, Entry]:
    joined = {}
    for name in dict.fromkeys(name for names in members.values() for name in names):
        flat_names = {names[name]: split for split, names in members.items() if name in names}
        parts = {flat: entries[flat] for flat in flat_names}
        first = next(iter(parts.values()))
        class_names, columns = _numbered_alike(list(parts.values()))
        columns, dtype = _of_one_form(columns, parts)
        by_split = dict(zip(flat_names.values(), columns, strict=True))
        absent = tuple(split for split in members if split not in by_split)
        by_split |= {split: Absent(columns[0], sizes[split], name, split) for split in absent}
        widest = max(parts.values(), key=lambda part: len(part.column.row_shape))
        joined[name] = replace(
            first,
            column=Concatenated([by_split[split] for split in members], dtype),
            role=widest.role,
            storage=replace(first.storage, size=sum(e.storage.size for e in parts.values())),
            class_names=class_names,
            source_split="",
            checks=tuple(check for part in parts.values() for check in part.checks),
            joined_name="",
            flat_names=flat_names,
            absent=absent,
        )
    return joined


def _numbered_alike(parts: Sequence[Entry]) -> tuple[tuple[str, ...], list[Column]]:
    """A class keeps its training number. One that only a later split names gets the next."""
    columns = [part.column for part in parts]
    if len(named := {part.class_names for part in parts} - {()}) < 2:
        return next(iter(named), ()), columns
    names = tuple(dict.fromkeys(name for part in parts for name in part.class_names))
    numbers = {name: number for number, name in enumerate(names)}
    for place, part in enumerate(parts):
        column = part.column
        if part.class_names != names[: len(part.class_names)]:
            if column.dtype.kind not in "iu" or (column.row_values > 1 and not part.role.pictorial):
                raise NpylensError(
                    f"The splits name their classes differently, as in {part.storage.path}. Give "
                    "one list for all with " + Remedy("classes") + "."
                )
            table = np.array([numbers[name] for name in part.class_names], np.int64)
            columns[place] = Mapped(
                column, partial(_renumbered, table), column.sample_shape, table.dtype
            )
    return names, columns


def _renumbered(table: Array, values: Array) -> Array:
    """A value that names no class, such as -1, stays."""
    known = (values >= 0) & (values < len(table))
    return np.where(known, table.take(values.astype(np.int64), mode="clip"), values)


def _of_one_form(
    columns: list[Column], parts: Mapping[str, Entry]
) -> tuple[list[Column], np.dtype[Any]]:
    pictures = all(part.storage.medium.resizes for part in parts.values())
    if pictures and {part.role.layout for part in parts.values()} == {"hw", "hwc"}:
        columns = [c if len(c.row_shape) > 2 else with_channels(c, 3) for c in columns]
    dtype = common_dtype(columns, look=max(column.row_values for column in columns) == 1)
    shapes = {column.row_shape for column in columns}
    vary = any(column.varying for column in columns) or (pictures and len(shapes) > 1)
    if pictures:
        fit = len({shape[2:] for shape in shapes}) == 1
    else:
        fit = len({len(shape) for shape in shapes} if vary else shapes) == 1
    headings = {tuple(map(str.casefold, p.headings)) for p in parts.values() if p.headings}
    if dtype is None or not fit or (len(headings) > 1 and _share_any(headings)):
        raise _unlike(parts)
    if vary:
        return [as_varying(column, dtype) for column in columns], np.dtype(object)
    return columns, dtype


def _share_any(headings: set[tuple[str, ...]]) -> bool:
    """Tables without a header have headings of their own, and go by position."""
    return bool(set.intersection(*map(set, headings)))


def _unlike(parts: Mapping[str, Entry]) -> NpylensError:
    forms = [
        f"{name} is {form_text(part.column)}"
        + (f" of {listed(part.headings)}" if part.headings else "")
        for name, part in parts.items()
    ]
    first = next(iter(parts.values()))
    return NpylensError(
        f"The splits of {first.joined_name} ({first.storage.path}) cannot be joined without "
        f"changing them: {'; '.join(forms)}. Save them alike, or pick other columns or one "
        "split's with " + Remedy("columns") + "."
    )
