"""Renames and merges classes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.classes import Label, count_classes, label_text, labels_of
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.entry import Entry
from npylens.data.roles import Role
from npylens.data.varying import form_text
from npylens.steps.checked import with_values
from npylens.steps.spelling import number_in, quoted_pairs
from npylens.steps.step import Context, Stage, Step

_MOST_NAMED_CLASSES = 100_000
Changes = dict[Any, Any]


@dataclass(frozen=True)
class Relabel(Step):
    """Changes classes, as {from: to}, all at once. It also takes one-hot rows and masks.

    A number as `to` is the rows' new value. A name renames the class; classes that then share a
    name become one, and the numbers close up.
    """

    column: str
    classes: Mapping[Any, Any]

    recipe_name = "relabel"
    stage = Stage.LABELS
    relabels = True

    def __post_init__(self) -> None:
        # The keys of a recipe's JSON can only be text.
        texts = {label_text(old): label_text(new) for old, new in self.classes.items()}
        object.__setattr__(self, "classes", texts)

    @property
    def changes_values(self) -> bool:
        return True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        name, entry = self.column, data.entry(self.column)
        _require_classes(name, entry)
        found = self._classes_found(data, context)
        if entry.column.dtype.kind in "SU":
            return _with_texts(data, name, self._known(self.classes, found, ()), found or ())
        names = entry.class_names
        olds = {text: _value_of(text, names, entry.column.value_dtype) for text in self.classes}
        known = self._known(olds, found, names)
        changes: Changes = {olds[text]: self.classes[text] for text in known}
        if len(changes) < len(known):
            raise NpylensError(f"A class of {name} is relabelled twice. Name each once.")
        by_name = any(each.isdecimal() for each in names)
        if not by_name and all(number_in(new) is not None for new in self.classes.values()):
            return _with_changes(data, name, {old: number_in(new) for old, new in changes.items()})
        names = names or _numbers_as_names(name, [*(found or ()), *changes])
        return _with_names(data, name, names, changes)

    def _classes_found(self, data: Dataset, context: Context) -> Sequence[Label] | None:
        """None for masks, where finding them would be a pass over all the pixels."""
        if data.entry(self.column).role.pictorial:
            return None
        if _has_places(data.entry(self.column)):
            return range(data[self.column].row_values)
        return list(count_classes(self.column, data.present(self.column), context.work.progress))

    def _known(
        self, by_text: Mapping[str, Any], found: Sequence[Label] | None, names: Sequence[str]
    ) -> dict[str, Any]:
        """Those of `by_text` that speak of a class. Its values are the classes, if not text."""
        there = set(map(label_text, [*(found or ()), *range(len(names))]))
        known = {}
        for text, value in by_text.items():
            label = text if isinstance(value, str) else value
            if label is not None and (found is None or label_text(label) in there):
                known[text] = value
            else:
                self._meet_unknown(text, names or [label_text(each) for each in found or ()])
        return known

    def _meet_unknown(self, text: str, classes: Sequence[str]) -> None:
        close = get_close_matches(text, classes[:10_000], 1)
        raise NpylensError(
            f"{self.column} has no class {text!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + (f"Its classes are: {listed(classes, 20)}." if classes else "Give a number.")
        )

    def arguments(self) -> list[str]:
        return [f"--relabel={self.column}={quoted_pairs(self.classes, ':')}"]


@dataclass(frozen=True)
class RelabelAgain(Relabel):
    """Only Fitted asks for it. A test set need not have every class."""

    recipe_name = "relabel_again"
    stage = Stage.VALUES
    precedes_windows = True

    def _meet_unknown(self, text: str, classes: Sequence[str]) -> None:
        pass


def _has_places(entry: Entry) -> bool:
    """Each class is a place in the row, as in one-hot and multi-hot rows."""
    shape = entry.column.sample_shape
    if len(shape) != 1 or shape[0] < 2 or entry.role.pictorial:
        return False
    return entry.role.kind == "class" or len(entry.class_names) == shape[0]


def _require_classes(name: str, entry: Entry) -> None:
    column, role = entry.column, entry.role
    if role.pictorial:
        fits = role.channel_grid(column)[1] == 1 and column.value_dtype.kind in "biuf"
    else:
        fits = column.dtype.kind in "biufSU" and (column.row_values == 1 or _has_places(entry))
    if not fits:
        way_out = "Name a column with one value a row, with one-hot rows, or with masks."
        if role.kind == "mask":
            way_out = (
                "Number its colours first, in a conversion with " + Remedy("encode", name) + "."
            )
        raise NpylensError(f"Cannot relabel {name}: it is {form_text(column)}, {role}. " + way_out)


def _value_of(text: str, names: Sequence[str], dtype: np.dtype[Any]) -> Label | None:
    if text in names:
        return names.index(text)
    # With folders named 1, 2 and 3, a number can only mean the name.
    number = number_in(text)
    if number is None or (number >= 0 and any(name.isdecimal() for name in names)):
        return None
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return float(dtype.type(number))
    return bool(number) if dtype.kind == "b" and number in (0, 1) and not names else number


def _numbers_as_names(name: str, classes: Sequence[Label]) -> tuple[str, ...]:
    whole = (
        float(label).is_integer() and 0 <= float(label) < _MOST_NAMED_CLASSES for label in classes
    )
    if not all(whole):
        raise NpylensError(
            f"Only classes that are numbered from 0 can have names, and {name} holds "
            f"{listed(list(dict.fromkeys(classes)))}. Relabel them with numbers first."
        )
    return tuple(map(str, range(int(max(classes, default=-1)) + 1)))


def _with_texts(data: Dataset, name: str, changes: Changes, found: Sequence[Label]) -> Dataset:
    """Text becomes int64 if every class is given a whole number."""
    whole = {old: int(new) for old, new in changes.items() if re.fullmatch(r"-?\d{1,18}", new)}
    if not whole or len(whole) < len(found):
        return _with_changes(data, name, changes)
    olds = sorted(whole)
    function = partial(_numbered, np.array(olds), np.array([whole[old] for old in olds]))
    column = Mapped(labels_of(name, data[name]), function, (), np.dtype(np.int64))
    return data.with_entry(name, column=column, role=Role("class"))


def _numbered(texts: Array, numbers: Array, values: Array) -> Array:
    return np.asarray(numbers[np.searchsorted(texts, values)])


def _with_names(data: Dataset, name: str, names: Sequence[str], given: Changes) -> Dataset:
    """`given` has the new name, or the number of another class, for some of the values."""
    by_number = not any(each.isdecimal() for each in names)
    numbered = {str(number): each for number, each in enumerate(names)} if by_number else {}
    wanted: Changes = dict(enumerate(names))
    wanted |= {old: numbered.get(new, new) for old, new in given.items()}
    staying, old_names, order = set(wanted.values()), set(names), []
    # A name that stays keeps its place, and a new one takes that of the first class to get it.
    for old, new in wanted.items():
        own = label_text(old, names)
        order += [own] if own in staying and own in old_names else []
        order += [new] if new not in old_names else []
    numbers = {each: number for number, each in enumerate(dict.fromkeys(order))}
    changes = {old: numbers[new] for old, new in wanted.items() if numbers[new] != old}
    moved = [each for old, each in enumerate(names) if numbers.get(each, old) != old]
    if moved:
        places = listed([f"{each!r} is now {numbers[each]}" for each in moved], 5)
        data = data.noting(f"Classes of {name} have new numbers: {places}.")
    return _with_changes(data, name, changes, len(numbers)).with_entry(
        name, class_names=(*numbers,)
    )


def _with_changes(data: Dataset, name: str, changes: Changes, places: int = 0) -> Dataset:
    old = data[name]
    if not changes:
        return data
    if _has_places(data.entry(name)):
        if odd := [
            n for n in changes.values() if not isinstance(n, int) or not 0 <= n < old.shape[1]
        ]:
            raise NpylensError(
                f"The rows of {name} have no place {odd[0]}. Choose from 0 to {old.shape[1] - 1}."
            )
        targets = [changes.get(place, place) for place in range(old.shape[1])]
        width = places or old.shape[1]
        column = Mapped(old, partial(_moved, targets, width), (width,), old.dtype)
        return data.with_entry(name, column=column, headings=())
    if old.dtype.kind == "S":
        changes = {before.encode(): after.encode() for before, after in changes.items()}
    dtype = dtype_holding(name, old.value_dtype, list(changes.values()))
    if old.value_dtype.kind in "biu":
        changes = {k: v for k, v in changes.items() if _holds(old.value_dtype, k)}
    olds, news = np.array(list(changes), old.value_dtype), np.array(list(changes.values()), dtype)
    order = np.argsort(olds)
    function = partial(_changed, olds[order], news[order])
    return data.with_entry(name, column=with_values(data, name, function, dtype))


def _holds(dtype: np.dtype[Any], number: float) -> bool:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return not isinstance(number, int) or float(dtype.type(number)) == number
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return isinstance(number, int) and low <= number <= high


def dtype_holding(name: str, dtype: np.dtype[Any], values: list[Any]) -> np.dtype[Any]:
    """The column's own, or else the narrowest that also holds the new values."""
    if dtype.kind in "SU":
        return np.promote_types(dtype, np.array(values).dtype)
    kind = "f" if dtype.kind == "f" else "i"
    wider = [np.dtype(f"{kind}{size}") for size in (2, 4, 8)]
    for each in dtype, *(each for each in wider if np.can_cast(dtype, each)):
        if all(_holds(each, value) for value in values):
            return each
    raise NpylensError(
        f"{name} holds {dtype}, and cannot hold all of {listed(values)}. Give whole numbers."
    )


def _changed(olds: Array, news: Array, values: Array) -> Array:
    if values.dtype == np.uint8:
        table = np.arange(256).astype(news.dtype)
        table[olds] = news
        return np.asarray(table[values])
    if not len(olds):
        return values
    places = np.searchsorted(olds, values).clip(max=len(olds) - 1)
    nearest = olds[places]
    same = (nearest == values) | ((nearest != nearest) & (values != values))
    return np.where(same, news[places], values)


def _moved(targets: Sequence[int], width: int, rows: Array) -> Array:
    out = np.zeros((len(rows), width), rows.dtype)
    for place, target in enumerate(targets):
        np.maximum(out[:, target], rows[:, place], out=out[:, target])
    return out
