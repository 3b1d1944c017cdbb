"""Copies from a memory map that lives only for that copy.

A map of a file that is cut meanwhile kills its reader. Windows refuses to cut a mapped file. On
Linux, a lease holds the writer back until the copy is made. With neither, nothing is mapped.
"""

import errno
import mmap
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

# Python has no name for it. Kernels before 5.14 refuse it, and then fault the pages in one by one.
_MADV_POPULATE_READ = 22 if sys.platform == "linux" else None
_HAS_LEASES = sys.platform == "linux"
_LONGEST_MAP = 16 << 20


@contextmanager
def writers_held_back(descriptor: int) -> Iterator[bool]:
    """Gives whether it is certain that nobody can cut the file meanwhile."""
    if sys.platform != "linux" or not _HAS_LEASES:
        yield sys.platform == "win32"
        return
    import fcntl

    try:
        # A waiting writer is announced by a signal. Unlike SIGIO, this one is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        leased = True
    except OSError:
        # Only the file's owner gets a lease, on a local disk, and while nobody writes to it.
        leased = False
    try:
        yield leased
    finally:
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def copy_mapped(descriptor: int, offset: int, buffer: memoryview) -> bool:
    """False if those bytes cannot be mapped, as when the file has become too short."""
    starts = range(0, len(buffer), _LONGEST_MAP)
    return all(_copy(descriptor, offset + at, buffer[at : at + _LONGEST_MAP]) for at in starts)


def _copy(descriptor: int, offset: int, buffer: memoryview) -> bool:
    skipped = offset % mmap.ALLOCATIONGRANULARITY
    try:
        mapping = mmap.mmap(
            descriptor, skipped + len(buffer), access=mmap.ACCESS_READ, offset=offset - skipped
        )
    except (OSError, ValueError):
        return False
    with mapping:
        if _MADV_POPULATE_READ is not None:
            try:
                mapping.madvise(_MADV_POPULATE_READ)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    return False
        # numpy lets go of the interpreter lock while it copies.
        np.copyto(np.frombuffer(buffer, np.uint8), np.frombuffer(mapping, np.uint8, offset=skipped))
    return True
