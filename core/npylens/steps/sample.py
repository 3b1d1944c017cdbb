"""Keeps some of the rows, at random."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.permutation import Permutation
from npylens.data.row_index import BLOCK_ROWS, RowIndex
from npylens.steps.rows import keeping
from npylens.steps.step import Context, Stage, Step, ready_to_index


@dataclass(frozen=True)
class Sample(Step):
    """Keeps random rows of each split, in order: so many if `size` is an int, else that share.

    With one seed, a larger sample holds every row of a smaller one.
    """

    size: int | float

    recipe_name = "sample"
    stage = Stage.SAMPLE
    repeatable = False
    leaves_gaps = True
    is_random = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        is_count = isinstance(self.size, Integral)
        if not self.size > 0 or not (is_count or self.size <= 1):
            raise NpylensError(
                f"Cannot take a sample of {self.size}. Give a number of rows, such as 1000, or a "
                "share between 0 and 1, such as 0.1."
            )
        if context.windowed:
            raise NpylensError(
                "A sample drops rows at random, which would tear the windows apart. Leave out "
                + Remedy("sample")
                + ", and take a part with "
                + Remedy("rows")
                + " or a longer stride."
            )
        counts = {}
        for name, rows in data.splits.items():
            count = int(self.size) if is_count else max(1, round(self.size * len(rows)))
            if count < len(rows):
                counts[name] = count
            elif count > len(rows):
                where = f"The split {name}" if len(data.splits) > 1 else "The dataset"
                data = data.noting(f"{where} has only {counted(len(rows), 'row')}: all are kept.")
        data = ready_to_index(data, sum(counts.values()))
        parts = {name: _chosen(data.splits[name], n, name, context) for name, n in counts.items()}
        return keeping(data, parts) if parts else data

    def arguments(self) -> list[str]:
        return ["--sample", str(self.size)]


def sample_size(text: str) -> int | float:
    """1 is one row, and 1.0 or 100% all of them. Raises ValueError."""
    text = text.strip()
    if text.endswith("%"):
        return float(text[:-1]) / 100
    if text.isdecimal():
        return int(text)
    number = float(text)
    return int(number) if number > 1 and number.is_integer() else number


def _chosen(rows: range, count: int, split: str, context: Context) -> Column:
    """The start of a shuffle, so the cost is that of the sample and not of the dataset."""
    order, progress = Permutation(rows, context.seed, f"sample {split}"), context.work.progress
    numbers = np.empty(count, np.min_scalar_type(rows.stop))
    progress.begin("Sampling", count, "rows")
    for block in chunks(range(count), BLOCK_ROWS):
        numbers[block] = order.read(block)
        progress.advance(block.stop - block.start)
    numbers.sort()
    return RowIndex(numbers)
