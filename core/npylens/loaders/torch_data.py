"""A map-style PyTorch dataset. Imported only once torch is known to be there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from npylens.loaders import Feed


class TorchRows(torch.utils.data.Dataset):  # type: ignore[misc]
    """Pickles as paths, so spawned workers start at once."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __len__(self) -> int:
        return len(self._feed)

    def __getitem__(self, row: int) -> Any:
        return self.__getitems__([row])[0]

    def __getitems__(self, rows: Sequence[int]) -> list[Any]:
        """DataLoader calls this with a whole batch, which takes one read and is padded alike."""
        every = range(len(self))
        chunk = self._feed.batch(np.array([every[row] for row in rows], np.int64))
        columns = [v.tolist() if v.dtype.kind in "SU" else torch.from_numpy(v) for v in chunk]
        return [self._feed.arranged(list(row)) for row in zip(*columns, strict=True)]
