"""The few cells that stand for a row of a table: those in which it differs most from another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npylens.app.display.value_text import brief
from npylens.base.progress import Progress
from npylens.data.classes import label_text
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.health.similarity.embedding import whole_table
from npylens.health.similarity.passes import gathered, sample_of
from npylens.health.subjects import Part

_MOST_COLUMNS = 256
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Cell:
    name: str
    text: str
    prose: bool = False
    """It may take several lines."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows count through all splits, and then on through the test set."""

    parts: Sequence[Part]
    counterparts: Sequence[Part | None]
    spreads: Sequence[Array | None]
    """How far each number usually lies from the middle. None for what is no number."""

    @staticmethod
    def of(data: Dataset, against: Dataset | None, progress: Progress) -> "Sheet":
        parts = _shown_parts(data)
        theirs = _shown_parts(against) if against else []
        by_name = {part.name: part for part in theirs}
        if len(theirs) == len(parts) and by_name.keys() != {part.name for part in parts}:
            by_name = {mine.name: other for mine, other in zip(parts, theirs, strict=True)}
        counterparts = [by_name.get(part.name) for part in parts]
        return Sheet(parts, counterparts, [_spreads(part, progress) for part in parts])

    def cells(self, rows: Sequence[int], most: int) -> list[list[Cell]]:
        """The same cells of each row. Texts come first, and then where the first two differ."""
        values = [self._values(row) for row in rows]
        ranked = []
        for column, (part, spreads) in enumerate(zip(self.parts, self.spreads, strict=True)):
            first, second = values[0][column], values[min(1, len(rows) - 1)][column]
            gaps = _gaps(first, second, spreads) + (np.inf if part.role.kind == "text" else 0)
            ranked += [(-gaps[at], column, at) for at in np.argsort(-gaps, kind="stable")[:most]]
        chosen = [(column, int(at)) for _, column, at in sorted(ranked)[:most]]
        return [[_cell(self.parts[c], own[c], at) for c, at in chosen] for own in values]

    def _values(self, row: int) -> list[Array]:
        length = len(self.parts[0].column) if self.parts else 0
        parts, row = (self.parts, row) if row < length else (self.counterparts, row - length)
        return [np.ravel(part.column[row]) if part else np.zeros(0) for part in parts]


def _shown_parts(data: Dataset) -> list[Part]:
    table = whole_table(data.joined())
    parts = [part for part in table.inputs or table.parts if not part.role.pictorial]
    return parts[:_MOST_COLUMNS]


def _spreads(part: Part, progress: Progress) -> Array | None:
    column = part.column
    if column.varying or column.dtype.kind not in "biuf" or part.role.kind == "class":
        return None
    rows = sample_of(range(len(column)), min(_SAMPLE_ROWS, column.chunk_rows))
    sample = gathered(column.read, rows, progress).reshape(len(rows), -1).astype(np.float64)
    sample[np.isinf(sample)] = np.nan
    sample[0, np.isnan(sample).all(axis=0)] = 0
    apart = np.abs(sample - np.nanmedian(sample, axis=0))
    usual, mean = np.nanmedian(apart, axis=0), np.nanmean(apart, axis=0)
    return np.asarray(np.where(usual > 0, usual, np.where(mean > 0, mean, 1e-9)))


def _gaps(first: Array, second: Array, spreads: Array | None) -> Array:
    """Another class, or a missing number, counts as much as a wide gap."""
    if first.shape != second.shape:
        return np.ones(len(first))
    if spreads is None or len(spreads) != len(first) or second.dtype.kind not in "biuf":
        return np.asarray(3.0 * (first.astype(object) != second.astype(object)))
    with np.errstate(all="ignore"):
        gaps = np.abs(first.astype(np.float64) - second) / spreads
    return np.where(np.isnan(gaps), 3.0 * (np.isnan(first) != np.isnan(second)), gaps)


def _cell(part: Part, values: Array, at: int) -> Cell:
    name = part.name if part.values == 1 else f"{part.name}[{at}]"
    if at >= len(values):
        return Cell(name, "")
    if part.role.kind == "class":
        return Cell(name, brief(label_text(values[at : at + 1].tolist()[0], part.class_names)))
    return Cell(name, brief(values[at]), prose=part.role.kind == "text")
