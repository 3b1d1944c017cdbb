"""Zarr 2 and 3: folders of chunks."""

import os

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader

METADATA_NAMES = ("zarr.json", ".zarray", ".zgroup")


def _is_zarr(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in METADATA_NAMES)


READER = Reader(
    "Zarr",
    ("zarr.json", ".zarray", ".zgroup"),
    lambda file, head: head.startswith(b"{") and file.name in METADATA_NAMES,
    Lazy(f"{__name__}.reader", "read_zarr"),
    knows_folder=_is_zarr,
    holds_metadata=True,
    gives_way=True,
)
