"""Decides what the name of each folder means: a split, a set, a class, or nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from npylens.base import file_names as names
from npylens.formats.found import Probe
from npylens.opening.folders.kinship import MOST_SETS, Files, are_sets
from npylens.opening.folders.looks import Looks

Folder = tuple[str, ...]
"""Its steps below the source."""
Tree = Mapping[Folder, Mapping[str, list[Probe]]]
"""The files of each folder, by the mark in their names."""


class Meaning(Enum):
    SPLIT = auto()
    SET = auto()
    CLASS = auto()
    NOTHING = auto()


class Place(NamedTuple):
    """Of the files in one folder."""

    set_name: str
    split: str
    label: str


@dataclass
class _Family:
    """Folders side by side, with those that have the same names beside other parents."""

    depth: int
    parents: set[Folder]
    names: set[str]
    folders: list[Folder] = field(default_factory=list)
    """Those with files, in or below the parents."""
    meaning: Meaning = Meaning.CLASS
    by_size: bool = False
    """They are splits, though their names do not say so."""

    @cached_property
    def splits(self) -> dict[str, str]:
        """The split that each name speaks of, if it does."""
        said = {name: split for name in self.names if (split := names.split_of(name))}
        return _fused_splits(self.names - said.keys()) | said

    def name_in(self, folder: Folder) -> str:
        return folder[self.depth] if len(folder) > self.depth else ""


class Levels:
    def __init__(self, tree: Tree, marks: list[str], looks: Looks, asked: str | None) -> None:
        """`marks` are in order of preference. `asked` is the user's choice of classes or sets."""
        self._tree, self._marks, self._looks = tree, marks, looks
        self._families = list(_families(tree))
        several = [family for family in self._families if len(family.names) > 1]
        for family in self._families:
            family.meaning = self._meaning(family, asked)
        if asked == "classes" and several and not self._has(Meaning.CLASS):
            several[-1].meaning = Meaning.CLASS
        if asked == "sets" and len(marks) < 2 and not self._has(Meaning.SET):
            classes = [family for family in several if family.meaning is Meaning.CLASS]
            for family in classes:
                if family.depth == classes[0].depth:
                    family.meaning = Meaning.SET
        self._settle_lone_folders()
        self._by_parent = {parent: f for f in self._families for parent in f.parents}

    def _has(self, meaning: Meaning) -> bool:
        return any(f.meaning is meaning and len(f.names) > 1 for f in self._families)

    def place_of(self, folder: Folder) -> Place:
        set_steps, class_steps, split = [], [], ""
        for depth, step in enumerate(folder):
            family = self._by_parent[folder[:depth]]
            if family.meaning is Meaning.CLASS:
                class_steps.append(step)
            elif family.meaning is Meaning.SPLIT and family.by_size and not names.split_of(step):
                split = re.sub(r"\W", "_", step)
                set_steps.append(split)
            elif family.meaning is not Meaning.NOTHING:
                set_steps.append(step)
                if not names.split_of(step):
                    split = family.splits.get(step, split)
        name = "_".join(set_steps)
        return Place(name, split or names.split_of(name), "/".join(class_steps))

    def _meaning(self, family: _Family, asked: str | None) -> Meaning:
        split_words = len(family.splits)
        if split_words > len(family.names) / 2:
            return Meaning.SPLIT
        if asked == "classes":
            return Meaning.CLASS
        if _named_as_sets(family.names) or self._have_their_own_marks(family):
            return Meaning.SET
        if len(family.names) <= 2 * MOST_SETS and are_sets(self._candidates(family), self._looks):
            return Meaning.SET
        family.by_size = self._are_splits(family, split_words)
        return Meaning.SPLIT if family.by_size else Meaning.CLASS

    def _have_their_own_marks(self, family: _Family) -> bool:
        """Files that were found to be sets by their endings make sets of their folders too."""
        owned = {(family.name_in(f), mark) for f in family.folders for mark in self._tree[f]}
        return len(family.names) > 1 and len(owned) == len({mark for _, mark in owned})

    def _candidates(self, family: _Family) -> list[Files]:
        """The files below each name, and those of the parents. One mark stands for all."""
        below: dict[str, dict[str, list[Probe]]] = defaultdict(lambda: defaultdict(list))
        for folder in family.folders:
            for mark, probes in self._tree[folder].items():
                below[family.name_in(folder)][mark] += probes
        return [Files(marked[min(marked, key=self._marks.index)]) for marked in below.values()]

    def _are_splits(self, family: _Family, split_words: int) -> bool:
        """Two or three folders with the same subfolders, and one of them far larger in each."""
        if family.depth or not 2 <= len(family.names) <= 3:
            return False
        sizes: dict[str, Counter[Folder]] = {name: Counter() for name in family.names}
        for folder in filter(None, family.folders):
            sizes[folder[0]][folder[1:]] = sum(map(len, self._tree[folder].values()))
        largest, *others = sorted(sizes.values(), key=Counter.total, reverse=True)
        if len(largest) < 2 or () in largest:
            return False
        if split_words:
            return all(other.keys() <= largest.keys() | {()} for other in others)
        same = all(other.keys() == largest.keys() for other in others)
        return same and all(largest[key] >= 2 * other[key] for other in others for key in other)

    def _settle_lone_folders(self) -> None:
        """The `images` in `cat/images` is no class, unlike the only class of a small split."""
        lone = [family for family in self._families if len(family.names) == 1]
        class_depths = {
            f.depth for f in self._families if f.meaning is Meaning.CLASS and len(f.names) > 1
        }
        # Beside the classes of other splits, a name that each set repeats is one of them.
        again = (f for f in lone if len(f.parents) > 1 and f.depth not in class_depths)
        repeated = {name for family in again for name in family.names}
        at_depth: dict[int, set[str]] = defaultdict(set)
        for family in self._families:
            at_depth[family.depth] |= family.names
        telling = {depth for depth, folders in at_depth.items() if _are_all_telling(folders)}
        for family in lone:
            (name,) = family.names
            if family.meaning is Meaning.CLASS:
                idle = name in repeated or any(parent[-1:] == (name,) for parent in family.parents)
            else:
                beside_files = any(len(folder) == family.depth for folder in family.folders)
                idle = not beside_files and family.depth not in telling
            if idle:
                family.meaning = Meaning.NOTHING


