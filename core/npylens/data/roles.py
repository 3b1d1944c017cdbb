"""What an array is for, and which of its axes is which."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

from npylens.base.errors import NpylensError
from npylens.data.column import Column
from npylens.data.varying import form_text

Kind = Literal["image", "mask", "class", "vector", "text", "other"]
_FORMS = (
    "Write KIND[:LAYOUT][:SHAPE][:bgr][:single], such as image:chw or image:chw:3x32x32. "
    f"KIND is one of {', '.join(get_args(Kind))}. LAYOUT has a letter for each axis of a row: "
    "h for height, w for width, c for channels and t for any other."
)


@dataclass(frozen=True)
class Role:
    """A class is one value a row, or a one-hot row. A vector is a number, a table row or a signal.

    A role never changes the values or the shape that a column reads as.
    """

    kind: Kind
    layout: str = ""
    """For images and masks, a letter per axis of the picture: h, w, c, and t for each other."""
    shape: tuple[int, ...] = ()
    """The shape of the picture that a flat row holds."""
    bgr: bool = False
    single: bool = False
    """The whole array is one picture, so `layout` covers the row axis too."""

    def __str__(self) -> str:
        shape = "x".join(map(str, self.shape))
        flags = [flag for flag, given in (("bgr", self.bgr), ("single", self.single)) if given]
        parts = self.kind, self.layout, shape, *flags
        return ":".join(part for part in parts if part)

    @property
    def pictorial(self) -> bool:
        return self.kind in ("image", "mask")

    def picture_shape(self, column: Column) -> tuple[int, ...]:
        """The shape that `layout` describes, at its largest where rows vary."""
        return column.shape if self.single else self.shape or column.largest_shape

    def channel_grid(self, column: Column) -> tuple[int, int, int]:
        """A row seen as (values before, channels, values after). Table columns are channels."""
        return self.grid_of(self.shape or column.largest_shape, self.channel_axis(column))

    def channel_axis(self, column: Column) -> int:
        """-1 if there is none. An axis that varies holds no channels."""
        shape = self.shape or column.row_shape
        if self.pictorial:
            axis = self.layout[self.single :].find("c")
        else:
            axis = len(shape) - 1 if self.kind != "class" else -1
        return -1 if axis >= 0 and shape[axis] is None else axis

    @staticmethod
    def grid_of(shape: tuple[int, ...], axis: int) -> tuple[int, int, int]:
        if axis < 0:
            return math.prod(shape), 1, 1
        return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def usual_layout(shape: tuple[int, ...]) -> str:
    """The likeliest order of axes for a picture of two or more dimensions."""
    if len(shape) == 2:
        return "hw"
    if shape[-1] <= 4:
        tail = "hwc"
    elif shape[-3] <= 4:
        tail = "chw"
    elif shape[-3] == shape[-2] != shape[-1]:
        tail = "hwc"
    elif shape[-2] == shape[-1]:
        tail = "hw"
    else:
        tail = "hwc" if shape[-1] < min(shape[-3:-1]) else "hw"
    return tail.rjust(len(shape), "t")


def parse_role(text: str, name: str, column: Column) -> Role:
    """The role that `text` describes, completed for `column` and checked against it."""
    kind, *words = (word.strip() for word in text.lower().split(":"))
    if kind not in get_args(Kind):
        raise NpylensError(f"{text!r} is not a role for {name}. {_FORMS}")
    role = Role(cast(Kind, kind))
    for word in words:
        if word in ("bgr", "rgb"):
            role = replace(role, bgr=word == "bgr")
        elif word == "single":
            role = replace(role, single=True)
        elif re.fullmatch(r"\d+([x×,]\d+)+", word):
            role = replace(role, shape=tuple(map(int, re.findall(r"\d+", word))))
        elif re.fullmatch("[hwctdz]+", word):
            role = replace(role, layout=re.sub("[dz]", "t", word))
        else:
            raise NpylensError(f"{word!r} has no meaning in the role of {name}. {_FORMS}")
    shape = role.picture_shape(column)
    if role.pictorial and not role.layout and len(shape) >= 2:
        role = replace(role, layout=usual_layout(shape))
    if problem := _misfit(role, column):
        raise NpylensError(f"{name} ({form_text(column)}) cannot be {text}: {problem}")
    return role


def _misfit(role: Role, column: Column) -> str:
    numeric = column.value_dtype.kind in "biufc"
    if not role.pictorial:
        if role != Role(role.kind):
            return "only images and masks take a layout."
        if role.kind == "vector" and not numeric:
            return "it does not hold numbers."
        if role.kind == "class":
            one_hot = column.dtype.kind in "biuf" and len(column.sample_shape) == 1
            scalar = column.dtype.kind in "biufSU" and math.prod(column.sample_shape) == 1
            return "" if one_hot or scalar else "a class is one value a row, or a one-hot row."
        return ""
    shape, layout = role.picture_shape(column), role.layout
    if not numeric:
        return "it does not hold numbers."
    if column.varying and (role.shape or role.single):
        return "its rows differ in size, so each is a picture of its own shape."
    if role.shape and (role.single or math.prod(shape) != math.prod(column.sample_shape)):
        return f"a row has {math.prod(column.sample_shape):,} values. Give a shape of that size."
    counts = layout.count("h"), layout.count("w"), layout.count("c")
    if len(layout) != len(shape) or counts not in ((1, 1, 0), (1, 1, 1)):
        return f"the layout needs one h, one w and {len(shape)} letters in all. {_FORMS}"
    return ""
