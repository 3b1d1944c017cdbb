"""Guesses a column's role from its name, shape, dtype and first rows."""

import math
import re

import numpy as np

from npylens.data.blocked import glancing
from npylens.data.column import Array, Column
from npylens.data.roles import Role, usual_layout

_SAMPLE_BYTES = 1 << 18
_MASK_NAME = re.compile(r"mask|seg|ground.?truth|(^|[^a-z])(gt|y|labels?)($|[^a-z])", re.IGNORECASE)
# MNIST and CIFAR, as their rows are usually flattened.
_WELL_KNOWN = {784: Role("image", "hw", (28, 28)), 3072: Role("image", "chw", (3, 32, 32))}
_SMALLEST_SIDE = 8
# A long, thin row is a signal with this many channels at most, as a 12-lead ECG is.
_MOST_LEADS = 16


def guess_role(name: str, column: Column) -> Role:
    """Reads at most a small chunk from the start, which is cheap in every kind of file."""
    if column.varying:
        return _varying_role(name, column)
    shape, kind = column.sample_shape, column.dtype.kind
    if kind not in "biufSU" or 0 in shape:
        return Role("other")
    count = min(len(column), 2048, _SAMPLE_BYTES // max(column.row_bytes, 1))
    with glancing():
        sample = column.read(slice(0, count))
    if math.prod(shape) == 1:
        return Role("class" if _holds_classes(sample) else "text" if kind in "SU" else "vector")
    if kind in "SU":
        return Role("text")
    if len(shape) == 1:
        return Role("class") if _is_one_hot(sample) else _flat_role(column, sample)
    if len(shape) == 2 and min(shape) <= 4:
        coloured = shape[1] in (3, 4) and min(column.shape[:2]) >= 16
        if coloured and (kind == "u" or _is_one_picture(column, sample)):
            return Role("image", "hwc", single=True)
        return Role("vector")
    if len(shape) == 2 and kind in "fi" and min(shape) <= min(_MOST_LEADS, max(shape) // 8):
        return Role("vector")
    masks = _MASK_NAME.search(name) and len(distinct_values(sample)) <= 64
    return Role("mask" if masks else "image", usual_layout(shape))


def _varying_role(name: str, column: Column) -> Role:
    """Sequences of a few channels are signals. A spectrogram has more, and is a picture."""
    shape, largest = column.row_shape, column.largest_shape
    if column.value_dtype.kind not in "biuf" or not len(column):
        return Role("other")
    few_channels = any(length and length <= _MOST_LEADS for length in shape)
    if len(shape) == 1 or (len(shape) == 2 and few_channels):
        return Role("vector")
    small = column.row_bytes <= 16 * _SAMPLE_BYTES
    masks = _MASK_NAME.search(name) and small and len(distinct_values(column[0].ravel())) <= 64
    return Role("mask" if masks else "image", usual_layout(largest))


def distinct_values(sample: Array) -> Array:
    """Without NaN. `np.unique` imports numpy.ma, which would delay the first picture."""
    ordered: Array = sample[sample == sample]
    ordered.sort()
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered.compress(is_new)


def flat_pictures(values: int) -> list[Role]:
    """The pictures that a flat row of so many values could hold, likeliest first."""
    roles = []
    for channels in (1, 3):
        pixels, rest = divmod(values, channels)
        root = math.isqrt(pixels)
        sides = range(root, max(_SMALLEST_SIDE, int(root / 1.5)) - 1, -1)
        side = None if rest else next((side for side in sides if pixels % side == 0), None)
        if side is None:
            continue
        for size in dict.fromkeys([(side, pixels // side), (pixels // side, side)]):
            if channels == 1:
                roles.append(Role("image", "hw", size))
            else:
                roles += [Role("image", "chw", (3, *size)), Role("image", "hwc", (*size, 3))]
    return sorted(roles, key=lambda role: not _is_square(role))


def _flat_role(column: Column, sample: Array) -> Role:
    """A table or a signal, unless the rows are flattened pictures or the lines of one picture."""
    values = column.shape[1]
    squares = [role for role in flat_pictures(values) if _is_square(role)]
    roughness = {role: _roughness_as(role, sample) for role in squares if len(sample)}
    if roughness and min(roughness.values()) < 0.8:
        return min(roughness, key=lambda role: roughness[role])
    if _is_one_picture(column, sample):
        return Role("image", "hw", single=True)
    return _WELL_KNOWN[values] if values in _WELL_KNOWN and column.dtype == "u1" else Role("vector")


def _is_square(role: Role) -> bool:
    return role.shape[role.layout.index("h")] == role.shape[role.layout.index("w")]


def _roughness_as(role: Role, sample: Array) -> float:
    """Below 1 where a pixel is more like the one below it than like one half a line away.

    That tells a picture from a smooth signal, and the right width from a wrong one.
    """
    width = role.shape[role.layout.index("w")]
    pixel = 3 if role.layout == "hwc" else 1
    below, aside = width * pixel, width // 2 * pixel
    near = max(_change(sample, 1, below), _change(sample, 1, pixel))
    return near / far if (far := _change(sample, 1, aside)) > 0 else math.inf


def _is_one_picture(column: Column, sample: Array) -> bool:
    """Neighbouring rows are alike, as the lines of a picture are and samples are not."""
    shorter, longer = sorted(column.shape[:2])
    # Three or four channels are a sign already, so a smaller one can be told.
    if shorter < (16 if sample.ndim == 3 else 64) or longer > 4 * shorter:
        return False
    if shorter >= 2048 and column.dtype.kind == "u" and column.dtype.itemsize <= 2:
        return True
    far = 0.5 * _change(sample, 1, column.shape[1] // 3)
    return len(sample) > 1 and max(_change(sample, 0, 1), _change(sample, 1, 1)) < far


def _change(sample: Array, axis: int, distance: int) -> float:
    """The mean difference between values that lie `distance` apart."""
    values = np.moveaxis(sample, axis, 0).astype(np.float64)
    with np.errstate(all="ignore"):
        steps = np.abs(values[distance:] - values[:-distance])
        steps = steps[np.isfinite(steps)]
        return float(steps.mean()) if steps.size else 0.0


def _holds_classes(sample: Array) -> bool:
    distinct = len(distinct_values(sample))
    if sample.dtype.kind == "f":
        values = sample[np.isfinite(sample)]
        if not len(values) or (values != np.round(values)).any():
            return False
    return distinct <= max(32, len(sample) // 2)


def _is_one_hot(sample: Array) -> bool:
    binary = len(sample) > 0 and ((sample == 0) | (sample == 1)).all()
    return bool(binary and (np.count_nonzero(sample, axis=1) == 1).all())
