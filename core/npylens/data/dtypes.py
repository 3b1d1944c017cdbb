"""Finds a dtype in which several columns can be joined without changing a value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.data.column import Column


def common_dtype(columns: Sequence[Column], look: bool) -> np.dtype[Any] | None:
    """`look` allows reading whole numbers, to see whether they can stand beside decimals."""
    dtypes = {column.value_dtype for column in columns}
    if (
        look
        and not any(column.varying for column in columns)
        and dtypes == {np.dtype(np.int64), np.dtype(np.float64)}
    ):
        return np.dtype(np.float64) if all(map(_fits_float, columns)) else None
    return lossless_dtype(dtypes)


def lossless_dtype(dtypes: set[np.dtype[Any]]) -> np.dtype[Any] | None:
    """A dtype that holds every value of each of `dtypes`, if there is one."""
    if len(dtypes) == 1:
        return next(iter(dtypes))
    kinds = {dtype.kind for dtype in dtypes}
    if not (kinds <= set("biufc") or kinds in ({"S"}, {"U"})):
        return None
    common = np.result_type(*dtypes)
    # numpy promotes 64-bit integers to float64, which rounds them.
    if common.kind in "fc" and any(d.kind in "iu" and d.itemsize == 8 for d in dtypes):
        return None
    return common


def _fits_float(column: Column) -> bool:
    parts = (column.read(rows) for rows in chunks(range(len(column)), column.chunk_rows))
    return column.dtype.kind == "f" or all((abs(part) <= 2**53).all() for part in parts)
