"""Which file each row lies in, found by asking for few of the rows."""

from array import array

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Rows, row_numbers
from npylens.data.dataset import Dataset
from npylens.data.row_index import BLOCK_ROWS

Place = tuple[str, int] | None


class FileRuns(Column):
    """The number of each row's file."""

    def __init__(self, starts: Array, files: Array, rows: int) -> None:
        self.starts, self.files = starts, files
        self.shape, self.dtype = (rows,), files.dtype

    def read(self, rows: Rows) -> Array:
        return self.files[np.searchsorted(self.starts, row_numbers(rows), "right") - 1]


def column_in_most_files(data: Dataset) -> str | None:
    """Of one split. Labels may lie in one file, beside the many of their samples."""
    spreads: dict[str, tuple[int, int]] = {}
    for name, entry in data.entries.items():
        column = entry.column
        if len(column):
            ends = {place[0] for row in (0, len(column) - 1) if (place := column.locate(row))}
            spreads |= {name: (entry.storage.shards, len(ends))} if ends else {}
    return max(spreads, key=spreads.__getitem__, default=None)


def file_runs(data: Dataset, progress: Progress) -> FileRuns | None:
    """Of one split. None if its rows lie in no files."""
    if (name := column_in_most_files(data)) is None:
        return None
    column, in_order = data[name], _rises(data.source_rows, progress)
    numbers: dict[str, int] = {}
    starts, files = array("q"), array("I")
    progress.begin("Finding the files", len(column), "rows")
    spans = [(0, column.locate(0), len(column) - 1, column.locate(len(column) - 1))]
    while spans:
        first, start, last, end = spans.pop()
        if first < last and not (in_order and _one_run(start, end, last - first)):
            middle = (first + last) // 2
            spans.append((middle + 1, column.locate(middle + 1), last, end))
            spans.append((first, start, middle, column.locate(middle)))
            continue
        number = numbers.setdefault(start[0] if start else "", len(numbers))
        if not files or files[-1] != number:
            starts.append(first)
            files.append(number)
        progress.advance(last + 1 - first)
    return FileRuns(np.asarray(starts), np.asarray(files), len(column))


def _one_run(start: Place, end: Place, distance: int) -> bool:
    """Whether two rows lie in one file, with room there for all those between them."""
    if not start or not end:
        return start == end
    return start[0] == end[0] and end[1] - start[1] >= distance


def _rises(numbers: Column, progress: Progress) -> bool:
    for rows in chunks(range(1, len(numbers)), BLOCK_ROWS):
        if (np.diff(numbers.read(slice(rows.start - 1, rows.stop))) <= 0).any():
            return False
        progress.check()
    return True
