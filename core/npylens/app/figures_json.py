"""Exact statistics, in the form that `stats --json` prints."""

import math
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy, worded
from npylens.base.threads import Work
from npylens.data.classes import TooManyClasses, count_classes, label_text
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.statistics import Figures, measurable, measure, missing_dates

_MOST_CHANNELS = 1024


def statistics_json(data: Dataset, work: Work) -> dict[str, Any]:
    columns: dict[str, dict[str, Any]] = {}
    for name, entry in data.entries.items():
        columns |= _statistics(name, entry, work)
    return {"columns": columns, "notes": notes_json(data)}


def notes_json(data: Dataset) -> list[str]:
    notes = [note.text for note in data.notes]
    try:
        len(data)
    except NpylensError as unequal:
        notes.append(unequal.message)
    return [worded(note, Remedy.as_flag) for note in notes]


def _statistics(name: str, entry: Entry, work: Work) -> dict[str, dict[str, Any]]:
    found = {name: _plain(Figures(None, None, None, None, 0, 0))}
    for part, (column, grid) in measurable(name, entry.column, entry.role).items():
        grid = grid if grid[1] <= _MOST_CHANNELS else (math.prod(grid), 1, 1)
        moments = measure(column, grid, work, f"Measuring {part}")
        found[part] = _plain(moments.figures())
        if grid[1] > 1:
            found[part]["channels"] = [_plain(moments.figures(k)) for k in range(grid[1])]
    if entry.column.dtype.kind in "mM":
        found[name]["nan"] = missing_dates(entry.column, work.progress)
    if entry.role.kind == "class":
        with suppress(TooManyClasses):
            counts = count_classes(name, entry.column, work.progress)
            found[name]["classes"] = {label_text(value): count for value, count in counts.items()}
    return found


def _plain(figures: Figures) -> dict[str, Any]:
    """JSON has no inf, which the spread of values near the limit of float64 can reach."""
    return {k: v if v is None or math.isfinite(v) else None for k, v in asdict(figures).items()}
