"""Opens the members of an .npz archive from their headers."""

import zipfile
from dataclasses import replace

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.found import Found, Opening, Probe, refused
from npylens.formats.npy.header import MAGIC, USUAL_HEADER_BYTES, read_header
from npylens.formats.npy.reader import stored_array
from npylens.storage.files import File
from npylens.storage.inflate import Inflated
from npylens.storage.stream import stream_of
from npylens.storage.unpacking import Unpacking
from npylens.storage.zip_member import Checked, data_offset

# Deflate cannot shrink anything further than this.
_BEST_RATIO = 1040
_SPARSE_MEMBERS = {"format", "shape", "data"}


def read_npz(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    try:
        with zipfile.ZipFile(stream_of(file)) as archive:
            infos = {info.filename: info for info in archive.infolist() if not info.is_dir()}
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, OverflowError) as error:
        raise NpylensError(
            f"{file.path} is an npz or zip archive that is cut off or damaged: its list of "
            "members cannot be read. Download or save it again."
        ) from error
    members = {name[:-4]: info for name, info in infos.items() if name.endswith(".npy")}
    members = {name: info for name, info in members.items() if not name.startswith("__MACOSX/")}
    if infos and not members:
        raise _other_archive(file, list(infos))
    if len(members) > limits.COLUMNS:
        raise NpylensError(
            f"{file.path} has {len(members):,} members, and the limit is {limits.COLUMNS:,}. "
            "Unzip it and open the folder."
        )
    arrays = []
    for name, info in members.items():
        opening.progress.check()
        try:
            arrays += _member(file, name, info, opening)
        except NpylensError as error:
            arrays.append(refused(name, file.path, error))
    if others := [name for name in infos if not name.endswith(".npy")]:
        opening.notes.append(Note(f"Not arrays, and left out of {file.path}: {listed(others)}."))
    if members.keys() > _SPARSE_MEMBERS and members.keys() & {"indptr", "row", "offsets"}:
        text = f"{file.path} holds the parts of a SciPy sparse matrix, not its rows."
        opening.notes.append(Note(f"{text} For those, save matrix.toarray() with np.save."))
    return arrays


def _member(file: File, name: str, info: zipfile.ZipInfo, opening: Opening) -> list[Found]:
    label = f"{name} in {file.path}"
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NpylensError(
            f"{label} is encrypted, or compressed in a way that numpy does not write. "
            "Unzip the archive and open the folder."
        )
    damaged = NpylensError(f"{label} is damaged or cut off. Download or save it again.")
    start, compressed = data_offset(file, info), info.compress_type == zipfile.ZIP_DEFLATED
    if start is None or info.file_size > info.compress_size * (_BEST_RATIO if compressed else 1):
        raise damaged
    stop = start + info.compress_size
    inflated = Inflated(file, start, stop, "zip", label, info.file_size, info.CRC)
    read, offset = (inflated.read, 0) if compressed else (file.read, start)
    head = read(offset, USUAL_HEADER_BYTES)
    if not head.startswith(MAGIC):
        raise damaged
    header = read_header(head, read, offset, label)
    if header.dtype.hasobject:
        from npylens.formats.pickle.reader import read_pickled

        inside = read_pickled(file, opening, name)
        return [replace(f, member=f"{name}_{f.member}" if f.member else name) for f in inside]
    if header.size + header.data_bytes != info.file_size:
        raise damaged
    body = offset + header.size
    member = inflated if compressed else Checked(file, start, stop, info.CRC, label, body)
    source = Unpacking(member, info.file_size) if isinstance(member, Inflated) else member
    medium = Medium("compressed npz" if compressed else "npz", has_order=True)
    found = stored_array(source, body, header, medium, file.path, info.compress_size)
    return [replace(found, member=name, checks=(member.finish,))]


def _other_archive(file: File, names: list[str]) -> NpylensError:
    if any(name.endswith("data.pkl") for name in names):
        what = "a PyTorch file. Read it with torch.load, and save its arrays with np.save"
    elif "[Content_Types].xml" in names or "content.xml" in names:
        what = "an Excel or other office document. Save the sheet as CSV"
    else:
        what = (
            f"a zip archive with no arrays, only {listed(names, 3)}. Unzip it and open the folder"
        )
    return NpylensError(f"{file.path} is {what}.")
