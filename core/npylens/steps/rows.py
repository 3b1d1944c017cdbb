"""Steps that choose which columns and rows go on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import absolute, training_split
from npylens.base.likeness import DEFAULT_EMBEDDING, LOOK_ALIKES, MODEL_PREFIX
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.classes import Label, class_codes, label_text
from npylens.data.column import Array, Column, Counting
from npylens.data.dataset import Dataset
from npylens.data.row_index import rows_where
from npylens.data.splits import end_to_end
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens.steps.dividing import take_splits
from npylens.steps.selecting import selected, without
from npylens.steps.spelling import quoted_list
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
        return selected(self, (), data)[0]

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
        parts = {name: Counting(rows[self.start : self.stop]) for name, rows in data.splits.items()}
        training = training_split(data.splits)
        if not len(parts[training]):
            rows = len(data.splits[training])
            raise NpylensError(
                f"The range {self._text()} holds none of the {counted(rows, 'row')}. "
                f"Choose a range within 0:{rows}."
            )
        return keeping(data, parts)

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

    def consulted(self, data: Dataset) -> Sequence[str]:
        return (self.column,)

    def apply(self, data: Dataset, context: Context) -> Dataset:
        entry = data.entry(self.column)
        classes, codes = class_codes(self.column, data.present(self.column), context.work.progress)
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
        is_wanted = np.isin(np.arange(len(classes)), wanted)
        having = {name: rows for name, rows in data.splits.items() if name not in entry.absent}
        parts = {}
        for name, places in end_to_end({name: len(rows) for name, rows in having.items()}).items():
            own = codes[places.start : places.stop]
            parts[name] = rows_where(having[name], partial(_looked_up, is_wanted, own))
        for name in entry.absent:
            data = data.noting(f"The split {name} has no {self.column}, so all its rows are kept.")
        return keeping(data, parts)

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
    """Drops the rows with these source row numbers, from the training split or from `split`."""

    rows: Sequence[int]
    split: str | None = None

    recipe_name = "leave_out"
    stage = Stage.ROWS
    leaves_gaps = True
    indexes_rows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        name = self.split or training_split(data.splits)
        origins = data.split(name).source_rows
        unmoved = not any(step.stage in (Stage.EDITS, Stage.ROWS) for step in data.steps)
        whole = data.origins is None or (unmoved and len(data.splits) > 1)
        if whole and (far := [row for row in self.rows if not 0 <= row < len(origins)]):
            raise NpylensError(
                f"Cannot leave out row {far[0]}: the rows are numbered 0 to {len(origins) - 1}."
            )
        left_out = np.unique(np.array(self.rows, np.int64))
        kept = rows_where(data.splits[name], lambda block: ~np.isin(origins.read(block), left_out))
        return data if len(kept) == len(origins) else keeping(data, {name: kept})

    def arguments(self) -> list[str]:
        return ["--leave-out", (f"{self.split}=" if self.split else "") + joined(self.rows)]


@dataclass(frozen=True)
class Drop(Step):
    """Drops the rows of these kinds of health finding.

    A leak is a training row that another split has too, or the SOURCEs to check `against`.
    Look-alikes are compared by `embedding`, and dropped from a score of `cut`.
    """

    kinds: Sequence[str]
    against: Sequence[str] = ()
    embedding: str | None = None
    cut: float | None = None

    recipe_name = "drop"
    stage = Stage.ROWS
    repeatable = False
    leaves_gaps = True
    indexes_rows = True
    scans = True
    adds_inputs = True

    def anchored(self, folder: str) -> Step:
        against = (str(Source.parse(text).anchored(folder)) for text in self.against)
        embedding = self.embedding
        if embedding and embedding.startswith(MODEL_PREFIX):
            path = absolute(embedding.removeprefix(MODEL_PREFIX), folder)
            embedding = MODEL_PREFIX + path if os.path.isdir(path) else embedding
        return replace(self, against=tuple(against), embedding=embedding)

    def consulted(self, data: Dataset) -> Sequence[str]:
        own = self.embedding and self.embedding != DEFAULT_EMBEDDING and self.embedding in data
        return (str(self.embedding),) if own else ()

    def covers(self, other: Step) -> bool:
        if not isinstance(other, Drop):
            return False
        return set(other.kinds) <= set(self.kinds) and other.against in ((), self.against)

    def merged(self, other: Step) -> Step:
        """Done in turn, one would hide the rows that the next looks for."""
        assert isinstance(other, Drop)
        kinds = tuple(dict.fromkeys([*self.kinds, *other.kinds]))
        return replace(self, kinds=kinds, against=other.against or self.against)

    def apply(self, data: Dataset, context: Context) -> Dataset:
        from npylens.health import rows_to_drop

        other = None
        if self.against and not {"leak", "near_leak"} & set(self.kinds):
            data = data.noting(Remedy("against") + " changes nothing unless leaks are dropped.")
        if self.against:
            other = open_second_dataset(self.against, context.options, context.work.progress)
            data = replace(data, files=[*data.files, *other.files])
        dropped = np.zeros(len(data), bool)
        near = [kind for kind in self.kinds if kind in LOOK_ALIKES]
        if exact := [kind for kind in self.kinds if kind not in near]:
            dropped[rows_to_drop(without(data, context.carried), exact, context.work, other)] = True
        if near:
            # The column of an embedding need not be among those that are written.
            compared = data if self.consulted(data) else without(data, context.carried)
            rows = rows_to_drop(compared, near, context.work, other, self.embedding, self.cut)
            dropped[rows] = True
        elif self.embedding or self.cut is not None:
            data = data.noting("An embedding or a cut only matters when look-alikes are dropped.")
        counts = {name: int(dropped[r.start : r.stop].sum()) for name, r in data.splits.items()}
        shares = [f"{count:,} from {name}" for name, count in counts.items() if count]
        where = f" ({', '.join(shares)})" if shares and len(counts) > 1 else ""
        note = f"Dropped {counted(sum(counts.values()), 'row')}{where}: {listed(self.kinds)}."
        parts = {
            name: rows_where(rows, (~dropped[rows.start : rows.stop]).__getitem__)
            for name, rows in data.splits.items()
            if counts[name]
        }
        return (keeping(data, parts) if parts else data).noting(note)

    def arguments(self) -> list[str]:
        arguments = ["--drop", joined(self.kinds), *(f"--against={text}" for text in self.against)]
        if self.embedding:
            arguments.append(f"--embedding={self.embedding}")
        if self.cut is not None:
            arguments.append(f"--cut={self.cut}")
        return arguments


def open_second_dataset(
    sources: Sequence[str], options: OpenOptions, progress: Progress
) -> Dataset:
    """Opens a test set the way the first dataset was, whose column names it need not share."""
    alike = replace(options, role={}, classes={}, id=None)
    other = open_sources([Source.parse(text) for text in sources], alike, progress, lenient=True)
    other.require_undamaged()
    return other


def _looked_up(table: Array, codes: Array, block: slice) -> Array:
    return np.asarray(table[codes[block]])


def keeping(data: Dataset, kept: Mapping[str, Column], test: str = "") -> Dataset:
    """With only the rows `kept` of some splits, and all rows of the others."""
    parts = {name: kept.get(name, Counting(rows)) for name, rows in data.splits.items()}
    training = training_split(parts)
    if not len(parts[training]):
        rows = counted(len(data.splits[training]), "training row" if len(parts) > 1 else "row")
        reason = f"None of the {rows} {test}. Correct that." if test else ""
        raise NpylensError(reason or f"All {rows} would be dropped. Drop fewer.")
    if len(parts) == 1:
        return data.take(parts[training])
    for name, part in parts.items():
        if not len(part):
            data = data.noting(f"No row of the split {name} is left, so the split is left out.")
    return take_splits(data, {name: part for name, part in parts.items() if len(part)})
