"""What the manifest beside a file knows of it."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from npylens.base.errors import NpylensError
from npylens.formats.found import Found
from npylens.formats.manifest import (
    FOLDER_MANIFEST,
    Manifest,
    OutputFile,
    is_single_file,
    journal_path,
    manifest_path,
    read_manifest,
)
from npylens.formats.writing import dtype_name
from npylens.storage.archive_tree import ArchiveTree


def is_output(place: Path, tree: ArchiveTree | None = None) -> bool:
    tree = tree or ArchiveTree()
    return tree.is_file(str(manifest_path(place))) or tree.exists(str(journal_path(place)))


def written_with(
    path: str, tree: ArchiveTree | None = None
) -> tuple[Manifest, dict[str, OutputFile]] | None:
    """The manifest that lists a file, and its files by path. Refuses an unfinished output."""
    file, tree = Path(path), tree or ArchiveTree()
    folders = file.parents[:2]
    for place in (file, *folders) if is_single_file(file) else folders:
        # Only SPLIT/NAME.npy lies two levels below a manifest.
        deep = place != file and place != file.parent
        if (deep and not is_single_file(file)) or not is_output(place, tree):
            continue
        if deep and not tree.is_file(str(place / FOLDER_MANIFEST)):
            continue
        manifest, folder = read_manifest(place, tree), manifest_path(place).parent
        files = {os.path.abspath(folder / entry.name): entry for entry in manifest.files}
        if path in files:
            return manifest, files
    return None


def restored(found: Found, path: str, tree: ArchiveTree) -> Found:
    """An .npy with the role and class names that it was written with."""
    if not (written := written_with(path, tree)):
        return found
    manifest, files = written
    return described(found, manifest, files[path].column or "")


def described(found: Found, manifest: Manifest, name: str) -> Found:
    """Leaves alone a column that was saved over with something else."""
    column, facts = found.column, manifest.columns.get(name)
    dtype = column.value_dtype
    if facts is None or facts.dtype not in (dtype_name(column), dtype.str, dtype.name):
        return found
    lengths = zip(facts.shape, column.row_shape, strict=False)
    if len(facts.shape) != len(column.row_shape) or any(a not in (None, b) for a, b in lengths):
        return found
    found = replace(found, role=facts.role, class_names=facts.class_names)
    return replace(found, headings=facts.headings, history=history_of(manifest, name))


def history_of(manifest: Manifest, name: str) -> tuple[dict[str, Any], ...]:
    """The steps that changed a column's values since its first source."""
    facts = manifest.columns.get(name)
    if facts and facts.history is not None:
        return facts.history
    own = (step for step in manifest.fitted if step.get("column") == name)
    return (*_earlier_history(manifest, name), *own)


def _earlier_history(manifest: Manifest, name: str) -> tuple[dict[str, Any], ...]:
    """Version 1 recorded only its own steps, so the outputs that it read are asked."""
    one_of_each = {re.sub(r"\d+", "", each.path): each for each in manifest.inputs}
    for source in one_of_each.values():
        with suppress(NpylensError, OSError, ValueError):
            unchanged = os.stat(source.path).st_mtime_ns == source.modified_ns
            written = written_with(source.path) if unchanged else None
            if not written or written[0] == manifest:
                continue
            earlier, files = written
            column = files[source.path].column or name
            alone = len(manifest.columns) == 1 and len(one_of_each) == 1
            if column in earlier.columns and (alone or name in (column, Path(source.path).stem)):
                return history_of(earlier, column)
    return ()
