"""Parts files that share their folders into sets, as with `7.png` and `7_mask.png`."""

import os
from collections import defaultdict
from collections.abc import Sequence

from npylens.base import file_names as names
from npylens.formats.found import Probe
from npylens.formats.open_options import OpenOptions
from npylens.opening.folders.kinship import Files, Kin, are_sets
from npylens.opening.folders.looks import Looks
from npylens.opening.folders.name_marks import marks_among
from npylens.opening.folders.name_pairs import pair_names

Strands = dict[str, list[Probe]]
"""The files of each mark. The mark of the plain pictures comes first."""

_OF_KIND = (Kin.NO_NAMES, Kin.HAS_MASKS, Kin.IS_MASK, Kin.DEPTH)


def candidate_strands(probes: Sequence[Probe], in_front: bool) -> Strands:
    """Empty unless the names fall into a few kinds."""
    marks = marks_among([probe.file.path for probe in probes], in_front)
    if not marks:
        return {}
    strands: Strands = defaultdict(list)
    spellings: dict[str, str] = {}
    for probe in probes:
        mark = marks.of(probe.file.path)
        strands[spellings.setdefault(mark.casefold(), mark)].append(probe)
    order = sorted(strands, key=lambda mark: (names.speaks_of_labels(mark), mark.casefold()))
    return {mark: strands[mark] for mark in order} if len(order) > 1 else {}


def strands_of(
    probes: Sequence[Probe], looks: Looks, options: OpenOptions, by_force: bool = False
) -> Strands:
    """Empty if the files are all of one set. `by_force`, it is enough that their names pair."""
    strands = _strands_among(probes, looks, options, by_force)
    marks = {probe.file.path: mark for mark, files in strands.items() for probe in files}
    splits = _by_split(probes)
    # A split may mark its files in a way of its own: `7.jpg` and `7.png`, but `8_depth.png`.
    for files in splits if len(splits) > 1 else ():
        if len({marks.get(probe.file.path) for probe in files}) > 1:
            continue
        if own := _strands_among(files, looks, options, by_force):
            moved = {probe.file.path for probe in files}
            for mark in dict.fromkeys([*strands, *own]):
                staying = [p for p in strands.get(mark, ()) if p.file.path not in moved]
                strands[mark] = staying + own.get(mark, [])
    return {mark: files for mark, files in strands.items() if files}


def _by_split(probes: Sequence[Probe]) -> list[list[Probe]]:
    by_folder: dict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        by_folder[probe.file.path.rpartition(os.sep)[0]].append(probe)
    root = names.common_folder([files[0].file.path for files in by_folder.values()])
    splits: dict[str, list[Probe]] = defaultdict(list)
    for folder, files in by_folder.items():
        splits[names.split_of(folder.removeprefix(root))] += files
    return [files for split, files in splits.items() if split]


def _strands_among(
    probes: Sequence[Probe], looks: Looks, options: OpenOptions, by_force: bool
) -> Strands:
    sides = [False, True]
    if by_force:
        # `cat.7` and `dog.7` make two sets, rather than one for each number.
        sides.sort(key=lambda in_front: len(candidate_strands(probes, in_front)))
    for in_front in sides:
        strands = candidate_strands(probes, in_front)
        sets = [Files(files) for files in strands.values()]
        if not sets or len({names.split_of(mark) for mark in strands}) > 1:
            continue
        if by_force or _named_as_sets(list(strands)):
            lead, *others = (each.names for each in sets)
            pairings = (
                pair_names(lead, each, loosely) for each in others for loosely in (False, True)
            )
            if any((places >= 0).any() for places in pairings):
                return strands
        if len(sets[0]) > 1 and are_sets(sets, looks, _signs(strands, options), in_front):
            return strands
    return {}


def _named_as_sets(marks: list[str]) -> bool:
    """`img` and `mask` are, but `face` and `mask` may be classes."""
    said = [names.telling_words(mark) for mark in marks if mark]
    labels = any(map(names.speaks_of_labels, marks))
    return labels and all(said) and len(set(said)) == len(said)


def _signs(strands: Strands, options: OpenOptions) -> Sequence[Kin]:
    """Frames, altered copies in class folders, and files that a table names are all rows."""
    if options.id or any(mark.isdecimal() for mark in strands):
        return _OF_KIND
    first = next(iter(strands.values()))
    folders = {probe.file.path.removesuffix(probe.file.name) for probe in first}
    unsplit = {folder for folder in folders if not names.split_of(_last_step(folder))}
    in_classes = 1 < len(unsplit) < len(first)
    return (*_OF_KIND, Kin.FORM) if in_classes else tuple(Kin)


def _last_step(folder: str) -> str:
    return folder[:-1].rpartition(folder[-1])[2]
