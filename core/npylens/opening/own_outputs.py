"""Knows the outputs that lie inside the folder that they were made from."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from npylens.formats.manifest import FOLDER_MANIFEST, Input, journal_path, manifest_path

_RECORD_ENDINGS = (FOLDER_MANIFEST, journal_path(Path(FOLDER_MANIFEST)).name)


class _Source(msgspec.Struct):
    path: str


class _Recipe(msgspec.Struct):
    sources: list[_Source]


class _Record(msgspec.Struct):
    """What a manifest and a journal have in common."""

    recipe: _Recipe
    inputs: list[Input]


def output_recorded_by(path: str) -> str | None:
    """The output, if `path` is named like its manifest or its journal."""
    if not path.endswith(_RECORD_ENDINGS):
        return None
    stem = path[: path.rindex("npylens.")]
    if stem.endswith(os.sep):
        return os.path.dirname(stem)
    return stem + "npy" if stem.endswith(".") else None


def is_made_from(output: str, root: str, is_listed: Callable[[str], bool]) -> bool:
    """Whether reading `output` with the other files below `root` would repeat their rows.

    An array that was made from one file, and saved beside it, is just another array.
    """
    record = _record_of(Path(output))
    if record is None:
        return False
    paths = {file.path for file in record.inputs}
    sources = [source.path for source in record.recipe.sources]
    if not os.path.isdir(output) and paths.issuperset(sources):
        return False
    if any(map(is_listed, paths)):
        return True
    return any(_has_moved(file, source, root) for source in sources for file in record.inputs[:1])


def _has_moved(file: Input, source: str, root: str) -> bool:
    """Whether the folder `source` is now reached as `root`."""
    inside = file.path.removeprefix(os.path.join(source, ""))
    with suppress(OSError, ValueError):
        status = os.stat(os.path.join(root, inside))
        same = (status.st_size, status.st_mtime_ns) == (file.size, file.modified_ns)
        return same and inside != file.path
    return False


def _record_of(output: Path) -> _Record | None:
    unreadable = OSError, ValueError, RecursionError, msgspec.DecodeError
    with suppress(*unreadable), open(journal_path(output), "rb") as journal:
        return msgspec.json.decode(journal.readline(), type=_Record)
    with suppress(*unreadable):
        return msgspec.json.decode(manifest_path(output).read_bytes(), type=_Record)
    return None
