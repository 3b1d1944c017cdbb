"""Learns what a schema leaves open: nulls, the lengths of lists, and the longest text."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec
import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.formats.parquet.cells import Cells, Ragged, cells_of, is_valid, numbers_in
from npylens.formats.parquet.cursors import Cursor
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.table import Table
from npylens.storage.files import File
from npylens.storage.remembered import remembered

Result = TypeVar("Result")
# Up to this many values, measuring them all is as quick as opening is anyway.
MOST_MEASURED_VALUES = 4 << 20
_LEAST_REMEMBERED_BYTES = 4 << 20
_EXACT_IN_FLOAT64 = 2**53


class Survey(msgspec.Struct):
    shapes: bytes = b""
    """Of every row, or of one if all are alike, as 64-bit numbers."""
    null_values: int = 0
    null_lists: int = 0
    longest_text: int = 1
    ragged: bool = False
    fits_float: bool = True

    def row_shapes(self, leaf: Leaf) -> Array:
        if not leaf.lengths:
            return np.empty((1, 0), np.int64)
        return np.frombuffer(self.shapes, "<i8").reshape(-1, len(leaf.lengths))


def all_cells(table: Table, leaf: Leaf, groups: list[int] | None = None) -> Iterator[Cells]:
    for group in table.groups if groups is None else groups:
        cursor = Cursor(table, leaf, group)
        while cursor.stop < cursor.end:
            cursor.reach(cursor.stop)
            yield cells_of(cursor.array, leaf)


def once(
    table: Table,
    leaf: Leaf,
    work: Callable[[Table, Leaf, File, Progress], Result],
    model: type[Result],
    progress: Progress,
) -> Result:
    """The result of a long pass is kept in the cache."""
    measure = partial(work, table, leaf)
    size = sum(table.counts(leaf, group).stored_bytes for group in table.groups)
    if max(size, table.whole_bytes) < _LEAST_REMEMBERED_BYTES:
        return measure(table.file, progress)
    return remembered(table.file, measure, model, f"{model.__name__} {leaf.number}", progress)


def survey_of(table: Table, leaf: Leaf, progress: Progress) -> Survey:
    shape = _evident_shape(table, leaf)
    if shape is None:
        return once(table, leaf, _measure, Survey, progress)
    return Survey(np.array(shape, "<i8").tobytes())


def _evident_shape(table: Table, leaf: Leaf) -> list[int] | None:
    """Of every row, where the file's own counts make a pass needless."""
    counts = {group: table.counts(leaf, group) for group in table.groups}
    if not counts:
        return [length or 0 for length in leaf.lengths]
    if leaf.dtype.kind == "U" or any(each.may_have_nulls for each in counts.values()):
        return None
    if None not in leaf.lengths:
        return [length or 0 for length in leaf.lengths]
    if leaf.of_bytes or sum(each.values for each in counts.values()) <= MOST_MEASURED_VALUES:
        return None
    first = next(all_cells(table, leaf))
    if not all(len(lengths) and (lengths == lengths[0]).all() for lengths in first.lengths):
        return None
    shape = [int(lengths[0]) for lengths in first.lengths]
    size = math.prod(shape)
    alike = all(each.values == size * table.rows_in(group) for group, each in counts.items())
    return shape if alike else None


def _measure(table: Table, leaf: Leaf, file: File, progress: Progress) -> Survey:
    progress.begin(f"Measuring {leaf.address} in {file.name}", table.rows, "rows")
    survey, runs = Survey(), list[tuple[Array, int]]()
    for cells in all_cells(table, leaf):
        values = cells.values
        survey.null_values += values.null_count
        survey.null_lists += cells.null_lists
        if leaf.dtype.kind == "U":
            survey.longest_text = max(survey.longest_text, cells.longest_text())
        elif leaf.dtype.kind in "iu" and leaf.dtype.itemsize == 8:
            numbers = numbers_in(values)[is_valid(values)]
            largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
            survey.fits_float &= largest <= _EXACT_IN_FLOAT64
        if leaf.lengths:
            try:
                shapes = cells.shapes()
            except Ragged:
                return Survey(ragged=True)
            runs.append((shapes[:1].copy() if (shapes == shapes[0]).all() else shapes, cells.rows))
        progress.advance(cells.rows)
    if runs:
        survey.shapes = _all_shapes(runs, leaf).astype("<i8").tobytes()
    return survey


def _all_shapes(runs: list[tuple[Array, int]], leaf: Leaf) -> Array:
    """From the shapes of each batch, where one may stand for all its rows."""
    first = runs[0][0][:1]
    if all((shapes == first).all() for shapes, _ in runs):
        return first
    shapes = np.concatenate([np.broadcast_to(s, (rows, s.shape[1])) for s, rows in runs])
    # A row without boxes is 0×4, if all boxes have four numbers.
    for axis in range(1, len(leaf.lengths)):
        empty = (shapes[:, :axis] == 0).any(axis=1)
        lengths = shapes[~empty, axis]
        if len(lengths) and (lengths == lengths[0]).all():
            shapes[empty, axis] = lengths[0]
    return shapes
