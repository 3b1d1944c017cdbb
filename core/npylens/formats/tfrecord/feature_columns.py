"""A TFRecord feature as a column, and the ways its values are decoded."""

import math
from copy import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import BadValue
from npylens.data.column import Array, Column, Rows, Varying, row_count, row_numbers
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.found import Found
from npylens.formats.picture.decoding import Unreadable
from npylens.formats.tfrecord.example import (
    ABSENT,
    BYTES,
    FLOAT,
    INT64,
    NONE,
    Feature,
    Key,
    whole_records,
)
from npylens.formats.tfrecord.framing import spans_of
from npylens.formats.tfrecord.records import BATCH_BYTES, Batch, Records
from npylens.formats.tfrecord.wire import Malformed

# Gathered values pass through a copy, which at this size stays in the processor's cache.
_COPY_BYTES = 1 << 18
RECORDS = Medium("TFRecord", streams=True)


class Decoder(Protocol):
    def __call__(self, batch: Batch, feature: Feature, out: Array) -> None:
        """Fills `out` with a row for each record, or raises Malformed."""


def feature_in(batch: Batch, key: Key | None) -> Feature:
    """With no key, the whole of each record."""
    return whole_records(batch.bounds) if key is None else batch.features.get(key, ABSENT)


class FeatureColumn(Column):
    def __init__(
        self,
        records: Records,
        key: Key | None,
        decoder: Decoder,
        sample_shape: tuple[int, ...],
        dtype: np.dtype[Any],
        varying: Varying | None = None,
    ) -> None:
        self.varying = varying
        self.records, self.key, self.decoder = records, key, decoder
        self.shape, self.dtype = (records.count, *sample_shape), dtype.newbyteorder("=")

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        if isinstance(rows, slice) or self.records.reads_in_any_order:
            self._fill(row_numbers(rows), out)
        else:
            # In the order of the files, which a compressed one needs.
            order = np.argsort(rows, kind="stable")
            self._fill(rows[order], ascending := np.empty_like(out))
            out[order] = ascending
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if isinstance(rows, slice) or self.records.reads_in_any_order:
            self._fill(row_numbers(rows), out)
        else:
            out[...] = self.read(rows)

    def _fill(self, rows: Array, out: Array) -> None:
        for places, batch in self.records.batches(rows):
            try:
                self.decoder(batch, feature_in(batch, self.key), out[places])
            except (Malformed, Unreadable) as error:
                if len(batch) > 1:
                    # One at a time, to name the record.
                    for place in range(places.start, places.stop):
                        self._fill(rows[place : place + 1], out[place : place + 1])
                    continue
                path, number = self.records.locate(int(rows[places.start]))
                raise BadValue(
                    f"{self.key[0] if self.key else 'The content'} of record {number:,} of {path} "
                    f"cannot be read: {str(error) or 'it is unlike that of the others'}. "
                    "Write the file again."
                ) from error

    def locate(self, row: int) -> tuple[str, int]:
        return self.records.locate(row)

    @property
    def chunk_rows(self) -> int:
        return max(1, BATCH_BYTES // max(self.records.usual_bytes, self.row_bytes))

    @property
    def working_bytes(self) -> int:
        return 3 * super().working_bytes + 2 * self.records.usual_bytes + 500


class Remembered(Column):
    """A feature of one number a record, kept from the scan so that labels cost no second one."""

    def __init__(self, source: FeatureColumn, parts: list[Array]) -> None:
        self.source, self.shape, self.dtype = source, source.shape, source.dtype
        self.values = np.concatenate(parts, dtype=self.dtype).reshape(self.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy, (self.source,)

    def read(self, rows: Rows) -> Array:
        self.source.records.check_unchanged(row_numbers(rows))
        return self.values[rows].copy()

    def locate(self, row: int) -> tuple[str, int]:
        return self.source.locate(row)


def require_count(batch: Batch, feature: Feature, kinds: tuple[int, ...], count: int) -> None:
    counts = feature.row_counts(feature.list_counts(batch.buffer), len(batch))
    if feature.kind not in (*kinds, NONE) or (counts != count).any():
        raise Malformed


def numbers(batch: Batch, feature: Feature, out: Array) -> None:
    require_count(batch, feature, (FLOAT, INT64), math.prod(out.shape[1:]))
    out[...] = feature.numbers(batch.buffer).reshape(out.shape)


def texts(batch: Batch, feature: Feature, out: Array) -> None:
    require_count(batch, feature, (BYTES,), math.prod(out.shape[1:]))
    values: list[Any] = feature.strings(batch.buffer)
    if out.dtype.kind == "U":
        values = [value.decode(errors="replace") for value in values]
    out[...] = np.array(values, out.dtype).reshape(out.shape)


@dataclass(frozen=True)
class RawBytes:
    dtype: np.dtype[Any]
    skip: int = 0
    """Bytes before the values."""
    strings: int = 1
    """In each record."""

    def __call__(self, batch: Batch, feature: Feature, out: Array) -> None:
        require_count(batch, feature, (BYTES,), self.strings)
        size = math.prod(out.shape[1:]) * self.dtype.itemsize // self.strings
        if (feature.ends - feature.starts != self.skip + size).any():
            raise Malformed
        starts = (feature.starts + self.skip).reshape(-1, self.strings)
        for rows in chunks(range(len(out) if size else 0), max(1, _COPY_BYTES // max(size, 1))):
            data = spans_of(batch.buffer, starts[rows].ravel(), size)
            out[rows] = data.view(self.dtype).reshape(out[rows].shape)


@dataclass(frozen=True)
class ShownRows:
    """Each row is an array of numbers, a string, or a list of strings."""

    kind: int
    text: bool
    single: bool
    """No record has more than one string."""
    step: int
    """The values in each step of a sequence, or 1."""

    def __call__(self, batch: Batch, feature: Feature, out: Array) -> None:
        counts = feature.row_counts(feature.list_counts(batch.buffer), len(batch))
        values: Any = feature.strings(batch.buffer) if self.kind == BYTES else None
        if values is None:
            dtype = np.float32 if self.kind == FLOAT else np.int64
            values = feature.numbers(batch.buffer).astype(dtype)
        elif self.text:
            values = [value.decode() for value in values]
        for row, (end, count) in enumerate(zip(np.cumsum(counts), counts, strict=True)):
            value = values[end - count : end]
            if self.kind != BYTES and self.step > 1:
                value = value.reshape(-1, self.step)
            out[row] = value[0] if self.single and count else value


def found_feature(name: str, column: Column, *notes: Note) -> Found:
    return Found(column, RECORDS, "", 0, name, notes)
