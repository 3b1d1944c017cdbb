"""Finds what separates the cells of a table, from its first lines."""

import re
from collections import Counter
from itertools import chain

from npylens.base.file_names import SAMPLE_SUFFIXES
from npylens.formats.table.spelling import MISSING, is_number
from npylens.formats.table.splitting import EXTENSION, ONE_A_LINE, Dialect, Row, sound_rows, split

SAMPLE_ROWS = 500
_FEWEST_ROWS = 10
_SAMPLE_CELLS = 20_000
_FILE = re.compile(rf".*{EXTENSION}")
_DECIMAL_COMMA = re.compile(r"-?\d+([\s.]\d{3})*(,\d+)?")
# It has a digit, but is no date and no rank.
_ID = re.compile(r"(?!\d+([-./])\d\d?\1\d+$|\d+(st|nd|rd|th)$)[\w/\\.-]*\d[\w/\\.-]*")


def sample_of(text: str, dialect: Dialect) -> dict[int, Row]:
    """The first rows that hold anything, by line. Wrong quotes are met again when all is read."""
    rows = split(sound_rows(text, dialect)[0], dialect)
    rows = rows[rows.filled()][:SAMPLE_ROWS]
    count = max(int((rows.starts < _SAMPLE_CELLS).sum()), int((rows.widths < 9).sum()) + 3)
    return {int(line): rows.row(n) for n, line in enumerate(rows.lines[: max(count, _FEWEST_ROWS)])}


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows from the first such on that have it."""
    widths = [len(row) for row in rows if not row[0].startswith("# ")] or [1]
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], each == widths[-1]))
    first = widths.index(width)
    return width, counts[width] / (len(widths) - (first if first <= counts[width] + 3 else 0))


def dialect_of(text: str, spreadsheet: bool, named: str | None) -> Dialect:
    if named:
        return _spaces(text)._replace(separator=" ") if named == " " else Dialect(named)
    scores = []
    for rank, separator in enumerate(mark for mark in "\t;,|" if mark in text):
        rows = list(sample_of(text, Dialect(separator)).values())
        if len(rows) < 3 and separator == "\t":
            rows = list(sample_of(text, Dialect(separator, quotes=False)).values())
        width, share = usual_width(rows)
        if width > 1 and share > (0.5 if spreadsheet else 0.95):
            # A separator that makes many cells leaves fewer rows in the sample.
            agreeing = sum(len(row) == width for row in rows) / len(rows)
            scores.append((agreeing, len(rows) > 2, -rank, separator, rows))
    if not scores:
        # Below the one heading of a CSV, spaces lie within the cells.
        one_heading = spreadsheet and re.match(r"[^\W\d]\w*\n", text)
        return Dialect(ONE_A_LINE) if one_heading else _spaces_or_uneven_tabs(text)
    *_, best, rows = max(scores)
    heading = len(rows[0]) == 1 and best == ","
    decimals = heading and all(_DECIMAL_COMMA.fullmatch(",".join(row)) for row in rows[1:])
    return Dialect(ONE_A_LINE if decimals else best)


def _spaces_or_uneven_tabs(text: str) -> Dialect:
    """A few short rows do not make the cells between tabs into the words of a sentence."""
    dialect = _spaces(text)
    if dialect.two_cells and "\t" in text:
        width, share = usual_width(list(sample_of(text, Dialect("\t", quotes=False)).values()))
        if width > 2 and share > 0.5:
            return Dialect("\t")
    return dialect


def _spaces(text: str) -> Dialect:
    """Spaces separate numbers, and an id or a file name from what follows it, but not words."""
    dialect = Dialect(" ", file_first=True)
    body = _body(text, dialect)
    firsts = [row[0] for row in body]
    named = [first for first in firsts if _FILE.fullmatch(first)]
    # A sentence may end in a web address, so names with spaces must be of known kinds, or few.
    odd = [name for name in named if " " in name and not name.lower().endswith(SAMPLE_SUFFIXES)]
    if len(named) - len(odd) <= len(firsts) / 2:
        dialect = Dialect(" ")
        body = _body(text, dialect)
        firsts = [row[0] for row in body]
    width, share = usual_width(body)
    if width == 1:
        return Dialect(ONE_A_LINE)
    values = all(map(_is_value, chain.from_iterable(row[1:] for row in body)))
    if values and all(map(_is_value, firsts)):
        return dialect if share > 0.5 else Dialect(ONE_A_LINE)
    distinct = len(set(firsts)) > max(1, 0.9 * len(firsts))
    keyed = distinct and (values or all(map(_ID.fullmatch, firsts)))
    if not (dialect.file_first or keyed or all(_FILE.fullmatch(row[-1]) for row in body)):
        return Dialect(ONE_A_LINE)
    # A short last row may be cut off.
    cut_off = len(body[-1]) < min(map(len, body[:-1]), default=0)
    widths = Counter(map(len, body[:-1] if cut_off else body))
    ragged = max(widths.values()) < 0.9 * widths.total()
    return dialect._replace(two_cells=ragged or (width == 2 and not values))


def _body(text: str, dialect: Dialect) -> list[Row]:
    """Without what may be a comment, a header, or a count of the rows."""
    rows = [row for row in sample_of(text, dialect).values() if not row[0].startswith("#")]
    if len(rows) > 2 and len(rows[0]) == 1 and rows[0][0].isdecimal():
        del rows[0]
    heading = len(rows) > 2 or (len(rows) == 2 and not all(_ID.fullmatch(row[0]) for row in rows))
    heading |= len(rows) == 2 and _is_value(rows[1][0]) and not _is_value(rows[0][0])
    return rows[1:] if heading else rows


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in MISSING
