"""The errors that users are meant to read."""

import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from errno import EACCES, EDQUOT, EFBIG, EINVAL, ENOENT, ENOSPC, EPERM, EROFS
from types import ModuleType

from npylens.base.remedies import Remedy, remedies_in


class NpylensError(Exception):
    """A refusal or failure. The message names the file, the cause and the way out.

    `remedy` is the option that gets past it, by default the first that the message names.
    `details` lists every item when the message names only a few.
    """

    def __init__(self, message: str, remedy: str = "", details: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.remedies = remedies_in(message)
        self.remedy = remedy or (self.remedies[0].option if self.remedies else "")
        self.details = tuple(details)


class ChangedOnDisk(NpylensError):
    """An input was replaced, cut or deleted after it was opened."""


class BadValue(NpylensError):
    """A value that a step cannot take. Running the same job again would meet it again."""


class Cancelled(Exception):
    """The user stopped the work."""


class NpylensWarning(UserWarning):
    """A note: what the command line prints after "Note:", and the window shows in a bar."""


_WAYS_OUT = {
    ENOENT: "Check the path.",
    ENOSPC: "Free some space and run the same job again; finished work is kept.",
    EDQUOT: "Free some space and run the same job again; finished work is kept.",
    EFBIG: "This disk or account limits file sizes. Choose another place, or more "
    + Remedy("shards")
    + ".",
    EACCES: "Check its permissions, or choose another place.",
    EPERM: "Check its permissions, or choose another place.",
    EROFS: "Choose a place that can be written to.",
}
_LONGEST_WINDOWS_PATH = 259


def _way_out_on_windows(code: int, path: str) -> str | None:
    """Its errors for these causes are the same as for others."""
    if code == EACCES:
        return "Close it in any program that has it open, or check its permissions."
    if code in (ENOENT, EINVAL) and len(path) > _LONGEST_WINDOWS_PATH:
        return (
            f"The path has {len(path)} characters, and Windows allows {_LONGEST_WINDOWS_PATH} "
            "unless long paths are enabled. Choose a shorter one."
        )
    if code == EINVAL and set(os.path.splitdrive(path)[1]) & set('<>:"|?*'):
        return 'Windows allows none of <>:"|?* in a name. Check the path.'
    return None


def explain(error: OSError, action: str, path: object) -> NpylensError:
    way_out = _WAYS_OUT.get(error.errno or 0, "Check the path and the disk, then try again.")
    if os.name == "nt":
        way_out = _way_out_on_windows(error.errno or 0, str(error.filename or path)) or way_out
    return NpylensError(f"Cannot {action} {path}: {error.strerror or error}. " + way_out)


@contextmanager
def explained(action: str, path: object) -> Iterator[None]:
    """Turns the operating system's errors into the product's own."""
    try:
        yield
    except OSError as error:
        raise explain(error, action, path) from error


def require_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise NpylensError(
            f"This needs {module}, which cannot be imported ({error}). Install it with: "
            f'pip install {module} (or, in a checkout of npylens, pip install ".[{extra}]")'
        ) from error
