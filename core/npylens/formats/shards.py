"""Joins shards into one column, and checks that sharded columns line up."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, shape_text
from npylens.data.column import Array, Column, Concatenated, Rows, row_count
from npylens.data.dtypes import common_dtype
from npylens.data.note import Note
from npylens.data.scattered import joined_shards
from npylens.data.varying import WholeArrays, as_varying
from npylens.formats.found import Found, are_different_splits


class OneRow(Column):
    """A whole array as a single row."""

    def __init__(self, source: Column) -> None:
        self.source = source
        self.shape, self.dtype = (1, *source.shape), source.dtype

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if len(out):
            self.source.read_into(slice(0, len(self.source)), out[0])
            out[1:] = out[0]

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(0)

    def unfolded(self) -> Column:
        return self.source


def join(shards: Sequence[Found], stack: bool) -> Found:
    columns = [OneRow(s.column) if stack and not s.scalar else s.column for s in shards]
    # np.array([]) is float64 with no row shape, whatever it was meant to hold.
    filled = [n for n, column in enumerate(columns) if column.shape[0]] or [0]
    parts, holders = [columns[n] for n in filled], [shards[n] for n in filled]
    shapes = {part.shape for part in parts}
    odd = len({shape[1:] for shape in shapes}) > 1 or any(part.varying for part in parts)
    if odd and not _can_vary(parts, stack):
        raise _odd_shards(parts, holders)
    first = holders[0]
    paths = [shard.path for shard in shards]
    folder = common_folder(paths)
    notes = [note for shard in shards for note in shard.notes]
    dtypes = {part.value_dtype for part in parts}
    dtype = common_dtype(parts, look=first.medium.headings)
    if dtype is None:
        examples = {held.column.value_dtype: os.path.basename(held.path) for held in holders}
        raise NpylensError(
            f"The shards in {folder} cannot be joined without changing values: "
            f"{listed([f'{name} is {kind}' for kind, name in examples.items()])}. "
            "Save them with one dtype, or open them apart as NAME=PATH."
        )
    if len(dtypes) > 1 and dtype.kind not in "SU":
        kinds = listed(sorted(map(str, dtypes)))
        notes.append(Note(f"The shards in {folder} are {kinds}; they are read as {dtype}."))
    if not stack and len(shapes) == 1 and len(parts) > 1 and _like_one_sample(parts[0].shape):
        text = (
            f"Each array in {first.path if len(set(paths)) == 1 else folder} is "
            f"{shape_text(parts[0].shape)}, which looks like one sample. To make each one row, "
            "use " + Remedy("stack") + "."
        )
        notes.append(Note(text, remedy="stack"))
    column: Column
    if not odd:
        column = joined_shards(parts, dtype)
    elif stack:
        column = WholeArrays([holder.column for holder in holders], dtype)
        usual, details = _odd_shapes(parts, holders)
        if 2 * len(details) < len(parts):
            notes.append(Note(f"The arrays in {folder} are {usual}", details=details))
    else:
        column = Concatenated([as_varying(part, dtype) for part in parts])
    return replace(
        first,
        column=column,
        path=folder,
        size=sum(shard.size for shard in shards),
        notes=tuple(notes),
        checks=tuple(check for shard in shards for check in shard.checks),
        scalar=False,
        stacked=stack or first.stacked,
        promised_rows=0,
        shard_rows=[column.shape[0] for column in columns],
        shard_count=len(set(paths)),
    )


def _like_one_sample(shape: tuple[int, ...]) -> bool:
    if len(shape) == 3 and shape[2] <= 4:
        return min(shape[:2]) >= 8 or shape[0] == shape[1]
    if len(shape) == 3:
        return (shape[0] == 3 and min(shape[1:]) >= 16) or shape[0] == shape[1] >= 8
    return len(shape) == 2 and shape[0] == shape[1] >= 8


def _can_vary(parts: Sequence[Column], stack: bool) -> bool:
    """Shards whose rows differ in shape are a fault, unless rows are known to differ."""
    numeric = all(part.value_dtype.kind in "biufc" for part in parts)
    expected = stack != any(part.varying for part in parts)
    return numeric and expected and len({len(part.row_shape) for part in parts}) == 1


def _odd_shapes(parts: Sequence[Column], shards: Sequence[Found]) -> tuple[str, tuple[str, ...]]:
    """The end of a sentence, and a line for each odd shard."""
    usual = Counter(part.row_shape for part in parts).most_common(1)[0][0]
    odd = [
        (shard.path, shape_text(part.row_shape))
        for part, shard in zip(parts, shards, strict=True)
        if part.row_shape != usual
    ]
    named = listed([f"{os.path.basename(path)} ({shape})" for path, shape in odd], 5)
    details = tuple(f"{path}: rows of {shape}" for path, shape in odd)
    return f"{shape_text(usual)}, except {named}.", details


def _odd_shards(parts: Sequence[Column], shards: Sequence[Found]) -> NpylensError:
    shapes, details = _odd_shapes(parts, shards)
    text = (
        f"The shards in {common_folder([shard.path for shard in shards])} have rows of {shapes} "
        f"Move or mend {'it' if len(details) == 1 else 'them'}, or open different arrays apart as "
        "NAME=PATH."
    )
    if 2 * len(details) >= len(parts) > 2 and _can_vary(parts, stack=True):
        text += " If each file is one sample, use " + Remedy("stack") + "."
    return NpylensError(text, details=details)


def unpaired_shards(columns: Sequence[Found]) -> Iterator[Note]:
    """A note for each two sharded columns whose shards do not answer one another."""
    sharded = [
        (found, found.group)
        for found in columns
        if found.group and len(found.shard_rows) == len(found.group.keys) > 1
    ]
    # The members of one set of files agree, so a wide table need not be compared with itself.
    if len({id(group) for _, group in sharded}) < 2:
        return
    for (a, of_a), (b, of_b) in combinations(sharded, 2):
        if of_a is of_b or are_different_splits(of_a, of_b):
            continue
        problems = [
            f"{lacking.name} has no shard {_key_text(key)}"
            for lacking, has, lacks in ((a, of_b, of_a), (b, of_a, of_b))
            for key in _only_in(has.keys, lacks.keys)
        ]
        if not problems and list(of_a.keys) != list(of_b.keys):
            problems = ["their names sort in different orders"]
        problems = problems or [
            f"shard {_key_text(key)} has {counted(here, 'row')} in {a.name} and {there:,} in "
            f"{b.name}"
            for key, here, there in zip(of_a.keys, a.shard_rows, b.shard_rows, strict=True)
            if here != there
        ]
        if problems:
            yield Note(
                f"The shards of {a.name} and {b.name} do not line up, so their rows would be "
                f"paired wrongly: {listed(problems, 4)}. Restore or remove those shards, or merge "
                "each column on its own first.",
                "unpaired",
                details=tuple(problems),
                columns=(a.name, b.name),
            )


def _only_in(keys: Sequence[object], others: Sequence[object]) -> list[object]:
    known = set(others)
    return [key for key in keys if key not in known]


def _key_text(key: object) -> str:
    return "_".join(map(str, key)) if isinstance(key, tuple) else str(key)
