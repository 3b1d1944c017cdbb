"""Works out how a text table is laid out: its separator, title lines and header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import SAMPLE_SUFFIXES
from npylens.base.remedies import Remedy
from npylens.formats.open_options import SEPARATORS
from npylens.formats.table.account import Asked
from npylens.formats.table.decoding import texts_of
from npylens.formats.table.separator import SAMPLE_ROWS, dialect_of, sample_of, usual_width
from npylens.formats.table.spelling import MISSING, is_number
from npylens.formats.table.splitting import BadQuotes, Dialect, Row, sound_rows
from npylens.storage.files import File

_SAMPLE_CHARACTERS = 1 << 19
_MOST_TITLES = 50
_FIRST_COLUMNS = 8
_YEAR = re.compile(r"(1[89]|20)\d\d")
_PLAIN = re.compile(r"-?\d+([.,]\d+)?")
_HEADINGS = re.compile(
    r"(?i)(\w+_)?(label|target|class(es)?|category|id|name|file(name)?|path|image)s?"
)


@dataclass(frozen=True)
class Layout:
    encoding: str
    dialect: Dialect
    names: list[str]
    header: Row
    """As it is written; empty if there is none."""
    last_heading_line: int
    notes: list[str]
    sample: list[Row]
    """The first rows below the header."""


def layout_of(file: File, encoding: str, asked: Asked, quotes: bool) -> Layout:
    text = _first_lines(file, encoding)
    spreadsheet = file.name.lower().endswith((".csv", ".tsv"))
    if declared := re.match(r'"?sep=([,;|:\t])"?[ \t]*(?=\n)', text):
        text = text[declared.end() :]
    separator = SEPARATORS[asked.separator] if asked.separator else declared and declared[1]
    dialect = dialect_of(text, spreadsheet, separator)._replace(quotes=quotes)
    numbered = sample_of(text, dialect)
    if not numbered:
        sound, rest = sound_rows(text, dialect)
        if rest:
            raise BadQuotes(sound.count("\n") + 1, file.path)
        raise NpylensError(f"{file.path} is empty: it has no rows. Download or save it again.")
    lines, rows = list(numbered), list(numbered.values())
    width = usual_width(rows)[0]
    if width > limits.COLUMNS:
        raise NpylensError(
            f"{file.path} has {width:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Save it with np.save instead."
        )
    titles, has_header, sure = _top(rows, width, spreadsheet, asked.header)
    notes, units = [], False
    if has_header and _is_second_heading(rows[titles:]):
        # Headings of groups of columns lie above the names, and units below.
        if len(set(rows[titles]) - {""}) < len(set(rows[titles + 1]) - {""}):
            titles += 1
        else:
            units = True
            place = f"Line {lines[titles + 1]:,} of {file.path}"
            notes.append(f"{place} is left out, as a second row of headings.")
    header, above = rows[titles] if has_header else [], titles + has_header + units
    names = _names(_aligned(header, rows[above:]) if header else [], width)
    if not asked.encoding and not encoding.lower().startswith("utf"):
        way_out = "If letters look wrong, name its encoding with " + Remedy("encoding") + "."
        notes.append(f"{file.path} is read as {encoding}. " + way_out)
    if titles:
        notes.append(f"The title of {file.path} is left out: {' '.join(rows[0]).strip()[:60]}")
    if not sure:
        role, other = ("column names", "no") if header else ("data, not as a header", "yes")
        guess = f"The first row of {file.path} ({rows[titles][0][:40]}) is read as {role}."
        notes.append(f"{guess} If that is wrong, use " + Remedy("header", other) + ".")
    last = lines[above - 1] if above else int(bool(declared))
    return Layout(encoding, dialect, names, header, last, notes, rows[above:])


def _first_lines(file: File, encoding: str) -> str:
    text = ""
    for more in texts_of(file, encoding, _SAMPLE_CHARACTERS):
        text += more
        if text.count("\n") > 10:
            break
    return "\n".join(text.split("\n")[:-1][: 4 * SAMPLE_ROWS]) + "\n"


def _top(
    rows: list[Row], width: int, spreadsheet: bool, asked: str | None
) -> tuple[int, bool, bool]:
    """How many title rows there are, whether a header follows, and whether that is certain."""
    comments = next((n for n, row in enumerate(rows) if not row[0].startswith("#")), len(rows))
    # Labels such as #ff0000 are no comments.
    if comments == len(rows) or sum(row[0].startswith("#") for row in rows[comments:]) > 1:
        comments = 0
    if comments and rows[comments - 1][0] == "#" and len(rows[comments - 1]) == width + 1:
        del rows[comments - 1][0]
    first = comments - bool(comments and len(rows[comments - 1]) == width)
    titles = first
    while titles < min(len(rows) - 1, first + _MOST_TITLES) and _is_title(rows, titles, width):
        titles += 1
    # Without a header below them, rows that looked like titles are data, or a header that is short.
    starts = [titles, *(n for n in (titles - 1, first) if n >= first and len(rows[n]) >= width - 1)]
    readings = [
        (start, *_is_header(rows[start], rows[start + 1 :], spreadsheet))
        for start in dict.fromkeys(starts)
    ]
    headers = [reading for reading in readings if reading[1]]
    if asked == "yes" or (headers and not asked):
        start, _, sure = max(headers or readings[:1], key=lambda reading: reading[2])
        return start, True, sure or bool(asked)
    while comments < titles and len(rows[comments]) < width:
        comments += 1
    return comments, False, readings[0][2] or bool(asked)


def _is_title(rows: list[Row], place: int, width: int) -> bool:
    row, below = rows[place : place + 2]
    if width == 1:
        above_heading = bool(_HEADINGS.fullmatch(below[0])) and rows.count(below) == 1
        return above_heading and rows.count(row) == 1 and " " in row[0]
    if len(row) != width:
        return len(row) < width or any(row[width:])
    # A spreadsheet fills the rest of a title's row with empty cells.
    return bool(row[0]) and not row[-1] and sum(map(bool, row)) < _usual_filling(rows)


def _usual_filling(rows: list[Row]) -> int:
    return Counter(sum(map(bool, row)) for row in reversed(rows)).most_common(1)[0][0]


def _is_header(row: Row, body: list[Row], spreadsheet: bool) -> tuple[bool, bool]:
    """Whether it is, and whether that is certain."""
    if any(cell.lower().endswith(SAMPLE_SUFFIXES) for cell in row):
        return False, True
    row = _aligned(row, body)
    others = [other for other in body if other != row]
    # In a wide table, the first columns nearly always settle it.
    for width in _FIRST_COLUMNS, len(row):
        columns = _columns(others, len(row[:width]))
        if _words_over_numbers(row[:width], columns):
            return True, True
    # What pandas writes for columns without names.
    if [cell for cell in row if cell] == [str(n) for n in range(len(row) - (not row[0]))]:
        unlike = any(cells and not any(map(str.isdigit, cells)) for cells in columns)
        if not row[0] or len(row) > 3 or unlike:
            return True, not row[0]
    unique = [cell for cell, cells in zip(row, columns, strict=True) if cell not in cells]
    if len(row) == 1 and row in body:
        return False, True
    if any(map(_HEADINGS.fullmatch, unique)):
        return True, spreadsheet or len(row) > 1
    if numbers := list(filter(is_number, row)):
        if not _is_word(row[0]):
            return False, True
        if _count_up(numbers) or _years_over_others(row, columns):
            return True, False
        return False, not _rises_alone(row, others)
    return spreadsheet and unique == row and row not in body, False


def _is_second_heading(rows: list[Row]) -> bool:
    """Whether the row below the header is no data either. One mistyped number is still data."""
    if len(rows) < 3 or len(rows[0]) < 2 or any(map(is_number, rows[1])):
        return False
    upper, row, *body = rows
    columns = _columns(body, len(row))
    words = _words_over_numbers(row, columns)
    recurs = any(cell in cells for cell, cells in zip(row, columns, strict=True))
    gaps = not all(row) or not all(upper[1:]) or len(set(upper)) < len(upper)
    no_units = set(row) <= {"", "-"} and not any("-" in other for other in body)
    return no_units or (not recurs and words > (0 if gaps else 1))


def _columns(rows: list[Row], width: int) -> list[Row]:
    """The cells that hold a value."""
    cells = ([row[place] for row in rows if place < len(row)] for place in range(width))
    return [[cell for cell in column if cell.lower() not in MISSING] for column in cells]


def _words_over_numbers(row: Row, columns: list[Row]) -> int:
    below = (cells for cell, cells in zip(row, columns, strict=True) if cells and _is_word(cell))
    return sum(sum(map(is_number, cells)) >= 0.9 * len(cells) for cells in below)


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def _count_up(cells: Row) -> bool:
    """Whether they are headings such as 2019, 2020, 2021."""
    whole = len(cells) > 2 and all(map(str.isdecimal, cells))
    return whole and all(int(after) - int(before) == 1 for before, after in pairwise(cells))


def _years_over_others(row: Row, columns: list[Row]) -> bool:
    """Whether its numbers are headings such as 1990 and 2010, with no years below them."""
    numbered = [(cell, cells) for cell, cells in zip(row, columns, strict=True) if is_number(cell)]
    return all(
        _YEAR.fullmatch(cell)
        and cells
        and 2 * sum(bool(_YEAR.fullmatch(c)) for c in cells) < len(cells)
        for cell, cells in numbered
    ) and (len({cell for cell, _ in numbered}) == len(numbered) > 1)


def _rises_alone(row: Row, body: list[Row]) -> bool:
    """Whether its numbers rise, as wavelengths above spectra do, and those of no other row."""

    def rises(cells: Row) -> bool:
        numbers = (cell.replace(",", ".") for cell in cells[1:] if _PLAIN.fullmatch(cell))
        steps = [after > before for before, after in pairwise(map(float, numbers))]
        return len(steps) > 2 and all(steps)

    return bool(body) and rises(row) and not any(map(rises, body))


def _aligned(header: Row, body: list[Row]) -> Row:
    """R gives its row names no heading, not even an empty one."""
    short = body and all(len(row) == len(header) + 1 for row in body[:5])
    return ["", *header] if short and any(row[-1] for row in body) else header


def _names(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    for place in range(width):
        name = header[place] if place < len(header) else ""
        name = (name if place else name.removeprefix("#")).strip()
        if header and not name:
            name = "index" if place == 0 else f"column_{place}"
        name = " ".join(name.split()) or (str(place) if width > 1 else "")
        while name in names:
            name = f"{name}_{place}"
        names[name] = None
    return list(names)
