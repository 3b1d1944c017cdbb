"""Writes a table's columns to the cache. One pass learns what they hold, and a second writes them.

Numbers lie end to end. Texts and lists lie as the bounds of each row, and then all their bytes.
"""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Message, Remedy
from npylens.data.column import Array
from npylens.formats.table.account import Account, Asked, Said, keys_by_place
from npylens.formats.table.body import Body
from npylens.formats.table.decoding import NotText, encoding_of
from npylens.formats.table.layout import Layout, layout_of
from npylens.formats.table.lists import items_of, kind_of_lists
from npylens.formats.table.plain import ends_in_numbers, write_plain
from npylens.formats.table.spelling import numbers_in
from npylens.formats.table.splitting import ONE_A_LINE, BadQuotes
from npylens.formats.table.strings import Cells, bounds_of, bytes_in
from npylens.formats.table.tally import Reading, Tally, count, likely_marks
from npylens.storage.cache import Contents, Slot, finish_entry
from npylens.storage.files import File

_HOLDS = {"number": "one number", "numbers": "a list of numbers", "labels": "a list of labels"}


def build(asked: Asked, file: File, entry: str, progress: Progress) -> None:
    with open(entry, "w+b") as stream:
        contents = _plain(asked, file, stream, progress) or _any(asked, file, stream, progress)
        finish_entry(stream, contents)


def _plain(asked: Asked, file: File, stream: IO[bytes], progress: Progress) -> Contents | None:
    if asked.cells or not ends_in_numbers(file):
        return None
    try:
        # Plain numbers are ASCII, which leaves no encoding to detect.
        layout = layout_of(file, asked.encoding or "utf-8", asked, quotes=True)
    except (NotText, BadQuotes):
        return None
    slots = write_plain(file, layout, stream, progress)
    return Contents(slots, (_account(layout, [], {}),)) if slots else None


def _any(asked: Asked, file: File, stream: IO[bytes], progress: Progress) -> Contents:
    encoding = asked.encoding or encoding_of(file)
    try:
        layout = layout_of(file, encoding, asked, quotes=True)
        return _Table(file, layout, asked, progress).write(stream)
    except BadQuotes:
        # Scripts that join sentences with tabs or line breaks do not escape their quotes.
        layout = layout_of(file, encoding, asked, quotes=False)
        if layout.dialect.separator not in ("\t", ONE_A_LINE) and not layout.dialect.two_cells:
            raise
        return _Table(file, layout, asked, progress).write(stream)


def _account(layout: Layout, more_notes: Iterable[str], column_notes: dict[str, Said]) -> str:
    notes = [Message(note).parts for note in (*layout.notes, *more_notes)]
    separator, has_header = layout.dialect.separator, bool(layout.header)
    return Account(layout.encoding, separator, has_header, notes, column_notes).as_text()


