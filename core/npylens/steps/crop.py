"""Cuts the centre out of pictures and masks."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed, shape_text
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.framing import picture_axes, picture_size, with_size
from npylens.data.varying import form_text
from npylens.steps.step import Context, Stage, Step


@dataclass(frozen=True)
class Crop(Step):
    """Keeps the centre of every picture and mask, or only of `column`.

    Of an odd margin, the larger part is cut from the bottom and the right.
    """

    height: int
    width: int
    column: str | None = None

    recipe_name = "crop"
    stage = Stage.VALUES
    precedes_windows = True

    def for_each_column(self, data: Dataset) -> list[Step]:
        if self.column:
            return [self]
        roles = {name: entry.role for name, entry in data.entries.items()}
        names = [name for name, role in roles.items() if role.pictorial and not role.single]
        if not names:
            raise _no_pictures(data, list(data.entries))
        self._require_aligned(data, names)
        return [replace(self, column=name) for name in names]

    def _require_aligned(self, data: Dataset, names: list[str]) -> None:
        sizes = {name: picture_size(data[name], data.entry(name).role) for name in names}
        images = {sizes[name] for name in names if data.entry(name).role.kind == "image"}
        if images and any(size not in images for size in sizes.values()):
            forms = [f"{name} is {shape_text(size)}" for name, size in sizes.items()]
            raise NpylensError(
                f"One crop would show other parts of the pictures than of their masks: "
                f"{listed(forms)}. Give them one size with " + Remedy("resize") + ", or crop each "
                "on its own, as with " + Remedy("crop", (self.height, self.width), names[0]) + "."
            )

    def apply(self, data: Dataset, context: Context) -> Dataset:
        name, size = self.subject, (self.height, self.width)
        column, role = data[name], data.entry(name).role
        if not role.pictorial or role.single:
            raise _no_pictures(data, [name])
        smallest = _smallest_size(data, name)
        if min(size) < 1 or np.greater(size, smallest).any():
            which = "its smallest pictures allow" if column.varying else "its pictures are"
            raise NpylensError(
                f"Cannot crop {name} to {shape_text(size)}: {which} {shape_text(smallest)}. Give "
                "a size within that, or enlarge them with " + Remedy("resize") + "."
            )
        if size == picture_size(column, role):
            return data
        column, role = with_size(column, role, size, partial(_centres, picture_axes(role), size))
        return data.with_entry(name, column=column, role=role)

    def arguments(self) -> list[str]:
        name = f"{self.column}=" if self.column else ""
        return [f"--crop={name}{self.height},{self.width}"]


def _no_pictures(data: Dataset, names: list[str]) -> NpylensError:
    forms = [f"{name} ({form_text(data[name])}) is {data.entry(name).role}" for name in names]
    return NpylensError(
        f"Cropping needs a picture in each row, but {listed(forms)}. Say what holds pictures, as "
        "in " + Remedy("role", "image:hw", names[0]) + "."
    )


def _smallest_size(data: Dataset, name: str) -> list[int]:
    column, role = data.present(name), data.entry(name).role
    smallest = np.array(role.picture_shape(column))
    for shapes in column.varying.all_shapes() if column.varying else ():
        smallest = np.minimum(smallest, shapes.min(axis=0))
    return [int(smallest[axis]) for axis in picture_axes(role)]


def _centres(axes: tuple[int, int], size: tuple[int, int], pictures: Array) -> Array:
    key = [slice(None)] * pictures.ndim
    for axis, length in zip(axes, size, strict=True):
        start = (pictures.shape[axis + 1] - length) // 2
        key[axis + 1] = slice(start, start + length)
    return pictures[tuple(key)]
