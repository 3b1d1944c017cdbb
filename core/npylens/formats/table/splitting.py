"""Splits text into rows of cells, with pyarrow.csv."""

import re
import string
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from npylens.base.errors import NpylensError
from npylens.data.column import Array
from npylens.formats.open_options import SEPARATORS
from npylens.formats.table.strings import Cells, bounds_of, bytes_in, owned, values_of

ONE_A_LINE = SEPARATORS["none"]
EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{1,4}"
_FILE_WITH_SPACES = re.compile(rf'(?m)^( *)(?![#" ]|\S+{EXTENSION}\s)(.+?{EXTENSION})(?=\s)')
_REST_WITH_SPACES = re.compile(r'(?m)^( *(?:"[^"\n]*"|[^#"\s][^ \n]*) +)(\S+ .*\S)')
_QUOTED = r'"(?:[^"]++|"")*+"'

Row = list[str]


class Dialect(NamedTuple):
    separator: str
    quotes: bool = True
    """False if a quotation mark is a character like any other."""
    file_first: bool = False
    """Spaces separate, except within the file name that begins a line."""
    two_cells: bool = False
    """Spaces separate only the first cell from the rest."""


class BadQuotes(NpylensError):
    def __init__(self, line: int, path: str) -> None:
        cause = "a quote in it is never closed, or text follows the closing one"
        super().__init__(f"Line {line:,} of {path} cannot be read: {cause}. Check its quotes.")


@dataclass(frozen=True)
class Rows:
    """Rows of any widths, as ranges of `cells`. An empty cell follows each."""

    cells: Cells
    starts: Array
    ends: Array
    lines: Array
    """The number of each row's first line."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, picked: Array | slice) -> "Rows":
        return Rows(self.cells, self.starts[picked], self.ends[picked], self.lines[picked])

    @property
    def widths(self) -> Array:
        return np.asarray(self.ends - self.starts)

    def row(self, number: int) -> Row:
        return list(self.cells[self.starts[number] : self.ends[number]].to_pylist())

    def filled(self, first: int = 0) -> Array:
        """Whether each row holds anything, from its cell `first` on."""
        bounds = bounds_of(self.cells)
        return np.asarray(bounds[self.ends] > bounds[np.minimum(self.starts + first, self.ends)])


def sound_rows(text: str, dialect: Dialect) -> tuple[str, str]:
    """What `split` can take, and the rest from the first row whose quotes are wrong or still open.

    pyarrow never objects to a quote: it lets a stray one swallow the lines below it.
    """
    if dialect.separator == " ":
        text = text.replace("\t", " ")
    if dialect.file_first:
        text = _FILE_WITH_SPACES.sub(_keeping_spaces, text)
    if dialect.two_cells:
        text = _REST_WITH_SPACES.sub(_keeping_spaces, text)
    if not dialect.quotes or '"' not in text:
        return text, ""
    mark, pad = re.escape(dialect.separator), "" if dialect.separator == " " else " *+"
    cell = rf'(?:{pad}{_QUOTED}{pad}|(?!{pad}")[^{mark}\n]*+)'
    rows = re.match(rf'(?:[^"\n]*+\n|(?:[^"\n]*{mark}|{cell}{mark})*+{cell}\n)*+', text)
    assert rows
    sound = rows[0]
    if pad and ' "' in sound:
        sound = re.sub(rf"(?<![^{mark}\n]){pad}({_QUOTED})", lambda quoted: quoted[1], sound)
    return sound, text[rows.end() :]


def _keeping_spaces(found: re.Match[str]) -> str:
    return found[1] + found[2].replace(" ", "\r")


def split(text: str, dialect: Dialect, first_line: int = 1) -> Rows:
    """pyarrow wants rows of one width, and spends time on each column. So it is given one column:
    a cell on each line, and a zero byte below the last cell of each row.
    """
    mark = dialect.separator.encode()
    # The carriage returns of `_keeping_spaces` become spaces again.
    swap = bytes.maketrans(mark + b"\r", b"\r ")
    lines = text.encode().replace(b"\n", mark + b"\0" + mark).translate(swap)
    cells = _column(lines or b'""\r', dialect)
    quoted = dialect.quotes and '"' in text
    if quoted:
        cells = pc.replace_substring(cells, "\r\0\r", "\n")
        cells = pc.replace_substring(cells, "\r", dialect.separator)
    bounds, data = bounds_of(cells), bytes_in(cells)
    row_ends = np.flatnonzero(data == 0).astype(np.int32)
    ends = (np.searchsorted(bounds, row_ends, "right") - 1).astype(np.int32)
    numbers = first_line + np.arange(len(ends))
    if quoted:
        breaks = np.cumsum(values_of(pc.count_substring(cells, "\n"), "i4"))
        numbers[1:] += breaks[ends[:-1]]
    cells = pc.ascii_trim(cells, string.whitespace + "\0")
    if not text.isascii():
        cells = pc.utf8_trim_whitespace(cells)
    return Rows(cells, np.append(np.int32(0), ends + 1)[:-1], ends, numbers)


def _column(lines: bytes, dialect: Dialect) -> Cells:
    table = csv.read_csv(
        pa.BufferReader(owned(lines)),
        csv.ReadOptions(use_threads=False, block_size=len(lines) + 1, column_names=["cell"]),
        csv.ParseOptions(
            # One that the lines no longer hold.
            delimiter=dialect.separator.replace(" ", "\t"),
            quote_char='"' if dialect.quotes else False,
            newlines_in_values=True,
            ignore_empty_lines=dialect.separator == " ",
        ),
        csv.ConvertOptions(check_utf8=False, column_types={"cell": pa.string()}),
    )
    return pa.concat_arrays(table["cell"].chunks)
