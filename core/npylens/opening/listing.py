"""Turns paths, folders and patterns into files of known kinds."""

import os
import re
import stat
from collections.abc import Sequence

from npylens.base.errors import NpylensError
from npylens.base.file_names import NUMBER, PICTURE_SUFFIXES, speaks_of_labels
from npylens.base.wording import counted, listed
from npylens.data.note import Note
from npylens.formats import archive, picture
from npylens.formats.found import Opening, Probe
from npylens.formats.readers import READERS, UNKNOWN, probe_folder
from npylens.opening.archives import (
    as_npz,
    broken_archive,
    enter,
    enter_along,
    is_broken_archive,
    probe_anywhere,
    unwrapped,
)
from npylens.opening.folders.texts import may_be_label_files
from npylens.opening.source import NUMBER_RANGE
from npylens.opening.walking import Walk, check_count, split_pattern
from npylens.storage.files import File

_BATCH = 256
_STRAY_PICTURES = 3


def probe_all(paths: Sequence[str], opening: Opening, each: bool = False) -> list[Probe]:
    """A first look gets only a few of very many, unless `each` is needed."""
    check_count(len(paths), paths[0] if paths else "")
    if opening.glance and not each:
        paths = opening.glance.thinned(paths, opening.archives.file)
    opening.progress.begin("Looking at files", len(paths), "files")
    probes: list[Probe] = []
    for start in range(0, len(paths), _BATCH):
        for path in paths[start : start + _BATCH]:
            named = _named_picture(path) if len(paths) > _BATCH else None
            probes.append(named or probe_anywhere(path, opening))
        opening.progress.advance(len(probes) - start)
    return probes


def _named_picture(path: str) -> Probe | None:
    """One of many is not opened yet, since its header is checked when its set is read."""
    if not path.lower().endswith(PICTURE_SUFFIXES):
        return None
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Probe(File.of(path, status), picture.READER) if stat.S_ISREG(status.st_mode) else None


def list_folder(folder: str, opening: Opening) -> list[Probe]:
    """The data in a folder. Its subfolders count only if it holds no arrays itself."""
    walk = Walk(folder, opening.progress, opening.archives)
    files, folders = walk.entries(folder)
    # An archive mostly holds one folder, which is what was meant to be opened.
    while folder in opening.archives.folders and not files and len(folders) == 1:
        files, folders = walk.entries(folders[0])
    probes, others = sift(probe_all(files, opening), opening)
    if not any(found.reader.holds_arrays and not found.reader.gives_way for found in probes):
        deeper, more = sift(probe_all(walk.files_below(folders), opening), opening)
        probes, others = probes + deeper, others + more
    else:
        others += folders
    _note_outputs(walk, opening)
    probes, extras = _without_extras(probes)
    others += extras
    # On disk, a table may be all that is wanted of a folder with downloads in it.
    packed = folder in opening.archives.folders
    if all((packed or opening.options.id) and found.reader.tabular for found in probes):
        rest = probe_all([path for path in others if not walk.tree.is_folder(path)], opening)
        archives = {f.file.path: f for f in rest if f.reader.files_in or is_broken_archive(f)}
        probes += unpacked(list(archives.values()), opening)
        others = [path for path in others if path not in archives]
    return _required(probes, others, folder, opening)


def unpacked(probes: list[Probe], opening: Opening) -> list[Probe]:
    """With the data inside each archive or compressed file in its place."""
    result = []
    for found in probes:
        if found.reader.file_a_row:
            result.append(found)
            continue
        found = unwrapped(found, opening)
        if is_broken_archive(found) and not opening.options.raw:
            raise broken_archive(found.file)
        if not is_archive(found, opening):
            result.append(found)
        elif enter(found, opening):
            if found.reader.reads_groups:
                opening.used.add("folders")
            whole = probe_folder(found.file.path, opening.archives)
            result += [whole] if whole else list_folder(found.file.path, opening)
        else:
            result.append(as_npz(found))
    return result


def is_archive(found: Probe, opening: Opening) -> bool:
    """Shards that have a reader of their own are folders only on request."""
    reader = found.reader
    return bool(reader.files_in and (opening.options.folders or not reader.reads_groups))


def _without_extras(probes: list[Probe]) -> tuple[list[Probe], list[str]]:
    """Such as the annotations.mat beside pictures, or the download beside its .npy copy."""
    giving = [found for found in probes if found.reader.gives_way]
    if not giving:
        return probes, []
    # A blank or broken shard belongs with the others of its name.
    shards = set(map(_unnumbered, giving))
    giving += [f for f in probes if f.reader is UNKNOWN and _unnumbered(f) in shards]
    paths = {found.file.path for found in giving}
    rest = [found for found in probes if found.file.path not in paths]
    pictures = sum(found.reader.file_a_row for found in rest)
    arrays = (found.file.name for found in rest if found.reader.holds_arrays)
    if pictures > max(len(giving), _STRAY_PICTURES) or not all(map(speaks_of_labels, arrays)):
        return rest, [found.file.path for found in giving]
    # torchvision keeps each download beside its unpacked copy.
    packed = {f"{found.file.path}.gz" for found in giving}
    twins = [found.file.path for found in giving if found.file.path in packed]
    return [found for found in probes if found.file.path not in packed], twins


