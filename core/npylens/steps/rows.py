"""Steps that choose which columns and rows go on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, listed
from npylens.data.classes import Label, class_codes, label_text
from npylens.data.column import Counting, Indices, InMemory
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens.steps.step import Context, Stage, Step, joined


@dataclass(frozen=True)
class Select(Step):
    """Keeps only these columns."""

    columns: Sequence[str]

    recipe_name = "select"
    stage = Stage.COLUMNS
    repeatable = False

    @property
    def kept_columns(self) -> Sequence[str]:
        return self.columns

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if not self.columns:
            raise NpylensError(f"No column is selected. Choose from: {listed(list(data.entries))}.")
        return data.select(self.columns)

    def arguments(self) -> list[str]:
        return ["--columns", quoted_list(self.columns)]


@dataclass(frozen=True)
class RowRange(Step):
    """Keeps the rows `start:stop`, as a Python slice would."""

    start: int | None = None
    stop: int | None = None

    recipe_name = "rows"
    stage = Stage.ROWS

    def apply(self, data: Dataset, context: Context) -> Dataset:
        rows = range(len(data))[self.start : self.stop]
        if not rows:
            raise NpylensError(
                f"The range {self._text()} holds none of the {counted(len(data), 'row')}. "
                f"Choose a range within 0:{len(data)}."
            )
        return data.take(Counting(rows))

    def _text(self) -> str:
        return ":".join("" if end is None else str(end) for end in (self.start, self.stop))

    def arguments(self) -> list[str]:
        return [f"--rows={self._text()}"]


@dataclass(frozen=True)
class Keep(Step):
    """Keeps the rows of these classes, given by value or by name."""

    column: str
    values: Sequence[bool | int | float | str]

    recipe_name = "keep"
    stage = Stage.ROWS
    leaves_gaps = True
    indexes_rows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        entry = data.entry(self.column)
        classes, codes = class_codes(self.column, entry.column, context.work.progress)
        names = [label_text(label, entry.class_names) for label in classes]
        spellings: dict[str, int] = {}
        # With folders named 1, 2 and 3, a number can only mean the name.
        if not any(name.isdecimal() for name in entry.class_names):
            for code, label in enumerate(classes):
                spellings |= {label_text(label): code, str(label): code}
                if entry.column.dtype.kind == "f":
                    spellings[str(entry.column.dtype.type(label))] = code
        spellings |= {name: code for code, name in enumerate(names)}
        wanted = [self._code(value, spellings, names) for value in self.values]
        if not wanted:
            raise NpylensError(f"No class of {self.column} is kept. Name at least one.")
        return data.take(InMemory(np.flatnonzero(np.isin(codes, wanted))))

    def _code(self, value: Label, spellings: dict[str, int], names: list[str]) -> int:
        text = label_text(value)
        if text in spellings:
            return spellings[text]
        close = get_close_matches(text, list(spellings)[:10_000], 1)
        raise NpylensError(
            f"No row of {self.column} is {text!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"Its classes are: {listed(names, 20)}."
        )

    def arguments(self) -> list[str]:
        return ["--keep", f"{self.column}={quoted_list([str(value) for value in self.values])}"]


@dataclass(frozen=True)
class LeaveOut(Step):
    """Drops the rows with these source row numbers."""

    rows: Sequence[int]

    recipe_name = "leave_out"
    stage = Stage.ROWS
    repeatable = False
    leaves_gaps = True
    indexes_rows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if data.origins is None and (far := [r for r in self.rows if not 0 <= r < len(data)]):
            raise NpylensError(
                f"Cannot leave out row {far[0]}: the rows are numbered 0 to {len(data) - 1}."
            )
        return _without(data, np.flatnonzero(np.isin(data.source_rows[:], self.rows)))

    def arguments(self) -> list[str]:
        return ["--leave-out", joined(self.rows)]


@dataclass(frozen=True)
class Drop(Step):
    """Drops the rows of these kinds of health finding. A leak needs SOURCEs to check `against`."""

    kinds: Sequence[str]
    against: Sequence[str] = ()

    recipe_name = "drop"
    stage = Stage.ROWS
    repeatable = False
    leaves_gaps = True
    indexes_rows = True
    scans = True
    adds_inputs = True

    def anchored(self, folder: str) -> Step:
        against = (str(Source.parse(text).anchored(folder)) for text in self.against)
        return replace(self, against=tuple(against))

    def covers(self, other: Step) -> bool:
        if not isinstance(other, Drop):
            return False
        return set(other.kinds) <= set(self.kinds) and other.against in ((), self.against)

    def merged(self, other: Step) -> Step:
        """Done in turn, one would hide the rows that the next looks for."""
        assert isinstance(other, Drop)
        kinds = tuple(dict.fromkeys([*self.kinds, *other.kinds]))
        return Drop(kinds, other.against or self.against)

    def apply(self, data: Dataset, context: Context) -> Dataset:
        from npylens.health import rows_to_drop

        other = None
        if self.against:
            other = open_second_dataset(self.against, context.options, context.work.progress)
            data = replace(data, files=[*data.files, *other.files])
        rows = rows_to_drop(data, tuple(self.kinds), context.work, other)
        note = f"Dropped {counted(len(rows), 'row')}: {listed(self.kinds)}."
        return _without(data, rows).noting(note)

    def arguments(self) -> list[str]:
        return ["--drop", joined(self.kinds), *(f"--against={text}" for text in self.against)]


def open_second_dataset(
    sources: Sequence[str], options: OpenOptions, progress: Progress
) -> Dataset:
    """Opens a test set the way the first dataset was, whose column names it need not share."""
    alike = replace(options, role={}, classes={}, id=None)
    other = open_sources([Source.parse(text) for text in sources], alike, progress)
    other.require_undamaged()
    return other


def _without(data: Dataset, rows: Indices) -> Dataset:
    if not len(rows):
        return data
    kept = np.ones(len(data), bool)
    kept[rows] = False
    if not kept.any():
        raise NpylensError(f"All {counted(len(data), 'row')} would be dropped. Drop fewer.")
    return data.take(InMemory(np.flatnonzero(kept)))


def quoted_list(texts: Sequence[str]) -> str:
    """A line of CSV, so that a comma can be part of a name."""
    plain = (
        bool(text) and text == text.strip() and not set(text) & set(',"\r\n') for text in texts
    )
    return joined(
        text if bare else '"' + text.replace('"', '""') + '"'
        for text, bare in zip(texts, plain, strict=True)
    )
