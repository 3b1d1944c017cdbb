"""An IDX header: two zero bytes, the type, the number of axes, and the length of each."""

import math
import re
import struct
from typing import Any, NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from npylens.storage.files import File

GZIP = b"\x1f\x8b\x08"
_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MAGIC = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x1f]")
_NAME = re.compile(r"idx|ubyte", re.IGNORECASE)
_LONGEST_HEADER = 128
_LONGEST_USUAL_AXIS = 65_535


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    size: int

    @property
    def file_size(self) -> int:
        return self.size + math.prod(self.shape) * self.dtype.itemsize


def read_header(head: bytes) -> Header | None:
    if not _MAGIC.match(head) or len(head) < (size := 4 + 4 * head[3]):
        return None
    return Header(struct.unpack(f">{head[3]}I", head[4:size]), np.dtype(_DTYPES[head[2]]), size)


def first_bytes(file: File) -> bytes:
    """Of what a gzip file holds."""
    try:
        return zlib_ng.decompressobj(31).decompress(file.read(0, 4096), _LONGEST_HEADER)
    except zlib_ng.error:  # type: ignore[misc]
        return b""


def is_idx(head: bytes, size: int | None, name: str) -> bool:
    """Plain values can begin with the magic number by chance, so the rest must fit too."""
    if not _MAGIC.match(head):
        return False
    if _NAME.search(name):
        return True
    header = read_header(head)
    if not header or size in (None, header.file_size):
        return bool(header)
    rows, *others = header.shape
    return bool(rows and others) and all(0 < n <= _LONGEST_USUAL_AXIS for n in others)
