"""The members of a zip or a tar as files, under names that cannot lead out of it."""

import os
import posixpath
import re
import stat
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import NUMBER
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, size_text
from npylens.data.note import Note
from npylens.formats.found import Opening
from npylens.formats.glance import Glance
from npylens.storage.files import ByteSource, File
from npylens.storage.gunzipped import Gunzipped, require_no_bomb
from npylens.storage.member import Member, member_of
from npylens.storage.tar_headers import Listing, list_tar
from npylens.storage.zip_list import infos_of, zip_records
from npylens.storage.zipped import Zipped, zip_infos

Inside = tuple[list[File], list[str]]
"""The files of an archive, and the paths of the folders that it names."""

_ODD_NAME = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|[\\\0]")
_DOCUMENT_PARTS = ("[Content_Types].xml", "content.xml")
_SHORTEST_ZIP_HEADER = 30
# A jump in a gzip stream costs about a 640th of a pass over it.
_FEW_JUMPS, _MOST_JUMPS = 2000, 20_000


class _Contents:
    def __init__(self, archive: File, opening: Opening) -> None:
        self.archive, self.opening = archive, opening
        self.files: dict[str, Member] = {}
        self.folders: list[str] = []
        self.links: list[str] = []
        self._repeated: list[str] = []

    def path_of(self, name: str) -> str:
        """Steps that lead up or to the root are dropped, as unzip drops them."""
        if _ODD_NAME.search(name):
            steps = re.split(r"[/\\]", name.replace("\0", ""))
            name = "/".join(step for step in steps if step not in ("", ".", ".."))
        if len(name) > limits.MEMBER_NAME_BYTES or name.count("/") > limits.MEMBER_FOLDERS:
            raise NpylensError(
                f"{self.archive.path} has a member, {name[:40]}…, whose name is past the limit of "
                f"{limits.MEMBER_NAME_BYTES:,} characters and {limits.MEMBER_FOLDERS} folders. "
                "Pack it again with shorter names."
            )
        return f"{self.archive.path}/{name}".removesuffix("/").replace("/", os.sep)

    def add(self, member: Member) -> None:
        if member.path in self.files:
            self._repeated.append(member.path)
        if member.path != self.archive.path:
            self.files[member.path] = member

    def finished(self) -> Inside:
        path, notes = self.archive.path, self.opening.notes
        if names := self._repeated:
            text = f"{path} holds several files of one name; the last is read: {self._few(names)}."
            notes.append(Note(text, details=tuple(names)))
        if names := self.links:
            text = f"{counted(len(names), 'link')} in {path} left out: {self._few(names)}."
            notes.append(Note(f"{text} They lead to no file inside it.", details=tuple(names)))
        return list(self.files.values()), self.folders

    def _few(self, paths: list[str]) -> str:
        return listed([path[len(self.archive.path) + 1 :] for path in paths], 3)


def files_in_zip(file: File, opening: Opening, surely: bool) -> Inside | None:
    """None for what the npz reader takes: a zip of named arrays, or a document that it refuses."""
    infos = (opening.glance and _first_infos(file, opening.glance)) or zip_infos(file)
    if not surely and _is_npz(file, [info.filename for info in infos]):
        return None
    _require_apart(file, infos)
    contents = _Contents(file, opening)
    for number, info in enumerate(infos):
        if not number % 4096:
            opening.progress.check()
        path = contents.path_of(info.filename)
        if info.filename.endswith(("/", "\\")):
            contents.folders.append(path)
        elif stat.S_ISLNK(info.external_attr >> 16):
            contents.links.append(path)
        else:
            member = _zip_member(file, info, path)
            if earlier := contents.files.get(path):
                earlier.read(0, 1)  # Raises if only damage to its name has made it a twin.
            contents.add(member)
    return contents.finished()


def _zip_member(file: File, info: zipfile.ZipInfo, path: str) -> Member:
    _require_readable(file, info)
    source = Zipped(file, info, path)
    return member_of(file, path, info.file_size, source, check=source.finish)


def _first_infos(file: File, glance: Glance) -> list[zipfile.ZipInfo]:
    """Empty unless it holds a great many pictures or shards."""
    records = zip_records(file, glance.many)
    names = {f"{file.path}/{name}".replace("/", os.sep): name for name in records}

    def member_at(path: str) -> File:
        return _zip_member(file, infos_of([records[names[path]]])[0], path)

    kept = glance.thinned(list(names), member_at)
    return infos_of(records[names[path]] for path in kept) if len(kept) < len(names) else []


