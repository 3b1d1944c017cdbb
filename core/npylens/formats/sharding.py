"""Cuts a split into the shards of an output."""

from collections.abc import Sequence
from itertools import pairwise

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.dataset import Dataset
from npylens.formats.manifest import OutputFile

SHARD_BYTES = 200_000_000
MOST_SHARDS = 99_999


def shard_ranges(rows: range, row_bytes: float, shards: int | None) -> list[range]:
    """`shards` of them, or else as many as make each about SHARD_BYTES; at most one a row."""
    if shards is not None and not 1 <= shards <= MOST_SHARDS:
        raise NpylensError(f"Cannot write {shards} shards. Choose from 1 to {MOST_SHARDS:,}.")
    wanted = shards or min(round(len(rows) * row_bytes / SHARD_BYTES), MOST_SHARDS)
    count = max(1, min(wanted, len(rows)))
    bounds = [rows.start + len(rows) * shard // count for shard in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(bounds)]


def few_rows_notes(data: Dataset, shards: int | None) -> list[str]:
    return [
        Remedy("shards", shards)
        + f" is more than the {counted(len(rows), 'row')} of {split}, so each row is a shard."
        for split, rows in data.splits.items()
        if shards and shards > len(rows) > 0
    ]


def by_split(files: Sequence[OutputFile]) -> dict[str, list[OutputFile]]:
    splits: dict[str, list[OutputFile]] = {}
    for file in files:
        if file.split is not None:
            splits.setdefault(file.split, []).append(file)
    return splits
