"""Splits cells that hold several numbers, and tells which cells look like lists."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from npylens.data.column import Array
from npylens.formats.table.label_lists import label_separator, labels_in
from npylens.formats.table.strings import Cells, bounds_of, bytes_in, strings_of, taken, values_of

_AS_SPACES = bytes.maketrans(b",;|()[]{}", b" " * 9)
_NUMBER = re.compile(r"[-+]?[\d.]*\d(e[-+]?\d+)?", re.IGNORECASE)


def items_of(cells: Cells) -> tuple[Cells, Array]:
    """What lies between spaces, commas and brackets, and which cell each is from."""
    spaced = strings_of(bounds_of(cells), bytes_in(cells).tobytes().translate(_AS_SPACES))
    lists = pc.ascii_split_whitespace(spaced)
    items = lists.flatten()
    filled = np.flatnonzero(np.diff(bounds_of(items)))
    return taken(items, filled), values_of(pc.list_parent_indices(lists), "i8")[filled]


def kind_of_lists(cells: Sequence[str]) -> str:
    """The value of `cells` that suits these text cells, if they look like lists."""
    rows = [cell[:2000].encode().translate(_AS_SPACES).decode().split() for cell in cells]
    items = [item for row in rows for item in row[:100]]
    longest = max(map(len, rows), default=0)
    if longest > 1 and all(map(_NUMBER.fullmatch, items)):
        tags = all(map(str.isdecimal, items)) and all(len(set(row)) == len(row) for row in rows)
        return "labels" if tags and len(set(map(len, rows))) > 1 else "numbers"
    separator = label_separator(cells)
    lists = [labels_in(cell, separator) for cell in set(cells) if cell]
    uses = Counter(label for labels in lists for label in labels)
    # Unlike the words of sentences, labels are few, and most turn up in other company.
    recurring = sum(times > 1 for times in uses.values())
    varied = len(set(map(len, lists))) > 1 or separator == "|"
    return "labels" if varied and len(uses) <= min(3 * recurring, 2 * len(lists)) else ""
