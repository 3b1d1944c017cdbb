"""Locks between processes, also on file systems that have no flock."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Taken(Exception):
    """Somebody else holds the lock."""

    def __init__(self, path: Path, may_be_stale: bool) -> None:
        super().__init__(path)
        self.way_out = f" If it has stopped, delete {path}." if may_be_stale else ""


@contextmanager
def locked(path: Path, seconds: float = 0, tidy: bool = False) -> Iterator[None]:
    """Waits `seconds` at most. `tidy` removes the file afterwards, and suits no lock with waiters.

    The system frees a flock when its holder dies. Without flock, the file itself is the lock, and
    filelock can tell that its holder is dead only on the machine where that one ran.
    """
    from filelock import FileLock, SoftFileLock, Timeout

    native = _has_locks(path.parent)
    lock = FileLock(path) if native else SoftFileLock(path)
    try:
        # The attempt that clears a dead holder's file does not take the lock, so there are more.
        lock.acquire(seconds if native else max(seconds, 0.5))
    except Timeout:
        raise Taken(path, may_be_stale=not native) from None
    try:
        yield
    finally:
        # Removed while held where the system allows it; filelock does so itself on Windows.
        if tidy and native:
            with suppress(OSError):
                os.unlink(path)
        lock.release()


def _has_locks(folder: Path) -> bool:
    """Lustre, NFS, SMB and FUSE can each lack flock, and each says so with another error."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder, prefix=".npylens-") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True
