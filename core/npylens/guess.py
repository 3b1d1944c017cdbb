"""Guesses a column's role from its name, shape, dtype and first rows."""

import math
import re

import numpy as np

from npylens.column import Array, Column
from npylens.roles import Role, usual_layout

_SAMPLE_BYTES = 1 << 18
_MASK_NAME = re.compile(r"mask|seg|ground.?truth|(^|[^a-z])(gt|y|labels?)($|[^a-z])", re.IGNORECASE)


def guess_role(name: str, column: Column) -> Role:
    """Reads at most a small chunk from the start, which is cheap in every kind of file."""
    shape, kind = column.sample_shape, column.dtype.kind
    if kind not in "biufSU" or 0 in shape:
        return Role("other")
    count = min(len(column), 2048, _SAMPLE_BYTES // max(column.row_bytes, 1))
    sample = column.read(slice(0, count))
    if math.prod(shape) == 1:
        return Role("class" if _holds_classes(sample) else "text" if kind in "SU" else "vector")
    if kind in "SU":
        return Role("text")
    if len(shape) == 1:
        return Role("class" if _is_one_hot(sample) else "vector")
    if len(shape) == 2 and shape[1] <= 4:
        one_picture = kind == "u" and shape[1] >= 3 and min(column.shape[:2]) >= 16
        return Role("image", "hwc", single=True) if one_picture else Role("vector")
    few_values = len(np.unique(sample)) <= 64
    return Role("mask" if few_values and _MASK_NAME.search(name) else "image", usual_layout(shape))


def _holds_classes(sample: Array) -> bool:
    distinct = len(np.unique(sample))
    if sample.dtype.kind == "f":
        values = sample[np.isfinite(sample)]
        if not len(values) or (values != np.round(values)).any():
            return False
    return distinct <= max(32, len(sample) // 2)


def _is_one_hot(sample: Array) -> bool:
    binary = len(sample) > 0 and ((sample == 0) | (sample == 1)).all()
    return bool(binary and (np.count_nonzero(sample, axis=1) == 1).all())
