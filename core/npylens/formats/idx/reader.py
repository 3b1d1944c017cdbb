"""Opens IDX files: whole or cut off, plain or compressed."""

import math

from npylens.base.chunking import CHUNK_BYTES
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, size_text
from npylens.data.entry import Medium
from npylens.data.stored import Stored
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.idx.header import GZIP, Header, first_bytes, read_header
from npylens.formats.members import check_array
from npylens.storage.files import ByteSource, File
from npylens.storage.inflate import Inflated
from npylens.storage.unpacking import Unpacking

_SALVAGE = "Download it again, or use " + Remedy("salvage") + " to read those rows."
# Deflate cannot shrink anything further than this.
_BEST_RATIO = 1040


def read_idx(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    head = file.read(0, 128)
    compressed = head.startswith(GZIP)
    header = _checked(read_header(first_bytes(file) if compressed else head), file)
    source: ByteSource = file
    size, checks = file.size, []
    if compressed:
        size, whole = _inflated_size(file, header, opening.progress)
        stream = Inflated(file, 0, file.size, "gzip", file.path, size if whole else None)
        source, checks = Unpacking(stream, size), [stream.finish] if whole else []
    promised, *sample = header.shape
    row_bytes = math.prod(sample) * header.dtype.itemsize
    rows = min(promised, (size - header.size) // row_bytes) if row_bytes else promised
    column = Stored(source, header.size, (rows, *sample), header.dtype, file.path)
    found = Found(column, Medium("gzip IDX" if compressed else "IDX"), file.path, file.size)
    found.big_endian, found.checks = not header.dtype.isnative, tuple(checks)
    promise = f"its IDX header promises {counted(promised, 'row')} ({size_text(header.file_size)})"
    if size < header.file_size:
        text = f"{file.path} is cut off: {promise}, but it holds {counted(rows, 'whole one')}."
    elif size > header.file_size:
        text = f"{file.path} is damaged: {promise}, but {size - header.file_size:,} bytes follow."
    elif compressed and not checks:
        text = f"{file.path} is cut off: it holds all its rows, but not their checksum."
    else:
        return [found]
    found.notes, found.promised_rows = (opening.loss(text, _SALVAGE),), promised * (rows < promised)
    return [found]


def _checked(header: Header | None, file: File) -> Header:
    try:
        if header is None:
            raise ValueError("it is cut off")
        check_array(header.shape, header.dtype)
    except ValueError as error:
        raise NpylensError(
            f"The IDX header of {file.path} cannot be used: {error}. Download the file again."
        ) from error
    return header


def _inflated_size(file: File, header: Header, progress: Progress) -> tuple[int, bool]:
    """And whether the stream ends as it should. A sound file states its size in its last bytes."""
    stated = int.from_bytes(file.read(file.size - 4, 4), "little")
    if stated == header.file_size % 2**32 and header.file_size <= file.size * _BEST_RATIO:
        return header.file_size, True
    stream = Inflated(file, 0, file.size, "gzip", file.path)
    size, buffer = 0, memoryview(bytearray(CHUNK_BYTES))
    progress.begin(f"Measuring {file.name}", header.file_size)
    while True:
        filled, problem = stream.fill(size, buffer)
        size += filled
        progress.advance(filled)
        if problem not in ("", "cut off") or size < header.size:
            raise NpylensError(f"{file.path} is {problem or 'cut off'}. Download it again.")
        if problem or filled < len(buffer):
            return size, not problem
