"""Opens folders of pictures, with classes from their subfolders."""

import os
from collections import Counter, defaultdict
from contextlib import closing

from npylens.dataset import Note
from npylens.errors import NpylensError
from npylens.files import File
from npylens.formats.picture import Form, Unreadable, decode
from npylens.parallel import Threads
from npylens.progress import Progress
from npylens.sources import names
from npylens.sources.folder_classes import folder_labels, in_class_order
from npylens.sources.found import Found, Group, Opening, Probe
from npylens.sources.picture_files import PictureFiles, Template, template_of
from npylens.sources.picture_sets import common_form, holds_masks
from npylens.wording import counted, listed

_BATCH = 32


def group_pictures(probes: list[Probe]) -> list[Group]:
    """Folders such as train and test, or images and masks, make sets; others are classes."""
    root = names.common_folder([probe.file.path for probe in probes])
    if len(probes) == 1:
        return [Group(names.stem_of(probes[0].file.path), "picture", probes, [""])]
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
        groups.append(Group(name, "picture", pictures, keys, split, classes=classes, ordered=False))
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


def read_pictures(group: Group, opening: Opening) -> list[Found]:
    """Has a row for every file. Those in `group.unusable` are taken out when sets are joined."""
    options, files = opening.options, [probe.file for probe in group.probes]
    folder = names.common_folder([file.path for file in files])
    forms, plain = _survey(files, group, opening.progress)
    counts = Counter(forms.values())
    if not counts:
        details = [f"{files[row].path}: {reason}" for row, reason in group.unusable.items()]
        raise NpylensError(
            f"No picture can be read: {listed(details, 3)}. Download or save them again.",
            details=details,
        )
    # A folder such as face_mask_photos, with classes inside, holds no masks.
    telling = len(group.classes) < 2 or names.is_all_telling(group.name)
    own_name = [group.name] if telling or group.name in options.role else []
    masks = holds_masks([group.given_name, *own_name], options)
    target = common_form(counts, options, masks)
    odd = []
    for row, form in forms.items():
        other_size = not options.resize and form.size != target.size
        if form.depth != target.depth or (other_size and options.skip_bad):
            group.unusable[row] = f"it is {form}, and most are {target}"
        elif other_size:
            odd.append(f"{files[row].path} is {form.height}×{form.width}")
    notes = [_odd_sizes(odd, target, folder)] if odd else []
    if target.channels > 1 and len({form.channels for form in counts}) > 1:
        text = f"The pictures in {folder} differ in their channels; all are read as {target}."
        notes.append(Note(f"{text} For one channel, use --grey.", remedy="grey"))
    plain = plain if plain and plain.form == target else None
    if options.skip_bad:
        _decode_all(files, group, plain, opening.progress)
    largest = max(form.height * form.width * form.pages for form in [target, *counts])
    column = PictureFiles(files, target, not masks, plain, largest)
    size, path = sum(file.size for file in files), folder if len(files) > 1 else files[0].path
    kind = "mask" if masks else "image"
    found = Found(column, "images", path, size, notes=tuple(notes), role=f"{kind}:{target.layout}")
    found.shard_count = len(files)
    return [found, *([] if masks else folder_labels(group, folder))]


def _survey(
    files: list[File], group: Group, progress: Progress
) -> tuple[dict[int, Form], Template | None]:
    """The form of each picture whose header can be read, and the commonest plain template."""
    forms = {}
    template: Template | None = None
    best, most, run = None, 0, 0
    progress.begin(f"Checking the pictures of {group.name}", len(files), "files")
    for row, file in enumerate(files):
        try:
            if not (template and template.fits(file)):
                template, run = template_of(file), 0
            forms[row] = template.form
            run += 1
            if template.size and run > most:
                best, most = template, run
        except Unreadable as reason:
            group.unusable[row] = str(reason)
        if row % _BATCH == _BATCH - 1:
            progress.advance(_BATCH)
    return forms, best


def _decode_all(
    files: list[File], group: Group, plain: Template | None, progress: Progress
) -> None:
    """Finds the pictures that are damaged after a sound header."""

    def failures(first: int, progress: Progress) -> dict[int, str]:
        found = {}
        for row, file in enumerate(files[first : first + _BATCH], first):
            try:
                if row not in group.unusable and not (plain and plain.fits(file)):
                    decode(file.read(0, file.size), None)
            except Unreadable as reason:
                found[row] = str(reason)
            progress.advance(1)
        return found

    progress.begin(f"Decoding the pictures of {group.name}", len(files), "files")
    with closing(Threads().run(failures, range(0, len(files), _BATCH), progress)) as results:
        for _, found in results:
            group.unusable.update(found)


def _odd_sizes(odd: list[str], target: Form, folder: str) -> Note:
    short = [text.removeprefix(folder + os.sep) for text in odd[:3]]
    text = (
        f"The usual size in {folder} is {target.height}×{target.width}, but not for "
        f"{counted(len(odd), 'picture')}: {listed(short + odd[3:], 3)}. Use --resize "
        f"{target.height},{target.width} to give all one size, or --skip-bad to leave those out."
    )
    return Note(text, "damaged", "resize", tuple(odd))
