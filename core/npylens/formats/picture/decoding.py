"""Reads every picture format of Pillow's, and TIFF, at their full depth."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError
from zlib_ng.zlib_ng import crc32

from npylens.base.errors import Cancelled, NpylensError
from npylens.data.column import Array
from npylens.formats.picture import TIFF
from npylens.formats.picture.fitting import Page, fitted
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.quiet import logged_errors

__all__ = [
    "JPEG_START",
    "PNG_START",
    "Form",
    "Unreadable",
    "decode",
    "form_of",
    "header_bytes",
    "opened",
    "require_whole",
    "turn_in",
]

PNG_START, JPEG_START, _JPEG_END = b"\x89PNG", b"\xff\xd8", b"\xff\xd9"
_PNG_SIGNATURE = PNG_START + b"\r\n\x1a\n"
# Pillow knows these without importing its other plugins.
_USUAL_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM")
# EPS starts Ghostscript, IPTC can wrap an EPS, and WMF is drawn by Windows. Pillow knows the rest
# only by name.
_NEVER_TRIED = ("EPS", "IPTC", "WMF", "BUFR", "GRIB", "HDF5", "MPEG", "TIFF")
# Their further frames are previews or layers.
_ONE_PICTURE = ("MPO", "PSD")
_PORTABLE_MODES = {"PNG": ("1", "L", "LA", "P", "RGB", "RGBA"), "JPEG": ("L", "RGB")}
_PORTABLE_MODES["MPO"] = _PORTABLE_MODES["JPEG"]
_ORIENTATION = 274
# The start of a JPEG 2000 stream, up to the depth of its first channel.
_JPEG_2000_DEPTH = re.compile(rb"\xff\x4f\xff\x51.{38}(.)", re.DOTALL)


@contextmanager
def opened(stream: IO[bytes]) -> Iterator[Any]:
    """Pillow's image, or a Tiff. Whatever a library raises inside this becomes Unreadable."""
    try:
        with logged_errors() as errors:
            is_tiff = TIFF.match(stream.read(4))
            stream.seek(0)
            if is_tiff:
                from npylens.formats.picture.tiff import Tiff

                yield Tiff(stream)
            else:
                with _pillow_image(stream) as image:
                    yield image
    except (NpylensError, Cancelled, Unreadable):
        raise
    except UnidentifiedImageError as error:
        raise Unreadable("it is damaged, or of a kind that Pillow cannot read") from error
    except Exception as error:  # Each decoder has its own ways to fail on damaged bytes.
        reason = "" if isinstance(error, LookupError) else str(error).rstrip(".")
        raise Unreadable(reason or "it is damaged") from error
    if errors:  # tifffile goes on without the tags and pages that it cannot read.
        raise Unreadable("it is damaged or cut off")


def _pillow_image(stream: IO[bytes]) -> Image.Image:
    with suppress(UnidentifiedImageError):
        Image.preinit()
        return Image.open(stream, formats=_USUAL_FORMATS)
    Image.init()
    return Image.open(stream, formats=[name for name in Image.ID if name not in _NEVER_TRIED])


def form_of(image: Any) -> Form:
    """From the header alone."""
    if image.format == "TIFF":
        form: Form = image.form
        return form.within_limit()
    animated = image.format not in _ONE_PICTURE and getattr(image, "is_animated", False)
    pages = image.n_frames if animated else 1
    channels, dtype = _values_of(image)
    portable = image.mode in _PORTABLE_MODES.get(image.format, ()) and dtype == "uint8"
    # The later frames of a GIF are colours, whatever the first is.
    palette = _palette_of(image) if image.mode == "P" and pages == 1 else b""
    form = Form(image.height, image.width, channels, dtype, pages, palette, portable and pages == 1)
    return form._replace(turn=turn_in(image.info.get("exif"))).within_limit()


def turn_in(exif: bytes | None) -> int:
    """Damaged metadata asks for no turn."""
    if not exif:
        return 1
    tags = Image.Exif()
    with suppress(Exception):
        tags.load(exif)
        return int(turn) if (turn := tags.get(_ORIENTATION, 1)) in range(2, 9) else 1
    return 1


