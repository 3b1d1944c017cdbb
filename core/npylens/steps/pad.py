"""Gives rows of varying size one size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.wording import counted, shape_text, size_text
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.roles import Role
from npylens.data.varying import padded
from npylens.steps.step import Context, Stage, Step, joined, require_numbers


@dataclass(frozen=True)
class Pad(Step):
    """Fills each row up to `shape` with zeros at the end of each axis, and cuts longer ones.

    `shape` has a length for every axis, or only for those that vary.
    """

    column: str
    shape: Sequence[int]

    recipe_name = "pad"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        name, entry = self.column, data.entry(self.column)
        old, role = entry.column, entry.role
        if old.value_dtype.kind != "c":
            require_numbers(name, old, "pad")
        shape = self._whole_shape(old)
        if cut := _longer_rows(data.present(name), shape):
            data = data.noting(
                f"Padding {name} to {shape_text(shape)} cuts {counted(cut, 'row')} short. "
                f"{shape_text(old.largest_shape)} would hold them all."
            )
        function = partial(padded, shape=shape, dtype=old.value_dtype)
        column = Mapped(old, function, shape, old.value_dtype)
        role = Role("vector") if role.shape or role.kind == "class" else role
        return data.with_entry(name, column=column, role=role)

    def _whole_shape(self, old: Column) -> tuple[int, ...]:
        shape, given = tuple(self.shape), iter(self.shape)
        if len(shape) == old.row_shape.count(None):
            shape = tuple(next(given) if length is None else length for length in old.row_shape)
        if len(shape) != len(old.row_shape) or min(shape, default=0) < 1:
            example = f", as in {joined(old.largest_shape)}" if old.row_shape else ""
            raise NpylensError(
                f"Cannot pad {self.column} to {joined(self.shape)}: its rows are "
                f"{shape_text(old.row_shape)}. Give a length above zero for each axis{example}."
            )
        if math.prod(shape) * old.value_dtype.itemsize > limits.RECORD_BYTES:
            raise NpylensError(
                f"Cannot pad {self.column} to {joined(self.shape)}: the limit for a padded row is "
                f"{size_text(limits.RECORD_BYTES)}. Give smaller lengths."
            )
        return shape

    def arguments(self) -> list[str]:
        return ["--pad", f"{self.column}={joined(self.shape)}"]


def _longer_rows(column: Column, shape: tuple[int, ...]) -> int:
    if not column.varying:
        return len(column) if np.greater(column.sample_shape, shape).any() else 0
    return sum(int((shapes > shape).any(axis=1).sum()) for shapes in column.varying.all_shapes())
