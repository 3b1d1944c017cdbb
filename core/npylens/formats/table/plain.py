"""Reads a table of nothing but plain numbers in one pass, with pyarrow's own conversion."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.formats.table.body import ahead
from npylens.formats.table.layout import Layout
from npylens.formats.table.strings import matching, owned, strings_of, values_of
from npylens.storage.cache import Slot
from npylens.storage.files import File
from npylens.storage.stream import stream_of

# No id has this form, and a whole number of it is exact as a decimal too.
_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?"
_LAST_LINE = re.compile(rb"(?:\A|\n)[-+.\deE,\t| ]+[\r\n]*\Z")
_BLOCK = 3 << 20


def ends_in_numbers(file: File) -> bool:
    return bool(_LAST_LINE.search(file.read(max(0, file.size - 4096), 4096)))


def write_plain(file: File, layout: Layout, stream: IO[bytes], progress: Progress) -> list[Slot]:
    """Gives up at the first thing that needs a closer look, and then returns no slots."""
    above = re.match(rb"(?:[^\r\n]*\r?\n){%d}" % layout.last_heading_line, file.read(0, _BLOCK))
    # Between semicolons, 1.234 may be a whole number.
    if not above or not layout.sample or layout.dialect.separator == ";":
        return []
    progress.begin(f"Reading {file.name}", file.size)
    room, rows = _line_count(file), 0
    first_decimal: dict[int, int] = {}
    parse = partial(_columns, layout, _known_decimals(layout))
    for columns in ahead(parse, _blocks(file, above.end(), progress)):
        if not columns or rows + len(columns[0]) > room:
            return []
        for place, values in enumerate(columns):
            if values.dtype.kind == "f":
                first_decimal.setdefault(place, rows)
            stream.seek(8 * (place * room + rows))
            stream.write(values.astype("<f8" if place in first_decimal else "<i8", copy=False).data)
        rows += len(columns[0])
    for place, count in first_decimal.items():
        _make_decimal(stream, 8 * place * room, 8 * count)
    return [
        Slot(name, 8 * place * room, 8 * rows, (rows,), "<f8" if place in first_decimal else "<i8")
        for place, name in enumerate(layout.names)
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


def _known_decimals(layout: Layout) -> csv.ConvertOptions:
    """Spares pyarrow from trying them as whole numbers and dates first, in every block."""
    cells = (pair for row in layout.sample[:20] for pair in zip(layout.names, row, strict=False))
    decimals = {name: pa.float64() for name, cell in cells if "." in cell}
    return csv.ConvertOptions(null_values=[], column_types=decimals)


def _columns(layout: Layout, types: csv.ConvertOptions, block: bytes) -> list[Array]:
    data, separator = owned(block), layout.dialect.separator
    # In a single column, an empty line is an empty row, which gets a note.
    line_end = r"(?:\r?\n)+" if len(layout.names) > 1 else r"\r?\n"
    plain = rf"(?:(?:{_NUMBER}{re.escape(separator)})*{_NUMBER}{line_end})*"
    if not matching(strings_of(np.array([0, len(data)]), data), plain)[0]:
        return []
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=layout.names),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            types,
        )
    except pa.ArrowInvalid:
        return []
    dtypes = {pa.int64().id: "i8", pa.float64().id: "f8"}
    return [values_of(column, dtypes[column.type.id]) for column in table.to_batches()[0].columns]


def _make_decimal(stream: IO[bytes], offset: int, size: int) -> None:
    """For the whole numbers that were written before their column's first decimal."""
    for start in range(offset, offset + size, _BLOCK):
        stream.seek(start)
        whole = np.frombuffer(stream.read(min(_BLOCK, offset + size - start)), "<i8")
        stream.seek(start)
        stream.write(whole.astype("<f8").data)
