"""Columns along the rows, at any zoom."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from npylens.app.display.value_text import brief, exact
from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column

MOST_TRACES = 6
FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Trace:
    """Each stretch of rows keeps its lowest and highest value, so no spike is lost."""

    rows: range
    """The first row of each stretch."""
    lows: Array
    highs: Array
    """Both are NaN for a stretch with no finite value."""
    gaps: Array
    """How many values of each stretch are NaN or infinite."""
    values: Array | None
    """As they are stored, if each stretch is one row."""

    @property
    def span(self) -> tuple[float, float] | None:
        if np.isnan(self.lows).all():
            return None
        return float(np.nanmin(self.lows)), float(np.nanmax(self.highs))


def can_trace(column: Column) -> bool:
    return column.dtype.kind in "biuf"


def read_traces(
    columns: Sequence[Column], rows: range, points: int, progress: Progress
) -> list[Trace]:
    progress.begin("Reading", len(rows) * len(columns), "rows")
    return [_trace(column, rows, points, progress) for column in columns]


def _trace(column: Column, rows: range, points: int, progress: Progress) -> Trace:
    stretch = max(1, math.ceil(len(rows) / points))
    # Stretches begin at multiples of their length, so that a curve holds still as it is dragged.
    rows = range(rows.start - rows.start % stretch, min(rows.stop + stretch, len(column)))
    starts = rows[::stretch]
    lows, highs = np.full((2, len(starts)), np.nan)
    gaps, kept = np.zeros(len(starts), np.int64), []
    for part in chunks(rows, column.chunk_rows):
        stored = column.read(part)
        kept += [stored] if stretch == 1 else []
        finite = np.isfinite(stored)
        values = stored if finite.all() else np.where(finite, stored, np.nan)
        first, into = divmod(part.start - rows.start, stretch)
        cuts = np.arange(-into, len(values), stretch).clip(0)
        places = slice(first, first + len(cuts))
        lows[places] = np.fmin(lows[places], np.fmin.reduceat(values, cuts))
        highs[places] = np.fmax(highs[places], np.fmax.reduceat(values, cuts))
        if values is not stored:
            gaps[places] += np.add.reduceat(~finite, cuts, dtype=np.int64)
        progress.advance(len(values))
    return Trace(starts, lows, highs, gaps, np.concatenate(kept) if kept else None)


def zoomed(shown: range, total: int, factor: float, around: float) -> range:
    """`factor` times as many rows, with the row `around` staying in its place."""
    rounded = math.ceil if factor > 1 else math.floor
    count = min(max(rounded(len(shown) * factor), FEWEST_ROWS), total)
    share = (around - shown.start) / max(len(shown), 1)
    return moved(range(count), total, round(around - share * count))


def moved(shown: range, total: int, start: int) -> range:
    start = max(0, min(start, total - len(shown)))
    return range(start, start + len(shown))


def round_rows(shown: range, most: int) -> range:
    """At most so many round row numbers, to label an axis with."""
    power = 10 ** max(0, len(str(len(shown) // max(most, 1))) - 1)
    step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * max(most, 1) >= len(shown))
    return range(-(-shown.start // step) * step, shown.stop, step)


def describe(traces: Mapping[str, Trace], row: int | None) -> str:
    """The values at a row, or their range in its stretch. Empty for a row that was not read."""
    starts = next(iter(traces.values())).rows
    if row is None or not starts.start <= row < starts.stop:
        return ""
    place, parts = (row - starts.start) // starts.step, []
    for name, trace in traces.items():
        if trace.values is not None:
            parts.append(f"{name} {exact(trace.values[place])}")
            continue
        low, high, gaps = trace.lows[place], trace.highs[place], int(trace.gaps[place])
        facts = [f"{brief(low)} to {brief(high)}"] if low == low else []
        facts += [f"{gaps:,} not finite"] if gaps else []
        parts.append(f"{name} {', '.join(facts)}")
    first, last = starts[place], min(starts[place] + starts.step, starts.stop) - 1
    rows = f"Row {first:,}" if first == last else f"Rows {first:,}–{last:,}"
    return f"{rows}:  {'  ·  '.join(parts)}"
