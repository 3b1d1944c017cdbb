"""What the readers are given, and what they hand back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from npylens.base.errors import NpylensError
from npylens.base.lazy import Lazy
from npylens.base.progress import Progress
from npylens.data.column import Column, Counting
from npylens.data.entry import Medium, Storage
from npylens.data.note import Guess, Note
from npylens.data.rearranged import Rearranged
from npylens.data.stored import Stored
from npylens.formats.glance import Glance
from npylens.formats.open_options import OpenOptions
from npylens.storage.archive_tree import ArchiveTree
from npylens.storage.files import File

_READ_AS_UNKNOWN = Lazy("npylens.formats.raw.reader", "read_raw")


def _always(name: str, options: OpenOptions) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Reader:
    """How a format's files are known and read."""

    title: str
    suffixes: tuple[str, ...]
    """As the file dialog's patterns, such as `*.npy`."""
    knows: Callable[[File, bytes], bool]
    """From the first bytes."""
    read: Lazy = _READ_AS_UNKNOWN
    """Gives a list of Found from a Probe and the Opening, or from the Group if `reads_groups`."""
    reads_groups: bool = False
    wanted: Callable[[str, OpenOptions], bool] = _always
    """Whether a file of this name is data when it merely lies in a folder."""
    claimed: re.Pattern[str] | None = None
    """Names that are data whatever they hold, so that a broken shard is not passed over."""
    holds_arrays: bool = True
    """Beside its files, subfolders, tables and a few pictures may be incidental."""
    tabular: bool = False
    file_a_row: bool = False
    blank_shards: bool = False
    """A shard without rows has no first bytes to know it by."""
    counts_from_zero: bool = False
    """Its shards are numbered so, and a first one that is numbered 1 is a warning sign."""
    knows_folder: Callable[[str], bool] | None = None
    """For a format whose arrays are folders. Its Probe is of the folder, and has no head."""
    shape_of: Callable[["Probe"], tuple[int, ...]] | None = None
    """For a format of one array whose header is quick to read."""
    holds_metadata: bool = False
    """Its files may hold single values and lists of classes beside their rows."""
    gives_way: bool = False
    """In a folder of pictures or of plainer arrays, its files are taken for extras."""
    column_name: Callable[[str], str] | None = None
    """Makes a column's name of a file's stem, where that also spells out the format."""
    names_its_columns: bool = False
    """The file's own name adds nothing to theirs but a split."""
    partitioned: bool = False
    """Its files in folders such as `year=2024` are the shards of one table."""
    files_in: Lazy | None = None
    """For an archive: gives its files and folders from a File and the Opening."""
    unwrap: Lazy | None = None
    """For a compressed file: gives the File that it holds."""


class Probe(NamedTuple):
    """A file, and what its first bytes say that it is."""

    file: File
    reader: Reader
    head: bytes = b""
    """The first bytes, where the reader has a `shape_of`."""


@dataclass
class Group:
    """Files that are read as one: a lone file, the shards of an array, or a set of pictures."""

    name: str
    reader: Reader
    probes: list[Probe]
    keys: Sequence[object] = ()
    """What tells each shard from the others, such as its number."""
    split: str = ""
    """The word in the names that says which split they are of."""
    notes: tuple[Note, ...] = ()
    given_name: str = ""
    """The NAME of its source."""
    prefixed: bool = False
    """The names of its members begin with its own."""
    incidental: bool = False
    """It lay in a folder beside the arrays, and is left out unless it fits them."""
    classes: Sequence[str] = ()
    """For pictures, the names of the class folders. Their `keys` say which each lies in."""
    ordered: bool = True
    """Whether the names of the files give their order, as numbers do and ids do not."""
    unusable: dict[int, str] = field(default_factory=dict)
    """For pictures, the rows that have to be left out, with the reason."""
    arrays: "list[Found] | None" = None
    """What it holds, once it has been read."""
    masks: bool = False
    """For pictures: their names or their files show them to be masks."""
    related: bool = False
    """For pictures: their files show that another set is of the same samples."""
    by_name: bool = False
    """Each file is a row that is named for its sample, as a picture is."""

    @property
    def column_name(self) -> str:
        return self.given_name or self.name

    @property
    def pairs_by_name(self) -> bool:
        return self.reader.file_a_row or self.by_name

    @property
    def has_a_file_a_row(self) -> bool:
        shard_rows = self.arrays[0].shard_rows if self.arrays else ()
        return self.pairs_by_name or (len(shard_rows) > 1 and set(shard_rows) == {1})


