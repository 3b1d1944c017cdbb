"""The values of a mask: one code for each colour, and the strays that JPEG leaves at edges."""

from typing import NamedTuple

import numpy as np

from npylens.data.column import Array

FEWEST_STRAYS = 6
"""Fewer may be classes that are drawn as thin lines."""
_MOST_CLASSES = 64
_FARTHEST_STRAY = 48


def colour_codes(colours: Array) -> Array:
    """0xRRGGBB or 0xRRGGBBAA, from a last axis of bytes."""
    codes = colours[..., 0].astype(np.uint32)
    for channel in range(1, colours.shape[-1]):
        codes <<= 8
        codes |= colours[..., channel]
    return codes


def colour_text(code: int, channels: int) -> str:
    return f"#{code:0{2 * channels}x}"


class Strays(NamedTuple):
    classes: Array
    values: Array
    """Both are colour codes if the mask has channels."""
    share: float
    """Of the pixels."""


def strays_in(mask: Array, lossy: bool = False) -> Strays | None:
    """Of height × width, or bytes with channels last. `lossy`: it is known to be a JPEG.

    A class fills areas or is common. A stray does neither, and lies near the value of a class.
    """
    codes = colour_codes(mask) if mask.ndim == 3 else mask
    values, counts = _counted(codes)
    fewest = 1 if lossy else FEWEST_STRAYS
    if len(values) <= fewest or min(codes.shape) < 2:
        return None
    corner = codes[:-1, :-1]
    inner, inside = _counted(corner[(corner == codes[1:, :-1]) & (corner == codes[:-1, 1:])])
    solid = np.zeros(len(values))
    solid[np.searchsorted(values, inner)] = inside
    common = counts >= max(0.05 * codes.size, 4 * np.median(counts))
    is_class = (solid >= 0.25 * counts) | common
    if lossy and not 0 < is_class.sum() <= _MOST_CLASSES:
        # Small areas are blurred throughout.
        is_class = counts == counts.max()
    share = float(counts[~is_class].sum() / codes.size)
    if not 0 < is_class.sum() <= _MOST_CLASSES or (~is_class).sum() < fewest:
        return None
    strays = Strays(values[is_class], values[~is_class], share)
    near = _distances(strays, mask.ndim == 3) <= _FARTHEST_STRAY
    blurred = share < 0.65 and np.average(near, weights=counts[~is_class]) > 0.6
    return strays if lossy or blurred else None


def _counted(values: Array) -> tuple[Array, Array]:
    if values.dtype != np.uint8:
        return np.unique(values, return_counts=True)
    counts = np.bincount(values.ravel())
    return np.flatnonzero(counts), counts[counts > 0]


def _distances(strays: Strays, coloured: bool) -> Array:
    """From each stray to the nearest class, in the channel where they differ most."""

    def channels(codes: Array) -> Array:
        spread = codes.view(np.uint8).reshape(-1, 4) if coloured else codes[:, None]
        return spread.astype(np.float64)

    values, nearest = channels(strays.values), np.full(len(strays.values), np.inf)
    for of_class in channels(strays.classes):
        nearest = np.minimum(nearest, np.abs(values - of_class).max(axis=1))
    return nearest


def is_jpeg(place: tuple[str, int] | None) -> bool:
    """Of what `Column.locate` gives."""
    return bool(place and place[0].lower().endswith((".jpg", ".jpeg", ".jpe", ".jfif")))
