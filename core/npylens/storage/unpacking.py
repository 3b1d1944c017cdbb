"""Unpacks a compressed stream into the cache once that is cheaper than jumping about in it."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.storage.cache import Contents, Derived, finish_entry, has_room
from npylens.storage.files import File, Map, Piece
from npylens.storage.inflate import Inflated

# Paging, and passes in order, skip less than this many times the stream's size. A shuffle
# gets there within a few thousand rows.
_MOST_SKIPPED = 4
_LEAST_SKIPPED_BYTES = 64 << 20
_deciding = threading.Lock()


class Unpacking:
    """A ByteSource over the first `size` bytes of `stream`."""

    def __init__(self, stream: Inflated, size: int) -> None:
        self.stream, self.size = stream, size
        self._source: Inflated | Derived = stream
        self._decided = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Unpacking, (self.stream, self.size)

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        most = max(_MOST_SKIPPED * self.size, _LEAST_SKIPPED_BYTES)
        if not self._decided and self.stream.skipped_bytes > most:
            self.unpack(Progress())
        self._source.read_pieces(pieces)

    def mapping(self) -> Map | None:
        return self._source.mapping()

    @property
    def is_unpacked(self) -> bool:
        return self._source is not self.stream

    def unpack(self, progress: Progress) -> None:
        """If the cache has room."""
        stream, size = self.stream, self.size
        # Without the cache, reads are only slower. Damage is named by the read that meets it.
        with _deciding, suppress(NpylensError):
            try:
                if not self._decided and has_room(size):
                    purpose = f"inflated {stream.start} {size}"
                    unpacked = Derived(stream.file, partial(_unpack, stream, size), purpose)
                    unpacked.load(progress)
                    self._source = unpacked
            finally:
                self._decided = True


def _unpack(stream: Inflated, size: int, file: File, entry: str, progress: Progress) -> None:
    progress.begin(f"Caching {file.name}", size)
    with open(entry, "wb") as output:
        for part in chunks(range(size), CHUNK_BYTES):
            output.write(stream.read(part.start, part.stop - part.start))
            progress.advance(part.stop - part.start)
        finish_entry(output, Contents([]))
