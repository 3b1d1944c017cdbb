"""Opens the columns of picture folders in the order, and with the values, that were written."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, listed
from npylens.data.column import Array, Column
from npylens.data.derived import sliced
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.varying import with_channels
from npylens.formats.found import Found, Group, Opening
from npylens.formats.images import LISTING
from npylens.formats.manifest import ColumnFacts, Manifest, Tree, read_manifest
from npylens.formats.npy.reader import read_npy
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.form import Form
from npylens.formats.picture.picture_files import PictureFiles, encoded_files
from npylens.formats.picture.sets import common_form, varying_sizes
from npylens.formats.tree_index import names_of, read_records
from npylens.formats.written import described
from npylens.storage.durable import checksum
from npylens.storage.files import File

_FILES = Medium("images", file_a_row=True, resizes=True)
_FILES_AT_ONCE = 1024


def read_column(group: Group, opening: Opening) -> list[Found]:
    probe = group.probes[0]
    path = Path(probe.file.path)
    manifest = read_manifest(path.parent, opening.archives)
    written = next(file for file in manifest.files if file.name == path.name)
    name = written.column or ""
    if written is manifest.files[0] and _listing_has_changed(path.parent, manifest, opening):
        text = (
            f"{path.with_name(LISTING)} has changed since it was written, but is not read here: "
            "the values come from the .npy files beside it."
        )
        opening.notes.append(Note(text))
    tree = next((tree for tree in manifest.trees if tree.index == path.name), None)
    if tree is None:
        return [described(found, manifest, name) for found in read_npy(probe, opening)]
    records = read_records(path, tree, range(tree.rows), opening.archives.files.get(str(path)))
    files = _files(path.parent, tree, records, opening)
    facts, options = manifest.columns.get(name), opening.options
    if not facts or len(facts.shape) not in (2, 3) or facts.dtype not in ("uint8", "uint16"):
        raise NpylensError(f"The manifest beside {path} describes {name} wrongly. Restore it.")
    role = options.role.get(group.column_name, options.role.get(name, facts.role))
    column = _column(files, records, facts, options, role.startswith("mask"))
    found = Found(column, _FILES, str(path.parent / tree.folder), int(records["size"].sum()))
    layout = "hwc" if len(column.row_shape) == 3 else "hw"
    found = replace(found, role=f"{facts.role.split(':')[0]}:{layout}", more_files=files)
    return [described(replace(found, shard_count=len(files)), manifest, name)]


def _listing_has_changed(folder: Path, manifest: Manifest, opening: Opening) -> bool:
    path = folder / LISTING
    if packed := opening.archives.files.get(str(path)):
        return any(packed.size != file.size for file in manifest.files if file.name == LISTING)
    return any(
        path.stat().st_size != file.size or checksum(path, block, Progress()) != block.xxh3_64
        for file in manifest.files
        if file.name == LISTING and path.is_file()
        for block in file.blocks
    )


def _files(folder: Path, tree: Tree, records: Array, opening: Opening) -> list[File]:
    progress, packed = opening.progress, opening.archives.files
    top, files, problems = folder / tree.folder, [], []
    progress.begin("Looking at files", tree.rows, "files")
    for part in chunks(range(tree.rows), _FILES_AT_ONCE):
        names = names_of(tree, range(part.start, part.stop), records[part])
        for name, size in zip(names, records["size"][part].tolist(), strict=True):
            path = os.path.join(top, *name.split("/"))
            try:
                files.append(packed.get(path) or File.of(path, os.stat(path)))
            except OSError as error:
                missing = isinstance(error, FileNotFoundError | NotADirectoryError)
                problems.append(f"{name} {'is missing' if missing else 'cannot be read'}")
                continue
            if files[-1].size != size:
                problems.append(f"{name} has changed")
        progress.advance(len(names))
    if problems:
        raise NpylensError(
            f"{top} differs from what was written in {counted(len(problems), 'picture')}: "
            f"{listed(problems, 3)}. Restore that, or open {top} itself to read it as it is now.",
            details=problems,
        )
    return files


def _column(
    files: list[File], records: Array, facts: ColumnFacts, options: OpenOptions, masks: bool
) -> Column:
    sizes = np.stack([records["height"], records["width"]], axis=1).astype(np.int64)
    height, width, channels = (*(length or 1 for length in facts.shape), 1)[:3]
    stored = Form(height, width, channels, facts.dtype)
    # The files hold the pictures as they were shown, whatever their EXIF says.
    form = common_form(Counter([stored]), replace(options, upright=False), masks)
    varying = None
    if None in facts.shape and not options.resize:
        varying = varying_sizes(form, sizes if len(sizes) else np.ones((1, 2), np.int64))
        # One split's rows may happen to agree in an axis that varies in another's.
        row_shape = (*facts.shape[:2], *form.shape[2:])
        shapes = sliced(varying.shapes, range(len(files)))
        varying = replace(varying, row_shape=row_shape, shapes=shapes)
    largest = max(int(sizes.prod(axis=1).max(initial=1)), form.height * form.width)
    column = PictureFiles(files, form, not masks, None, largest, varying)
    if form == stored and not (options.resize and None in facts.shape):
        column.encoded = encoded_files(files, [True] * len(files))
    return with_channels(column, 1) if facts.shape[2:] == (1,) else column
