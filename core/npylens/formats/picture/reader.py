"""Opens a set of picture files as one column."""

import os
from collections import Counter
from contextlib import closing

import numpy as np

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.threads import Threads
from npylens.base.wording import counted, listed
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.found import Found, Group, Opening
from npylens.formats.picture.decoding import Form, Unreadable, decode
from npylens.formats.picture.picture_files import PictureFiles, Template, encoded_files, template_of
from npylens.formats.picture.sets import common_form, holds_masks, skips_odd_sizes, varying_sizes
from npylens.storage.files import File

_FILES = Medium("images", file_a_row=True, resizes=True)
_BATCH = 32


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
    skipping = skips_odd_sizes(counts, options)
    odd: dict[int, Form] = {}
    for row, form in forms.items():
        other_size = not options.resize and form.size != target.size
        if form.depth != target.depth or (other_size and skipping):
            group.unusable[row] = f"it is {form}, and most are {target}"
        elif other_size:
            odd[row] = form
    notes = [_odd_sizes(odd, files, target, folder)] if odd else []
    if target.channels > 1 and len({form.channels for form in counts}) > 1:
        read_as = f"with {target.channels}" if odd else f"as {target}"
        text = f"The pictures in {folder} differ in their channels; all are read {read_as}."
        notes.append(Note(f"{text} For one channel, use " + Remedy("grey") + ".", remedy="grey"))
    plain = plain if plain and plain.form == target else None
    if options.skip_bad:
        _decode_all(files, group, plain, opening.progress)
    largest = max(form.height * form.width * form.pages for form in [target, *counts])
    sizes = [odd.get(row, target).size for row in range(len(files))]
    varying = varying_sizes(target, np.array(sizes)) if odd else None
    column = PictureFiles(files, target, not masks, plain, largest, varying)
    unchanged = [
        row in forms and forms[row].can_stand_for(target.with_size(size))
        for row, size in enumerate(sizes)
    ]
    column.encoded = encoded_files(files, unchanged)
    size, path = sum(file.size for file in files), folder if len(files) > 1 else files[0].path
    kind = "mask" if masks else "image"
    found = Found(column, _FILES, path, size, notes=tuple(notes), role=f"{kind}:{target.layout}")
    found.shard_count = len(files)
    return [found]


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


def _odd_sizes(odd: dict[int, Form], files: list[File], usual: Form, folder: str) -> Note:
    """A few pictures of another size may be a mistake, so they are named."""
    if 2 * len(odd) > len(files):
        text = f"The pictures in {folder} differ in size. To give all one size, use "
        return Note(text + Remedy("resize") + ".")
    details = [f"{files[row].path} is {form.height}×{form.width}" for row, form in odd.items()]
    short = [text.removeprefix(folder + os.sep) for text in details[:3]]
    text = (
        f"The usual size in {folder} is {usual.height}×{usual.width}, but not for "
        f"{counted(len(odd), 'picture')}: {listed(short + details[3:], 3)}. Use "
        + Remedy("resize", usual.size)
        + " to give all one size, or "
        + Remedy("skip_bad")
        + " to leave those out."
    )
    return Note(text, details=tuple(details))
