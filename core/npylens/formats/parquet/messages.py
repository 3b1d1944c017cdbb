"""Finds the messages of an Arrow file or stream, and reads what their headers count.

pyarrow tells how many rows a batch has only by reading all of it. The headers are FlatBuffers.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npylens.data.column import Array
from npylens.formats.parquet import ARROW_MAGIC, NEXT_MESSAGE
from npylens.formats.parquet.table import cut_off
from npylens.storage.files import File

_RECORD_BATCH = 3
# The numbers of the fields, in Arrow's Message.fbs and File.fbs.
_KIND, _HEADER, _BODY_BYTES = 1, 2, 3
_ROWS, _NODES, _COMPRESSION = 0, 1, 3
_BATCH_PLACES = 3


class Message(NamedTuple):
    start: int
    end: int
    rows: int | None = None
    """None unless it is a batch of rows."""
    nodes: Array = np.empty((0, 2), np.int64)
    """For each field, how many values it has, and how many of them are null."""
    compressed: bool = False


class _Fields:
    """One table of a FlatBuffer."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self.data = data
        self.start = self._followed(pointer)

    def _read(self, code: str, place: int) -> int:
        if not 0 <= place <= len(self.data) - struct.calcsize(code):
            raise ValueError("a header points outside itself")
        return int(struct.unpack_from(code, self.data, place)[0])

    def _followed(self, pointer: int) -> int:
        return pointer + self._read("<I", pointer)

    def place(self, field: int) -> int:
        """0 if the field is absent."""
        offsets, entry = self.start - self._read("<i", self.start), 4 + 2 * field
        offset = self._read("<H", offsets + entry) if entry < self._read("<H", offsets) else 0
        return offset and self.start + offset

    def number(self, field: int, code: str = "<q") -> int:
        return self._read(code, place) if (place := self.place(field)) else 0

    def structs(self, field: int, width: int) -> Array:
        """A line of `width` 64-bit numbers for each."""
        if not (place := self.place(field)):
            return np.empty((0, width), np.int64)
        start = self._followed(place)
        count = self._read("<I", start) * width
        return np.frombuffer(self.data, "<i8", count, start + 4).reshape(-1, width)


def batches_of_file(file: File) -> list[Message]:
    end = file.size - 4 - len(ARROW_MAGIC)
    if end < 8 or file.read(end + 4, len(ARROW_MAGIC)) != ARROW_MAGIC:
        raise cut_off(file, "it lacks the footer that says where its rows lie")
    size = int.from_bytes(file.read(end, 4), "little")
    footer = _Fields(file.read(max(0, end - size), size))
    batches = [_message_at(file, at) for at in footer.structs(_BATCH_PLACES, 3)[:, 0].tolist()]
    if not all(batch and batch.rows is not None for batch in batches):
        raise ValueError("its footer lists rows that are not there")
    return list(filter(None, batches))


def messages_of_stream(file: File) -> Iterator[Message]:
    """Raises EOFError where it is cut off."""
    start = 0
    while message := _message_at(file, start):
        yield message
        start = message.end
    if start + 8 < file.size:
        raise ValueError("it goes on after its end")


def _message_at(file: File, start: int) -> Message | None:
    """None at the mark that ends a stream."""
    if not 0 <= start <= file.size - 8:
        raise EOFError
    marker, size = struct.unpack("<4sI", file.read(start, 8))
    if marker != NEXT_MESSAGE:
        raise ValueError(f"no message begins at byte {start:,}")
    if not size:
        return None
    if start + 8 + size > file.size:
        raise EOFError
    message = _Fields(file.read(start + 8, size))
    end = start + 8 + size + message.number(_BODY_BYTES, "<Q")
    if end > file.size:
        raise EOFError
    if message.number(_KIND, "B") != _RECORD_BATCH:
        return Message(start, end)
    batch = _Fields(message.data, message.place(_HEADER))
    nodes = batch.structs(_NODES, 2).copy()
    return Message(start, end, batch.number(_ROWS), nodes, bool(batch.place(_COMPRESSION)))
