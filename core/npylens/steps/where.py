"""Keeps the rows that meet a comparison. Its text is taken apart, and never run."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.classes import label_text, labels_of
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.entry import Entry
from npylens.data.row_index import BLOCK_ROWS, rows_where
from npylens.data.varying import form_text
from npylens.steps.rows import keeping
from npylens.steps.spelling import number_in
from npylens.steps.step import Context, Stage, Step

SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_SIGN = re.compile("|".join(SIGNS))


@dataclass(frozen=True)
class Where(Step):
    """Keeps the rows where a column compares so with a value or a column: `age>=18`, `y!=guess`."""

    condition: str

    recipe_name = "where"
    stage = Stage.ROWS
    leaves_gaps = True
    indexes_rows = True

    def consulted(self, data: Dataset) -> Sequence[str]:
        return Comparison.parse(self.condition, data).columns

    def apply(self, data: Dataset, context: Context) -> Dataset:
        comparison, parts = Comparison.parse(self.condition, data), {}
        for split, rows in data.splits.items():
            if lacking := [n for n in comparison.columns if split in data.entry(n).absent]:
                text = f"The split {split} has no {listed(lacking)}, so all its rows are kept."
                data = data.noting(text)
                continue
            marks = comparison.marks(data.split(split), context.work.progress)
            if not marks.all():
                parts[split] = rows_where(rows, marks.__getitem__)
        if not parts:
            return data.noting(f"Every row meets {self.condition}, so none is left out.")
        return keeping(data, parts, f"meets {self.condition}")

    def arguments(self) -> list[str]:
        return [f"--where={self.condition}"]


@dataclass(frozen=True)
class Comparison:
    column: str
    sign: str
    other: str
    other_is_column: bool
    quoted: bool

    @staticmethod
    def parse(text: str, data: Dataset) -> "Comparison":
        """A heading may hold a sign itself, so the one that counts is the first after a name."""
        signs = list(_SIGN.finditer(text))
        for sign in signs:
            left, right = _unquoted(text[: sign.start()]), text[sign.end() :].strip()
            if left not in data or not right:
                continue
            other, quoted = _unquoted(right), _unquoted(right) != right
            # A table without a header has columns named 0 and 1, but y==1 still means the number.
            is_column = not quoted and other in data and number_in(other) is None
            if not quoted and not is_column and _SIGN.search(right):
                raise NpylensError(
                    f"{text!r} holds more than one comparison. Give each its own "
                    + Remedy("where")
                    + ", or put a value with such signs in quotes."
                )
            other = data.joined_name(other) if is_column else other
            return Comparison(data.joined_name(left), sign[0], other, is_column, quoted)
        if signs and text[signs[0].end() :].strip():
            data.entry(_unquoted(text[: signs[0].start()]))
        raise NpylensError(
            f"{text!r} is not a comparison. Write a column, one of {' '.join(SIGNS)}, and a value "
            "or a column, as in age>=18."
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.other) if self.other_is_column else (self.column,)

    def marks(self, data: Dataset, progress: Progress) -> Array:
        """Whether each row meets it."""
        left, right = self._columns(data) if self.other_is_column else self._with_value(data)
        sides = [side for side in (left, right) if isinstance(side, Column)]
        # Only NaN differs from itself, and nobody asks for age==nan to hear that nothing does.
        missing = not self.other_is_column and right != right and self.sign in ("==", "!=")
        compare, marks = SIGNS[self.sign], np.empty(len(left), bool)
        progress.begin(f"Comparing {self.column}", len(left), "rows")
        for rows in chunks(range(len(left)), min(BLOCK_ROWS, *(s.chunk_rows for s in sides))):
            values = left.read(rows)
            if missing:
                marks[rows] = compare(values != values, True)
            else:
                marks[rows] = compare(values, right.read(rows) if self.other_is_column else right)
            progress.advance(len(values))
        return marks

    def _columns(self, data: Dataset) -> tuple[Column, Any]:
        entries = [data.entry(name) for name in self.columns]
        sides = [_values(name, entry) for name, entry in zip(self.columns, entries, strict=True)]
        names = [entry.class_names for entry in entries]
        texts = [side.dtype.kind == "U" for side in sides]
        if any(texts) or (all(names) and names[0] != names[1]):
            sides = list(map(_by_name, sides, names))
        if len({"f" if side.dtype.kind in "biu" else side.dtype.kind for side in sides}) > 1:
            raise NpylensError(
                f"Cannot compare {self.column} ({sides[0].dtype}) with {self.other} "
                f"({sides[1].dtype}). Name the classes with " + Remedy("classes") + ", or put "
                f"{self.other} in quotes if it is a value."
            )
        return sides[0], sides[1]

    def _with_value(self, data: Dataset) -> tuple[Column, Any]:
        entry, text = data.entry(self.column), self.other
        column, names, number = _values(self.column, entry), entry.class_names, number_in(text)
        by_size = self.sign not in ("==", "!=")
        if column.dtype.kind == "U":
            if by_size and number is not None and not self.quoted:
                raise NpylensError(
                    f"{self.column} holds text, in which 9 comes after 10. Read it with "
                    + Remedy("cells", "number", self.column)
                    + f", or put {text} in quotes to compare as text."
                )
            return column, text
        if column.dtype.kind == "M":
            with suppress(ValueError):
                return column, np.datetime64(text)
            raise NpylensError(f"{self.column} holds dates. Write {text!r} as in 2024-12-31.")
        # With folders named 1, 2 and 10, a number can only mean the name.
        if number is not None and any(name.isdecimal() for name in names):
            sizes = np.array([float(name) if name.isdecimal() else np.nan for name in names])
            return Mapped(column, partial(_looked_up, sizes, np.nan), (), sizes.dtype), number
        if text in names:
            return column, names.index(text)
        if number is None:
            raise _no_such_value(self.column, text, names, data)
        return column, comparable(number, column.dtype)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(r"""(?s)"[^"]*"|'[^']*'""", text) else text


