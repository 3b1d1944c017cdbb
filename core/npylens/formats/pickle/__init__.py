"""Pickled arrays, dicts and lists."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.foreign import foreign_format
from npylens.formats.found import Reader

_PICKLE = re.compile(rb"\x80[\x02\x03][]}(c)]|\x80[\x04\x05][]}(\x8c\x95]|\([dl]p\d+\n|cnumpy\.")


READER = Reader(
    "pickle",
    ("*.pkl",),
    lambda _, head: bool(_PICKLE.match(head)) and not foreign_format(head),
    Lazy(f"{__name__}.reader", "read_pickle"),
    wanted=lambda _, options: options.trust_pickle,
    holds_arrays=False,
)
