"""Version 7.3 is HDF5 with each variable's axes reversed, and its MATLAB class as an attribute."""

from dataclasses import replace
from functools import partial
from typing import Any

import h5py
import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array, objects
from npylens.data.entry import Medium
from npylens.data.turned import transposed
from npylens.formats.found import Found
from npylens.formats.hdf5.access import opened
from npylens.formats.hdf5.reader import dataset_at, members_of
from npylens.formats.mat.whole import WAY_OUT, cached_arrays, write_value
from npylens.formats.members import check_fits, unreadable
from npylens.storage.cache import Contents, Derived, finish_entry
from npylens.storage.files import File

_TITLE = "MATLAB 7.3"


def read_version_73(file: File, progress: Progress) -> list[Found]:
    arrays: list[Found] = []
    passed_over: tuple[str, ...] = ()
    with opened(file) as root:
        for address, item in members_of(root, file, progress):
            if address.startswith(passed_over):
                continue
            if isinstance(item, Found):
                arrays.append(item)
            elif {"MATLAB_sparse", "MATLAB_object_decode"} & set(item.attrs):
                reason = "it is a sparse matrix, an object or a function"
                arrays.append(unreadable(address, file.path, reason, WAY_OUT))
                passed_over += (f"{address}/",)
            elif not isinstance(item, h5py.Dataset):
                continue
            elif _is_numeric(item):
                arrays.append(_numbers(address, file, item, progress))
            else:
                source = Derived(file, partial(_build, address), f"{_TITLE} {address}")
                arrays += cached_arrays(source, address, Medium(_TITLE), progress)
    return arrays


def _class_of(dataset: Any) -> str:
    name = dataset.attrs.get("MATLAB_class", "")
    return name.decode() if isinstance(name, bytes) else str(name)


def _is_numeric(dataset: Any) -> bool:
    real = dataset.dtype.kind in "biuf" and _class_of(dataset) != "char"
    return real and not dataset.attrs.get("MATLAB_empty")


def _numbers(address: str, file: File, dataset: Any, progress: Progress) -> Found:
    found = dataset_at(address, file, dataset, _TITLE, progress, _class_of(dataset) == "logical")
    if found.refusal:
        return found
    axes = tuple(reversed(range(len(found.column.shape))))
    return replace(found, column=transposed(found.column, axes, file, address), matrix=True)


def _build(address: str, file: File, entry: str, progress: Progress) -> None:
    with opened(file, address) as dataset:
        progress.begin(f"Reading {address} whole", dataset.size, "cells")
        value = _Loader(progress).value_of(dataset)
    with open(entry, "wb") as output:
        finish_entry(output, Contents(write_value(output, address, value)))


class _Loader:
    """Gives a variable as scipy gives those of older versions."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._size = progress, 0

    def value_of(self, item: Any, in_cell: bool = False) -> Array | None:
        if not isinstance(item, h5py.Dataset) or item.is_virtual or item.external:
            return None
        text = _class_of(item) == "char"
        if item.attrs.get("MATLAB_empty"):
            return np.empty((0,), "U1") if text else np.empty((0, 0), np.uint8)
        check_fits(max(4 * item.nbytes, self._size), "it")
        self._size += item.nbytes
        values: Array = np.atleast_2d(item[()]).T
        if h5py.check_ref_dtype(item.dtype):
            return None if in_cell else self._cells(item.file, values)
        if text:
            lines = np.ascontiguousarray(values.reshape(-1, values.shape[-1]))
            encoding = "utf-32-le" if lines.itemsize == 4 else "utf-16-le"
            return np.array([line.tobytes().decode(encoding, "replace") for line in lines])
        if values.dtype.names == ("real", "imag"):
            return np.asarray(values["real"] + 1j * values["imag"])
        return values if values.dtype.kind in "biufc" else None

    def _cells(self, root: Any, references: Array) -> Array:
        cells = []
        for reference in references.flat:
            cells.append(self.value_of(root[reference], in_cell=True))
            self._progress.advance(1)
        return objects(cells).reshape(references.shape)
