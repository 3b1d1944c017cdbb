"""Decodes the chunks of a dataset.

h5py runs one call at a time. So where it can, it only says where the chunks lie, and each thread
reads and inflates its own.
"""

import math
import threading
from array import array
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import imagecodecs
import numpy as np
from h5py import h5z

from npylens.data.blocked import Grid
from npylens.data.column import Array, Indices, bytes_of
from npylens.formats.chunk_starts import read_start
from npylens.formats.hdf5.access import opened
from npylens.storage.files import File

DEFLATE, SHUFFLE = h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE
OWN_FILTERS = ((), (DEFLATE,), (SHUFFLE, DEFLATE))
# Opening the file costs as much as decoding about this many bytes.
_LEAST_BLOCK_BYTES = 1 << 18
# The first page needs only the start of a long index.
_FIRST_CHUNKS = 4096
_READ_BYTES = 1 << 20
_indexing = threading.Lock()


class LibraryGrid(Grid):
    """h5py reads each block, whatever its filters and type."""

    def __init__(self, file: File, dataset: Any, dtype: np.dtype[Any]) -> None:
        self.origin, self.address, self.identity = file, dataset.name, f"HDF5 {dataset.name}"
        # An array type adds axes that the dataset itself lacks.
        self.shape, self.dtype = (dataset.shape or (1,)) + dtype.shape, dtype.base
        self._axes = len(dataset.shape)
        first, *others = (dataset.chunks or (1, *dataset.shape[1:])) + dtype.shape
        size = first * math.prod(others) * self.dtype.itemsize
        rows = first * max(1, _LEAST_BLOCK_BYTES // max(size, 1))
        lengths = zip((rows, *others), self.shape, strict=True)
        self.block_shape = tuple(max(1, min(pair)) for pair in lengths)

    def decode(self, numbers: Indices, out: Array) -> None:
        with opened(self.origin, self.address) as dataset:
            for number, block in zip(numbers.tolist(), out, strict=True):
                region = self.region(number)
                inside = tuple(slice(0, part.stop - part.start) for part in region)
                block[inside] = dataset[region[: self._axes]]


@dataclass(frozen=True)
class _Index:
    """Where chunks lie, in the order of their numbers. One that skipped a filter has size 0."""

    numbers: Indices
    offsets: Indices
    sizes: Indices
    whole: bool


class ChunkGrid(LibraryGrid):
    """For plain types and the filters in OWN_FILTERS. A chunk that fails is left to h5py."""

    def __init__(
        self, file: File, dataset: Any, dtype: np.dtype[Any], filters: tuple[int, ...]
    ) -> None:
        super().__init__(file, dataset, dtype)
        self.block_shape, self.filters = dataset.chunks, filters
        self.decodes_starts = SHUFFLE not in filters or dtype.itemsize == 1
        self._index: _Index | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_index": None}

    def decode(self, numbers: Indices, out: Array) -> None:
        offsets, sizes = self._places(numbers)
        failed: list[int] = []
        memory, size = bytes_of(out), out.nbytes // len(out)
        blocks = [memory[start : start + size] for start in range(0, len(memory), size)]
        for first, stop in _runs(offsets, sizes):
            start, length = int(offsets[first]), int(sizes[first:stop].sum())
            if not length or (not self.filters and (sizes[first:stop] != size).any()):
                failed += range(first, stop)
            elif not self.filters:
                self.origin.read_pieces([(start, memory[first * size : stop * size])])
            else:
                stored = bytes_of(np.empty(length, np.uint8))
                self.origin.read_pieces([(start, stored)])
                ends = np.cumsum(sizes[first:stop]).tolist()
                for place, begin, end in zip(range(first, stop), [0, *ends], ends, strict=False):
                    if not self._inflate(stored[begin:end], blocks[place]):
                        failed.append(place)
        if failed:
            rest = np.empty((len(failed), *out.shape[1:]), out.dtype)
            super().decode(numbers[failed], rest)
            out[failed] = rest

    def decode_start(self, number: int, out: memoryview) -> bool:
        (offset,), (size,) = self._places(np.array([number]))
        return read_start("zlib" if self.filters else "", self.origin, int(offset), int(size), out)

    def _inflate(self, stored: Any, block: memoryview) -> bool:
        width = self.dtype.itemsize if SHUFFLE in self.filters else 1
        target = block if width == 1 else bytes_of(np.empty(len(block), np.uint8))
        try:
            if len(imagecodecs.deflate_decode(stored, out=target)) != len(block):
                return False
        except imagecodecs.DeflateError:
            return False
        if width > 1:
            values = np.frombuffer(block, np.uint8).reshape(-1, width)
            for place, plane in enumerate(np.frombuffer(target, np.uint8).reshape(width, -1)):
                values[:, place] = plane
        return True

    def _places(self, numbers: Indices) -> tuple[Indices, Indices]:
        """The size is 0 for a chunk that only h5py can give, such as one never written."""
        with _indexing:
            index = self._index = self._index or self._read_index(_FIRST_CHUNKS)
            if not index.whole and numbers.max() > index.numbers[-1]:
                index = self._index = self._read_index(None)
        at = np.minimum(np.searchsorted(index.numbers, numbers), len(index.numbers) - 1)
        return index.offsets[at], np.where(index.numbers[at] == numbers, index.sizes[at], 0)

    def _read_index(self, most: int | None) -> _Index:
        facts, width = array("Q"), len(self.shape) + 2
        limit = width * most if most else math.inf

        def add(chunk: Any) -> bool | None:
            corner, skipped_filters, offset, size = chunk
            facts.extend((*corner, offset, 0 if skipped_filters else size))
            return len(facts) >= limit or None

        with opened(self.origin, self.address) as dataset:
            stopped = dataset.id.chunk_iter(add)
            table = np.frombuffer(facts, np.int64).reshape(-1, width)
            corners, offsets, sizes = table[:, :-2], table[:, -2], table[:, -1]
            with suppress(ValueError):
                numbers = np.ravel_multi_index((corners // self.block_shape).T, self.counts)
                order = np.argsort(numbers)
                index = _Index(numbers[order], offsets[order], sizes[order], not stopped)
                if len(order) and self._agrees(index, dataset):
                    return index
        none = np.zeros(1, np.int64)
        return _Index(none, none, none, whole=True)

    def _agrees(self, index: _Index, dataset: Any) -> bool:
        """Some versions of HDF5 list wrong places, and so can a damaged file."""
        ends = index.offsets + index.sizes
        if (np.diff(index.numbers) == 0).any() or index.offsets.min() < 0:
            return False
        if ends.min() < 0 or ends.max() > self.origin.size:
            return False
        for at in {len(ends) // 2, len(ends) - 1}:
            corner = tuple(part.start for part in self.region(int(index.numbers[at])))
            count = min(int(index.sizes[at]), 1 << 16)
            stored = dataset.id.read_direct_chunk(corner)[1][:count]
            if stored != self.origin.read(int(index.offsets[at]), count):
                return False
        return True


def _runs(offsets: Indices, sizes: Indices) -> list[tuple[int, int]]:
    """The bounds of the chunks that follow one another in the file, and can be read at once."""
    apart = (offsets[:-1] + sizes[:-1] != offsets[1:]) | (sizes[:-1] == 0) | (sizes[1:] == 0)
    apart |= np.diff(np.cumsum(sizes) // _READ_BYTES) > 0
    cuts = (np.flatnonzero(apart) + 1).tolist()
    return list(zip([0, *cuts], [*cuts, len(sizes)], strict=True))
