"""Enters archives, so that their members are listed and read as any other files are."""

import os
import re
from dataclasses import replace
from pathlib import PurePath

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import PICTURE_SUFFIXES
from npylens.formats import archive, npz, picture
from npylens.formats.foreign import HEAD_BYTES, foreign_refusal
from npylens.formats.found import Group, Opening, Probe
from npylens.formats.readers import UNKNOWN, probe, probe_folder, probe_of
from npylens.opening.walking import check_count
from npylens.storage.files import File

# train.zip mostly holds a folder train.
_DOUBLED = re.compile(rf"(?<![^\W_])([^/\\]+?){archive.ENDING.pattern}[_/\\]\1(?![^\W_])", re.I)


def probe_anywhere(path: str, opening: Opening) -> Probe:
    """On disk, or in an archive that has been entered."""
    member = opening.archives.files.get(path)
    if member is None:
        packed = path in opening.archives.folders and not os.path.isfile(path)
        return (packed and probe_folder(path, opening.archives)) or probe(path)
    # A picture's header is checked when its set is read, and inflating it twice takes time.
    if path.lower().endswith(PICTURE_SUFFIXES):
        return Probe(member, picture.READER)
    return probe_of(member, member.read(0, HEAD_BYTES))


def enter_along(path: str, opening: Opening) -> None:
    """Enters each archive that an absolute path leads through."""
    tree, entered = opening.archives, None
    if tree.exists(path):
        return
    for parent in map(str, reversed(PurePath(path).parents)):
        if parent in tree.files or os.path.isfile(parent):
            entered = parent
            if not enter(probe_anywhere(parent, opening), opening, surely=True):
                return
    if entered and not tree.exists(path) and not re.search(r"[*?[]", path):
        raise NpylensError(f"{entered} holds no {path[len(entered) + 1 :]}. Check the path.")


def enter(found: Probe, opening: Opening, surely: bool = False) -> bool:
    """Whether it is now a folder of `opening.archives`. `surely`: even if it could be an npz."""
    file, tree = found.file, opening.archives
    if file.path not in tree.folders and found.reader.files_in:
        _require_shallow(file)
        inside = found.reader.files_in.load()(file, opening, surely)
        if inside is not None:
            tree.add(file.path, *inside)
            check_count(len(tree.files) + len(tree.folders), file.on_disk.path)
    return file.path in tree.folders


def unwrapped(found: Probe, opening: Opening) -> Probe:
    """The file that a compressed one holds; any other as it is."""
    while found.reader.unwrap:
        _require_shallow(found.file)
        inner: File = found.reader.unwrap.load()(found.file, opening)
        found = probe_of(inner, inner.read(0, HEAD_BYTES))
    return found


def is_broken_archive(found: Probe) -> bool:
    return found.reader is UNKNOWN and bool(archive.NAME.search(found.file.path))


def broken_archive(file: File) -> NpylensError:
    return foreign_refusal(file) or NpylensError(
        f"{file.path} does not begin as an archive does: it is damaged, an unfinished download, or "
        "one part of a split archive. Download it again, or unpack it."
    )


def as_npz(found: Probe) -> Probe:
    return found._replace(reader=npz.READER)


def _require_shallow(file: File) -> None:
    if file.depth >= limits.ARCHIVE_DEPTH:
        raise NpylensError(
            f"{file.path} is packed more than {limits.ARCHIVE_DEPTH} archives deep, which is the "
            "limit. Unpack the outer ones."
        )


def named_as_folders(groups: list[Group]) -> list[Group]:
    """Sets and classes are named as they would be if their archives had been unpacked."""
    renamed = []
    for group in groups:
        group = replace(group, name=_as_folder(group.name))
        plain = {name: _as_folder(name) for name in group.classes}
        if len(set(plain.values())) == len(plain) and list(plain) != list(plain.values()):
            group.classes = list(plain.values())
            group.keys = [plain.get(str(key), key) for key in group.keys]
        renamed.append(group)
    return renamed


def _as_folder(name: str) -> str:
    return archive.ENDING.sub("", _DOUBLED.sub(r"\1", name)) or name
