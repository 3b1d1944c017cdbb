"""Brings a decoded page to the channels, size and orientation of its set."""

import numpy as np
from PIL import Image

from npylens.data.column import Array
from npylens.data.masks import colour_codes
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.resizing import resized

Page = Image.Image | Array
"""An array is height × width × channels."""

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
JPEG_TINT = 16
"""How far the channels of a grey picture drift apart in a colour JPEG."""
# For each EXIF orientation: whether to swap the axes, and then the step down and across.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def turned(values: Array, turn: int) -> Array:
    swap, down, across = _TURNS.get(turn, (False, 1, 1))
    return (values.swapaxes(0, 1) if swap else values)[::down, ::across]


def fitted(page: Page, form: Form, target: Form, smooth: bool) -> Array:
    """Unless `smooth`, it is a mask, whose classes are neither blended nor merged."""
    if target.channels == 1 and form.channels > 1 and (target.palette or not smooth):
        values = _classes(page, form, target)
    else:
        values = _with_channels(page, form, target.channels)
    if target.upright:
        values = turned(values, form.turn)
    if values.shape[:2] != target.size:
        values = resized(values[None], target.size, target.resize_mode, smooth, colours=True)[0]
    return np.ascontiguousarray(values[..., 0] if target.channels == 1 else values, form.dtype)


def _with_channels(page: Page, form: Form, channels: int) -> Array:
    if isinstance(page, np.ndarray):
        if page.shape[2] == channels:
            return page
        if form.dtype != "uint8":
            return _deep_with_channels(page, channels)
        page = _as_image(page)
    if page.mode != MODES[channels]:
        page = page.convert(MODES[form.channels]).convert(MODES[channels])
    return np.atleast_3d(np.asarray(page))


def in_grey(colours: Array) -> Array:
    """Of height × width × 3."""
    if colours.dtype == np.uint8:
        return np.array(Image.fromarray(colours).convert("L"))
    return _deep_with_channels(colours, 1)[..., 0]


def _as_image(values: Array) -> Image.Image:
    return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)


def _deep_with_channels(values: Array, channels: int) -> Array:
    has = values.shape[2]
    colour = values[..., : 1 if has < 3 else 3]
    if channels == 1:
        return colour if has < 3 else _like(values, np.expand_dims(colour @ _LUMA, 2))
    colour = np.broadcast_to(colour, (*values.shape[:2], 1 if channels < 3 else 3))
    opaque = 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
    alpha = values[..., -1:] if has in (2, 4) else np.full_like(values[..., :1], opaque)
    return np.dstack([colour, alpha]) if channels in (2, 4) else colour


def _like(original: Array, values: Array) -> Array:
    return (values if original.dtype.kind == "f" else np.rint(values)).astype(original.dtype)


def _classes(page: Page, form: Form, target: Form) -> Array:
    """One channel that tells apart all the classes of a mask with several."""
    if target.palette and isinstance(page, Image.Image) and page.mode == "P":
        return np.atleast_3d(np.asarray(page))
    values = _with_channels(page, form, form.channels)
    colour = values[..., : 1 if form.channels < 3 else 3]
    if form.channels in (2, 4) and _alpha_tells_more(values):
        raise Unreadable("it is a mask whose classes lie in its transparency")
    if target.palette and form.channels > 2:
        return _numbers_in_palette(colour, target.palette)
    if target.greys_differ:
        return _with_channels(page, form, 1)
    tint = JPEG_TINT if getattr(page, "format", "") == "JPEG" else 0
    if any(_distance(colour[..., 0], plane) > tint for plane in np.moveaxis(colour, 2, 0)[1:]):
        raise Unreadable("it is a colour-coded mask, and one grey channel would merge its classes")
    return _with_channels(page, form, 1) if tint else colour[..., :1]


def _distance(one: Array, other: Array) -> float:
    return float((np.maximum(one, other) - np.minimum(one, other)).max())


def _alpha_tells_more(values: Array) -> bool:
    if (values[..., -1] == values[0, 0, -1]).all():
        return False
    codes = values.astype(np.int64) @ (1 << 16 * np.arange(values.shape[2]))
    without_alpha = codes % (1 << 16 * (values.shape[2] - 1))
    return len(np.unique(codes)) > len(np.unique(without_alpha))


def _numbers_in_palette(colours: Array, palette: bytes) -> Array:
    listed = colour_codes(np.frombuffer(palette, np.uint8).reshape(-1, 3))
    known, numbers = np.unique(listed, return_index=True)
    codes = colour_codes(colours)
    places = np.searchsorted(known, codes).clip(max=len(known) - 1)
    if (strange := codes[known[places] != codes]).size:
        raise Unreadable(f"its colour #{strange[0]:06x} is not in the palette of the other masks")
    return np.atleast_3d(numbers[places].astype(np.uint8))
