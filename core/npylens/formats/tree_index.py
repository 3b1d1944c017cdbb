"""The index of a folder with a picture file for each row.

A manifest that listed every picture would grow with the data. It lists the index instead, which
holds HEADER and then one RECORD for each row.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import xxhash

from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.formats.manifest import Tree
from npylens.formats.writing import Piece
from npylens.storage.files import File

RECORD = np.dtype(
    [
        ("subfolder", "<u4"),
        ("is_jpeg", "<u4"),
        ("height", "<u4"),
        ("width", "<u4"),
        ("size", "<u8"),
        ("xxh3_64", "<u8"),
    ]
)
HEADER = b"npylens picture index 1\n".ljust(RECORD.itemsize, b"\0")
_DISK_BLOCK = 4096


class Pictures(NamedTuple):
    """Some rows of a tree."""

    rows: range
    """Counted from the start of the split."""
    records: Array
    files: Sequence[bytes]


class TreeWriter(Protocol):
    """A Writer with targets that are indexes. Its `encode` gives these same records."""

    def pictures(self, piece: Piece, progress: Progress) -> Iterator[Pictures]: ...


def offset_of(row: int) -> int:
    return len(HEADER) + row * RECORD.itemsize


def rows_at(offset: int, size: int) -> range:
    """Those whose records lie in a stretch of an index."""
    start, stop = ((place - len(HEADER)) // RECORD.itemsize for place in (offset, offset + size))
    return range(max(start, 0), stop)


def records_for(files: Sequence[bytes], subfolders: Array | int, sizes: Array) -> Array:
    """`sizes` has the height and the width of each."""
    records = np.empty(len(files), RECORD)
    records["subfolder"] = subfolders
    records["is_jpeg"] = [file.startswith(b"\xff\xd8") for file in files]
    records["height"], records["width"] = sizes.T
    records["size"] = [len(file) for file in files]
    records["xxh3_64"] = [xxhash.xxh3_64_intdigest(file) for file in files]
    return records


def disk_bytes(sizes: Array) -> int:
    """What files of these sizes take, which for small pictures is several times their bytes."""
    return int(((sizes + (_DISK_BLOCK - 1)) // _DISK_BLOCK).sum()) * _DISK_BLOCK


def read_records(index: Path, tree: Tree, rows: range, packed: File | None = None) -> Array:
    """`packed` is the index, if it lies in an archive."""
    if packed:
        data = packed.read(offset_of(rows.start), len(rows) * RECORD.itemsize)
        records = np.frombuffer(data, RECORD, len(data) // RECORD.itemsize)
    else:
        with explained("read", index), open(index, "rb") as file:
            file.seek(offset_of(rows.start))
            records = np.fromfile(file, RECORD, len(rows))
    if len(records) < len(rows) or (records["subfolder"] >= len(tree.subfolders)).any():
        raise NpylensError(f"{index} is cut off or damaged. Copy it again, or convert again.")
    return records


def names_of(tree: Tree, rows: range, records: Array) -> list[str]:
    """Relative to the tree's folder."""
    places = zip(rows, records["subfolder"].tolist(), records["is_jpeg"].tolist(), strict=True)
    return [tree.name_of(row, subfolder, bool(is_jpeg)) for row, subfolder, is_jpeg in places]
