"""Which columns a model most likely takes as its input and its target."""

import math
from collections.abc import Mapping

from npylens.data.column import RowShape
from npylens.data.dataset import Dataset

Pair = tuple[str | None, str | None]
"""None for both stands for dicts of all columns."""
_TARGET_WORDS = {"y", "label", "labels", "target", "targets", "class"}


def pair_of(data: Dataset) -> Pair:
    entries = data.joined().entries.items()
    return pair_among({name: (e.role.kind, e.column.row_shape) for name, e in entries})


def is_target(name: str) -> bool:
    return bool(_TARGET_WORDS & set(name.lower().replace("-", "_").split("_")))


def pair_among(columns: Mapping[str, tuple[str, RowShape]]) -> Pair:
    """From each column's kind of role, and the shape of its rows."""

    def as_input(name: str) -> tuple[bool, bool, bool, float]:
        kind, shape = columns[name]
        size = math.prod(math.inf if length is None else length for length in shape)
        size = 0 if kind == "image" else size
        return not is_target(name), kind == "image", kind not in ("class", "mask"), size

    def as_target(name: str) -> tuple[bool, bool]:
        return is_target(name), columns[name][0] in ("class", "mask")

    x = max(columns, key=as_input)
    if len(columns) > 2 and not columns[x][1]:
        return None, None
    others = [name for name in columns if name != x]
    usable = [name for name in others if columns[name][0] != "text" or is_target(name)]
    return x, max(usable, key=as_target, default=None)


def pair_arguments(x: str | None, y: str | None) -> str:
    """For generated code."""
    return "".join(f", {key}={name!r}" for key, name in (("x", x), ("y", y)) if name)
