"""A column with one picture file for each row."""

from collections.abc import Sequence

import numpy as np

from npylens.base.errors import BadValue, NpylensError
from npylens.base.remedies import Remedy
from npylens.data.column import (
    Array,
    Column,
    Encoded,
    Rows,
    Varying,
    bytes_of,
    objects,
    row_count,
    row_numbers,
)
from npylens.formats.picture.decoding import Form, Unreadable, require_whole
from npylens.formats.picture.jpeg import decode_into
from npylens.formats.picture.sets import for_each_picture, size_in
from npylens.formats.picture.templates import Template
from npylens.storage.files import File
from npylens.storage.member import DamagedMember

# Reading many tiny files and then decoding them all keeps the processor's caches warm for each.
_TINY_PIXELS, _TINY_FILES_AT_ONCE = 64 * 64, 64


class PictureFiles(Column):
    def __init__(
        self,
        files: Sequence[File],
        form: Form,
        smooth: bool,
        plain: Template | None,
        largest: int,
        varying: Varying | None = None,
    ) -> None:
        """`plain` fits files that hold a row as it is. `largest` is the most pixels of any."""
        self.files, self.form, self.smooth, self.plain = files, form, smooth, plain
        self.largest = largest
        self.shape, self.dtype = (len(files), *form.shape), np.dtype(form.dtype)
        if varying:
            self.shape, self.dtype, self.varying = (len(files),), np.dtype(object), varying

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        self.read_into(rows, out)
        return out

    def read_into(self, rows: Rows, out: Array) -> None:
        if out.dtype != self.dtype or not out.flags.c_contiguous:
            out[...] = self.read(rows)
            return
        files = [self.files[row] for row in row_numbers(rows).tolist()]
        coded = self._without_plain(files, out)
        shapes = self.varying.shapes.read(rows).tolist() if self.varying else None
        step = _TINY_FILES_AT_ONCE if self.largest <= _TINY_PIXELS else 1

        def fill(number: int) -> None:
            places = coded[number * step : (number + 1) * step]
            contents = [_content_of(files[place]) for place in places]
            for place, data in zip(places, contents, strict=True):
                form = self.form
                if shapes:
                    form = form.with_size(size_in(shapes[place], form))
                    out[place] = np.empty(form.shape, form.dtype)
                self._decode(files[place], data, form, out[place])

        for_each_picture(-(-len(coded) // step), self.form, fill)

    def _decode(self, file: File, data: bytes, form: Form, out: Array) -> None:
        try:
            values = self.plain.decoded(data) if self.plain else None
            if values is not None and values.shape == form.shape:
                out[...] = values
            else:
                decode_into(out, data, form, self.smooth)
        except Unreadable as reason:
            raise _unreadable(file, str(reason)) from reason

    def _without_plain(self, files: Sequence[File], out: Array) -> Sequence[int]:
        """Reads the files that need no decoding into `out`, and gives the places of the others."""
        if not (self.plain and self.plain.size) or self.varying:
            return range(len(files))
        memory, size = bytes_of(out), self.row_bytes
        coded = []
        for place, file in enumerate(files):
            try:
                fits = self.plain.fits(file, memory[place * size : (place + 1) * size])
            except DamagedMember:  # Decoding meets it again, and names the way out.
                fits = False
            if not fits:
                coded.append(place)
        return coded

    def locate(self, row: int) -> tuple[str, int]:
        return self.files[row].path, 0

    @property
    def chunk_rows(self) -> int:
        """Few enough that large pictures, made small, still come within a moment."""
        return max(1, min(super().chunk_rows, 256, 20_000_000 // self.largest))

    @property
    def working_bytes(self) -> int:
        decoding = 4 * max(self.form.channels, 3) * self.value_dtype.itemsize * self.largest
        return super().working_bytes + decoding * min(4, self.chunk_rows) // self.chunk_rows


class FileBytes(Column):
    """The bytes of each file that is `wanted`, and None for the others."""

    def __init__(self, files: Sequence[File], wanted: Array) -> None:
        self.files, self.wanted = files, wanted
        self.shape, self.dtype = (len(files),), np.dtype(object)

    def read(self, rows: Rows) -> Array:
        return objects([self._whole(row) for row in row_numbers(rows).tolist()])

    def _whole(self, row: int) -> bytes | None:
        if not self.wanted[row]:
            return None
        file = self.files[row]
        data = _content_of(file)
        try:
            require_whole(data)
        except Unreadable as reason:
            raise _unreadable(file, str(reason)) from reason
        return data


def encoded_files(files: Sequence[File], wanted: Sequence[bool]) -> Encoded | None:
    sizes = [file.size for file, is_wanted in zip(files, wanted, strict=True) if is_wanted]
    if not sizes:
        return None
    return Encoded(FileBytes(files, np.array(wanted)), sum(sizes) // len(sizes), max(sizes))


def _content_of(file: File) -> bytes:
    try:
        return file.read_once(file.size)
    except DamagedMember as error:
        raise _unreadable(file, error.cause) from error


def _unreadable(file: File, reason: str) -> NpylensError:
    return BadValue(
        f"{file.path} cannot be read: {reason}. Replace it, or use "
        + Remedy("skip_bad")
        + " to leave out such "
        "pictures with their labels.",
        "skip_bad",
        [file.path],
    )
