"""Finds where each sample's files lie in a set of shards."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from npylens.base import limits
from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import NpylensError
from npylens.data.column import (
    Array,
    Column,
    Concatenated,
    Counting,
    InMemory,
    Repeated,
    Rows,
    objects,
)
from npylens.data.derived import Gathered
from npylens.formats.archive.members import tar_source
from npylens.formats.found import Opening
from npylens.formats.webdataset.naming import PICTURES, key_and_ending, kind_of
from npylens.storage.files import ByteSource, File
from npylens.storage.member import member_of
from npylens.storage.tar_headers import Listing, list_tar

_ABSENT = -1


@dataclass
class Shard:
    file: File
    source: ByteSource
    rows: int = 0
    places: dict[str, tuple[Column, Column]] = field(default_factory=dict)
    """By ending, the start and the size of each sample's file."""
    pictures: dict[str, dict[int, File]] = field(default_factory=dict)
    """By ending and row, where they were asked for."""


def shard_of(file: File, opening: Opening, with_pictures: bool) -> Shard:
    listing = list_tar(file, opening.progress)
    shard = Shard(file, tar_source(file, listing, opening))
    rows, members = _by_ending(listing, file.path)
    shard.rows = rows
    starts, sizes = np.array(listing.starts, np.int64), np.array(listing.sizes, np.int64)
    for ending, numbers in members.items():
        present = numbers != _ABSENT
        shard.places[ending] = (
            _compact(np.where(present, starts[numbers], 0)),
            _compact(np.where(present, sizes[numbers], _ABSENT)),
        )
        if with_pictures and kind_of(ending) in PICTURES:
            shard.pictures[ending] = {
                row: _picture(shard, listing, number)
                for row, number in enumerate(numbers.tolist())
                if number != _ABSENT
            }
    return shard


def _picture(shard: Shard, listing: Listing, number: int) -> File:
    path = f"{shard.file.path}{os.sep}{os.fsdecode(listing.names[number])}"
    return member_of(shard.file, path, listing.sizes[number], shard.source, listing.starts[number])


def _by_ending(listing: Listing, path: str) -> tuple[int, dict[str, Array]]:
    """The number of samples, and for each ending which member each sample has."""
    found: dict[bytes, dict[int, int]] = defaultdict(dict)
    row, last = -1, None
    for number, name in enumerate(listing.names):
        key, ending = key_and_ending(name)
        if not ending:
            continue
        if key != last:
            row, last = row + 1, key
        if found[ending].setdefault(row, number) != number:
            raise NpylensError(
                f"{path} holds {os.fsdecode(name)} twice in one sample. Write the shard again, "
                "with a key of its own for each sample."
            )
    if len(found) > limits.COLUMNS or len(found) * row > 10 * limits.FILES:
        raise NpylensError(
            f"The names in {path} have {len(found):,} different endings, so it is no WebDataset. "
            f"To read it as a folder, open {os.path.join(path, '*')}"
        )
    members = {}
    for ending, numbers in found.items():
        members[os.fsdecode(ending)] = column = np.full(row + 1, _ABSENT)
        column[list(numbers)] = list(numbers.values())
    return row + 1, members


def _compact(values: Array) -> Column:
    """Files of one size lie at even steps, and then take no memory."""
    first, step = int(values[0]), int(values[1] - values[0]) if len(values) > 1 else 0
    if (np.diff(values) != step).any():
        return InMemory(values)
    if not step:
        return Repeated(first, len(values))
    return Counting(range(first, first + step * len(values), step))


class Parts(Column):
    """The bytes of one file of each sample."""

    def __init__(self, shards: Sequence[Shard], endings: Sequence[str]) -> None:
        """A sample has at most one of `endings`."""
        self.sources = [shard.source for shard in shards]
        self.paths = [shard.file.path for shard in shards]
        self.ending = endings[0]
        places = [_either(shard, endings) for shard in shards]
        self.starts: Column = Concatenated([starts for starts, _ in places])
        self.sizes: Column = Concatenated([sizes for _, sizes in places])
        self.owners: Column = Concatenated([Repeated(n, s.rows) for n, s in enumerate(shards)])
        self.numbers: Column = Concatenated([Counting(range(shard.rows)) for shard in shards])
        self.shape, self.dtype = self.starts.shape, np.dtype(object)
        totals = [(int(sizes.sum()), int(sizes.max())) for sizes in self._all_sizes()]
        self.size = max(0, sum(total for total, _ in totals))
        self.most_bytes = max((most for _, most in totals), default=0)
        self.usual_bytes = self.size // max(len(self), 1)

    def _all_sizes(self) -> Iterator[Array]:
        return map(self.sizes.read, chunks(range(len(self)), 1 << 16))

    def lacking(self) -> Array:
        """The rows without such a file."""
        masks = [sizes == _ABSENT for sizes in self._all_sizes()]
        return np.flatnonzero(np.concatenate([np.zeros(0, bool), *masks]))

    def keep(self, rows: Column) -> None:
        indexes = self.starts, self.sizes, self.owners, self.numbers
        self.starts, self.sizes, self.owners, self.numbers = (Gathered(c, rows) for c in indexes)
        self.shape = rows.shape

    def read(self, rows: Rows) -> Array:
        return objects([bytes(file) for file in self.heads(rows, self.most_bytes)])

    def heads(self, rows: Rows, most: int) -> list[memoryview]:
        """Of each file, its first `most` bytes."""
        ends = np.cumsum(np.minimum(self.sizes.read(rows), most)).tolist()
        memory = memoryview(bytearray(ends[-1] if ends else 0))
        buffers = [memory[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        self.fill(rows, 0, buffers)
        return buffers

    def fill(self, rows: Rows, skipped: int, buffers: Sequence[memoryview]) -> None:
        """A buffer for each row, with the bytes that follow the first `skipped` of its file."""
        starts, owners = self.starts.read(rows) + skipped, self.owners.read(rows)
        order = np.lexsort((starts, owners))
        for some in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            if len(some):
                targets = map(buffers.__getitem__, some.tolist())
                pieces = zip(starts[some].tolist(), targets, strict=True)
                self.sources[owners[some[0]]].read_pieces(pieces)

    def locate(self, row: int) -> tuple[str, int]:
        return self.paths[self.owners[row]], int(self.numbers[row])

    def describe(self, row: int) -> str:
        path, number = self.locate(row)
        return f".{self.ending} of sample {number:,} in {path}"

    @property
    def chunk_rows(self) -> int:
        return max(1, min(CHUNK_BYTES // max(self.usual_bytes, 1), 8192))


def _either(shard: Shard, endings: Sequence[str]) -> tuple[Column, Column]:
    places = [shard.places[ending] for ending in endings if ending in shard.places]
    if len(places) == 1:
        return places[0]
    starts, sizes = np.zeros(shard.rows, np.int64), np.full(shard.rows, _ABSENT, np.int64)
    for some_starts, some_sizes in places:
        starts, sizes = np.maximum(starts, some_starts[:]), np.maximum(sizes, some_sizes[:])
    return InMemory(starts), InMemory(sizes)
