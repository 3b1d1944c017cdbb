"""Numbers the classes that folders of pictures or arrays are named for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, InMemory, Rows, row_numbers
from npylens.data.derived import Mapped
from npylens.data.entry import Medium
from npylens.formats.found import Found, Group
from npylens.formats.open_options import OpenOptions

_FOLDER_NAMES = Medium("folder names", from_names=True)


class _Runs(Column):
    """Each value for the rows up to its end."""

    def __init__(self, values: Array, ends: Array) -> None:
        self.values, self.ends = values, ends
        self.shape, self.dtype = (int(ends[-1]),), values.dtype

    def read(self, rows: Rows) -> Array:
        return self.values[np.searchsorted(self.ends, row_numbers(rows), "right")]


def in_class_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: ((0, int(name)) if name.isdecimal() else (1, 0), name))


def folder_labels(group: Group, arrays: list[Found]) -> list[Found]:
    """Where a file holds several rows, each of them gets its class."""
    samples = next((f for f in arrays if not f.refusal and not f.beside_rows), arrays[0])
    loose = [row for row, key in enumerate(group.keys) if not key]
    if len(group.classes) < 2 or len(loose) > len(group.keys) / 2:
        return []
    if loose and not group.has_a_file_a_row:
        raise NpylensError(
            f"{group.probes[loose[0]].file.path} lies outside the class folders. Move it into one."
        )
    group.unusable.update(dict.fromkeys(loose, "it lies outside the class folders"))
    numbers: dict[object, int] = {name: number for number, name in enumerate(group.classes)}
    labels = np.array([numbers.get(key, -1) for key in group.keys], np.int64)
    column: Column = InMemory(labels)
    if not group.has_a_file_a_row:
        column = _Runs(labels, np.cumsum(samples.shard_rows or [len(samples.column)]))
    found = Found(column, _FOLDER_NAMES, samples.path, 0, "label", role="class")
    found.class_names = tuple(group.classes)
    return [found]


def numbered_alike(arrays: list[Found], options: OpenOptions) -> list[Found]:
    """A class has one number in every set that is opened, and the one that --classes gives it."""
    sets = [set(found.class_names) for found in arrays if found.medium.from_names]

    def numbered(found: Found) -> Found:
        own = set(found.class_names)
        if found.name not in options.classes:
            related = own.union(*(names for names in sets if names & own))
            return _renumbered(found, in_class_order(related))
        given = list(options.classes[found.name])
        if own <= set(given):
            return _renumbered(found, given)
        moved = any(
            new in own and new != old for old, new in zip(found.class_names, given, strict=False)
        )
        if moved or len(given) != len(own):
            raise NpylensError(
                Remedy("classes")
                + f" gives {listed(given)}, but the class folders of {found.path} are "
                f"{listed(found.class_names)}. List every folder, in the order to number them, or "
                "give one new name for each."
            )
        return found

    return [numbered(found) if found.medium.from_names else found for found in arrays]


def _renumbered(found: Found, names: Sequence[str]) -> Found:
    places = {name: place for place, name in enumerate(names)}
    # The last entry is for -1, a picture outside the class folders.
    numbers = np.array([*(places[name] for name in found.class_names), -1], np.int64)
    column: Column = Mapped(found.column, numbers.take, (), numbers.dtype)
    if found.group and found.group.has_a_file_a_row:
        column = InMemory(column[:])
    return replace(found, column=column, class_names=tuple(names))
