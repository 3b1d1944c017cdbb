"""Decides whether a table's column holds whole numbers, decimals or text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from npylens.base import limits
from npylens.data.column import Array
from npylens.formats.table.spelling import STYLES, TRAITS, Style, largest_of, traits_of
from npylens.formats.table.strings import Cells, bounds_of, taken, values_of


class Example(NamedTuple):
    line: int
    text: str


class Reading(NamedTuple):
    dtype: str
    style: Style | None = None
    """None for text."""
    gaps: bool = False
    remark: str = ""
    """What the user should know, as it follows the column's name."""
    offer: str = ""
    """The value of `cells` that reads it otherwise."""


@dataclass
class Tally:
    """What the cells of one column have been so far."""

    first: dict[Style | str, Example] = field(default_factory=dict)
    """The first cell with each trait."""
    cells: int = 0
    missing: int = 0
    words: int = 0
    width: int = 0
    text_bytes: int = 0
    largest: int = 0

    @property
    def styles(self) -> list[Style]:
        return [style for style in STYLES if style not in self.first]

    @property
    def odd(self) -> Example:
        """The cell that left no style."""
        return max(self.first[style] for style in STYLES)

    def decimal_mark(self, named: bool) -> str:
        """The one that its numbers prove, if any. `named`: the user says that they are numbers."""
        marks = {style.point for style in self.styles}
        ids = "leading zero" in self.first and not named
        return marks.pop() if len(marks) == 1 and not ids else ""

    def text(self, remark: str = "", offer: str = "") -> Reading:
        return Reading(f"<U{max(self.width, 1)}", remark=remark, offer=offer)

    def decide(self, likely: str, separator: str, named: bool) -> Reading:
        """`likely` is the decimal mark to take for 1,234 or 1.234, if there is one."""
        styles, first, told, offer = self.styles, self.first, [], ""
        if not named and self.missing == self.cells:
            return self.text()
        if not named and (zero := first.get("leading zero")):
            # Whole numbers with leading zeros are ids, which surprises nobody.
            if not styles or styles[0].whole:
                return self.text()
            return self.text(_because_of(zero), "number")
        if not styles:
            mostly_numbers = 2 * self.words < self.cells - self.missing
            return self.text(_because_of(self.odd) if mostly_numbers else "")
        if "marked" in first and not self.decimal_mark(named):
            if not likely:
                reason = "could be a decimal or a number with its thousands marked."
                return self.text(f"is read as text: {first['marked'].text} {reason}", "number")
            styles = [style for style in styles if style.point == likely]
            if named and not styles[0].whole:
                told.append(f"is read as decimals: {first['marked'].text} has no thousands")
        style = styles[0]
        exact = style.whole and self.largest < (2**53 if self.missing else 2**63)
        if style.whole and not named and "spaced" in first:
            reason = "could be a list, or one number with its thousands marked."
            return self.text(f"is read as text: {first['spaced'].text} {reason}", "number")
        if style.whole and not exact:
            if not named:
                return self.text()
            told.append("has whole numbers that are too long to stay exact; those are rounded")
        if style.whole and style.grouping:
            grouped = first["grouped"].text
            plain = "".join(letter for letter in grouped if letter not in style.grouping)
            told.append(f"is read with thousands marks: {grouped} is {plain}")
        elif style.point == "," and not named and separator != ";":
            offer = "" if "no list" in first else "labels"
            if offer or separator == ",":
                told.append(f"is read with decimal commas: {first['marked'].text} is one number")
        if self.missing:
            told.append(f"has no value in {self.missing:,} of its rows; those are read as NaN")
        dtype, remark = "<i8" if exact and not self.missing else "<f8", ", and ".join(told)
        return Reading(dtype, style, bool(self.missing), remark and remark + ".", offer)


def _because_of(cell: Example) -> str:
    return f"is read as text, because line {cell.line:,} has {cell.text[:40]!r}."


def likely_marks(tallies: Sequence[Tally], kinds: Sequence[str], separator: str) -> list[str]:
    """For each column, the decimal mark that the other columns suggest, or else the separator."""
    proofs = [
        (mark, kind == "number" or "no list" in tally.first)
        for tally, kind in zip(tallies, kinds, strict=True)
        if kind in ("", "number") and (mark := tally.decimal_mark(bool(kind)))
    ]
    marks = {mark for mark, _ in proofs}
    # 2,5 is as likely a list of two labels, so it does not turn 1.234 into a thousand.
    sure = separator == ";" or (separator != "," and any(no_list for _, no_list in proofs))
    likely = []
    for tally, kind in zip(tallies, kinds, strict=True):
        dotted = "." in tally.first.get("marked", Example(0, "")).text
        if len(marks) == 1 and (sure or marks == {"."} or not dotted):
            likely.append(min(marks))
        elif kind or (dotted and not marks and separator != ";"):
            likely.append("," if separator == ";" else ".")
        else:
            likely.append("")
    return likely


def count(tallies: Sequence[Tally], cells: Cells, lines: Array) -> None:
    """Adds cells that lie column after column. `lines` has the line of each row."""
    if not len(cells):
        return
    shape = len(tallies), len(lines)
    traits = traits_of(cells).reshape(shape)
    lengths = values_of(pc.utf8_length(cells), "i4").reshape(shape)
    sizes = np.diff(bounds_of(cells)[:: len(lines)])
    sums = sizes, lengths.max(axis=1), np.bitwise_or.reduce(traits, axis=1)
    for place, (size, width, seen) in enumerate(np.column_stack(sums).tolist()):
        tally, start = tallies[place], place * len(lines)
        tally.cells += len(lines)
        tally.text_bytes += size
        tally.width = max(tally.width, width)
        if width > limits.TEXT_CHARACTERS:
            tally.first.setdefault("too long", Example(int(lines[lengths[place].argmax()]), ""))
        for trait, bit in TRAITS.items() if seen else ():
            if seen & bit and trait not in tally.first:
                row = int(np.argmax(traits[place] & bit))
                tally.first[trait] = Example(int(lines[row]), cells[start + row].as_py()[:60])
        if seen & TRAITS["missing"]:
            tally.missing += int(np.count_nonzero(traits[place] & TRAITS["missing"]))
        if seen & TRAITS["no number"]:
            tally.words += int(np.count_nonzero(traits[place] & TRAITS["no number"]))
        if seen & TRAITS["long"] and any(style.whole for style in tally.styles):
            long = taken(cells, start + np.flatnonzero(traits[place] & TRAITS["long"]))
            tally.largest = max(tally.largest, largest_of(long))
