"""Hands each group of files to the reader for its kind."""

from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.formats.beside_rows import same_in_all, set_aside, with_class_names
from npylens.formats.found import Found, Group, Opening, Probe
from npylens.formats.readers import UNKNOWN
from npylens.formats.row_axis import join_shards
from npylens.formats.written import restored
from npylens.opening.folder_classes import folder_labels

_BATCH = 256


def read_group(group: Group, opening: Opening) -> list[Found]:
    if group.reader.reads_groups:
        arrays = group.reader.read.load()(group, opening)
    else:
        arrays = _read_files(group, opening)
    if group.reader.holds_metadata:
        arrays = with_class_names(arrays, opening)
    if group.classes and not arrays[0].role.startswith("mask"):
        arrays += folder_labels(group, arrays)
    if not group.reader.file_a_row:
        checks = tuple(dict.fromkeys(c for probe in group.probes for c in probe.file.checks))
        arrays = [replace(found, checks=found.checks + checks) for found in arrays]
    return [replace(found, group=group, notes=group.notes + found.notes) for found in arrays]


def _read_files(group: Group, opening: Opening) -> list[Found]:
    probes = group.probes
    readers = {
        reader: (UNKNOWN if reader.reads_groups else reader).read.load()
        for reader in {probe.reader for probe in probes}
    }

    def read(probe: Probe) -> list[Found]:
        arrays: list[Found] = readers[probe.reader](probe, opening)
        return set_aside(arrays, opening.options.stack) if probe.reader.holds_metadata else arrays

    if len(probes) == 1 and not group.by_name:
        arrays = read(probes[0])
        lone = len(arrays) == 1 and arrays[0].medium.mappable
        return [restored(arrays[0], probes[0].file.path, opening.archives)] if lone else arrays
    contents: list[list[Found]] = []
    opening.progress.begin(f"Opening {group.name}", len(probes), "files")
    batch = _BATCH if group.reader.shape_of else 1
    for start in range(0, len(probes), batch):
        contents += map(read, probes[start : start + batch])
        opening.progress.advance(len(contents) - start)
    members: dict[str, list[Found]] = {}
    for arrays in contents:
        for found in arrays:
            members.setdefault(found.member, []).append(found)
    joined = []
    for member, shards in members.items():
        if all(shard.beside_rows for shard in shards):
            joined.append(same_in_all(shards))
        elif len(shards) < len(probes):
            raise _lacking(member, shards, probes)
        elif unreadable := next((shard for shard in shards if shard.refusal), None):
            joined.append(unreadable)
        else:
            joined.append(join_shards(shards, probes, opening))
    return joined


def _lacking(member: str, shards: list[Found], probes: list[Probe]) -> NpylensError:
    holders = {shard.path for shard in shards}
    lacking = [probe.file.path for probe in probes if probe.file.path not in holders]
    return NpylensError(
        f"The shards do not hold the same arrays: {shards[0].path} has "
        f"{member or 'a single one'}, unlike {listed(lacking, 3)}. Move the odd ones away, or open "
        "them apart as NAME=PATH.",
        details=lacking,
    )