def list_pattern(pattern: str, opening: Opening) -> list[Probe]:
    if span := NUMBER_RANGE.search(pattern):
        return probe_all(_in_range(pattern, span), opening)
    root, steps = split_pattern(pattern)
    enter_along(os.path.join(root, "*"), opening)
    walk = Walk(root, opening.progress, opening.archives)
    files, folders = walk.matches(steps) if walk.tree.is_folder(root) else ([], [])
    if not files and not folders:
        raise NpylensError(f"No file matches {pattern}. Check the path and the pattern.")
    probes = probe_all(files or walk.files_below(folders), opening)
    _note_outputs(walk, opening)
    kept, others = sift(probes, opening)
    return _required(kept, others, pattern, opening) if kept or not probes else probes


def _in_range(pattern: str, span: re.Match[str]) -> list[str]:
    """Each must be there, unlike the matches of a glob."""
    numbers = range(int(span[1]), int(span[2]) + 1)
    if not numbers:
        raise NpylensError(f"The range in {pattern} is empty. Put the lower number first.")
    check_count(len(numbers), pattern)
    before, after, digits = pattern[: span.start()], pattern[span.end() :], len(span[1])
    return [os.path.abspath(f"{before}{number:0{digits}}{after}") for number in numbers]


def _note_outputs(walk: Walk, opening: Opening) -> None:
    if walk.outputs:
        text = f"Left out, as made by npylens from the files beside it: {listed(walk.outputs, 3)}."
        opening.notes.append(Note(text, details=tuple(walk.outputs)))


def sift(probes: list[Probe], opening: Opening) -> tuple[list[Probe], list[str]]:
    """Parts the data from what merely lies beside it.

    A file that is named like data stays, whatever it holds: dropping a broken shard or picture
    without a word would lose rows.
    """
    kept: list[Probe] = []
    rest: list[Probe] = []
    compressed = [found.file.path for found in probes if found.reader.unwrap]
    plain = {found.file.path for found in probes} if compressed else set()
    twins = {path for path in compressed if os.path.splitext(path)[0] in plain}
    for found in probes:
        if found.reader.file_a_row:
            kept.append(found)
            continue
        found = as_named(found)
        if _is_wanted(found, opening) and found.file.path not in twins:
            kept.append(unwrapped(found, opening) if found.reader.unwrap else found)
        else:
            rest.append(found)
    shards = {_unnumbered(found) for found in kept if rest and found.reader.blank_shards}
    kept += [found for found in rest if _unnumbered(found) in shards]
    return kept, [found.file.path for found in rest if _unnumbered(found) not in shards]


def _unnumbered(found: Probe) -> str:
    return NUMBER.sub("0", found.file.path)


def as_named(found: Probe) -> Probe:
    """Counts a broken picture among the pictures, so that it is listed with them."""
    unsure = found.reader is UNKNOWN or found.reader.tabular
    broken = unsure and found.file.path.lower().endswith(PICTURE_SUFFIXES)
    return found._replace(reader=picture.READER) if broken else found


def _is_wanted(found: Probe, opening: Opening) -> bool:
    name = found.file.name
    if found.reader.wanted(name, opening.options):
        return True
    return any(reader.claimed and reader.claimed.search(name) for reader in READERS)


def _required(probes: list[Probe], others: list[str], place: str, opening: Opening) -> list[Probe]:
    if texts := may_be_label_files(others, probes):
        probes = probes + [
            p._replace(reader=picture.LABEL_LINES) for p in probe_all(texts, opening)
        ]
        others = list(set(others).difference(texts))
    names = listed([os.path.basename(path) for path in sorted(others)], 5)
    if not probes:
        if len(others) == 1:
            return [probe_anywhere(others[0], opening)]
        raise NpylensError(
            f"{place} holds no arrays, tables, pictures or TFRecords"
            + (f", only {names}. Open one of them by its name." if others else ". Check the path."),
            details=others,
        )
    if others:
        text = f"{counted(len(others), 'other item')} in {place} left out: {names}."
        if any(map(archive.NAME.search, others)) and all(found.reader.tabular for found in probes):
            text += " To read an archive too, open it by its name."
        opening.notes.append(Note(text, details=tuple(sorted(others))))
    return probes
