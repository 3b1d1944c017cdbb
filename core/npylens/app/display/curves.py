"""Rows of numbers as lines."""

import math

import numpy as np

from npylens.app.display.blocks import read_block
from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Indices
from npylens.data.varying import shaped_like

MOST_LINES = 8
_LONG_ROW_BYTES = 8 << 20


def read_lines(column: Column, rows: Indices, points: int, progress: Progress) -> list[Array]:
    """For each row (lines, points) as float64, running along its `line_axis`.

    A longer signal keeps the lowest and highest value of each stretch, so no spike is lost.
    """
    if not column.varying:
        return _lines(column, rows, line_axis(column), points, progress)
    found = []
    for row in rows.tolist():
        alone = shaped_like(column, row)
        if alone.row_values:
            found += _lines(alone, np.array([row]), line_axis(column), points, progress)
        else:
            found.append(np.zeros((0, 0)))
    return found


def line_axis(column: Column) -> int:
    """The first axis that varies, or else the longest."""
    shape = column.row_shape
    return shape.index(None) if None in shape else int(np.argmax(column.largest_shape))


def _lines(
    column: Column, rows: Indices, along: int, points: int, progress: Progress
) -> list[Array]:
    shape = column.sample_shape
    picks: list[range] = []
    room = MOST_LINES
    for axis, length in reversed(list(enumerate(shape))):
        picks.insert(0, range(length if axis == along else min(length, room)))
        room = room if axis == along else max(1, room // length)
    stretch = math.ceil(2 * shape[along] / points) if shape[along] > points else 1
    if (
        along == 0
        and column.row_bytes > _LONG_ROW_BYTES
        and (steps := column.unfolded()) is not None
    ):
        spans = (range(row * shape[0], (row + 1) * shape[0]) for row in rows.tolist())
        return [_long_lines(steps, span, picks[1:], stretch, progress) for span in spans]
    found: list[Array] = []
    for part in chunks(range(len(rows)), column.chunk_rows):
        block = np.moveaxis(read_block(column, rows[part], picks, progress), along + 1, -1)
        found.extend(_thinned(block.reshape(len(block), -1, shape[along]), stretch))
    return found


def to_unit_square(lines: Array) -> Array:
    """Heights from 0 to 1, with NaN where there is nothing to draw."""
    finite = np.isfinite(lines)
    if not finite.any():
        return np.full(lines.shape, np.nan)
    low, high = lines[finite].min() / 2, lines[finite].max() / 2
    heights = (lines / 2 - low) / (high - low) if high > low else np.full(lines.shape, 0.5)
    return np.where(finite, heights, np.nan)


def _long_lines(
    steps: Column, span: range, picks: list[range], stretch: int, progress: Progress
) -> Array:
    """One row, read a few stretches at a time. `steps` has a row for each step of the signal."""
    key, pieces = (slice(None), *(slice(pick.stop) for pick in picks)), []
    for part in chunks(span, stretch * max(1, steps.chunk_rows // stretch)):
        progress.check()
        block = steps.read(part)[key]
        pieces.append(_thinned(block.reshape(len(block), -1).T, stretch))
    return np.concatenate(pieces, axis=-1)


def _thinned(block: Array, stretch: int) -> Array:
    block = np.abs(block) if block.dtype.kind == "c" else block
    if stretch > 1:
        starts = np.arange(0, block.shape[-1], stretch)
        ends = [extreme.reduceat(block, starts, axis=-1) for extreme in (np.fmin, np.fmax)]
        block = np.stack(ends, axis=-1).reshape(*block.shape[:-1], -1)
    return block.astype(np.float64)
