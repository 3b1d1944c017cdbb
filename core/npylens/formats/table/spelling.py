"""The ways in which people write numbers."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from npylens.data.column import Array
from npylens.formats.table.strings import (
    Cells,
    bounds_of,
    bytes_in,
    matching,
    strings_of,
    taken,
    values_of,
)

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"])
_MISSING = "|".join(map(re.escape, sorted(MISSING)))
_SPACES = " '’\u00a0\u202f"
_ANY_NUMBER = rf"[-+−]?(?:[.,]?\d[\d.,{_SPACES}]*(?:e[-+]?\d+)?|inf|infinity)%?"


class Style(NamedTuple):
    whole: bool
    point: str
    """The decimal mark, or for whole numbers the one that their thousands marks imply."""
    grouping: str = ""

    @property
    def pattern(self) -> str:
        digits = (
            rf"(?:[1-9]\d{{0,2}}(?:[{self.grouping}]\d{{3}})+|\d+)" if self.grouping else r"\d+"
        )
        decimal = rf"(?:{digits}(?:[{self.point}]\d*)?|[{self.point}]\d+)(?:e[-+]?\d+)?"
        return rf"[-+−]?(?:{digits if self.whole else decimal + '|inf|infinity|nan'})|{_MISSING}"


STYLES = (
    Style(True, "."),
    Style(False, "."),
    Style(False, ","),
    Style(True, ".", "," + _SPACES),
    Style(True, ",", "."),
    Style(False, ".", "," + _SPACES),
    Style(False, ",", "." + _SPACES),
)
# Patterns that tell something by not matching, besides those of the styles.
_FORMS: dict[Style | str, str] = {style: style.pattern for style in STYLES} | {
    "no number": rf"{_ANY_NUMBER}|{_MISSING}",
    "no list": rf"(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*))*|{_MISSING}",
}
_FEATURES = {
    "missing": _MISSING,
    "leading zero": r"[-+−]?0\d.*",
    "marked": r".*[.,].*",
    "grouped": rf".*\d[.,{_SPACES}]\d.*",
    "spaced": r".* .*",
    "long": r"\D*(?:\d\D*){16,}",
}
TRAITS = {trait: 1 << place for place, trait in enumerate([*_FORMS, *_FEATURES])}
"""What a cell can show of its column. A style stands for not being written in that style."""
_WORD = sum(TRAITS[form] for form in _FORMS)
_NUMBER = re.compile(_ANY_NUMBER, re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def traits_of(cells: Cells) -> Array:
    """Numbers have few shapes, such as 99.9, so the patterns are tried on those."""
    shapes = _shapes(cells).dictionary_encode()
    numbers = np.flatnonzero(matching(shapes.dictionary, rf"{_ANY_NUMBER}|[-+−]nan|{_MISSING}"))
    spelled = taken(shapes.dictionary, numbers)
    traits = np.full(len(shapes.dictionary), _WORD, np.uint16)
    traits[numbers] = sum(
        TRAITS[trait] * (matching(spelled, pattern) == (trait in _FEATURES))
        for trait, pattern in [*_FORMS.items(), *_FEATURES.items()]
    )
    return np.asarray(traits.take(values_of(shapes.indices, "i4")))


def _shapes(cells: Cells) -> Cells:
    """With 9 for each digit, except a zero that comes first."""
    bounds, data = bounds_of(cells), bytes_in(cells)
    digits = data - np.uint8(ord("0")) < 10
    later = np.append(False, digits)
    later[bounds] = False
    changed = digits & (later[:-1] | (data != ord("0")))
    shapes = data + changed * (np.uint8(ord("9")) - data)
    return strings_of(bounds, shapes)


def numbers_in(cells: Cells, style: Style, dtype: str, gaps: bool = False) -> Array:
    """`gaps` says that some cells may have no value."""
    if gaps:
        given = np.flatnonzero(~matching(cells, _MISSING))
        numbers = np.full(len(cells), np.nan)
        numbers[given] = numbers_in(taken(cells, given), style, dtype)
        return numbers
    data = bytes_in(cells).tobytes()
    for old, new in (
        dict.fromkeys(style.grouping + "+", "") | {"−": "-", style.point: "."}
    ).items():
        if old != new and old.encode() in data:
            cells = pc.replace_substring(cells, old, new)
    return values_of(cells.cast(pa.from_numpy_dtype(dtype)), dtype)


def largest_of(cells: Cells) -> int:
    """The magnitude of the largest of some whole numbers, up to 2**63."""
    try:
        return int(values_of(pc.replace_substring_regex(cells, r"\D", "").cast("i8"), "i8").max())
    except pa.ArrowInvalid:
        return 2**63
