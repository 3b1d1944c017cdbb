"""Reads the small text file that each picture has of its own: a class, boxes or a caption."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from npylens.base import limits
from npylens.base.errors import BadValue, NpylensError
from npylens.base.file_names import common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Rows, Varying, objects, row_numbers
from npylens.data.entry import Medium
from npylens.data.folder_names import set_name
from npylens.data.note import Guess
from npylens.formats.found import Found, Group, Opening
from npylens.storage.files import File

_MEDIUM = Medium("text files", file_a_row=True)
# A leading zero makes an id, and more digits than these would not stay exact.
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,14})")
_DECIMAL = re.compile(r"[-+]?((\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_MOST_BYTES = limits.LINE_CHARACTERS
_LONGEST_CLASS_NAME = 50


class _Unreadable(Exception):
    """Its text is the reason."""


def _text_of(file: File, encoding: str) -> str:
    if file.size > _MOST_BYTES:
        raise _Unreadable(f"it is larger than the limit of {_MOST_BYTES:,} bytes")
    try:
        return file.read(0, file.size).decode(encoding).strip()
    except UnicodeError:
        raise _Unreadable(f"it is not in the encoding {encoding.removesuffix('-sig')}") from None


def _cells_of(text: str) -> list[list[str]]:
    separator = next((mark for mark in ";," if mark in text), None)
    # Spreadsheets add quotes, empty cells at the right, and empty rows.
    lines = filter(None, (line.strip().rstrip(separator) for line in text.splitlines()))
    return [[cell.strip().strip('"') for cell in line.split(separator)] for line in lines]


def _is_number(cell: str) -> bool:
    return cell.isascii() and bool(_WHOLE.fullmatch(cell) or _DECIMAL.fullmatch(cell))


@dataclass
class _Survey:
    """Whether every file is a grid of numbers, below the same headings if any."""

    numeric: bool = True
    whole: bool = True
    longest: int = 1
    headings: set[tuple[str, ...]] = field(default_factory=set)
    shapes: dict[int, tuple[int, int]] = field(default_factory=dict)

    def add(self, row: int, text: str) -> None:
        self.longest = max(self.longest, len(text))
        if not self.numeric or not (lines := _cells_of(text)):
            return
        titled = not any(map(_is_number, lines[0]))
        self.headings.add(tuple(lines.pop(0)) if titled else ())
        cells = [cell for line in lines for cell in line]
        even = len(set(map(len, lines))) <= 1
        self.numeric = even and len(self.headings) == 1 and all(map(_is_number, cells))
        self.whole = self.whole and all(map(_WHOLE.fullmatch, cells))
        if lines:
            self.shapes[row] = len(lines), len(lines[0])


class LabelFiles(Column):
    """Text, or else numbers after `skipped` lines."""

    def __init__(
        self, files: Sequence[File], encoding: str, dtype: str, shapes: Array, skipped: int = 0
    ) -> None:
        self.files, self.encoding, self.skipped, self._shapes = files, encoding, skipped, shapes
        self.shape, self.dtype = (len(files), *shapes[0].tolist()), np.dtype(dtype)
        if (shapes != shapes[0]).any():
            self.varying = Varying.of(shapes, self.dtype)
            self.shape, self.dtype = (len(files),), np.dtype(object)

    def read(self, rows: Rows) -> Array:
        values = [self._row(row) for row in row_numbers(rows).tolist()]
        if self.varying:
            return objects(values)
        return np.array(values, self.dtype).reshape(len(values), *self.sample_shape)

    def _row(self, row: int) -> Array | str:
        file = self.files[row]
        try:
            text = _text_of(file, self.encoding)
            if self.dtype.kind == "U":
                return text
            numbers = np.array(_cells_of(text)[self.skipped :], np.float64)
            return numbers.astype(self.value_dtype).reshape(self._shapes[row])
        except (_Unreadable, ValueError) as error:
            raise BadValue(
                f"{file.path} cannot be read. Mend it, or use " + Remedy("skip_bad") + ".",
                "skip_bad",
                [file.path],
            ) from error

    def locate(self, row: int) -> tuple[str, int]:
        return self.files[row].path, 0


def read_values(group: Group, opening: Opening) -> list[Found]:
    """For files of one line each, whose rows need no axis for the lines."""
    return _read(group, opening, one_line=True)


def read_lines(group: Group, opening: Opening) -> list[Found]:
    return _read(group, opening, one_line=False)


def _read(group: Group, opening: Opening, one_line: bool) -> list[Found]:
    files = [probe.file for probe in group.probes]
    folder = common_folder([file.path for file in files])
    encoding = opening.options.encoding or "utf-8-sig"
    survey = _surveyed(group, encoding, opening)
    name = set_name(group.column_name, group.split) if group.split else group.column_name
    headings: tuple[str, ...] = ()
    if survey.numeric and survey.shapes:
        (headings,) = survey.headings
        shapes = _row_shapes(survey, group, one_line)
        dtype = "int64" if survey.whole else "float64"
        column = LabelFiles(files, encoding, dtype, shapes, skipped=len(survey.headings - {()}))
    elif survey.longest > limits.TEXT_CHARACTERS:
        raise NpylensError(
            f"A text file in {folder} has {survey.longest:,} characters, and the limit is "
            f"{limits.TEXT_CHARACTERS:,}. Open the pictures alone, with a pattern such as *.jpg."
        )
    else:
        column = LabelFiles(files, encoding, f"U{survey.longest}", np.empty((len(files), 0), int))
    kind = "text" if column.dtype.kind == "U" else "numbers"
    opening.guesses.append(Guess(f"{name} as {kind} from a file for each picture"))
    found = Found(column, _MEDIUM, folder, sum(file.size for file in files))
    if kind == "text" and survey.longest > _LONGEST_CLASS_NAME:
        found.role = "text"
    found.shard_count = len(files)
    if column.row_shape[-1:] == (len(headings),):
        found.headings = headings
    return [found]


def _surveyed(group: Group, encoding: str, opening: Opening) -> _Survey:
    opening.used.add("encoding")
    survey = _Survey()
    opening.progress.begin(f"Reading {group.name}", len(group.probes), "files")
    for row, probe in enumerate(group.probes):
        try:
            survey.add(row, _text_of(probe.file, encoding))
        except _Unreadable as reason:
            group.unusable[row] = str(reason)
        except LookupError:
            raise NpylensError(
                f"There is no encoding {encoding}. Give " + Remedy("encoding") + " one like cp1250."
            ) from None
        opening.progress.advance(1)
    if len(group.unusable) == len(group.probes):
        details = [f"{group.probes[row].file.path}: {why}" for row, why in group.unusable.items()]
        raise NpylensError(
            f"No label file can be read: {listed(details, 2)}. Name their encoding with "
            + Remedy("encoding")
            + ".",
            details=details,
        )
    return survey


def _row_shapes(survey: _Survey, group: Group, one_line: bool) -> Array:
    """An empty file has no boxes. Where the others hold a single value, it lacks that."""
    rows = range(len(group.probes))
    width = next(iter(survey.shapes.values()))[1]
    if set(survey.shapes.values()) == {(1, 1)} and one_line:
        for row in rows:
            if row not in survey.shapes:
                group.unusable.setdefault(row, "it is empty")
        return np.empty((len(rows), 0), int)
    shapes = np.array([survey.shapes.get(row, (0, width)) for row in rows])
    return shapes[:, 1:] if one_line and (shapes[:, 0] == 1).all() else shapes
