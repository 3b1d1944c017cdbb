"""Strings and numeric rows of varying length, which a library gives only as Python objects.

They are read once into the cache: all values end to end, and then the shape of each row.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import IO, Any

import numpy as np

from npylens.base import limits
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, InMemory, Rows, row_count, row_numbers
from npylens.data.stored import Stored
from npylens.data.varying import StoredRows
from npylens.storage.cache import Contents, Derived, Slot, finish_entry
from npylens.storage.files import ByteSource, File

_LENGTH = np.dtype("<i8")
_LEAST_BATCH, _MOST_BATCH, _BATCH_BYTES = 16, 16_384, 4 << 20

ReadRows = Callable[[slice], Array]


class Strings(Column):
    """Strings that lie end to end as UTF-8, with the offset at which each begins."""

    def __init__(self, source: ByteSource, text: Slot, bounds: Slot, path: str) -> None:
        self.source, self.path = source, path
        self.shape, self.dtype = text.shape, np.dtype(text.dtype).newbyteorder("=")
        self.bounds = Stored(source, bounds.offset, bounds.shape, _LENGTH, path)

    def read(self, rows: Rows) -> Array:
        each = self.row_values
        numbers = np.add.outer(row_numbers(rows) * each, np.arange(each)).ravel()
        starts, ends = self.bounds.read(np.concatenate([numbers, numbers + 1])).reshape(2, -1)
        places = [0, *np.cumsum(ends - starts).tolist()]
        memory = memoryview(bytearray(places[-1]))
        pieces = [memory[start:end] for start, end in pairwise(places)]
        if isinstance(rows, slice) and pieces:
            self.source.read_pieces([(int(starts[0]), memory)])
        else:
            self.source.read_pieces(zip(starts.tolist(), pieces, strict=True))
        strings = [str(p, "utf-8") if self.dtype.kind == "U" else bytes(p) for p in pieces]
        return np.array(strings, self.dtype).reshape(row_count(rows), *self.sample_shape)

    def locate(self, row: int) -> tuple[str, int]:
        return self.path, row

    @property
    def chunk_rows(self) -> int:
        return max(1, min(super().chunk_rows, 8192 // max(self.row_values, 1)))

    @property
    def working_bytes(self) -> int:
        return 2 * self.row_bytes + 400 * self.row_values


def write_strings(output: IO[bytes], batches: Iterable[Array], shape: Sequence[int]) -> list[Slot]:
    """If one of them is not UTF-8, all stay bytes. Raises ValueError past the limit."""
    start, longest, longest_bytes, is_text = output.tell(), 1, 1, True
    with tempfile.TemporaryFile() as bounds:
        bounds.write(np.array(start, _LENGTH).tobytes())
        for batch in batches:
            strings = [s.encode() if isinstance(s, str) else bytes(s) for s in batch.flat]
            lengths = np.fromiter(map(len, strings), _LENGTH, len(strings))
            bounds.write((output.tell() + np.cumsum(lengths)).astype(_LENGTH).tobytes())
            output.writelines(strings)
            longest_bytes = max(longest_bytes, int(lengths.max(initial=0)))
            try:
                longest = max(longest, max((len(s.decode()) for s in strings), default=0))
            except UnicodeDecodeError:
                is_text = False
            if max(longest, 0 if is_text else longest_bytes) > limits.TEXT_CHARACTERS:
                most = f"{limits.TEXT_CHARACTERS:,} characters"
                raise ValueError(f"one of its strings is longer than the limit of {most}")
        dtype = f"<U{longest}" if is_text else f"S{longest_bytes}"
        text = Slot("text", start, output.tell() - start, tuple(shape), dtype)
        count = bounds.tell() // _LENGTH.itemsize
        index = Slot("bounds", output.tell(), bounds.tell(), (count,), _LENGTH.str)
        bounds.seek(0)
        shutil.copyfileobj(bounds, output)
    return [text, index]


def write_varying(output: IO[bytes], batches: Iterable[Array], dtype: np.dtype[Any]) -> list[Slot]:
    """There is at least one row, and all have the same number of axes."""
    start, shapes = output.tell(), []
    for batch in batches:
        shapes.append(np.array([row.shape for row in batch], _LENGTH))
        output.writelines(row.astype(dtype, copy=False).tobytes() for row in batch)
    size, index = output.tell() - start, np.concatenate(shapes)
    output.write(index.tobytes())
    return [
        Slot("values", start, size, (size // dtype.itemsize,), dtype.str),
        Slot("shapes", start + size, index.nbytes, index.shape, _LENGTH.str),
    ]


def uneven_column(source: ByteSource, values: Slot, index: Slot, path: str) -> Column:
    """From the slots of `write_strings` or `write_varying`."""
    if index.member == "bounds":
        return Strings(source, values, index, path)
    shapes = Stored(source, index.offset, index.shape, _LENGTH, path)[:]
    dtype = np.dtype(values.dtype)
    if (shapes == shapes[0]).all():
        return Stored(source, values.offset, (len(shapes), *shapes[0].tolist()), dtype, path)
    return StoredRows(Stored(source, values.offset, values.shape, dtype, path), shapes)


def read_uneven(
    origin: File,
    identity: str,
    read: ReadRows,
    shape: tuple[int, ...],
    dtype: np.dtype[Any] | None,
    progress: Progress,
) -> Column:
    """`read` must pickle. `dtype` is that of the values of numeric rows, and None for strings."""
    if not shape[0]:
        return InMemory(np.empty(shape, dtype or "U1"))
    source = Derived(origin, partial(_build, read, shape, dtype), f"uneven {identity}")
    values, index = source.load(progress).slots
    return uneven_column(source, values, index, origin.path)


def _build(
    read: ReadRows,
    shape: tuple[int, ...],
    dtype: np.dtype[Any] | None,
    origin: File,
    entry: str,
    progress: Progress,
) -> None:
    progress.begin(f"Measuring the rows of {origin.name}", shape[0], "rows")
    with open(entry, "wb") as output:

        def batches() -> Iterator[Array]:
            row, count = 0, _LEAST_BATCH
            while row < shape[0]:
                before, batch = output.tell(), read(slice(row, min(row + count, shape[0])))
                yield batch
                progress.advance(len(batch))
                row += len(batch)
                fitting = count * _BATCH_BYTES // max(output.tell() - before, 1)
                count = max(1, min(fitting, 8 * count, _MOST_BATCH))

        if dtype is None:
            slots = write_strings(output, batches(), shape)
        else:
            slots = write_varying(output, batches(), dtype)
        finish_entry(output, Contents(slots))
