"""The record of an unfinished output: one line that says what it is, then one for each block."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from npylens.base.errors import NpylensError, explained
from npylens.formats.manifest import Input, Tree, journal_path, require_inside, tree_names
from npylens.storage.durable import Block, sync_file, write_atomically
from npylens.storage.identity import Identity

FORMAT_VERSION = 1
_NOT_JSON = msgspec.DecodeError, UnicodeDecodeError, RecursionError


class Job(msgspec.Struct, frozen=True):
    format_version: int
    npylens_version: str
    recipe: dict[str, Any]
    fitted: list[dict[str, Any]]
    inputs: list[Input]
    names: list[str]
    """Every file that the job writes, relative to the journal."""
    size: int
    replaces: list[str]
    """The files of an older output, which stay until the new one is whole."""
    identities: list[Identity | None] = []
    """One for each input. A journal of npylens 1.0 has none."""
    trees: list[Tree] = []
    replaced_trees: list[Tree] = []
    """As `names` and `replaces`, for folders of pictures."""


class _Line(msgspec.Struct, frozen=True):
    name: str
    block: Block


@dataclass(frozen=True)
class Journal:
    job: Job
    blocks: dict[tuple[str, int], Block]
    """By file name and offset."""

    @property
    def written(self) -> int:
        return sum(block.size + block.listed for block in self.blocks.values())


def read_journal(output: Path) -> Journal | None:
    path = journal_path(output)
    if not os.path.isfile(path):
        return None
    with explained("read", path):
        first, *lines = path.read_bytes().split(b"\n")
    try:
        job = msgspec.json.decode(first, type=Job)
    except _NOT_JSON as error:
        raise NpylensError(
            f"{path} is damaged ({error}), so the job cannot be resumed. Delete the unfinished "
            "files, or choose another output."
        ) from error
    require_inside([*job.names, *job.replaces, *tree_names(job.trees + job.replaced_trees)], path)
    blocks = {}
    for text in lines:
        try:
            line = msgspec.json.decode(text, type=_Line)
        except _NOT_JSON:
            continue  # Torn by a crash. Its block is written again.
        blocks[line.name, line.block.offset] = line.block
    return Journal(job, blocks)


def start_journal(output: Path, job: Job) -> None:
    write_atomically(journal_path(output), msgspec.json.encode(job))


def record_block(output: Path, name: str, block: Block, durable: bool) -> None:
    path = journal_path(output)
    with explained("write", path), open(path, "ab") as file:
        # The line break comes first, so that a torn line cannot spoil the next one.
        file.write(b"\n" + msgspec.json.encode(_Line(name, block)))
        if durable:
            file.flush()
            sync_file(file.fileno())
