"""All reading of input bytes: positional reads, memory maps, and the pool of open files.

Positional reads are the rule. They return short when a file is saved over, where a map kills the
process, and they leave no pages resident. Browsing maps for one copy at a time, with `browsing`.
The training loaders keep their maps, with `mapped`.

Windows cannot replace or delete an open file, so a read closes its file again, unless a piece of
work is going on: see `holding_files`.
"""

import io
import mmap
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from npylens.base.errors import ChangedOnDisk, explain, explained
from npylens.base.progress import Progress
from npylens.storage.identity import MACHINE, Identity
from npylens.storage.page_map import copy_mapped, writers_held_back

# A map holds a second handle, and macOS allows 256 in all.
MOST_OPEN_FILES = 24
_HAS_PREADV = hasattr(os, "preadv")
_CAN_ADVISE = hasattr(os, "posix_fadvise")
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
# macOS refuses a single read of 2 GiB.
_LONGEST_READ = 1 << 30

Piece = tuple[int, memoryview]
"""An offset, and the flat byte buffer to fill from there."""
Map = mmap.mmap | memoryview


class ByteSource(Protocol):
    """Bytes with random access. Thread-safe, and pickles as paths."""

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        """Fills every buffer completely, or raises NpylensError."""

    def mapping(self) -> Map | None:
        """All of the bytes, if the caller is inside `mapped` and they can be mapped."""


_maps_wanted = ContextVar("maps_wanted", default=False)
_browsing = ContextVar("browsing", default=False)


@contextmanager
def browsing() -> Iterator[None]:
    """Within this, the calling thread reads an array's bytes through short-lived memory maps."""
    token = _browsing.set(True)
    try:
        yield
    finally:
        _browsing.reset(token)


def is_browsing() -> bool:
    return _browsing.get()


@contextmanager
def mapped() -> Iterator[None]:
    """Within this, the calling thread gathers scattered rows through memory maps.

    They stay for the next time, so call `release_files` after the last.
    """
    token = _maps_wanted.set(True)
    try:
        yield
    finally:
        _maps_wanted.reset(token)


