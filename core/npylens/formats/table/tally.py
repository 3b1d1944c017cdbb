"""Decides whether a table's column holds whole numbers, decimals or text, and converts it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from npylens.data.column import Array

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"])
_MISSING = "|".join(map(re.escape, sorted(MISSING, reverse=True)))
_SPACES = " '’\u00a0\u202f"
# A number with a leading zero is an id, and so stays text.
_WHOLE = r"(?:0|[1-9]\d*)"


class _Style(NamedTuple):
    """One way to write numbers."""

    column: re.Pattern[str]
    """Matches all the cells of a block at once."""
    to_python: dict[int, str | None]


def _style(number: str, point: str = ".", grouping: str = "") -> _Style:
    pattern = re.compile(rf"(?:(?:[-+−]?(?:{number})|{_MISSING})\0)*+", re.IGNORECASE | re.ASCII)
    table = {**dict.fromkeys(map(ord, grouping)), ord(point): ".", ord("−"): "-"}
    return _Style(pattern, table)


def _decimal(point: str, grouping: str = "") -> _Style:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+|{_WHOLE})" if grouping else _WHOLE
    number = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?|inf|infinity|nan"
    return _style(number, point, grouping)


_STYLES = {
    "whole": _style(_WHOLE),
    "point": _decimal("."),
    "comma": _decimal(","),
    "grouped whole": _style(
        rf"[1-9]\d{{0,2}}(?:[,{_SPACES}]\d{{3}})+|{_WHOLE}", ".", "," + _SPACES
    ),
    "dotted whole": _style(rf"[1-9]\d{{0,2}}(?:\.\d{{3}})+|{_WHOLE}", ",", "."),
    "grouped point": _decimal(".", "," + _SPACES),
    "grouped comma": _decimal(",", "." + _SPACES),
}
_ANY_NUMBER = re.compile(rf"[-+−]?(?:[.,]?\d[\d.,{_SPACES}]*(?:e[-+]?\d+)?|inf)%?", re.IGNORECASE)
_A_MISSING_CELL = re.compile(rf"\0(?:{_MISSING})(?=\0)", re.IGNORECASE)
_GROUPED = re.compile(rf"\d[.,{_SPACES}]\d")
_LONG_WHOLE = re.compile(r"\0[-+]?(\d{16,})(?=\0)")


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.fullmatch(cell))


class Tally:
    """What the cells of one column have been so far."""

    def __init__(self) -> None:
        self.styles = list(_STYLES)
        self.rows = self.missing = self.width = self.text_bytes = self.largest = 0
        self.marked = ""
        """A cell with a comma or a point in it."""
        self.grouped = ""
        """A cell with any mark between its digits."""
        self.odd: tuple[int, str] | None = None
        """The line and text of a cell that is no number, though most around it are."""

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        text = "\0".join(cells) + "\0"
        self.width = max(self.width, *map(len, cells))
        self.text_bytes += (len(text) if text.isascii() else len(text.encode())) - len(cells)
        if self.styles:
            self._narrow(text, cells, lines)
        self.rows += len(cells)

    def _narrow(self, text: str, cells: Sequence[str], lines: Sequence[int]) -> None:
        before = self.styles
        if not _STYLES["whole"].column.fullmatch(text):
            self.styles = [name for name in before if _STYLES[name].column.fullmatch(text)]
            self.marked = self.marked or next((c for c in cells if "," in c or "." in c), "")
            self.grouped = self.grouped or next(filter(_GROUPED.search, cells), "")
        if not self.styles:
            end = max(m.end() for name in before if (m := _STYLES[name].column.match(text)))
            place = text.count("\0", 0, end)
            numbers = sum(map(is_number, cells))
            if (self.rows or numbers > len(cells) / 2) and not re.match(r"0\d+$", cells[place]):
                self.odd = lines[place], cells[place]
            return
        self.missing += len(_A_MISSING_CELL.findall("\0" + text))
        if self.width > 15:
            longest = (int(digits[:20]) for digits in _LONG_WHOLE.findall("\0" + text))
            self.largest = max(self.largest, *longest, 0)

    @property
    def decimal_mark(self) -> str:
        """The one that this column's numbers prove, if any."""
        comma = {"comma", "grouped comma"}.intersection(self.styles)
        point = {"point", "grouped point"}.intersection(self.styles)
        return "" if bool(comma) == bool(point) else "," if comma else "."

    def decide(self, marks: set[str], separator: str) -> tuple[str, str, str]:
        """The dtype, the style of number ("" for text), and what the user should know.

        `marks` are the decimal marks that the table's columns prove.
        """
        styles, text = self.styles, f"<U{max(self.width, 1)}"
        if self.odd:
            line, cell = self.odd
            return text, "", f"is read as text, because line {line:,} has {cell[:40]!r}."
        if not styles or self.missing == self.rows:
            return text, "", ""
        if self.marked and not self.decimal_mark:
            # 1,234 or 1.234: the other columns may tell which, and else the separator.
            likely = marks or ({"."} if "." in self.marked and separator != ";" else set())
            # Between commas, a quoted "2,5" is as likely a list of two labels.
            if len(likely) != 1 or (separator == "," and likely == {","} and "." in self.marked):
                reason = f"{self.marked} could be a decimal or a number with its thousands marked"
                return text, "", f"is read as text: {reason}. Save it without thousands marks."
            unlikely = ("comma", "dotted") if "." in likely else ("point", "grouped whole")
            styles = [style for style in styles if not any(word in style for word in unlikely)]
        whole = styles[0].endswith("whole")
        if whole and self.largest >= (2**53 if self.missing else 2**63):
            return text, "", ""
        told = []
        if whole and styles[0] != "whole":
            plain = self.grouped.translate(_STYLES[styles[0]].to_python)
            told.append(f"is read with thousands marks: {self.grouped} is {plain}")
        if separator == "," and styles[0].endswith("comma"):
            told.append(f"is read with decimal commas: {self.marked} is one number")
        if self.missing:
            told.append(f"has no value in {self.missing:,} of its rows; those are read as NaN")
        dtype = "<i8" if whole and not self.missing else "<f8"
        return dtype, styles[0], ", and ".join(told) + "." if told else ""


def numbers_in(cells: Sequence[str], style: str, dtype: str) -> Array:
    text = _A_MISSING_CELL.sub("\0nan", "\0" + "\0".join(cells) + "\0")[1:-1]
    plain = text.translate(_STYLES[style].to_python).split("\0")
    return np.fromiter(map(int if dtype == "<i8" else float, plain), dtype, len(cells))
