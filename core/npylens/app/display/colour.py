"""Levels and colour maps: from values to RGBA."""

import colorsys
from collections.abc import Collection
from functools import cache

import numpy as np

from npylens.data.classes import Label
from npylens.data.column import Array

Levels = tuple[float, float]
"""The values shown as black and as white."""

NAN_COLOUR = (255, 0, 200, 255)
COLOUR_MAPS = {
    "Grey": "000000 ffffff",
    "Inverted": "ffffff 000000",
    "Viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "Inferno": "000004 210c4a 57106e 8a226a bc3754 e45a31 f98e09 f9cb35 fcffa4",
    "Blue to red": "2050a8 7fa8d9 f5f5f5 e8917a b01c2e",
}
CLASS_COLOURS = "4c7dff ff8a3d 2fbf71 f0506e a678f0 1fb8cd f2c230 e87fc4 96b83c b0805a".split()  # noqa: SIM905


def class_colours(classes: Collection[Label]) -> dict[Label, str]:
    """A colour for each class, as #rrggbb; none at all if two classes would have to share one."""
    if len(classes) > len(CLASS_COLOURS):
        return {}
    return {label: "#" + code for label, code in zip(classes, CLASS_COLOURS, strict=False)}


def usual_levels(sample: Array) -> Levels:
    """The conventional range that the values fit, or else their own range."""
    values = sample[np.isfinite(sample)].astype(np.float64)
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if sample.dtype == np.uint8:
        return 0.0, high if 0 < high <= 16 else 255.0
    if low == high == 0:
        return 0.0, 1.0 if sample.dtype.kind in "bf" else 255.0
    # Resizing and augmenting leave values a little outside their range.
    for floor, ceiling in ((0.0, 1.0), (-1.0, 1.0), (0.0, 255.0)):
        slack = (ceiling - floor) / 20
        if low >= floor - slack and (ceiling / 8 < high <= ceiling + slack):
            return floor, ceiling
    if sample.dtype.kind in "iu" and low >= 0:
        return 0.0, float(2 ** int(high).bit_length() - 1) if high > 255 else high
    if low == high:
        return min(low, 0.0), max(high, 0.0)
    dark, bright = np.percentile(values, (0.1, 99.9), method="nearest")
    return (float(dark), float(bright)) if dark < bright else (low, high)


def to_bytes(values: Array, levels: Levels) -> Array:
    low, high = levels
    if values.dtype == np.uint8 and (low, high) == (0, 255):
        return values
    wide: Array = values.astype(np.float32 if values.itemsize <= 2 else np.float64)
    with np.errstate(all="ignore"):
        wide -= low
        wide *= 255 / ((high - low) or 1)
    return np.asarray(np.nan_to_num(wide + 0.5, copy=False).clip(0, 255), np.uint8)


def paint(values: Array, levels: Levels, colour_map: str = "Grey") -> Array:
    """RGBA for values whose last axis has 1, 3 or 4 channels."""
    scaled = to_bytes(values, levels)
    if values.shape[-1] == 1:
        rgba = _lookup(colour_map).take(scaled).view(np.uint8)
    else:
        rgba = np.full((*values.shape[:-1], 4), 255, np.uint8)
        for channel in range(values.shape[-1]):
            rgba[..., channel] = scaled[..., channel]
    return _with_nan(rgba, values)


def paint_classes(values: Array, hidden: Collection[int] = ()) -> Array:
    """RGBA for a one-channel mask: a colour for each class, and nothing for class 0."""
    with np.errstate(invalid="ignore"):
        classes = values.astype(np.int64)
    packed = _mask_palette().take(_palette_places(classes))
    if hidden:
        packed[np.isin(classes, list(hidden))] = 0
    return _with_nan(packed.view(np.uint8), values)


def mask_colour(value: int) -> str:
    """As #rrggbb. Class 0 is black, as it is where the mask is drawn alone."""
    return "#" + _mask_palette().take(_palette_places(np.array([value]))).tobytes()[:3].hex()


def _palette_places(classes: Array) -> Array:
    return np.where((classes >= 0) & (classes <= 255), classes, (classes - 1) % 254 + 1)


@cache
def _mask_palette() -> Array:
    """A packed colour for each byte. 255 often marks borders, so it stands out from the rest."""
    # Steps of the golden angle keep neighbouring classes far apart in hue.
    further = (
        colorsys.hsv_to_rgb(n * 0.618034 % 1, (0.85, 0.45, 0.7)[n % 3], (0.65, 0.95)[n % 2])
        for n in range(254 - len(CLASS_COLOURS))
    )
    codes = [bytes(round(255 * part) for part in rgb).hex() for rgb in further]
    palette = _colours(["000000", *CLASS_COLOURS, *codes, "fff95c"]).view(np.uint32).ravel()
    palette[0] = 0
    return palette


def paint_coverage(values: Array, levels: Levels) -> Array:
    """RGBA for a soft mask: one colour, as opaque as the value is high."""
    rgba = np.empty((*values.shape[:-1], 4), np.uint8)
    rgba[...] = _colours(CLASS_COLOURS)[0]
    rgba[..., 3:] = to_bytes(values, levels)
    return _with_nan(rgba, values)


def blend(below: Array, above: Array, opacity: float) -> Array:
    share = above[..., 3:] * np.float32(opacity / 255)
    out = below.copy()
    out[..., :3] = below[..., :3] * (1 - share) + above[..., :3] * share + 0.5
    return out


def _with_nan(rgba: Array, values: Array) -> Array:
    if values.dtype.kind == "f":
        rgba[np.isnan(values).any(axis=-1)] = NAN_COLOUR
    return rgba


def _colours(codes: list[str]) -> Array:
    return np.array([list(bytes.fromhex(code + "ff")) for code in codes], np.uint8)


@cache
def _lookup(colour_map: str) -> Array:
    """256 RGBA colours, each packed in one number so that a look-up moves it whole."""
    stops = _colours(COLOUR_MAPS.get(colour_map, COLOUR_MAPS["Grey"]).split())
    places = np.linspace(0, 255, len(stops))
    table = np.stack([np.interp(np.arange(256), places, band) for band in stops.T], axis=1)
    return table.round().astype(np.uint8).view(np.uint32).ravel()
