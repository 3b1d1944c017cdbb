"""Turns paths, folders and patterns into files of known kinds."""

import glob
import os
from collections.abc import Sequence

from npylens.base import limits
from npylens.base.errors import NpylensError, explained
from npylens.base.file_names import NUMBER, PICTURE_SUFFIXES
from npylens.base.wording import counted, listed
from npylens.data.note import Note
from npylens.formats import picture
from npylens.formats.found import Opening, Probe
from npylens.formats.readers import READERS, UNKNOWN, probe

_NEVER_DATA = (".partial", ".unfinished", ".lock", ".json", ".py", ".pyc")
# Excel marks an open file with a twin whose name begins with ~$.
_HIDDEN = (".", "~$")
_IGNORED = frozenset(["Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__"]) | {
    name + suffix for name in ("README", "LICENSE") for suffix in ("", ".md", ".txt")
}
_BATCH = 256


def is_data_name(name: str) -> bool:
    return not (name in _IGNORED or name.startswith(_HIDDEN) or name.endswith(_NEVER_DATA))


def probe_all(paths: Sequence[str], opening: Opening) -> list[Probe]:
    _check_count(len(paths), paths[0] if paths else "")
    opening.progress.begin("Looking at files", len(paths), "files")
    probes: list[Probe] = []
    for start in range(0, len(paths), _BATCH):
        probes += map(probe, paths[start : start + _BATCH])
        opening.progress.advance(len(probes) - start)
    return probes


def list_folder(folder: str, opening: Opening) -> list[Probe]:
    """The data in a folder. Its subfolders count only if it holds no arrays itself."""
    files, folders = _entries(folder, opening)
    probes, others = sift(probe_all(files, opening), opening)
    if not any(found.reader.holds_arrays for found in probes):
        deeper, more = sift(probe_all(_walk(folders, folder, opening), opening), opening)
        probes, others = probes + deeper, others + more
    else:
        others += folders
    return _required(probes, others, folder, opening)


def list_pattern(pattern: str, opening: Opening) -> list[Probe]:
    files: list[str] = []
    folders: list[str] = []
    for path in glob.iglob(pattern, recursive=True):
        opening.progress.check()
        if is_data_name(os.path.basename(path := os.path.abspath(path)) or "."):
            (folders if os.path.isdir(path) else files).append(path)
            _check_count(len(files), pattern)
    if not files and not folders:
        raise NpylensError(f"No file matches {pattern}. Check the path and the pattern.")
    files = list(dict.fromkeys(files or _walk(folders, pattern, opening)))
    probes = probe_all(files, opening)
    kept, others = sift(probes, opening)
    return _required(kept, others, pattern, opening) if kept else probes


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


def _entries(folder: str, opening: Opening) -> tuple[list[str], list[str]]:
    files: list[str] = []
    folders: list[str] = []
    with explained("list", folder), os.scandir(folder) as entries:
        for count, entry in enumerate(entries):
            if not count % _BATCH:
                opening.progress.check()
                _check_count(count, folder)
            if not is_data_name(entry.name):
                continue
            # A link that leads nowhere is kept, so that the missing shard is named.
            if entry.is_file() or (entry.is_symlink() and not entry.is_dir()):
                files.append(entry.path)
            elif entry.is_dir():
                folders.append(entry.path)
    return files, folders


def _walk(folders: list[str], root: str, opening: Opening) -> list[str]:
    files: list[str] = []
    waiting, seen = sorted(folders, reverse=True), {os.path.realpath(root)}
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) not in seen:
            seen.add(real)
            inside, deeper = _entries(folder, opening)
            files += inside
            waiting += sorted(deeper, reverse=True)
            _check_count(len(files), root)
    return files


def _check_count(count: int, place: str) -> None:
    if count > limits.FILES:
        raise NpylensError(
            f"There are more than {limits.FILES:,} files at {place}, which is the limit. "
            "Open a part of them with a pattern."
        )
