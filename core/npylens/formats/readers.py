"""The table of formats that can be read, and which of them a file is."""

import os
import stat
from dataclasses import replace

from npylens.base.errors import NpylensError, explain
from npylens.formats import (
    archive,
    hdf5,
    idx,
    mat,
    npy,
    npz,
    parquet,
    pickle,
    picture,
    raw,
    table,
    tfrecord,
    webdataset,
    zarr,
)
from npylens.formats.foreign import HEAD_BYTES
from npylens.formats.found import Probe
from npylens.storage.archive_tree import ArchiveTree
from npylens.storage.files import File

# The first that knows a file gets it, so those with the least to go by come last.
READERS = (
    npy.READER,
    mat.READER,
    hdf5.READER,
    zarr.READER,
    parquet.READER,
    picture.READER,
    webdataset.READER,
    archive.TAR,
    archive.ZIP,
    npz.READER,
    tfrecord.READER,
    idx.READER,
    archive.GZIP,
    pickle.READER,
    table.READER,
)
UNKNOWN = raw.READER
"""For a file that no other reader takes."""

_KEPT_HEAD_BYTES = 128
# Without O_NONBLOCK, opening a named pipe would wait for its writer.
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def probe(path: str) -> Probe:
    """`path` is absolute."""
    try:
        descriptor = os.open(path, _FLAGS)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode) and (whole := probe_folder(path)):
                return whole
            if not stat.S_ISREG(status.st_mode):
                raise NpylensError(f"{path} is a pipe or a device. Save its data to a file first.")
            head = os.read(descriptor, HEAD_BYTES)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Windows cannot open a folder.
        if whole := probe_folder(path):
            return whole
        raise explain(error, "open", path) from error
    return probe_of(File.of(path, status), head)


def probe_of(file: File, head: bytes) -> Probe:
    for reader in READERS:
        if reader.knows(file, head):
            return Probe(file, reader, head[:_KEPT_HEAD_BYTES] if reader.shape_of else b"")
    return Probe(file, UNKNOWN)


def probe_folder(path: str, tree: ArchiveTree | None = None) -> Probe | None:
    """None unless `path` is a folder that one reader takes whole."""
    for reader in READERS:
        if not reader.knows_folder:
            continue
        if tree and path in tree.folders:
            for name in reader.suffixes:
                if mark := tree.files.get(os.path.join(path, name)):
                    return Probe(replace(mark, path=path, size=0), reader)
        elif reader.knows_folder(path):
            return Probe(File.at(path), reader)
    return None
