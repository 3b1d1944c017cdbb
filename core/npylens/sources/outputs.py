"""Opens npylens's own outputs with what their manifest knows."""

import os
from dataclasses import replace
from pathlib import Path

from npylens.errors import NpylensError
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
from npylens.sources.found import Found, Group, Opening
from npylens.sources.listing import probe_all


def _is_output(place: Path) -> bool:
    return os.path.isfile(manifest_path(place)) or os.path.exists(journal_path(place))


def output_groups(path: str, opening: Opening) -> list[Group] | None:
    """The groups of an output folder or of a manifest; None for any other path."""
    place = Path(path)
    if not (place.is_dir() or manifest_path(place) == place) or not _is_output(place):
        return None
    manifest, folder = read_manifest(place), manifest_path(place).parent
    files = [file for file in manifest.files if file.split is not None]
    if not files:
        raise NpylensError(f"The manifest of {path} lists no data. Convert again.")
    probes = probe_all([os.path.abspath(folder / file.name) for file in files], opening)
    several = len({file.split for file in files}) > 1
    groups: dict[str, Group] = {}
    for file, probe in zip(files, probes, strict=True):
        name = "_".join(filter(None, [file.split if several else "", file.column])) or "train"
        empty = Group(name, manifest.to, [], split=file.split or "", prefixed=several)
        groups.setdefault(name, empty).probes.append(probe)
    return list(groups.values())


def written_with(path: str) -> tuple[Manifest, dict[str, OutputFile]] | None:
    """The manifest that lists a file, and its files by path. Refuses an unfinished output."""
    file = Path(path)
    for place in [file] * is_single_file(file) + list(file.parents[:2]):
        # Only SPLIT/NAME.npy lies two levels below a manifest.
        deep = place != file and place != file.parent
        if (deep and not is_single_file(file)) or not _is_output(place):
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
