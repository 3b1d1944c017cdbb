"""The passes over a set of picture files that are made when it is opened."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TypeVar

import numpy as np
from PIL import Image

from npylens.base.progress import Progress
from npylens.base.threads import Threads
from npylens.data.column import Array
from npylens.formats.found import Group, Probe
from npylens.formats.picture.decoding import JPEG_START, decode
from npylens.formats.picture.fitting import JPEG_TINT
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.templates import Template, template_of
from npylens.storage.files import File, fetch_starts
from npylens.storage.member import DamagedMember

Result = TypeVar("Result")
_BATCH = 32
_GREYS = 256
_FETCHED = 128
_HEADER_BYTES = 4096


def survey(group: Group, progress: Progress) -> tuple[dict[int, Form], Template | None]:
    """The form of each picture whose header can be read, and the commonest quick template."""
    forms = {}
    template: Template | None = None
    best, most, run = None, 0, 0
    progress.begin(f"Checking the pictures of {group.name}", len(group.probes), "files")
    for row, probe in enumerate(_fetching_ahead(group.probes)):
        try:
            if not (template and template.fits(probe.file)):
                template, run = template_of(probe.file), 0
            forms[row] = template.form
            run += 1
            if template.is_quick and run > most:
                best, most = template, run
        except Unreadable as reason:
            group.unusable[row] = str(reason)
        except DamagedMember as error:
            group.unusable[row] = error.cause
        if row % _BATCH == _BATCH - 1:
            progress.advance(_BATCH)
    return forms, best


def _fetching_ahead(probes: Sequence[Probe]) -> Iterator[Probe]:
    """Once the disk has kept it waiting, it asks for many headers at a time.

    Asking costs a third more where they are cached, and a busy core looks like a slow disk. So it
    tries without now and then, and the more often it has waited, the more seldom.
    """
    asking = span = 0
    for first in range(0, len(probes), _FETCHED):
        batch = probes[first : first + _FETCHED]
        if asking:
            fetch_starts((probe.file for probe in batch), _HEADER_BYTES)
            asking -= 1
            yield from batch
            continue
        began, busy = time.perf_counter(), time.thread_time()
        yield from batch
        waited = time.perf_counter() - began > 1.5 * (time.thread_time() - busy)
        asking = span = 4 * max(span, 1) if waited else 0


def _each(
    group: Group, look: Callable[[int, File], Result], progress: Progress
) -> Iterator[Result]:
    """Of the usable files, in any order."""

    def some(first: int, progress: Progress) -> list[Result]:
        results = []
        for row, probe in enumerate(group.probes[first : first + _BATCH], first):
            if row not in group.unusable:
                results.append(look(row, probe.file))
            progress.advance(1)
        return results

    progress.begin(f"Decoding the pictures of {group.name}", len(group.probes), "files")
    with closing(Threads().run(some, range(0, len(group.probes), _BATCH), progress)) as batches:
        for _, results in batches:
            yield from results


def damaged(
    group: Group, plain: Template | None, masks: Form | None, progress: Progress
) -> dict[int, str]:
    """The pictures that fail after a sound header, or cannot be made like the other `masks`."""

    def failure(row: int, file: File) -> tuple[int, str]:
        try:
            if file.checks or not (plain and plain.size and plain.fits(file)):
                decode(file.read(0, file.size), masks, smooth=not masks)
        except Unreadable as reason:
            return row, str(reason)
        except DamagedMember as error:
            return row, error.cause
        return row, ""

    return {row: reason for row, reason in _each(group, failure, progress) if reason}


def greys_differ(group: Group, progress: Progress) -> bool:
    """Whether these masks keep all their classes in one grey channel."""
    colours: set[tuple[int, ...]] = set()
    for found in _each(group, lambda _, file: _colours_in(file), progress):
        colours.update(found or ())
        if found is None or len(colours) > _GREYS:
            return False
    strip = Image.fromarray(np.array([list(colours) or [(0, 0, 0)]], np.uint8))
    return len(np.unique(np.asarray(strip.convert("L")))) >= len(colours)


def _colours_in(file: File) -> Sequence[tuple[int, ...]] | None:
    """None if they are more than there are greys."""
    with suppress(Unreadable, DamagedMember):
        data = file.read(0, file.size)
        form = template_of(file).form
        values: Array = decode(data, form._replace(channels=3, palette=b"")).reshape(1, -1, 3)
        if data.startswith(JPEG_START) and np.ptp(values, axis=2).max() <= JPEG_TINT:
            return []
        counted = Image.fromarray(values).getcolors(_GREYS)
        if counted is None:
            return None
        return [colour for _, colour in counted if isinstance(colour, tuple)]
    return []
