"""Reads a part of each row, without holding more of a huge row than is needed."""

import math
from collections.abc import Sequence

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import size_text
from npylens.data.column import Array, Column, Indices
from npylens.storage.files import browsing

_SMALL_ROW_BYTES = 1 << 20
_READ_BYTES = 8 << 20
_MOST_SINGLE_VALUES = 1 << 14
LARGEST_WHOLE_ROW = 1 << 30


def read_block(column: Column, rows: Indices, picks: Sequence[range], progress: Progress) -> Array:
    """`column[rows]`, with one range picked from each further axis."""
    shape = (len(rows), *map(len, picks))
    while column.row_bytes > _SMALL_ROW_BYTES and picks:
        many_values = len(picks) == 1 and len(rows) * len(picks[0]) > _MOST_SINGLE_VALUES
        if many_values or (unfolded := column.unfolded()) is None:
            break
        rows = (rows[:, None] * column.shape[1] + np.asarray(picks[0], np.int64)).ravel()
        column, picks = unfolded, picks[1:]
    if column.row_bytes > LARGEST_WHOLE_ROW:
        raise NpylensError(
            f"One row takes {size_text(column.row_bytes)}, and this source cannot be read in "
            f"smaller parts. Rows of up to {size_text(LARGEST_WHOLE_ROW)} can be shown."
        )
    key = (slice(None), *(slice(pick.start, pick.stop, pick.step) for pick in picks))
    out = np.empty((len(rows), *map(len, picks)), column.dtype)
    for part in chunks(range(len(rows)), max(1, _READ_BYTES // max(column.row_bytes, 8))):
        progress.check()
        out[part] = _read(column, rows[part])[key]
    return out.reshape(shape)


def read_flat(column: Column, rows: Indices, values: range, progress: Progress) -> Array:
    """A run of the values of each flattened row, as (rows, values)."""
    picks = [range(length) for length in column.sample_shape]
    start, inner = values.start, math.prod(column.sample_shape)
    for axis, length in enumerate(column.sample_shape):
        inner //= length
        first = start // inner
        picks[axis] = range(first, (start + len(values) - 1) // inner + 1)
        start -= first * inner
        if len(picks[axis]) > 1:
            break
    block = read_block(column, rows, picks, progress)
    return block.reshape(len(rows), math.prod(block.shape[1:]))[:, start : start + len(values)]


@browsing()
def _read(column: Column, rows: Indices) -> Array:
    if (np.diff(rows) == 1).all():
        return column.read(slice(int(rows[0]), int(rows[-1]) + 1))
    return column.read(rows)
