"""Files of the cache, which carry a checksum for each block and are checked as they are read.

After the body come the blocks' checksums, the size of the body, and a checksum of those two.
"""

import os
import struct

import xxhash

from npylens.storage.files import File

_BLOCK_BYTES = 1 << 15
_DIGEST_BYTES = 8
_END = struct.Struct("<Q8s")


class Unsound(Exception):
    """The file is not as it was sealed."""


def seal(path: str, key: str) -> None:
    """`key` ties the checksums to what the file stands for, so that no other can take its place."""
    with open(path, "r+b") as stream:
        blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
        digests = b"".join(map(xxhash.xxh3_64_digest, blocks))
        size = stream.seek(0, os.SEEK_END)
        stream.write(digests + _END.pack(size, _summary(key, size, digests)))


def _summary(key: str, size: int, digests: bytes) -> bytes:
    return xxhash.xxh3_64_digest(f"{key} {size} ".encode() + digests)


class Sealed:
    """Each block is checked once, so that opening stays instant and later reads cost nothing."""

    def __init__(self, file: File, key: str) -> None:
        """Raises Unsound."""
        if file.size < _END.size:
            raise Unsound
        self.file = file
        self.size, summary = _END.unpack(file.read(file.size - _END.size, _END.size))
        blocks = -(-self.size // _BLOCK_BYTES)
        if self.size + blocks * _DIGEST_BYTES + _END.size != file.size:
            raise Unsound
        self._digests = file.read(self.size, blocks * _DIGEST_BYTES)
        if summary != _summary(key, self.size, self._digests):
            raise Unsound
        self._checked = bytearray(blocks)
        self.wholly_checked = False

    def is_sound(self, offset: int, count: int) -> bool:
        """Checks the blocks that hold those bytes."""
        block, stop = offset // _BLOCK_BYTES, -(-(offset + count) // _BLOCK_BYTES)
        while (block := self._checked.find(0, block, stop)) >= 0:
            if not self._check(block, min(stop, block + 32, len(self._checked))):
                return False
        return True

    def _check(self, first: int, stop: int) -> bool:
        start, end = first * _BLOCK_BYTES, min(stop * _BLOCK_BYTES, self.size)
        data = memoryview(bytearray(end - start))
        self.file.read_pieces([(start, data)])
        blocks = (data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES))
        expected = self._digests[first * _DIGEST_BYTES : stop * _DIGEST_BYTES]
        if b"".join(map(xxhash.xxh3_64_digest, blocks)) != expected:
            return False
        self._checked[first:stop] = b"\1" * (stop - first)
        self.wholly_checked = 0 not in self._checked
        return True

    def read(self, offset: int, count: int) -> bytes:
        """Raises Unsound."""
        if offset < 0 or not self.is_sound(offset, count):
            raise Unsound
        return self.file.read(offset, count)