class _Table:
    def __init__(self, file: File, layout: Layout, asked: Asked, progress: Progress) -> None:
        self._path, self._layout = file.path, layout
        keys = keys_by_place(asked.cells, layout.names)
        self._kinds = {place: asked.cells[key] for place, key in keys.items()}
        self._body = Body(file, layout, progress)
        self._notes: dict[str, Said] = {}
        progress.begin(f"Reading {file.name}", 2 * file.size)

    def write(self, stream: IO[bytes]) -> Contents:
        tallies, items = self._tallies()
        kinds = [self._kinds.get(place, "") for place in range(len(tallies))]
        marks = likely_marks(tallies, kinds, self._layout.dialect.separator)
        slots, readings, offset, rows = {}, {}, 0, tallies[0].cells
        for place, (name, tally) in enumerate(zip(self._layout.names, tallies, strict=True)):
            # A separator at the end of every line makes a column with no name and no values.
            if rows and not tally.width and name in ("index", f"column_{place}", str(place)):
                continue
            reading = readings[place] = self._decide(place, items.get(place, tally), marks[place])
            size = 8 * rows if reading.style else 8 * (rows + 1) + tally.text_bytes
            if place in items:
                size = 8 * (rows + 1 + items[place].cells)
            slots[place] = Slot(name, offset, size, (rows,), reading.dtype)
            offset += -(-size // 8) * 8
        stream.truncate(0)
        stream.truncate(offset)
        self._write_columns(stream, slots, readings)
        account = _account(self._layout, self._body.notes.values(), self._notes)
        return Contents(list(slots.values()), (account,), self._body.loss)

    def _tallies(self) -> tuple[list[Tally], dict[int, Tally]]:
        """Of each column's cells, and of the numbers within those that hold lists."""
        tallies = [Tally() for _ in self._layout.names]
        items = {place: Tally() for place, kind in self._kinds.items() if kind == "numbers"}
        for cells, lines in self._body.blocks():
            count(tallies, cells, lines)
            for place, tally in items.items():
                numbers, rows = items_of(cells.slice(place * len(lines), len(lines)))
                count([tally], numbers, lines[rows])
        return tallies, items

    def _decide(self, place: int, tally: Tally, mark: str) -> Reading:
        name, kind = self._layout.names[place], self._kinds.get(place, "")
        column = f"Column {name or 0} of {self._path}"
        reading = tally.text()
        if kind not in ("text", "labels"):
            mark = "." if kind == "numbers" else mark
            reading = tally.decide(mark, self._layout.dialect.separator, bool(kind))
        if kind in ("number", "numbers") and not reading.style:
            raise NpylensError(
                f"{column} cannot be read as {_HOLDS[kind]}: line {tally.odd.line:,} has "
                f"{tally.odd.text!r}. Mend it, or use " + Remedy("cells", "text", name or "0") + "."
            )
        if long := tally.first.get("too long"):
            raise NpylensError(
                f"{column} has a cell of {tally.width:,} characters at line {long.line:,}, and "
                f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten it, or if it is a list of "
                "numbers, use " + Remedy("cells", "numbers", name or "0") + "."
            )
        note = f"{column} {reading.remark}" if reading.remark else ""
        for offer in () if kind else self._offers(place, reading):
            note = note or f"{column} is read as {'numbers' if reading.style else 'text'}."
            remedy = Remedy("cells", offer, name or "0")
            note += f" If each cell is {_HOLDS[offer]}, use " + remedy + "."
        if note:
            self._notes[name] = Message(note).parts
        return reading

    def _offers(self, place: int, reading: Reading) -> Iterator[str]:
        if reading.offer:
            yield reading.offer
        sample = (row[place] for row in self._layout.sample if place < len(row))
        if not reading.style and (lists := kind_of_lists(list(sample))):
            yield lists

    def _write_columns(
        self, stream: IO[bytes], slots: dict[int, Slot], readings: dict[int, Reading]
    ) -> None:
        ends = {place: slot.offset + 8 * (slot.shape[0] + 1) for place, slot in slots.items()}

        def append(place: int, cells: Cells) -> Array:
            """Writes what varies in length, and gives what goes at the place of the rows."""
            reading = readings[place]
            if not reading.style:
                bounds, data = bounds_of(cells), bytes_in(cells)
            elif self._kinds.get(place) == "numbers":
                items, rows = items_of(cells)
                bounds = 8 * np.searchsorted(rows, np.arange(len(cells) + 1))
                data = numbers_in(items, reading.style, reading.dtype, reading.gaps)
            else:
                return numbers_in(cells, reading.style, reading.dtype, reading.gaps)
            start = stream.seek(ends[place])
            ends[place] += stream.write(data.data)
            return np.asarray(bounds.astype("<i8") + start)

        done = 0
        for cells, lines in self._body.blocks():
            for place, slot in slots.items():
                values = append(place, cells.slice(place * len(lines), len(lines)))
                stream.seek(slot.offset + 8 * done)
                stream.write(values.data)
            done += len(lines)
