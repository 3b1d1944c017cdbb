"""Plain arrays made from inputs without random access: tables, pickles and compressed streams.

An entry is one file: the arrays, a JSON Contents, and the length of that JSON. It is keyed to its
source's identity and sealed with checksums. It is made again if it is deleted or damaged, even
while it is open.
"""

import hashlib
import json
import os
import shutil
import tempfile
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import IO

import msgspec
import platformdirs

from npylens.base.errors import ChangedOnDisk, NpylensError, explained
from npylens.base.progress import Progress
from npylens.base.version import VERSION
from npylens.storage.files import File, Map, Piece, release_files
from npylens.storage.permissions import can_write_in
from npylens.storage.replacing import replace_file
from npylens.storage.sealed import Sealed, Unsound, seal

FORMAT_VERSION = 2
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
    """Needs no sync: an entry that a crash has torn fails its checksums."""
    # Unlike msgspec, json can write a file name that is not UTF-8.
    text = json.dumps(msgspec.to_builtins(contents)).encode()
    stream.seek(0, os.SEEK_END)
    stream.write(text + len(text).to_bytes(8, "little"))
    stream.flush()


_open_entries: "weakref.WeakValueDictionary[int, Cached]" = weakref.WeakValueDictionary()
_building = threading.RLock()


class Cached(ABC):
    """A ByteSource over an entry."""

    _sealed: Sealed | None = None

    @abstractmethod
    def _key(self) -> str: ...

    @abstractmethod
    def _write(self, path: str, progress: Progress) -> None: ...

    @abstractmethod
    def _check_source(self) -> None: ...

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_sealed": None}

    @property
    def entry(self) -> File | None:
        """Reading it directly would pass by its checksums."""
        return self._sealed.file if self._sealed else None

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        sealed = self._current()
        if sealed.wholly_checked:
            sealed.file.read_pieces(pieces)
            return
        waiting = iter(pieces)
        if unread := _read_while_sound(sealed, waiting):
            sealed = self._rebuilt(sealed)
            if _read_while_sound(sealed, chain(unread, waiting)):
                raise _keeps_failing(sealed.file.path)

    def mapping(self) -> Map | None:
        sealed = self._current()
        mapping = sealed.file.mapping()
        if mapping is None or sealed.wholly_checked or sealed.is_sound(0, sealed.size):
            return mapping
        del mapping  # Windows replaces no file that is mapped.
        self._rebuilt(sealed)
        return None

    def _current(self) -> Sealed:
        self._check_source()
        with suppress(ChangedOnDisk):
            if sealed := self._sealed:
                sealed.file.check_unchanged()
                return sealed
        with _building:
            self.load(Progress())
        assert self._sealed
        return self._sealed

    def _rebuilt(self, damaged: Sealed) -> Sealed:
        with _building:
            if self._sealed is damaged:
                self._build(damaged.file.path, self._key(), Progress())
                self._sealed = None
            return self._current()

    def load(self, progress: Progress) -> Contents:
        """Builds the entry unless it is there."""
        key = self._key()
        path = os.path.join(_folder(), f"{key}.arrays")
        opened = _opened(path, key)
        if opened is None:
            try:
                self._build(path, key, progress)
            except NpylensError:
                # On Windows, when another process has made the same entry and is reading it.
                if _opened(path, key) is None:
                    raise
            opened = _opened(path, key)
        if opened is None:
            raise _keeps_failing(path)
        self._sealed, contents = opened
        _open_entries[id(self)] = self
        return contents

    def _build(self, path: str, key: str, progress: Progress) -> None:
        with explained("write the cache at", path):
            descriptor, partial = tempfile.mkstemp(".partial", dir=os.path.dirname(path))
            os.close(descriptor)
            try:
                self._write(partial, progress)
                self._check_source()
                seal(partial, key)
                if os.path.exists(path):
                    release_files()
                replace_file(partial, path)
            finally:
                with suppress(FileNotFoundError):
                    os.remove(partial)
            _sweeps.after_building(path)


