"""Decides which columns say what a row is, and which say what a model should answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npylens.base.file_names import in_split_order
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.derived import field_of
from npylens.data.guess import guess_role
from npylens.data.roles import Role

_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(ids?|uuid|idx|index|indices|(file_?)?(name|path)s?|files?|unnamed: 0)$)"
    r"|[a-z]I[dD]$"
)
_TARGET_NAME = re.compile(
    r"(^|[^a-z])(labels?|targets?|class(es)?)($|[^a-z])|(^|[^a-z])y$|^y_", re.IGNORECASE
)
_COORDINATE_NAME = re.compile(r"(^|[^a-z])y$", re.IGNORECASE)
_COUNTER_ROWS = range(12, 2048)
_FEWEST_CATEGORIES = 4


@dataclass(frozen=True, eq=False)
class Part:
    """A column, or one field of a structured column."""

    name: str
    column: Column
    role: Role
    class_names: tuple[str, ...] = ()
    whole: "Part | None" = None
    """What a field belongs to. Steps take whole columns, so a field has no fix of its own."""
    field: str = ""
    joined_name: str = ""

    @property
    def plain_name(self) -> str:
        """Without its split word."""
        return self.joined_name or self.name

    @property
    def source(self) -> Column:
        return self.whole.source if self.whole else self.column

    def within(self, chunk: Array) -> Array:
        """Its own values in rows of `source`."""
        return self.whole.within(chunk)[self.field] if self.whole else chunk

    @property
    def values(self) -> int:
        column = self.column
        return max(column.row_values, 2) if column.varying else column.row_values

    @property
    def rich(self) -> bool:
        """Whether its rows are too varied to repeat by chance."""
        if self.role.kind == "class":
            return False
        return self.values > 1 or self.column.dtype.kind in "SUOV"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns that belong together."""

    length: int
    parts: list[Part]
    inputs: list[Part]
    """Rows are identical when all of these are. Empty when repeats mean nothing."""
    labels: list[Part]
    split: str = ""
    """Empty unless the dataset has several."""

    def is_input(self, part: Part) -> bool:
        return part in self._input_set

    @cached_property
    def _input_set(self) -> set[Part]:
        return set(self.inputs)


def tables_of(data: Dataset) -> list[Table]:
    """The training split's come first."""
    if len(data.split_rows) > 1:
        splits = in_split_order(data.split_rows)
        return [replace(t, split=split) for split in splits for t in tables_of(data.split(split))]
    tables = []
    for names in data.families():
        length, parts, split = len(data[names[0]]), list[Part](), ""
        for name in names:
            entry = data.entry(name)
            part = Part(name, entry.column, entry.role, entry.class_names)
            if data.members and entry.joined_name:
                part, split = replace(part, joined_name=entry.joined_name), entry.source_split
            parts += _fields(part)
        if length and parts:
            inputs, labels = _divide(parts)
            tables.append(Table(length, parts, inputs, labels, split))
    order = [*data.members, ""]
    return sorted(tables, key=lambda table: order.index(table.split))


def distinctive(parts: Sequence[Part]) -> bool:
    """Whether two rows that agree in all of `parts` are more than a coincidence."""
    if len(parts) >= _FEWEST_CATEGORIES or any(part.rich for part in parts):
        return True
    return len(parts) > 1 and any(part.role.kind != "class" for part in parts)


def _fields(part: Part) -> Iterator[Part]:
    column = part.column
    if column.row_bytes and column.dtype.names is None:
        yield part
    for field in column.dtype.names or ():
        name, values = f"{part.name}::{field}", field_of(column, field)
        yield from _fields(Part(name, values, guess_role(field, values), whole=part, field=field))


def _divide(parts: list[Part]) -> tuple[list[Part], list[Part]]:
    """The inputs and the labels. Identifiers are neither."""
    parts = [part for part in parts if not part.role.single and not _identifies(part)]
    if images := [part for part in parts if part.role.kind == "image"]:
        inputs = [part for part in images if not _TARGET_NAME.search(part.plain_name)] or images
        return inputs, [part for part in _without(parts, inputs) if _describes_image(part)]
    singles = {part.plain_name.lower() for part in parts if part.values == 1}
    named = [part for part in parts if _named_as_target(part, singles)]
    classes = [part for part in parts if part.role.kind == "class"]
    masks = [part for part in parts if part.role.kind == "mask"]
    if any(part.rich for part in parts):
        labels = named or classes
    else:
        # In a table of single values, a class among several is most likely a feature.
        labels = named or (classes if len(classes) == 1 or classes == parts else [])
    inputs = _without(parts, labels + masks)
    if distinctive(inputs):
        return inputs, _without(parts, inputs)
    return masks, _without(labels, masks)


def _without(parts: list[Part], others: list[Part]) -> list[Part]:
    unwanted = set(others)
    return [part for part in parts if part not in unwanted]


def _named_as_target(part: Part, singles: set[str]) -> bool:
    """`singles` names the parts that have one value a row."""
    # Beside a single number x, a number y is a coordinate.
    if _COORDINATE_NAME.search(part.plain_name) and part.plain_name.lower()[:-1] + "x" in singles:
        return part.role.kind == "class"
    return bool(_TARGET_NAME.search(part.plain_name))


def _describes_image(part: Part) -> bool:
    """Text, times and many-valued whole numbers beside an image usually only name it."""
    if part.role.kind == "vector" and (part.values > 1 or part.column.value_dtype.kind == "f"):
        return True
    return part.role.kind in ("class", "mask") or bool(_TARGET_NAME.search(part.plain_name))


def _identifies(part: Part) -> bool:
    if part.values != 1 or _TARGET_NAME.search(part.plain_name):
        return False
    column = part.column
    first = column.read(slice(0, min(len(column), _COUNTER_ROWS.stop, column.chunk_rows))).ravel()
    if _ID_NAME.search(part.plain_name):
        # A class such as `category_id` repeats itself.
        return part.role.kind != "class" or 2 * len(np.unique(first)) > len(first)
    counts = column.dtype.kind in "iuf" and len(first) >= _COUNTER_ROWS.start
    return counts and bool((first[1:] == first[:-1] + 1).all())
