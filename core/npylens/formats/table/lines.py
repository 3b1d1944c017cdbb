"""Turns the bytes of a text table into lines, and its lines into rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import chardet

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.storage.files import File
from npylens.storage.stream import stream_of

ONE_A_LINE = "\x1f"
"""As a separator, it leaves each line whole."""
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# With 1250, 1255 or 1256 on offer, short labels in the far more common 1252 are taken for those.
_WINDOWS = ["cp1251", "cp1252", "cp1253", "cp1254", "cp1258", "cp932", "gb18030", "cp949"]
_SAMPLE_BYTES = 32 << 20

Row = list[str]


class Dialect(NamedTuple):
    separator: str
    quotes: bool = True
    """False if a quotation mark is a character like any other."""


class BadQuotes(NpylensError):
    """A line breaks the rules for quoted cells."""


def encoding_of(file: File) -> str:
    start = file.read(0, _SAMPLE_BYTES)
    found = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_UNICODE + _WINDOWS)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def lines_of(file: File, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(stream_of(file, 1 << 16), encoding, newline=None)
    try:
        while line := text.readline(limits.LINE_CHARACTERS):
            if "\0" in line or len(line) == limits.LINE_CHARACTERS:
                raise _not_text(file, "zero bytes" if "\0" in line else "a line past the limit")
            # Joined files leave a byte-order mark inside, and DOS an end-of-file mark.
            yield line.removeprefix("\ufeff") if line != "\x1a" else ""
    except UnicodeError as error:
        raise _not_text(file, f"bytes that are not {encoding}, as it began") from error


def _not_text(file: File, holds: str) -> NpylensError:
    return NpylensError(
        f"{file.path} has no .npy header, and as a table it holds {holds}. Save it as a UTF-8 CSV, "
        "or if it is a dump of values, give its DTYPE:SHAPE with " + Remedy("raw") + ".",
        "raw",
        [file.path],
    )


def rows_of(lines: Iterable[str], dialect: Dialect, path: str) -> Iterator[tuple[int, Row]]:
    """Each row, with the number of its last line."""
    separator, line = dialect.separator, 0
    if separator == " ":
        lines = (text.replace("\t", " ").strip() for text in lines)
    # Unless it is strict, the parser lets a stray quote swallow the lines below it.
    reader = csv.reader(
        _unpadded(lines, separator) if dialect.quotes else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
    )
    try:
        for row in reader:
            line = reader.line_num
            yield line, list(map(str.strip, row))
    except csv.Error as error:
        raise BadQuotes(
            f"Line {line + 1:,} of {path} cannot be read ({error}). Check its quotes."
        ) from error


def _unpadded(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Without the spaces after a quoted cell, at which the strict parser would stop."""
    cell = re.compile(rf'((?:^|[{separator}]) *"[^"]*") +(?=[{separator}]|$)')
    return (cell.sub(r"\1", line) if '" ' in line and separator != " " else line for line in lines)
