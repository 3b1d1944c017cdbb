"""A seeded shuffle of all rows that takes no memory and is the same on every machine."""

import hashlib
import math
from functools import lru_cache

import numpy as np

from npylens.data.column import Array, Column, Indices, Rows, row_numbers

_ROUNDS = 12
_BLOCK_ROWS = 1 << 14


class Permutation(Column):
    """The numbers of `rows` in random order.

    A Feistel network works out each place alone. numpy's generators would need the whole order in
    memory, and do not promise the same stream in every release.
    """

    def __init__(self, rows: range, seed: int, purpose: str) -> None:
        self.first, self.key = rows.start, f"{seed}/{purpose}"
        self.shape, self.dtype = (len(rows),), np.dtype(np.int64)

    def read(self, rows: Rows) -> Array:
        if isinstance(rows, slice):
            # Chunks are short, and every column asks for the same ones.
            blocks = range(rows.start // _BLOCK_ROWS, rows.stop // _BLOCK_ROWS + 1)
            parts = [
                _block(self.key, len(self), block)[
                    max(rows.start - block * _BLOCK_ROWS, 0) : rows.stop - block * _BLOCK_ROWS
                ]
                for block in blocks
            ]
            return np.concatenate(parts) + self.first
        return _permute(self.key, len(self), rows) + self.first


@lru_cache(maxsize=16)
def _block(key: str, length: int, block: int) -> Indices:
    start = block * _BLOCK_ROWS
    return _permute(key, length, row_numbers(slice(start, min(start + _BLOCK_ROWS, length))))


def _permute(key: str, length: int, places: Indices) -> Indices:
    round_keys = np.frombuffer(hashlib.shake_128(key.encode()).digest(8 * _ROUNDS), "<u8")
    side = np.uint64(max(4, math.isqrt(length) + 1))
    values = places.astype(np.uint64)
    # The network shuffles a square that is a little too large. What lands outside goes round again.
    outside = np.arange(len(values))
    while len(outside):
        left, right = np.divmod(values[outside], side)
        for round_key in round_keys:
            total = left + (_mix(right + round_key) * side >> np.uint64(32))
            left, right = right, np.minimum(total, total - side)
        values[outside] = left * side + right
        outside = outside[values[outside] >= length]
    return values.astype(np.int64)


def _mix(values: Array) -> Array:
    """32 well-mixed bits, with the multipliers of SplitMix64."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(values >> np.uint64(32))
