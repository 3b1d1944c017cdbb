"""Writes, checks and removes the folders that hold a picture file for each row.

Such a folder is written as NAME.partial and renamed whole, so no trainer finds half of it.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import xxhash

from npylens.base.chunking import chunks
from npylens.base.errors import explain, explained
from npylens.base.progress import Progress
from npylens.formats import tree_index
from npylens.formats.manifest import Tree
from npylens.formats.tree_index import Pictures, disk_bytes, names_of, read_records
from npylens.storage.durable import Block, ManyFiles, partial_path, sync_folder, write_block
from npylens.storage.replacing import replace_file

# What file managers leave in a folder that has been looked at.
_LITTER = frozenset([".DS_Store", ".directory", "Thumbs.db", "desktop.ini"])
_ROWS_AT_ONCE = 4096


def staged(tree: Tree) -> Tree:
    """As it lies while it is being written."""
    return msgspec.structs.replace(tree, folder=tree.folder + ".partial")


def write_pictures(folder: Path, tree: Tree, offset: int, pictures: Iterable[Pictures]) -> Block:
    """Writes and syncs the files, and then their stretch of the index."""
    files, records, listed = ManyFiles(folder / staged(tree).folder), [], 0
    for some in pictures:
        for name, content in zip(names_of(tree, some.rows, some.records), some.files, strict=True):
            files.write(name, content)
        records.append(some.records.tobytes())
        listed += disk_bytes(some.records["size"])
    files.sync()
    block = write_block(partial_path(folder / tree.index), offset, records)
    return msgspec.structs.replace(block, listed=listed)


def put_in_place(folder: Path, tree: Tree) -> None:
    for name in [*staged(tree).folders, staged(tree).folder]:
        sync_folder(folder / name)
    # What is left there can only be empty folders. Any file stops the job, and stays.
    for place, _, files in os.walk(folder / tree.folder, topdown=False):
        for litter in _LITTER.intersection(files):
            os.unlink(os.path.join(place, litter))
        os.rmdir(place)
    replace_file(folder / staged(tree).folder, folder / tree.folder)


def bad_pictures(
    folder: Path, tree: Tree, index: Path, block: Block, progress: Progress
) -> Iterator[str]:
    """What is wrong with the files that one block of the index lists."""
    rows = tree_index.rows_at(block.offset, block.size)
    records = read_records(index, tree, rows)
    for place, inside in enumerate(names_of(tree, rows, records)):
        name, record = f"{tree.folder}/{inside}", records[place : place + 1]
        if problem := _problem(f"{folder}/{name}", int(record["size"][0]), record["xxh3_64"][0]):
            yield f"{name} {problem}"
        progress.advance(disk_bytes(record["size"]))


def _problem(path: str, size: int, checksum: int) -> str:
    if not os.path.isfile(path):
        return "is missing"
    try:
        with open(path, "rb") as file:
            found = os.fstat(file.fileno()).st_size
            if found != size:
                how = "short" if found < size else "too long"
                return f"is {how}: {found:,} bytes instead of {size:,}"
            same = xxhash.xxh3_64_intdigest(file.read()) == checksum
    except OSError as error:
        raise explain(error, "read", path) from error
    return "" if same else "has a wrong checksum"


def files_below(folder: Path, name: str) -> Iterator[str]:
    """Relative to `folder`, without litter. A link counts as a file."""
    if not (folder / name).is_dir():
        return
    with explained("read", folder / name), os.scandir(folder / name) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from files_below(folder, f"{name}/{entry.name}")
            elif entry.name not in _LITTER:
                yield f"{name}/{entry.name}"


def strangers(folder: Path, tree: Tree) -> list[str]:
    """The files that a trainer would find in the tree, but that its index does not list."""
    subfolders, is_jpeg = list[int](), list[int]()
    for part in chunks(range(tree.rows), _ROWS_AT_ONCE):
        records = read_records(folder / tree.index, tree, range(part.start, part.stop))
        subfolders += records["subfolder"].tolist()
        is_jpeg += records["is_jpeg"].tolist()

    def is_listed(name: str) -> bool:
        row = tree.row_named(name.rpartition("/")[2])
        inside = "" if row is None else tree.name_of(row, subfolders[row], bool(is_jpeg[row]))
        return name == f"{tree.folder}/{inside}"

    return sorted(name for name in files_below(folder, tree.folder) if not is_listed(name))


def in_both_places(trees: Sequence[Tree]) -> list[Tree]:
    return [*trees, *map(staged, trees)]


def not_held_by(trees: Iterable[Tree], names: Iterable[str]) -> Iterator[str]:
    """Judged by the name alone, since a job that is stopped has written more than it lists."""
    holders: dict[str, list[Tree]] = {}
    for tree in trees:
        for folder in tree.folders:
            holders.setdefault(folder, []).append(tree)
    for name in names:
        folder, _, file = name.rpartition("/")
        if all(tree.row_named(file) is None for tree in holders.get(folder, ())):
            yield name


def remove_pictures(place: Path, tree: Tree) -> None:
    """From one of the tree's folders, and that too unless it holds other files."""
    if not place.is_dir():
        return
    with explained("remove", place), os.scandir(place) as entries:
        for entry in entries:
            ours = entry.name in _LITTER or tree.row_named(entry.name) is not None
            if ours and not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
    with suppress(OSError):
        place.rmdir()
