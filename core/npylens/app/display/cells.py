"""The table: every array's values side by side, a page of rows and of columns at a time."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from npylens.app.display.blocks import read_flat
from npylens.app.display.digits import evened, rounded
from npylens.app.display.value_text import class_texts, exact
from npylens.base.progress import Progress
from npylens.base.wording import inert, shape_text
from npylens.data.column import Array, Column, Indices, objects
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.entry import Entry

PAGE_COLUMNS = 128


@dataclass(frozen=True)
class Part:
    """An array, or one field of a structured array."""

    title: str
    column: Column

    @property
    def width(self) -> int:
        return math.prod(self.column.sample_shape)

    def heading(self, index: int) -> str:
        """As numpy would pick this value of every row."""
        return self.title if self.width == 1 else f"{self.title}[:, {self.place(index)}]"

    def place(self, index: int) -> str:
        return ", ".join(map(str, np.unravel_index(index, self.column.sample_shape)))


@dataclass(frozen=True, eq=False)
class Cells:
    rows: Indices
    headings: list[str]
    numeric: list[bool]
    texts: list[list[str]]
    """By column, then by row."""
    names: dict[int, list[str]]
    """The class names beside the values of some columns."""
    captions: list[str]
    """The headings, without what they all share."""
    rounded: dict[int, list[str]]
    """Floats in few digits."""
    even: dict[int, list[str]]
    """Floats exactly, with as many digits in each row."""

    def copied(self, places: Sequence[int], columns: Sequence[int], headings: bool) -> str:
        """Tab-separated, with text that a spreadsheet would run as a formula kept as text."""
        lines = [[inert(self.headings[column]) for column in columns]] if headings else []
        for place in places:
            texts = ((self.texts[column][place], self.numeric[column]) for column in columns)
            lines.append([text if numeric else inert(text) for text, numeric in texts])
        return "\n".join(map(_tab_separated, lines))


def parts_of(name: str, column: Column) -> Iterator[Part]:
    if not column.dtype.names:
        yield Part(name, column)
    for field in column.dtype.names or ():
        dtype = column.dtype[field]
        values = Mapped(column, itemgetter(field), column.sample_shape + dtype.shape, dtype.base)
        yield from parts_of(f"{name}.{field}", values)


def table_parts(dataset: Dataset) -> list[Part]:
    """Narrow arrays come first, so that labels are not hidden behind thousands of pixels."""
    names = sorted(dataset, key=lambda name: math.prod(dataset[name].sample_shape) > 1)
    return [part for name in names for part in parts_of(name, _in_cells(dataset.entry(name)))]


def read_cells(dataset: Dataset, first_column: int, rows: Indices, progress: Progress) -> Cells:
    cells, parts = Cells(rows, [], [], [], {}, [], {}, {}), table_parts(dataset)
    start, one_wide = -first_column, sum(part.width > 1 for part in parts) == 1
    shared = f"{next(iter(dataset))}." if len(dataset.entries) == 1 else ""
    for part in parts:
        wanted = range(max(0, -start), min(part.width, PAGE_COLUMNS - start))
        start += part.width
        if not wanted:
            continue
        entry = dataset.entries.get(part.title)
        if entry and entry.class_names and entry.role.kind == "class" and part.width == 1:
            cells.names[len(cells.texts)] = class_texts(part.title, entry, rows, progress)
        values = read_flat(part.column, rows, wanted, progress)
        if values.dtype.kind == "f":
            for place, floats in enumerate(values.T, len(cells.texts)):
                cells.rounded[place] = rounded(floats.tolist())
                cells.even[place] = evened(list(map(exact, floats)))
        cells.headings.extend(map(part.heading, wanted))
        for index in wanted:
            bare = one_wide and index != wanted[0] and part.title in dataset
            heading = part.heading(index).removeprefix(shared)
            cells.captions.append(heading.removeprefix(part.title) if bare else heading)
        cells.numeric.extend([part.column.dtype.kind in "biufc"] * len(wanted))
        cells.texts.extend([exact(value) for value in column] for column in values.T)
    return cells


def _tab_separated(cells: list[str]) -> str:
    # csv quotes only the line breaks that its own terminator has, so that has both.
    out = io.StringIO()
    csv.writer(out, "excel-tab", lineterminator="\r\n").writerow(cells)
    return out.getvalue().removesuffix("\r\n")


def _in_cells(entry: Entry) -> Column:
    """A picture of its own size has no place among the columns, so its shape stands for it."""
    varying = entry.column.varying
    if not varying or not entry.role.pictorial:
        return entry.column
    return Mapped(varying.shapes, _shape_texts, (), np.dtype(object))


def _shape_texts(shapes: Array) -> Array:
    return objects([shape_text(shape) for shape in shapes.tolist()])
