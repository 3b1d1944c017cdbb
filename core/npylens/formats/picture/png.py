"""Ordinary PNGs, without the time that Pillow spends in Python on each one's header."""

import struct
from contextlib import suppress

from npylens.data.column import Array
from npylens.formats.picture.decoding import PNG_START, require_whole
from npylens.formats.picture.form import Form

# From the name of the first chunk to that of the second.
_HEADER = struct.Struct(">4sIIBB2xB8x4s")
_HEADER_START = 12
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}


def plain_png(data: bytes, target: Form) -> Array | None:
    """As `decode`, if the file holds just the pixels of `target`. Pillow judges all others."""
    if not data.startswith(PNG_START) or target.depth != ("uint8", 1, 0) or target.palette:
        return None
    size, colours = (target.width, target.height), _COLOUR_TYPES[target.channels]
    with suppress(struct.error, RuntimeError, ValueError):
        if _HEADER.unpack_from(data, _HEADER_START) == (b"IHDR", *size, 8, colours, 0, b"IDAT"):
            from imagecodecs import png_decode

            require_whole(data)
            values: Array = png_decode(data)
            return values
    return None
