"""Turns rows into PNG or JPEG files, for the outputs that store pictures so."""

import io
from typing import Literal

import numpy as np
from PIL import Image

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Rows, objects, row_numbers
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.varying import form_text
from npylens.formats.picture.decoding import JPEG_START, PNG_START, Form, decode

Choice = Literal["keep", "png", "jpeg"]
_KEPT_STARTS = {"keep": (PNG_START, JPEG_START), "png": (PNG_START,), "jpeg": (JPEG_START,)}
_JPEG_QUALITY = 95
_LONGEST_JPEG_SIDE = 65_500
# The higher levels take several times as long, for a few per cent.
_PNG_LEVEL = 1


def channels_of(entry: Entry) -> int | None:
    return entry.column.row_shape[2] if entry.role.layout == "hwc" else 1


def fits_picture_files(entry: Entry) -> bool:
    """Whether a PNG holds each row as it is."""
    role, column = entry.role, entry.column
    if not role.pictorial or role.single or role.shape or role.layout not in ("hw", "hwc"):
        return False
    channels = {"uint8": (1, 2, 3, 4), "uint16": (1,)}.get(column.value_dtype.name, ())
    return channels_of(entry) in channels and 0 not in column.row_shape


def fits_jpeg(entry: Entry) -> bool:
    """JPEG would invent classes in a mask."""
    column = entry.column
    plain = column.value_dtype == np.uint8 and channels_of(entry) in (1, 3)
    return plain and entry.role.kind != "mask" and max(column.largest_shape) <= _LONGEST_JPEG_SIDE


class StoredPictures(Column):
    """The bytes of a file for each row: its own where the choice allows, or else a new one."""

    def __init__(self, entry: Entry, choice: Choice) -> None:
        self.source = source = entry.column
        self.choice = "png" if choice == "jpeg" and not fits_jpeg(entry) else choice
        self.channels = channels_of(entry) or 1
        self.shape, self.dtype = (len(source),), np.dtype(object)
        kept = source.encoded if self.choice == "keep" else None
        self.usual_bytes = kept.usual_bytes if kept else source.row_bytes
        """Before compression, unless the files are kept."""

    def read(self, rows: Rows) -> Array:
        numbers, encoded = row_numbers(rows), self.source.encoded
        files = encoded.files.read(rows) if encoded else objects([None] * len(numbers))
        starts = _KEPT_STARTS[self.choice]
        lacking = [
            place for place, file in enumerate(files) if not (file and file.startswith(starts))
        ]
        for part in chunks(range(len(lacking)), self.source.chunk_rows):
            places = lacking[part]
            wanted = rows if len(places) == len(numbers) else numbers[places]
            for place, picture in zip(places, self.source.read(wanted), strict=True):
                files[place] = self._encode(picture)
        return files

    def _encode(self, picture: Array) -> bytes:
        image = Image.fromarray(
            picture.reshape(picture.shape[:2]) if self.channels == 1 else picture
        )
        file = io.BytesIO()
        if self.choice == "jpeg":
            image.save(file, "JPEG", quality=_JPEG_QUALITY)
        else:
            image.save(file, "PNG", compress_level=_PNG_LEVEL)
        return file.getvalue()

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        return max(1, min(CHUNK_BYTES // max(self.usual_bytes, 1), 1024))

    @property
    def working_bytes(self) -> int:
        largest = self.source.encoded.most_bytes if self.source.encoded else 0
        decoding = self.source.working_bytes * min(self.source.chunk_rows, self.chunk_rows)
        return 2 * self.usual_bytes + (decoding + 2 * largest) // self.chunk_rows

    def as_read_back(self) -> Column:
        """The values that the files hold, which JPEG changes."""
        return _Decoded(self) if self.choice == "jpeg" else self.source


class _Decoded(Column):
    def __init__(self, files: StoredPictures) -> None:
        self.files, self.source = files, files.source
        self.shape, self.dtype = self.source.shape, self.source.dtype
        self.varying = self.source.varying

    def read(self, rows: Rows) -> Array:
        out = self.source.read(rows)
        for place, file in enumerate(self.files.read(rows)):
            shape = out[place].shape
            form = Form(shape[0], shape[1], self.files.channels, "uint8")
            out[place] = decode(file, form).reshape(shape).copy()
        return out

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        return self.source.chunk_rows


def stored_pictures(data: Dataset, choice: Choice) -> dict[str, StoredPictures]:
    """For each column whose rows picture files can hold."""
    entries = data.entries.items()
    return {name: StoredPictures(e, choice) for name, e in entries if fits_picture_files(e)}


def choice_notes(data: Dataset, choice: Choice) -> list[str]:
    """On the pictures that cannot be stored as the user has asked. Refuses if none can."""
    pictorial = {name: entry for name, entry in data.entries.items() if entry.role.pictorial}
    unfit = [name for name, entry in pictorial.items() if not fits_picture_files(entry)]
    needs = "uint8 rows of height × width with up to 4 channels last, or grey uint16"
    if len(unfit) == len(pictorial):
        forms = [f"{name} is {form_text(data[name])}" for name in unfit or data]
        raise NpylensError(
            Remedy("pictures", choice) + f" needs pictures: {needs}. But {listed(forms, 5)}. "
            "Change that, or leave it out."
        )
    notes = [f"{name} is stored as its values, since picture files need {needs}." for name in unfit]
    if choice == "jpeg":
        lossless = [n for n, e in pictorial.items() if n not in unfit and not fits_jpeg(e)]
        notes += [f"{name} is stored as PNG, since JPEG would spoil it." for name in lossless]
    return notes
