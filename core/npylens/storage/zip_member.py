"""Reads a member of a zip archive in place, and checks its CRC when all of it has been read."""

import struct
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipInfo

from zlib_ng import zlib_ng

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import BadValue
from npylens.base.progress import Progress
from npylens.storage.files import File, Map, Piece

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_SHORTEST_RUN = 1 << 14
_LONGEST_HEADER = 4096
_MOST_RUNS = 100_000


def data_offset(file: File, info: ZipInfo) -> int | None:
    """None if the directory points at something else.

    The extra field of the local header need not be as long as the one in the directory.
    """
    header = file.read(info.header_offset, _LOCAL_HEADER.size) if info.header_offset >= 0 else b""
    if len(header) < _LOCAL_HEADER.size:
        return None
    magic, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(header)
    name = file.read(info.header_offset + len(header), name_bytes)
    offset: int = info.header_offset + len(header) + name_bytes + extra_bytes
    same = name.decode("utf-8" if info.flag_bits & 0x800 else "cp437", "replace")
    sound = magic == b"PK\3\4" and same == info.orig_filename
    return offset if sound and offset + info.compress_size <= file.size else None


class Checked:
    """A ByteSource over a whole file that holds an uncompressed member at `[start:stop]`.

    Threads read the member's chunks in any order, so the CRCs of runs are kept, and combined as
    they come to touch.
    """

    def __init__(
        self, file: File, start: int, stop: int, crc: int, label: str, body: int, origin: int = 0
    ) -> None:
        """Reading is expected to begin at `body`, or soon after. Offsets count from `origin`."""
        self._arguments = file, start, stop, crc, label, body, origin
        self._body, self._origin = body, origin
        self.file, self.stop, self.crc, self.label = file, stop, crc, label
        self._lock = threading.Lock()
        self._first = {body: zlib_ng.crc32(file.read(start, body - start))}
        self._up_to = dict(self._first)
        self._runs: dict[int, tuple[int, int]] = {}
        self._sound = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Checked, self._arguments

    def mapping(self) -> Map | None:
        return self.file.mapping()

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        wrong = False
        if origin := self._origin:
            pieces = ((origin + offset, buffer) for offset, buffer in pieces)

        def watched() -> Iterator[Piece]:
            nonlocal wrong
            for offset, buffer in pieces:
                yield offset, buffer
                end = offset + len(buffer)
                if 0 < offset - self._body <= _LONGEST_HEADER and offset not in self._up_to:
                    header = self.file.read(self._body, offset - self._body)
                    self._agrees(self._body, offset, zlib_ng.crc32(header))
                if len(buffer) >= _SHORTEST_RUN or offset in self._up_to or end == self.stop:
                    wrong |= not self._agrees(offset, end, zlib_ng.crc32(buffer))

        self.file.read_pieces(pieces if self._sound else watched())
        if wrong:
            raise BadValue(
                f"{self.label} is damaged: its checksum is wrong. Download or save it again."
            )

    def finish(self, progress: Progress) -> None:
        """Reads the member through, unless earlier reads have already covered all of it."""
        if self._sound:
            return
        body = self._body
        buffer = memoryview(bytearray(CHUNK_BYTES))
        progress.begin(f"Checking {self.label}", self.stop - body)
        for part in chunks(range(body, self.stop), CHUNK_BYTES):
            self.read_pieces([(part.start - self._origin, buffer[: part.stop - part.start])])
            progress.advance(part.stop - part.start)

    def _agrees(self, start: int, end: int, crc: int) -> bool:
        with self._lock:
            if len(self._runs) + len(self._up_to) > _MOST_RUNS:
                newest = max(self._up_to)
                self._runs, self._up_to = {}, {**self._first, newest: self._up_to[newest]}
            self._runs[start] = end, crc
            while start in self._up_to and start in self._runs:
                end, crc = self._runs.pop(start)
                self._up_to[end] = zlib_ng.crc32_combine(self._up_to[start], crc, end - start)
                start = end
            whole = self._up_to.get(self.stop)
            self._sound = whole == self.crc
            return whole is None or self._sound
