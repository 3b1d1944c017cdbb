"""Values as text: exact for cells, brief for captions."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.app.display.blocks import read_block, read_flat
from npylens.base.progress import Progress
from npylens.base.wording import shape_text
from npylens.data.classes import label_text, labels_of
from npylens.data.column import Array, Indices
from npylens.data.entry import Entry
from npylens.data.varying import shaped_like

ARROW = " → "
"""Between a row's label and what a model took it for."""
_LONGEST_TEXT = 20_000
_NUMBER = re.compile(r"[-−+]?\.?\d+([.,]\d+)*(e[-+]?\d+)?")


def exact(value: Any) -> str:
    """Numbers read back as the same number. Very long values end in an ellipsis."""
    if isinstance(value, np.void) and value.dtype.names:
        text = ", ".join(f"{name}: {exact(value[name])}" for name in value.dtype.names)
    elif isinstance(value, np.ndarray | list | tuple):
        text = _items(value)
    elif isinstance(value, bytes | np.void):
        raw = value if isinstance(value, bytes) else value.tobytes()
        text = raw[: 4 * _LONGEST_TEXT + 4].decode("utf-8", "backslashreplace")
    else:
        text = str(value)
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def brief(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # Rounding stops at the decimal point: 20,191 is not to be read as 20,190.
        size = abs(float(value))
        whole = len(f"{size:.0f}") if size < 1e9 else 0
        return f"{float(value):.{max(4, whole)}g}"
    return " ".join(exact(value)[:300].split())


def shortened(text: str, fits: Callable[[str], bool]) -> str:
    """With an ellipsis where it does not fit. A number is shown whole or not at all."""
    if fits(text):
        return text
    before, arrow, after = text.partition(ARROW)
    sides = [before, after.partition(" · ")[0]] if arrow else [text]

    def tried(letters: int) -> str:
        parts = [_cut(side, letters) for side in sides]
        return (ARROW if letters > max(map(len, sides)) else ARROW.strip()).join(parts)

    lengths = range(max(map(len, sides)) + 2)
    return tried(max(0, bisect_left(lengths, True, key=lambda n: not fits(tried(n))) - 1))


def _cut(text: str, letters: int) -> str:
    # An ellipsis is as wide as two letters.
    if len(text) <= (letters + 2 if letters else 0):
        return text
    split = (found for found in _NUMBER.finditer(text) if found.start() < letters < found.end())
    return text[: next((found.start() for found in split), letters)].rstrip(" ·,") + "…"


def figure(value: float | None) -> str:
    """A statistic, with digits enough to use it."""
    if value is None:
        return "–"
    return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


def class_texts(name: str, entry: Entry, rows: Indices, progress: Progress) -> list[str]:
    one_hot = math.prod(entry.column.sample_shape) > 1
    values = read_block(labels_of(name, entry.column), rows, [], progress)
    return [
        "not one-hot" if one_hot and value < 0 else label_text(value, entry.class_names)
        for value in _plain(values)
    ]


def captions(name: str, entry: Entry, rows: Indices, progress: Progress) -> list[str]:
    """A few words for each row."""
    if entry.role.kind == "class":
        return [brief(text) for text in class_texts(name, entry, rows, progress)]
    if entry.column.varying:
        alone = ((replace(entry, column=shaped_like(entry.column, row)), row) for row in rows)
        return [captions(name, own, np.array([row]), progress)[0] for own, row in alone]
    count = math.prod(entry.column.sample_shape)
    if not count:
        return [shape_text(entry.column.sample_shape)] * len(rows)
    shown = min(count, 3 if entry.column.dtype.kind in "biufc" else 24)
    values = read_flat(entry.column, rows, range(shown), progress)
    more = ", …" if count > shown else ""
    return [", ".join(map(brief, row)) + more for row in values]


def _plain(values: Array) -> list[Any]:
    """Python values, where float32's 0.1 stays 0.1."""
    return [float(str(x)) for x in values] if values.dtype.kind == "f" else list(values.tolist())


def _items(values: Any) -> str:
    if isinstance(values, np.ndarray) and not values.ndim:
        return exact(values[()])
    texts, length = [], 0
    for item in values:
        texts.append(exact(item))
        length += len(texts[-1]) + 2
        if length > _LONGEST_TEXT:
            break
    return f"[{', '.join(texts)}]"
