"""Row numbers, held in as few bytes as they need, and worked out a block at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Indices, Rows

BLOCK_ROWS = 1 << 16


class RowIndex(Column):
    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers
        self.shape, self.dtype = numbers.shape, np.dtype(np.int64)

    def read(self, rows: Rows) -> Array:
        return self.numbers[rows].astype(np.int64)


def rows_where(rows: range, wanted: Callable[[slice], Array]) -> Column:
    """Those of `rows` that `wanted` marks. It is given places in `rows`, and is asked twice."""
    blocks = list(chunks(range(len(rows)), BLOCK_ROWS))
    count = sum(int(np.count_nonzero(wanted(block))) for block in blocks)
    numbers, filled = np.empty(count, np.min_scalar_type(rows.stop)), 0
    for block in blocks:
        found = np.flatnonzero(wanted(block)) + (rows.start + block.start)
        numbers[filled : filled + len(found)] = found
        filled += len(found)
    return RowIndex(numbers)


def counts_of(codes: Array, classes: int) -> Indices:
    """`np.bincount` would first widen all codes to eight bytes."""
    counts = np.zeros(max(classes, 1), np.int64)
    for block in chunks(range(len(codes)), BLOCK_ROWS):
        counts += np.bincount(codes[block], minlength=len(counts))
    return counts


def ranks_in_class(
    order: Column, codes: Array, classes: int, progress: Progress
) -> Iterator[tuple[Indices, Array, Indices]]:
    """Rows in `order`, their codes, and how many rows of its class came before each."""
    seen = np.zeros(max(classes, 1), np.int64)
    for block in chunks(range(len(order)), BLOCK_ROWS):
        rows = order.read(block)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        ordered = codes[rows]
        yield (
            rows,
            ordered,
            seen[ordered] + np.arange(len(rows)) - np.searchsorted(ordered, ordered),
        )
        seen += np.bincount(ordered, minlength=len(seen))
        progress.advance(len(rows))
