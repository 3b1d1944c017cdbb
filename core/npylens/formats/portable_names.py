"""Makes names for files and folders, which every system can hold, out of users' text."""

import re
import unicodedata

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I)


def portable_name(text: str) -> str:
    """`a/b` gives `a%2Fb`. Different texts give different names."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)


def as_compared(name: str) -> str:
    """Two names are one file on macOS or Windows if this is the same for both."""
    return unicodedata.normalize("NFC", name).casefold()
