"""Dumps of values without a header."""

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader

READER = Reader(
    "raw values",
    ("*.bin", "*.raw"),
    lambda _file, _head: True,
    Lazy(f"{__name__}.reader", "read_raw"),
    wanted=lambda _, options: bool(options.raw),
)
