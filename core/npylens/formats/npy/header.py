"""Reads the header of an .npy array, versions 1 to 3.

numpy's public readers lack version 3, accept negative shapes and refuse wide tables.
"""

import ast
import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.wording import size_text

MAGIC = b"\x93NUMPY"
USUAL_HEADER_BYTES = 128


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fortran: bool
    size: int
    """Of the header itself, from the magic string to the first value."""
    data_bytes: int


def read_header(start: bytes, read: Callable[[int, int], bytes], offset: int, path: str) -> Header:
    """`start` is what has been read from `offset` already; `read(offset, count)` gets more."""
    try:
        text_start = 10 if start[6:7] == b"\1" else 12
        if len(start) < text_start:
            raise ValueError("it is cut off")
        if start[6] not in (1, 2, 3):
            raise ValueError(f"it is of version {start[6]}, and versions 1 to 3 are known")
        size = text_start + int.from_bytes(start[8:text_start], "little")
        if size > limits.HEADER_BYTES:
            limit = size_text(limits.HEADER_BYTES)
            raise ValueError(f"it claims {size_text(size)}, and the limit is {limit}")
        whole = start[:size] if size <= len(start) else read(offset, size)
        if len(whole) < size:
            raise ValueError("it is cut off")
        return _parsed(whole, text_start)
    except ValueError as error:
        raise NpylensError(
            f"The header of {path} cannot be used: {error}. Download or save the file again."
        ) from error


@lru_cache(maxsize=256)
def _parsed(whole: bytes, text_start: int) -> Header:
    try:
        fields = _literal(whole[text_start:].decode("utf-8" if whole[6] == 3 else "latin-1"))
        shape, fortran = fields["shape"], fields["fortran_order"]
        dtype = np.lib.format.descr_to_dtype(fields["descr"])
    except Exception as error:  # Python's parser and numpy raise a dozen kinds between them.
        raise ValueError("it is damaged, or names a dtype that numpy lacks here") from error
    lengths = isinstance(shape, tuple) and all(type(n) is int and n >= 0 for n in shape)
    if not lengths or len(shape) > 31 or type(fortran) is not bool:
        raise ValueError("its shape or order is damaged")
    if dtype.subdtype or not dtype.itemsize:
        raise ValueError(f"an array cannot be of dtype {dtype}")
    check_size(shape, dtype)
    return Header(shape, dtype, fortran, len(whole), math.prod(shape) * dtype.itemsize)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except SyntaxError:
        # Python 2 wrote long integers as 28L.
        return ast.literal_eval(re.sub(r"(?<=\d)L(?=\s*[,)])", "", text.strip()))


def check_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Raises ValueError, with the reason as a clause, for an array past the limits."""
    if math.prod(length or 1 for length in shape[1:]) * dtype.itemsize > limits.ROW_BYTES:
        raise ValueError(f"one row is larger than the limit of {size_text(limits.ROW_BYTES)}")
    if shape and shape[0] > limits.ROWS:
        raise ValueError(f"it has more rows than the limit of {limits.ROWS:,}")
