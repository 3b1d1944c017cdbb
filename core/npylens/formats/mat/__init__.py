"""MATLAB's .mat files, of every version."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.members import is_no_model
from npylens.storage.files import File

HEADER_BYTES = 128
_TEXT = re.compile(rb"MATLAB \d\.\d MAT-file")
# Other programs write their own text, but all end the header with the version and byte order.
_ENDINGS = (b"\0\1IM", b"\1\0MI", b"\0\2IM")
# Version 4 has no magic number: a type below 53, two lengths, a flag and the length of a name.
_VERSION_4 = re.compile(rb"[\0-4]\0\0\0.{8}[\0\1]\0\0\0[\2-@]\0\0\0[A-Za-z]", re.DOTALL)


def is_version_4(head: bytes) -> bool:
    return bool(_VERSION_4.match(head))


def _knows(file: File, head: bytes) -> bool:
    if _TEXT.match(head):
        return True
    return file.path.endswith(".mat") and (head[124:128] in _ENDINGS or is_version_4(head))


READER = Reader(
    "MATLAB",
    ("*.mat",),
    _knows,
    Lazy(f"{__name__}.reader", "read_mat"),
    wanted=is_no_model,
    gives_way=True,
    holds_metadata=True,
)
