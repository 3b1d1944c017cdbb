"""A leaf of numbers, times or text as a column. No null passes for a value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from npylens.base import limits
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.column import Column, Varying
from npylens.data.note import Note
from npylens.data.varying import as_varying
from npylens.formats.found import Found
from npylens.formats.members import check_array
from npylens.formats.parquet.batched import Batched
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.survey import Survey, survey_of
from npylens.formats.parquet.table import Table, damage_named
from npylens.formats.shards import join

Shard = tuple[Table, Leaf]


class Unsupported(Exception):
    """A sound column that is not read. Its text is the reason, as a clause."""


def read_values(shards: Sequence[Shard], label: str, progress: Progress) -> Found:
    """`label` names the column for people."""
    surveys, parts = [], []
    for table, leaf in shards:
        with damage_named(table.file, leaf.address):
            surveys.append(survey_of(table, leaf, progress))
            column = _column(table, leaf, surveys[-1])
        parts.append(Found(column, table.medium, table.file.path, column.stored_bytes))
    if len({part.column.row_shape for part in parts if len(part.column)}) > 1:
        _require_numbers(parts[0].column)
        parts = [replace(p, column=as_varying(p.column, p.column.value_dtype)) for p in parts]
    found = parts[0] if len(parts) == 1 else join(parts, stack=False)
    notes = [note for note in found.notes if note.remedy != "stack"]
    notes += _notes(surveys, shards[0][1], found.column, label)
    return replace(found, notes=tuple(notes))


def _column(table: Table, leaf: Leaf, survey: Survey) -> Batched:
    if survey.ragged:
        raise Unsupported("the lists inside one row differ in length")
    dtype, shapes = leaf.dtype, survey.row_shapes(leaf)
    if dtype.kind == "U":
        if survey.longest_text > limits.TEXT_CHARACTERS:
            most = f"{limits.TEXT_CHARACTERS:,} characters"
            raise Unsupported(f"one of its strings is longer than the limit of {most}")
        dtype = np.dtype(f"U{survey.longest_text}")
    elif survey.null_values and dtype.kind in "biu":
        if not survey.fits_float:
            raise Unsupported("it has nulls, and whole numbers too large to stand beside NaN")
        dtype = np.dtype(np.float64)
    if len(shapes) > 1:
        column = Batched(table, leaf, dtype, None, Varying.of(shapes, dtype))
        _require_numbers(column)
        return column
    shape = leaf.tensor or tuple(shapes[0].tolist())
    try:
        check_array((table.rows, *shape), dtype)
    except ValueError as error:
        raise Unsupported(str(error)) from error
    return Batched(table, leaf, dtype, shape)


def _require_numbers(column: Column) -> None:
    if column.value_dtype.kind not in "biuf":
        raise Unsupported("its rows are lists of text or times that differ in length")


def _notes(surveys: list[Survey], leaf: Leaf, column: Column, label: str) -> Iterator[Note]:
    kind = column.value_dtype.kind
    if nulls := sum(survey.null_values for survey in surveys):
        value = "empty text" if kind == "U" else "NaT" if kind in "mM" else "NaN"
        text = f"{label} has {counted(nulls, 'null')}, read as {value}"
        widened = f", so it is float64 and not {leaf.dtype}" if leaf.dtype.kind in "biu" else ""
        yield Note(f"{text}{widened}.")
    if nulls := sum(survey.null_lists for survey in surveys):
        yield Note(f"{label} has {counted(nulls, 'null list')}, read as empty.")
    if leaf.rounded:
        yield Note(f"{label} holds decimals, which are read as the nearest float64.")
    if leaf.time_zone not in ("", "UTC", "+00:00"):
        yield Note(f"{label} holds times in {leaf.time_zone}, which are read as UTC.")
