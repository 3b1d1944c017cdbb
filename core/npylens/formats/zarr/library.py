"""Reads an array through the zarr library, from the files as they were when it was opened."""

import threading
import warnings
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

import numpy as np
import zarr
from zarr.abc.store import OffsetByteRequest, RangeByteRequest, Store

from npylens.base.errors import NpylensError
from npylens.data.blocked import Grid
from npylens.data.column import Array, Indices
from npylens.formats.zarr.chunks import check_blosc, damaged_chunk
from npylens.formats.zarr.metadata import Metadata
from npylens.storage.files import File

# catch_warnings changes the whole process, so threads take turns.
_quietly = threading.Lock()


class _Files(Store):  # type: ignore[misc]
    """The zarr library's view of an array's folder."""

    supports_writes = supports_deletes = supports_listing = False

    def __init__(self, files: Mapping[str, File], blosc: bool) -> None:
        super().__init__(read_only=True)
        self.files, self.blosc = files, blosc

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        if (file := self.files.get(key)) is None:
            return None
        if byte_range is None:
            start, stop = 0, file.size
        elif isinstance(byte_range, RangeByteRequest):
            start, stop = byte_range.start, byte_range.end
        elif isinstance(byte_range, OffsetByteRequest):
            start, stop = byte_range.offset, file.size
        else:
            start, stop = max(0, file.size - byte_range.suffix), file.size
        data = file.read(start, stop - start)
        # The library takes an empty shard for a missing one.
        if not data:
            raise damaged_chunk(file.path, "it is empty")
        if self.blosc:
            check_blosc(data)
        return prototype.buffer.from_bytes(data)

    async def get_partial_values(self, prototype: Any, key_ranges: Iterable[Any]) -> list[Any]:
        return [await self.get(key, prototype, part) for key, part in key_ranges]

    async def exists(self, key: str) -> bool:
        return key in self.files

    def _unsupported(self, *_: Any) -> AsyncIterator[str]:
        raise NotImplementedError

    set = delete = list = list_prefix = list_dir = _unsupported


class LibraryGrid(Grid):
    def __init__(
        self,
        origin: File,
        identity: str,
        metadata: Metadata,
        files: Mapping[str, File],
        document: dict[str, Any],
    ) -> None:
        """Raises ValueError, with the reason as a clause, for what the library cannot read."""
        self.origin, self.identity, self.metadata, self.files = origin, identity, metadata, files
        self.document, self._array = document, None
        self.shape, self.block_shape = metadata.shape or (1,), metadata.chunk_shape or (1,)
        self.dtype = np.dtype(self.array.dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_array": None}

    @property
    def array(self) -> Any:
        with _quietly, warnings.catch_warnings(action="ignore"):
            if self._array is None:
                blosc = self.metadata.codecs[-1:] == ("blosc",) and not self.metadata.sharding
                place = zarr.storage.StorePath(_Files(self.files, blosc))
                try:
                    self._array = zarr.Array.from_dict(place, self.document)
                except Exception as error:  # Each codec and data type raises its own kind.
                    raise ValueError(f"zarr says: {str(error).strip('.')}") from error
        return self._array

    def decode(self, numbers: Indices, out: Array) -> None:
        for number, block in zip(numbers.tolist(), out, strict=True):
            region = self.region(number)
            block[tuple(slice(0, part.stop - part.start) for part in region)] = self.read(region)

    def read(self, region: slice | tuple[slice, ...]) -> Array:
        array = self.array if self._array is None else self._array
        try:
            return np.atleast_1d(array[region if self.metadata.shape else ...])
        except NpylensError:
            raise
        except Exception as error:  # As above.
            raise damaged_chunk(f"A chunk beside {self.origin.path}", error) from error
