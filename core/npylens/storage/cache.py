"""Plain arrays made from inputs without random access: tables, pickles and compressed streams.

An entry is one file: the arrays, a JSON Contents, and the length of that JSON. It is keyed to its
source's identity, and made again if it is deleted, even while it is open.
"""

import hashlib
import mmap
import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import IO

import msgspec
import platformdirs

from npylens.base.errors import ChangedOnDisk, explained
from npylens.base.progress import Progress
from npylens.base.version import VERSION
from npylens.storage.files import File, Piece

FORMAT_VERSION = 1
MOST_BYTES = 4_000_000_000
MOST_ENTRIES = 2000
_ABANDONED_SECONDS = 24 * 3600


class Slot(msgspec.Struct, frozen=True):
    member: str
    offset: int = 0
    size: int = 0
    shape: tuple[int, ...] = ()
    dtype: str = ""
    scalar: bool = False
    note: str = ""
    """For a slot without a dtype, why it could not be made."""


class Contents(msgspec.Struct, frozen=True):
    slots: list[Slot]
    notes: tuple[str, ...] = ()
    loss: str = ""
    """Why some rows are missing."""
    format_version: int = FORMAT_VERSION


Builder = Callable[[File, str, Progress], None]
"""Writes the entry for a file at the given path, ending with `finish_entry`. It must pickle."""


def finish_entry(stream: IO[bytes], contents: Contents) -> None:
    text = msgspec.json.encode(contents)
    stream.seek(0, os.SEEK_END)
    stream.write(text + len(text).to_bytes(8, "little"))
    stream.flush()
    os.fsync(stream.fileno())


_open_entries: "weakref.WeakValueDictionary[int, Derived]" = weakref.WeakValueDictionary()
_building = threading.RLock()


class Derived:
    """A ByteSource over the entry that `builder` makes from `origin`."""

    def __init__(self, origin: File, builder: Builder, purpose: str) -> None:
        self.origin, self.builder, self.purpose = origin, builder, purpose
        self.entry: File | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "entry": None}

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        self._current().read_pieces(pieces)

    def mapping(self) -> mmap.mmap | None:
        return self._current().mapping()

    def _current(self) -> File:
        self.origin.check_unchanged()
        with suppress(ChangedOnDisk):
            if self.entry:
                self.entry.check_unchanged()
                return self.entry
        with _building:
            self.load(Progress())
        assert self.entry
        return self.entry

    def load(self, progress: Progress) -> Contents:
        """Builds the entry unless it is there."""
        path = os.path.join(_folder(), f"{self._key()}.arrays")
        contents = _contents(path)
        if contents is None:
            with explained("write the cache at", path):
                self._build(path, progress)
            contents = _contents(path)
        if contents is None:
            raise ChangedOnDisk(f"{path} changed on disk: reload {self.origin.path}.")
        self.entry = File.at(path)
        _open_entries[id(self)] = self
        return contents

    def _key(self) -> str:
        origin = self.origin
        with explained("open", origin.path):
            status = os.stat(origin.path)
        identity = VERSION, FORMAT_VERSION, self.purpose, origin, status.st_ino, status.st_ctime_ns
        # The first bytes too, for file systems whose clocks count in whole seconds.
        return hashlib.sha256(ascii(identity).encode() + origin.read(0, 1 << 16)).hexdigest()[:32]

    def _build(self, path: str, progress: Progress) -> None:
        descriptor, partial = tempfile.mkstemp(".partial", dir=os.path.dirname(path))
        os.close(descriptor)
        try:
            self.builder(self.origin, partial, progress)
            self.origin.check_unchanged()
            os.replace(partial, path)
        finally:
            with suppress(FileNotFoundError):
                os.remove(partial)
        _evict(path)


def _contents(path: str) -> Contents | None:
    with (
        suppress(OSError, ValueError, OverflowError, msgspec.DecodeError),
        open(path, "rb") as entry,
    ):
        end = entry.seek(-8, os.SEEK_END)
        length = int.from_bytes(entry.read(), "little")
        entry.seek(end - length)
        contents = msgspec.json.decode(entry.read(length), type=Contents)
        return contents if contents.format_version == FORMAT_VERSION else None
    return None


def _folder() -> str:
    folder = os.path.join(platformdirs.user_cache_dir("npylens", appauthor=False), "arrays")
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else _temporary_folder().name


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="npylens-", ignore_cleanup_errors=True)


def has_room(size: int) -> bool:
    """Whether one more open entry keeps the cache within its bounds, and leaves the disk room."""
    held = _held()
    within = len(held) < MOST_ENTRIES and sum(held.values()) + size <= MOST_BYTES
    with explained("measure", _folder()):
        return within and shutil.disk_usage(_folder()).free > 4 * size


def _held() -> dict[str, int]:
    """The size of each entry that this process has open."""
    entries = (each.entry for each in list(_open_entries.values()))
    return {entry.path: entry.size for entry in entries if entry}


def _evict(newest: str) -> None:
    """Deletes the oldest entries past the bounds, except those that this process has open."""
    held = {newest, *_held()}
    entries = []
    for name in os.listdir(os.path.dirname(newest)):
        with suppress(OSError):
            status = os.stat(path := os.path.join(os.path.dirname(newest), name))
            entries.append((status.st_mtime, status.st_size, path))
    total = 0
    for count, (modified, size, path) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        if path.endswith(".partial"):
            spare = time.time() - modified > _ABANDONED_SECONDS
        else:
            spare = path not in held and (total > MOST_BYTES or count > MOST_ENTRIES)
        if spare:
            with suppress(OSError):
                os.remove(path)
