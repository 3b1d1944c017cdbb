"""Finds identical rows: a hash picks the candidates, and their bytes decide."""

import pickle
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Array, Column, Indices, Rows

_TASK_BYTES = 16 << 20
_TASK_ROWS = 1 << 16
# Up to this size, a call to xxhash for each row costs more than the hashing.
_SHORT_ROW_BYTES = 512
_KEYS = np.array([xxh3_64_intdigest(b"", n) | 1 for n in range(_SHORT_ROW_BYTES // 8)], np.uint64)


def task_rows(columns: Sequence[Column]) -> int:
    row_bytes = sum(column.row_bytes for column in columns)
    return max(min(_TASK_ROWS, _TASK_BYTES // row_bytes), *(c.chunk_rows for c in columns))


def row_bytes_of(chunk: Array) -> Array:
    """A line of bytes for each row, the same for 0.0 and -0.0, and for every NaN."""
    flat = chunk.reshape(len(chunk), -1)
    if flat.dtype.kind == "O":
        return np.array([[_item_bytes(item) for item in row] for row in flat], object)
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    if flat.dtype.kind == "f":
        with np.errstate(invalid="ignore", over="ignore"):
            if flat.itemsize > 8:
                # Extended floats are padded with stray bytes.
                fraction, exponent = np.frexp(flat)
                high = fraction.astype(np.float64)
                flat = np.hstack([high, (fraction - high).astype(np.float64), exponent])
            flat = flat + flat.dtype.type(0)
        flat[np.isnan(flat)] = np.nan
    elif flat.dtype.kind == "b":
        flat = flat.view(np.uint8) != 0
    return flat.view(np.uint8)


def _item_bytes(item: Any) -> bytes:
    if isinstance(item, np.ndarray) and item.size and item.dtype.kind != "O":
        values = row_bytes_of(np.ascontiguousarray(item)[None])
        return f"{item.dtype}{item.shape}".encode() + values.tobytes()
    if isinstance(item, np.ndarray | list | tuple):
        return repr([_item_bytes(inner) for inner in item]).encode()
    return pickle.dumps(item)


def digests_of(chunk: Array) -> Array:
    lines = row_bytes_of(chunk)
    if lines.dtype.kind != "O" and lines.shape[1] <= _SHORT_ROW_BYTES:
        return _weighted_sums(lines)
    rows: Any = map(b"".join, lines) if lines.dtype.kind == "O" else lines
    return np.fromiter(map(xxh3_64_intdigest, rows), np.uint64, len(lines))


def _weighted_sums(lines: Array) -> Array:
    if padding := -lines.shape[1] % 8:
        lines = np.pad(lines, ((0, 0), (0, padding)))
    keys = _KEYS[: lines.shape[1] // 8]
    words = lines.view("<u8") * keys
    # Multiplying carries bits upwards only, so the high half is folded into the low between two.
    words ^= words >> np.uint64(32)
    return np.asarray(np.einsum("rw,w->r", words, keys[::-1]))


def mix_in(digests: Array, more: Array) -> None:
    """Extends the hashes of some columns by those of the next."""
    digests *= np.uint64(0x9E3779B97F4A7C15)
    digests += more


def repeated(digests: Array) -> Indices:
    """The rows whose hash is not theirs alone."""
    ordered = np.sort(digests)
    return occurring(digests, ordered[1:][ordered[1:] == ordered[:-1]])


def occurring(digests: Array, ordered: Array) -> Indices:
    """The rows whose hash is among the sorted hashes `ordered`."""
    found = np.zeros(len(digests), bool)
    if len(ordered):
        for block in chunks(range(len(digests)), _TASK_ROWS):
            places = np.searchsorted(ordered, digests[block])
            found[block] = ordered.take(places, mode="clip") == digests[block]
    return np.flatnonzero(found)


def first_identical(
    columns: Sequence[Column], rows: Indices, digests: Array, work: Work
) -> Indices:
    """For each of the ascending `rows`, the first of them that is identical to it.

    `digests` has the hash of every row of the columns.
    """
    firsts = _first_of_hash(rows, digests)
    unsettled = np.flatnonzero(~same_rows(columns, rows, firsts, work))
    while len(unsettled):
        collided = rows[unsettled]
        firsts[unsettled] = _first_of_hash(collided, digests)
        unsettled = unsettled[~same_rows(columns, collided, firsts[unsettled], work)]
    return firsts


def _first_of_hash(rows: Indices, digests: Array) -> Indices:
    """Works in blocks, since every row may be a candidate and np.unique keeps many copies."""
    ordered = digests[rows]
    ordered.sort()
    if len(ordered):
        ordered = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    lowest = np.full(len(ordered), len(digests), np.int64)
    firsts = np.empty_like(rows)
    for block in chunks(range(len(rows)), _TASK_ROWS):
        places = np.searchsorted(ordered, digests[rows[block]])
        np.minimum.at(lowest, places, rows[block])
        firsts[block] = lowest[places]
    return firsts


def same_rows(columns: Sequence[Column], rows: Indices, others: Indices, work: Work) -> Array:
    """Whether each of `rows` is identical, in every column, to its match in `others`."""
    if not len(rows):
        return np.zeros(0, bool)
    work.progress.begin("Comparing rows", len(rows), "rows")
    tasks = [(rows[part], others[part]) for part in chunks(range(len(rows)), task_rows(columns))]
    return np.concatenate(list(work.map(partial(_compare, columns), tasks)))


def _compare(columns: Sequence[Column], task: tuple[Indices, Indices], progress: Progress) -> Array:
    rows, others = task
    same = np.ones(len(rows), bool)
    pending = np.flatnonzero(rows != others)
    for column in columns:
        for block in chunks(range(len(pending)), column.chunk_rows):
            places = pending[block]
            distinct, spread = np.unique(others[places], return_inverse=True)
            mine = row_bytes_of(column.read(_as_range(rows[places])))
            theirs = row_bytes_of(column.read(_as_range(distinct)))
            same[places] &= (mine == theirs[spread]).all(axis=1)
            progress.check()
    progress.advance(len(rows))
    return same


def _as_range(ascending: Indices) -> Rows:
    first, last = int(ascending[0]), int(ascending[-1])
    return slice(first, last + 1) if last - first + 1 == len(ascending) else ascending
