"""Reads TIFF, PNG, JPEG, BMP and WebP through Pillow, at their full depth."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from npylens.base import limits
from npylens.base.errors import Cancelled, NpylensError
from npylens.data.column import Array

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_PORTABLE_MODES = {"PNG": ("1", "L", "LA", "P", "RGB", "RGBA"), "JPEG": ("L", "RGB")}
_PORTABLE_MODES["MPO"] = _PORTABLE_MODES["JPEG"]
PNG_START, JPEG_START, _JPEG_END = b"\x89PNG", b"\xff\xd8", b"\xff\xd9"
_BITS_PER_SAMPLE, _DESCRIPTION, _ORIENTATION = 258, 270, 274
_SAMPLES_PER_PIXEL, _PLANAR, _SAMPLE_FORMAT = 277, 284, 339
# libtiff hands over values in this machine's byte order, and Pillow would swap these again.
_NATIVE_MODES = {"I;16BS": "I;16NS", "I;32BS": "I;32NS", "F;32BF": "F;32NF"}
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Unreadable(Exception):
    """Its text is the reason."""


class Form(NamedTuple):
    height: int
    width: int
    channels: int
    dtype: str
    pages: int = 1
    palette: bool = False
    """As a target, it asks for the numbers of the colours, which are a mask's classes."""
    portable: bool = False
    """It is a PNG or JPEG that every decoder reads alike."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    def with_size(self, size: Sequence[int]) -> "Form":
        return self._replace(height=size[0], width=size[1])

    def can_stand_for(self, target: "Form") -> bool:
        """Whether the file gives a row of `target` to a decoder that is told only the channels."""
        channels_fit = self.channels == target.channels or (self.channels, target.channels) == (
            1,
            3,
        )
        same = self.size == target.size and self.depth == target.depth
        return self.portable and same and channels_fit and not target.palette

    @property
    def depth(self) -> tuple[str, int]:
        """What no conversion can change."""
        return self.dtype, self.pages

    @property
    def shape(self) -> tuple[int, ...]:
        lengths = {"t": self.pages, "h": self.height, "w": self.width, "c": self.channels}
        return tuple(lengths[axis] for axis in self.layout)

    @property
    def layout(self) -> str:
        page = "hwc" if self.channels > 1 else "hw"
        return f"t{page}" if self.pages > 1 else page

    def __str__(self) -> str:
        return f"{'×'.join(map(str, self.shape))} {self.dtype}"


@contextmanager
def opened(stream: IO[bytes]) -> Iterator[Any]:
    """Whatever Pillow raises inside this becomes Unreadable."""
    try:
        with Image.open(stream, formats=_FORMATS) as image:
            yield image
    except (NpylensError, Cancelled, Unreadable):
        raise
    except UnidentifiedImageError as error:
        raise Unreadable("it is damaged, or of a kind that Pillow cannot read") from error
    except Exception as error:  # Each decoder has its own ways to fail on damaged bytes.
        raise Unreadable(str(error).rstrip(".") or "it is damaged") from error


def form_of(image: Any) -> Form:
    """From the header alone."""
    # The further frames of a camera's JPEG (MPO) are previews.
    pages = image.n_frames if image.format != "MPO" and getattr(image, "is_animated", 0) else 1
    description = image.tag_v2.get(_DESCRIPTION) if image.format == "TIFF" else ""
    if (stack := re.match(r"ImageJ=.*\nimages=(\d+)", str(description))) and int(stack[1]) > pages:
        raise Unreadable("it is an ImageJ stack, of which Pillow can read only the first page")
    if image.width * image.height * pages > limits.PICTURE_PIXELS:
        raise Unreadable(f"it has more pixels than the limit of {limits.PICTURE_PIXELS:,}")
    form = _page_form(image)
    portable = image.mode in _PORTABLE_MODES.get(image.format, ()) and form.dtype == "uint8"
    return form._replace(pages=pages, portable=portable and pages == 1)


def _page_form(image: Any) -> Form:
    mode, tags = image.mode, image.tag_v2 if image.format == "TIFF" else {}
    bits, signed = tags.get(_BITS_PER_SAMPLE, (8,))[0], tags.get(_SAMPLE_FORMAT, (1,))[0] == 2
    if (samples := tags.get(_SAMPLES_PER_PIXEL, 1)) > len(image.getbands()):
        raise Unreadable(f"it has {samples} channels, and Pillow would drop some of them")
    if mode == "F" or mode.startswith("I"):
        whole = f"{'int' if signed else 'uint'}{32 if bits == 32 else 16}"
        return Form(image.height, image.width, 1, "float32" if mode == "F" else whole)
    alpha = mode in ("LA", "PA", "RGBA") or (mode == "P" and "transparency" in image.info)
    channels = (1 if mode in ("1", "L", "LA") else 3) + alpha
    if bits == 16 or (image.format == "PNG" and ";16" in _raw_mode(image)):
        if tags.get(_PLANAR) == 2 or not _raw_mode(image).startswith(("RGB;", "RGBA;", "LA;")):
            raise Unreadable("Pillow cannot read this kind of 16-bit colour without loss")
        channels = 2 if _raw_mode(image).startswith("LA") else channels
        return Form(image.height, image.width, channels, "uint16")
    if signed:
        raise Unreadable("Pillow cannot read signed 8-bit values")
    return Form(image.height, image.width, channels, "uint8", palette=mode == "P")


def _raw_mode(image: Any) -> str:
    arguments = image.tile[0].args if image.tile else ""
    return str(arguments if isinstance(arguments, str) else arguments[0])


def _read_as(image: Any, raw_mode: str) -> None:
    image.tile = [
        tile._replace(args=raw_mode if isinstance(tile.args, str) else (raw_mode, *tile.args[1:]))
        for tile in image.tile
    ]


def header_bytes(image: Any, stream: IO[bytes]) -> int:
    """How much of a PNG or JPEG that was just opened decides its form; 0 for other formats."""
    if image.format == "PNG":
        return int(image.tile[0].offset) - len(b"sizeIDAT")
    return stream.tell() if image.format == "JPEG" else 0


def plain_span(image: Any, form: Form) -> slice | None:
    """Where a TIFF holds its pixels exactly as the array of `form` would, if it does."""
    if image.format != "TIFF" or form.pages > 1 or image.tag_v2.get(_ORIENTATION, 1) != 1:
        return None
    plain = {"uint8": _MODES[form.channels]}
    if sys.byteorder == "little":
        plain["uint16"] = "I;16"
    if image.mode != plain.get(form.dtype) or not image.tile:
        return None
    line, start = form.width * form.channels * np.dtype(form.dtype).itemsize, image.tile[0].offset
    top = 0
    for codec, (left, upper, right, lower), offset, arguments in image.tile:
        expected = ("raw", 0, top, form.width, start + top * line, (image.mode, 0, 1))
        if (codec, left, upper, right, offset, arguments) != expected:
            return None
        top = lower
    return slice(start, start + top * line) if top == form.height else None


def decode(data: bytes, target: Form | None, smooth: bool = True) -> Array:
    """A picture with the channels and size of `target`, or else its own."""
    with opened(io.BytesIO(data)) as image:
        form = form_of(image)
        target = target or form._replace(palette=False)
        if form.depth != target.depth:
            raise Unreadable(f"it is {form}, unlike the others")
        if form.pages == 1:
            return _page(image, data, form, target, smooth)
        pages = []
        for page in range(form.pages):
            image.seek(page)
            if _page_form(image) != form._replace(pages=1):
                raise Unreadable("its pages differ in size or depth")
            pages.append(_page(image, data, form, target, smooth))
        return np.stack(pages)


def require_whole(data: bytes) -> None:
    """Raises Unreadable for a PNG or JPEG that is cut off, mostly without decoding it."""
    if data.startswith(PNG_START):
        with opened(io.BytesIO(data)) as image:
            image.verify()
    elif not data.endswith(_JPEG_END):
        decode(data, None)


def _page(image: Any, data: bytes, form: Form, target: Form, smooth: bool) -> Array:
    size = (target.width, target.height)
    resampling = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    if form.dtype == "uint8":
        if image.mode != _MODES[target.channels] and not (target.palette and form.palette):
            image = image.convert(_MODES[form.channels]).convert(_MODES[target.channels])
        return np.asarray(image if image.size == size else image.resize(size, resampling))
    if image.tile and image.tile[0].codec_name == "libtiff":
        _read_as(image, _NATIVE_MODES.get(_raw_mode(image), _raw_mode(image)))
    values = _deep_colour(image, data) if form.channels > 1 else np.asarray(image)[..., None]
    values = _with_channels(values.astype(form.dtype, copy=False), target.channels)
    if values.shape[1::-1] != size:
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(values, 2, 0))
        values = np.dstack([np.asarray(plane.resize(size, resampling)) for plane in planes])
    if values.dtype.kind == "f" and form.dtype != "float32":
        values = np.rint(values)
    return (values[..., 0] if target.channels == 1 else values).astype(form.dtype, copy=False)


def _deep_colour(image: Any, data: bytes) -> Array:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""
    bands, _, order = _raw_mode(image).partition(";16")
    little = order == "L" or (order == "N" and sys.byteorder == "little")
    other = "RGBA" if bands == "LA" else f"{bands};16{'B' if little else 'L'}"
    with opened(io.BytesIO(data)) as again:
        again.seek(image.tell())
        _read_as(again, other)
        low = np.asarray(again)
    if bands == "LA":
        return np.ascontiguousarray(low).view(">u2")
    values: Array = np.asarray(image).astype(np.uint16) << 8 | low
    return values


def _with_channels(values: Array, channels: int) -> Array:
    has = values.shape[2]
    if has == channels:
        return values
    colour = values[..., : 1 if has < 3 else 3]
    if channels == 1:
        return colour if has < 3 else np.expand_dims(colour @ _LUMA, 2)
    colour = np.broadcast_to(colour, (*values.shape[:2], 1 if channels < 3 else 3))
    alpha = values[..., -1:] if has in (2, 4) else np.full_like(values[..., :1], 65535)
    return np.dstack([colour, alpha]) if channels in (2, 4) else colour
