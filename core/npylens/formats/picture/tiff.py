"""Reads TIFF through tifffile and imagecodecs, at any depth and with any number of bands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, Any, Literal, NamedTuple

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from npylens.data.column import Array
from npylens.formats.picture.fitting import Page, turned
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.quiet import logged_errors
from npylens.storage.files import File

_ORIENTATION = 274
# Size, depth, colour model, description, orientation, channels, their layout, and the palette.
_DECIDING_TAGS = frozenset(
    [254, 256, 257, 258, 259, 262, 266, 270, 274, 277, 284, 320, 338, 339, 32997]
)
_LONGEST_DIRECTORY = 4096
# One read of a small file costs less than two of its parts.
_READ_WHOLE_BYTES = 1 << 16
_GREY_OR_RGB = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
_LOSSLESS = (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.PACKBITS)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


class Directory(NamedTuple):
    """The bits of a file's tags that decide its form, wherever in the file those tags lie."""

    start: bytes
    length: int
    mask: int
    bits: int
    is_simple: bool
    """libtiff gives the rows of such files as they are."""

    def fits(self, file: File) -> bool:
        if file.size > _READ_WHOLE_BYTES or file.depth:
            return self._agrees(file.read)
        data = file.read_once(file.size)
        return self._agrees(lambda offset, count: data[offset : offset + count])

    def decoded(self, data: bytes) -> Array | None:
        """None for another kind of file, and for a damaged one, whose fault `Tiff` can name."""
        if self.is_simple and self._agrees(lambda offset, count: data[offset : offset + count]):
            with suppress(RuntimeError, ValueError, IndexError), logged_errors() as errors:
                values: Array = imagecodecs.tiff_decode(data)
                return None if errors else values
        return None

    def _agrees(self, read: Callable[[int, int], bytes]) -> bool:
        head = read(0, 8)
        order: Literal["little", "big"] = "little" if head.startswith(b"II") else "big"
        tags = read(int.from_bytes(head[4:], order), self.length)
        return head[:4] == self.start and int.from_bytes(tags) & self.mask == self.bits


