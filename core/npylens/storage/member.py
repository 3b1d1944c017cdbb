"""A file that lies inside another, and is read in place."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from npylens.base.errors import BadValue
from npylens.base.progress import Progress
from npylens.storage.files import ByteSource, File, Map, Piece


class DamagedMember(BadValue):
    """Damage that spares the archive's other members."""

    cause = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Member(File):
    """Its path leads through its archive, as in `photos.zip/cat/1.png`."""

    holder: File = field(repr=False)
    source: ByteSource = field(compare=False, repr=False)
    """Holds its bytes from `start` on."""
    start: int
    check: Callable[[Progress], None] | None = field(default=None, compare=False, repr=False)

    @property
    def on_disk(self) -> File:
        return self.holder.on_disk

    @property
    def depth(self) -> int:
        return self.holder.depth + 1

    @property
    def name(self) -> str:
        """A lone compressed file has its holder's path, and is named for what it holds."""
        name = os.path.basename(self.path)
        alone = self.path == self.holder.path and name.lower().endswith(".gz")
        return name[:-3] if alone else name

    @property
    def checks(self) -> tuple[Callable[[Progress], None], ...]:
        return (*self.holder.checks, self.check) if self.check else self.holder.checks

    def check_unchanged(self) -> None:
        self.holder.check_unchanged()

    def read(self, offset: int, count: int) -> bytes:
        buffer = bytearray(max(0, min(count, self.size - offset)))
        if buffer:
            self.source.read_pieces([(self.start + offset, memoryview(buffer))])
        return bytes(buffer)

    def read_once(self, count: int) -> bytes:
        return self.read(0, count)

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        self.source.read_pieces((self.start + self._inside(*piece), piece[1]) for piece in pieces)

    def _inside(self, offset: int, buffer: memoryview) -> int:
        """The bytes that follow a member are those of another."""
        if offset + len(buffer) > self.size:
            raise self._changed("ends early")
        return offset

    def mapping(self) -> Map | None:
        whole = self.source.mapping()
        return whole and memoryview(whole)[self.start : self.start + self.size]


def member_of(
    holder: File,
    path: str,
    size: int,
    source: ByteSource,
    start: int = 0,
    check: Callable[[Progress], None] | None = None,
) -> Member:
    time = holder.modified_ns
    return Member(path, size, time, holder=holder, source=source, start=start, check=check)
