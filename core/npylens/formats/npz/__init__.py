"""numpy's .npz archives."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader

_OTHER_ARCHIVES = ".zip", ".xlsx", ".pt", ".pth", ".keras"

READER = Reader(
    "numpy archive",
    ("*.npz",),
    lambda _, head: head.startswith((b"PK\3\4", b"PK\5\6")),
    Lazy(f"{__name__}.reader", "read_npz"),
    wanted=lambda name, _: not name.lower().endswith(_OTHER_ARCHIVES),
    claimed=re.compile(r"\.npz$", re.IGNORECASE),
)
