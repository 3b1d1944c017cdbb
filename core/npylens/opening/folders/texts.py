"""Finds the `.txt` or `.csv` files of which each picture has its own."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.base.wording import counted, listed
from npylens.data.note import Note
from npylens.formats.found import Group, Opening, Probe
from npylens.formats.picture import LABEL_LINES, LABEL_VALUES
from npylens.opening.folders.kinship import Files
from npylens.opening.folders.name_pairs import pair_names
from npylens.opening.folders.strands import candidate_strands

_LINE_BYTES = 1 << 16
# Fewer text files than this, beside far more pictures, are lists and notes.
_MANY = 10


def may_be_label_files(paths: Sequence[str], probes: Sequence[Probe]) -> list[str]:
    """Of files that are no data by themselves. `probes` are the data beside them."""
    texts = [path for path in paths if names.is_table_name(path)]
    pictures = sum(probe.reader.file_a_row for probe in probes)
    tables = sum(probe.reader.tabular for probe in probes)
    count = len(texts) + (tables if tables > 2 else 0)
    if count < max(2, min(pictures / 4, _MANY)):
        return []
    return texts if pictures or tables == len(probes) else []


def with_label_files(
    groups: list[Group], pictures: Sequence[tuple[Group, Files]], opening: Opening
) -> list[Group]:
    """The groups of one source, with its label files sorted by the pictures that they are of."""
    texts = [group for group in groups if group.reader.tabular or group.reader is LABEL_LINES]
    probes = [probe for group in texts for probe in group.probes]
    made: list[Group] = []
    spare: set[str] = set()
    for name, files in _kinds_of_text(probes, pictures) if pictures else ():
        if found := list(_beside_pictures(name, files, pictures, texts)):
            made += found
            # A list of classes or a table of ids may lie among them.
            spare.update(p.file.path for p in files.probes if names.NUMBER.search(p.file.name))
    taken = {probe.file.path for group in made for probe in group.probes}
    kept, others = [], []
    for group in groups:
        paths = [probe.file.path for probe in group.probes] if group in texts else []
        if group.reader is LABEL_LINES or not (taken | spare).isdisjoint(paths):
            others += [path for path in paths if path not in taken]
        else:
            kept.append(group)
    _note_others(sorted(others), bool(kept or made), opening)
    return kept + made


def _note_others(paths: list[str], has_data: bool, opening: Opening) -> None:
    if not paths:
        return
    folder, shown = names.common_folder(paths), listed(list(map(os.path.basename, paths)), 5)
    if not has_data:
        raise NpylensError(
            f"{folder} holds no arrays, tables, pictures or TFRecords, only {shown}. Open one of "
            "them by its name, or open them together with the pictures that they are named for.",
            details=paths,
        )
    text = f"{counted(len(paths), 'text file')} in {folder} left out, as named for no picture"
    opening.notes.append(Note(f"{text}: {shown}.", details=tuple(paths)))


def _kinds_of_text(
    probes: list[Probe], pictures: Sequence[tuple[Group, Files]]
) -> Iterator[tuple[str, Files]]:
    """Such as `boxes/7.txt`, `captions/7.txt` and `7_pose.csv`, each with a name for its column."""
    known = set().union(*(files.names.all_steps for _, files in pictures))
    kinds: dict[tuple[tuple[str, ...], str], list[Probe]] = defaultdict(list)
    for probe in probes:
        *steps, name = probe.file.path.split(os.sep)
        own = tuple(step for step in steps if step not in known and not names.split_of(step))
        kinds[own, os.path.splitext(name)[1].lower().lstrip(".")].append(probe)
    for (own, extension), members in kinds.items():
        strands = candidate_strands(members, in_front=False)
        if any(map(str.isdecimal, strands)) or not all(len(s) > 1 for s in strands.values()):
            strands = {}
        for mark, files in (strands or {"": members}).items():
            yield "_".join(filter(None, [*own[-1:], mark])) or extension, Files(files)


def _beside_pictures(
    name: str, texts: Files, pictures: Sequence[tuple[Group, Files]], tables: list[Group]
) -> Iterator[Group]:
    free = np.ones(len(texts), bool)
    by_split: dict[str, list[Probe]] = {}
    matches = [(group, _places(group, files, texts)) for group, files in pictures]
    for group, places in sorted(matches, key=lambda match: -len(match[1])):
        if len(places) and free[places].all():
            free[places] = False
            by_split.setdefault(group.split, []).extend(texts.probes[place] for place in places)
    taken = [probe for probes in by_split.values() for probe in probes]
    shards = {frozenset(table.probes): table for table in tables if table.reader.tabular}
    numbered = frozenset(taken) in shards
    as_table = all(
        probe.reader.tabular and (numbered or not probe.file.name.lower().endswith(".txt"))
        for probe in taken
    )
    as_table = as_table and _have_one_row(taken, titled=True)
    reader = LABEL_VALUES if not as_table and _have_one_row(taken, titled=False) else LABEL_LINES
    for split, probes in by_split.items():
        own = f"{split}_{name}" if split else name
        group = Group(own, probes[0].reader if as_table else reader, probes, split=split)
        if as_table:
            # As numbered shards, they have a name already.
            group.name = shards.get(frozenset(probes), group).name
            group.prefixed = len(by_split) > 1
        group.by_name, group.ordered = True, False
        yield group


def _places(group: Group, pictures: Files, texts: Files) -> list[int]:
    """Of the texts that are named for these pictures, in the pictures' order."""
    places = pair_names(pictures.names, texts.names)
    tables = all(probe.reader.tabular for probe in texts.probes)
    if not (places >= 0).any() and not tables and len(texts) == len(pictures):
        places = pair_names(pictures.names, texts.names, loosely=True)
    found: list[int] = places[places >= 0].tolist()
    # The shards of one table are numbered too, but are far fewer.
    if not found or (tables and 2 * len(found) < len(pictures)):
        return []
    path = texts.probes[found[0]].file.path
    shared = names.common_folder([path, pictures.probes[0].file.path])
    split = names.split_of(os.path.dirname(path).removeprefix(shared))
    return [] if split and group.split and split != group.split else found


def _have_one_row(probes: Sequence[Probe], titled: bool) -> bool:
    """Or none, unless `titled`, which allows for the same headings in each."""
    firsts = set()
    for probe in probes:
        lines = probe.file.read(0, _LINE_BYTES).strip().splitlines()
        firsts.add(lines[0] if len(lines) == 2 else b"")
        allowed = (1, 2) if titled else (0, 1)
        if len(lines) not in allowed or len(firsts) > 1 or probe.file.size > _LINE_BYTES:
            return False
    return True
