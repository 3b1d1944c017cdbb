"""Opens a set of picture files as one column."""

import os
from collections import Counter
from collections.abc import Iterator

import numpy as np

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.found import Found, Group, Opening
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.form import Form
from npylens.formats.picture.picture_files import PictureFiles, encoded_files
from npylens.formats.picture.sets import common_form, holds_masks, skips_odd_sizes, varying_sizes
from npylens.formats.picture.survey import damaged, greys_differ, survey
from npylens.storage.files import File

_FILES = Medium("images", file_a_row=True, resizes=True)


def read_pictures(group: Group, opening: Opening) -> list[Found]:
    """Has a row for every file. Those in `group.unusable` are taken out when sets are joined."""
    options, files = opening.options, [probe.file for probe in group.probes]
    folder = names.common_folder([file.path for file in files])
    stored, plain = survey(group, opening.progress)
    if not stored:
        details = [f"{files[row].path}: {reason}" for row, reason in group.unusable.items()]
        raise NpylensError(
            f"No picture can be read: {listed(details, 3)}. Download or save them again.",
            details=details,
        )
    forms = {row: form.turned() for row, form in stored.items()} if options.upright else stored
    counts = Counter(forms.values())
    masks = _holds_masks(group, options)
    target = common_form(counts, options, masks)
    notes = list(_rotation_notes(forms, files, folder))
    if masks and options.grey and not target.palette and any(f.channels > 2 for f in counts):
        target = _grey_masks(target, group, opening)
    odd = _odd_sizes(forms, counts, target, group, options)
    if odd:
        notes.append(_size_note(odd, files, target, folder))
    notes += _channel_notes(forms, counts, files, target, folder)
    as_stored = target._replace(upright=False, resize_mode="stretch")
    plain = plain if plain and plain.form == as_stored else None
    if options.skip_bad:
        group.unusable.update(damaged(group, plain, target if masks else None, opening.progress))
    largest = max(form.height * form.width * form.pages for form in [target, *counts])
    sizes = [odd.get(row, target).size for row in range(len(files))] if odd else []
    varying = varying_sizes(target, np.array(sizes)) if odd else None
    column = PictureFiles(files, target, not masks, plain, largest, varying)
    kept = {f for f in counts if f.can_stand_for(target.with_size(f.size) if odd else target)}
    column.encoded = encoded_files(files, [forms.get(row) in kept for row in range(len(files))])
    size, path = sum(file.size for file in files), folder if len(files) > 1 else files[0].path
    role = f"{'mask' if masks else 'image'}:{target.layout}"
    found = Found(column, _FILES, path, size, notes=tuple(notes), role=role)
    found.shard_count = len(files)
    return [found]


def _holds_masks(group: Group, options: OpenOptions) -> bool:
    name = group.column_name
    return holds_masks([name], options) if name in options.role else group.masks


def _grey_masks(target: Form, group: Group, opening: Opening) -> Form:
    """Masks become grey only if that keeps their classes apart."""
    if target.dtype != "uint8":
        return target
    if greys_differ(group, opening.progress):
        return target._replace(greys_differ=True)
    name = group.column_name
    opening.notes.append(
        Note(
            Remedy("grey") + f" would merge classes of the colour-coded mask {name}, so that "
            "keeps its colours. To make class numbers of them, use " + Remedy("encode", name) + ".",
            remedy="encode",
        )
    )
    return target._replace(channels=3)


def _odd_sizes(
    forms: dict[int, Form], counts: Counter[Form], target: Form, group: Group, options: OpenOptions
) -> dict[int, Form]:
    """The rows that keep another size than `target`. Marks those that cannot be used."""
    skipping = skips_odd_sizes(counts, options)
    other_size = {form for form in counts if not options.resize and form.size != target.size}
    unusable = {f for f in counts if f.depth != target.depth or (skipping and f in other_size)}
    odd = {}
    for row, form in forms.items() if other_size or unusable else ():
        if form in unusable:
            group.unusable[row] = f"it is {form}, and most are {target}"
        elif form in other_size:
            odd[row] = form
    return odd


def _size_note(odd: dict[int, Form], files: list[File], usual: Form, folder: str) -> Note:
    """A few pictures of another size may be a mistake, so they are named."""
    if 2 * len(odd) > len(files):
        text = f"The pictures in {folder} differ in size. To give all one size, use "
        return Note(text + Remedy("resize") + ".")
    details = [f"{files[row].path} is {form.height}×{form.width}" for row, form in odd.items()]
    text = (
        f"The usual size in {folder} is {usual.height}×{usual.width}, but not for "
        f"{counted(len(odd), 'picture')}: {_within(folder, details)}. Use "
        + Remedy("resize", usual.size)
        + " to give all one size, or "
        + Remedy("skip_bad")
        + " to leave those out."
    )
    return Note(text, details=tuple(details))


def _rotation_notes(forms: dict[int, Form], files: list[File], folder: str) -> Iterator[Note]:
    if paths := [files[row].path for row, form in forms.items() if form.turn != 1]:
        yield Note(
            f"EXIF asks to turn or mirror {counted(len(paths), 'picture')} in {folder}: "
            f"{_within(folder, paths)}. They are read as they are stored. To see them as a photo "
            "viewer does, use " + Remedy("upright") + ".",
            details=tuple(paths),
        )


def _channel_notes(
    forms: dict[int, Form], counts: Counter[Form], files: list[File], target: Form, folder: str
) -> Iterator[Note]:
    if target.channels > 1 and len({form.channels for form in counts}) > 1:
        one_size = all(form.size == target.size for form in counts)
        read_as = f"as {target}" if one_size else f"with {target.channels}"
        text = f"The pictures in {folder} differ in their channels; all are read {read_as}."
        yield Note(f"{text} For one channel, use " + Remedy("grey") + ".", remedy="grey")
    if target.palette:
        paths = [files[n].path for n, f in forms.items() if f.channels > 2 and not f.palette]
        if paths:
            yield Note(
                f"The masks in {folder} are numbered by a palette, but {_within(folder, paths)} "
                "in colours. Each colour gets its number in that palette.",
                details=tuple(paths),
            )


def _within(folder: str, paths: list[str]) -> str:
    return listed([path.removeprefix(folder + os.sep) for path in paths[:3]] + paths[3:], 3)
