"""Columns as they are after edits."""

import numpy as np

from npylens.data.column import Array, Column, Indices, Rows, row_numbers
from npylens.data.edit_table import among


class Patched(Column):
    """`source`, with `values[codes[n]]` in row `rows[n]`. The dtype is that of `values`."""

    def __init__(self, source: Column, rows: Indices, codes: Indices, values: Array) -> None:
        self.source, self.rows, self.codes, self.values = source, rows, codes, values
        self.shape, self.dtype = source.shape, values.dtype

    def read(self, rows: Rows) -> Array:
        read, numbers = self.source.read(rows).astype(self.dtype, copy=False), row_numbers(rows)
        edited = among(numbers, self.rows)
        read[edited] = self.values[self.codes[np.searchsorted(self.rows, numbers[edited])]]
        return read

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        growth = -(-self.dtype.itemsize // max(self.source.dtype.itemsize, 1))
        return max(1, self.source.chunk_rows // max(growth, 1))


class Skipping(Column):
    """The numbers of a range, without some. Only those that are skipped take memory."""

    def __init__(self, numbers: range, skipped: Indices) -> None:
        """`skipped` are ascending places in `numbers`."""
        self.start, self.kept_before = numbers.start, skipped - np.arange(len(skipped))
        self.shape, self.dtype = (len(numbers) - len(skipped),), np.dtype(np.int64)

    def read(self, rows: Rows) -> Array:
        places = row_numbers(rows)
        return self.start + places + np.searchsorted(self.kept_before, places, side="right")
