"""The values of a class column: counted, numbered and named."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import shape_text
from npylens.data.column import Array, Column
from npylens.data.derived import Mapped

Label = bool | int | float | str
MOST_CLASSES = 1_000_000


class TooManyClasses(NpylensError):
    pass


def labels_of(name: str, column: Column) -> Column:
    """One value a row: one-hot rows give their position, and byte strings their text."""
    shape, kind = column.sample_shape, column.dtype.kind
    if kind in "biuf" and len(shape) == 1 and shape[0] > 1:
        return Mapped(column, _hot_position, (), np.dtype(np.int64))
    if kind not in "biufSU" or math.prod(shape) != 1:
        raise NpylensError(
            f"{name} has rows of {shape_text(shape)} {column.dtype}, which are not classes. "
            "Name a column with one value a row, or with one-hot rows."
        )
    if kind == "S":
        return Mapped(column, _decoded, (), np.dtype(f"U{4 * column.dtype.itemsize}"))
    return Mapped(column, np.ravel, (), column.dtype) if shape else column


def _hot_position(rows: Array) -> Array:
    """-1 stands for a row that is not one-hot."""
    one_hot = (np.count_nonzero(rows, axis=1) == 1) & (rows.max(axis=1, initial=0) == 1)
    return np.where(one_hot, rows.argmax(axis=1), -1)


def _decoded(rows: Array) -> Array:
    return np.strings.decode(rows.ravel(), "utf-8", "backslashreplace").astype(str)


def count_classes(name: str, column: Column, progress: Progress) -> dict[Label, int]:
    """Rows per class, in sorted order with NaN last."""
    labels = labels_of(name, column)
    counts: Counter[Label] = Counter()
    progress.begin(f"Counting {name}", len(labels), "rows")
    for rows in chunks(range(len(labels)), labels.chunk_rows):
        values, found = np.unique(labels.read(rows), return_counts=True)
        # Only the same NaN object finds itself in a dict.
        keys = (value if value == value else math.nan for value in values.tolist())
        counts.update(dict(zip(keys, found.tolist(), strict=True)))
        if len(counts) > MOST_CLASSES:
            raise TooManyClasses(
                f"{name} has more than {MOST_CLASSES:,} different values, so it does not hold "
                "classes. Name another column."
            )
        progress.advance(rows.stop - rows.start)
    return dict(sorted(counts.items(), key=lambda item: (item[0] != item[0], item[0])))


def class_codes(name: str, column: Column, progress: Progress) -> tuple[list[Label], Array]:
    """The sorted classes, and each row's position among them."""
    classes = list(count_classes(name, column, progress))
    labels = labels_of(name, column)
    # An array of texts would give each the room of the longest.
    known = np.array(classes, object if labels.dtype.kind == "U" else labels.dtype)
    codes = np.empty(len(labels), np.min_scalar_type(len(classes)))
    for rows in chunks(range(len(labels)), labels.chunk_rows):
        values = labels.read(rows)
        if known.dtype == object:
            distinct, places = np.unique(values, return_inverse=True)
            codes[rows] = np.searchsorted(known, distinct.astype(object))[places]
        else:
            codes[rows] = np.searchsorted(known, values)
        progress.check()
    return classes, codes


def label_text(value: Label, names: Sequence[str] = ()) -> str:
    """A class as it is shown: by its name if it has one, and 3.0 as 3."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and 0 <= value < len(names):
        return names[value]
    return str(value)
