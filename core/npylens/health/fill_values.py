"""Finds numbers such as -9999, which stand for missing values."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.column import Array
from npylens.health.finding import Finding
from npylens.health.subjects import Part

_LEAST = 99
_NINES = [10.0**digits - less for digits in range(2, 11) for less in (1, 0.1, 0.01)]
_REPEATED = [float(digit * count) for digit in "678" for count in (3, 4, 5)]
_TYPE_ENDS = [2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)] + [2.0**63]
# netCDF's default, the largest float32 as it is and as it is typed, and the largest float64.
_HUGE = [9.969209968386869e36, 3.4028234663852886e38, 3.4e38, 1.7976931348623157e308]
_POWERS = [float(f"1e{power}") for power in (9, 10, 20, 30, 32, 34, 35, 36, 37, 38)]
_MOST_TRIED = 4


@cache
def _fills_of(dtype: np.dtype[Any]) -> Array:
    sizes = [*_NINES, 999.25, *_REPEATED, *_TYPE_ENDS, *_HUGE, *_POWERS]
    values = [*sizes, *(-size for size in sizes)]
    if dtype.kind == "f":
        largest = float(np.finfo(dtype).max)
        return np.sort(np.array([v for v in values if abs(v) <= largest], dtype))
    ends = np.iinfo(dtype)
    whole = [int(v) for v in values if v.is_integer() and ends.min <= v <= ends.max]
    return np.sort(np.array([*whole, ends.max], dtype))


def may_have_fills(part: Part) -> bool:
    """In a byte, every value is too near the others."""
    dtype = part.column.value_dtype
    return dtype.kind in "iuf" and dtype.itemsize > 1


def suspects_among(ends: Array) -> set[float]:
    """`ends` are the lowest or the highest value of each of some rows."""
    if ends.dtype.kind not in "iuf" or ends.dtype.itemsize == 1:
        return set()
    large = ends[(ends >= _LEAST) | (ends <= -_LEAST)]
    fills = _fills_of(ends.dtype)
    # np.isin would sort them anew for each of a table's columns.
    return set(large[fills.take(fills.searchsorted(large), mode="clip") == large].tolist())


def fill_findings(part: Part, suspects: Iterable[float], progress: Progress) -> Iterator[Finding]:
    """The farthest go first, and are then no longer among the values that the others must avoid."""
    fills: list[float] = []
    for value in sorted(suspects, key=abs, reverse=True)[:_MOST_TRIED]:
        if finding := _judged(part, value, fills, progress):
            fills.append(value)
            yield finding


def _judged(part: Part, value: float, fills: list[float], progress: Progress) -> Finding | None:
    """It must lie further from the other values of its channel than those lie from each other."""
    channels = part.role.channel_grid(part.column)[1]
    low, high = np.full(channels, np.inf), np.full(channels, -np.inf)
    hits = np.zeros(channels, np.int64)
    for _, cells in _cells(part, progress):
        is_fill = cells == value
        sound = np.isfinite(cells) & ~is_fill & ~np.isin(cells, fills)
        wide = cells.astype(np.float64)
        low = np.minimum(low, wide.min(axis=(0, 1, 3), where=sound, initial=np.inf))
        high = np.maximum(high, wide.max(axis=(0, 1, 3), where=sound, initial=-np.inf))
        hits += is_fill.sum(axis=(0, 1, 3))
        if not _is_apart(value, low, high).any():
            return None
    # A channel with one other value is a switch, as a mask of 0 and 65535 is.
    filled = _is_apart(value, low, high) & (hits > 0) & ((high > low) | (value < 0))
    if not (filled & (high >= low)).any():
        return None
    rows = [
        first + np.flatnonzero((cells[:, :, filled] == value).any(axis=(1, 2, 3)))
        for first, cells in _cells(part, progress)
    ]
    found = np.concatenate(rows)
    shown = f"{value:.7g}" if abs(value) >= 1e15 or value % 1 else int(value)
    message = (
        f"{part.name} holds {shown} in {counted(len(found), 'row')}, "
        f"{counted(int(hits[filled].sum()), 'time')} in all, where its other values run from "
        f"{low[filled].min():.4g} to {high[filled].max():.4g}. That looks like a fill value for "
        "missing data, which distorts the mean, normalisation and the loss."
    )
    return Finding("fill_value", part.name, len(found), message, found)


def _is_apart(value: float, low: Array, high: Array) -> Array:
    with np.errstate(all="ignore"):
        gap = np.maximum(low - value, value - high)
        # Small positive numbers such as 99 are often real, so they must stand out more.
        apart: Array = gap > (high - low) * (5 if 0 < value < 9999 else 1)
    return apart


def _cells(part: Part, progress: Progress) -> Iterator[tuple[int, Array]]:
    """Some rows as (rows, values before, channels, values after), with the number of the first."""
    axis = part.role.channel_axis(part.column)
    for rows in chunks(range(len(part.source)), part.source.chunk_rows):
        progress.check()
        chunk = part.within(part.source.read(rows))
        if not part.column.varying:
            yield rows.start, chunk.reshape(len(chunk), *part.role.channel_grid(part.column))
            continue
        for number, row in enumerate(chunk, rows.start):
            yield number, row.reshape(1, *part.role.grid_of(row.shape, axis))
