"""Turns paths, folders and patterns into files of known kinds."""

import os
from collections.abc import Sequence

from npylens.base.errors import NpylensError
from npylens.base.file_names import NUMBER, PICTURE_SUFFIXES, speaks_of_labels
from npylens.base.wording import counted, listed
from npylens.data.note import Note
from npylens.formats import picture
from npylens.formats.found import Opening, Probe
from npylens.formats.readers import READERS, UNKNOWN, probe
from npylens.opening.folders.texts import may_be_label_files
from npylens.opening.walking import Walk, check_count, split_pattern

_BATCH = 256
_STRAY_PICTURES = 3


def probe_all(paths: Sequence[str], opening: Opening) -> list[Probe]:
    check_count(len(paths), paths[0] if paths else "")
    opening.progress.begin("Looking at files", len(paths), "files")
    probes: list[Probe] = []
    for start in range(0, len(paths), _BATCH):
        probes += map(probe, paths[start : start + _BATCH])
        opening.progress.advance(len(probes) - start)
    return probes


def list_folder(folder: str, opening: Opening) -> list[Probe]:
    """The data in a folder. Its subfolders count only if it holds no arrays itself."""
    walk = Walk(folder, opening.progress)
    files, folders = walk.entries(folder)
    probes, others = sift(probe_all(files, opening), opening)
    if not any(found.reader.holds_arrays and not found.reader.gives_way for found in probes):
        deeper, more = sift(probe_all(walk.files_below(folders), opening), opening)
        probes, others = probes + deeper, others + more
    else:
        others += folders
    _note_outputs(walk, opening)
    probes, extras = _without_extras(probes)
    return _required(probes, others + extras, folder, opening)


def _without_extras(probes: list[Probe]) -> tuple[list[Probe], list[str]]:
    """Such as the annotations.mat beside pictures, or the download beside its .npy copy."""
    giving = [found for found in probes if found.reader.gives_way]
    if not giving:
        return probes, []
    rest = [found for found in probes if not found.reader.gives_way]
    pictures = sum(found.reader.file_a_row for found in rest)
    arrays = (found.file.name for found in rest if found.reader.holds_arrays)
    if pictures > max(len(giving), _STRAY_PICTURES) or not all(map(speaks_of_labels, arrays)):
        return rest, [found.file.path for found in giving]
    # torchvision keeps each download beside its unpacked copy.
    unpacked = {f"{found.file.path}.gz" for found in giving}
    twins = [found.file.path for found in giving if found.file.path in unpacked]
    return [found for found in probes if found.file.path not in unpacked], twins


def list_pattern(pattern: str, opening: Opening) -> list[Probe]:
    root, steps = split_pattern(pattern)
    walk = Walk(root, opening.progress)
    files, folders = walk.matches(steps) if os.path.isdir(root) else ([], [])
    if not files and not folders:
        raise NpylensError(f"No file matches {pattern}. Check the path and the pattern.")
    probes = probe_all(files or walk.files_below(folders), opening)
    _note_outputs(walk, opening)
    kept, others = sift(probes, opening)
    return _required(kept, others, pattern, opening) if kept or not probes else probes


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
    for found in probes:
        found = as_named(found)
        (kept if _is_wanted(found, opening) else rest).append(found)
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
            return [probe(others[0])]
        raise NpylensError(
            f"{place} holds no arrays, tables, pictures or TFRecords"
            + (f", only {names}. Open one of them by its name." if others else ". Check the path."),
            details=others,
        )
    if others:
        text = f"{counted(len(others), 'other item')} in {place} left out: {names}."
        opening.notes.append(Note(text, details=tuple(sorted(others))))
    return probes
