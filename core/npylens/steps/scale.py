"""Steps that compute (value - offset) / divisor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, get_args

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.roles import Role
from npylens.data.statistics import Grid, by_channel, measure, sampled
from npylens.data.varying import all_values
from npylens.steps.checked import Unfit, with_values
from npylens.steps.step import Context, Stage, Step, require_numbers

Method = Literal["unit", "symmetric", "minmax", "standard"]
FLOAT_DTYPES = "float16", "float32", "float64"
_LONGEST_PATTERN = 1 << 18


@dataclass(frozen=True)
class Divide(Step):
    column: str
    by: float
    dtype: str = "float32"

    recipe_name = "divide"
    stage = Stage.VALUES
    scales = True
    precedes_windows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if not self.by or not math.isfinite(self.by):
            raise NpylensError(f"Cannot divide {self.column} by {self.by}. Give another number.")
        return _scaled(data, self.column, [0], [self.by], self.dtype)

    def arguments(self) -> list[str]:
        number = repr(float(self.by)).removesuffix(".0")
        return ["--divide", f"{self.column}={number}", *_dtype_option(self.column, self.dtype)]


@dataclass(frozen=True)
class Normalise(Step):
    """Scales to 0…1 (unit), -1…1 (symmetric), the data's own range (minmax) or std 1 (standard).

    `standard` works per channel or table column, and `minmax` per table column. Both are fitted on
    the finite values of the training split, unless `offsets` and `divisors` are given.
    """

    column: str
    method: Method = "unit"
    dtype: str = "float32"
    offsets: Sequence[float] | None = None
    divisors: Sequence[float] | None = None
    """0 marks a channel that was constant. It is shifted but not divided."""

    recipe_name = "normalise"
    stage = Stage.VALUES
    scales = True
    precedes_windows = True

    @property
    def needs_pass(self) -> bool:
        return self.method in ("minmax", "standard")

    @property
    def has_own_numbers(self) -> bool:
        return bool(self.offsets)

    def fit(self, data: Dataset, context: Context) -> Step:
        name, column = self.column, data[self.column]
        require_numbers(name, column, "normalise")
        if self.method not in get_args(Method):
            raise NpylensError(
                f"{self.method!r} is no way to normalise. Choose from: {listed(get_args(Method))}."
            )
        if self.method in ("unit", "symmetric"):
            return self._fit_to_dtype(column)
        if self.offsets is not None and self.divisors is not None:
            return self
        role = data.entry(name).role
        whole = self.method == "minmax" and role.pictorial
        training, grid = by_channel(data.training_rows(name), role)
        grid = (math.prod(grid), 1, 1) if whole else grid
        training = sampled(training) if context.preview else training
        moments = measure(training, grid, context.work, f"Fitting {name}")
        known = moments.count > 0
        low, high = (np.where(known, end, 0).astype(float) for end in (moments.min, moments.max))
        with np.errstate(over="ignore"):
            pair = (low, high - low) if self.method == "minmax" else (moments.mean, moments.std)
        if not np.isfinite(pair).all():
            raise NpylensError(
                f"The values of {name} are too large to normalise in float64. "
                "Scale them down with " + Remedy("divide") + " first."
            )
        offsets, divisors = np.where(low == high, [low, 0 * low], pair).tolist()
        return replace(self, offsets=tuple(offsets), divisors=tuple(divisors))

    def _fit_to_dtype(self, column: Column) -> Step:
        if column.value_dtype not in (np.uint8, np.uint16):
            raise NpylensError(
                f"{self.method} scales uint8 and uint16 by their maximum, but {self.column} is "
                f"{column.value_dtype}, whose range is unknown. Use "
                + Remedy("divide", 255, self.column)
                + " (or the "
                "right maximum), or minmax."
            )
        top = float(np.iinfo(column.value_dtype).max)
        offset, divisor = (0.0, top) if self.method == "unit" else (top / 2, top / 2)
        return replace(self, offsets=(offset,), divisors=(divisor,))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        assert self.offsets is not None and self.divisors is not None
        name, column = self.column, data[self.column]
        if self.method in ("unit", "symmetric") and _looks_binary(data.present(name)):
            data = data.noting(
                f"{name} looks like 0/1 already, so {self.method} makes its values almost equal. "
                f"To keep them as they are, use " + Remedy("dtype", "float32", name) + " instead."
            )
        if self.method in ("minmax", "standard") and _may_be_table(column, data.entry(name).role):
            data = data.noting(
                f"{name} is taken as grey pictures, so all its values are scaled alike. To scale "
                f"each of its {column.shape[-1]} columns on its own, add "
                + Remedy("role", "vector", name)
                + "."
            )
        if constant := [place for place, divisor in enumerate(self.divisors) if not divisor]:
            where = f" in channel or column {listed(constant)}" if len(self.divisors) > 1 else ""
            data = data.noting(f"{name} is constant{where} in the training rows: that gives zeros.")
        return _scaled(data, name, self.offsets, [d or 1 for d in self.divisors], self.dtype)

    def arguments(self) -> list[str]:
        name = self.column
        return ["--normalise", f"{name}={self.method}", *_dtype_option(name, self.dtype)]


def _looks_binary(column: Column) -> bool:
    # The first chunk settles it for nearly every file, and is cheap even in a compressed one.
    if not column.nbytes or all_values(column[: column.chunk_rows]).max(initial=0) > 1:
        return False
    return bool(all_values(sampled(column)[:]).max(initial=0) <= 1)


def _may_be_table(column: Column, role: Role) -> bool:
    """Windows of 64 steps by 17 features have the shape of a picture."""
    oblong = len(column.shape) > 2 and column.shape[-2] != column.shape[-1]
    return role.pictorial and "c" not in role.layout and oblong and column.dtype.kind in "fi"


def _dtype_option(name: str, dtype: str) -> list[str]:
    return [] if dtype == "float32" else ["--dtype", f"{name}={dtype}"]


def _scaled(
    data: Dataset, name: str, offsets: Sequence[float], divisors: Sequence[float], dtype: str
) -> Dataset:
    column, role = data[name], data.entry(name).role
    require_numbers(name, column, "scale")
    if dtype not in FLOAT_DTYPES:
        raise NpylensError(
            f"Scaling {name} cannot give {dtype}. Choose from: {listed(FLOAT_DTYPES)}."
        )
    grid = role.channel_grid(column)
    if len(offsets) != len(divisors) or len(offsets) not in (1, grid[1]):
        raise NpylensError(
            f"The numbers for {name} were fitted on {len(offsets)} channels, but it has {grid[1]} "
            f"(taken as {role}). Check the file, or correct its layout with " + Remedy("role") + "."
        )
    scaling = _Scaling(
        np.array(offsets, float), np.array(divisors, float), grid, column.value_dtype, dtype
    )
    of_any_size = partial(_scaled_row, scaling, role.channel_axis(column))
    scaled = with_values(data, name, of_any_size if column.varying else scaling, np.dtype(dtype))
    role = Role("vector") if role.kind == "class" else role
    return data.with_entry(name, column=scaled, role=role, class_names=())


@dataclass(frozen=True)
class _Scaling:
    offsets: Array
    divisors: Array
    grid: Grid
    source: np.dtype[np.generic]
    dtype: str

    @cached_property
    def _operands(self) -> Array:
        """Offsets and divisors in the working precision, laid out to broadcast quickly."""
        numbers = np.array([self.offsets, self.divisors])
        with np.errstate(over="ignore"):
            narrow = numbers.astype(np.float32)
        # float32 arithmetic is exact enough when it holds the values and both numbers exactly,
        # and for 8-bit values that lie within a few divisors of the offset.
        near = self.source.itemsize == 1 and (abs(self.offsets) <= 8 * abs(self.divisors)).all()
        exact = np.can_cast(self.source, np.float32) and (narrow == numbers).all()
        if self.dtype != "float64" and (
            exact or (near and narrow[1].all() and np.isfinite(narrow).all())
        ):
            numbers = narrow
        before, channels, after = self.grid
        if channels > 1 and len(self.offsets) > 1 and math.prod(self.grid) <= _LONGEST_PATTERN:
            # numpy is slow when the innermost loop is only as long as a pixel.
            return np.tile(numbers.repeat(after, axis=1), before)[:, :, None]
        return numbers[:, :, None]

    def __call__(self, rows: Array) -> Array:
        if not rows.size:
            return rows.astype(self.dtype)
        offsets, divisors = self._operands
        per_channel = len(offsets) == self.grid[1] > 1
        values = rows.reshape(-1, len(offsets), self.grid[2] if per_channel else 1)
        try:
            with np.errstate(over="raise", invalid="ignore", under="ignore"):
                return self._scale(values, offsets, divisors).reshape(rows.shape)
        except FloatingPointError:
            with np.errstate(all="ignore"):
                overflowed = np.isinf(self._scale(values, offsets, divisors)) & np.isfinite(values)
            reason = (
                f"which overflows {self.dtype} when scaled. Ask for a wider "
                + Remedy("dtype")
                + "."
            )
            raise Unfit(rows, overflowed.reshape(rows.shape), reason) from None

    def _scale(self, values: Array, offsets: Array, divisors: Array) -> Array:
        result = values.astype(offsets.dtype)
        if self.offsets.any():
            result -= offsets
        result /= divisors
        return result.astype(self.dtype, copy=False)


def _scaled_row(scaling: _Scaling, channel_axis: int, rows: Array) -> Array:
    return replace(scaling, grid=Role.grid_of(rows.shape[1:], channel_axis))(rows)
