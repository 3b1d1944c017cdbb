"""Hands each group of files to the reader for its kind."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from npylens.errors import NpylensError
from npylens.sources.found import Found, Group, Opening, Probe
from npylens.sources.outputs import restored
from npylens.sources.shards import join
from npylens.wording import listed

# Named rather than imported, so that opening an .npy loads neither Pillow nor the parsers.
_OF_ONE_FILE = {
    "npy": "npy:read_npy",
    "npz": "npz:read_npz",
    "table": "tables:read_table",
    "pickle": "pickled:read_pickle",
    "other": "raw:read_raw",
}
_OF_A_GROUP = {
    "picture": "picture_folders:read_pictures",
    "tfrecord": "tfrecords:read_tfrecords",
}
_BATCH = 256


def _reader(place: str) -> Callable[..., list[Found]]:
    module, _, name = place.partition(":")
    reader: Any = getattr(import_module(f"npylens.sources.{module}"), name)
    return reader  # type: ignore[no-any-return]


def read_group(group: Group, opening: Opening) -> list[Found]:
    if group.kind in _OF_A_GROUP:
        arrays = _reader(_OF_A_GROUP[group.kind])(group, opening)
    else:
        arrays = _read_files(group, opening)
    return [replace(found, group=group, notes=group.notes + found.notes) for found in arrays]


def _read_files(group: Group, opening: Opening) -> list[Found]:
    probes = group.probes
    readers = {kind: _reader(_OF_ONE_FILE.get(kind, "raw:read_raw")) for kind in _kinds(probes)}
    if len(probes) == 1:
        arrays = readers[probes[0].kind](probes[0], opening)
        lone = group.kind == "npy" and len(arrays) == 1
        return [restored(arrays[0], probes[0].file.path)] if lone else arrays
    contents: list[list[Found]] = []
    opening.progress.begin(f"Opening {group.name}", len(probes), "files")
    batch = _BATCH if group.kind == "npy" else 1
    for start in range(0, len(probes), batch):
        contents += [readers[p.kind](p, opening) for p in probes[start : start + batch]]
        opening.progress.advance(len(contents) - start)
    members: dict[str, list[Found]] = {}
    for arrays in contents:
        for found in arrays:
            members.setdefault(found.member, []).append(found)
    stack = opening.options.stack
    joined = []
    for member, shards in members.items():
        if len(shards) < len(probes):
            raise _lacking(member, shards, probes)
        joined.append(
            next((shard for shard in shards if shard.refusal), None) or join(shards, stack)
        )
    return joined


def _kinds(probes: list[Probe]) -> set[str]:
    return {probe.kind for probe in probes}


def _lacking(member: str, shards: list[Found], probes: list[Probe]) -> NpylensError:
    holders = {shard.path for shard in shards}
    lacking = [probe.file.path for probe in probes if probe.file.path not in holders]
    return NpylensError(
        f"The shards do not hold the same arrays: {shards[0].path} has "
        f"{member or 'a single one'}, unlike {listed(lacking, 3)}. Move the odd ones away, or open "
        "them apart as NAME=PATH.",
        details=lacking,
    )
