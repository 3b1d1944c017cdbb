"""Makes a column of one dataset, in the fastest way that its storage allows."""

import math
from functools import partial
from typing import Any

import h5py
import numpy as np
from h5py import h5t, h5z

from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.blocked import Blocked
from npylens.data.column import Array, Column
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.stored import Stored
from npylens.formats.found import Found
from npylens.formats.hdf5.access import opened
from npylens.formats.hdf5.grids import OWN_FILTERS, ChunkGrid, LibraryGrid
from npylens.formats.members import check_array, names_in
from npylens.formats.uneven import read_uneven
from npylens.storage.files import File

_PLUGINS = {307: "bzip2", 32001: "Blosc", 32004: "LZ4", 32008: "bitshuffle", 32015: "Zstandard"}


class Unsupported(Exception):
    """A sound dataset that is not read. Its text is the reason, as a clause."""


def read_dataset(file: File, dataset: Any, title: str, progress: Progress, logical: bool) -> Found:
    """`title` names the format for people. The bytes of a `logical` dataset are booleans."""
    settings = dataset.id.get_create_plist()
    if dataset.is_virtual or settings.get_external_count():
        raise Unsupported("its values lie in other files, which are not followed")
    if dataset.shape is None:
        raise Unsupported("it has no values")
    filters = tuple(settings.get_filter(n)[0] for n in range(settings.get_nfilters()))
    for number in filters:
        if not h5z.filter_avail(number):
            raise Unsupported(f"it needs the HDF5 plugin {_PLUGINS.get(number, number)}")
    try:
        dtype = np.lib.format.drop_metadata(dataset.dtype)
        dtype = np.dtype(bool) if logical and dtype.itemsize == 1 else dtype
        column = _column(file, dataset, dtype, filters, progress)
    except ValueError as error:
        raise Unsupported(str(error)) from error
    medium = Medium(f"compressed {title}" if filters else title)
    found = Found(column, medium, file.path, 0, scalar=not dataset.shape)
    # Adding up the chunks would take a pass over their whole index.
    few = not dataset.chunks or dataset.size <= 10_000 * math.prod(dataset.chunks)
    found.size = dataset.id.get_storage_size() if few else min(column.nbytes, file.size)
    if few and (unwritten := _unwritten(dataset)):
        text = (
            f"{unwritten} of {dataset.name} in {file.path} never got values, and so "
            "reads as its fill value. If that is not meant, the program that wrote it ended early."
        )
        found.notes = (Note(text),)
    found.big_endian = not dataset.dtype.isnative
    if names := names_in(h5py.check_enum_dtype(dataset.dtype)):
        found.class_names, found.role = names, "class"
    return found


def _unwritten(dataset: Any) -> str:
    """Says how much of it has no place in the file, or nothing."""
    if not dataset.size:
        return ""
    if not dataset.chunks:
        return "" if dataset.id.get_storage_size() else "The whole"
    pairs = zip(dataset.shape, dataset.chunks, strict=True)
    total = math.prod(-(-length // step) for length, step in pairs)
    missing = total - dataset.id.get_num_chunks()
    return f"A part ({missing:,} of {counted(total, 'chunk')})" if missing > 0 else ""


def _column(
    file: File, dataset: Any, dtype: np.dtype[Any], filters: tuple[int, ...], progress: Progress
) -> Column:
    shape = dataset.shape or (1,)
    check_array(shape + dtype.shape, dtype.base, dataset.chunks or ())
    if dtype.hasobject:
        return _uneven(file, dataset, progress)
    if dataset.shape and not dtype.shape and _is_as_numpy_has_it(dataset):
        offset, size = dataset.id.get_offset(), math.prod(shape) * dtype.itemsize
        if dataset.chunks is None and offset and size == dataset.id.get_storage_size():
            if offset + size > file.size:
                raise OSError("its values end past the end of the file")
            return Stored(file, offset, shape, dtype, file.path)
        # HDF5 lists the chunks of a dataset that grows along a later axis at the wrong places.
        listable = hasattr(dataset.id, "chunk_iter") and None not in dataset.maxshape[1:]
        if dataset.chunks and filters in OWN_FILTERS and listable:
            return Blocked(ChunkGrid(file, dataset, dtype, filters))
    return Blocked(LibraryGrid(file, dataset, dtype))


def _is_as_numpy_has_it(dataset: Any) -> bool:
    """False of 12-bit integers, strings padded with spaces, and all else that HDF5 converts."""
    return bool(dataset.id.get_type() == h5t.py_create(dataset.dtype, logical=True))


def _uneven(file: File, dataset: Any, progress: Progress) -> Column:
    shape, values = dataset.shape or (1,), None
    if not h5py.check_string_dtype(dataset.dtype):
        inner = h5py.check_vlen_dtype(dataset.dtype)
        if inner is None or inner.kind not in "biufc" or len(dataset.shape) != 1:
            raise ValueError("it holds references, or lists inside its rows or fields")
        if not inner.isnative:
            raise ValueError("h5py misreads lists of varying length in the other byte order")
        values = np.dtype(inner.str)
    if math.prod(shape) > 1000 * file.size:
        raise ValueError("nearly all of its rows were never written")
    read = partial(_read_objects, file, dataset.name)
    return read_uneven(file, f"HDF5 {dataset.name}", read, shape, values, progress)


def _read_objects(file: File, address: str, rows: slice) -> Array:
    with opened(file, address) as dataset:
        return np.asarray(dataset[rows] if dataset.shape else [dataset[()]], object)
