"""Decides which folders of pictures are classes, and which are sets of their own."""

import os
from collections import defaultdict

from npylens.base import file_names as names
from npylens.formats.found import Group, Probe
from npylens.opening.folder_classes import in_class_order


def group_pictures(probes: list[Probe]) -> list[Group]:
    """Folders such as train and test, or images and masks, make sets; others are classes."""
    root = names.common_folder([probe.file.path for probe in probes])
    if len(probes) == 1:
        return [Group(names.stem_of(probes[0].file.path), probes[0].reader, probes, [""])]
    skip = len(os.path.join(root, ""))
    probes = sorted(probes, key=lambda p: (names.natural_key(p.file.path[skip:]), p.file.path))
    folders = [probe.file.path[skip:].rpartition(os.sep)[0] for probe in probes]
    steps = {folder: folder.split(os.sep) if folder else [] for folder in dict.fromkeys(folders)}
    telling = [
        _name_sets({path[depth] for path in steps.values() if depth < len(path)})
        for depth in range(max(map(len, steps.values())))
    ]
    meaning = {
        folder: (
            "_".join(step for step, tells in zip(path, telling, strict=False) if tells),
            "/".join(step for step, tells in zip(path, telling, strict=False) if not tells),
        )
        for folder, path in steps.items()
    }
    masks = _masks_among(probes)
    sets: dict[str, list[tuple[Probe, str]]] = defaultdict(list)
    for probe, folder in zip(probes, folders, strict=True):
        name, label = meaning[folder]
        if probe.file.path in masks:
            name = f"{name}_mask".lstrip("_")
        sets[name].append((probe, label))
    # The same numbers in every split, even if one lacks a class.
    classes = in_class_order({label for _, label in meaning.values()} - {""})
    groups = []
    for name, members in sets.items():
        name = name if name and len(sets) > 1 else os.path.basename(root) or "image"
        keys = [label for _, label in members]
        pictures = [probe for probe, _ in members]
        split = names.split_of(name)
        groups.append(
            Group(name, pictures[0].reader, pictures, keys, split, classes=classes, ordered=False)
        )
    return groups


def _name_sets(folders: set[str]) -> bool:
    """Whether folders side by side are different sets, unlike the classes `mask` and `no_mask`."""
    said = [names.telling_words(folder) for folder in folders]
    if sum(bool(names.SPLIT_WORDS.intersection(words)) for words in said) > len(said) / 2:
        return True
    return all(said) and len(set(said)) == len(said) and max(map(len, folders)) > 1


def _masks_among(probes: list[Probe]) -> set[str]:
    """The paths such as `7_mask.png`, if nearly every picture has one beside it."""
    paths = [probe.file.path for probe in probes]
    marked = {path for path in paths if "mask" in path[path.rfind(os.sep) :].lower()}
    if len(marked) < 0.4 * len(paths):
        return set()

    def sample(path: str) -> tuple[str, str]:
        return os.path.dirname(path), names.sample_name(names.stem_of(path))

    plain = {sample(path) for path in paths if path not in marked}
    return marked if sum(sample(path) in plain for path in marked) > len(marked) / 2 else set()
