"""Exact statistics in one streaming pass, and quick ones from a sample."""

import math
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Array, Column, InMemory
from npylens.data.derived import Gathered, Mapped, field_of
from npylens.data.roles import Role
from npylens.data.varying import EachRow, all_values, transposed

Grid = tuple[int, int, int]
"""A row as (values before, channels, values after); see `Role.channel_grid`."""

_TASK_BYTES = 32 << 20
_SAMPLE_BYTES = 8 << 20
# With fewer, numpy's calls are too short for two threads to overlap.
_BLOCK_VALUES = 1 << 19
_MOST_COUNTED_CHANNELS = 8
# BLAS spreads a longer dot product over threads, and its result then depends on their number.
_DOT_VALUES = 4096


@dataclass(frozen=True)
class Moments:
    """Mergeable figures over the finite values. Every field has one entry per channel."""

    count: Array
    mean: Array
    squares: Array
    """The sum of squared distances from the mean."""
    min: Array
    """In the column's own dtype, and meaningless where `count` is 0. So is `max`."""
    max: Array
    nan: Array
    inf: Array
    byte_counts: Array | None = None
    """For 8-bit data, how often each of the 256 bytes occurs in all channels together."""

    @property
    def std(self) -> Array:
        return np.asarray(np.sqrt(self.squares / np.maximum(self.count, 1)))

    def merge(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share, apart = other.count / np.maximum(count, 1), other.mean - self.mean
        mine, theirs = self.byte_counts, other.byte_counts
        with np.errstate(over="ignore", invalid="ignore"):
            squares = self.squares + other.squares + apart * (self.count * share) * apart
        return Moments(
            count,
            self.mean + apart * share,
            squares,
            np.minimum(self.min, other.min),
            np.maximum(self.max, other.max),
            self.nan + other.nan,
            self.inf + other.inf,
            None if mine is None or theirs is None else mine + theirs,
        )

    def figures(self, channel: int | None = None) -> "Figures":
        """Of one channel, or of all together."""
        part = slice(None) if channel is None else slice(channel, channel + 1)
        counts, means = self.count[part], self.mean[part]
        count, nan, inf = int(counts.sum()), int(self.nan[part].sum()), int(self.inf[part].sum())
        if not count:
            return Figures(None, None, None, None, nan, inf)
        anchor = means[counts.argmax()]
        with np.errstate(over="ignore", invalid="ignore"):
            mean = float(anchor + ((means - anchor) * (counts / count)).sum())
            squares = float((self.squares[part] + counts * (means - mean) * (means - mean)).sum())
        number = float if self.min.dtype.kind == "f" else int
        low, high = number(self.min[part].min()), number(self.max[part].max())
        return Figures(low, high, mean, math.sqrt(squares / count), nan, inf)


@dataclass(frozen=True)
class Figures:
    """None where there is no finite value. The std has ddof 0."""

    min: float | None
    max: float | None
    mean: float | None
    std: float | None
    nan: int
    inf: int


def measurable(name: str, column: Column, role: Role) -> dict[str, tuple[Column, Grid]]:
    """The real numbers in a column: itself, the magnitude of complex values, or each field."""
    if column.dtype.names:
        found: dict[str, tuple[Column, Grid]] = {}
        for field in column.dtype.names:
            found |= measurable(f"{name}::{field}", field_of(column, field), Role("vector"))
        return found
    if column.value_dtype.kind == "c":
        dtype = np.finfo(column.value_dtype).dtype
        if column.varying:
            column = EachRow(column, np.abs, replace(column.varying, dtype=dtype))
        else:
            column = Mapped(column, np.abs, column.sample_shape, dtype)
    return {name: by_channel(column, role)} if column.value_dtype.kind in "biuf" else {}


def by_channel(column: Column, role: Role) -> tuple[Column, Grid]:
    """A column and its grid, for `measure`. Rows that vary share a grid with channels last."""
    grid, axis = role.channel_grid(column), role.channel_axis(column)
    if not column.varying or grid[2] == 1:
        return column, grid
    others = [other for other in range(len(column.row_shape)) if other != axis]
    return transposed(column, [*others, axis]), (grid[0] * grid[2], grid[1], 1)


def missing_dates(column: Column, progress: Progress) -> int:
    progress.begin("Counting missing dates", len(column), "rows")
    count = 0
    for rows in chunks(range(len(column)), column.chunk_rows):
        count += int(np.isnat(column.read(rows)).sum())
        progress.advance(rows.stop - rows.start)
    return count


def sampled(column: Column) -> Column:
    """A few runs of rows spread over the column, or the column itself when it is small."""
    wanted = max(1, _SAMPLE_BYTES // max(column.row_bytes, 8))
    if wanted >= len(column):
        return column
    runs = min(wanted, 16)
    starts = np.linspace(0, len(column) - wanted // runs, runs).astype(np.int64)
    return Gathered(column, InMemory((starts[:, None] + np.arange(wanted // runs)).ravel()))


def measure(column: Column, grid: Grid, work: Work, phase: str = "Measuring") -> Moments:
    """The result does not depend on the number of workers."""
    work.progress.begin(phase, column.nbytes)
    parts = work.map(partial(_measure_rows, column, grid), _tasks(column))
    return reduce(Moments.merge, parts, _nothing(column, grid))


def histogram(column: Column, moments: Moments, work: Work, bins: int = 256) -> tuple[Array, Array]:
    """Counts and bin edges of the finite values. Takes a second pass unless they are 8-bit."""
    figures = moments.figures()
    low, high = figures.min, figures.max
    if low is None or high is None:
        return np.zeros(0, np.int64), np.zeros(1)
    if moments.byte_counts is not None:
        values = np.arange(int(low), int(high) + 1)
        return moments.byte_counts[values % 256], np.append(values, high + 1) - 0.5
    if column.value_dtype.kind != "f":
        width = int(high - low) // bins + 1
        bins = int(high - low) // width + 1
        low, high = low - 0.5, low - 0.5 + width * bins
    if low == high:
        margin = max(0.5, abs(low) * 1e-9)
        return np.array([moments.count.sum()]), np.array([low - margin, high + margin])
    work.progress.begin("Counting values", column.nbytes)
    parts = work.map(partial(_bin_rows, column, low, high, bins), _tasks(column))
    return reduce(np.add, parts), np.linspace(low / 2, high / 2, bins + 1) * 2


def bin_places(values: Array, low: float, high: float, bins: int) -> Array:
    """The bin of each of these finite float64 values."""
    # Halved, so that the widest range of float64 does not overflow.
    places = ((values / 2 - low / 2) / (high / 2 - low / 2) * bins).astype(np.intp)
    return places.clip(0, bins - 1)


def _bin_rows(
    column: Column, low: float, high: float, bins: int, task: range, progress: Progress
) -> Array:
    counts = np.zeros(bins, np.int64)
    for rows in chunks(task, column.chunk_rows):
        chunk = all_values(column.read(rows))
        for block in chunks(range(len(chunk)), _BLOCK_VALUES):
            values = chunk[block][np.isfinite(chunk[block])].astype(np.float64)
            counts += np.bincount(bin_places(values, low, high, bins), minlength=bins)
        progress.advance(chunk.nbytes)
    return counts


def _tasks(column: Column) -> list[range]:
    if not column.row_bytes:
        return []
    size = max(column.chunk_rows, max(_TASK_BYTES, column.nbytes // 4096) // column.row_bytes)
    return [range(rows.start, rows.stop) for rows in chunks(range(len(column)), size)]


def _nothing(column: Column, grid: Grid) -> Moments:
    dtype = np.dtype(np.uint8) if column.value_dtype.kind == "b" else column.value_dtype
    low, high = (
        (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    none, zero = np.zeros(grid[1], np.int64), np.zeros(grid[1])
    tally = np.zeros(256, np.int64) if dtype.itemsize == 1 else None
    lows, highs = np.full(grid[1], high, dtype), np.full(grid[1], low, dtype)
    return Moments(none, zero, zero, lows, highs, none, none, tally)


def _measure_rows(column: Column, grid: Grid, task: range, progress: Progress) -> Moments:
    _, channels, after = grid
    total = _nothing(column, grid)
    counted = column.value_dtype.itemsize == 1 and channels <= _MOST_COUNTED_CHANNELS
    tally = np.zeros((channels if counted else 0, 256), np.int64)
    small_chunks = column.chunk_rows * column.row_bytes <= CHUNK_BYTES
    for rows in chunks(task, column.chunk_rows * (2 if small_chunks else 1)):
        chunk = all_values(column.read(rows))
        values = (chunk.view(np.uint8) if chunk.dtype == bool else chunk).reshape(
            -1, channels, after
        )
        if counted:
            _count_bytes(values.view(np.uint8), tally)
        else:
            for block in chunks(range(len(values)), max(1, _BLOCK_VALUES // (channels * after))):
                total = total.merge(_measure_block(values[block]))
        progress.advance(chunk.nbytes)
    return _from_byte_counts(tally, total.min.dtype) if counted else total


def _count_bytes(values: Array, tally: Array) -> None:
    """Pillow's histogram is the fastest byte counter at hand, and it releases the GIL."""
    from PIL import Image

    channels = len(tally)
    if (values.shape[2] > 1 and channels > 1) or channels > 4:
        for channel in range(channels):
            _count_bytes(values[:, channel].reshape(-1, 1, 1).copy(), tally[channel : channel + 1])
        return
    # Four bands at once are quicker than one, so a period of bytes is read as RGBA pixels.
    flat = values.reshape(-1)
    for block in chunks(range(len(flat)), 12 << 20):
        part = flat[block]
        whole = len(part) - len(part) % 12
        if whole:
            mode = "RGB" if channels == 3 else "RGBA"
            size = whole // len(mode), 1
            picture = Image.frombuffer(mode, size, part[:whole].data, "raw", mode, 0, 1)  # type: ignore[arg-type]
            tally += np.array(picture.histogram()).reshape(-1, channels, 256).sum(axis=0)
        np.add.at(tally, (np.arange(len(part) - whole) % channels, part[whole:]), 1)


def _from_byte_counts(tally: Array, dtype: np.dtype[np.generic]) -> Moments:
    values = np.arange(256, dtype=np.uint8).view(dtype)
    count, none = tally.sum(axis=1), np.zeros(len(tally), np.int64)
    mean = (tally * values).sum(axis=1) / np.maximum(count, 1)
    squares = (tally * (values - mean[:, None]) ** 2).sum(axis=1)
    low = np.where(tally, values, values.max()).min(axis=1)
    high = np.where(tally, values, values.min()).max(axis=1)
    return Moments(count, mean, squares, low, high, none, none, tally.sum(axis=0))


def _measure_block(block: Array) -> Moments:
    """`block` is (values before, channels, values after)."""
    channels = block.shape[1]
    if channels <= 32:
        # Reducing is quick only along a long axis that is contiguous.
        lines = np.ascontiguousarray(block.transpose(1, 0, 2)).reshape(channels, -1)
    else:
        lines = block.transpose(0, 2, 1).reshape(-1, channels).T
    low, high, length = lines.min(axis=1), lines.max(axis=1), lines.shape[1]
    none = np.zeros(channels, np.int64)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(low).all() and np.isfinite(high).all():
            wide = lines.astype(np.float64)
            mean = np.where(low == high, wide[:, 0], np.einsum("cn->c", wide) / length)
            wide -= mean[:, None]
            moments = Moments(none + length, mean, _sums_of_squares(wide), low, high, none, none)
        else:
            moments = _measure_around_gaps(lines)
    if block.itemsize == 1:
        tally = np.bincount(block.view(np.uint8).ravel(), minlength=256)
        return replace(moments, byte_counts=tally)
    return moments


def _sums_of_squares(lines: Array) -> Array:
    """BLAS is three times as quick as einsum, on lines that are contiguous."""
    length = lines.shape[1]
    whole = length - length % _DOT_VALUES if lines.flags.c_contiguous else 0
    runs = lines[:, :whole].reshape(len(lines), whole // _DOT_VALUES, _DOT_VALUES)
    rest = lines[:, whole:]
    return np.asarray(np.vecdot(runs, runs).sum(axis=1) + np.einsum("cn,cn->c", rest, rest))


def _measure_around_gaps(lines: Array) -> Moments:
    finite = np.isfinite(lines)
    count, nan = finite.sum(axis=1), np.isnan(lines).sum(axis=1)
    low = lines.min(axis=1, where=finite, initial=np.inf)
    high = lines.max(axis=1, where=finite, initial=-np.inf)
    wide = np.where(finite, lines, 0).astype(np.float64)
    mean = np.where(low == high, low, wide.sum(axis=1) / np.maximum(count, 1)).astype(np.float64)
    squares = (np.where(finite, wide - mean[:, None], 0) ** 2).sum(axis=1)
    return Moments(count, mean, squares, low, high, nan, lines.shape[1] - count - nan)
