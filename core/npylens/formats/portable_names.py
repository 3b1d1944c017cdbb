"""Makes names for files and folders, which every system can hold, out of users' text."""

import re
import sys
import unicodedata
from collections.abc import Iterable

from npylens.base.errors import NpylensError

# Windows takes these for devices, whatever ending follows.
_DEVICE = r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)"
_UNSAFE = re.compile(rf'[\x00-\x1f<>:"/\\|?*%]|^\.|^(?={_DEVICE}).', re.I)
_WINDOWS = sys.platform == "win32"
_LONGEST_NAME = 240


def portable_name(text: str) -> str:
    """`a/b` gives `a%2Fb`. Different texts give different names."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)


def split_stem(split: str) -> str:
    """What a split's folder is called. Only Windows respells one, such as `con` or `aux`."""
    return portable_name(split) if _WINDOWS else split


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
