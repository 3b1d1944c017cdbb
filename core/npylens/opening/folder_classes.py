"""Numbers the classes that folders of pictures are named for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import InMemory
from npylens.data.entry import Medium
from npylens.formats.found import Found, Group
from npylens.formats.open_options import OpenOptions

_FOLDER_NAMES = Medium("folder names", from_names=True)


def in_class_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: ((0, int(name)) if name.isdecimal() else (1, 0), name))


def folder_labels(group: Group, folder: str) -> list[Found]:
    loose = [row for row, key in enumerate(group.keys) if not key]
    if len(group.classes) < 2 or len(loose) > len(group.keys) / 2:
        return []
    group.unusable.update(dict.fromkeys(loose, "it lies outside the class folders"))
    numbers: dict[object, int] = {name: number for number, name in enumerate(group.classes)}
    column = InMemory(np.array([numbers.get(key, -1) for key in group.keys], np.int64))
    found = Found(column, _FOLDER_NAMES, folder, 0, "label", role="class")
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
    return replace(found, column=InMemory(numbers[found.column[:]]), class_names=tuple(names))