class Derived(Cached):
    """The entry that `builder` makes from `origin`."""

    def __init__(self, origin: File, builder: Builder, purpose: str) -> None:
        self.origin, self.builder, self.purpose = origin, builder, purpose

    def _key(self) -> str:
        origin = self.origin
        # As it is now and here, since the origin may have been opened on another machine.
        on_disk = File.at(origin.on_disk.path)
        identity = VERSION, FORMAT_VERSION, self.purpose, origin.path, origin.size, on_disk
        # The first bytes too, for file systems whose clocks count in whole seconds.
        return hashlib.sha256(ascii(identity).encode() + origin.read(0, 1 << 16)).hexdigest()[:32]

    def _write(self, path: str, progress: Progress) -> None:
        self.builder(self.origin, path, progress)

    def _check_source(self) -> None:
        self.origin.check_unchanged()


class Keyed(Cached):
    """An entry that is made from many files or from none. `identity` must tell all of them."""

    def __init__(self, identity: str, write: Callable[[str, Progress], None]) -> None:
        self.identity, self.write = identity, write

    def _key(self) -> str:
        identity = VERSION, FORMAT_VERSION, self.identity
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]

    def _write(self, path: str, progress: Progress) -> None:
        self.write(path, progress)

    def _check_source(self) -> None:
        """Reading its sources does that, and reading the entry needs none."""


def _read_while_sound(sealed: Sealed, pieces: Iterator[Piece]) -> list[Piece]:
    """Stops at the first piece that lies in a damaged block, and gives it back."""
    unread = []

    def sound() -> Iterator[Piece]:
        for offset, buffer in pieces:
            if not sealed.is_sound(offset, len(buffer)):
                unread.append((offset, buffer))
                return
            yield offset, buffer

    sealed.file.read_pieces(sound())
    return unread


def _opened(path: str, key: str) -> tuple[Sealed, Contents] | None:
    try:
        sealed = Sealed(File.at(path), key)
        length = int.from_bytes(sealed.read(sealed.size - 8, 8), "little")
        text = sealed.read(sealed.size - 8 - length, length)
    except (Unsound, NpylensError):
        return None
    return sealed, msgspec.convert(json.loads(text), Contents)


def _keeps_failing(path: str) -> NpylensError:
    return NpylensError(
        f"The cache file {path} is damaged or gone as soon as it is written. Check that disk, and "
        "try again."
    )


def _folder() -> str:
    folder = os.path.join(platformdirs.user_cache_dir("npylens", appauthor=False), "arrays")
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder if can_write_in(folder) else _temporary_folder().name


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="npylens-", ignore_cleanup_errors=True)


def has_room(size: int) -> bool:
    """Whether one more open entry keeps the cache within its bounds, and leaves the disk room."""
    held = _held()
    within = len(held) < MOST_ENTRIES and sum(held.values()) + size <= MOST_BYTES
    with explained("measure", _folder()):
        return within and shutil.disk_usage(_folder()).free > 4 * size


def scratch_folder(size: int) -> str | None:
    """Where temporary files of that size can lie. The system's own folder may be in memory."""
    folder = _folder()
    return folder if shutil.disk_usage(folder).free > 4 * size else None


def _held() -> dict[str, int]:
    """The size of each entry that this process has open."""
    entries = (each.entry for each in list(_open_entries.values()))
    return {entry.path: entry.size for entry in entries if entry}


class _Sweeps:
    """A sweep looks at every entry, so one after each of many small entries would be quadratic."""

    def __init__(self) -> None:
        self._folder, self._entries, self._bytes = "", 0, 0

    def after_building(self, path: str) -> None:
        self._entries += 1
        self._bytes += os.path.getsize(path)
        due = self._entries >= MOST_ENTRIES // 10 or self._bytes >= MOST_BYTES // 64
        if due or os.path.dirname(path) != self._folder:
            self._folder, self._entries, self._bytes = os.path.dirname(path), 0, 0
            _evict(path)


_sweeps = _Sweeps()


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
