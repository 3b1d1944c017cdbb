"""Columns that decode one file of each sample: numbers, texts, arrays and pictures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import BadValue, NpylensError
from npylens.base.progress import Progress
from npylens.data.column import (
    Array,
    Column,
    InMemory,
    Rows,
    RowShape,
    Varying,
    bytes_of,
    row_count,
    row_numbers,
)
from npylens.data.dtypes import lossless_dtype
from npylens.formats.npy.header import MAGIC, USUAL_HEADER_BYTES, Header, read_header
from npylens.formats.webdataset.samples import Parts


class FromParts(Column):
    def __init__(
        self,
        parts: Parts,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        varying: Varying | None = None,
    ) -> None:
        self.parts, self.varying = parts, varying
        self.shape = (len(parts), *(() if varying else shape))
        self.dtype = np.dtype(object) if varying else dtype

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        files = self.parts.heads(rows, self.parts.most_bytes)
        for place, row in enumerate(row_numbers(rows).tolist()):
            try:
                out[place] = self.decode(files[place], row)
            except (ValueError, OverflowError) as error:
                raise damaged(self.parts, row, error) from error
        return out

    def decode(self, file: memoryview, row: int) -> Any:
        """Raises ValueError."""
        raise NotImplementedError

    def locate(self, row: int) -> tuple[str, int]:
        return self.parts.locate(row)

    @property
    def chunk_rows(self) -> int:
        return min(super().chunk_rows, self.parts.chunk_rows)

    @property
    def working_bytes(self) -> int:
        return super().working_bytes + self.parts.usual_bytes + 400


def damaged(parts: Parts, row: int, cause: object) -> BadValue:
    return BadValue(f"The {parts.describe(row)} cannot be read: {cause}. Download it again.")


class Integers(FromParts):
    def decode(self, file: memoryview, row: int) -> int:
        return int(bytes(file))


class Texts(FromParts):
    def decode(self, file: memoryview, row: int) -> str:
        text = str(file, "utf-8", "surrogatepass")
        if 4 * len(text) > self.dtype.itemsize:
            raise ValueError("it is longer than its column allows")
        return text


def are_integers(parts: Parts, progress: Progress) -> bool:
    if parts.most_bytes > 18:
        return False
    for rows in chunks(range(len(parts)), parts.chunk_rows):
        progress.check()
        if not all(file.strip().removeprefix(b"-").isdigit() for file in parts.read(rows)):
            return False
    return True


class Arrays(FromParts):
    usual_head = b""
    """The header that every row is expected to have, if its values can be read in place."""

    def read(self, rows: Rows) -> Array:
        head, size = self.usual_head, self.row_bytes
        usual = head and (self.parts.sizes.read(rows) == len(head) + size).all()
        if not usual or any(each != head for each in map(bytes, self.parts.heads(rows, len(head)))):
            return super().read(rows)
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        memory = bytes_of(out)
        buffers = [memory[n * size : (n + 1) * size] for n in range(len(out))]
        self.parts.fill(rows, len(head), buffers)
        return out

    def decode(self, file: memoryview, row: int) -> Array:
        header = _header(self.parts, row, bytes(file[:USUAL_HEADER_BYTES]), len(file))
        fits = np.can_cast(header.dtype, self.value_dtype)
        if not fits or (not self.varying and header.shape != self.sample_shape):
            raise ValueError("its shape or dtype is unlike the others'")
        values = np.frombuffer(file, header.dtype, offset=header.size)
        values = values.reshape(header.shape, order="F" if header.fortran else "C")
        return np.array(values, self.value_dtype, order="C")


def _header(parts: Parts, row: int, head: bytes, size: int) -> Header:
    def read(_: int, count: int) -> bytes:
        return bytes(parts.heads(slice(row, row + 1), count)[0])

    if not head.startswith(MAGIC):
        raise damaged(parts, row, "it is no .npy array")
    try:
        header = read_header(head, read, 0, "")
    except NpylensError as error:
        raise damaged(parts, row, "its header is damaged") from error
    if header.dtype.hasobject:
        raise damaged(parts, row, "it holds pickled objects, which are not read from shards")
    if header.size + header.data_bytes != size:
        raise damaged(parts, row, "it is not as long as its header says")
    return header


def _headers(parts: Parts, count: int, progress: Progress) -> Iterator[Header]:
    for rows in chunks(range(count), 8192):
        progress.check()
        heads, sizes = parts.heads(rows, USUAL_HEADER_BYTES), parts.sizes.read(rows).tolist()
        for row, (head, size) in enumerate(zip(heads, sizes, strict=True), rows.start):
            yield _header(parts, row, bytes(head), size)


def arrays(parts: Parts, known: RowShape | None, progress: Progress) -> Column:
    """`known` is the shape that a manifest gives. There must be a row."""
    surveyed = len(parts) if known is None or None in known else 1
    dtypes, axes = set(), set()
    first, alike = next(_headers(parts, 1, progress)), True
    for header in _headers(parts, surveyed, progress):
        dtypes.add(header.dtype.newbyteorder("="))
        axes.add(len(header.shape))
        alike = alike and header.shape == first.shape
    dtype = lossless_dtype(dtypes)
    if dtype is None or len(axes) > 1 or (not alike and dtype.kind not in "biufc"):
        raise NpylensError(
            f"The .{parts.ending} arrays in {parts.paths[0]} differ in their dtype or number of "
            "axes. Write them alike."
        )
    if not alike or (known and None in known):
        shapes = (header.shape for header in _headers(parts, surveyed, progress))
        every = np.fromiter(shapes, (np.int64, (len(first.shape),)), surveyed)
        return Arrays(parts, (), dtype, varying_as(known, every, dtype))
    column = Arrays(parts, first.shape, dtype)
    if first.dtype == dtype and not first.fortran:
        column.usual_head = bytes(parts.heads(slice(0, 1), first.size)[0])
    return column


def varying_as(known: RowShape | None, shapes: Array, dtype: np.dtype[Any]) -> Varying:
    """An axis that varies in an output may happen not to in one of its splits."""
    if not len(shapes):
        return Varying(known or (), dtype, InMemory(shapes), 0, 0)
    varying = Varying.of(shapes, dtype)
    if known and len(known) == len(varying.row_shape):
        pairs = zip(known, varying.row_shape, strict=True)
        return replace(varying, row_shape=tuple(None if a is None else b for a, b in pairs))
    return varying
