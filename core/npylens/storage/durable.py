"""Durable writes."""

import ctypes
import errno
import os
import sys
import threading
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec
import xxhash

from npylens.base.chunking import CHUNK_BYTES
from npylens.base.errors import explain, explained
from npylens.base.progress import Progress
from npylens.storage.replacing import replace_file

_CAN_ADVISE = hasattr(os, "posix_fadvise")
_LINUX = sys.platform == "linux"
_ADVISE_BYTES = 4 << 20
_SYNC_BYTES = 32 << 20
# What network shares answer.
_NO_FULL_SYNC = errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY
_WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)


class Block(msgspec.Struct, frozen=True, omit_defaults=True):
    """A stretch of a file. A file's blocks cover it from start to end."""

    offset: int
    size: int
    xxh3_64: str
    listed: int = 0
    """In an index of files: the disk space that those in this stretch take."""


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def sync_file(descriptor: int) -> None:
    """On macOS, fsync leaves the bytes in the drive's own cache, which a power cut empties."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _NO_FULL_SYNC:
                raise
    os.fsync(descriptor)


@lru_cache(maxsize=16)
def _turn_at(path: Path) -> threading.Lock:
    """Writes to one file take turns anyway. Waiting here sleeps, where the kernel would spin."""
    return threading.Lock()


def write_block(path: Path, offset: int, buffers: Iterable[bytes | memoryview]) -> Block:
    """Writes, hashes and syncs a stretch of a file. Never truncates, so it is safe to repeat."""
    digest, position, flushed = xxhash.xxh3_64(), offset, offset
    turn = _turn_at(path)
    try:
        descriptor = os.open(path, _WRITING, 0o666)
        with open(descriptor, "wb") as file:
            file.seek(offset)
            for buffer in buffers:
                digest.update(buffer)
                with turn:
                    position += file.write(buffer)
                # Keeping the disk busy all along is twice as fast as one sync at the end, and
                # leaves little for Cancel to wait for.
                if _CAN_ADVISE and position - flushed >= _ADVISE_BYTES:
                    _write_back(descriptor, offset, position)
                    flushed = position
                elif position - flushed >= _SYNC_BYTES:
                    os.fsync(descriptor)
                    flushed = position
            file.flush()
            sync_file(descriptor)
            if _CAN_ADVISE and flushed > offset:
                _write_back(descriptor, offset, position)
    except OSError as error:
        raise explain(error, "write", path) from error
    return Block(offset, position - offset, digest.hexdigest())


def _write_back(descriptor: int, start: int, stop: int) -> None:
    """Starts writing the new pages, and frees those that have reached the disk.

    The next writes reuse them, which is quicker than fresh ones and leaves the inputs cached.
    """
    os.posix_fadvise(descriptor, start, stop - start, os.POSIX_FADV_DONTNEED)


class ManyFiles:
    """Writes small files below a folder. Where it can, one call syncs them all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._syncfs = (
            getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None) if _LINUX else None
        )

    def write(self, name: str, content: bytes) -> None:
        path = os.path.join(self._folder, name)
        try:
            try:
                descriptor = os.open(path, _WRITING | os.O_EXCL, 0o666)
            except FileExistsError:
                os.unlink(path)  # Not written over, since it may be a link to another file.
                descriptor = os.open(path, _WRITING | os.O_EXCL, 0o666)
            try:
                rest = memoryview(content)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
                # On macOS, the sync of their index then empties the drive's cache for all.
                if not self._syncfs:
                    os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise explain(error, "write", path) from error

    def sync(self) -> None:
        if not self._syncfs:
            return
        with explained("write", self._folder):
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                if self._syncfs(descriptor):
                    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
            finally:
                os.close(descriptor)


def checksum(path: Path, block: Block, progress: Progress) -> str | None:
    """Of the bytes where `block` should be; None if the file is missing or ends before."""
    digest, remaining = xxhash.xxh3_64(), block.size
    buffer = memoryview(bytearray(min(CHUNK_BYTES, remaining)))
    if not path.is_file():
        return None
    with explained("read", path), open(path, "rb", buffering=0) as file:
        file.seek(block.offset)
        while remaining:
            count = file.readinto(buffer[:remaining])
            if not count:
                return None
            digest.update(buffer[:count])
            remaining -= count
            progress.advance(count)
    return digest.hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial_path(path).unlink(missing_ok=True)
        write_block(partial_path(path), 0, [content])
        replace_file(partial_path(path), path)
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Makes renames durable. Windows cannot open a folder, and some file systems refuse."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        pass
