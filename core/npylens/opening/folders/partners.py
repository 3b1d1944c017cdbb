"""Looks at the sets of all sources together, before they are read: which go with which."""

import os
from collections.abc import Sequence
from dataclasses import replace

from npylens.base import file_names as names
from npylens.base.remedies import Remedy
from npylens.data.folder_names import set_name
from npylens.data.note import Guess, Note
from npylens.formats.found import Group, Opening, are_different_splits
from npylens.opening.folders.kinship import (
    CERTAIN,
    MOST_SETS,
    Files,
    Kin,
    are_photos,
    have_few_values,
    kin_of,
)
from npylens.opening.folders.looks import Looks
from npylens.opening.folders.name_pairs import pair_names
from npylens.opening.folders.strands import candidate_strands
from npylens.opening.folders.texts import with_label_files


def introduce(sources: Sequence[list[Group]], opening: Opening) -> None:
    """Tells the groups what they cannot know alone, and adds the label files to their lists."""
    pictures = _pictures_of(sources)
    if len(pictures) > 1:
        for groups in sources:
            groups[:] = [part for group in groups for part in _parted(group, pictures, opening)]
        pictures = _pictures_of(sources)
    for groups in sources:
        groups[:] = with_label_files(groups, pictures, opening)
    if not pictures:
        return
    looks = Looks(opening)
    for place, (group, files) in enumerate(pictures):
        others = [each for each in pictures if each[0] is not group]
        others = [each for each in others if not are_different_splits(group, each[0])][:MOST_SETS]
        kins = [(other, kin_of(theirs, files, looks)) for other, theirs in others]
        partners = [other for other, kin in kins if kin not in (Kin.NO_NAMES, Kin.UNRELATED)]
        group.related |= any(kin in CERTAIN for _, kin in kins)
        if any(kin is Kin.FORM for other, kin in kins if _were_told_apart(group, other, sources)):
            _offer_classes(group, [kin for _, kin in kins], opening)
        _judge_masks(
            group, _name_in_all_splits(group, pictures), [kin for _, kin in kins], looks, opening
        )
        earlier = [other for other, _ in pictures[:place] if not other.masks]
        if any(other is each for other in partners for each in earlier if each.classes):
            group.classes = ()
    for groups in sources:
        _pair_arrays(groups, pictures, opening)


def _pictures_of(sources: Sequence[list[Group]]) -> list[tuple[Group, Files]]:
    return [(g, Files(g.probes)) for groups in sources for g in groups if g.reader.file_a_row]


def _parted(group: Group, pictures: Sequence[tuple[Group, Files]], opening: Opening) -> list[Group]:
    """`7_liver.png` and `7_kidney.png` look alike. Only `7.png` elsewhere shows them to be sets."""
    fewer = [
        files
        for other, files in pictures
        if 3 * len(files) <= 2 * len(group.probes) and not are_different_splits(group, other)
    ]
    if not group.reader.file_a_row or not fewer or opening.options.folders == "classes":
        return [group]
    strands = candidate_strands(group.probes, in_front=False)
    for probes in strands.values():
        own = Files(probes).names
        if not any((pair_names(own, files.names) >= 0).any() for files in fewer):
            return [group]
    labels = {probe.file.path: key for probe, key in zip(group.probes, group.keys, strict=True)}
    parts = [
        replace(
            group,
            name=mark if mark and group.given_name else f"{group.name}_{mark}".strip("_"),
            probes=probes,
            keys=[labels[probe.file.path] for probe in probes],
            given_name="",
            unusable={},
        )
        for mark, probes in strands.items()
    ]
    return parts or [group]


def _were_told_apart(one: Group, other: Group, sources: Sequence[list[Group]]) -> bool:
    """By their files alone: they are of one source, and neither name says what it holds."""
    unsaid = [set_name(group.name, group.split) for group in (one, other)]
    together = (sum(each is one or each is other for each in groups) == 2 for groups in sources)
    return any(together) and not any(map(names.telling_words, unsaid))


def _offer_classes(group: Group, kins: list[Kin], opening: Opening) -> None:
    if not opening.options.folders and not group.classes and set(kins).isdisjoint(CERTAIN):
        text = (
            "Pictures of the same names differ in size or colour, so they are paired as views of "
            "one sample. If their folders are classes, use "
        )
        opening.notes.append(Note(text + Remedy("folders", "classes") + "."))


def _name_in_all_splits(group: Group, pictures: Sequence[tuple[Group, Files]]) -> str:
    name = set_name(group.column_name, group.split)
    others = (other for other, _ in pictures if are_different_splits(group, other))
    shared = any(set_name(other.column_name, other.split) == name for other in others)
    return name if shared else group.column_name


def _judge_masks(group: Group, name: str, kins: list[Kin], looks: Looks, opening: Opening) -> None:
    paired = any(kin is not Kin.NO_NAMES for kin in kins)
    if _is_named_for_labels(group, paired):
        alone_with_classes = group.classes and not paired and not group.given_name
        few = not alone_with_classes or have_few_values(group.probes, looks)
        # A target may be a clean photo, but a picture's `mask` is one however blurred it is.
        outright = paired and "mask" in group.column_name.lower()
        clean_copy = Kin.SCENE in kins and not have_few_values(group.probes, looks)
        group.masks = outright or (few and not clean_copy and not are_photos(group.probes, looks))
    elif Kin.HAS_MASKS in kins:
        group.masks = True
        if opening.options.role.keys().isdisjoint([group.column_name, name]):
            opening.guesses.append(Guess(f"{name} as masks", Remedy("role", "image", name)))


def _is_named_for_labels(group: Group, paired: bool) -> bool:
    """A folder such as face_mask_photos, with classes inside, holds no masks."""
    own = [group.name] if paired or not group.classes or names.is_all_telling(group.name) else []
    if paired and not group.classes:
        own.append(os.path.basename(os.path.dirname(group.probes[0].file.path)))
    return any(map(names.speaks_of_labels, [group.given_name, *own]))


def _pair_arrays(
    groups: list[Group], pictures: Sequence[tuple[Group, Files]], opening: Opening
) -> None:
    """Stacked arrays that are named for pictures are paired with them by those names."""
    for group in groups:
        if not group.reader.holds_arrays or len(group.probes) < 2:
            continue
        arrays = Files(group.probes)
        for other, files in pictures:
            paired = (pair_names(files.names, arrays.names) >= 0).sum()
            if are_different_splits(group, other) or 2 * paired < max(len(files), len(arrays)):
                continue
            if opening.options.stack:
                group.by_name, other.incidental = True, False
            else:
                text = f"{group.name} as shards, though named for pictures"
                opening.guesses.append(Guess(text, Remedy("stack")))
