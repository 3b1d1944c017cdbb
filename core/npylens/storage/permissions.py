"""Whether a folder can be written, known before a job starts."""

import os
from pathlib import Path

# Windows alone has it. It deletes a file as it is closed, even by a crash.
_DELETE_ON_CLOSE = getattr(os, "O_TEMPORARY", 0)


def can_write_in(folder: str | Path) -> bool:
    """On Windows, `os.access` says yes to every folder, so a file is made there to find out."""
    if not _DELETE_ON_CLOSE:
        return os.access(folder, os.W_OK | os.X_OK)
    # Not by tempfile, which trusts os.access and so tries for ever.
    probe = os.path.join(folder, f".npylens-{os.urandom(4).hex()}")
    try:
        os.close(os.open(probe, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _DELETE_ON_CLOSE))
    except OSError:
        return False
    return True
