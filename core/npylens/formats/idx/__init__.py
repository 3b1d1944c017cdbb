"""IDX, the format of MNIST and its successors, plain or compressed with gzip."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.idx.header import GZIP, first_bytes, is_idx
from npylens.storage.files import File

_ENDING = re.compile(r"[-._]?idx\d?([-._]u?(byte|short|int|float|double))?$|[-._]ubyte$", re.I)


def _knows(file: File, head: bytes) -> bool:
    if head.startswith(GZIP):
        return is_idx(first_bytes(file), None, file.name)
    return is_idx(head, file.size, file.name)


def _column_name(stem: str) -> str:
    """`train-images-idx3-ubyte` gives `train_images`."""
    return (_ENDING.sub("", stem) or stem).replace("-", "_")


READER = Reader(
    "IDX",
    ("*ubyte", "*ubyte.gz", "*.idx"),
    _knows,
    Lazy(f"{__name__}.reader", "read_idx"),
    claimed=re.compile(r"idx\d[-._]ubyte(\.gz)?$", re.IGNORECASE),
    gives_way=True,
    column_name=_column_name,
)
