"""Arrays that Python holds, in memory or as memory maps, read where they lie."""

import mmap
from dataclasses import dataclass
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError, explained
from npylens.data.column import Array, Column, InMemory, Rows, objects
from npylens.storage.files import File

_DROP_PAGES: int | None = getattr(mmap, "MADV_DONTNEED", None)
_COMPARED_ROWS = 16


class Held(InMemory):
    def read(self, rows: Rows) -> Array:
        if isinstance(rows, slice):
            return super().read(rows)
        return np.ascontiguousarray(self.values[rows], self.dtype)

    def unfolded(self) -> Column | None:
        if self.values.ndim < 2 or not self.values.flags.c_contiguous:
            return None
        return Held(self.values.reshape(len(self) * self.shape[1], *self.shape[2:]))


class HeldRows(InMemory):
    """Arrays of differing shapes."""

    def read(self, rows: Rows) -> Array:
        assert self.varying
        return objects([np.array(row, self.varying.dtype, order="C") for row in self.values[rows]])


@dataclass(frozen=True)
class Place:
    """Where a mapped array lies in its file."""

    file: File
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]


class HeldMap(Held):
    """Reads the caller's own map, since the file of that name may be another by now."""

    def __init__(self, values: Array, whole: np.memmap[Any, Any], file: File) -> None:
        super().__init__(values)
        self.file, self._whole = file, whole
        self._map: Any = whole.base
        self._offset = whole.offset + values.ctypes.data - whole.ctypes.data

    @property
    def place(self) -> Place:
        return Place(self.file, self._offset, self.shape, self.values.strides, self.values.dtype)

    @property
    def writable(self) -> bool:
        return self._whole.mode != "r"

    def read(self, rows: Rows) -> Array:
        # Touching a map beyond the end of its file would end the process.
        if self._map.closed or self._map.size() < self._whole.offset + self._whole.nbytes:
            raise NpylensError(
                f"The memory map of {self.file.path} was closed, or its file was cut. Map it again."
            )
        out = super().read(rows)
        # A pass would otherwise leave the whole file resident. Mode "c" keeps changes in its pages.
        if isinstance(rows, slice) and self._whole.mode != "c" and _DROP_PAGES is not None:
            self._map.madvise(_DROP_PAGES)
        return out

    def unfolded(self) -> Column | None:
        plain = super().unfolded()
        return HeldMap(plain.values, self._whole, self.file) if isinstance(plain, Held) else None

    def __reduce__(self) -> tuple[Any, ...]:
        """As a path, if mapping that again gives these values. Workers then start at once."""
        rows = np.linspace(0, len(self) - 1, min(len(self), _COMPARED_ROWS)).astype(np.int64)
        try:
            again = _mapped_at(self.place)
            alike = all(again[row].tobytes() == self[row].tobytes() for row in rows)
        except (NpylensError, ValueError, TypeError):
            alike = False
        if alike and self._whole.mode != "c":
            return _mapped_at, (self.place,)
        return Held, (self.read(slice(0, len(self))),)


def _mapped_at(place: Place) -> HeldMap:
    place.file.check_unchanged()
    with explained("read", place.file.path):
        whole = np.memmap(place.file.path, np.uint8, "r")
    values: Array = np.ndarray(place.shape, place.dtype, whole, place.offset, place.strides)
    return HeldMap(values, whole, place.file)


def held(values: Array) -> Held:
    """A view of a memory map is still known as one."""
    whole = values
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if isinstance(whole, np.memmap) and isinstance(whole.base, mmap.mmap) and whole.filename:
        try:
            return HeldMap(np.asarray(values), whole, File.at(whole.filename))
        except NpylensError:  # Its name is gone, as a temporary file's is.
            pass
    return Held(np.asarray(values))
