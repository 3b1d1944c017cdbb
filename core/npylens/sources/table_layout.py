"""Works out how a text table is laid out: its encoding, separator, title lines and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

import charset_normalizer

from npylens.errors import NpylensError
from npylens.files import File
from npylens.formats import limits
from npylens.formats.stream import stream_of
from npylens.progress import Progress
from npylens.sources.cells import MISSING, is_number
from npylens.sources.names import LABEL_WORDS, PICTURE_SUFFIXES

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_OTHER_SCRIPTS = ["cp1251", "cp932", "gb18030", "cp949"]
_SAMPLE_BYTES = 1 << 20
_SAMPLE_ROWS = 500
_LONGEST_LINE = 4_000_000
_ONE_A_LINE = "\x1f"
_HEADINGS = LABEL_WORDS | {"class", "classes", "category", "id", "name", "file", "filename", "path"}

Row = list[str]


@dataclass(frozen=True)
class Layout:
    encoding: str
    separator: str
    names: list[str]
    skipped: int
    """How many filled rows come before the data."""
    notes: tuple[str, ...]


def lines_of(file: File, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(stream_of(file, 1 << 16), encoding, newline=None)
    try:
        line = text.readline(_LONGEST_LINE).removeprefix("\ufeff")
        while line:
            if "\0" in line or len(line) == _LONGEST_LINE:
                raise _not_text(file, "zero bytes" if "\0" in line else "a line past the limit")
            yield line if line != "\x1a" else ""
            line = text.readline(_LONGEST_LINE)
    except UnicodeError as error:
        raise _not_text(file, f"bytes that are not {encoding}, as it began") from error


def _not_text(file: File, holds: str) -> NpylensError:
    return NpylensError(
        f"{file.path} has no .npy header, and as a table it holds {holds}. Save it as a UTF-8 CSV, "
        "or if it is a dump of values, use --raw DTYPE:SHAPE.",
        "raw",
        [file.path],
    )


def filled_rows(lines: Iterable[str], separator: str, path: str) -> Iterator[tuple[int, Row]]:
    """Each row that has anything in it, with the number of its last line."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    last = 0
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            # The parser ends an open quote at the end of the file without a word.
            if reader.line_num > last + 1 and row[-1].endswith("\n"):
                raise csv.Error("a quote that is never closed")
            last = reader.line_num
            if any(cells):
                yield last, cells
    except csv.Error as error:
        raise NpylensError(
            f"Line {last + 1:,} of {path} cannot be read ({error}). Check its quotes."
        ) from error


