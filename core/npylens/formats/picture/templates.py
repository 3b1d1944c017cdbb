"""Learns the form of a picture file, mostly by comparing it with the one before."""

from typing import TYPE_CHECKING, NamedTuple

from npylens.base import limits
from npylens.data.column import Array
from npylens.formats.foreign import foreign_refusal
from npylens.formats.picture.decoding import form_of, header_bytes, opened
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.jpeg import jpeg_form
from npylens.storage.files import File
from npylens.storage.stream import stream_of

if TYPE_CHECKING:
    from npylens.formats.picture.tiff import Directory

_LONGEST_HEADER = 1 << 16
_LARGEST_FILE = 32 * limits.PICTURE_PIXELS


class Template(NamedTuple):
    """All of a picture file but its pixels. Another file with these bytes has the same form.

    Comparing them is many times quicker than having a library parse each header.
    """

    form: Form
    head: bytes = b""
    tail: bytes = b""
    size: int = 0
    """Of the file, if the pixels lie between head and tail as a plain array."""
    directory: "Directory | None" = None
    """Of a compressed TIFF, whose header has no fixed place."""

    @property
    def is_quick(self) -> bool:
        """The files that it fits are read without parsing their headers."""
        return bool(self.size or (self.directory and self.directory.is_simple))

    def decoded(self, data: bytes) -> Array | None:
        """The values of a whole compressed file, if it is quick and fits."""
        return self.directory.decoded(data) if self.directory else None

    def fits(self, file: File, pixels: memoryview | None = None) -> bool:
        """Also reads the plain pixels into `pixels`, if given."""
        if self.directory:
            return self.directory.fits(file)
        if not self.head or (file.size != self.size if self.size else file.size < len(self.head)):
            return False
        head, tail = bytearray(len(self.head)), bytearray(len(self.tail))
        pieces = [(0, memoryview(head))]
        if pixels is not None:
            pieces.append((len(head), pixels))
        if tail:
            pieces.append((file.size - len(tail), memoryview(tail)))
        file.read_pieces(pieces)
        return head == self.head and tail == self.tail


def template_of(file: File) -> Template:
    """Raises Unreadable."""
    if file.size > _LARGEST_FILE:
        raise Unreadable("the file is larger than any picture within the limit")
    if form := jpeg_form(file):
        return Template(form)
    try:
        return _parsed(file)
    except Unreadable:
        if refusal := foreign_refusal(file):
            raise Unreadable(str(refusal).replace(file.path, "it").split(". ")[0]) from None
        raise


def _parsed(file: File) -> Template:
    stream = stream_of(file)
    with opened(stream) as image:
        form = form_of(image)
        if image.format != "TIFF":
            header = header_bytes(image, stream)
            return Template(form, file.read(0, header if header <= _LONGEST_HEADER else 0))
        span = image.plain_span()
        if not span or not 0 <= file.size - span.stop <= _LONGEST_HEADER - span.start:
            return Template(form, directory=image.directory(file))
        return Template(form, file.read(0, span.start), file.read(span.stop, file.size), file.size)