def _values_of(image: Any) -> tuple[int, str]:
    """The channels and the dtype."""
    mode = image.mode
    if mode == "F":
        return 1, "float32"
    if mode.startswith("I"):
        if image.format == "FITS" and mode != "I":
            return 1, "int16"
        return 1, "int32" if mode == "I" and image.format not in ("PNG", "PPM") else "uint16"
    if _has_deep_colour(image):
        if image.format not in ("PNG", "JPEG2000") or getattr(image, "is_animated", False):
            raise Unreadable("Pillow cannot read this kind of 16-bit colour without loss")
        return 2 if _decoder_arguments(image)[0] == "LA;16B" else len(image.getbands()), "uint16"
    alpha = mode in ("LA", "PA", "RGBA") or (mode == "P" and "transparency" in image.info)
    return (1 if mode in ("1", "L", "LA") else 3) + alpha, "uint8"


def _decoder_arguments(image: Any) -> tuple[Any, ...]:
    arguments = image.tile[0].args if image.tile else ""
    return arguments if isinstance(arguments, tuple) else (arguments,)


def _has_deep_colour(image: Any) -> bool:
    """Of which Pillow would keep 8 bits."""
    if image.format == "PNG":
        return ";16" in _decoder_arguments(image)[0]
    if image.format == "PPM":
        brightest = _decoder_arguments(image)[-1]
        return isinstance(brightest, int) and brightest > 255
    if image.format == "SGI":
        return bool(image.tile[0].codec_name == "SGI16" or _decoder_arguments(image)[-1] == 2)
    if image.format == "JPEG2000":
        image.fp.seek(0)
        depth = _JPEG_2000_DEPTH.search(image.fp.read(1 << 16))
        return bool(depth and 8 <= depth[1][0] < 16)
    return False


def _palette_of(image: Any) -> bytes:
    """`getpalette` on the image itself would decode it."""
    if not image.palette:
        raise Unreadable("it lacks its palette")
    raw_mode, colours = image.palette.getdata()
    if raw_mode == "RGB":
        return bytes(colours)[: len(colours) // 3 * 3]
    holder = Image.new("P", (1, 1))
    holder.putpalette(colours, raw_mode)
    return bytes(holder.getpalette() or ())


def header_bytes(image: Any, stream: IO[bytes]) -> int:
    """How much of a PNG or JPEG that was just opened decides its form; 0 for other formats."""
    if image.format == "PNG":
        return int(image.tile[0].offset) - len(b"sizeIDAT")
    return stream.tell() if image.format == "JPEG" else 0


def decode(data: bytes, target: Form | None, smooth: bool = True) -> Array:
    """A picture with the channels and size of `target`, or else its own.

    Unless `smooth`, it is a mask, and keeps its classes or is refused.
    """
    if data.startswith(PNG_START):
        _check_chunks(data)
    with opened(io.BytesIO(data)) as image:
        form = form_of(image)
        target = target or form._replace(palette=b"")
        if form.depth != target.depth:
            raise Unreadable(f"it is {form}, unlike the others")
        pages = image.pages(data) if image.format == "TIFF" else _pages(image, data, form)
        rows = [fitted(page, form, target, smooth) for page in pages]
        return rows[0] if form.pages == 1 else np.stack(rows)


def _pages(image: Any, data: bytes, form: Form) -> Iterator[Page]:
    if form.dtype != "uint8" and form.channels > 1:
        import imagecodecs

        decoder = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.jpeg2k_decode
        # libpng makes a channel of a colour that is marked as transparent.
        yield decoder(data)[..., : form.channels]
        return
    for page in range(form.pages):
        if page:
            image.seek(page)
            if image.size != form.size[::-1] or _values_of(image)[1] != form.dtype:
                raise Unreadable("its pages differ in size or depth")
        if form.dtype == "uint8":
            yield image
        else:
            yield np.atleast_3d(np.asarray(image)).astype(form.dtype, copy=False)


def require_whole(data: bytes) -> None:
    """Raises Unreadable for a PNG or JPEG that is cut off, mostly without decoding it."""
    if data.startswith(PNG_START):
        _check_chunks(data)
    elif not data.endswith(_JPEG_END):
        decode(data, None)


def _check_chunks(png: bytes) -> None:
    """Pillow skips the checksums of the pixels, so a flipped bit could pass for other values."""
    if not png.startswith(_PNG_SIGNATURE):
        raise Unreadable("it is damaged, perhaps by being copied as text")
    memory, start, kind = memoryview(png), len(_PNG_SIGNATURE), b""
    try:
        while kind != b"IEND":
            length, kind = struct.unpack_from(">I4s", png, start)
            end = start + 8 + length
            if struct.unpack_from(">I", png, end)[0] != crc32(memory[start + 4 : end]):
                raise Unreadable("it is damaged, as its checksum shows")
            start = end + 4
    except struct.error:
        raise Unreadable("it is cut off") from None
