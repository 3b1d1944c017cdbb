"""Opens CSV, TSV and one-label-a-line files as columns.

A table is parsed twice, a block at a time: once to learn its columns, and once to write them to
the cache, from where rows are read like those of any array.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import IO

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import is_table_name, speaks_of_labels
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Array, Column, Rows, bytes_of, row_numbers
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.stored import Stored
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.raw.reader import read_raw
from npylens.formats.table.layout import Layout, layout_of
from npylens.formats.table.lines import ONE_A_LINE, BadQuotes, Row, encoding_of, lines_of, rows_of
from npylens.formats.table.tally import Tally, is_number, numbers_in
from npylens.storage.cache import Contents, Derived, Slot, finish_entry
from npylens.storage.files import ByteSource, File

_CSV = Medium("CSV", headings=True)
_BLOCK_CELLS = 60_000
_BLOCK_CHARACTERS = 4_000_000
_TOTALS = frozenset(["Total", "TOTAL", "Totals", "Grand Total", "Sum", "Summe"])
_BOUND = np.dtype("<i8")

Block = tuple[list[int], list[Sequence[str]]]
"""The line number of each row, and the cells of each column."""


class Texts(Column):
    """Strings stored as the bounds of each, and then all their UTF-8 bytes."""

    def __init__(self, source: ByteSource, slot: Slot, path: str) -> None:
        self.source, self.path = source, path
        self.shape, self.dtype = slot.shape, np.dtype(slot.dtype).newbyteorder("=")
        self.bounds = Stored(source, slot.offset, (len(self) + 1,), _BOUND, path)

    def read(self, rows: Rows) -> Array:
        numbers = row_numbers(rows)
        starts, ends = self.bounds.read(np.concatenate([numbers, numbers + 1])).reshape(2, -1)
        places = [0, *np.cumsum(ends - starts).tolist()]
        memory = memoryview(bytearray(places[-1]))
        pieces = [memory[start:end] for start, end in pairwise(places)]
        if isinstance(rows, slice) and pieces:
            self.source.read_pieces([(int(starts[0]), memory)])
        else:
            self.source.read_pieces(zip(starts.tolist(), pieces, strict=True))
        return np.array([str(piece, "utf-8") for piece in pieces], self.dtype)

    def locate(self, row: int) -> tuple[str, int]:
        return self.path, row

    @property
    def chunk_rows(self) -> int:
        return min(super().chunk_rows, 8192)

    @property
    def working_bytes(self) -> int:
        return 2 * self.row_bytes + 400


def read_table(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    # A dump of bright pixels can look like text.
    raw = opening.options.raw
    if raw and not (is_table_name(file.name) or speaks_of_labels(file.name)):
        return read_raw(probe, opening)
    source = Derived(file, _build, "table")
    try:
        contents = source.load(opening.progress)
    except NpylensError as error:
        if raw and error.remedy == "raw":
            return read_raw(probe, opening)
        raise
    notes = [Note(text) for text in contents.notes]
    if contents.loss:
        way_out = "Mend or remove it, or use " + Remedy("salvage") + " to leave it out."
        notes.append(opening.loss(contents.loss, way_out))
    arrays = []
    for slot in contents.slots:
        dtype = np.dtype(slot.dtype)
        column: Column = Stored(source, slot.offset, slot.shape, dtype, file.path)
        if dtype.kind == "U":
            column = Texts(source, slot, file.path)
        own = [Note(f"Column {slot.member or 0} of {file.path} {slot.note}")] if slot.note else []
        share = file.size // len(contents.slots)
        arrays.append(Found(column, _CSV, file.path, share, slot.member, (*notes, *own)))
    return arrays


class _Body:
    """The rows below the header."""

    def __init__(self, file: File, layout: Layout, progress: Progress) -> None:
        self.file, self.layout, self.progress = file, layout, progress
        self.loss = self.padded = self.gap = ""
        self._characters = 0

    def blocks(self) -> Iterator[Block]:
        lines: list[int] = []
        # Flat, because thousands of live lists would keep the garbage collector busy.
        cells: list[str] = []
        width = len(self.layout.names)
        for line, row in self._rows():
            lines.append(line)
            cells += row
            if len(cells) >= _BLOCK_CELLS or self._characters > _BLOCK_CHARACTERS:
                yield lines, [cells[place::width] for place in range(width)]
                self.progress.advance(self._characters)
                lines, cells, self._characters = [], [], 0
        if cells:
            yield lines, [cells[place::width] for place in range(width)]

    def _lines(self) -> Iterator[str]:
        for line in lines_of(self.file, self.layout.encoding):
            self._characters += len(line)
            yield line

    def _rows(self) -> Iterator[tuple[int, Row]]:
        layout, path, width = self.layout, self.file.path, len(self.layout.names)
        header = layout.header if width > 1 and not all(map(is_number, layout.header)) else None
        # A row that is sound only if another follows it.
        held: tuple[int, Row] | None = None
        empty_line, totals = 0, 0
        for line, row in rows_of(self._lines(), layout.dialect, path):
            if line <= layout.last_heading_line:
                continue
            if not any(row):
                empty_line = empty_line or (line if len(row) == width or width == 1 else 0)
                continue
            if empty_line and not self.gap:
                self.gap = f"Empty rows of {path} are left out, the first at line {empty_line:,}."
            if held:
                if len(held[1]) < width and not self.padded:
                    self.padded = f"{self._misfit(*held)} The rest count as empty."
                yield held[0], (held[1] + [""] * width)[:width]
                held = None
            if row == header:
                raise NpylensError(
                    f"Line {line:,} of {path} repeats the header, as if two files were joined. "
                    "Remove that line."
                )
            if len(row) > width and any(row[width:]):
                raise NpylensError(
                    f"{self._misfit(line, row)} Put quotes around cells that hold the separator."
                )
            total = row[0] in _TOTALS and width > 1
            totals += total
            if len(row) < width or (total and totals == 1):
                held = line, row
            else:
                yield line, row if len(row) == width else row[:width]
        if held and len(held[1]) < width:
            self.loss = f"{self._misfit(*held)} It is the last: a footer, or the file is cut off."
        elif held:
            self.loss = f"Line {held[0]:,} of {path}, the last, looks like a row of totals."

    def _misfit(self, line: int, row: Row) -> str:
        return (
            f"Line {line:,} of {self.file.path} has {counted(len(row), 'cell')}, and the others "
            f"have {len(self.layout.names):,}."
        )


def _build(file: File, entry: str, progress: Progress) -> None:
    encoding = encoding_of(file)
    try:
        _write_table(file, layout_of(file, encoding, quotes=True), entry, progress)
    except BadQuotes:
        # Scripts that join sentences with tabs or line breaks do not escape their quotes.
        plain = layout_of(file, encoding, quotes=False)
        if plain.dialect.separator not in ("\t", ONE_A_LINE):
            raise
        _write_table(file, plain, entry, progress)


def _write_table(file: File, layout: Layout, entry: str, progress: Progress) -> None:
    progress.begin(f"Reading {file.name}", 2 * file.size)
    body, tallies = _Body(file, layout, progress), [Tally() for _ in layout.names]
    for lines, columns in body.blocks():
        for tally, cells in zip(tallies, columns, strict=True):
            tally.add(cells, lines)
    if max(tally.width for tally in tallies) > limits.TEXT_CHARACTERS:
        raise NpylensError(
            f"{file.path} has a cell of more than {limits.TEXT_CHARACTERS:,} characters, which is "
            "the limit. Check its separator and quotes."
        )
    marks = {tally.decimal_mark for tally in tallies} - {""}
    slots: dict[int, Slot] = {}
    styles, offset, rows = [], 0, tallies[0].rows
    for place, (name, tally) in enumerate(zip(layout.names, tallies, strict=True)):
        dtype, style, note = tally.decide(marks, layout.dialect.separator)
        styles.append(style)
        # A separator at the end of every line makes a column with no name and no values.
        if tally.width or not rows or name not in ("index", f"column_{place}", str(place)):
            size = 8 * rows if style else 8 * (rows + 1) + tally.text_bytes
            slots[place] = Slot(name, offset, size, (rows,), dtype, note=note)
            offset += -(-size // 8) * 8
    with open(entry, "wb") as stream:
        stream.truncate(offset)
        _write_columns(stream, body, slots, styles)
        notes = (*layout.notes, *filter(None, [body.padded, body.gap]))
        finish_entry(stream, Contents(list(slots.values()), notes, body.loss))


def _write_columns(
    stream: IO[bytes], body: _Body, slots: dict[int, Slot], styles: list[str]
) -> None:
    text_ends = {place: slot.offset + 8 * (slot.shape[0] + 1) for place, slot in slots.items()}
    done = 0
    for lines, columns in body.blocks():
        for place, slot in slots.items():
            if styles[place]:
                values = numbers_in(columns[place], styles[place], slot.dtype)
            else:
                texts = list(map(str.encode, columns[place]))
                values = np.cumsum([text_ends[place], *map(len, texts)]).astype(_BOUND)
                stream.seek(text_ends[place])
                text_ends[place] += stream.write(b"".join(texts))
            stream.seek(slot.offset + 8 * done)
            stream.write(bytes_of(values))
        done += len(lines)
