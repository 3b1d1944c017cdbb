"""Gives a picture another size, as Pillow's resize, ImageOps.pad and ImageOps.fit do."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from npylens.data.column import Array
from npylens.formats.open_options import ResizeMode
from npylens.formats.picture.form import MOST_COLOUR_CHANNELS

Size = tuple[int, int]
"""Height and width."""


class _Axis(NamedTuple):
    """The source's pixels from `start` to `stop` become `length`, and lie after `margin` zeros."""

    start: float
    stop: float
    length: int
    margin: int = 0


def _axes(old: Size, new: Size, mode: ResizeMode) -> tuple[_Axis, _Axis]:
    (height, width), ratio, wanted = old, old[1] / old[0], new[1] / new[0]
    down, across = _Axis(0, height, new[0]), _Axis(0, width, new[1])
    if mode == "stretch" or ratio == wanted:
        return down, across
    if mode == "fit" and ratio > wanted:
        return _shortened(down, height / width * new[1]), across
    if mode == "fit":
        return down, _shortened(across, width / height * new[0])
    if ratio > wanted:
        return down, _centre(across, wanted * height)
    return _centre(down, width / wanted), across


def _shortened(axis: _Axis, exact: float) -> _Axis:
    length = max(1, round(exact))
    return axis._replace(length=length, margin=round((axis.length - length) / 2))


def _centre(axis: _Axis, kept: float) -> _Axis:
    start = max((axis.stop - kept) / 2, 0)
    return axis._replace(start=start, stop=min(start + kept, axis.stop))


def resized(pictures: Array, size: Size, mode: ResizeMode, smooth: bool, colours: bool) -> Array:
    """Of pictures × height × width × channels. Bilinear if `smooth`, else by the nearest pixel.

    With `colours`, a second or fourth channel of bytes is alpha, which weighs the others.
    """
    out = np.zeros((len(pictures), *size, pictures.shape[3]), pictures.dtype)
    if not pictures.size:
        return out
    down, across = _axes(pictures.shape[1:3], size, mode)
    inner = out[:, down.margin :, across.margin :][:, : down.length, : across.length]
    if not smooth or pictures.dtype == bool:
        rows, columns = _nearest(pictures.shape[1], down), _nearest(pictures.shape[2], across)
        inner[...] = pictures.take(rows, 1).take(columns, 2)
        return out
    whole = colours and pictures.dtype == np.uint8 and 1 < out.shape[3] <= MOST_COLOUR_CHANNELS
    for picture, target in zip(pictures, inner, strict=True):
        if whole:
            target[...] = _blended(picture, down, across)
            continue
        for channel in range(picture.shape[2]):
            target[..., channel] = _blended_plane(picture[..., channel], down, across)
    return out


def _blended(values: Array, down: _Axis, across: _Axis) -> Array:
    size, box = (across.length, down.length), (across.start, down.start, across.stop, down.stop)
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR, box))


def _blended_plane(plane: Array, down: _Axis, across: _Axis) -> Array:
    if plane.dtype == np.uint8:
        return _blended(plane, down, across)
    values = _blended(plane.astype(np.float32), down, across)
    if plane.dtype.kind == "f":
        return values
    # float32 rounds the largest whole numbers up, past what their dtype holds.
    limits = np.iinfo(plane.dtype)
    top = limits.max if plane.itemsize < 8 else np.nextafter(float(limits.max), 0)
    return np.asarray(np.rint(values, dtype=np.float64).clip(limits.min, top))


@lru_cache(maxsize=64)
def _nearest(count: int, axis: _Axis) -> Array:
    """Pillow picks the pixels. The values never pass through it, so any dtype stays exact."""
    places = Image.fromarray(np.arange(count, dtype=np.int32)[None])
    box = axis.start, 0, axis.stop, 1
    return np.asarray(places.resize((axis.length, 1), Image.Resampling.NEAREST, box)).ravel()
