"""The order of the rows in each epoch, cut into runs. A run is whole batches, read at once."""

import itertools
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from npylens.base.errors import NpylensError
from npylens.base.threads import cores_in_use
from npylens.base.turns import Turns
from npylens.data.column import Array, Column, Counting, Indices, Rows
from npylens.data.permutation import Permutation
from npylens.loaders.feed import Feed

# Reading many small batches at once spares calls, and touches each shard or block less often.
_RUN_WORKING_BYTES = 16 << 20
_MOST_CHUNKS_A_RUN = 8
# Parsing a run of records costs as much as decoding ten photos, however short the run is.
_FEW_ROWS, _FEW_ROWS_WORKING_BYTES = 96, 48 << 20
# Shuffling a few hundred rows takes nearly as long as shuffling this many.
_SHUFFLED_AT_ONCE = 8192


class Order:
    """It depends on the seed and the epoch alone, so a run can be taken up at any epoch."""

    def __init__(self, rows: int, shuffle: bool, seed: int, initial_epoch: int) -> None:
        if initial_epoch < 0:
            raise NpylensError(f"There is no epoch {initial_epoch}. They count from 0.")
        self.rows, self.shuffle, self.seed = rows, shuffle, seed
        self._epochs: Iterator[int] = itertools.count(initial_epoch)

    def next_epoch(self) -> int:
        return next(self._epochs)

    def of(self, epoch: int) -> Column:
        if self.shuffle:
            return Permutation(range(self.rows), self.seed, f"epoch {epoch}")
        return Counting(range(self.rows))


@dataclass(frozen=True)
class Epochs:
    feed: Feed
    order: Order
    batch_size: int
    drop_remainder: bool
    _turns: Turns = field(default_factory=Turns, init=False)

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise NpylensError(f"A batch cannot have {self.batch_size} rows. Choose 1 or more.")

    @cached_property
    def rows(self) -> int:
        """In each epoch."""
        return len(self.feed) - (len(self.feed) % self.batch_size if self.drop_remainder else 0)

    @property
    def batch_count(self) -> int:
        return -(-self.rows // self.batch_size)

    @cached_property
    def run_rows(self) -> int:
        columns = self.feed.columns.values()
        if any(column.varying for column in columns):
            return self.batch_size  # Each batch is padded to its own longest row.
        # Longer runs open each shard less often, and only one of them is read at a time.
        most_bytes = _RUN_WORKING_BYTES * (2 if self.feed.mostly_opens_files else 1)
        row_bytes = max(1, sum(column.working_bytes for column in columns))
        fitting = max(most_bytes // row_bytes, min(_FEW_ROWS, _FEW_ROWS_WORKING_BYTES // row_bytes))
        quick = _MOST_CHUNKS_A_RUN * min(column.chunk_rows for column in columns)
        return max(1, min(fitting, quick) // self.batch_size) * self.batch_size

    @property
    def run_starts(self) -> range:
        return range(0, self.rows, self.run_rows)

    def read_run(self, epoch: int, start: int, aligned: bool = False) -> list[Array]:
        rows: Rows = slice(start, min(start + self.run_rows, self.rows))
        if self.order.shuffle:
            rows = self._shuffled(epoch, start)
        turn = self._turns.taken() if self.feed.mostly_opens_files else nullcontext()
        with turn, cores_in_use():
            return self.feed.padded(self.feed.read(rows, aligned))

    def _shuffled(self, epoch: int, start: int) -> Indices:
        step = max(1, _SHUFFLED_AT_ONCE // self.run_rows) * self.run_rows
        first = start - start % step
        rows = _stretch(self.order, epoch, first, min(first + step, self.rows))
        return rows[start - first :][: self.run_rows].copy()


@lru_cache(maxsize=4)
def _stretch(order: Order, epoch: int, start: int, stop: int) -> Indices:
    return order.of(epoch).read(slice(start, stop))
