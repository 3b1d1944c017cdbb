"""Array files in class folders, or one for each class."""

import os
from collections import Counter

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.data.note import Guess
from npylens.formats.found import Group, Opening, Probe
from npylens.opening.folders.layout import Layout

_SAMPLED = 8


def with_array_classes(groups: list[Group], opening: Opening) -> list[Group]:
    """`groups` are what the names alone make of the files. They stay unless there are classes.

    Unless each file is a row or classes were asked for, folders are as likely to be columns.
    """
    options = opening.options
    readers = Counter(g.reader for g in groups for _ in g.probes if _holds_samples(g))
    if not readers:
        return groups
    reader = readers.most_common(1)[0][0]
    arrays = [group for group in groups if group.reader is reader]
    probes = [probe for group in arrays for probe in group.probes]
    folders = {probe.file.path.rpartition(os.sep)[0] for probe in probes}
    by_stem = _has_no_class_folders(folders)
    if options.folders == "sets" and len(arrays) > 1:
        opening.used.add("folders")
    elif options.folders == "classes" or (
        options.stack and not by_stem and len(probes) > len(folders)
    ):
        layout = Layout(probes, opening, by_stem and options.folders == "classes")
        if len(probes) > 1 and (layout.classes or options.folders):
            layout.announce(opening)
            for group in layout.groups:
                group.by_name = options.stack
            return layout.groups + [group for group in groups if group.reader is not reader]
    elif _may_be_classes(arrays, probes, folders, by_stem):
        what = "files" if by_stem else "folders"
        reading = "columns" if len(arrays) > 1 else "one array"
        opening.guesses.append(Guess(f"{what} as {reading}", Remedy("folders", "classes")))
        if not by_stem and len(probes) > len(folders):
            opening.guesses.append(Guess("files as shards", Remedy("stack")))
    elif not options.stack and any(map(_may_be_sequences, arrays)):
        opening.guesses.append(Guess("files of many lengths as shards", Remedy("stack")))
    return groups


def _may_be_sequences(group: Group) -> bool:
    """Shards are mostly of one length, unlike recordings that have a file each."""
    shape_of = group.reader.shape_of
    if not shape_of or len(group.probes) < _SAMPLED:
        return False
    try:
        lengths = {shape_of(probe)[:1] for probe in group.probes[:_SAMPLED]}
    except NpylensError:
        return False
    return len(lengths) > _SAMPLED / 2


def _holds_samples(group: Group) -> bool:
    return group.reader.holds_arrays and not group.reader.reads_groups


def _has_no_class_folders(folders: set[str]) -> bool:
    return len(folders) == 1 or all(names.split_of(os.path.basename(path)) for path in folders)


def _may_be_classes(
    arrays: list[Group], probes: list[Probe], folders: set[str], by_stem: bool
) -> bool:
    """They are named by plain words, and their rows are of one shape."""
    # Numbered shards, of which there may be many thousands, are told by the first.
    if by_stem and names.NUMBER.search(names.stem_of(probes[0].file.path)):
        return False
    words = {names.stem_of(p.file.path) for p in probes} if by_stem else folders
    words = set(map(os.path.basename, words))
    shape_of = probes[0].reader.shape_of
    if not shape_of or len(words) < 2:
        return False
    if any(names.telling_words(word) or names.NUMBER.search(word) for word in words):
        return False
    try:
        shapes = {shape_of(group.probes[0])[1:] for group in arrays}
    except NpylensError:
        return False
    return len(shapes) == 1 and shapes != {()}
