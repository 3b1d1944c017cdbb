"""Finds the columns, classes and values that edits speak of, and puts the values in."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import listed
from npylens.data.classes import Label, count_classes
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.data.entry import Entry
from npylens.data.patched import Patched
from npylens.data.varying import form_text
from npylens.steps.relabel import dtype_holding
from npylens.steps.spelling import number_in


def matched_to(data: Dataset, table: EditTable, where: str) -> EditTable:
    """With the dataset's own spellings of splits, and with joined names."""
    matched = EditTable()
    for given in table:
        place, patch = _own_place(data, given, where), table[given]
        known = matched[place]
        matched = matched.updated(EditTable({place: patch}))
        if clashing := [row for row in known.way_to(matched[place]).rows if row in known]:
            raise NpylensError(
                f"{where} gives row {clashing[0]} of {place.column} two values. Keep one."
            )
    return matched


def _own_place(data: Dataset, place: Place, where: str) -> Place:
    column = place.column
    if column and column not in data:
        names = [*data.entries, *map(data.joined_name, data.entries)]
        column = _spelled_like(column, list(dict.fromkeys(names)), where, "column")
    if not data.members:
        saved = {entry.source_split for entry in data.entries.values()} - {""}
        if place.split:
            _spelled_like(place.split, [*saved] if len(saved) == 1 else ["train"], where, "split")
        return Place("", column)
    named = data.split_named_by(column)
    if not (place.split or named):
        raise NpylensError(
            f"{where} has edits without a split, but the dataset has {listed(list(data.members))}. "
            "Name each edit's split, under the heading split."
        )
    split = _spelled_like(place.split or named, list(data.members), where, "split")
    if column and (data.joined_name(column) not in data.members[split] or named not in ("", split)):
        raise NpylensError(f"{where} edits {column} in {split}, which has no such column.")
    return Place(split, data.joined_name(column))


def _spelled_like(text: str, known: Sequence[str], where: str, noun: str) -> str:
    alike = [each for each in known if each == text]
    alike = alike or [each for each in known if _folded(each) == _folded(text)]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise NpylensError(
            f"{where} names the {noun} {text!r}, which fits {len(alike)}: {listed(alike)}. "
            "Spell it exactly, or give a class by its number."
        )
    close = get_close_matches(text, known[:10_000], 1)
    raise NpylensError(
        f"{where} names the {noun} {text!r}, which the dataset does not have. "
        + (f"Did you mean {close[0]!r}?" if close else f"Choose from: {listed(known, 20)}.")
    )


def _folded(text: str) -> str:
    """macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def flat_name(data: Dataset, place: Place) -> str:
    return data.members.get(place.split, {}).get(place.column, place.column)


def shared_class_names(data: Dataset, name: str) -> tuple[str, ...]:
    """As the classes are numbered once the splits are joined."""
    if data.can_join and (joined := data.joined_name(name)) in data.joined_splits.entries:
        return data.joined_splits.entry(joined).class_names
    return data.entry(name).class_names


def can_edit(entry: Entry) -> bool:
    column = entry.column
    single = column.dtype.kind in "biufSU" and column.row_values == 1
    return single or (
        entry.role.kind == "class" and column.dtype.kind in "biuf" and len(column.sample_shape) == 1
    )


def require_rows(patch: Patch, count: int, place: Place, where: str) -> None:
    if len(patch) and (last := patch.rows[-1]) >= count:
        of_split = f" of {place.split}" if place.split else ""
        raise NpylensError(
            f"{where} edits row {last}{of_split}, but the rows are numbered 0 to {count - 1}. "
            "Check that these edits were made for this dataset."
        )


def with_edited_values(data: Dataset, table: EditTable, where: str) -> Dataset:
    """`table` must be matched to `data`, whose rows must be the source's."""
    entries = dict(data.entries)
    for place in table:
        if place.column:
            name = flat_name(data, place)
            require_rows(table[place], len(data[name]), place, where)
            values = _Values(name, data.entry(name), shared_class_names(data, name), where)
            entries[name] = values.put_in(table[place])
    return replace(data, entries=entries) if table.relabelled_count else data


class _Values:
    """Reads texts as the values of one column."""

    def __init__(self, name: str, entry: Entry, shared: Sequence[str], where: str) -> None:
        self.name, self.entry, self.shared, self.where = name, entry, shared, where
        self.own_names = list(entry.class_names)
        if not can_edit(entry):
            raise NpylensError(
                f"{where} sets values of {name}, whose rows are {form_text(entry.column)}. Only "
                "columns with one value a row, or with one-hot rows, can be edited."
            )

    def put_in(self, patch: Patch) -> Entry:
        values = self._rows(list(patch.used_texts.values()))
        codes = np.searchsorted(list(patch.used_texts), patch.codes)
        column = Patched(self.entry.column, patch.rows, codes, values)
        return replace(self.entry, column=column, class_names=tuple(self.own_names))

    def _rows(self, texts: list[str]) -> Array:
        column = self.entry.column
        if column.row_values > 1:
            rows = np.zeros((len(texts), column.row_values), column.dtype)
            rows[np.arange(len(texts)), [self._hot_place(text) for text in texts]] = 1
            return rows
        values: list[object] = [*texts]
        if column.dtype.kind == "S":
            values = [text.encode() for text in texts]
        elif column.dtype.kind != "U":
            values = [self._number(text) for text in texts]
        dtype = dtype_holding(self.name, column.dtype, values)
        return np.array(values, dtype).reshape(-1, *column.sample_shape)

    def _hot_place(self, text: str) -> int:
        number, width = self._number(text), self.entry.column.row_values
        if not isinstance(number, int) or not 0 <= number < width:
            raise self._unfit(text, f"Choose a class from 0 to {width - 1}")
        return number

    def _number(self, text: str) -> int | float:
        number = self._class_number(text) if self.shared else number_in(text)
        if number is None:
            raise self._unfit(text, "Give a number, such as 3 or 0.5")
        if isinstance(number, float) and self.entry.column.dtype.kind != "f":
            raise self._unfit(text, "Give a whole number")
        renumbered = self.entry.class_names != tuple(self.shared[: len(self.entry.class_names)])
        if not self.own_names or not 0 <= number < len(self.shared):
            return number
        if not renumbered:
            self.own_names = list(self.shared)
            return number
        # This split numbers its classes in its own way, and may lack this one.
        if (wanted := self.shared[int(number)]) not in self.own_names:
            self.own_names.append(wanted)
        return self.own_names.index(wanted)

    def _class_number(self, text: str) -> int | float:
        if self._times_named[text] == 1:
            return self.shared.index(text)
        number = number_in(text)
        # With folders named 1, 2 and 3, a number can only mean the name.
        by_name = any(name.isdecimal() for name in self.shared)
        if isinstance(number, int) and (number < 0 or (number < len(self.shared) and not by_name)):
            return number
        if number is not None and number >= len(self.shared) and number in self._classes:
            return number
        return self.shared.index(_spelled_like(text, self.shared, self.where, "class"))

    @cached_property
    def _classes(self) -> Collection[Label]:
        """There can be more of them than there are names."""
        return count_classes(self.name, self.entry.column, Progress())

    @cached_property
    def _times_named(self) -> Counter[str]:
        return Counter(self.shared)

    def _unfit(self, text: str, way_out: str) -> NpylensError:
        return NpylensError(
            f"{self.where} sets {self.name} to {text!r}, which it cannot hold. {way_out}."
        )
