"""Opens .npy files: whole, cut off, or written by several calls of np.save."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, size_text
from npylens.data.column import Column
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.stored import Stored
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.npy import NPY
from npylens.formats.npy.header import MAGIC, USUAL_HEADER_BYTES, Header, read_header
from npylens.formats.shards import join
from npylens.storage.files import ByteSource, File, Piece

_SALVAGE = "Download it again, or use " + Remedy("salvage") + " to read those rows."


def read_npy(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    header = read_header(probe.head, file.read, 0, file.path)
    if header.dtype.hasobject:
        from npylens.formats.pickle.reader import read_pickled

        return read_pickled(file, opening)
    if header.size + header.data_bytes == file.size:
        return [stored_array(file, header.size, header, NPY, file.path, file.size)]
    arrays, notes = _arrays_in(file, header, opening)
    found = arrays if len(arrays) == 1 else _appended(arrays, file, opening)
    return [replace(array, notes=(*array.notes, *notes)) for array in found]


def stored_array(
    source: ByteSource, offset: int, header: Header, medium: Medium, path: str, size: int
) -> Found:
    shape, dtype, fortran, _, _ = header
    column = Stored(source, offset, shape or (1,), dtype, path, fortran)
    return Found(column, medium, path, size, "", (), column.fortran, not dtype.isnative, not shape)


def _arrays_in(file: File, header: Header, opening: Opening) -> tuple[list[Found], list[Note]]:
    """Each array of a file that is not exactly as long as its first header says."""
    arrays: list[Found] = []
    offset = 0
    while True:
        start = offset + header.size
        offset = start + header.data_bytes
        size = header.size + min(offset, file.size) - start
        arrays.append(stored_array(file, start, header, NPY, file.path, size))
        if offset > file.size:
            arrays[-1].column = whole = _whole_rows(file, start, header)
            arrays[-1].promised_rows = (header.shape or (1,))[0]
            rows = sum(len(array.column) for array in arrays[:-1])
            promised = counted(rows + (header.shape or (1,))[0], "row")
            text = (
                f"{file.path} is cut off: its header promises {promised} ({size_text(offset)}), "
                f"but it holds {counted(rows + len(whole), 'whole one')}."
            )
            return arrays, [opening.loss(text, _SALVAGE)]
        head = file.read(offset, USUAL_HEADER_BYTES)
        if not head:
            return arrays, []
        if not MAGIC.startswith(head[: len(MAGIC)]):
            text = (
                f"{file.path} has {size_text(file.size - offset)} after the rows that its header "
                "counts. They are not read, by numpy either."
            )
            return arrays, [Note(text)]
        following = _plain_header(head, file, offset)
        if following is None or len(arrays) >= limits.FILES:
            text = (
                f"{file.path} holds {counted(len(arrays), 'whole array')}, and then one that is "
                "cut off, damaged or pickled."
            )
            return arrays, [opening.loss(text, _SALVAGE)]
        header = following
        opening.progress.check()


def _plain_header(head: bytes, file: File, offset: int) -> Header | None:
    try:
        header = read_header(head, file.read, offset, file.path)
    except NpylensError:
        return None
    return None if header.dtype.hasobject else header


def _whole_rows(file: File, start: int, header: Header) -> Column:
    rows, *sample = header.shape or (1,)
    values, present = math.prod(sample), (file.size - start) // header.dtype.itemsize
    # In Fortran order, a row is whole only if the last run of the file reaches it.
    whole = max(0, present - (values - 1) * rows) if header.fortran else present // values
    source = _Unmapped(file) if header.fortran else file
    stored_rows = rows if header.fortran else None
    shape = (whole, *sample)
    return Stored(source, start, shape, header.dtype, file.path, header.fortran, stored_rows)


@dataclass(frozen=True)
class _Unmapped:
    """A file that is shorter than the array that a map of it would have to span."""

    file: File

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        self.file.read_pieces(pieces)

    def mapping(self) -> None:
        return None


def _appended(arrays: list[Found], file: File, opening: Opening) -> list[Found]:
    """Arrays with rows of one kind are joined; a loop that saved x and then y gives two columns."""
    alike: dict[object, list[Found]] = defaultdict(list)
    for array in arrays:
        dtype = array.column.dtype
        alike[array.column.sample_shape, dtype.kind if dtype.kind in "SU" else dtype].append(array)
    if len(alike) > limits.COLUMNS:
        raise NpylensError(
            f"{file.path} holds arrays of more than {limits.COLUMNS:,} shapes, which is the limit. "
            "Pad them to one shape."
        )
    note = Note(
        f"{file.path} holds {len(arrays):,} arrays, saved one after another. np.load gives only "
        "the first; here, those with rows of one shape are joined."
    )
    joined = [join(parts, opening.options.stack and len(parts) > 1) for parts in alike.values()]
    return [
        replace(
            found,
            path=file.path,
            member=str(number) if len(joined) > 1 else "",
            notes=(note, *found.notes),
            shard_rows=(),
        )
        for number, found in enumerate(joined)
    ]