def _fused_splits(folders: set[str]) -> dict[str, str]:
    """`trainer` is a word, but `trainannot` beside `valannot` begins with a split."""
    by_rest: dict[str, dict[str, str]] = defaultdict(dict)
    for word in names.SPLIT_WORDS:
        for folder in folders:
            if folder.lower().startswith(word):
                by_rest[folder[len(word) :]][folder] = names.split_of(word)
    repeated = (splits for splits in by_rest.values() if len(set(splits.values())) > 1)
    return {folder: split for splits in repeated for folder, split in splits.items()}


def _named_as_sets(folders: set[str]) -> bool:
    """As `images` and `masks` are, unlike the classes `mask` and `no_mask`."""
    said = [names.telling_words(folder) for folder in folders]
    return all(said) and len(set(said)) == len(said) and max(map(len, folders)) > 1


def _are_all_telling(folders: set[str]) -> bool:
    splits = sum(bool(names.split_of(folder)) for folder in folders)
    return splits > len(folders) / 2 or _named_as_sets(folders)


def _families(tree: Iterable[Folder]) -> Iterator[_Family]:
    folders = list(tree)
    for depth in range(max(map(len, folders))):
        children: dict[Folder, set[str]] = defaultdict(set)
        for folder in folders:
            if len(folder) > depth:
                children[folder[:depth]].add(folder[depth])
        by_name: dict[str, _Family] = {}
        for parent, own in children.items():
            known = {id(by_name[name]): by_name[name] for name in own if name in by_name}
            family, *merged = known.values() or [_Family(depth, set(), set())]
            family.parents |= {parent}.union(*(each.parents for each in merged))
            joining = own.union(*(each.names for each in merged))
            family.names |= joining
            by_name.update(dict.fromkeys(joining, family))
        families = {id(family): family for family in by_name.values()}.values()
        by_parent = {parent: family for family in families for parent in family.parents}
        for folder in folders:
            if len(folder) >= depth and folder[:depth] in by_parent:
                by_parent[folder[:depth]].folders.append(folder)
        yield from families
