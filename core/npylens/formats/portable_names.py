"""Makes names for files and folders, which every system can hold, out of users' text."""

import re
import unicodedata
from collections.abc import Iterable

from npylens.base.errors import NpylensError

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I)
_LONGEST_NAME = 240


def portable_name(text: str) -> str:
    """`a/b` gives `a%2Fb`. Different texts give different names."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)


def as_compared(name: str) -> str:
    """Two names are one file on macOS or Windows if this is the same for both."""
    return unicodedata.normalize("NFC", name).casefold()


def file_stems(columns: Iterable[str], reserved: int, dots: bool = True) -> dict[str, str]:
    """For each column, a name that leaves `reserved` bytes for what is added to it."""
    stems, taken = {}, dict[str, str]()
    for column in columns:
        stem = portable_name(column) if dots else portable_name(column).replace(".", "%2E")
        other = taken.setdefault(as_compared(stem), column)
        if other != column or len(stem.encode()) > _LONGEST_NAME - reserved:
            cause = f"differs from {other!r} only in case" if other != column else "is too long"
            raise NpylensError(
                f"The column name {column!r} {cause}, so it cannot name a file on every "
                "system. Open it under another name, as NAME=PATH."
            )
        stems[column] = stem
    return stems
