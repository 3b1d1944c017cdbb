"""Walks the groups of a Zarr store, and lists the chunks of each array."""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.blocked import Blocked
from npylens.data.column import Column
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.members import check_array, check_count, class_lists, flat_names, unreadable
from npylens.formats.uneven import read_uneven
from npylens.formats.zarr import METADATA_NAMES
from npylens.formats.zarr.chunks import ChunkGrid
from npylens.formats.zarr.metadata import Metadata, read_metadata
from npylens.storage.archive_tree import ArchiveTree
from npylens.storage.files import File

_MOST_METADATA_BYTES = 100_000_000
_DEEPEST = 64


def read_zarr(probe: Probe, opening: Opening) -> list[Found]:
    path, tree = probe.file.path, opening.archives
    root = os.path.dirname(path) if probe.file.name in METADATA_NAMES else path
    arrays: list[Found] = []
    for count, (address, origin, document) in enumerate(_nodes(opening, root, "")):
        check_count(count, root)
        opening.progress.check()
        attributes = document.get("attributes")
        if tree.is_file(beside := os.path.join(os.path.dirname(origin.path), ".zattrs")):
            attributes = _document(tree.file(beside))
        if _is_array(origin, document):
            try:
                arrays.append(_array(origin, document, root, opening))
                arrays[-1].address = address
            except msgspec.ValidationError as error:
                raise _damaged(origin, error) from error
            except ValueError as reason:
                way_out = "Read it with zarr, and save it as a plain array."
                arrays.append(unreadable(address, root, reason, way_out))
        if isinstance(attributes, dict):
            arrays += class_lists(address, attributes, root)
    return flat_names(arrays)


def _nodes(
    opening: Opening, folder: str, address: str
) -> Iterator[tuple[str, File, dict[str, Any]]]:
    """Each group and array, with its metadata."""
    tree = opening.archives
    paths = (os.path.join(folder, name) for name in METADATA_NAMES)
    if address.count("/") > _DEEPEST:
        return
    if not (path := next(filter(tree.is_file, paths), None)):
        if any(_is_chunk_name(name) for name, _ in tree.children(folder)):
            text = (
                f"{folder} holds chunks, but no .zarray or zarr.json, so it is left out. Copy it "
                "again, with its hidden files."
            )
            opening.notes.append(Note(text))
        return
    document = _document(origin := tree.file(path))
    yield address, origin, document
    if not _is_array(origin, document):
        for name in sorted(name for name, is_folder in tree.children(folder) if is_folder):
            yield from _nodes(opening, os.path.join(folder, name), f"{address}/{name}".lstrip("/"))


def _is_array(origin: File, document: dict[str, Any]) -> bool:
    return origin.name != ".zgroup" and document.get("node_type") != "group"


def _is_chunk_name(name: str) -> bool:
    return name == "c" or name.lstrip("c.").replace(".", "").isdecimal()


def _document(file: File) -> dict[str, Any]:
    try:
        # Unlike msgspec, json takes the bare NaN that Python writers leave in attributes.
        document = json.loads(file.read(0, _MOST_METADATA_BYTES))
    except (ValueError, RecursionError) as error:
        raise _damaged(file, "it is not whole JSON") from error
    if not isinstance(document, dict):
        raise _damaged(file, "it is not a JSON object")
    return document


def _damaged(file: File, reason: object) -> NpylensError:
    return NpylensError(f"{file.path} is cut off or damaged: {reason}. Download or save it again.")


def _array(origin: File, document: dict[str, Any], root: str, opening: Opening) -> Found:
    metadata, progress = read_metadata(document), opening.progress
    files = _chunk_files(opening.archives, os.path.dirname(origin.path), metadata, progress)
    column = _column(origin, document, metadata, files, progress)
    compressed = set(metadata.codecs) - {"crc32c"}
    size = sum(file.size for file in files.values())
    found = Found(column, Medium("compressed Zarr" if compressed else "Zarr"), root, size)
    found.scalar, found.more_files = not metadata.shape, [origin, *files.values()]
    found.big_endian = metadata.fill is not None and not metadata.fill.dtype.isnative
    expected = math.prod(_file_counts(metadata))
    if len(files) < expected and metadata.shape:
        text = (
            f"{os.path.dirname(origin.path)} lacks {expected - len(files):,} of its "
            f"{counted(expected, 'file')} of chunks, so those values read as the fill value, "
            f"{document['fill_value'] or 0}. Zarr leaves out chunks that hold nothing else, but "
            "an unfinished copy looks the same."
        )
        found.notes = (Note(text),)
    return found


def _column(
    origin: File,
    document: dict[str, Any],
    metadata: Metadata,
    files: dict[str, File],
    progress: Progress,
) -> Column:
    identity = "Zarr " + hashlib.sha256(ascii(list(files.values())).encode()).hexdigest()
    if metadata.fill is not None and metadata.shape:
        check_array(metadata.shape, metadata.fill.dtype, metadata.chunk_shape)
        return Blocked(ChunkGrid(origin, identity, metadata, files))
    from npylens.formats.zarr.library import LibraryGrid

    grid = LibraryGrid(origin, identity, metadata, files, {**document, "attributes": {}})
    check_array(grid.shape, grid.dtype, grid.block_shape)
    if grid.dtype.kind in "OT":
        return read_uneven(origin, identity, grid.read, grid.shape, None, progress)
    return Blocked(grid)


def _file_counts(metadata: Metadata) -> list[int]:
    """Along each axis."""
    sizes = zip(metadata.shape, metadata.file_shape, strict=True)
    return [-(-length // step) for length, step in sizes]


def _sole_endings(metadata: Metadata) -> dict[int, str]:
    """By a folder's depth, the rest of the key where that folder can hold only one chunk."""
    counts = _file_counts(metadata) if metadata.separator == "/" else []
    return {
        len(metadata.key_prefix) + axis: "/".join("0" * (len(counts) - axis))
        for axis in range(len(counts))
        if set(counts[axis:]) == {1}
    }


def _chunk_files(
    tree: ArchiveTree, folder: str, metadata: Metadata, progress: Progress
) -> dict[str, File]:
    """By key, in an order that does not depend on the file system."""
    files: dict[str, File] = {}
    endings, waiting = _sole_endings(metadata), [""]
    while waiting:
        prefix = waiting.pop()
        progress.check()
        place = os.path.normpath(os.path.join(folder, prefix))
        if ending := endings.get(prefix.count("/")):
            # A chunk of whole pictures lies three folders down, and listing them all is slow.
            # If it is not there, the listing tells whether it is missing or cannot be reached.
            with suppress(NpylensError):
                files[prefix + ending] = tree.file(place + os.sep + ending.replace("/", os.sep))
                continue
        for name, is_folder in tree.children(place):
            if not _is_chunk_name(name):
                continue
            if not is_folder:
                files[prefix + name] = tree.file(place + os.sep + name)
            elif prefix.count("/") < _DEEPEST:
                waiting.append(f"{prefix}{name}/")
            if len(files) + len(waiting) > limits.FILES:
                raise ValueError(f"it has more files than the limit of {limits.FILES:,}")
    return dict(sorted(files.items()))
