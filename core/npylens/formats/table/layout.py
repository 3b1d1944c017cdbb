"""Works out how a text table is laid out: its separator, title lines and header."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import SAMPLE_SUFFIXES
from npylens.formats.table.lines import ONE_A_LINE, BadQuotes, Dialect, Row, lines_of, rows_of
from npylens.formats.table.tally import MISSING, is_number
from npylens.storage.files import File

_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 500
_MOST_TITLES = 50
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
    notes: tuple[str, ...]


def layout_of(file: File, encoding: str, quotes: bool) -> Layout:
    lines, size = [], 0
    for line in islice(lines_of(file, encoding), 4 * _SAMPLE_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(lines) > 10:
            break
    spreadsheet = file.path.lower().endswith((".csv", ".tsv"))
    if declared := re.fullmatch(r'"?sep=([,;|:\t])"?\s*', lines[0]) if lines else None:
        lines[0] = "\n"
    dialect = Dialect(declared[1] if declared else _separator(lines, spreadsheet), quotes)
    numbered = _sample(lines, dialect)
    if not numbered:
        list(rows_of(lines, dialect, file.path))  # Names the line, if that is why there are none.
        raise NpylensError(f"{file.path} is empty: it has no rows. Download or save it again.")
    rows = list(numbered.values())
    width = _usual_width(rows)[0]
    if width > limits.COLUMNS:
        raise NpylensError(
            f"{file.path} has {width:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Save it with np.save instead."
        )
    titles, has_header, sure = _top(rows, width, spreadsheet)
    notes, units = [], False
    if has_header and _is_second_heading(rows[titles:]):
        # Headings of groups of columns lie above the names, and units below.
        if len(set(rows[titles]) - {""}) < len(set(rows[titles + 1]) - {""}):
            titles += 1
        else:
            units = True
            place = f"Line {list(numbered)[titles + 1]:,} of {file.path}"
            notes.append(f"{place} is left out, as a second row of headings.")
    header = rows[titles] if has_header else []
    names = _names(_aligned(header, rows[titles + 1 + units :]) if header else [], width)
    if not encoding.lower().startswith("utf"):
        notes.append(f"{file.path} is read as {encoding}. If letters look wrong, save it as UTF-8.")
    if titles:
        notes.append(f"The title of {file.path} is left out: {' '.join(rows[0]).strip()[:60]}")
    if not sure:
        role = "column names. If it is data, add a header" if header else "data, not as a header"
        notes.append(f"The first row of {file.path} ({rows[titles][0][:40]}) is read as {role}.")
    last = [bool(declared), *numbered][titles + has_header + units]
    return Layout(encoding, dialect, names, header, last, tuple(notes))


def _sample(lines: list[str], dialect: Dialect) -> dict[int, Row]:
    """The first rows that hold anything, by line."""
    rows: dict[int, Row] = {}
    filled = ((line, row) for line, row in rows_of(lines, dialect, "") if any(row))
    # The sample may end inside a quote. A real fault is met again when all is read.
    with suppress(BadQuotes):
        rows.update(islice(filled, _SAMPLE_ROWS))
    return rows


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows from the first such on that have it."""
    widths = [len(row) for row in rows if not row[0].startswith("# ")] or [1]
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], each == widths[-1]))
    first = widths.index(width)
    return width, counts[width] / (len(widths) - (first if first <= counts[width] + 3 else 0))


def _separator(lines: list[str], spreadsheet: bool) -> str:
    def rows_with(separator: str) -> list[Row]:
        readings = (_sample(lines, Dialect(separator, quotes)) for quotes in (True, False))
        quoted, plain = (list(rows.values()) for rows in readings)
        return plain if len(quoted) < 3 and separator == "\t" else quoted

    scores = {}
    for rank, separator in enumerate("\t;,|"):
        rows = rows_with(separator)
        width, share = _usual_width(rows)
        if width > 1 and share > (0.5 if spreadsheet else 0.95):
            scores[separator] = sum(len(row) == width for row in rows), -rank
    if scores:
        best = max(scores, key=lambda separator: scores[separator])
        rows = rows_with(best)
        heading = len(rows[0]) == 1 and best == ","
        decimals = heading and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for r in rows[1:])
        return ONE_A_LINE if decimals else best
    # np.savetxt's own separator, and lists of the form "cat.jpg 3".
    rows = [row for row in rows_with(" ") if not row[0].startswith("#")]
    width, share = _usual_width(rows)
    body = rows[1:] or rows
    files = all(row[0].lower().endswith(SAMPLE_SUFFIXES) for row in body)
    numbers = all(is_number(cell) or cell.lower() in MISSING for cell in chain.from_iterable(body))
    return " " if width > 1 and share > 0.5 and (files or numbers) else ONE_A_LINE


def _top(rows: list[Row], width: int, spreadsheet: bool) -> tuple[int, bool, bool]:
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
        (start, *_is_header(rows[start], rows[start + 1 :], spreadsheet)) for start in starts
    ]
    if headers := [reading for reading in readings if reading[1]]:
        return max(headers, key=lambda reading: reading[2])
    while comments < titles and len(rows[comments]) < width:
        comments += 1
    return comments, False, readings[0][2]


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
    columns = _columns([other for other in body if other != row], len(row))
    if _words_over_numbers(row, columns):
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
        return (True, False) if _is_word(row[0]) and _count_up(numbers) else (False, True)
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
