"""What the planner and the runner need from an output format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import msgspec

from npylens.base.file_names import training_split
from npylens.base.lazy import Lazy
from npylens.base.progress import Progress
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.pairing import Pair, pair_among, pair_arguments
from npylens.formats.found import Reader
from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile, Tree

PictureChoice = Literal["keep", "png", "jpeg", "raw"]


@dataclass(frozen=True)
class Output:
    path: str
    to: str = "npy"
    shards: int | None = None
    """Shards for each split; None for about 200 MB each."""
    gzip: bool = False
    overwrite: bool = False
    pictures: PictureChoice | None = None
    """How pictures are stored. None leaves that to the format."""

    @property
    def given_options(self) -> list[str]:
        """Of those that only some formats take."""
        given = {"shards": self.shards is not None, "gzip": self.gzip, "pictures": self.pictures}
        return [option for option in given if given[option]]


@dataclass(frozen=True)
class OutputFormat:
    """What the command line, the dialogs and the planner know of a format that can be written."""

    name: str
    """As `--to` takes it."""
    title: str
    purpose: str
    """One line on who it is for."""
    file_noun: str
    reader: Reader
    writer: Lazy
    """Makes a Writer from a Dataset and an Output, or refuses them."""
    loading_lines: Lazy
    """Python that feeds a finished output to training, from its folder and manifest."""
    needs: str
    """What that Python needs."""
    options: frozenset[str] = frozenset()
    """The fields of Output that only some formats take."""
    ending: str = ""
    """For the default name of an output, in place of the action's own."""
    file_per_column: bool = False
    has_load_script: bool = False
    shard_pattern: str = ""
    """A glob that would feed the shards to training, along with any strangers."""


# A plan can have 100,000 shards, and the garbage collector would take most of its time.
class Piece(msgspec.Struct, frozen=True, gc=False):
    """One task: these rows, at this offset of this file. Running it twice changes nothing."""

    name: str
    offset: int
    rows: range
    size: int
    """Before compression, and with text at its longest."""
    column: str | None = None
    split: str = ""
    tree: Tree | None = None
    """That of its target."""
    interpreter_bound: bool = False
    """It is one of a long job that other processes could share, and threads could not."""


class Target(msgspec.Struct, frozen=True, gc=False):
    """One file of rows."""

    name: str
    split: str
    rows: int
    pieces: tuple[Piece, ...]
    column: str | None = None
    header: bytes = b""
    """Written last, so that no program takes an unfinished file for a whole one."""
    tree: Tree | None = None
    """The folder of pictures that it is the index of. Its writer is then a TreeWriter too."""


class Writer(Protocol):
    """Pickles as paths. `encode` may run on many threads or machines at once."""

    @property
    def data(self) -> Dataset:
        """The columns as they are written, which is how they must read back."""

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

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes | Iterator[bytes]]:
        """One that grows with the rows comes in parts."""


def dtype_name(column: Column) -> str:
    """A spelling that `numpy.dtype` reads back, except for structured dtypes."""
    dtype = column.value_dtype
    return f"{dtype.kind}{dtype.str[2:]}" if dtype.kind in "SU" else str(dtype)


def column_facts(entry: Entry) -> ColumnFacts:
    column = entry.column
    facts = ColumnFacts(column.row_shape, dtype_name(column), str(entry.role), entry.class_names)
    history = tuple(map(dict, entry.history))
    return msgspec.structs.replace(
        facts, absent=entry.absent, headings=entry.headings, history=history
    )


def pair_in(columns: Mapping[str, ColumnFacts]) -> Pair:
    return pair_among({name: (c.role.split(":")[0], c.shape) for name, c in columns.items()})


def batch_variables(manifest: Manifest) -> Iterator[tuple[str, str, str]]:
    """For loading code: each split, its variable, and the arguments that its loader takes."""
    training, pair = training_split(manifest.splits), pair_in(manifest.columns)
    for split in sorted(manifest.splits, key=lambda split: split != training):
        x, y = (n if n and split not in manifest.columns[n].absent else None for n in pair)
        arguments = pair_arguments(x, y) + ", batch_size=32"
        if split == training:
            yield split, "batches", arguments + ", shuffle=True"
        else:
            variable = f"{split}_batches" if split.isidentifier() else f"batches_{split}"
            yield split, variable, arguments
