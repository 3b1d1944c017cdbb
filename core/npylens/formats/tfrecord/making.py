"""Turns the rows of one set of columns into records, a chunk at a time."""

from collections.abc import Iterator, Mapping

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, RowShape, bytes_of
from npylens.formats.picture.storing import StoredPictures
from npylens.formats.tfrecord.encoding import (
    Buffer,
    Feature,
    RecordEncoder,
    RecordLayout,
    bytes_opening,
    framed,
    integers_entry,
)

# The Python objects that the encoder keeps for each row of a chunk.
_ROW_OVERHEAD = 512
_ENTRY_BYTES = 16


def shape_and_value_keys(name: str, row_shape: RowShape) -> tuple[str | None, str]:
    """As in TensorFlow Datasets, a shape is stored only if the size cannot tell it."""
    return (f"{name}/shape", f"{name}/value") if row_shape.count(None) > 1 else (None, name)


class RecordMaker:
    """Columns of one size share a layout. Pictures and rows that vary are added one by one."""

    def __init__(
        self, columns: Mapping[str, Column], pictures: Mapping[str, StoredPictures]
    ) -> None:
        self.columns = {name: pictures.get(name, column) for name, column in columns.items()}
        self._pictures = {name: pictures[name] for name in columns if name in pictures}
        self._varying = {name: c for name, c in self.columns.items() if c.varying}
        loose = [*self._pictures, *self._varying]
        self.layout = RecordLayout({n: c for n, c in columns.items() if n not in loose})
        self.record_bytes = self.layout.record_bytes + sum(
            _ENTRY_BYTES + len(name.encode()) + self._usual_bytes(name) for name in loose
        )
        """Exact if `is_exact`; else with text at its longest, and the rest at its usual size."""
        self.is_exact = not loose and not self.layout.texts
        self._row_memory = sum(column.working_bytes for column in self.columns.values())
        # The widest column knows what suits its file; the others make the chunk a little shorter.
        widest = max(self.columns.values(), key=lambda column: column.working_bytes)
        share = (widest.working_bytes + 1) / (self._row_memory + 2 * 32 * len(columns))
        self.chunk_rows = max(1, int(widest.chunk_rows * share))
        # Some files are best read in large chunks, but records are built within a core's cache.
        self.encoded_rows = min(self.chunk_rows, 2 * CHUNK_BYTES // self.record_bytes or 1)

    def _usual_bytes(self, name: str) -> int:
        if name in self._pictures:
            return self._pictures[name].usual_bytes
        return self.columns[name].row_bytes

    def feature(self, name: str) -> Feature:
        return "picture" if name in self._pictures else self.layout.features.get(name, "raw")

    @property
    def largest_record(self) -> int:
        return self.layout.record_bytes + sum(c.working_bytes for c in self._varying.values())

    @property
    def needs_sample(self) -> bool:
        """Only making some records tells how much smaller than `record_bytes` they are."""
        pictures = self._pictures.values()
        encodes = any(each.choice != "keep" or not each.source.encoded for each in pictures)
        return encodes or bool(self.layout.texts and not pictures and not self._varying)

    def worker_bytes(self, gzip: bool) -> int:
        copies = (1 if self.is_exact else 5) + (2 if gzip else 0)
        per_record = copies * self.record_bytes + _ROW_OVERHEAD
        return self.chunk_rows * self._row_memory + self.encoded_rows * per_record

    def records(self, rows: range, progress: Progress) -> Iterator[Buffer]:
        encoder = RecordEncoder(self.layout, min(self.encoded_rows, len(rows)))
        encode = encoder.encode if not self._pictures and not self._varying else None
        for part in chunks(rows, self.chunk_rows):
            chunk = {name: column.read(part) for name, column in self.columns.items()}
            for some in chunks(range(part.stop - part.start), self.encoded_rows):
                values = {name: chunk[name][some] for name in chunk}
                yield encode(values) if encode else self._one_by_one(encoder, values)
                progress.advance((some.stop - some.start) * self.record_bytes)
            del chunk, values  # Freed before the next is read.

    def _one_by_one(self, encoder: RecordEncoder, chunk: Mapping[str, Array]) -> bytes:
        shared = encoder.entries(chunk) if self.layout.features else None
        pieces: list[Buffer] = []
        for row in range(len(next(iter(chunk.values())))):
            entries: list[Buffer] = [shared[row]] if shared else []
            for name in self._pictures:
                entries += [bytes_opening(name, len(chunk[name][row])), chunk[name][row]]
            for name, column in self._varying.items():
                entries += _array_entries(name, column.row_shape, chunk[name][row])
            pieces += framed(entries)
        return b"".join(pieces)


def _array_entries(name: str, row_shape: RowShape, values: Array) -> list[Buffer]:
    shape_key, value_key = shape_and_value_keys(name, row_shape)
    data = bytes_of(np.ascontiguousarray(values, values.dtype.newbyteorder("<")))
    entries: list[Buffer] = [bytes_opening(value_key, len(data)), data]
    return [integers_entry(shape_key, values.shape), *entries] if shape_key else entries