def are_different_splits(one: Group, other: Group) -> bool:
    return bool(one.split and other.split and one.split != other.split)


@dataclass(slots=True)
class Found:
    """A column, before it has its final name and role."""

    column: Column
    medium: Medium
    path: str
    size: int
    member: str = ""
    """Its name inside a file that can hold several arrays."""
    notes: tuple[Note, ...] = ()
    fortran: bool = False
    big_endian: bool = False
    scalar: bool = False
    """It was saved without a row axis."""
    name: str = ""
    role: str = ""
    class_names: tuple[str, ...] = ()
    group: Group | None = None
    shard_rows: Sequence[int] = ()
    shard_count: int = 1
    promised_rows: int = 0
    """Of a cut-off file, the rows that its header counts."""
    checks: tuple[Callable[[Progress], None], ...] = ()
    split: str = ""
    """The split that the file says it is of, where names do not."""
    more_files: Sequence[File] = ()
    """Inputs besides those of its group, such as the chunks of a folder."""
    headings: tuple[str, ...] = ()
    history: tuple[Mapping[str, Any], ...] = ()
    stacked: bool = False
    """Each of its files or arrays was made one row."""
    refusal: NpylensError | None = None
    """Why this member cannot be read. The others of its file still can."""
    address: str = ""
    """Its place among nested groups, as in `train/x`."""
    beside_rows: bool = False
    """It describes the rows of its file, and is opened only by its name."""
    matrix: bool = False
    """It is of a format that gives even a vector two axes, and counts from 1."""
    row_axis: int | None = None
    """The stored axis that was guessed, or said, to count the rows."""
    as_stored: "Sequence[Found]" = ()
    """Each shard before any axis was moved. Kept only where the row axis is in question."""

    @property
    def storage(self) -> Storage:
        storage = Storage(self.medium, self.path, self.size, self.shard_count)
        if self.as_stored or (isinstance(self.column, Stored | Rearranged) and not self.stacked):
            shape = (self.as_stored[0] if self.as_stored else self).column.shape
            storage = replace(storage, stored_shape=shape, row_axis=self.row_axis)
        return replace(
            storage, order="Fortran" if self.fortran else "C", big_endian=self.big_endian
        )


def refused(member: str, path: str, error: NpylensError) -> Found:
    """Stands in for a member that cannot be read."""
    return Found(Counting(range(0)), Medium(""), path, 0, member, refusal=error)


@dataclass
class Opening:
    """One call of `open_sources`."""

    options: OpenOptions
    progress: Progress
    notes: list[Note] = field(default_factory=list)
    """Those that belong to no column."""
    guesses: list[Guess] = field(default_factory=list)
    used: set[str | tuple[str, str]] = field(default_factory=set)
    """The options that a reader could apply, as `option` or `(option, column)`."""
    archives: ArchiveTree = field(default_factory=ArchiveTree)
    glance: Glance | None = None
    """Lets it leave out most of a great many files."""

    def loss(self, text: str, way_out: str, details: Sequence[str] = ()) -> Note:
        """Says that rows are missing, which holds up the work unless the user has accepted it."""
        if self.options.salvage:
            return Note(f"{text} Only what is sound is used.", details=tuple(details))
        return Note(f"{text} " + way_out, "damaged", "salvage", tuple(details))
