"""What the manifest beside a file knows of it."""

import os
from dataclasses import replace
from pathlib import Path

from npylens.formats.found import Found
from npylens.formats.manifest import (
    FOLDER_MANIFEST,
    ColumnFacts,
    Manifest,
    OutputFile,
    is_single_file,
    journal_path,
    manifest_path,
    read_manifest,
)


def is_output(place: Path) -> bool:
    return os.path.isfile(manifest_path(place)) or os.path.exists(journal_path(place))


def written_with(path: str) -> tuple[Manifest, dict[str, OutputFile]] | None:
    """The manifest that lists a file, and its files by path. Refuses an unfinished output."""
    file = Path(path)
    folders = file.parents[:2]
    for place in (file, *folders) if is_single_file(file) else folders:
        # Only SPLIT/NAME.npy lies two levels below a manifest.
        deep = place != file and place != file.parent
        if (deep and not is_single_file(file)) or not is_output(place):
            continue
        if deep and not (place / FOLDER_MANIFEST).is_file():
            continue
        manifest, folder = read_manifest(place), manifest_path(place).parent
        files = {os.path.abspath(folder / entry.name): entry for entry in manifest.files}
        if path in files:
            return manifest, files
    return None


def restored(found: Found, path: str) -> Found:
    """An .npy with the role and class names that it was written with."""
    if not (written := written_with(path)):
        return found
    manifest, files = written
    facts = manifest.columns.get(files[path].column or "")
    return described(found, facts) if facts else found


def described(found: Found, facts: ColumnFacts) -> Found:
    """Leaves alone a column that was saved over with something else."""
    column = found.column
    if facts.shape != column.sample_shape or facts.dtype not in (
        str(column.dtype),
        column.dtype.str,
        column.dtype.name,
    ):
        return found
    return replace(found, role=facts.role, class_names=facts.class_names)
