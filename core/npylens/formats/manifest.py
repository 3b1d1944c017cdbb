"""The manifest: what an output holds, what it was made from, and its checksums."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from npylens.base import limits
from npylens.base.errors import NpylensError, explained
from npylens.storage.archive_tree import ArchiveTree
from npylens.storage.durable import Block
from npylens.storage.files import File

FORMAT_VERSION = 2
"""The newest. An output that format 1 can describe is written as that, for older readers."""
FOLDER_MANIFEST = "npylens.json"
_OUTPUTS_OF_FORMAT_1 = "npy", "tfrecord"
Document = TypeVar("Document")


class ColumnFacts(msgspec.Struct, frozen=True):
    shape: tuple[int | None, ...]
    """Of one row, with None for an axis that varies."""
    dtype: str
    role: str
    class_names: tuple[str, ...] = ()
    feature: Literal["int64", "float", "text", "raw", "picture"] | None = None
    """How a record holds it: an int64_list, a float_list, strings, little-endian bytes, or a
    PNG or JPEG file."""
    absent: tuple[str, ...] = ()
    """The splits that lack it."""
    headings: tuple[str, ...] = ()
    """Of the table columns along its last axis."""
    history: tuple[dict[str, Any], ...] | None = None
    """Every step that changed its values, also in the outputs that it was made from."""

    @property
    def needs_format_2(self) -> bool:
        return None in self.shape or self.feature == "picture" or bool(self.absent)


class OutputFile(msgspec.Struct, frozen=True):
    name: str
    """Relative to the manifest, with forward slashes."""
    size: int
    blocks: tuple[Block, ...]
    split: str | None = None
    """None for files that hold no rows, such as load.py."""
    column: str | None = None
    """Set for a file that holds, or lists, one column."""
    rows: int = 0


class Tree(msgspec.Struct, frozen=True):
    """A folder with a picture file for each row of a split, which its index lists."""

    folder: str
    index: str
    first: int
    """The number in the name of the first row's file. The others count on from it."""
    rows: int
    digits: Annotated[int, msgspec.Meta(ge=1, le=20)]
    subfolders: tuple[str, ...] = ("",)
    label: str | None = None
    """The column whose classes the subfolders are."""
    numbers: tuple[int, ...] = ()
    """The value of each subfolder's class, if all are whole numbers."""

    @property
    def folders(self) -> list[str]:
        """Those that hold the files, relative to the manifest."""
        return [f"{self.folder}/{each}" if each else self.folder for each in self.subfolders]

    def name_of(self, row: int, subfolder: int, is_jpeg: bool) -> str:
        """Relative to `folder`."""
        file = f"{self.first + row:0{self.digits}}.{'jpg' if is_jpeg else 'png'}"
        return f"{self.subfolders[subfolder]}/{file}" if self.subfolders[subfolder] else file

    def row_named(self, file: str) -> int | None:
        number, _, ending = file.partition(".")
        if ending in ("png", "jpg") and len(number) == self.digits and number.isdecimal():
            row = int(number) - self.first
            return row if 0 <= row < self.rows else None
        return None


class Input(msgspec.Struct, frozen=True, gc=False):
    path: str
    size: int
    modified_ns: int


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    format_version: int
    npylens_version: str
    to: str
    gzip: bool
    splits: dict[str, int]
    columns: dict[str, ColumnFacts]
    fitted: list[dict[str, Any]]
    """The steps that changed values, with the numbers and classes that were fitted."""
    recipe: dict[str, Any]
    files: list[OutputFile]
    inputs: list[Input]
    trees: list[Tree] = []

    @property
    def size(self) -> int:
        return sum(file.size + sum(block.listed for block in file.blocks) for file in self.files)

    @property
    def file_count(self) -> int:
        return len(self.files) + sum(tree.rows for tree in self.trees)


def oldest_format(to: str, columns: Iterable[ColumnFacts], files: Iterable[OutputFile]) -> int:
    owners = [(file.split, file.column) for file in files if file.column is not None]
    new_kind = to not in _OUTPUTS_OF_FORMAT_1 or len(set(owners)) < len(owners)
    return 2 if new_kind or any(facts.needs_format_2 for facts in columns) else 1


def is_single_file(output: Path) -> bool:
    return output.suffix.lower() == ".npy"


def manifest_path(output: Path) -> Path:
    """Where the manifest of an output lies, whether or not it is there yet."""
    if is_single_file(output):
        return output.with_name(f"{output.stem}.{FOLDER_MANIFEST}")
    named = output.name == FOLDER_MANIFEST or output.name.endswith(f".{FOLDER_MANIFEST}")
    return output if named and not os.path.isdir(output) else output / FOLDER_MANIFEST


def journal_path(output: Path) -> Path:
    """The record that stands in for the manifest while an output is unfinished."""
    return manifest_path(output).with_suffix(".unfinished")


def read_manifest(output: Path, tree: ArchiveTree | None = None) -> Manifest:
    path, tree = manifest_path(output), tree or ArchiveTree()
    if not tree.is_file(str(path)):
        if tree.exists(str(journal_path(output))):
            raise NpylensError(f"{output} is unfinished. Run the same job again to resume it.")
        raise NpylensError(
            f"{output} is not a finished npylens output: {path.name} is missing. Check the path."
        )
    manifest = read_versioned(path, Manifest, "manifest", FORMAT_VERSION, tree.files.get(str(path)))
    require_inside([file.name for file in manifest.files], path)
    require_inside(tree_names(manifest.trees), path)
    return manifest


def tree_names(trees: Iterable[Tree]) -> list[str]:
    return [name for tree in trees for name in (tree.index, tree.folder, *tree.folders)]


def require_inside(names: Iterable[str], document: Path) -> None:
    """Listed files get read and removed, so a list must not reach outside its own folder."""
    for name in names:
        plain = os.path.normpath(name)
        if Path(plain).anchor or plain.split(os.sep)[0] in (os.pardir, os.curdir):
            raise NpylensError(f"{document} is damaged: it lists {name}, outside its own folder.")


class _Versioned(msgspec.Struct):
    format_version: int


def read_versioned(
    path: Path, model: type[Document], noun: str, newest: int, packed: File | None = None
) -> Document:
    """Reads a JSON document that has a `format_version`. `packed` is it, if in an archive."""
    try:
        with explained("read", path):
            data = packed.read(0, limits.ARCHIVE_LIST_BYTES) if packed else path.read_bytes()
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version > newest:
            raise NpylensError(
                f"{path} is a {noun} of format {version}, and this npylens reads up to format "
                f"{newest}. Upgrade npylens."
            )
        return msgspec.json.decode(text, type=model)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise NpylensError(
            f"{path} is not a valid {noun}: {error}. Correct it, or make it again with npylens."
        ) from error
