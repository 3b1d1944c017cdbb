"""The one file in a gzip file."""

from contextlib import suppress
from functools import partial

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import size_text
from npylens.formats.found import Opening
from npylens.formats.npy.header import MAGIC, USUAL_HEADER_BYTES, read_header
from npylens.storage.files import File
from npylens.storage.gunzipped import Gunzipped, Pass, first_bytes
from npylens.storage.member import member_of
from npylens.storage.remembered import remembered

_WORTH_KEEPING_BYTES = 1 << 24
_WORTH_UNPACKING_BYTES = 1 << 22


def file_in_gzip(file: File, opening: Opening) -> File:
    promised = _npy_size(file)
    if promised and _is_plausible(file, promised) and _stated_size(file) == promised % 2**32:
        source = Gunzipped(file, promised, whole=True)
        return member_of(file, file.path, promised, source, check=source.stream.finish)
    source = Gunzipped(file, _stated_size(file), whole=True)
    measure = partial(_measured, source)
    if file.size < _WORTH_KEEPING_BYTES:
        size, cut_off = measure(file, opening.progress)
    else:
        size, cut_off = remembered(file, measure, tuple[int, bool], "gzip size", opening.progress)
    if cut_off or size != source.size:
        source = Gunzipped(file, size, whole=not cut_off)
    text = f"{file.path} is cut off: it holds {size_text(size)}, and then its gzip stream breaks."
    # An array's reader counts its whole rows. The last line of a text would pass for a whole one.
    if cut_off and not promised:
        raise NpylensError(f"{text} Download or save it again.")
    if cut_off and size >= promised:
        way_out = "Download it again, or use " + Remedy("salvage") + " to read it unchecked."
        opening.notes.append(opening.loss(text, way_out))
    return member_of(file, file.path, size, source)


def _npy_size(file: File) -> int:
    """What its header promises, or 0 if it holds no plain array."""
    head = first_bytes(file, USUAL_HEADER_BYTES)
    if head.startswith(MAGIC):
        with suppress(NpylensError):
            header = read_header(head, lambda _, count: first_bytes(file, count), 0, file.path)
            return 0 if header.dtype.hasobject else header.size + header.data_bytes
    return 0


def _stated_size(file: File) -> int:
    """A sound file of one stream ends with the low 32 bits of its size."""
    return int.from_bytes(file.read(max(0, file.size - 4), 4), "little")


def _is_plausible(file: File, size: int) -> bool:
    return size <= limits.EXPANSION * file.on_disk.size


def _measured(as_stated: Gunzipped, file: File, progress: Progress) -> tuple[int, bool]:
    """Its size, and whether it is cut off."""
    # A table is read several times. Unpacking it into the cache also proves the stated size.
    size = as_stated.size
    if size > max(file.size, _WORTH_UNPACKING_BYTES) and _is_plausible(file, size):
        as_stated.unpacking.unpack(progress)
        if as_stated.unpacking.is_unpacked:
            return size, False
    stream = Pass(file, progress)
    stream.finish()
    return stream.size, stream.cut_off
