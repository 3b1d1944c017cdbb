"""Encodes whole chunks of rows as TFRecords of tf.train.Example, without a loop over values.

Integer varints are padded to ten bytes, which protobuf reads like any other. Every record without
text then has one length, and a chunk is one (rows, record bytes) array whose constant bytes are
filled once.
"""

import math
import struct
from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from fastcrc.crc32 import iscsi as crc32c

from npylens.data.column import Array, Column
from npylens.formats.tfrecord.framing import MASK_DELTA

Feature = Literal["int64", "float", "text", "raw", "picture"]
Buffer = bytes | memoryview

_HEADER = 12
_FOOTER = 4
_INT64_BYTES = 10
# With text, the Example's tag is followed by a length that differs from row to row.
_PADDED_PREFIX = 6
_BYTES_LIST, _FLOAT_LIST, _INT64_LIST = 1, 2, 3


def feature_of(column: Column) -> Feature:
    dtype, shape = column.dtype, column.sample_shape
    if column.varying:
        return "raw"
    if dtype.kind in "SU":
        return "text"
    if dtype.kind in "biu" and dtype != np.uint64 and not shape:
        return "int64"
    return "float" if dtype == np.float32 and len(shape) <= 1 and 0 not in shape else "raw"


def _varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def _opening(field: int, start: bytes, remaining: int) -> bytes:
    """The start of a length-delimited field, of which `remaining` bytes are still to come."""
    return bytes([field << 3 | 2]) + _varint(len(start) + remaining) + start


def _entry_opening(name: str, list_field: int, start: bytes, remaining: int) -> bytes:
    """An entry of the feature map, as far as `start`, the first bytes of its list."""
    feature = _opening(2, _opening(list_field, start, remaining), remaining)
    return _opening(1, _opening(1, name.encode(), 0) + feature, remaining)


def _masked(checksums: Array) -> Array:
    masked = (checksums >> 15 | checksums << 17) + np.uint32(MASK_DELTA)
    return np.asarray(masked, "<u4").view(np.uint8).reshape(-1, 4)


def _checksums(messages: list[memoryview]) -> Array:
    # A quarter quicker than np.fromiter.
    return _masked(np.asarray(array("I", list(map(crc32c, messages)))))


def _headers(lengths: Array) -> Array:
    raw = lengths.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.hstack([raw, _checksums([row.data for row in raw])])


def _put_varints(target: Array, values: Array) -> None:
    """Fills (rows, 10) bytes. The low 56 bits are spread over eight bytes by halving thrice."""
    bits = values.astype(np.int64).view(np.uint64)
    spread = (bits & 0x000000000FFFFFFF) | (bits & 0x00FFFFFFF0000000) << 4
    spread = (spread & 0x00003FFF00003FFF) | (spread & 0x0FFFC0000FFFC000) << 2
    spread = (spread & 0x007F007F007F007F) | (spread & 0x3F803F803F803F80) << 1
    target[:, :8].view("<u8")[:, 0] = spread | 0x8080808080808080
    target[:, 8] = (bits >> 56).astype(np.uint8) | 0x80
    target[:, 9] = bits >> 63


class RecordLayout:
    """Where each column lies in a record. Text comes last, since its length varies."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.features = {name: feature_of(column) for name, column in columns.items()}
        self.texts = [name for name, feature in self.features.items() if feature == "text"]
        self._openings: dict[str, tuple[bytes, int]] = {}
        for name, feature in self.features.items():
            if feature != "text":
                size = _INT64_BYTES if feature == "int64" else columns[name].row_bytes
                field = {"raw": _BYTES_LIST, "float": _FLOAT_LIST, "int64": _INT64_LIST}[feature]
                opening = _entry_opening(name, field, _opening(1, b"", size), size)
                self._openings[name] = opening, size
        entries = sum(len(opening) + size for opening, size in self._openings.values())
        self.prefix = bytes(_PADDED_PREFIX) if self.texts else _opening(1, b"", entries)
        self.text_start = _HEADER + len(self.prefix) + entries
        longest_texts = sum(
            len(name.encode())
            + 32
            + columns[name].row_bytes
            + 6 * math.prod(columns[name].shape[1:])
            for name in self.texts
        )
        self.record_bytes = self.text_start + longest_texts + _FOOTER
        """Exact without text, else the most that a record can take."""

    def blank_records(self, rows: int) -> tuple[Array, dict[str, Array]]:
        """Records with their constant bytes filled in, and a view of each column's place."""
        records = np.empty((rows, self.record_bytes), np.uint8)
        start = _headers(np.array([self.record_bytes - _HEADER - _FOOTER])).tobytes() + self.prefix
        records[:, : len(start)] = np.frombuffer(start, np.uint8)
        at, places = len(start), {}
        for name, (opening, size) in self._openings.items():
            records[:, at : at + len(opening)] = np.frombuffer(opening, np.uint8)
            at += len(opening) + size
            places[name] = records[:, at - size : at]
        return records, places


