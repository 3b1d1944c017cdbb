"""What the names in a shard say: the sample, and the column."""

import os
import re
from collections.abc import Iterable
from itertools import groupby

from npylens.base.file_names import PICTURE_SUFFIXES, split_of
from npylens.storage.files import File
from npylens.storage.tar_headers import first_members

PICTURES = frozenset(suffix[1:] for suffix in PICTURE_SUFFIXES)
INTEGERS = frozenset(["cls", "cls2", "class", "index", "inx", "id"])
TEXTS = frozenset(["txt", "text", "transcript", "json", "jsn"])
_MEMBERS_JUDGED = 40
_SHARD_NAME = re.compile(r"(^|[-_])\d{5,6}\.(tar|tgz)", re.IGNORECASE)


def key_and_ending(name: bytes) -> tuple[bytes, bytes]:
    """Parted at the first dot of the file's name. The ending is empty if it is of no sample."""
    first = name.rfind(b"/") + 1
    dot = name.find(b".", first)
    if dot <= first or name.startswith((b"__", b"./__")):
        return name, b""
    return name[:dot], name[dot + 1 :].lower()


def kind_of(ending: str) -> str:
    return ending.rpartition(".")[2]


def holds_samples(file: File) -> bool:
    """Otherwise it is a folder that was packed."""
    listing = first_members(file, _MEMBERS_JUDGED)
    named = (each for each in map(key_and_ending, listing.names) if each[1])
    samples = [
        (os.fsdecode(key), {os.fsdecode(ending) for _, ending in members})
        for key, members in groupby(named, lambda each: each[0])
    ]
    if len(listing.names) >= _MEMBERS_JUDGED:
        samples = samples[:-1]
    if not samples:
        return not listing.names and not listing.folders and bool(_SHARD_NAME.search(file.name))
    several = [endings for _, endings in samples if len(endings) > 1]
    mostly_several = len(several) > len(samples) / 2
    if mostly_several and any(kind_of(ending) == "cls" for ending in several[0]):
        return True
    # The programs that write shards add no entries for folders, and tar does.
    if any(name.strip(b"./") for name in listing.folders):
        return False
    stems = [key.rpartition("/")[2] for key, _ in samples]
    if not all(re.search(r"\d", stem) for stem in stems):
        return mostly_several and len(samples) > 3 and not any(map(split_of, stems))
    return (mostly_several and len(samples) > 1) or bool(_SHARD_NAME.search(file.name))


def member_names(columns: Iterable[str]) -> dict[str, str]:
    """What stands for each column in its members' names, which webdataset reads in lower case."""
    names: dict[str, str] = {}
    taken = set()
    for column in columns:
        name = plain = re.sub(r"[^a-z0-9-]+", "_", column.lower()).strip("_")[:60] or "column"
        number = len(names)
        while name in taken:
            name, number = f"{plain}_{number}", number + 1
        taken.add(name)
        names[column] = name
    return names
