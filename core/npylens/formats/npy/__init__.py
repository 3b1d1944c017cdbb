"""numpy's .npy files."""

import re

from npylens.base.lazy import Lazy
from npylens.data.entry import Medium
from npylens.formats.found import Probe, Reader
from npylens.formats.npy.header import MAGIC, read_header
from npylens.formats.writing import OutputFormat

NPY = Medium("npy", has_order=True, mappable=True)


def _shape_of(probe: Probe) -> tuple[int, ...]:
    return read_header(probe.head, probe.file.read, 0, probe.file.path).shape


READER = Reader(
    "numpy array",
    ("*.npy",),
    lambda _, head: head.startswith(MAGIC),
    Lazy(f"{__name__}.reader", "read_npy"),
    claimed=re.compile(r"\.npy$", re.IGNORECASE),
    shape_of=_shape_of,
)
WRITER = OutputFormat(
    "npy",
    ".npy files",
    "One array for each column, for numpy and anything that reads it.",
    ".npy file",
    READER,
    Lazy(f"{__name__}.writer", "npy_writer"),
    Lazy(f"{__name__}.writer", "loading_lines"),
    needs="npylens and TensorFlow",
    options=frozenset(["shards"]),
    file_per_column=True,
)
