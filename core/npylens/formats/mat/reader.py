"""Opens the variables of a .mat file, with their axes in MATLAB's order."""

from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, size_text
from npylens.data.entry import Medium
from npylens.data.stored import Stored
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.mat import HEADER_BYTES, is_version_4
from npylens.formats.mat.elements import CutOff, Damaged, Variable, variables
from npylens.formats.mat.rows import with_rows_first
from npylens.formats.mat.whole import WAY_OUT, read_whole
from npylens.formats.members import check_array, check_count, flat_names, unreadable
from npylens.storage.files import File
from npylens.storage.unpacking import Unpacking

_ORDERS = {b"\0\1IM": "<", b"\1\0MI": ">"}


def read_mat(probe: Probe, opening: Opening) -> list[Found]:
    arrays = flat_names(_variables(probe.file, opening))
    return with_rows_first(arrays, probe.file, opening.options.stack)


def _variables(file: File, opening: Opening) -> list[Found]:
    header = file.read(0, HEADER_BYTES)
    try:
        if is_version_4(header):
            return read_whole(file, None, opening.progress)
        if header[124:] == b"\0\2IM":
            from npylens.formats.mat.version73 import read_version_73

            return read_version_73(file, opening.progress)
        if header[124:] not in _ORDERS:
            raise Damaged("its MATLAB header is not whole")
        return _version_5(file, _ORDERS[header[124:]], opening)
    except Damaged as reason:
        raise NpylensError(
            f"{file.path} is cut off or damaged: {reason}. Download or save it again."
        ) from reason


def _version_5(file: File, order: str, opening: Opening) -> list[Found]:
    # As in MATLAB, the last variable of a name replaces those before it.
    named: dict[str, Variable] = {}
    notes = []
    try:
        for variable in variables(file, order):
            check_count(len(named), file.path)
            opening.progress.check()
            named[variable.name] = variable
    except CutOff as cut:
        text = (
            f"{file.path} is cut off: it holds {size_text(file.size)} of at least "
            f"{size_text(cut.promised)}, with {counted(len(named), 'whole variable')}."
        )
        if not named:
            raise NpylensError(f"{text} Download it again.") from cut
        way_out = "Download it again, or use " + Remedy("salvage") + " to read the whole ones."
        notes.append(opening.loss(text, way_out))
    named.pop("", None)  # The workspace of function handles.
    arrays = []
    for variable in named.values():
        if variable.dtype is None:
            arrays += read_whole(file, variable, opening.progress)
        else:
            arrays.append(_in_place(file, variable))
    opening.notes += notes
    return arrays


def _in_place(file: File, variable: Variable) -> Found:
    assert variable.dtype is not None
    stream, dtype = variable.stream, variable.dtype
    try:
        check_array(variable.shape, dtype)
    except ValueError as reason:
        return unreadable(variable.name, file.path, reason, WAY_OUT)
    source = Unpacking(stream, stream.size or 0) if stream else file
    column = Stored(source, variable.offset, variable.shape, dtype, file.path, fortran=True)
    medium = Medium("compressed MATLAB" if stream else "MATLAB")
    found = Found(column, medium, file.path, len(variable.stored), big_endian=not dtype.isnative)
    checks = (stream.finish,) if stream else ()
    return replace(found, address=variable.name, checks=checks, matrix=True)
