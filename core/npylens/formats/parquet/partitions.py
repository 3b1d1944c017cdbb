"""The columns that a partitioned table keeps only in its folders' names, as in `year=2024/`."""

import os
import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote

import numpy as np

from npylens.data.column import Array, Concatenated, Repeated
from npylens.data.entry import Medium
from npylens.formats.found import Found
from npylens.formats.parquet.table import Table

_PARTITION = re.compile(r"([^=]+)=(.*)")
_WHOLE = re.compile(r"-?[0-9]{1,15}")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_columns(tables: Sequence[Table], root: str, taken: Collection[str]) -> list[Found]:
    """One for each key that is in the path of every shard below `root`, and not `taken`."""
    keyed = [_keys_in(table.file.path[len(root) :]) for table in tables]
    rows, arrays = [table.rows for table in tables], []
    for key in keyed[0]:
        if key not in taken and all(key in keys for keys in keyed):
            values = _typed([keys[key] for keys in keyed])
            parts = [Repeated(values[n : n + 1].reshape(()), count) for n, count in enumerate(rows)]
            found = Found(Concatenated(parts), Medium("folder names"), root, 0, address=key)
            found.shard_rows, found.shard_count = rows, len(rows)
            arrays.append(found)
    return arrays


def _keys_in(path: str) -> dict[str, str]:
    matches = map(_PARTITION.fullmatch, path.split(os.sep)[:-1])
    return {unquote(match[1]): unquote(match[2]) for match in matches if match}


def _typed(texts: list[str]) -> Array:
    """Nulls are read as in a file: as NaN, or as empty text."""
    if not all(text == _NULL or _WHOLE.fullmatch(text) for text in texts):
        return np.array(["" if text == _NULL else text for text in texts])
    return np.array([np.nan if text == _NULL else int(text) for text in texts])
