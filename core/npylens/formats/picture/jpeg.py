"""Finds the form of an ordinary JPEG in a tenth of the time that Pillow takes."""

import struct

from npylens.formats.picture.decoding import JPEG_START, turn_in
from npylens.formats.picture.form import Form
from npylens.storage.files import File

_WINDOW_BYTES = 4096
_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_METADATA = 0xFFE1
# Tables, the restart interval, comments, and applications' segments.
_SKIPPED = frozenset([0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)])
_SEGMENT = struct.Struct(">HH")
_FRAME = struct.Struct(">BHHB")
_ENOUGH = _SEGMENT.size + _FRAME.size


def jpeg_form(file: File) -> Form | None:
    """None for any file that is not a plain grey or colour JPEG. Pillow judges those."""
    window, first = file.read(0, _WINDOW_BYTES), 0
    if not window.startswith(JPEG_START):
        return None
    offset, turn = len(JPEG_START), 0
    while offset + _ENOUGH <= file.size:
        if offset + _ENOUGH > first + len(window):
            window, first = file.read(offset, _WINDOW_BYTES), offset
        marker, length = _SEGMENT.unpack_from(window, offset - first)
        body = offset - first + _SEGMENT.size
        if marker in _FRAMES:
            bits, height, width, channels = _FRAME.unpack_from(window, body)
            if bits != 8 or channels not in (1, 3):
                return None
            return Form(height, width, channels, "uint8", 1, b"", True, turn or 1).within_limit()
        if marker not in _SKIPPED:
            return None
        if marker == _METADATA and not turn and window.startswith(b"Exif\0\0", body):
            turn = turn_in(file.read(first + body, length - 2))
        offset += 2 + length
    return None
