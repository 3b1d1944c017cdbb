"""Ordinary JPEGs, without the time that Pillow spends in Python on each one's header."""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from npylens.data.column import Array
from npylens.formats.picture.decoding import JPEG_START, decode, turn_in
from npylens.formats.picture.fitting import fitted
from npylens.formats.picture.form import Form
from npylens.storage.files import File

_WINDOW_BYTES = 4096
_JPEG_END = b"\xff\xd9"
_BASELINE_FRAME = b"\xff\xc0"
_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_METADATA = 0xFFE1
# Tables, the restart interval, comments, and applications' segments.
_SKIPPED = frozenset([0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)])
_SEGMENT = struct.Struct(">HH")
_FRAME = struct.Struct(">BHHB")
_ENOUGH = _SEGMENT.size + _FRAME.size


def jpeg_form(file: File) -> Form | None:
    """None for any file that is not a plain grey or colour JPEG. Pillow judges those."""

    def read(offset: int, count: int) -> bytes:
        return file.read(offset, count) if offset else file.read_once(count)

    return _form(read, file.size, _WINDOW_BYTES)


def decode_row(data: bytes, target: Form, smooth: bool) -> Array:
    decode_into(out := np.empty(target.shape, target.dtype), data, target, smooth)
    return out


def decode_into(out: Array, data: bytes, target: Form, smooth: bool) -> None:
    """The values of `decode`. Threads decode side by side, and Pillow names any fault."""
    if smooth and out.dtype == np.uint8 and data.endswith(_JPEG_END):
        # The files of a dataset mostly begin alike, up to the usual frame header.
        start = data[: data.find(_BASELINE_FRAME, 0, _WINDOW_BYTES) + _ENOUGH]
        if plan := _plan_for_start(start, target) or _plan(data, target):
            with suppress(RuntimeError, ValueError):
                if plan.direct_shape == out.shape and out.flags.c_contiguous:
                    _decoder()(data, out=out)
                else:
                    out[...] = fitted(np.atleast_3d(_decoder()(data)), plan.form, target, smooth)
                return
    out[...] = decode(data, target, smooth)


class _Plan(NamedTuple):
    form: Form
    direct_shape: tuple[int, ...] | None
    """Of a row that the decoder can fill by itself. None if the picture must be turned."""


def _plan(data: bytes, target: Form) -> _Plan | None:
    """None if the file is left to Pillow."""
    if target.depth != ("uint8", 1, 0) or target.palette:
        return None
    form = _form(lambda at, count: data[at : at + count], len(data), len(data), target.upright)
    if not form or form.channels != target.channels:
        return None
    return _Plan(form, form.shape if form.turn == 1 else None)


_plan_for_start = lru_cache(maxsize=16)(_plan)


@cache
def _decoder() -> Any:
    from imagecodecs import jpeg8_decode

    return jpeg8_decode


def _form(
    read: Callable[[int, int], bytes], size: int, step: int, turns: bool = True
) -> Form | None:
    window, first = read(0, step), 0
    if not window.startswith(JPEG_START):
        return None
    offset, turn = len(JPEG_START), 0 if turns else 1
    while offset + _ENOUGH <= size:
        if offset + _ENOUGH > first + len(window):
            window, first = read(offset, step), offset
        marker, length = _SEGMENT.unpack_from(window, offset - first)
        body = offset - first + _SEGMENT.size
        if marker in _FRAMES:
            return _framed(window[body : body + _FRAME.size], turn or 1)
        if marker not in _SKIPPED:
            return None
        if marker == _METADATA and not turn and window.startswith(b"Exif\0\0", body):
            turn = turn_in(read(first + body, length - 2))
        offset += 2 + length
    return None


@lru_cache(maxsize=4096)
def _framed(frame: bytes, turn: int) -> Form | None:
    bits, height, width, channels = _FRAME.unpack(frame)
    if bits != 8 or channels not in (1, 3):
        return None
    return Form(height, width, channels, "uint8", 1, b"", True, turn).within_limit()