def _is_npz(file: File, names: list[str]) -> bool:
    if any(name in _DOCUMENT_PARTS for name in names[:100]):
        return True
    arrays = [name for name in names if name.endswith(".npy") and "__MACOSX/" not in name]
    if not file.name.lower().endswith(".zip"):
        return bool(arrays) or any(name.endswith("data.pkl") for name in names)
    # np.savez numbers the arrays that it is given no names for. Other numbers are those of shards.
    named = [NUMBER.sub("0", name) for name in arrays if not name.startswith("arr_")]
    flat = len(arrays) == len(names) and not any("/" in name for name in arrays)
    return 0 < len(arrays) <= 100 and flat and len(set(named)) == len(named)


def _require_apart(file: File, infos: Sequence[zipfile.ZipInfo]) -> None:
    """Members that share their bytes are how a small zip comes to hold petabytes."""
    spans = sorted((info.header_offset, info.compress_size) for info in infos)
    places = pairwise([(-_SHORTEST_ZIP_HEADER, 0), *spans, (file.size, 0)])
    if any(start + _SHORTEST_ZIP_HEADER + size > after for (start, size), (after, _) in places):
        raise NpylensError(
            f"{file.path} is damaged: its members overlap, or lie outside it. Download or save it "
            "again."
        )
    require_no_bomb(file, sum(info.file_size for info in infos))


def _require_readable(file: File, info: zipfile.ZipInfo) -> None:
    if info.flag_bits & 1:
        how = "encrypted"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        how = "compressed by another method than deflate"
    elif info.compress_type == zipfile.ZIP_STORED and info.file_size != info.compress_size:
        raise NpylensError(
            f"{file.path} is damaged: the sizes of {info.filename} are wrong. Download or save it "
            "again."
        )
    else:
        return
    raise NpylensError(f"{info.filename} in {file.path} is {how}. Unzip it and open the folder.")


def files_in_tar(file: File, opening: Opening, _surely: bool) -> Inside:
    listing = list_tar(file, opening.progress)
    source = tar_source(file, listing, opening)
    contents = _Contents(file, opening)
    contents.folders = [contents.path_of(os.fsdecode(name)) for name in listing.folders]
    for name, start, size in zip(listing.names, listing.starts, listing.sizes, strict=True):
        contents.add(member_of(file, contents.path_of(os.fsdecode(name)), size, source, start))
    for name, target, relative in listing.links:
        path = contents.path_of(os.fsdecode(name))
        inside = posixpath.join(posixpath.dirname(name), target) if relative else target
        inside = posixpath.normpath(inside)
        leaves = relative and inside.startswith((b"/", b".."))
        if not leaves and (linked := contents.files.get(contents.path_of(os.fsdecode(inside)))):
            contents.add(replace(linked, path=path))
        else:
            contents.links.append(path)
    if isinstance(source, Gunzipped):
        _prepare_for_jumps(source, contents.files, opening)
    return contents.finished()


def tar_source(file: File, listing: Listing, opening: Opening) -> ByteSource:
    """Its bytes, once it has been said what is wrong with them."""
    if listing.problem:
        whole = counted(len(listing.names), "whole file")
        text = f"{file.path} is {listing.problem}: it breaks off after {whole}."
        if not listing.names:
            raise NpylensError(f"{text} Download it again.")
        way_out = "Download it again, or use " + Remedy("salvage") + " to read those."
        opening.notes.append(opening.loss(text, way_out))
    if listing.inflated_size is None:
        return file
    return Gunzipped(file, listing.inflated_size, listing.stream_is_whole)


def _prepare_for_jumps(source: Gunzipped, files: dict[str, Member], opening: Opening) -> None:
    """Rows follow their names, and tar packs files in whatever order the disk lists them."""
    starts = [files[path].start for path in sorted(files)]
    jumps = 2 * sum(after < before for before, after in pairwise(starts))
    if jumps > _FEW_JUMPS:
        source.unpacking.unpack(opening.progress)
    if jumps > _MOST_JUMPS and not source.unpacking.is_unpacked:
        raise NpylensError(
            f"{source.file.path} is one gzip stream of {size_text(source.size)}, with its files "
            "out of order, and the cache has no room for it. Decompress it with gunzip: a plain "
            ".tar is read in place at any size."
        )
