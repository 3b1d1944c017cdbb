"""Pictures of any size, layout and dtype as small squares."""

import io
from functools import lru_cache

import numpy as np

from npylens.data.column import Array, Rows, row_numbers
from npylens.health.subjects import Part

_WORTH_A_DRAFT = 4


def usual_side(part: Part) -> float:
    """The shorter side of its pictures, at its longest where they vary."""
    shape, layout = part.role.picture_shape(part.column), part.role.layout
    return min(shape[layout.index("h")], shape[layout.index("w")])


def squares(part: Part, rows: Rows, side: int) -> Array:
    """(rows, side, side, channels) as float32, with 1, 3 or 4 channels."""
    column = part.column
    if column.encoded and usual_side(part) >= _WORTH_A_DRAFT * side:
        return _stacked([_drafted(part, row, side) for row in row_numbers(rows).tolist()])
    values = column.read(rows)
    if column.varying:
        return _stacked([_resized(_upright(part, each[None]), side) for each in values])
    return _resized(_upright(part, values), side)


def _stacked(pictures: list[Array]) -> Array:
    channels = max(each.shape[-1] for each in pictures)
    return np.concatenate([_with_channels(each, channels) for each in pictures])


def _with_channels(picture: Array, channels: int) -> Array:
    """Where the number of channels varies, the first stands in for those that are missing."""
    present = picture.shape[-1]
    return picture[..., [channel if channel < present else 0 for channel in range(channels)]]


def _drafted(part: Part, row: int, side: int) -> Array:
    """A large JPEG is decoded at a fraction of its size. An exact read names a damaged one."""
    from PIL import Image

    assert part.column.encoded
    file = part.column.encoded.files[row]
    try:
        with Image.open(io.BytesIO(file or b""), formats=["JPEG"]) as image:
            image.draft(None, (2 * side, 2 * side))
            converted = np.asarray(image.convert("RGB" if "c" in part.role.layout else "L"))
        values = np.atleast_3d(converted)[None]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        values = _upright(part, part.column[row][None])
    return _resized(values, side)


def _upright(part: Part, values: Array) -> Array:
    """(rows, height, width, channels). Frames, and bands that are no colours, are averaged."""
    role = part.role
    values = values.reshape(len(values), *(role.shape or values.shape[1:]))
    layout = role.layout
    if "c" not in layout:
        values, layout = values[..., None], layout + "c"
    if values.dtype.kind == "c":
        values = np.abs(values)
    if values.dtype.kind == "f":
        with np.errstate(over="ignore"):
            values = np.nan_to_num(values.astype(np.float32), nan=0, posinf=0, neginf=0)
    order = sorted(range(len(layout)), key=lambda axis: "thwc".index(layout[axis]))
    values = values.transpose(0, *(axis + 1 for axis in order))
    if not values.size:
        return np.zeros((len(values), 1, 1, 1), np.float32)
    if extra := layout.count("t"):
        values = values.mean(axis=tuple(range(1, extra + 1)), dtype=np.float32)
    if values.shape[-1] not in (1, 3, 4):
        return np.asarray(values.mean(axis=-1, keepdims=True, dtype=np.float32))
    if role.bgr and values.shape[-1] > 1:
        return values[..., [2, 1, 0, 3][: values.shape[-1]]]
    return values


def _resized(values: Array, side: int) -> Array:
    rows, height, width, channels = values.shape
    if height == width == side:
        return values.astype(np.float32)
    lines = _weights(height, side) @ values.reshape(rows, height, -1).astype(np.float32)
    planes = lines.reshape(rows, side, width, channels).transpose(0, 3, 1, 2)
    return np.asarray((planes @ _weights(width, side).T).transpose(0, 2, 3, 1))


@lru_cache(maxsize=64)
def _weights(length: int, side: int) -> Array:
    """Bilinear resampling as a matrix, which does a whole chunk in one product."""
    centres = (np.arange(side) + 0.5) * length / side - 0.5
    reach = max(length / side, 1)
    weights = np.maximum(1 - np.abs(np.arange(length) - centres[:, None]) / reach, 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