class RecordEncoder:
    """Reuses one buffer, so each thread needs its own and each result lasts until the next."""

    def __init__(self, layout: RecordLayout, most_rows: int) -> None:
        self._layout = layout
        self._records, self._places = layout.blank_records(most_rows)
        self._memory = self._records.reshape(-1).data
        size = layout.record_bytes
        starts = range(0, 0 if layout.texts else most_rows * size, size)
        self._messages = [self._memory[at + _HEADER : at + size - _FOOTER] for at in starts]

    def encode(self, chunk: Mapping[str, Array]) -> memoryview:
        count = len(next(iter(chunk.values())))
        for name, place in self._places.items():
            values = chunk[name]
            if self._layout.features[name] == "int64":
                _put_varints(place[:count], values)
            elif values.size:
                little = values.astype(values.dtype.newbyteorder("<"), copy=False)
                place[:count] = little.reshape(count, -1).view(np.uint8)
        if self._layout.texts:
            return self._with_text(chunk, count)
        messages = self._messages if count == len(self._messages) else self._messages[:count]
        self._records[:count, -_FOOTER:].view("<u4")[:] = _checksums(messages).view("<u4")
        return self._memory[: count * self._layout.record_bytes]

    def entries(self, chunk: Mapping[str, Array]) -> list[memoryview]:
        """Each row's features, for a record that has others too."""
        frames, found, start = self.encode(chunk), [], 0
        while start < len(frames):
            end = start + _HEADER + int.from_bytes(frames[start : start + 8], "little")
            found.append(frames[start + _HEADER + len(self._layout.prefix) : end])
            start = end + _FOOTER
        return found

    def _with_text(self, chunk: Mapping[str, Array], count: int) -> memoryview:
        layout, records = self._layout, self._records[:count]
        tails = np.add.reduce([_text_entries(name, chunk[name]) for name in layout.texts])
        ends = np.fromiter(map(len, tails), np.int64, count) + layout.text_start
        padded = tails.astype(f"S{ends.max() - layout.text_start}")
        records[:, layout.text_start : ends.max()] = padded.view(np.uint8).reshape(count, -1)
        lengths, which = np.unique(ends - _HEADER, return_inverse=True)
        groups = (lengths - _PADDED_PREFIX)[:, None] >> np.arange(0, 35, 7) & 0x7F
        prefixes = np.insert(groups | [0x80, 0x80, 0x80, 0x80, 0], 0, 0x0A, axis=1)
        records[:, : _HEADER + _PADDED_PREFIX] = np.hstack([_headers(lengths), prefixes])[which]
        starts = np.arange(count) * layout.record_bytes
        spans = list(zip(starts.tolist(), (starts + ends).tolist(), strict=True))
        checksums = _checksums([self._memory[start + _HEADER : end] for start, end in spans])
        records[np.arange(count)[:, None], ends[:, None] + np.arange(_FOOTER)] = checksums
        return memoryview(b"".join([self._memory[start : end + _FOOTER] for start, end in spans]))


def _text_entries(name: str, values: Array) -> Array:
    """Each row's whole map entry, as an object array. A repeated label is encoded once."""
    rows = [tuple(row) for row in values.reshape(len(values), math.prod(values.shape[1:])).tolist()]
    entries = {}
    for row in set(rows):
        texts = (t if isinstance(t, bytes) else t.encode("utf-8", "surrogatepass") for t in row)
        listed = b"".join(_opening(1, text, 0) for text in texts)
        entries[row] = _entry_opening(name, _BYTES_LIST, listed, 0)
    return np.fromiter(map(entries.__getitem__, rows), object, len(rows))


@lru_cache(maxsize=4096)
def bytes_opening(name: str, size: int) -> bytes:
    """A feature of one string, as far as the string's own bytes."""
    return _entry_opening(name, _BYTES_LIST, _opening(1, b"", size), size)


def integers_entry(name: str, numbers: Sequence[int]) -> bytes:
    packed = _opening(1, b"".join(map(_varint, numbers)), 0)
    return _entry_opening(name, _INT64_LIST, packed, 0)


def framed(entries: Sequence[Buffer]) -> list[Buffer]:
    """The pieces of one record, which spares large values a copy."""
    size = sum(map(len, entries))
    header, prefix = _record_opening(size)
    checksum = crc32c(prefix)
    for piece in entries:
        checksum = crc32c(piece, checksum)
    return [header, prefix, *entries, _masked_one(checksum)]


@lru_cache(maxsize=4096)
def _record_opening(size: int) -> tuple[bytes, bytes]:
    prefix = _opening(1, b"", size)
    length = struct.pack("<Q", len(prefix) + size)
    return length + _masked_one(crc32c(length)), prefix


def _masked_one(checksum: int) -> bytes:
    return struct.pack("<I", ((checksum >> 15 | checksum << 17) + MASK_DELTA) & 0xFFFFFFFF)
