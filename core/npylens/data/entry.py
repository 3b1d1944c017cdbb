"""A column with what is known about it: its role, its classes and how it is stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.column import Column
from npylens.data.roles import Role


@dataclass(frozen=True)
class Medium:
    """The facts of a way to store a column. Code asks for these, and never for the name."""

    name: str
    """For people: "npy", "compressed npz", "CSV", "images", "TFRecord"."""
    headings: bool = False
    """It is one column of a table, and is named by its heading."""
    file_a_row: bool = False
    has_order: bool = False
    """It can lie in C or in Fortran order."""
    mappable: bool = False
    """numpy can map the file as it is, so that merging it gains nothing."""
    streams: bool = False
    """Its shards are made for a trainer to stream."""
    resizes: bool = False
    """Its rows are picture files, which can be opened at another size."""
    unpickled: bool = False
    from_names: bool = False
    """Its values are the names of folders."""


@dataclass(frozen=True)
class Storage:
    """How a column lies on disk."""

    medium: Medium
    path: str
    """The file, or the folder of its shards."""
    size: int
    shards: int = 1
    order: Literal["C", "Fortran"] = "C"
    big_endian: bool = False
    stored_shape: tuple[int, ...] = ()
    """Of an array, or its first shard, whose rows could lie along another axis."""
    row_axis: int | None = None
    """The axis of `stored_shape` that was guessed, or said, to count the rows."""

    def facts(self) -> list[str]:
        """For people, without the size."""
        facts = [self.medium.name]
        if self.medium.has_order:
            facts.append(f"{self.order} order")
        if self.big_endian:
            facts.append("big-endian")
        if self.shards > 1:
            facts.append(counted(self.shards, "file"))
        return facts


@dataclass(frozen=True)
class Entry:
    """A column and what describes it."""

    column: Column
    role: Role
    storage: Storage
    class_names: tuple[str, ...] = ()
    """The names of classes 0, 1, 2 and so on."""
    source_split: str = ""
    """The split that its name or its manifest says it is of."""
    checks: tuple[Callable[[Progress], None], ...] = ()
    """Each raises if a checksum of the whole source is wrong, which scattered reads cannot tell."""
    joined_name: str = ""
    """Its name without the split word, if the dataset has several splits."""
    flat_names: Mapping[str, str] = field(default_factory=dict)
    """Of a column that was joined from splits: the name of each part, and its split."""
    absent: tuple[str, ...] = ()
    """The splits that lack this column."""
    headings: tuple[str, ...] = ()
    """Of the table columns that lie along its last axis."""
    history: tuple[Mapping[str, Any], ...] = ()
    """The value steps that made it, if it was read from an output."""
