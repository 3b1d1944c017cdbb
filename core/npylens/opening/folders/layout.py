"""Sorts the files below a folder into sets, and gives each file its class."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.folder_names import set_name
from npylens.data.note import Guess, Note
from npylens.formats import archive
from npylens.formats.found import Group, Opening, Probe
from npylens.opening.folder_classes import in_class_order
from npylens.opening.folders.levels import Folder, Levels
from npylens.opening.folders.looks import Looks
from npylens.opening.folders.strands import Strands, strands_of
from npylens.opening.walking import is_data_name
from npylens.storage.archive_tree import ArchiveTree

_MOST_SETS = 100


class _File(NamedTuple):
    probe: Probe
    folder: Folder
    mark: str


def group_pictures(probes: list[Probe], opening: Opening) -> list[Group]:
    if len(probes) == 1:
        return [Group(names.stem_of(probes[0].file.path), probes[0].reader, probes, [""])]
    layout = Layout(probes, opening)
    layout.announce(opening)
    return layout.groups


class Layout:
    def __init__(self, probes: list[Probe], opening: Opening, by_stem: bool = False) -> None:
        """`by_stem`: a file's own name counts as its last folder, as with one array a class."""
        self._root = root = names.common_folder([probe.file.path for probe in probes])
        skip = len(os.path.join(root, ""))
        probes = sorted(probes, key=lambda p: (names.natural_key(p.file.path[skip:]), p.file.path))
        folders = _folders_of(probes, skip, by_stem)
        if not opening.options.folders and _are_parts(probes, folders):
            steps = zip(*{folder[1:] for folder in folders}, strict=False)
            shared = len(list(takewhile(lambda step: len(set(step)) == 1, steps)))
            folders = [folder[1 + shared :] for folder in folders]
            text = "numbered archives as parts of one folder"
            opening.guesses.append(Guess(text, Remedy("folders", "classes")))
        options, looks = opening.options, Looks(opening)
        strands: Strands = {}
        if options.folders != "classes":
            by_force = options.folders == "sets" and len(set(folders)) == 1
            strands = strands_of(probes, looks, options, by_force)
        marks = {probe.file.path: mark for mark, files in strands.items() for probe in files}
        files = [
            _File(probe, folder, marks.get(probe.file.path, ""))
            for probe, folder in zip(probes, folders, strict=True)
        ]
        tree: dict[Folder, dict[str, list[Probe]]] = defaultdict(lambda: defaultdict(list))
        for probe, folder, mark in files:
            tree[folder][mark].append(probe)
        levels = Levels(tree, list(strands) or [""], looks, options.folders)
        self._places = {folder: levels.place_of(folder) for folder in tree}
        self.groups = self._grouped(files, list(strands))
        # The same numbers in every split, even if one lacks a class.
        self.classes = in_class_order({place.label for place in self._places.values()} - {""})
        if len(self.classes) < 2 or (options.folders != "classes" and _only_gather(self.groups)):
            self.classes = []
        for group in self.groups:
            group.classes = self.classes

    def _grouped(self, files: list[_File], marks: list[str]) -> list[Group]:
        members: dict[tuple[str, str], list[_File]] = defaultdict(list)
        for file in files:
            members[self._places[file.folder].set_name, file.mark].append(file)
        if len(members) > _MOST_SETS:
            raise NpylensError(
                f"{self._root} would make {len(members):,} columns of files, and the limit is "
                f"{_MOST_SETS}. Open some of its folders, or use " + Remedy("folders", "classes")
            )
        first_seen = list(dict.fromkeys(of_set for of_set, _ in members))
        order = sorted(members, key=lambda k: (first_seen.index(k[0]), [*marks, ""].index(k[1])))
        marks_of = Counter(of_set for of_set, _ in members)
        suffixes, own_name = _suffixes(marks), os.path.basename(self._root) or "image"
        groups = []
        for of_set, mark in order:
            own = members[of_set, mark]
            suffix = suffixes.get(mark, "") if marks_of[of_set] > 1 else ""
            name = "_".join(filter(None, [of_set, suffix])) if len(members) > 1 else ""
            place = self._places[own[0].folder]
            probes = [file.probe for file in own]
            keys = [self._places[file.folder].label for file in own]
            group = Group(name or own_name, probes[0].reader, probes, keys, ordered=False)
            group.split = place.split or names.split_of(group.name if name else own_name)
            group.related = marks_of[of_set] > 1
            groups.append(group)
        return _training_first(groups)

    def announce(self, opening: Opening) -> None:
        """Says how the folders were read."""
        splits = Counter(group.split for group in self.groups)
        has_sets = max(splits.values()) > 1
        if len(self._places) > 1 or has_sets:
            opening.used.add("folders")
        if self.classes:
            text = f"{len(self.classes):,} classes from folders"
            opening.guesses.append(Guess(text, None if has_sets else Remedy("folders", "sets")))
            opening.notes += self._empty_folders(opening.archives)
            opening.notes += self._untrained_classes()
        if any(split and not names.split_of(split) for split in splits):
            text = "splits from folders that hold the same subfolders"
            opening.guesses.append(Guess(text, Remedy("folders", "classes")))
        if has_sets:
            split = splits.most_common(1)[0][0]
            sets = [set_name(group.name, split) for group in self.groups if group.split == split]
            text = f"{listed(sets, 4)} as sets"
            opening.guesses.append(Guess(text, Remedy("folders", "classes")))

    def _untrained_classes(self) -> list[Note]:
        """Most often a folder that one split spells otherwise."""
        by_split: dict[str, set[object]] = {}
        for group in self.groups:
            if group.split and any(group.keys):
                by_split.setdefault(group.split, set()).update(group.keys)
        if len(by_split) < 2:
            return []
        training = names.training_split(by_split)
        if not (others := [name for name in self.classes if name not in by_split[training]]):
            return []
        text = (
            f"The split {training} of {self._root} has no class {listed(others)}, though another "
            "split has. Folders that are spelled differently count as different classes."
        )
        return [Note(text, details=tuple(others))]

    def _empty_folders(self, tree: ArchiveTree) -> list[Note]:
        """Other programs count such a folder, and then give later classes other numbers."""
        holders = {folder[:-1] for folder, place in self._places.items() if place.label}
        taken = {folder[:depth] for folder in self._places for depth in range(len(folder) + 1)}
        empty = [
            name
            for parent in sorted(holders)[:_MOST_SETS]
            for name in _subfolders(tree, os.path.join(self._root, *parent))
            if (*parent, name) not in taken
            and name not in self.classes
            and _is_empty(tree, os.path.join(self._root, *parent, name))
        ]
        if not (empty := in_class_order(set(empty))):
            return []
        text = (
            f"No file lies in {listed(empty)} of {self._root}, so that is not counted as a class. "
            "To keep a number for it, list all classes with " + Remedy("classes") + "."
        )
        return [Note(text, details=tuple(empty))]


