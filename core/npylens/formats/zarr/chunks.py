"""Decodes chunks of plain numbers in the calling thread.

Importing the zarr library takes longer than all the rest of showing a first picture, and it sends
each chunk through an event loop. So it is kept for the rarer types and codecs.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

import imagecodecs
import numpy as np
from fastcrc.crc32 import iscsi as crc32c

from npylens.base.errors import BadValue
from npylens.data.blocked import Grid
from npylens.data.column import Array, Indices, bytes_of
from npylens.formats import chunk_starts
from npylens.formats.zarr.metadata import Metadata, Sharding
from npylens.storage.files import File

_DECODERS = {"gzip": "gzip", "zlib": "deflate", "zstd": "zstd", "blosc": "blosc"}
_MISSING = 2**64 - 1


class ChunkGrid(Grid):
    def __init__(
        self, origin: File, identity: str, metadata: Metadata, files: Mapping[str, File]
    ) -> None:
        assert metadata.fill is not None
        self.origin, self.identity, self.metadata, self.files = origin, identity, metadata, files
        self.shape, self.block_shape = metadata.shape, metadata.chunk_shape
        self.dtype = metadata.fill.dtype
        self._per_file = tuple(np.floor_divide(metadata.file_shape, metadata.chunk_shape).tolist())
        self._codec = " ".join(metadata.codecs)
        self.decodes_starts = self._codec in chunk_starts.CODECS

    def decode(self, numbers: Indices, out: Array) -> None:
        for (file, slot), block in zip(self._places(numbers), out, strict=True):
            try:
                if file and (span := self._span(file, slot)):
                    self._read(file, *span, bytes_of(block))
                else:
                    block[...] = self.metadata.fill
            except (ValueError, RuntimeError) as error:
                assert file
                raise damaged_chunk(file.path, error) from error

    def decode_start(self, number: int, out: memoryview) -> bool:
        ((file, slot),) = self._places(np.array([number]))
        with suppress(ValueError):
            if file and (span := self._span(file, slot)):
                return chunk_starts.read_start(self._codec, file, *span, out)
        return False

    def _places(self, numbers: Indices) -> Iterator[tuple[File | None, int]]:
        """The file of each chunk, and its number in that."""
        places = np.stack(np.unravel_index(numbers, self.counts), axis=1)
        outer, inner = np.divmod(places, self._per_file)
        slots = np.ravel_multi_index(tuple(inner.T), self._per_file).tolist()
        files = (self.files.get(self.metadata.key(place)) for place in outer.tolist())
        return zip(files, slots, strict=True)

    def _span(self, file: File, slot: int) -> tuple[int, int] | None:
        """The offset and the size of a chunk. None if its shard lacks it."""
        if not (sharding := self.metadata.sharding):
            return 0, file.size
        offset, size = _shard_index(file, sharding, math.prod(self._per_file))[slot].tolist()
        if offset == size == _MISSING:
            return None
        if offset + size > file.size:
            raise ValueError("its index points past its end")
        return offset, size

    def _read(self, file: File, offset: int, size: int, block: memoryview) -> None:
        codecs = self.metadata.codecs
        if not codecs and size == len(block):
            file.read_pieces([(offset, block)])
            return
        data = bytes_of(np.empty(size, np.uint8))
        file.read_pieces([(offset, data)])
        for stage, codec in reversed(list(enumerate(codecs))):
            # Room is given at every stage, since a damaged chunk may claim any size.
            room = bytes_of(np.empty(2 * len(block) + 4096, np.uint8)) if stage else block
            data = _decoded(codec, data, room)
        if len(data) != len(block):
            raise ValueError(f"it holds {len(data):,} bytes of values, not {len(block):,}")
        if not codecs or codecs[0] == "crc32c":
            block[:] = data


def damaged_chunk(path: str, reason: object) -> BadValue:
    return BadValue(f"{path} is cut off or damaged: {reason}. Download or save it again.")


def _decoded(codec: str, data: memoryview, out: memoryview | None) -> memoryview:
    if codec == "crc32c":
        if len(data) < 4 or crc32c(data[:-4]) != int.from_bytes(data[-4:], "little"):
            raise ValueError("its checksum is wrong")
        return data[:-4]
    if codec == "blosc":
        check_blosc(data)
    if not len(data):
        raise ValueError("it is empty")
    return memoryview(getattr(imagecodecs, f"{_DECODERS[codec]}_decode")(data, out=out))


def check_blosc(data: bytes | memoryview) -> None:
    """Blosc trusts the length in its header, and would read past the end of a cut-off chunk."""
    if len(data) < 16 or int.from_bytes(data[12:16], "little") != len(data):
        raise ValueError("it is not as long as its header says")


@lru_cache(maxsize=64)
def _shard_index(file: File, sharding: Sharding, count: int) -> Array:
    """The offset and the size of each chunk."""
    size = 16 * count + 4 * sharding.index_checked
    if size > file.size:
        raise ValueError("it is shorter than its index")
    data = memoryview(file.read(0 if sharding.index_first else file.size - size, size))
    if sharding.index_checked:
        data = _decoded("crc32c", data, None)
    return np.frombuffer(data, "<u8").reshape(count, 2)
