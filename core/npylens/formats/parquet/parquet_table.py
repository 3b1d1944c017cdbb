"""A Parquet file. A row group can be the whole file, so it is read in batches."""

import io
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from npylens.base.chunking import CHUNK_BYTES
from npylens.base.errors import NpylensError
from npylens.data.entry import Medium
from npylens.formats.parquet import PARQUET_MAGIC
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.table import Counts, Table, cut_off
from npylens.storage.files import File
from npylens.storage.stream import stream_of

_BUFFER_BYTES = 1 << 16
# What the library holds for each value of a batch besides the value: its levels.
_LEVEL_BYTES = 4
_BATCH_BYTES = 4 * CHUNK_BYTES
# The file does not say how long strings get once they are taken from a dictionary.
_MOST_STRINGS = 4096
_RELEASE_BYTES = 8 << 20


class ParquetTable(Table):
    medium = Medium("Parquet", headings=True, streams=True)

    def __init__(self, file: File) -> None:
        if file.read(0, 4) != PARQUET_MAGIC:
            raise NpylensError(f"{file.path} is encrypted. Decrypt it with pyarrow first.")
        if file.size < 12 or file.read(file.size - 4, 4) != PARQUET_MAGIC:
            raise cut_off(file, "it lacks the footer that says where its columns lie")
        self._unreleased_bytes = 0
        self._shared, self._lock = _reader(file, None), threading.Lock()
        self._metadata, self.schema = self._shared.metadata, self._shared.schema_arrow
        self._groups = list(map(self._metadata.row_group, range(self._metadata.num_row_groups)))
        super().__init__(file, [group.num_rows for group in self._groups])
        if self.rows != self._metadata.num_rows:
            raise ValueError("the rows of its groups do not add up")
        _check_footer(self._metadata, file.size)

    def counts(self, leaf: Leaf, group: int) -> Counts:
        chunk = self._groups[group].column(leaf.number)
        described = self._metadata.schema.column(leaf.number)
        # pyarrow would end the process on statistics of another type or width than the schema's.
        if chunk.physical_type != described.physical_type:
            raise ValueError("its footer gives it two different types")
        any_width = described.physical_type == "FIXED_LEN_BYTE_ARRAY" and leaf.dtype != "f2"
        statistics = None if any_width else chunk.statistics
        if statistics is not None and statistics.has_null_count:
            nulls = statistics.null_count != 0
        else:
            nulls = described.max_definition_level > 0
        return Counts(chunk.num_values, nulls, chunk.total_compressed_size)

    def _decoded_bytes(self, leaf: Leaf, group: int) -> int:
        chunk = self._groups[group].column(leaf.number)
        each = _LEVEL_BYTES + max(leaf.dtype.itemsize, 4)
        if leaf.of_bytes or leaf.dtype.kind == "U":
            each = _BATCH_BYTES // _MOST_STRINGS if chunk.has_dictionary_page else each
        return int(max(chunk.total_uncompressed_size, chunk.num_values * each, 1))

    def held_bytes(self, leaf: Leaf, group: int) -> int:
        return min(self._decoded_bytes(leaf, group), 2 * _BATCH_BYTES)

    def arrays(self, leaf: Leaf, group: int) -> Iterator[Any]:
        for array in self._batches(leaf, group):
            self._unreleased_bytes += array.get_total_buffer_size()
            if self._unreleased_bytes >= _RELEASE_BYTES:
                # pyarrow's allocator keeps freed pages, and more of them the longer a pass runs.
                self._unreleased_bytes = 0
                pa.default_memory_pool().release_unused()
            yield array

    def _batches(self, leaf: Leaf, group: int) -> Iterator[Any]:
        rows = self.rows_in(group)
        step = max(1, rows * _BATCH_BYTES // self._decoded_bytes(leaf, group))
        if step >= rows:
            # A reader of its own would cost as much as the table has columns.
            with self._lock:
                whole = self._shared.read_row_group(group, [leaf.number], use_threads=False)
            yield from whole.column(0).chunks
            return
        reader = _reader(self.file, self._metadata)
        for batch in reader.iter_batches(step, [group], [leaf.number], use_threads=False):
            yield batch.column(0)


def _reader(file: File, metadata: Any) -> Any:
    """The library gets a stream and no path, so it holds no file open, and can read an archive."""
    reader = pq.ParquetReader()
    reader.open(
        stream_of(file),
        metadata=metadata,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    return reader


class _FooterAccepted(Exception):
    pass


class _NoRows(io.RawIOBase):
    """Has a file's size, and stops whoever reads it."""

    def __init__(self, size: int) -> None:
        self._size = size

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._size

    def tell(self) -> int:
        return self._size

    def read(self, size: int = -1) -> bytes:
        raise _FooterAccepted


def _check_footer(metadata: Any, size: int) -> None:
    """Asked about a damaged column chunk, pyarrow ends the process.

    While it plans to read ahead, it looks at every chunk, and raises an error instead.
    """
    reader = pq.ParquetReader()
    reader.open(pa.PythonFile(_NoRows(size), "r"), metadata=metadata, pre_buffer=True)
    with suppress(_FooterAccepted):
        next(reader.iter_batches(1, range(metadata.num_row_groups), use_threads=False), None)