def _folders_of(probes: list[Probe], skip: int, by_stem: bool) -> list[Folder]:
    texts = [probe.file.path[skip:].rpartition(os.sep)[0] for probe in probes]
    steps = {text: tuple(text.split(os.sep)) if text else () for text in set(texts)}
    if not by_stem:
        return [steps[text] for text in texts]
    stems = [names.stem_of(probe.file.path) for probe in probes]
    return [(*steps[text], stem) for text, stem in zip(texts, stems, strict=True)]


def _are_parts(probes: list[Probe], folders: list[Folder]) -> bool:
    """Whether the top folders are archives that a large download was cut into."""
    tops = {folder[0] if folder else "" for folder in folders}
    if len({names.NUMBER.sub("0", top) for top in tops}) > 1 or not archive.NAME.search(min(tops)):
        return False
    # Unpacked in one place, parts share their folders and overwrite no file.
    below = Counter(folder[1:] for folder in set(folders))
    files = {(folder[1:], probe.file.name) for folder, probe in zip(folders, probes, strict=True)}
    return len(below) > 1 and max(below.values()) > 1 and len(files) == len(probes)


def _suffixes(marks: Sequence[str]) -> dict[str, str]:
    """What each mark adds to the name of its set. Pictures with one mask each need none."""
    if len(marks) == 2 and "mask" in marks[1].lower() and "mask" not in marks[0].lower():
        return {marks[1]: "mask"}
    return {mark: mark for mark in marks}


def _only_gather(groups: list[Group]) -> bool:
    """Whether the folders within or around paired sets are samples or places, and no classes."""
    by_split: dict[str, set[object]] = defaultdict(set)
    for group in groups:
        by_split[group.split].update(filter(None, group.keys))
    if len(by_split) == len(groups):
        return False
    # As in `case7/scan.png` and `case7/mask.png`, however many masks there are.
    one_each = {group.split for group in groups if len(set(group.keys)) == len(group.keys)}
    if one_each == by_split.keys():
        return True
    # As with the towns of street scenes, each of which lies in one split.
    having = [keys for keys in by_split.values() if keys]
    in_sets = min(Counter(group.split for group in groups).values()) > 1
    return in_sets and len(having) > 1 and sum(map(len, having)) == len(set().union(*having))


def _training_first(groups: list[Group]) -> list[Group]:
    """Among splits whose names say nothing, the first is trained on."""
    if all(not group.split or names.split_of(group.split) for group in groups):
        return groups
    sizes = Counter(group.split for group in groups for _ in group.probes)
    return sorted(groups, key=lambda group: -sizes[group.split])


def _subfolders(tree: ArchiveTree, folder: str) -> list[str]:
    with suppress(NpylensError):
        names_below = (name for name, is_folder in tree.children(folder) if is_folder)
        return list(filter(is_data_name, names_below))
    return []


def _is_empty(tree: ArchiveTree, folder: str) -> bool:
    with suppress(NpylensError):
        return not any(is_data_name(name) for name, _ in tree.children(folder))
    return False
