"""Reads a table of nothing but plain numbers in one pass, with pyarrow's own conversion."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.formats.table.body import ahead
from npylens.formats.table.layout import Layout
from npylens.formats.table.strings import matching, owned, strings_of
from npylens.storage.cache import Slot
from npylens.storage.files import File
from npylens.storage.stream import stream_of

# No id has this form, and a whole number of it is exact as a decimal too.
_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?"
_LAST_LINE = re.compile(rb"(?:\A|\n)[-+.\deE,\t| ]+[\r\n]*\Z")
_BYTES = frozenset(map(str, range(256)))
_BLOCK = 3 << 20
_JOINED_BYTES = 8 << 20
# A table of pixels would otherwise take eight times the room, and the time to write that.
_FORMS = np.dtype("u1"), np.dtype("<i8"), np.dtype("<f8")


class _Block(NamedTuple):
    values: Array
    """A line for each column."""
    forms: Array
    """For each column, the first of `_FORMS` that holds it."""


def ends_in_numbers(file: File) -> bool:
    return bool(_LAST_LINE.search(file.read(max(0, file.size - 4096), 4096)))


def write_plain(file: File, layout: Layout, stream: IO[bytes], progress: Progress) -> list[Slot]:
    """Gives up at the first thing that needs a closer look, and then returns no slots."""
    above = re.match(rb"(?:[^\r\n]*\r?\n){%d}" % layout.last_heading_line, file.read(0, _BLOCK))
    # Between semicolons, 1.234 may be a whole number.
    if not above or not layout.sample or layout.dialect.separator == ";":
        return []
    columns = _Columns(stream, layout.names, _line_count(file))
    progress.begin(f"Reading {file.name}", file.size)
    parse = partial(_parsed, layout, _types_to_try(layout))
    for block in _joined(ahead(parse, _blocks(file, above.end(), progress))):
        if block is None or not columns.add(block):
            return []
    return columns.slots()


def _joined(blocks: Iterable[_Block | None]) -> Iterator[_Block | None]:
    """Joins blocks of bytes, since writing a block takes a system call for each column."""
    held: list[_Block] = []
    for block in blocks:
        if block is not None and not block.forms.any():
            held.append(block)
            if sum(each.values.nbytes for each in held) >= _JOINED_BYTES:
                yield from _taken_as_one(held)
        else:
            yield from _taken_as_one(held)
            yield block
    yield from _taken_as_one(held)


def _taken_as_one(held: list[_Block]) -> Iterator[_Block]:
    if held:
        joined = _Block(np.concatenate([each.values for each in held], axis=1), held[0].forms)
        held.clear()
        yield joined


class _Columns:
    """Gives each column room for all rows, in the narrowest form that its values have fitted."""

    def __init__(self, stream: IO[bytes], names: list[str], room: int) -> None:
        self._stream, self._names, self._room = stream, names, room
        self._rows = self._end = 0
        self._forms, self._offsets = np.full(len(names), -1), [0] * len(names)

    def add(self, block: _Block) -> bool:
        rows = block.values.shape[1]
        if self._rows + rows > self._room:
            return False
        for place in np.flatnonzero(block.forms > self._forms).tolist():
            self._widen(place, block.forms[place])
        for values, form, offset in zip(block.values, self._forms, self._offsets, strict=True):
            self._stream.seek(offset + self._rows * _FORMS[form].itemsize)
            self._stream.write(values.astype(_FORMS[form], copy=False).data)
        self._rows += rows
        return True

    def _widen(self, place: int, form: int) -> None:
        old, new, start = _FORMS[self._forms[place]], _FORMS[form], self._offsets[place]
        if not self._rows or new.itemsize > old.itemsize:
            self._offsets[place] = self._end
            self._end += -(-self._room * new.itemsize // 8) * 8
        for rows in chunks(range(self._rows), _BLOCK):
            self._stream.seek(start + rows.start * old.itemsize)
            values = np.frombuffer(self._stream.read((rows.stop - rows.start) * old.itemsize), old)
            self._stream.seek(self._offsets[place] + rows.start * new.itemsize)
            self._stream.write(values.astype(new).data)
        self._forms[place] = form

    def slots(self) -> list[Slot]:
        dtypes = [_FORMS[form] for form in self._forms]
        return [
            Slot(name, offset, self._rows * dtype.itemsize, (self._rows,), dtype.str)
            for name, offset, dtype in zip(self._names, self._offsets, dtypes, strict=True)
        ]


def _line_count(file: File) -> int:
    blocks = (file.read(start, _BLOCK) for start in range(0, file.size, _BLOCK))
    return 1 + sum(int(np.count_nonzero(np.frombuffer(b, np.uint8) == ord("\n"))) for b in blocks)


def _blocks(file: File, start: int, progress: Progress) -> Iterator[bytes]:
    """Whole lines, unless one is longer than a block."""
    stream = stream_of(file, 1 << 16)
    stream.seek(start)
    while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
        progress.advance(len(block))
        yield block if stream.peek() or block.endswith(b"\n") else block + b"\n"


def _types_to_try(layout: Layout) -> list[csv.ConvertOptions]:
    """What the first rows foretell, which spares pyarrow from finding it out in every block."""
    cells = [pair for row in layout.sample[:20] for pair in zip(layout.names, row, strict=False)]
    types = [{name: pa.float64() for name, cell in cells if "." in cell}]
    if all(cell in _BYTES for _, cell in cells):
        types.insert(0, dict.fromkeys(layout.names, pa.uint8()))
    return [csv.ConvertOptions(null_values=[], column_types=each) for each in types]


def _table_of(data: pa.Buffer, layout: Layout, types: list[csv.ConvertOptions]) -> pa.Table | None:
    reading = csv.ReadOptions(
        use_threads=False, block_size=len(data) + 1, column_names=layout.names
    )
    parsing = csv.ParseOptions(delimiter=layout.dialect.separator, quote_char=False)
    for each in types:
        with suppress(pa.ArrowInvalid):
            return csv.read_csv(pa.BufferReader(data), reading, parsing, each)
    return None


def _parsed(layout: Layout, types: list[csv.ConvertOptions], block: bytes) -> _Block | None:
    data, separator = owned(block), layout.dialect.separator
    # In a single column, an empty line is an empty row, which gets a note.
    line_end = r"(?:\r?\n)+" if len(layout.names) > 1 else r"\r?\n"
    plain = rf"(?:(?:{_NUMBER}{re.escape(separator)})*{_NUMBER}{line_end})*"
    if not matching(strings_of(np.array([0, len(data)]), data), plain)[0]:
        return None
    if (table := _table_of(data, layout, types)) is None:
        return None
    # Beside decimals, whole numbers become decimals here, and stay exact.
    values = table.to_batches()[0].to_tensor(row_major=False).to_numpy().T
    decimal = np.array([pa.types.is_floating(kind) for kind in table.schema.types])
    past_a_byte = (values.min(axis=1) < 0) | (values.max(axis=1) > 255)
    forms = np.where(decimal, 2, past_a_byte)
    return _Block(values if forms.any() else values.astype(np.uint8, copy=False), forms)
