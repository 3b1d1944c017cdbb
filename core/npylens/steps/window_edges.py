"""Where windows may lie: within one group, and never across rows that went to another split."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.derived import sliced
from npylens.data.row_index import BLOCK_ROWS, rows_where
from npylens.steps.file_runs import column_in_most_files, file_runs
from npylens.steps.groups import differ, groupings_of


@dataclass(frozen=True)
class Placed:
    """The windows of one split."""

    firsts: Column
    short_runs: int
    """How many runs of rows are too short for a window."""
    longest_run: int


def has_edges(data: Dataset) -> bool:
    return bool(groupings_of(data)) or data.undivided_rows is not None


def edges_of(data: Dataset, split: str, progress: Progress) -> Array:
    """For each row of a split, whether a new run begins there."""
    rows = data.splits[split]
    edges = np.zeros(len(rows), bool)
    edges[:1] = True
    for step in groupings_of(data):
        if (labels := step.labels(data, split, progress)) is not None:
            _mark(edges, labels, differ, progress)
    if data.undivided_rows is not None:
        _mark(edges, sliced(data.undivided_rows, rows), _apart, progress)
    return edges


def _apart(later: Array, earlier: Array) -> Array:
    return np.asarray(later != earlier + 1)


def _mark(
    edges: Array, column: Column, is_edge: Callable[[Array, Array], Array], progress: Progress
) -> None:
    progress.begin("Placing the windows", len(column), "rows")
    for block in chunks(range(1, len(column)), min(column.chunk_rows, BLOCK_ROWS)):
        values = column.read(slice(block.start - 1, block.stop))
        edges[block] |= is_edge(values[1:], values[:-1])
        progress.advance(block.stop - block.start)


def placed(edges: Array, rows: range, reach: int, stride: int) -> Placed:
    """Each run has a window at its first row. `reach` is how far a window's last row lies."""
    is_last, run_start, fitting, longest = np.empty(len(rows), bool), 0, 0, 0
    for block in chunks(range(len(rows)), BLOCK_ROWS):
        places = np.arange(block.start, block.stop)
        starts = np.maximum.accumulate(np.where(edges[block], places, run_start))
        within, run_start = places - starts, int(starts[-1])
        is_last[block] = (within >= reach) & ((within - reach) % stride == 0)
        fitting += int(np.count_nonzero(within == reach))
        longest = max(longest, int(within.max()) + 1)
    firsts = rows_where(rows[: len(rows) - reach], is_last[reach:].__getitem__)
    return Placed(firsts, int(np.count_nonzero(edges)) - fitting, longest)


def crosses_files(
    data: Dataset, split: str, edges: Array | None, reach: int, stride: int, progress: Progress
) -> bool:
    """Where each row is a file, as the frames of a film are, that is the point of a window."""
    own = data.split(split)
    if not reach:
        return False
    if (name := column_in_most_files(own)) is None:
        # Arrays in memory that were appended have seams too, though nothing says where.
        return edges is None and any(entry.storage.shards > 1 for entry in own.entries.values())
    column, storage = own[name], own.entry(name).storage
    ends = {place and place[0] for place in map(column.locate, (0, len(column) - 1))}
    if storage.medium.file_a_row or (storage.shards == 1 and len(ends) == 1):
        return False
    runs = file_runs(own, progress)
    if runs is None or len(runs.starts) == len(runs):
        return False
    starts = runs.starts[1:]
    return bool(((starts - 1) % stride < reach if edges is None else ~edges[starts]).any())


def edge_notes(data: Dataset, reach: int, short_runs: int, crossing: bool) -> Iterator[str]:
    if crossing:
        yield (
            "Windows run from the end of one file into the next. If each file is a recording of "
            "its own, add " + Remedy("group_by_file") + "."
        )
    if short_runs:
        yield (
            f"A window needs {counted(reach + 1, 'row')} of one group in a row, so "
            f"{counted(short_runs, 'shorter run')} of rows gave none."
        )
    for name in dict.fromkeys(step.subject for step in groupings_of(data) if step.subject):
        for split in data.entry(name).absent:
            yield f"The split {split} has no {name}, so its windows may run across groups."
