"""What a file of many arrays holds besides rows: single values, and the names of classes."""

import re
from collections.abc import Sequence

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import speaks_of_labels, split_of
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Array
from npylens.data.note import Guess, Note
from npylens.formats.found import Found, Opening
from npylens.formats.members import CLASS_LIST, names_in

_MOST_NAMES = 200_000
# From each end of the labels, since they are often sorted.
_SAMPLE_VALUES = 1 << 15
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LIST_WORDS = frozenset(["name", "list", "map", "text", "id", "of", "set"])
_CLASS_WORDS = frozenset(["clas", "classe", "categorie", "category", "label", "target", "y"])


def set_aside(arrays: list[Found], stack: bool) -> list[Found]:
    """Marks those of one file's arrays that are not rows. With `stack`, a single value is a row."""
    numbers = [found for found in arrays if not found.refusal and not _is_text(found)]
    lengths = {len(found.column) for found in numbers}
    has_rows = max(lengths, default=0) > 1
    for found in arrays:
        if found.refusal or not has_rows:
            continue
        single = found.scalar or (_is_text(found) and len(found.column) == 1)
        listing = _is_class_list(found) and len(found.column) not in lengths
        if listing or (single and not stack):
            found.beside_rows = True
    return arrays


def _is_text(found: Found) -> bool:
    return found.column.dtype.kind in "SU"


def _is_class_list(found: Found) -> bool:
    column, name = found.column, found.address.rpartition("/")[2]
    short = column.row_values == 1 and len(column) <= _MOST_NAMES
    return _is_text(found) and short and bool(CLASS_LIST.search(name))


def same_in_all(shards: Sequence[Found]) -> Found:
    """One of the shards' copies. Labels would get wrong names from a list that differs."""
    first = shards[0]
    for shard in shards[1:] if _is_class_list(first) else ():
        if not np.array_equal(shard.column[:], first.column[:]):
            raise NpylensError(
                f"{first.path} and {shard.path} list different classes in {first.address}, so "
                "their labels do not mean the same. Open them apart as NAME=PATH."
            )
    return first


def without_extras(arrays: list[Found], opening: Opening) -> list[Found]:
    rows = [found for found in arrays if not found.beside_rows]
    if not rows:
        return arrays
    named = any(found.class_names for found in rows)
    extras = [f for f in arrays if f.beside_rows and not (named and _is_class_list(f))]
    if names := tuple(found.address for found in extras):
        path = extras[0].path
        text = f"Not rows, and left out of {path}: {listed(names)}. To open one, write "
        opening.notes.append(Note(f"{text}{path}::{names[0]}", details=names))
    return rows


def with_class_names(arrays: list[Found], opening: Opening) -> list[Found]:
    for listing in arrays:
        if not (listing.beside_rows and _is_class_list(listing)):
            continue
        # Names of a fixed width may be padded with spaces.
        names = tuple(name.rstrip() for name in names_in(listing.column[:]))
        for found in _labels_for(listing, arrays):
            _name_classes(found, listing, names, opening)
    return arrays


def _labels_for(listing: Found, arrays: list[Found]) -> list[Found]:
    """The array that it is an attribute of, or those in its group whose names fit best."""
    parent, _, name = listing.address.rpartition("/")
    able = [found for found in arrays if _can_be_labels(found, len(listing.column))]
    if any(found.address == parent for found in arrays):
        if own := [found for found in able if found.address == parent]:
            return own
        parent = parent.rpartition("/")[0]
    # A group of lists, such as meta, has no labels of its own.
    able = [found for found in able if found.address.startswith(f"{parent}/")] or (
        [] if split_of(parent) else able
    )
    able = [found for found in able if split_of(name) in ("", split_of(found.address))]
    wanted = _words(name) - _LIST_WORDS
    own_words = wanted - _CLASS_WORDS
    if fitting := [found for found in able if own_words and own_words <= _words(found.address)]:
        able = fitting
    elif not wanted & _CLASS_WORDS:
        return []  # Such as feature_names.
    named = [f for f in able if speaks_of_labels(f.address) or _words(f.address) & _CLASS_WORDS]
    able = named or [found for found in able if found.column.row_values == 1]
    one_a_split = len({split_of(found.address) for found in able}) == len(able)
    return able if one_a_split else []


def _words(name: str) -> set[str]:
    words = {word.lower().removesuffix("s") for word in _WORD.findall(name)}
    return {word for word in words if not split_of(word)}


def _can_be_labels(found: Found, classes: int) -> bool:
    column = found.column
    if found.refusal or found.beside_rows or found.class_names or not len(column):
        return False
    return column.dtype.kind in "biuf" and column.sample_shape in ((), (1,), (classes,))


def _name_classes(found: Found, listing: Found, names: tuple[str, ...], opening: Opening) -> None:
    values = _sample(found)
    if not len(values) or (values != np.round(values)).any():
        return
    first = 0
    if found.column.row_values == 1:
        first = 1 if found.matrix and 0 not in values else 0
        if values.max() >= first + len(names):
            text = (
                f"{found.address} in {found.path} goes up to {values.max():g}, which does not fit "
                f"the {counted(len(names), 'name')} in {listing.address}. To name its classes, use "
            )
            found.notes += (Note(text + Remedy("classes") + "."),)
            return
    elif not np.isin(values, (0, 1)).all():
        return
    found.class_names = ("0",) * first + names
    found.role = "class" if found.column.row_values == 1 else ""
    counting = ", counted from 1" if first else ""
    opening.guesses.append(Guess(f"class names from {listing.address}{counting}"))


def _sample(found: Found) -> Array:
    column = found.column
    rows = max(1, _SAMPLE_VALUES // column.row_values)
    ends = [column[:]] if len(column) <= 2 * rows else [column[:rows], column[-rows:]]
    values = np.concatenate(ends).astype(np.float64).ravel()
    return values[np.isfinite(values)]
