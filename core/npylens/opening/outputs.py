"""Opens npylens's own outputs with what their manifest knows."""

import os
from pathlib import Path

from npylens.base.errors import NpylensError
from npylens.formats.found import Group, Opening
from npylens.formats.manifest import (
    manifest_path,
    read_manifest,
)
from npylens.formats.writers import output_format
from npylens.formats.written import is_output
from npylens.opening.listing import probe_all


def output_groups(path: str, opening: Opening) -> list[Group] | None:
    """The groups of an output folder or of a manifest; None for any other path."""
    place = Path(path)
    if not (os.path.isdir(place) or manifest_path(place) == place) or not is_output(place):
        return None
    manifest, folder = read_manifest(place), manifest_path(place).parent
    files = [file for file in manifest.files if file.split is not None]
    if not files:
        raise NpylensError(f"The manifest of {path} lists no data. Convert again.")
    probes = probe_all([os.path.abspath(folder / file.name) for file in files], opening)
    reader = output_format(manifest.to).reader
    several = len({file.split for file in files}) > 1
    groups: dict[str, Group] = {}
    for file, probe in zip(files, probes, strict=True):
        name = "_".join(filter(None, [file.split if several else "", file.column])) or "train"
        empty = Group(name, reader, [], split=file.split or "", prefixed=several)
        groups.setdefault(name, empty).probes.append(probe)
    return list(groups.values())
