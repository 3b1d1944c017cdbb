"""What Parquet and Arrow files share: rows in groups, each of which is decoded from its start."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from npylens.base import limits
from npylens.base.errors import BadValue, NpylensError
from npylens.data.entry import Medium
from npylens.formats.parquet.leaves import Leaf
from npylens.storage.files import File


class Counts(NamedTuple):
    """What a file says of a leaf in one group, without the group being read."""

    values: int
    may_have_nulls: bool
    stored_bytes: int


class Table(ABC):
    """It is thread-safe, and pickles as a path."""

    medium: Medium
    schema: Any
    whole_bytes = 0
    """The most that has to be read at once, if the library cannot read a part of a group."""

    def __init__(self, file: File, group_rows: Sequence[int]) -> None:
        self.file = file
        if min(group_rows, default=0) < 0 or sum(group_rows) > limits.ROWS:
            raise ValueError("it claims an impossible number of rows")
        self.starts = [0, *accumulate(group_rows)]
        """The first row of each group, and the number of rows."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file,)

    @property
    def rows(self) -> int:
        return self.starts[-1]

    @property
    def groups(self) -> list[int]:
        """Those that have rows."""
        return [group for group in range(len(self.starts) - 1) if self.rows_in(group)]

    def rows_in(self, group: int) -> int:
        return self.starts[group + 1] - self.starts[group]

    @abstractmethod
    def counts(self, leaf: Leaf, group: int) -> Counts: ...

    @abstractmethod
    def arrays(self, leaf: Leaf, group: int) -> Iterator[Any]:
        """A group's rows, about a chunk at a time, as arrays of the leaf's outermost field."""

    @abstractmethod
    def held_bytes(self, leaf: Leaf, group: int) -> int:
        """About the most that `arrays` holds."""


@contextmanager
def damage_named(file: File, column: str = "") -> Iterator[None]:
    """pyarrow's own errors are of many kinds, and those of the input pass through it."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        file.check_unchanged()
        label = f"{column} in {file.path}" if column else file.path
        reason = str(error).partition("\n")[0].strip(". ")
        if isinstance(error, pa.ArrowNotImplementedError):
            raise NpylensError(f"{label} cannot be read: {reason}. Save it otherwise.") from error
        raise BadValue(f"{label} is damaged: {reason}. Download or save it again.") from error


def cut_off(file: File, sign: str) -> NpylensError:
    return NpylensError(f"{file.path} is cut off: {sign}. Download or save it again.")
