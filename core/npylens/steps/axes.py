"""Steps that rearrange the values within each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import shape_text
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.guess import guess_role
from npylens.data.roles import Role
from npylens.data.statistics import Grid
from npylens.data.tensors import require_one_size
from npylens.data.varying import EachRow, form_text, transposed, with_length
from npylens.steps.step import Context, Stage, Step, joined


@dataclass(frozen=True)
class Reshape(Step):
    """Gives each row a new shape. One length may be -1."""

    column: str
    shape: Sequence[int]

    recipe_name = "reshape"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        old, role = data[self.column], data.entry(self.column).role
        require_one_size(self.column, data.entry(self.column), "be reshaped")
        size = math.prod(old.sample_shape)
        try:
            shape = np.broadcast_to(0, size).reshape(self.shape).shape
        except ValueError:
            raise NpylensError(
                f"Cannot reshape {self.column} to {joined(self.shape)}: a row of "
                f"{shape_text(old.sample_shape)} has {size:,} values. "
                f"These would fit: {' or '.join(map(joined, self._fitting(size)))}."
            ) from None
        column = Mapped(old, partial(_reshaped, shape), shape, old.dtype)
        if role.pictorial and not role.single and shape == role.picture_shape(old):
            role = replace(role, shape=())
        else:
            readable = data.with_entry(self.column, column=column).present(self.column)
            guess = guess_role(self.column, readable)
            role = replace(guess, kind=role.kind) if guess.pictorial and role.pictorial else guess
        return data.with_entry(self.column, column=column, role=role)

    def _fitting(self, size: int) -> list[tuple[int, ...]]:
        """Shapes near the one asked for, then square pictures, then a flat row."""
        asked, found = tuple(self.shape), []
        for axis in range(len(asked)):
            rest = asked[:axis] + asked[axis + 1 :]
            if all(length > 0 for length in rest) and size % math.prod(rest) == 0:
                found.append((*asked[:axis], size // math.prod(rest), *asked[axis + 1 :]))
        for channels in (), (3,):
            side = math.isqrt(size // math.prod(channels))
            if side * side * math.prod(channels) == size:
                found.append((side, side, *channels))
        return list(dict.fromkeys([*found, (size,)]))[:5]

    def arguments(self) -> list[str]:
        return ["--reshape", f"{self.column}={joined(self.shape)}"]


def _reshaped(shape: tuple[int, ...], rows: Array) -> Array:
    return rows.reshape(len(rows), *shape)


@dataclass(frozen=True)
class Transpose(Step):
    """Reorders the axes of each row, counted from 0: (1, 2, 0) moves channels to the end."""

    column: str
    axes: Sequence[int]

    recipe_name = "transpose"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        old, role = data[self.column], data.entry(self.column).role
        axes = range(len(old.row_shape))
        if sorted(self.axes) != list(axes):
            raise NpylensError(
                f"Cannot transpose {self.column} by {joined(self.axes)}: a row of "
                f"{shape_text(old.row_shape)} has the axes {joined(axes) or 'none'}. Name each "
                "once, and leave out the axis of the rows."
            )
        order = (0, *(axis + 1 for axis in self.axes))
        column = transposed(old, self.axes)
        if role.pictorial and not role.shape:
            moved = order if role.single else self.axes
            layout = "".join(role.layout[axis] for axis in moved)
            # The first of the two picture axes is drawn downwards, so swapping them shows.
            upright = layout.replace("h", "w").replace("w", "h", 1)
            role = replace(role, layout=upright)
        return data.with_entry(self.column, column=column, role=role)

    def arguments(self) -> list[str]:
        return ["--transpose", f"{self.column}={joined(self.axes)}"]


@dataclass(frozen=True)
class FlipChannels(Step):
    """Turns BGR into RGB, or back. A fourth channel stays last."""

    column: str

    recipe_name = "flip_channels"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        old, role = data[self.column], data.entry(self.column).role
        grid = _channels(data, self.column)
        order = [2, 1, 0, 3] if grid[1] == 4 else list(reversed(range(grid[1])))
        column = _with_channels(old, role, order, old.sample_shape)
        return data.with_entry(self.column, column=column, role=replace(role, bgr=False))

    def arguments(self) -> list[str]:
        return ["--flip-channels", self.column]


@dataclass(frozen=True)
class PickChannel(Step):
    """Keeps one channel of each picture, on an axis of length 1."""

    column: str
    channel: int = 0

    recipe_name = "channel"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        old, role = data[self.column], data.entry(self.column).role
        grid = _channels(data, self.column)
        if not 0 <= self.channel < grid[1]:
            raise NpylensError(
                f"{self.column} has no channel {self.channel}. Choose from 0 to {grid[1] - 1}."
            )
        picture = list(role.shape or old.largest_shape)
        picture[role.layout[role.single :].index("c") if role.pictorial else -1] = 1
        shape = (math.prod(picture),) if role.shape else tuple(picture)
        column = _with_channels(old, role, [self.channel], shape)
        role = Role(role.kind, role.layout, role.shape and tuple(picture), single=role.single)
        return data.with_entry(self.column, column=column, role=role)

    def arguments(self) -> list[str]:
        return ["--channel", f"{self.column}={self.channel}"]


def _channels(data: Dataset, name: str) -> Grid:
    role = data.entry(name).role
    grid = role.channel_grid(data[name])
    if grid[1] < 2:
        raise NpylensError(
            f"{name} ({form_text(data[name])}, taken as {role}) has no channels to choose "
            f"from. If it does, say where they are, as in "
            + Remedy("role", "image:hwc", name)
            + "."
        )
    return grid


def _with_channels(old: Column, role: Role, channels: list[int], shape: tuple[int, ...]) -> Column:
    if not old.varying:
        return Mapped(
            old, partial(_picked, role.channel_grid(old), channels, shape), shape, old.dtype
        )
    axis = role.channel_axis(old)
    function = partial(np.take, indices=channels, axis=axis + 1)
    return EachRow(old, function, with_length(old.varying, axis, len(channels)))


def _picked(grid: Grid, channels: list[int], shape: tuple[int, ...], rows: Array) -> Array:
    values = rows.reshape(len(rows), *grid)
    out = np.empty((len(rows), grid[0], len(channels), grid[2]), rows.dtype)
    for place, channel in enumerate(channels):
        out[:, :, place] = values[:, :, channel]
    return out.reshape(len(rows), *shape)
