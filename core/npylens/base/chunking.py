"""Cuts long work into pieces that fit in memory."""

from collections.abc import Iterator

# Small enough to stay in a core's cache between being read and being written.
CHUNK_BYTES = 1 << 20


def chunks(rows: range, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, rows.stop)) for start in rows[::size])
