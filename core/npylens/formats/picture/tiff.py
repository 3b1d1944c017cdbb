"""Tells whether two TIFF files have one form, in a fraction of the time that Pillow takes."""

import struct

from npylens.storage.files import File

_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
# Size, depth, colour model, description, orientation, channels, and their layout and format.
_DECIDING_TAGS = frozenset([256, 257, 258, 259, 262, 266, 270, 274, 277, 284, 338, 339])
_VALUE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4}
_LONGEST_VALUE = 1024
_ENTRY_BYTES = 12


def deciding_tags(file: File) -> tuple[bytes, ...]:
    """Those that decide the form of a TIFF of one page. Empty for any other file."""
    head = file.read(0, 8)
    if len(head) < 8 or not (order := _ORDERS.get(head[:4])):
        return ()
    directory = file.read(struct.unpack(f"{order}I", head[4:])[0], 1024).ljust(2)
    end = 2 + _ENTRY_BYTES * struct.unpack_from(f"{order}H", directory)[0]
    if directory[end : end + 4] != bytes(4):
        return ()
    found = [head[:4]]
    for tag, kind, count, value in struct.iter_unpack(f"{order}HHI4s", directory[2:end]):
        if tag in _DECIDING_TAGS:
            size = count * _VALUE_BYTES.get(kind, 0)
            if not 0 < size <= _LONGEST_VALUE:
                return ()
            if size > 4:
                value = file.read(struct.unpack(f"{order}I", value)[0], size)
            found.append(b"%d %d " % (tag, kind) + value[:size])
    return tuple(found)
