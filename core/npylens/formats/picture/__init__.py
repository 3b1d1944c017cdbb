"""Picture files, one for each row."""

import re

from npylens.base.file_names import PICTURE_SUFFIXES
from npylens.base.lazy import Lazy
from npylens.formats.found import Reader

PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff[\xc0-\xfe]|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM.{12}[\x0c-\x7c]\0\0\0",
    re.DOTALL,
)


READER = Reader(
    "picture",
    tuple(f"*{suffix}" for suffix in PICTURE_SUFFIXES),
    lambda _, head: bool(PICTURE.match(head)),
    Lazy(f"{__name__}.reader", "read_pictures"),
    reads_groups=True,
    holds_arrays=False,
    file_a_row=True,
)