def _values(name: str, entry: Entry) -> Column:
    column = entry.column
    if column.dtype.kind == "M" and not column.sample_shape:
        return column
    single = column.row_values == 1 or entry.role.kind == "class"
    if column.dtype.kind not in "biufSU" or not single:
        raise NpylensError(
            f"{name} is {form_text(column)}, so it has no single value to compare in each row. "
            "Name another column, or open a part of it as NAME=PATH::0."
        )
    return labels_of(name, column)


def _by_name(labels: Column, names: Sequence[str]) -> Column:
    if not names or labels.dtype.kind == "U":
        return labels
    return Mapped(labels, partial(_names_of, names), (), np.array([*names, " " * 24]).dtype)


def _names_of(names: Sequence[str], labels: Array) -> Array:
    found, places = np.unique(labels, return_inverse=True)
    return np.array([label_text(label, names) for label in found.tolist()], str)[places]


def _looked_up(table: Array, otherwise: float, labels: Array) -> Array:
    known = (labels >= 0) & (labels < len(table))
    return np.where(known, table[np.where(known, labels, 0).astype(np.int64)], otherwise)


def comparable(number: float, dtype: np.dtype[Any]) -> Any:
    """numpy rounds a Python number to a float column's type, so that its 0.1 equals 0.1."""
    if dtype.kind == "b" or (dtype.kind == "f" and abs(number) > float(np.finfo(dtype).max)):
        return np.float64(number)
    return number


def _no_such_value(name: str, text: str, classes: Sequence[str], data: Dataset) -> NpylensError:
    close = get_close_matches(text, [*data.entries, *classes[:10_000]], 1)
    return NpylensError(
        f"{name} holds numbers, and {text!r} is no number, class or column. "
        + (f"Did you mean {close[0]!r}? " if close else "")
        + (f"Its classes are: {listed(classes, 20)}. " if classes else "")
        + f"The columns are: {listed(list(data.entries), 20)}."
    )
