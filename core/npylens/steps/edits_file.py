"""Edits as a CSV: `row,column,value`, after `split` if there are splits."""

import csv
import io
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.steps.spelling import number_in
from npylens.storage.files import File

_HEADINGS = "split", "row", "column", "value"
_MOST_LINES_ABOVE = 100
# A spreadsheet runs a cell that starts with one of the first four.
_GUARDED = "=", "+", "-", "@", "'"


def edits_csv(table: EditTable) -> bytes:
    """With a byte-order mark, without which Excel takes UTF-8 for something else."""
    out = io.StringIO()
    writer = csv.writer(out)
    first = 0 if any(place.split for place in table) else 1
    writer.writerow(_HEADINGS[first:])
    for place in sorted(table):
        patch, split, column = table[place], _guarded(place.split), _guarded(place.column)
        texts = {code: _guarded(text) for code, text in patch.used_texts.items()}
        for row, code in zip(patch.rows.tolist(), patch.codes.tolist(), strict=True):
            writer.writerow((split, row, column, texts[code])[first:])
    return out.getvalue().encode("utf-8-sig", "backslashreplace")


def _guarded(text: str) -> str:
    """An apostrophe keeps a cell text, and keeps its spaces."""
    risky = text.lstrip().startswith(_GUARDED) or text != text.strip()
    return "'" + text if risky and number_in(text) is None else text


def _unguarded(cell: str) -> str:
    text = cell[1:]
    return text if cell.startswith("'") and _guarded(text) == cell else cell.strip()


@lru_cache(maxsize=1)
def read_edits(file: File) -> EditTable:
    """Splits, columns and values are as the file spells them."""
    places: dict[Place, dict[int, str]] = {}
    for count, (line, split, row, column, value) in enumerate(_records(file), 1):
        number = number_in(row)
        if not isinstance(number, int) or not 0 <= number < limits.ROWS or row.isalpha():
            raise _wrong(file, line, f"{row!r} is not a row number. Write it like 1200")
        if value and not column:
            way_out = "Name the column, or clear the value to leave the row out"
            raise _wrong(file, line, f"the value {value!r} has no column. {way_out}")
        texts = places.setdefault(Place(split, column), {})
        if texts.setdefault(number, value) != value:
            both = f"{texts[number]!r} and {value!r}"
            raise _wrong(file, line, f"row {number} of {column} is set to {both}. Keep one")
        if count > limits.EDITS:
            raise _wrong(file, line, f"there are over {limits.EDITS:,} edits. Use a filter instead")
    return EditTable({place: Patch.of(texts) for place, texts in places.items()})


def _records(file: File) -> Iterator[tuple[int, str, str, str, str]]:
    """A line's number, and its cells in the order of the headings."""
    from npylens.formats.table.decoding import NotText, encoding_of, texts_of

    try:
        texts = texts_of(file, encoding_of(file), 1 << 20)
        lines = chain.from_iterable(map(io.StringIO, texts))
        above, separator, headings = _header(file, lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            line = above + reader.line_num
            if any(map(str.strip, cells[len(headings) :])):
                raise _wrong(file, line, "it has more cells than headings. Quote the value")
            named = dict(zip(headings, cells, strict=False))
            split, row, column, value = (_unguarded(named.get(name, "")) for name in _HEADINGS)
            # Joined files repeat their headings.
            if (row or column or value) and row.casefold() != "row":
                yield line, split, row, column, value
    except NotText:
        raise NpylensError(
            f"{file.path} is not text, so it holds no edits. Save it as a CSV in UTF-8."
        ) from None
    except csv.Error as error:
        raise _wrong(file, above + reader.line_num, f"{error}. Check its quotes") from None


def _header(file: File, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Takes the lines up to the headings. Gives their count, the separator and the headings."""
    for count, line in enumerate(islice(lines, _MOST_LINES_ABOVE), 1):
        for separator in ",;\t|":
            cells = [cell.strip().strip('"').casefold() for cell in line.split(separator)]
            if all(cells.count(heading) == 1 for heading in _HEADINGS[1:]):
                return count, separator, cells
    raise NpylensError(
        f"{file.path} lacks the headings of an edits file. Start it with the line "
        "row,column,value, or split,row,column,value if the dataset has splits."
    )


def _wrong(file: File, line: int, cause: str) -> NpylensError:
    return NpylensError(f"Line {line:,} of {file.path} cannot be read as an edit: {cause}.")
