"""TFRecord framing: a length, its checksum, the record, and its checksum."""

from typing import Literal

from fastcrc.crc32 import iscsi as crc32c
from zlib_ng import zlib_ng

from npylens.files import File

Compression = Literal["", "gzip", "zlib"]
HEADER_BYTES = 12
FRAME_BYTES = 16


def compression_of(file: File, head: bytes) -> Compression | None:
    """None unless the file begins like a TFRecord file."""
    if is_header(head):
        return ""
    gzip = head.startswith(b"\x1f\x8b\x08")
    if not gzip and not (
        len(head) > 1 and head[0] & 0x8F == 8 and (head[0] << 8 | head[1]) % 31 == 0
    ):
        return None
    try:
        start = zlib_ng.decompressobj(47).decompress(file.read(0, 4096), HEADER_BYTES)
    except zlib_ng.error:
        return None
    return ("gzip" if gzip else "zlib") if is_header(start) else None


def is_header(start: bytes | memoryview) -> bool:
    crc = crc32c(start[:8])
    masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
    return len(start) >= HEADER_BYTES and masked == int.from_bytes(start[8:12], "little")
