"""The members of a zip archive as files. A read of most of a member checks its CRC."""

import struct
import zipfile
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from zlib_ng import zlib_ng

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import size_text
from npylens.storage.files import File, Map, Piece
from npylens.storage.inflate import Inflated
from npylens.storage.member import DamagedMember
from npylens.storage.stream import stream_of
from npylens.storage.unpacking import Unpacking
from npylens.storage.zip_member import Checked

_LOCAL_HEADER = struct.Struct("<4s22xHH")
# Up to this size, a member is read whole and kept for the reads that follow.
_SMALL_BYTES = 1 << 20
_LARGEST_AT_ONCE = 64 << 20
_HEAD_BYTES = 1 << 15
_USUAL_HEADER_BYTES = 256
_LONGEST_END = 66_000
_UTF_8 = 0x800


class _ListStream:
    """zipfile reads an archive's list of members at once, however long that claims to be."""

    def __init__(self, file: File) -> None:
        self._path, self._stream = file.path, stream_of(file)
        self.seek, self.tell = self._stream.seek, self._stream.tell

    def read(self, count: int = -1) -> bytes:
        if count > limits.ARCHIVE_LIST_BYTES:
            raise NpylensError(
                f"The list of members of {self._path} takes {size_text(count)}, and the limit is "
                f"{size_text(limits.ARCHIVE_LIST_BYTES)}. Unzip a part of it."
            )
        return self._stream.read(count)


def zip_infos(file: File) -> list[zipfile.ZipInfo]:
    stream: Any = _ListStream(file)
    try:
        with zipfile.ZipFile(stream) as archive:
            infos = archive.infolist()
        if not _count_agrees(file, len(infos)):
            raise zipfile.BadZipFile
        return infos
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, OverflowError) as error:
        raise NpylensError(
            f"{file.path} is a zip archive that is cut off or damaged: its list of members, which "
            "lies at its end, cannot be read. Download or save it again."
        ) from error


def _count_agrees(file: File, count: int) -> bool:
    """zipfile would let a damaged length swallow the members that are listed after it."""
    tail = file.read(max(0, file.size - _LONGEST_END), _LONGEST_END)
    end = tail.rfind(b"PK\5\6")
    stated = int.from_bytes(tail[end + 10 : end + 12], "little")
    if stated == 0xFFFF and (end64 := tail.rfind(b"PK\6\6", 0, end)) >= 0:
        return count == int.from_bytes(tail[end64 + 32 : end64 + 40], "little")
    # Old programs let the count wrap around.
    return stated in (count & 0xFFFF, min(count, 0xFFFF))


