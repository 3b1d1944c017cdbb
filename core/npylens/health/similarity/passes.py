"""Goes through rows on several threads, a chunk at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Array, Indices, Rows

Result = TypeVar("Result")

CHUNK_ROWS = 1024


def each_chunk(
    phase: str,
    rows: range,
    function: Callable[[slice], Result],
    progress: Progress,
    size: int = CHUNK_ROWS,
) -> Iterator[Result]:
    """Results in order. Always on this machine, since `function` shares an index in memory."""
    import faiss

    def run(chunk: slice, progress: Progress) -> Result:
        # The threads of OpenMP spin while they wait, which is ruinous on a busy machine.
        faiss.omp_set_num_threads(1)
        result = function(chunk)
        progress.advance(chunk.stop - chunk.start)
        return result

    progress.begin(phase, len(rows), "rows")
    return Work(progress).map(run, list(chunks(rows, size)))


def for_each_chunk(
    phase: str, rows: range, function: Callable[[slice], None], progress: Progress
) -> None:
    for _ in each_chunk(phase, rows, function, progress):
        pass


def sample_of(rows: range, most: int) -> Indices:
    """Ascending, and the same each time."""
    picked = np.random.default_rng(0).choice(len(rows), min(most, len(rows)), replace=False)
    return np.sort(picked) + rows.start


def gathered(
    read: Callable[[Rows], Array], rows: Indices, progress: Progress, size: int = CHUNK_ROWS
) -> Array:
    """`read` of many rows, without the working memory for all of them at once."""
    first = read(rows[:size])
    result = np.empty((len(rows), *first.shape[1:]), first.dtype)
    result[:size] = first
    for chunk in chunks(range(len(first), len(rows)), size):
        result[chunk] = read(rows[chunk])
        progress.check()
    return result
