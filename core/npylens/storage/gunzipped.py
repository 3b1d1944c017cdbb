"""What a gzip file holds, for many small reads."""

from collections.abc import Iterable
from functools import lru_cache

from zlib_ng import zlib_ng

from npylens.base import limits
from npylens.base.errors import BadValue, NpylensError
from npylens.base.progress import Progress
from npylens.storage.files import File, Map, Piece
from npylens.storage.inflate import Inflated
from npylens.storage.unpacking import Unpacking

GZIP_START = b"\x1f\x8b\x08"
_BLOCK_BYTES = 1 << 16
_STEP_BYTES = 1 << 20


def first_bytes(file: File, count: int) -> bytes:
    """Of what it holds; fewer if it is short or broken."""
    try:
        return bytes(zlib_ng.decompressobj(31).decompress(file.read(0, count + 8192), count))
    except zlib_ng.error:  # type: ignore[misc]
        return b""


class Pass:
    """Reads a gzip file of unknown size once, from its start to its end."""

    def __init__(self, file: File, progress: Progress) -> None:
        self._stream = Inflated(file, 0, file.size, "gzip", file.path)
        self._progress = progress
        self._buffer = memoryview(bytearray(_STEP_BYTES))
        self._window, self._ended = b"", False
        self.size = 0
        """So far."""
        self.cut_off = False
        progress.begin(f"Reading through {file.name}")

    def read(self, offset: int, count: int) -> bytes:
        """Fewer bytes only at the end. Offsets must not go back."""
        while self.size < offset + count and not self._ended:
            kept = self._window[len(self._window) - max(0, self.size - offset) :]
            self._window = kept + self._step()
        first = offset - (self.size - len(self._window))
        return self._window[first : first + count]

    def finish(self) -> None:
        while not self._ended:
            self._step()

    def _step(self) -> memoryview:
        file = self._stream.file
        filled, problem = self._stream.fill(self.size, self._buffer)
        if problem not in ("", "cut off"):
            raise BadValue(f"{file.path} is {problem}. Download or save it again.")
        self.size += filled
        self.cut_off, self._ended = bool(problem), filled < _STEP_BYTES
        require_no_bomb(file, self.size)
        self._progress.advance(filled)
        return self._buffer[:filled]


def require_no_bomb(archive: File, size: int) -> None:
    if size > limits.EXPANSION * archive.on_disk.size:
        raise NpylensError(
            f"{archive.path} expands to more than {limits.EXPANSION:,} times the size of the file "
            "on disk, which is the limit. If you trust it, unpack it first."
        )


class Gunzipped:
    """A ByteSource. Small reads share a block, since each visit to the stream has a fixed cost."""

    def __init__(self, file: File, size: int, whole: bool) -> None:
        """`whole`: the stream ends after `size` bytes, with its checksum."""
        self.file, self.size = file, size
        self.stream = Inflated(file, 0, file.size, "gzip", file.path, size if whole else None)
        self.unpacking = Unpacking(self.stream, size)

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        for offset, buffer in pieces:
            if len(buffer) >= _BLOCK_BYTES or self.unpacking.is_unpacked:
                self.unpacking.read_pieces([(offset, buffer)])
                continue
            number, skipped = divmod(offset, _BLOCK_BYTES)
            data = _block(self, number)[skipped : skipped + len(buffer)]
            if len(data) < len(buffer):
                data += _block(self, number + 1)[: len(buffer) - len(data)]
            buffer[:] = data
        self.file.check_unchanged()

    def mapping(self) -> Map | None:
        return self.unpacking.mapping()


@lru_cache(maxsize=32)
def _block(source: Gunzipped, number: int) -> bytes:
    start = number * _BLOCK_BYTES
    block = bytearray(min(_BLOCK_BYTES, source.size - start))
    source.unpacking.read_pieces([(start, memoryview(block))])
    return bytes(block)
