"""The records of a set of TFRecord shards: indexed once, then read in checked batches."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from npylens.base.errors import BadValue
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.data.column import Array, Indices
from npylens.formats.tfrecord.example import Feature, Key
from npylens.formats.tfrecord.framing import (
    HEADER_BYTES,
    BadRecord,
    check_frames,
    compression_of,
    frame_bytes,
    whole_frames,
)
from npylens.formats.tfrecord.templates import Parser
from npylens.storage.files import MOST_OPEN_FILES, File
from npylens.storage.inflate import Inflated
from npylens.storage.unpacking import Unpacking

BATCH_BYTES = 4 << 20
# Mapping a shard that cannot stay open pays only for this many of its records.
_MAPPED_ROWS = 16
_LARGE_BYTES = 8 << 10


def source_of(file: File) -> File | Inflated:
    wrapper = compression_of(file.read(0, HEADER_BYTES))
    return Inflated(file, 0, file.size, wrapper, file.path) if wrapper else file


def file_of(source: File | Inflated) -> File:
    return source if isinstance(source, File) else source.file


@dataclass
class Batch:
    """Frames that lie end to end in `buffer`, their checksums checked."""

    buffer: Array
    bounds: Indices
    parser: Parser

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def features(self) -> dict[Key, Feature]:
        """Raises Malformed if the records are not Examples."""
        return self.parser.features(self.buffer, self.bounds)


def scan(
    source: File | Inflated, parser: Parser, visit: Callable[[Batch], None], progress: Progress
) -> str:
    """Hands every sound record of a shard to `visit`. Says what stopped it, if not the end."""
    offset, count, wanted, path = 0, 0, BATCH_BYTES, file_of(source).path
    while True:
        buffer, broken = _read_up_to(source, offset, wanted)
        bounds, bad = whole_frames(buffer), None
        try:
            if len(bounds) > 1:
                check_frames(buffer, bounds)
            elif len(buffer) >= HEADER_BYTES:
                size = frame_bytes(buffer.data[:HEADER_BYTES])
                if len(buffer) == wanted:
                    wanted = size
                    continue
        except BadRecord as error:
            bounds, bad = bounds[: error.index + 1], error
        if len(bounds) > 1:
            visit(Batch(buffer, bounds, parser))
        offset, count, wanted = offset + int(bounds[-1]), count + len(bounds) - 1, BATCH_BYTES
        progress.advance(int(bounds[-1]))
        if bad:
            return f"Record {count:,} of {path} {bad}."
        if len(bounds) == 1:
            problem = broken or ("cut off" if len(buffer) else "")
            return f"{path} is {problem}, at record {count:,}." if problem else ""


def _read_up_to(source: File | Inflated, offset: int, count: int) -> tuple[Array, str]:
    if isinstance(source, File):
        buffer = np.empty(min(count, source.size - offset), np.uint8)
        source.read_pieces([(offset, buffer.data)])
        return buffer, ""
    buffer = np.empty(count, np.uint8)
    filled, problem = source.fill(offset, buffer.data)
    return buffer[:filled], problem


class _LastRead(threading.local):
    """The columns of one dataset are read one after another for the same rows."""

    batch: Batch | None = None
    rows: Indices


_last = _LastRead()


class Records:
    def __init__(
        self,
        sources: Sequence[File | Inflated],
        counts: Sequence[int],
        sizes: int | Indices,
        checked: bool = False,
    ) -> None:
        """`sizes` is that of every frame, or of each. `checked` is true after a `scan`."""
        self.sources, self.checked, self.parser = sources, checked, Parser()
        self.first_rows = np.array([0, *accumulate(counts)], np.int64)
        self.count, self.largest = int(self.first_rows[-1]), int(np.max(sizes, initial=1))
        uniform = isinstance(sizes, int) or bool((sizes == self.largest).all())
        self._bounds = None if uniform else np.concatenate([[0], np.cumsum(sizes)])
        shard_bytes = np.diff(self._starts(self.first_rows)).tolist()
        self._readers = [
            source if isinstance(source, File) else Unpacking(source, size)
            for source, size in zip(sources, shard_bytes, strict=True)
        ]

    def _starts(self, rows: Indices) -> Indices:
        """As if the shards were one file."""
        return rows * self.largest if self._bounds is None else self._bounds[rows]

    @property
    def usual_bytes(self) -> int:
        return max(1, int(self._starts(self.first_rows)[-1]) // max(self.count, 1))

    @cached_property
    def reads_in_any_order(self) -> bool:
        """Sorting large records gains nothing, unless they are compressed, and costs a copy."""
        return self.usual_bytes >= _LARGE_BYTES and all(type(s) is File for s in self.sources)

    def locate(self, row: int) -> tuple[str, int]:
        shard = int(np.searchsorted(self.first_rows, row, side="right")) - 1
        return file_of(self.sources[shard]).path, row - int(self.first_rows[shard])

    def batches(self, rows: Indices) -> Iterator[tuple[slice, Batch]]:
        """The records at `rows`, a bounded amount at a time. See `reads_in_any_order`."""
        ends = np.cumsum(self._starts(rows + 1) - self._starts(rows))
        start = 0
        while start < len(rows):
            most = (ends[start - 1] if start else 0) + BATCH_BYTES
            stop = max(start + 1, int(np.searchsorted(ends, most, side="right")))
            yield slice(start, stop), self._batch(rows[start:stop])
            start = stop

    def check_unchanged(self, rows: Indices) -> None:
        for shard in np.flatnonzero(np.bincount(self._shards(rows))).tolist():
            file_of(self.sources[shard]).check_unchanged()

    def _shards(self, rows: Indices) -> Indices:
        return np.searchsorted(self.first_rows, rows, side="right") - 1

    def _batch(self, rows: Indices) -> Batch:
        batch = _last.batch
        if batch and batch.parser is self.parser and np.array_equal(_last.rows, rows):
            self.check_unchanged(rows)
            return batch
        batch = self._read(rows)
        if len(batch.buffer) <= BATCH_BYTES:
            _last.batch, _last.rows = batch, rows.copy()
        return batch

    def _read(self, rows: Indices) -> Batch:
        shards, starts = self._shards(rows), self._starts(rows)
        bounds = np.concatenate([[0], np.cumsum(self._starts(rows + 1) - starts)])
        buffer = np.empty(bounds[-1], np.uint8)
        offsets = starts - self._starts(self.first_rows[shards])
        if not self._copy_mapped(shards, offsets, bounds, buffer):
            self._read_runs(rows, shards, offsets, bounds, buffer)
        try:
            if not self.checked:
                check_frames(buffer, bounds)
        except BadRecord as error:
            path, number = self.locate(int(rows[error.index]))
            raise BadValue(
                f"Record {number:,} of {path} {error}. Copy the file again, or use "
                + Remedy("salvage")
                + " to "
                "read the records before it.",
                "salvage",
            ) from error
        return Batch(buffer, bounds, self.parser)

    def _read_runs(
        self, rows: Indices, shards: Indices, offsets: Indices, bounds: Indices, buffer: Array
    ) -> None:
        runs = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (offsets == 0))
        places = [*bounds[runs].tolist(), len(buffer)]
        pieces: dict[int, list[tuple[int, memoryview]]] = {}
        for run, (shard, offset) in enumerate(np.stack([shards, offsets], 1)[runs].tolist()):
            piece = offset, buffer.data[places[run] : places[run + 1]]
            pieces.setdefault(shard, []).append(piece)
        for shard, wanted in pieces.items():
            self._readers[shard].read_pieces(wanted)

    def _copy_mapped(
        self, shards: Indices, offsets: Indices, bounds: Indices, buffer: Array
    ) -> bool:
        """For a loader, which would otherwise make a system call for each small record."""
        edges = np.flatnonzero(np.diff(shards, prepend=-1, append=-1)).tolist()
        if len(self.sources) > MOST_OPEN_FILES // 2 and len(shards) < _MAPPED_ROWS * len(edges):
            return False
        for begin, end in pairwise(edges):
            reader = self._readers[shards[begin]]
            if (mapping := reader.mapping()) is None:
                return False
            whole, out = np.frombuffer(mapping, np.uint8), buffer[bounds[begin] : bounds[end]]
            starts = offsets[begin:end]
            if self._bounds is None:
                size = self.largest
                frames = whole[: len(whole) - len(whole) % size].reshape(-1, size)
                np.take(frames, starts // size, axis=0, out=out.reshape(-1, size), mode="clip")
            else:
                ends = starts + np.diff(bounds[begin : end + 1])
                spans = map(slice, starts.tolist(), ends.tolist())
                np.concatenate([whole[span] for span in spans], out=out)
        return True
