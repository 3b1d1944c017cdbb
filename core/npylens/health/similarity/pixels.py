"""What the pixels alone say: a fingerprint that finds copies, and traits that tell kinds apart.

Both are worked out from a sketch: a 32×32 grey picture and its 4×4 colours, stretched to the
picture's own range.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from npylens.data.column import Array

SIDE = 32
_TINT_SIDE = 4
_GREY_WEIGHTS = {1: [1], 3: [0.299, 0.587, 0.114], 4: [0.299, 0.587, 0.114, 0.3]}
_FREQUENCIES = 14
_COEFFICIENTS = 144
_BLUR = 0.7
"""Half the variance, in pixels, of halving a picture and enlarging it again."""
_DIRECTIONS = 8
_CELL = 4


def sketches(squares: Array) -> Array:
    rows, channels = len(squares), squares.shape[-1]
    grey = (squares @ np.array(_GREY_WEIGHTS[channels], np.float32)).reshape(rows, -1)
    low, high = grey.min(axis=1, keepdims=True), grey.max(axis=1, keepdims=True)
    # Resampling leaves rounding noise in a blank picture, which must not be stretched.
    blank = high - low <= 1e-5 * np.maximum(np.abs(low), np.abs(high))
    span = np.where(blank, np.inf, high - low)
    tints = np.zeros((rows, 2 * _TINT_SIDE**2), np.float32)
    if channels > 1:
        red, green, blue = (_pooled(squares[..., c], SIDE // _TINT_SIDE) for c in range(3))
        tints = np.hstack([red - green, blue - (red + green) / 2]).reshape(rows, -1)
    scaled = np.hstack([(grey - low) / span * 255, tints / span * 127 + 128])
    return np.asarray(scaled.round().clip(0, 255), np.uint8)


def _grey(sketches: Array) -> Array:
    return sketches[:, : SIDE**2].reshape(-1, SIDE, SIDE).astype(np.float32)


def _pooled(planes: Array, cell: int) -> Array:
    """The mean of each square of the last two axes."""
    means = np.eye(SIDE // cell, dtype=np.float32).repeat(cell, axis=1) / cell
    return np.asarray(means @ planes @ means.T)


def unit(vectors: Array) -> Array:
    """Zero stays zero."""
    vectors = vectors.reshape(len(vectors), -1)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.asarray(vectors / np.maximum(lengths, np.float32(1e-20)))


@cache
def _cosines(shift: float) -> Array:
    """The DCT of a line that is first moved by `shift`, with its ends repeated."""
    from scipy.fft import dct

    sources = (np.arange(SIDE) + shift).clip(0, SIDE - 1)
    moving = np.maximum(1 - np.abs(np.arange(SIDE) - sources[:, None]), 0)
    return np.asarray(dct(moving, axis=0, norm="ortho")[:_FREQUENCIES], np.float32)


@cache
def _spectrum() -> tuple[Array, Array]:
    """The places of the lowest frequencies, without the mean, and those frequencies."""
    frequencies = np.hypot(*np.mgrid[:_FREQUENCIES, :_FREQUENCIES]).ravel()
    places = np.argsort(frequencies, kind="stable")[1 : _COEFFICIENTS + 1]
    return places, frequencies[places].astype(np.float32)


def _coefficients(grey: Array, down: float = 0, right: float = 0) -> Array:
    """Weighted by frequency, since the lowest would otherwise drown all detail."""
    places, frequencies = _spectrum()
    across = (grey.reshape(-1, SIDE) @ _cosines(right).T).reshape(len(grey), SIDE, -1)
    spectrum = (_cosines(down) @ across).reshape(len(grey), -1)
    return np.asarray(spectrum[:, places] * frequencies**0.7)


def fingerprints(sketches: Array) -> Array:
    return unit(_coefficients(_grey(sketches)))


def disguises(sketches: Array, side: float) -> Iterator[Array]:
    """The fingerprints when mirrored, blurred, sharpened, or moved by one pixel of `side`."""
    grey = _grey(sketches)
    yield unit(_coefficients(grey[:, :, ::-1]))
    plain, gain = _coefficients(grey), np.exp(_BLUR * (np.pi * _spectrum()[1] / SIDE) ** 2)
    yield unit(plain * gain)
    yield unit(plain / gain)
    step = float(np.clip(SIDE / max(side, 1), 0.5, 2))
    for down in (-step, 0, step):
        for right in (-step, 0, step):
            if down or right:
                yield unit(_coefficients(grey, down, right))


def traits(sketches: Array) -> Array:
    """The directions of edges in each part of the picture, its rough shape, and its colours."""
    grey = np.sqrt(_grey(sketches) / 255)
    down, right = np.gradient(grey, axis=(1, 2))
    strength = np.sqrt(down * down + right * right)
    turn = np.arctan2(down, right) * np.float32(_DIRECTIONS / np.pi)
    turn[turn < 0] += _DIRECTIONS
    edges = []
    for direction in range(_DIRECTIONS):
        apart = np.abs(turn - direction if direction else np.minimum(turn, _DIRECTIONS - turn))
        edges.append(_pooled(strength * np.maximum(1 - apart, 0), _CELL))
    tints = (sketches[:, SIDE**2 :].astype(np.float32) - 128) / 127
    shape = unit(_pooled(grey, 2))
    # Scaling to length 1 hides how rough and how bright a picture is, which marks a broken one.
    bends = sum(np.abs(np.diff(grey, 2, axis)).mean(axis=(1, 2)) for axis in (1, 2))
    roughness = bends / (strength.mean(axis=(1, 2)) + 1e-3)
    overall = np.column_stack([0.6 * roughness, grey.mean(axis=(1, 2))])
    return np.hstack([unit(np.sqrt(np.stack(edges, axis=1))), 0.7 * shape, 0.2 * tints, overall])


def manner(sketches: Array) -> Array:
    """How a picture is made, whatever it shows: how rough, bright, flat and colourful it is."""
    grey = _grey(sketches) / 255
    rim = np.stack([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]], axis=1)
    fine, coarse = _changes(grey), _changes(_pooled(grey, _CELL))
    colour = _means(np.abs(sketches[:, SIDE**2 :].astype(np.float32) - 128)) / 127
    texture = [_changes(grey, 2) / (fine + 1e-3), np.sqrt(fine), np.sqrt(coarse), np.sqrt(colour)]
    levels = [_means(grey), grey.std(axis=(1, 2)), _means(rim), _means(grey) - _means(rim)]
    flat, busy_rim = _means(np.abs(np.diff(grey)) < 0.004), _means(np.abs(np.diff(rim)))
    return np.column_stack([*texture, *levels, flat, 2 * busy_rim])


def _changes(planes: Array, order: int = 1) -> Array:
    down, across = (_means(np.abs(np.diff(planes, order, axis))) for axis in (1, 2))
    return np.asarray(down + across)


def _means(values: Array) -> Array:
    return np.asarray(values.reshape(len(values), -1).mean(axis=1, dtype=np.float32))
