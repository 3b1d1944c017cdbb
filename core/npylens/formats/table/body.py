"""Reads the rows below a table's header, and refuses those that do not fit."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Array
from npylens.formats.table.decoding import texts_of
from npylens.formats.table.layout import Layout
from npylens.formats.table.spelling import is_number
from npylens.formats.table.splitting import BadQuotes, Rows, sound_rows, split
from npylens.formats.table.strings import Cells, matching, taken
from npylens.storage.files import File

_TOTALS = "Total|TOTAL|Totals|Grand Total|Sum|Summe"
_FEWEST_CHARACTERS = 1 << 20
_CHARACTERS_A_COLUMN = 2048
_MOST_CELLS = 16_000_000

Given = TypeVar("Given")
Made = TypeVar("Made")


def ahead(function: Callable[[Given], Made], items: Iterable[Given]) -> Iterator[Made]:
    """Like `map`, but works on the next two items meanwhile."""
    waiting: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(2, "npylens") as pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


class Body:
    def __init__(self, file: File, layout: Layout, progress: Progress) -> None:
        self._file, self._layout, self._progress = file, layout, progress
        self._width, self._totals, self._empty_line = len(layout.names), 0, 0
        self.notes: dict[str, str] = {}
        self.loss = ""
        """Why the last row is left out."""

    def blocks(self) -> Iterator[tuple[Cells, Array]]:
        """The cells of some rows, column after column, and the line of each row."""
        return ahead(self._block, self._rows())

    def _block(self, rows: Rows) -> tuple[Cells, Array]:
        # A short row is filled up with the empty cell that follows it.
        places = np.minimum(rows.starts + np.arange(self._width, dtype="i4")[:, None], rows.ends)
        return taken(rows.cells, places), rows.lines

    def _texts(self) -> Iterator[tuple[str, int]]:
        """Whole rows, and the number of their first line."""
        size = np.clip(
            _CHARACTERS_A_COLUMN * self._width, _FEWEST_CHARACTERS, limits.LINE_CHARACTERS
        )
        line, rest = 1, ""
        for text in texts_of(self._file, self._layout.encoding, int(size)):
            sound, rest = sound_rows(rest + text, self._layout.dialect)
            yield sound, line
            line += sound.count("\n")
            self._progress.advance(len(text))
            if len(rest) > limits.LINE_CHARACTERS:
                break
        if rest:
            raise BadQuotes(line, self._file.path)

    def _rows(self) -> Iterator[Rows]:
        self._totals = self._empty_line = 0
        held = None
        for rows in ahead(
            lambda text: split(text[0], self._layout.dialect, text[1]), self._texts()
        ):
            if rows := self._filled(rows[rows.lines > self._layout.last_heading_line]):
                self._check(rows)
                if held:
                    yield self._padded(held)
                held = rows
        if held:
            last = held[-1:]
            if last.widths[0] < self._width:
                self.loss = self._misfit(last, "It is the last: a footer, or the file is cut off.")
            elif self._totals == 1 and self._width > 1 and re.fullmatch(_TOTALS, last.row(0)[0]):
                self.loss = f"{self._place(last)}, the last, looks like a row of totals."
            yield self._padded(held[:-1] if self.loss else held)

    def _filled(self, rows: Rows) -> Rows:
        filled = rows.filled()
        empty = rows.lines[~filled & ((rows.widths > 1) | (self._width == 1))]
        self._empty_line = self._empty_line or (int(empty[0]) if len(empty) else 0)
        if self._empty_line and (rows.lines[filled] > self._empty_line).any():
            text = f"are left out, the first at line {self._empty_line:,}."
            self.notes["empty"] = f"Empty rows of {self._file.path} {text}"
        return rows[filled]

    def _check(self, rows: Rows) -> None:
        header = self._layout.header
        repeats = rows[(rows.widths == len(header)) & (self._width > 1)]
        for place, name in enumerate(header):
            if repeats:
                cells = taken(rows.cells, repeats.starts + place)
                repeats = repeats[matching(cells, re.escape(name), any_case=False)]
        if repeats and not all(map(is_number, header)):
            text = "repeats the header, as if two files were joined. Remove that line."
            raise NpylensError(f"{self._place(repeats)} {text}")
        if long := rows[rows.filled(self._width)]:
            way_out = "Put quotes around cells that hold the separator, or name another with "
            raise NpylensError(self._misfit(long, way_out) + Remedy("separator") + ".")
        if len(rows) * self._width > _MOST_CELLS:
            short = rows[rows.widths < self._width]
            raise NpylensError(self._misfit(short, "Too many are short. Mend them."))
        self._totals += matching(taken(rows.cells, rows.starts), _TOTALS, any_case=False).sum()

    def _padded(self, rows: Rows) -> Rows:
        if short := rows[rows.widths < self._width]:
            self.notes.setdefault("short", self._misfit(short, "The rest count as empty."))
        return rows

    def _misfit(self, rows: Rows, more: str) -> str:
        cells = counted(int(rows.widths[0]), "cell")
        return f"{self._place(rows)} has {cells}, and the others have {self._width:,}. {more}"

    def _place(self, rows: Rows) -> str:
        return f"Line {rows.lines[0]:,} of {self._file.path}"
