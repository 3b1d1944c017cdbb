"""Opens npylens's own outputs with what their manifest knows."""

import os
from dataclasses import replace
from pathlib import Path

from npylens.base.errors import NpylensError
from npylens.base.lazy import Lazy
from npylens.base.wording import listed
from npylens.formats.found import Found, Group, Opening
from npylens.formats.manifest import manifest_path, read_manifest
from npylens.formats.writers import output_format
from npylens.formats.written import is_output, restored
from npylens.opening.listing import probe_all
from npylens.opening.reading import read_group


def output_groups(path: str, opening: Opening) -> list[Group] | None:
    """For an output's folder or manifest: a group for each split, and of .npy for each column."""
    tree = opening.archives
    place = Path(tree.sole_folder(os.path.abspath(path)))
    if not (tree.is_folder(str(place)) or manifest_path(place) == place):
        return None
    if not is_output(place, tree):
        return None
    manifest, folder = read_manifest(place, tree), manifest_path(place).parent
    files = [file for file in manifest.files if file.split is not None]
    if not files:
        raise NpylensError(f"{manifest_path(place)} lists no files of rows. Convert again.")
    paths = [os.path.abspath(folder / file.name) for file in files]
    if gone := [f.name for f, at in zip(files, paths, strict=True) if not tree.exists(at)]:
        raise NpylensError(
            f"{folder} is missing {listed(gone, 3)}, which its manifest lists. Copy it again in "
            "full, or convert again."
        )
    probes = probe_all(paths, opening, each=True)
    reader = output_format(manifest.to).reader
    several = len({file.split for file in files}) > 1
    groups: dict[str, Group] = {}
    for file, probe in zip(files, probes, strict=True):
        name = "_".join(filter(None, [file.split if several else "", file.column])) or "train"
        empty = Group(name, reader, [], split=file.split or "", prefixed=several)
        group = groups.setdefault(name, empty)
        group.probes.append(probe)
        if file.column is not None and len(group.probes) == 2:
            group.reader = replace(reader, reads_groups=True, read=Lazy(__name__, "read_column"))
    return list(groups.values())


def read_column(group: Group, opening: Opening) -> list[Found]:
    """The shards of one column hold rows, however much each may look like a sample."""
    first = group.probes[0]
    column = read_group(replace(group, reader=first.reader), opening)[0]
    notes = tuple(note for note in column.notes if note.remedy != "stack")
    return [
        restored(replace(column, notes=notes, shard_rows=()), first.file.path, opening.archives)
    ]
