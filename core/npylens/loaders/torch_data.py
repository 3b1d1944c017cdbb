"""A map-style PyTorch dataset. Imported only once torch is known to be there."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from npylens.base.chunking import chunks
from npylens.data.column import Counting
from npylens.loaders.epochs import Order
from npylens.loaders.feed import Feed


class TorchRows(torch.utils.data.Dataset):  # type: ignore[misc]
    """Pickles as paths, so spawned workers start at once."""

    def __init__(self, feed: Feed) -> None:
        feed.require_tensors()
        self._feed = feed

    def __len__(self) -> int:
        return len(self._feed)

    def __getitem__(self, key: Any) -> Any:
        """A row, or a collated batch for the list of rows that a BatchSampler gives."""
        if not isinstance(key, slice) and not np.ndim(key):
            return self.__getitems__([key])[0]
        if self._feed.transform:
            return torch.utils.data.default_collate(self.__getitems__(key))
        return self._feed.arranged(self._tensors(key))

    def __getitems__(self, rows: Sequence[int] | slice) -> list[Any]:
        """DataLoader calls this with a whole batch, which takes one read and is padded alike."""
        if not isinstance(rows, slice) and len(rows) and np.ndim(rows[0]):
            return [self[batch] for batch in rows]
        return [self._feed.given(row) for row in zip(*self._tensors(rows), strict=True)]

    def shuffled(self, seed: int = 0, initial_epoch: int = 0) -> "Shuffled":
        """A DataLoader's `sampler`, with the order that the other loaders give."""
        return Shuffled(Order(len(self), True, seed, initial_epoch))

    def _tensors(self, rows: Sequence[int] | slice) -> list[Any]:
        numbers = Counting(range(len(self)))[rows]
        batch = self._feed.padded(self._feed.read(numbers))
        return [v.tolist() if v.dtype.kind in "SU" else torch.from_numpy(v) for v in batch]


class Shuffled(torch.utils.data.Sampler):  # type: ignore[misc]
    """Each pass over it is the next epoch."""

    def __init__(self, order: Order) -> None:
        self._order = order

    def __len__(self) -> int:
        return self._order.rows

    def __iter__(self) -> Iterator[int]:
        # A DataLoader also makes iterators that it never starts, and those take no epoch.
        rows = self._order.of(self._order.next_epoch())
        for some in chunks(range(len(rows)), rows.chunk_rows):
            yield from rows.read(some).tolist()