class Tiff:
    """Its orientation is always applied, as Pillow and other viewers do."""

    format = "TIFF"

    def __init__(self, stream: IO[bytes]) -> None:
        self._file = file = tifffile.TiffFile(stream, name="picture")
        self._first = first = file.pages.first
        # The other pages of a pyramid are smaller copies.
        self._pages = [first, *(p for p in file.pages[1:] if not (p.is_reduced or p.is_mask))]
        self._turn = int(first.tags.valueof(_ORIENTATION, 1))

    @cached_property
    def form(self) -> Form:
        first = self._first
        if first.dtype is None or first.dtype.kind not in "biuf":
            raise Unreadable("its values are of a kind that pictures do not have")
        if any((page.shaped, page.dtype) != (first.shaped, first.dtype) for page in self._pages):
            raise Unreadable("its pages differ in size or depth")
        if any(_end_of(page) > self._file.filehandle.size for page in self._pages):
            raise Unreadable("it is cut off")
        pages = self._packed_pages or len(self._pages)
        dtype = "uint8" if first.dtype == bool else first.dtype.name
        form = Form(first.imagelength, first.imagewidth, first.samplesperpixel, dtype)
        if self._mode == "P":
            colours = (first.colormap.T >> 8).astype(np.uint8)
            form = form._replace(channels=3, palette=colours[:256].tobytes())
        elif self._mode == "CMYK":
            form = form._replace(channels=3)
        return form._replace(pages=pages * first.imagedepth, turn=self._turn).turned()

    @cached_property
    def _packed_pages(self) -> int:
        """ImageJ describes only the first page of a large stack. 0 for any other file."""
        if len(self._pages) > 1 or not (self._first.is_imagej or self._first.is_shaped):
            return 0
        pages = int(self._file.series[0].size // self._first.size)
        if (self._file.imagej_metadata or {}).get("images", 0) > pages * self._first.shaped[0]:
            raise Unreadable("it is an ImageJ stack that is cut off")
        return pages if pages > 1 else 0

    @property
    def _mode(self) -> str:
        """Pillow's name for values that are not yet grey or RGB."""
        page = self._first
        model = page.photometric, page.samplesperpixel
        if page.bitspersample > 8:
            return ""
        if model == (PHOTOMETRIC.PALETTE, 1):
            return "P"
        if model == (PHOTOMETRIC.SEPARATED, 4):
            return "CMYK"
        if model == (PHOTOMETRIC.YCBCR, 3) and page.compression not in _JPEG:
            return "YCbCr"
        premultiplied = page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,)
        return "RGBa" if model == (PHOTOMETRIC.RGB, 4) and premultiplied else ""

    @property
    def _is_simple(self) -> bool:
        """Its values, as they are stored, are its row."""
        page = self._first
        whole_bytes = page.bitspersample == 8 * np.dtype(self.form.dtype).itemsize
        one_plane = page.shaped[0] == 1 and self.form.pages == 1 and self._turn == 1
        return whole_bytes and one_plane and page.photometric in _GREY_OR_RGB and not self._mode

    @property
    def _suits_libtiff(self) -> bool:
        """It takes a seventh of the time for a small picture."""
        return self._is_simple and self._first.compression in _LOSSLESS and not self._first.is_tiled

    def plain_span(self) -> slice | None:
        """Where the file holds its pixels exactly as their array would, if it does."""
        page = self._first
        own_order = self._file.byteorder == ("<" if sys.byteorder == "little" else ">")
        if self._is_simple and page.is_final and (own_order or page.bitspersample == 8):
            return slice(page.dataoffsets[0], page.dataoffsets[0] + page.nbytes)
        return None

    def directory(self, file: File) -> Directory | None:
        """Comparing it is several times quicker than parsing the tags of the next file."""
        page = self._first
        if self._file.is_bigtiff or len(self._file.pages) > 1 or self._packed_pages:
            return None
        entries = [tag.offset for tag in page.tags]
        # The count of the tags, the code of each, and the link to a next page.
        spans = [(page.offset, 2), *((entry, 2) for entry in entries), (max(entries) + 12, 4)]
        for tag in page.tags:
            if tag.code in _DECIDING_TAGS:
                spans += [(tag.offset, 8), (tag.valueoffset, tag.valuebytecount)]
        length = max(offset + count for offset, count in spans) - page.offset
        if min(spans)[0] < page.offset or length > _LONGEST_DIRECTORY:
            return None
        marks = np.zeros(length, np.uint8)
        for offset, count in spans:
            marks[offset - page.offset :][:count] = 0xFF
        mask = int.from_bytes(marks.tobytes())
        bits = int.from_bytes(file.read(page.offset, length)) & mask
        return Directory(file.read(0, 4), length, mask, bits, self._suits_libtiff)

    def pages(self, data: bytes) -> Iterator[Page]:
        """`data` is the whole file."""
        first = self._first
        if self._suits_libtiff:
            yield imagecodecs.tiff_decode(data).reshape(first.shaped[2:])
            return
        for part in self._file.series[:1] if self._packed_pages else self._pages:
            values = part.asarray(maxworkers=1).reshape(-1, *first.shaped)
            for page in np.moveaxis(values, 1, -1).reshape(-1, *first.shaped[2:4], self._samples):
                yield self._as_shown(turned(page, self._turn))

    @property
    def _samples(self) -> int:
        return int(self._first.samplesperpixel)

    def _as_shown(self, values: Array) -> Page:
        page, mode = self._first, self._mode
        if mode:
            image = Image.frombytes(mode, values.shape[1::-1], values.astype(np.uint8).tobytes())
            if mode == "P":
                image.putpalette(self.form.palette)
                return image
            return image.convert("RGBA" if mode == "RGBa" else "RGB")
        if page.bitspersample < 8:
            values = values.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
        inverted = page.photometric == PHOTOMETRIC.MINISWHITE and values.dtype == np.uint8
        return 255 - values if inverted and self._samples == 1 else values


def _end_of(page: Any) -> int:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    return int(max(ends))
