"""Resizes, and makes grey, pictures that are stored as arrays."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from npylens.data.column import Array, Column
from npylens.data.framing import picture_axes, with_shape, with_size
from npylens.data.roles import Role
from npylens.data.varying import EachRow, with_axes
from npylens.formats.open_options import ResizeMode
from npylens.formats.picture.fitting import in_grey
from npylens.formats.picture.resizing import Size, resized


def resized_column(column: Column, role: Role, size: Size, mode: ResizeMode) -> tuple[Column, Role]:
    return with_size(column, role, size, partial(_resized, role, size, mode))


def _resized(role: Role, size: Size, mode: ResizeMode, pictures: Array) -> Array:
    layout = role.layout
    if "c" not in layout:
        pictures, layout = pictures[..., None], layout + "c"
    axes = [axis + 1 for axis in (*picture_axes(role), layout.index("c"))]
    turned = np.moveaxis(pictures, axes, (-3, -2, -1))
    frames = turned.reshape(math.prod(turned.shape[:-3]), *turned.shape[-3:])
    # In an array, two channels are more often a flow or a pair of bands than grey and alpha.
    out = resized(frames, size, mode, role.kind != "mask", colours=frames.shape[3] > 2)
    out = np.moveaxis(out.reshape(turned.shape[:-3] + out.shape[1:]), (-3, -2, -1), axes)
    return out if "c" in role.layout else out[..., 0]


def grey_column(column: Column, role: Role) -> tuple[Column, Role]:
    """Without an axis of channels, as a grey picture file has none."""
    axis = role.layout.index("c")
    function = partial(_grey, axis, role.bgr)
    grey = replace(role, layout=role.layout.replace("c", ""), bgr=False)
    kept = [other for other in range(len(role.layout)) if other != axis]
    if not (varying := column.varying):
        shape = role.picture_shape(column)
        return with_shape(column, grey, tuple(shape[other] for other in kept), function)
    channels = role.channel_grid(column)[1]
    usual, most = varying.usual_values // channels, varying.most_values // channels
    varying = replace(with_axes(varying, kept), usual_values=usual, most_values=most)
    return EachRow(column, function, varying), grey


def _grey(axis: int, bgr: bool, pictures: Array) -> Array:
    colours = np.moveaxis(pictures, axis + 1, -1)[..., :3]
    if not colours.size:
        return colours[..., 0]
    lines = (colours[..., ::-1] if bgr else colours).reshape(-1, colours.shape[-2], 3)
    return in_grey(lines).reshape(colours.shape[:-1])
