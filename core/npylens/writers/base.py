"""What the planner and the runner need from an output format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import msgspec

from npylens.column import Column
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.progress import Progress


# A plan can have 100,000 shards, and the garbage collector would take most of its time.
class Piece(msgspec.Struct, frozen=True, gc=False):
    """One task: these rows, at this offset of this file. Running it twice changes nothing."""

    name: str
    offset: int
    rows: range
    size: int
    """Before compression, and with text at its longest."""
    column: str | None = None


class Target(msgspec.Struct, frozen=True, gc=False):
    """One file of rows."""

    name: str
    split: str
    rows: int
    pieces: tuple[Piece, ...]
    column: str | None = None
    header: bytes = b""
    """Written last, so that no program takes an unfinished file for a whole one."""


class Writer(Protocol):
    """Pickles as paths. `encode` may run on many threads or machines at once."""

    @property
    def companion_names(self) -> Sequence[str]:
        """The small files that are written after the rows."""

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def worker_bytes(self) -> int:
        """The most memory that one `encode` takes."""

    def facts(self) -> dict[str, ColumnFacts]: ...

    def targets(self) -> list[Target]: ...

    def shrinkage(self) -> float | None:
        """The expected share of the pieces' sizes that is written; None if they are exact."""

    def encode(self, piece: Piece, progress: Progress) -> Iterator[bytes | memoryview]:
        """Each buffer is valid until the next is asked for. Reports `piece.size` in all."""

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]: ...


def dtype_name(column: Column) -> str:
    """A spelling that `numpy.dtype` reads back, except for structured dtypes."""
    dtype = column.dtype
    return f"{dtype.kind}{dtype.str[2:]}" if dtype.kind in "SU" else str(dtype)