def layout_of(file: File, progress: Progress) -> Layout:
    encoding = _encoding(file, progress)
    lines, size = [], 0
    for line in islice(lines_of(file, encoding), 4 * _SAMPLE_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _SAMPLE_BYTES and len(lines) > 10:
            break
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    lines = lines[bool(declared) :]
    spreadsheet = file.path.lower().endswith((".csv", ".tsv"))
    separator = declared[1] if declared else _separator(lines, spreadsheet)
    rows = _sample(lines, separator)
    if not rows:
        next(filled_rows(lines, separator, file.path), None)
        raise NpylensError(f"{file.path} is empty: it has no rows. Download or save it again.")
    width = _usual_width(rows)[0]
    if width > limits.COLUMNS:
        raise NpylensError(
            f"{file.path} has {width:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Save it with np.save instead."
        )
    titles, header, sure = _top(rows, width, spreadsheet)
    notes = []
    if not encoding.startswith("utf"):
        notes.append(f"{file.path} is read as {encoding}. If letters look wrong, save it as UTF-8.")
    if titles:
        notes.append(f"The title of {file.path} is left out: {' '.join(rows[0]).strip()[:60]}")
    if not sure:
        role = "column names" if header else "data, as it has no header"
        notes.append(f"The first row of {file.path} ({rows[titles][0][:40]}) is read as {role}.")
    names = _names(rows[titles] if header else [], width)
    return Layout(encoding, separator, names, bool(declared) + titles + header, tuple(notes))


def _encoding(file: File, progress: Progress) -> str:
    """Judged by the first stretch that is not plain ASCII."""
    for offset in range(0, file.size, _SAMPLE_BYTES):
        progress.check()
        sample = file.read(offset, _SAMPLE_BYTES)
        if not sample.isascii() or b"\0" in sample:
            break
    else:
        return "utf_8"
    if b"\0" not in sample:
        # Whole lines, and only those that say something about the encoding.
        lines = file.read(offset, _SAMPLE_BYTES + _LONGEST_LINE).splitlines(keepends=True)
        sample = b"".join(islice((line for line in lines if not line.isascii()), 200))
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS + _OTHER_SCRIPTS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise _not_text(file, "bytes of no known encoding")
    return match.encoding


def _sample(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    # The sample may end inside a quote. A real fault is met again when all is read.
    with suppress(NpylensError):
        rows.extend(row for _, row in islice(filled_rows(lines, separator, ""), _SAMPLE_ROWS))
    return rows


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows from the first such on that have it."""
    widths = [len(row) for row in rows] or [1]
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], each == widths[-1]))
    first = widths.index(width)
    return width, counts[width] / (len(widths) - (first if first <= counts[width] + 3 else 0))


def _separator(lines: list[str], spreadsheet: bool) -> str:
    scores = {}
    for rank, separator in enumerate("\t;|,"):
        rows = _sample(lines, separator)
        width, share = _usual_width(rows)
        if width > 1 and share > (0.5 if spreadsheet else 0.95):
            usual = sum(len(row) == width for row in rows)
            scores[separator] = usual, -rank
    if scores:
        best = max(scores, key=lambda separator: scores[separator])
        rows = _sample(lines, best)
        heading = len(rows[0]) == 1 and best == ","
        decimals = heading and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for r in rows[1:])
        return _ONE_A_LINE if decimals else best
    # np.savetxt's own separator, and lists of the form "cat.jpg 3".
    rows = [row for row in _sample(lines, " ") if not row[0].startswith("#")]
    width, share = _usual_width(rows)
    files = all(row[0].lower().endswith(PICTURE_SUFFIXES) for row in rows[1:])
    numbers = all(map(is_number, chain.from_iterable(rows[1:])))
    return " " if width > 1 and share == 1 and len(rows) > 1 and (files or numbers) else _ONE_A_LINE


def _top(rows: list[Row], width: int, spreadsheet: bool) -> tuple[int, bool, bool]:
    """How many title rows there are, whether a header follows, and whether that is certain."""
    for row in rows[:20]:
        if row[0] == "#" and len(row) == width + 1:
            del row[0]
    titles = 0
    while titles < min(len(rows) - 1, 20) and _is_title(rows[titles], rows[titles + 1], width):
        titles += 1
    for start in dict.fromkeys([titles, 0]):
        header, sure = _is_header(rows[start], rows[start + 1 :], spreadsheet)
        if header or all(row[0].startswith("#") for row in rows[:start]):
            break
    return start, header, sure


def _is_title(row: Row, below: Row, width: int) -> bool:
    if row[0].startswith("#") and (below[0].startswith("#") or len(row) != width):
        return True
    if width == 1:
        return below[0].lower() in _HEADINGS and below != row and not is_number(row[0])
    filled = sum(map(bool, row))
    lone = filled == 1 and bool(row[0])
    return lone or len(row) != width or (filled <= width / 2 and all(below) and bool(row[0]))


def _is_header(row: Row, body: list[Row], spreadsheet: bool) -> tuple[bool, bool]:
    columns = [[r[place] for r in body if place < len(r)] for place in range(len(row))]
    values = [[cell for cell in column if cell.lower() not in MISSING] for column in columns]
    numeric = [bool(cells) and sum(map(is_number, cells)) >= 0.9 * len(cells) for cells in values]
    words = [cell.lower() not in MISSING and not is_number(cell) for cell in row]
    if any(word and number for word, number in zip(words, numeric, strict=True)):
        return True, True
    # What pandas writes for columns without names.
    numbered = [cell for cell in row if cell] == [str(n) for n in range(len(row) - (not row[0]))]
    whole = all(cell.lstrip("-").isdigit() for cells in values for cell in cells)
    if numbered and (not row[0] or (len(row) > 1 and not whole) or len(row) > 3):
        return True, not row[0]
    recurs = any(cell and cell in column for cell, column in zip(row, columns, strict=True))
    pictures = any(cell.lower().endswith(PICTURE_SUFFIXES) for cell in row)
    if recurs or pictures or any(map(is_number, row)):
        return False, True
    if any(cell.lower() in _HEADINGS for cell in row):
        return True, True
    return spreadsheet or len(row) > 1, False


def _names(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    for place in range(width):
        name = header[place].removeprefix("#" * (place == 0)).strip() if place < len(header) else ""
        if header and not name:
            name = "index" if place == 0 else f"column_{place}"
        name = " ".join(name.split()) or (str(place) if width > 1 else "")
        while name in names:
            name = f"{name}_{place}"
        names[name] = None
    return list(names)
