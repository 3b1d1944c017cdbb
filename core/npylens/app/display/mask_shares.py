"""The classes of a mask, and how many pixels each has."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from npylens.app.display.pictures import Pictures
from npylens.app.display.summary import Subject
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.data.statistics import sampled
from npylens.data.varying import all_values

_MOST_CLASSES = 4096


@dataclass(frozen=True)
class MaskShares:
    pixels: dict[int, int]
    """By class, in rising order."""
    exact: bool

    def share_text(self, value: int) -> str:
        share = self.pixels.get(value, 0) / max(sum(self.pixels.values()), 1)
        text = "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
        return text if self.exact else f"≈ {text}"


def count_pixels(mask: Pictures, subject: Subject, exact: bool, progress: Progress) -> MaskShares:
    """Of every row, or else of a sample."""
    column = subject.column if exact else sampled(subject.column)
    pixels: Counter[int] = Counter()
    progress.begin(f"Counting the classes of {mask.name}", column.nbytes)
    for rows in chunks(range(len(column)), column.chunk_rows):
        values = all_values(column.read(rows))
        if mask.channels > 1:
            by_class = np.count_nonzero(values.reshape(-1, *subject.grid[1:]), axis=(0, 2))
            pixels.update(dict(enumerate(by_class.tolist())))
        else:
            pixels.update(_counted(values))
        if len(pixels) > _MOST_CLASSES:
            raise NpylensError(
                f"{mask.name} has more than {_MOST_CLASSES:,} different values, so it holds no "
                "classes. Give it the role of an image."
            )
        progress.advance(values.nbytes)
    found = {value: count for value, count in sorted(pixels.items()) if count}
    return MaskShares(found, column is subject.column)


def _counted(values: Array) -> dict[int, int]:
    if values.dtype in (np.uint8, np.bool_):
        return dict(enumerate(np.bincount(values.view(np.uint8)).tolist()))
    found, counts = np.unique(values[np.isfinite(values)].astype(np.int64), return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))
