"""Tells a file from another of the same name, size and modification time."""

import os
import socket
from typing import NamedTuple

MACHINE = socket.gethostname()


class Identity(NamedTuple):
    """Has no device number, since that differs between machines and between mounts."""

    inode: int
    changed_ns: int
    """No program can set this time back, and a new file may well get an old one's inode."""
    access: int
    """A digest of its permissions, its owner and its number of links."""

    @staticmethod
    def of(status: os.stat_result) -> "Identity":
        if os.name == "nt":  # There, st_ctime has different meanings in stat and in fstat.
            return Identity(status.st_ino, 0, 0)
        access = hash((status.st_mode, status.st_uid, status.st_gid, status.st_nlink))
        return Identity(status.st_ino, status.st_ctime_ns, access)

    def fits(self, status: os.stat_result) -> bool:
        if status.st_ctime_ns == self.changed_ns:
            # Disks that keep no time of change, such as FAT and cloud mounts, also renumber files.
            return status.st_ino == self.inode or self.changed_ns == status.st_mtime_ns
        if not self.changed_ns:
            # Windows gives no number for a file that it cannot open just now.
            return status.st_ino == self.inode or not (status.st_ino and self.inode)
        now = Identity.of(status)
        # chmod and ln move the time of change too, and do no harm.
        return now == self or (now.inode == self.inode and now.access != self.access)
