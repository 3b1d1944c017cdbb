"""Cells, structs, text and complex numbers: scipy reads them whole, once, into the cache."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.base.wording import size_text
from npylens.data.column import Array, Column, objects
from npylens.data.dtypes import lossless_dtype
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.stored import Stored
from npylens.formats.found import Found
from npylens.formats.mat import HEADER_BYTES
from npylens.formats.mat.elements import Damaged, Variable, check_nesting
from npylens.formats.members import check_count, check_fits, unreadable
from npylens.formats.uneven import uneven_column, write_strings, write_varying
from npylens.storage.cache import Contents, Derived, Slot, finish_entry
from npylens.storage.files import File

WAY_OUT = "In MATLAB, save its contents as plain numeric arrays."
# The inflated bytes, scipy's arrays, and Python's own cost of many small ones.
_COPIES = 4
_NOTED_BYTES = 100_000_000


def read_whole(file: File, variable: Variable | None, progress: Progress) -> list[Found]:
    """Without a variable, reads all of a version 4 file."""
    source = Derived(file, partial(_build, variable), f"MATLAB {variable and variable.stored}")
    return cached_arrays(source, variable.name if variable else "", Medium("MATLAB"), progress)


def cached_arrays(source: Derived, name: str, medium: Medium, progress: Progress) -> list[Found]:
    """The columns of an entry that was made with `write_value`."""
    file = source.origin
    try:
        contents = source.load(progress)
    except ValueError as reason:
        return [unreadable(name, file.path, reason, WAY_OUT)]
    slots, size = iter(contents.slots), sum(slot.size for slot in contents.slots)
    text = f"{name or 'All'} in {file.path} was read whole ({size_text(size)}), and is now cached."
    notes = (Note(text),) if size > _NOTED_BYTES else ()
    arrays = []
    for slot in slots:
        if slot.note:
            arrays.append(unreadable(slot.member, file.path, slot.note, WAY_OUT))
            continue
        column: Column
        if slot.dtype:
            dtype = np.dtype(slot.dtype)
            column = Stored(source, slot.offset, slot.shape, dtype, file.path, fortran=True)
        else:
            column = uneven_column(source, next(slots), next(slots), file.path)
        found = Found(column, medium, file.path, column.nbytes, notes=notes)
        arrays.append(replace(found, address=slot.member, matrix=bool(slot.dtype)))
    return arrays


def _build(variable: Variable | None, file: File, entry: str, progress: Progress) -> None:
    size = variable.size if variable else file.size
    check_fits(_COPIES * size, "it")
    progress.begin(
        f"Reading {variable.name if variable else file.name} whole, which takes about "
        f"{size_text(_COPIES * size)} of memory"
    )
    slots: list[Slot] = []
    with open(entry, "wb") as output:
        for name, value in _loaded(file, variable).items():
            for address, part in _flattened(name, value) if not name.startswith("__") else ():
                check_count(len(slots), file.path)
                progress.check()
                slots += write_value(output, address, part)
        finish_entry(output, Contents(slots))


def _loaded(file: File, variable: Variable | None) -> dict[str, Any]:
    from scipy.io import loadmat

    if variable is None:
        data = file.read(0, file.size)
    else:
        header, stream, stored = file.read(0, HEADER_BYTES), variable.stream, variable.stored
        data = stream.read(0, stream.size or 0) if stream else file.read(stored.start, len(stored))
        check_nesting(data, "<" if header.endswith(b"IM") else ">")
        data = header + data
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(loadmat(io.BytesIO(data)))
    except Exception as error:  # scipy raises a dozen kinds.
        raise Damaged(f"scipy says: {str(error).strip('.')}") from error


def _flattened(address: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The fields of a struct, each by its address. Those of a struct array are cells."""
    if type(value) is not np.ndarray or not value.dtype.names:
        yield address, value
        return
    for name in value.dtype.names:
        field = value[name]
        yield from _flattened(f"{address}/{name}", field.item() if field.size == 1 else field)


def write_value(output: IO[bytes], address: str, value: Any) -> list[Slot]:
    """A slot for an array or a refusal, or a blank one and then the two of an uneven column."""
    try:
        if type(value) is not np.ndarray:
            raise ValueError("it is a sparse matrix, an object or a function")
        if value.dtype.kind == "U":
            return [Slot(address), *write_strings(output, [value], value.shape)]
        if value.dtype.hasobject:
            return [Slot(address), *_write_cells(output, value)]
    except ValueError as reason:
        return [Slot(address, note=str(reason))]
    offset, flat = output.tell(), value.ravel(order="F")
    output.writelines(flat[part].tobytes() for part in chunks(range(flat.size), CHUNK_BYTES))
    return [Slot(address, offset, value.nbytes, value.shape, value.dtype.str)]


def _write_cells(output: IO[bytes], cells: Array) -> list[Slot]:
    """A list of strings, of numbers or of arrays gives a row for each."""
    items = cells.ravel().tolist()
    if len(items) not in cells.shape or not all(type(item) is np.ndarray for item in items):
        raise ValueError("it is a table of cells, or holds objects")
    if all(item.dtype.kind == "U" and item.size <= 1 for item in items):
        strings = objects([item.item() if item.size else "" for item in items])
        return write_strings(output, [strings], strings.shape)
    dtype = lossless_dtype({item.dtype.newbyteorder("=") for item in items})
    if dtype is None or dtype.kind not in "biufc":
        raise ValueError("its cells hold different kinds of thing, or further cells")
    if all(item.size == 1 for item in items):
        rows = [item.reshape(()) for item in items]
    elif all(item.ndim == 2 and min(item.shape) <= 1 for item in items):
        rows = [item.ravel() for item in items]
    else:
        # MATLAB drops a last axis of length 1.
        axes = max(item.ndim for item in items)
        rows = [item.reshape(item.shape + (1,) * (axes - item.ndim)) for item in items]
    return write_varying(output, [objects(rows)], dtype)