class Zipped:
    """A ByteSource over one member, which is stored or deflated."""

    def __init__(self, file: File, info: zipfile.ZipInfo, path: str) -> None:
        self.file, self.path, self.crc = file, path, info.CRC
        self.size, self.packed = info.file_size, info.compress_size
        self.deflated = info.compress_type == zipfile.ZIP_DEFLATED
        self._header, self._start = info.header_offset, 0
        encoding = "utf-8" if info.flag_bits & _UTF_8 or info.orig_filename.isascii() else "cp437"
        self._name_crc = zlib_ng.crc32(info.orig_filename.encode(encoding))
        self._large: Checked | Unpacking | None = None
        self._sound = False

    @property
    def start(self) -> int:
        """Of its bytes in the archive. Only the member's own header tells."""
        if not self._start:
            self._find_start(self.file.read(self._header, _USUAL_HEADER_BYTES))
        return self._start

    def _find_start(self, header: bytes) -> None:
        magic, name_bytes, extra_bytes = _LOCAL_HEADER.unpack_from(header.ljust(_LOCAL_HEADER.size))
        start = self._header + _LOCAL_HEADER.size + name_bytes + extra_bytes
        if magic != b"PK\3\4" or start + self.packed > self.file.size:
            raise self._damaged("its header is missing or wrong")
        name = header[_LOCAL_HEADER.size : _LOCAL_HEADER.size + name_bytes]
        if len(name) < name_bytes:
            name = self.file.read(self._header + _LOCAL_HEADER.size, name_bytes)
        # No checksum covers names, and a folder's name can be a label.
        if zlib_ng.crc32(name) != self._name_crc:
            raise self._damaged("the archive has two different names for it")
        self._start = start

    def _first_packed(self, count: int) -> bytes:
        """The first read takes the member's header along, which saves one for each picture."""
        if not self._start and count <= _HEAD_BYTES:
            both = self.file.read(self._header, _USUAL_HEADER_BYTES + count)
            self._find_start(both)
            data = both[self._start - self._header :][:count]
            if len(data) == count:
                return data
        return self.file.read(self.start, count)

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        if self.size > _LARGEST_AT_ONCE and not self.deflated:
            self._in_parts().read_pieces(pieces)
            return
        for offset, buffer in pieces:
            self._fill(offset, buffer)

    def _fill(self, offset: int, buffer: memoryview) -> None:
        end, small = offset + len(buffer), self.size <= _SMALL_BYTES
        most = self.size <= min(2 * len(buffer), _LARGEST_AT_ONCE)
        early = end <= _HEAD_BYTES and end < self.size
        if small and (most or end == self.size or (self.deflated and not early)):
            buffer[:] = memoryview(_kept(self))[offset:end]
            self.file.check_unchanged()
        elif most:
            buffer[:] = memoryview(self.whole())[offset:end]
        elif self.deflated and early:
            buffer[:] = self._head(end)[offset:]
        elif early and not offset:
            buffer[:] = self._first_packed(end)
        elif small or early:
            self.file.read_pieces([(self.start + offset, buffer)])
        else:
            self._in_parts().read_pieces([(offset, buffer)])

    def mapping(self) -> Map | None:
        if self.deflated:
            return self._large.mapping() if self._large else None
        whole = self.file.mapping()
        return whole and memoryview(whole)[self.start : self.start + self.size]

    def finish(self, progress: Progress) -> None:
        """Checks its CRC, which scattered reads cannot."""
        if self._sound:
            return
        if self.size <= _SMALL_BYTES or (self.size <= _LARGEST_AT_ONCE and not self._large):
            progress.check()
            self.whole()
        else:
            large = self._in_parts()
            (large.stream if isinstance(large, Unpacking) else large).finish(progress)

    def whole(self) -> bytes:
        if self.packed > 2 * self.size + _HEAD_BYTES:
            raise self._damaged("its sizes are wrong")
        data = self._first_packed(self.packed)
        if self.deflated:
            data = self._inflate(data, self.size + 1)
        if len(data) != self.size or zlib_ng.crc32(data) != self.crc:
            raise self._damaged("its checksum is wrong")
        self._sound = True
        return data

    def _head(self, count: int) -> bytes:
        head = self._inflate(self._first_packed(min(count + 1024, self.packed)), count or 1)
        if len(head) < count:
            rest = bytearray(count)
            self._in_parts().read_pieces([(0, memoryview(rest))])
            return bytes(rest)
        return head[:count]

    def _inflate(self, data: bytes, most: int) -> bytes:
        try:
            return bytes(zlib_ng.decompressobj(-15).decompress(data, most))
        except zlib_ng.error as error:  # type: ignore[misc]
            raise self._damaged("it fails to decompress") from error

    def _in_parts(self) -> Checked | Unpacking:
        if self._large is None:
            start, stop = self.start, self.start + self.packed
            if self.deflated:
                stream = Inflated(self.file, start, stop, "zip", self.path, self.size, self.crc)
                self._large = Unpacking(stream, self.size)
            else:
                self._large = Checked(self.file, start, stop, self.crc, self.path, start, start)
        return self._large

    def _damaged(self, cause: str) -> DamagedMember:
        text = f"{self.path} is damaged: {cause}. Download or save the archive again."
        error = DamagedMember(text)
        error.cause = f"it is damaged: {cause}"
        return error


_kept = lru_cache(maxsize=8)(Zipped.whole)