@dataclass(frozen=True, slots=True)
class File:
    """An input as it was when opened. Reading it after it has changed raises ChangedOnDisk."""

    path: str
    size: int
    modified_ns: int
    identity: Identity | None = None
    machine: str = field(default=MACHINE, compare=False, repr=False)
    """Where the identity was taken. A Dask worker elsewhere may see other numbers."""

    def __hash__(self) -> int:
        """Every read looks it up, and a string keeps its hash."""
        return hash(self.path)

    @staticmethod
    def at(path: str | os.PathLike[str]) -> "File":
        with explained("open", path):
            return File.of(os.path.abspath(path), os.stat(path))

    @staticmethod
    def of(path: str, status: os.stat_result) -> "File":
        return File(path, status.st_size, status.st_mtime_ns, Identity.of(status))

    @property
    def on_disk(self) -> "File":
        """Itself, or the archive that holds it. Only this one's path can be given to a library."""
        return self

    @property
    def depth(self) -> int:
        """How many archives it lies in."""
        return 0

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def checks(self) -> tuple[Callable[[Progress], None], ...]:
        """Each raises if a checksum of its archive is wrong, which scattered reads cannot tell."""
        return ()

    def check_unchanged(self) -> None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            raise self._changed("was deleted or moved") from None
        except OSError as error:
            raise explain(error, "read", self.path) from error
        if how := self._change_in(status):
            raise self._changed(how)

    def _change_in(self, status: os.stat_result) -> str:
        if status.st_size != self.size or status.st_mtime_ns != self.modified_ns:
            return "was saved over or cut"
        if self.identity and self.machine == MACHINE and not self.identity.fits(status):
            return "was replaced"
        return ""

    def read(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes; fewer only at the end of the file."""
        buffer = bytearray(max(0, min(count, self.size - offset)))
        self._read_with(self._fill_positionally, [(offset, memoryview(buffer))])
        return bytes(buffer)

    def read_once(self, count: int) -> bytes:
        """As `read` from the start, but quicker for a file that is not worth keeping open."""
        count = min(count, self.size)
        with suppress(OSError):
            descriptor = os.open(self.path, _READING)
            try:
                data = os.read(descriptor, count)
                if len(data) == count and not self._change_in(os.fstat(descriptor)):
                    return data
            finally:
                os.close(descriptor)
        return self.read(0, count)  # It names the cause, or finishes a short read.

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        self._read_with(self._fill_mapped if _browsing.get() else self._fill_positionally, pieces)

    def read_pieces_once(self, pieces: Iterable[Piece]) -> None:
        """As `read_pieces`, for one of too many files to keep open. Not for an archive's member."""
        self._read_with(self._fill_once, pieces)

    def _fill_once(self, pieces: Iterable[Piece]) -> bool:
        handle = _Handle(self.path)
        try:
            return handle.fill(pieces)
        finally:
            handle.close()

    def _fill_positionally(self, pieces: Iterable[Piece]) -> bool:
        if not _pool.holders and not _maps_wanted.get():
            return self._fill_once(pieces)
        return _pool.handle(self).fill(pieces)

    def _fill_mapped(self, pieces: Iterable[Piece]) -> bool:
        """Through a handle of its own, since a lease belongs to the handle."""
        with closing(_Handle(self.path)) as handle, writers_held_back(handle.descriptor) as safe:
            self.check_unchanged()
            for offset, buffer in pieces:
                # A map of less than a memory page costs more than it saves.
                worthwhile = safe and len(buffer) >= mmap.PAGESIZE
                copied = worthwhile and copy_mapped(handle.descriptor, offset, buffer)
                if not copied and not handle.fill([(offset, buffer)]):
                    return False
        return True

    def _read_with(self, fill: Callable[[Iterable[Piece]], bool], pieces: Iterable[Piece]) -> None:
        try:
            whole = fill(pieces)
        except OSError as error:
            self.check_unchanged()
            raise explain(error, "read", self.path) from error
        # Checked afterwards, so that bytes of a newer file are never handed out.
        self.check_unchanged()
        if not whole:
            raise self._changed("ends early")

    def mapping(self) -> Map | None:
        if not _maps_wanted.get():
            return None
        self.check_unchanged()
        with explained("read", self.path):
            return _pool.handle(self).map()

    def _changed(self, how: str) -> ChangedOnDisk:
        return ChangedOnDisk(f"{self.path} changed on disk: reload it. It {how} while open.")


def fetch_starts(files: Iterable[File], count: int) -> None:
    """Asks the disk for the first bytes of all at once, where the system allows."""
    for file in files if _CAN_ADVISE else ():
        if not file.depth:
            with suppress(OSError), closing(_Handle(file.path)) as handle:
                os.posix_fadvise(handle.descriptor, 0, count, os.POSIX_FADV_WILLNEED)


def valid_text(name: str) -> str:
    """A name that JSON and UTF-8 can hold: bytes that are not UTF-8 are spelled out, as \\xe9."""
    if name.isascii():
        return name
    try:
        return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return name.encode(errors="backslashreplace").decode()


class _Handle:
    """Closes when its last user lets go, so leaving the pool never breaks a read or a view."""

    descriptor = -1

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, _READING)
        self._lock = threading.Lock()
        self._stream: io.FileIO | None = None
        self._map: mmap.mmap | None = None

    def __del__(self, close=os.close) -> None:  # type: ignore[no-untyped-def]
        if self.descriptor >= 0:
            close(self.descriptor)

    def close(self) -> None:
        """For a handle with one user, which a traceback might otherwise keep open."""
        descriptor, self.descriptor = self.descriptor, -1
        os.close(descriptor)

    def fill(self, pieces: Iterable[Piece]) -> bool:
        descriptor = self.descriptor
        read = os.preadv if _HAS_PREADV else self._seek_and_read
        for offset, buffer in pieces:
            size = len(buffer)
            filled = read(descriptor, [buffer], offset) if size <= _LONGEST_READ else 0
            while filled < size:
                count = read(descriptor, [buffer[filled : filled + _LONGEST_READ]], offset + filled)
                if not count:
                    return False
                filled += count
        return True

    def _seek_and_read(self, descriptor: int, buffers: list[memoryview], offset: int) -> int:
        with self._lock:
            # Kept, since making one costs more system calls than a small read does.
            stream = self._stream = self._stream or io.FileIO(descriptor, closefd=False)
            stream.seek(offset)
            return stream.readinto(buffers[0])

    def map(self) -> mmap.mmap:
        with self._lock:
            if self._map is None:
                self._map = mmap.mmap(self.descriptor, 0, access=mmap.ACCESS_READ)
            return self._map


class _Pool:
    def __init__(self) -> None:
        self.holders: set[object] = set()
        self.reset()

    def reset(self) -> None:
        """Takes no lock, since the garbage collector may call it while one is held."""
        self._open: tuple[threading.Lock, OrderedDict[File, _Handle]] = (
            threading.Lock(),
            OrderedDict(),
        )

    def handle(self, file: File) -> _Handle:
        # Taken first, so that what is opened during a reset is dropped with the rest.
        lock, handles = self._open
        with lock:
            handle = handles.get(file)
            if handle:
                handles.move_to_end(file)
                return handle
        handle = _Handle(file.path)
        if self.holders or _maps_wanted.get():
            with lock:
                handles[file] = handle
                # Held past the lock, so that the old file is closed outside it.
                _oldest = len(handles) > MOST_OPEN_FILES and handles.popitem(last=False)
        return handle


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


def release_files() -> None:
    """Lets go of every open input. Windows cannot delete or replace a file that is held."""
    _pool.reset()


@contextmanager
def holding_files() -> Iterator[None]:
    """Within this, inputs stay open between reads, on every thread. Its end lets go of them."""
    holder = object()
    _pool.holders.add(holder)
    try:
        yield
    finally:
        _pool.holders.discard(holder)
        release_files()
