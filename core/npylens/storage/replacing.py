"""Replacing files on Windows, which refuses while any program has one of them open."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

Place = str | os.PathLike[str]

OPEN_FILES_STAY = os.name == "nt"
_PAUSES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5


def replace_file(new: Place, place: Place) -> None:
    """Outwaits a brief reader, such as a virus scanner, the search index or another window."""
    for pause in _PAUSES if OPEN_FILES_STAY else ():
        with suppress(PermissionError):
            return os.replace(new, place)
        time.sleep(pause)
    return os.replace(new, place)


def first_held(paths: Iterable[Place]) -> Place | None:
    """A file that could not be replaced or removed now. Asking changes nothing."""
    for path in paths if OPEN_FILES_STAY else ():
        try:
            with suppress(FileNotFoundError):
                replace_file(path, path)
        except PermissionError:
            return path
    return None
