"""TFRecord framing: a length, its checksum, the record, and its checksum."""

import struct
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from fastcrc.crc32 import iscsi as crc32c
from zlib_ng import zlib_ng

from npylens.base import limits
from npylens.base.wording import size_text
from npylens.data.column import Array, Indices
from npylens.storage.files import File

Compression = Literal["", "gzip", "zlib"]
HEADER_BYTES = 12
FRAME_BYTES = 16
_LENGTH = struct.Struct("<Q")
MASK_DELTA = 0xA282EAD8


def compression_of(head: bytes) -> Compression:
    if is_header(head):
        return ""
    if head.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    zlib = len(head) > 1 and head[0] & 0x8F == 8 and (head[0] << 8 | head[1]) % 31 == 0
    return "zlib" if zlib else ""


def begins_with_record(file: File, head: bytes) -> bool:
    if not compression_of(head):
        return is_header(head)
    try:
        return is_header(zlib_ng.decompressobj(47).decompress(file.read(0, 4096), HEADER_BYTES))
    except zlib_ng.error:  # type: ignore[misc]
        return False


def is_header(start: bytes | memoryview) -> bool:
    crc = crc32c(start[:8])
    masked = ((crc >> 15 | crc << 17) + MASK_DELTA) & 0xFFFFFFFF
    return len(start) >= HEADER_BYTES and masked == int.from_bytes(start[8:12], "little")


class BadRecord(Exception):
    """Its text finishes a sentence about the record."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def frame_bytes(header: bytes | memoryview) -> int:
    """The size of the record that `header` begins, with its frame."""
    if not is_header(header):
        raise BadRecord(0, "is damaged: the checksum of its length is wrong")
    length = int.from_bytes(header[:8], "little")
    if length > limits.RECORD_BYTES:
        limit = size_text(limits.RECORD_BYTES)
        raise BadRecord(0, f"is {size_text(length)}, and the limit is {limit}")
    return length + FRAME_BYTES


def whole_frames(buffer: Array) -> Indices:
    """The bounds of the frames that lie wholly in `buffer`, going by their lengths alone."""
    memory, size = buffer.data, len(buffer)
    step = int.from_bytes(memory[:8], "little") + FRAME_BYTES
    count = size // step
    if count > 1:
        lengths = buffer[: count * step].reshape(count, step)[:, :8]
        if (lengths == lengths[0]).all():
            return np.arange(count + 1) * step
    bounds, end, last, length_at = [], 0, size - HEADER_BYTES, _LENGTH.unpack_from
    while end <= last:
        bounds.append(end)
        end += length_at(memory, end)[0] + FRAME_BYTES
    if end <= size:
        bounds.append(end)
    return np.array(bounds, np.int64)


def check_frames(buffer: Array, bounds: Indices) -> None:
    """Raises BadRecord for the first frame with a wrong length or checksum."""
    starts, ends, memory = bounds[:-1], bounds[1:], buffer.data
    lengths = spans_of(buffer, starts, 8).view("<i8")[:, 0]
    distinct, which = np.unique(lengths, return_inverse=True)
    length_crcs = _masked((_LENGTH.pack(n % 2**64) for n in distinct.tolist()), len(distinct))
    pieces = map(slice, (starts + HEADER_BYTES).tolist(), (ends - 4).tolist())
    data_crcs = _masked(map(memory.__getitem__, pieces), len(starts))
    wrong = spans_of(buffer, ends - 4, 4).view("<u4")[:, 0] != data_crcs
    wrong |= spans_of(buffer, starts + 8, 4).view("<u4")[:, 0] != length_crcs[which]
    wrong |= lengths != ends - starts - FRAME_BYTES
    if wrong.any():
        raise BadRecord(int(wrong.argmax()), "is damaged: its checksum is wrong")


def _masked(pieces: Iterable[Any], count: int) -> Array:
    crcs = np.fromiter(map(crc32c, pieces), np.uint32, count)
    return (crcs >> 15 | crcs << 17) + np.uint32(MASK_DELTA)


def spans_of(buffer: Array, starts: Indices, length: int) -> Array:
    """A copy of `length` bytes from each start, a row for each."""
    shape = (max(0, len(buffer) - length + 1), length)
    return np.ndarray(shape, np.uint8, buffer, 0, (1, 1))[starts]
