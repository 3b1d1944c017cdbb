"""Columns that take their rows from another: changed by a function, or picked."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.data.column import Array, Column, Counting, Rows


class Mapped(Column):
    """`function` applied to each chunk of `source`. It must pickle, and may change its argument."""

    def __init__(
        self,
        source: Column,
        function: Callable[[Array], Array],
        sample_shape: Sequence[int],
        dtype: np.dtype[Any],
    ) -> None:
        self.source, self.function = source, function
        self.shape, self.dtype = (len(source), *map(operator.index, sample_shape)), dtype

    def read(self, rows: Rows) -> Array:
        return np.ascontiguousarray(self.function(self.source.read(rows)), self.dtype)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        growth = max(1, self.row_bytes // max(self.source.row_bytes, 8))
        return max(1, self.source.chunk_rows // growth)

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + 2 * self.row_bytes


def field_of(records: Column, name: str) -> Column:
    """One field of a structured column."""
    dtype = records.dtype[name]
    return Mapped(
        records, operator.itemgetter(name), records.sample_shape + dtype.shape, dtype.base
    )


class Gathered(Column):
    """The rows of `source` at `indices`, in that order."""

    def __init__(self, source: Column, indices: Column) -> None:
        self.source, self.indices = source, indices
        self.shape, self.dtype = (len(indices), *source.sample_shape), source.dtype
        if varying := source.varying:
            self.varying = replace(varying, shapes=Gathered(varying.shapes, indices))
        if encoded := source.encoded:
            self.encoded = replace(encoded, files=Gathered(encoded.files, indices))

    def read(self, rows: Rows) -> Array:
        return self.source.read(self._translate(rows))

    def read_into(self, rows: Rows, out: Array) -> None:
        self.source.read_into(self._translate(rows), out)

    def _translate(self, rows: Rows) -> Rows:
        indices = self.indices
        if isinstance(rows, slice) and isinstance(indices, Counting) and indices.numbers.step == 1:
            return slice(rows.start + indices.numbers.start, rows.stop + indices.numbers.start)
        return indices.read(rows)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(int(self.indices[row]))

    @property
    def chunk_rows(self) -> int:
        return self.source.chunk_rows

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + self.row_bytes + 64


def sliced(source: Column, rows: range) -> Column:
    return source if rows == range(len(source)) else Gathered(source, Counting(rows))
