"""The headers of tar archives. Lists ustar, pax and GNU, and writes ustar.

tarfile takes twenty times as long for each member, reads an extended header of any size into
memory, and takes a damaged or missing header for the end of the archive.
"""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.storage.files import File
from npylens.storage.gunzipped import GZIP_START, Pass
from npylens.storage.remembered import remembered

BLOCK = 512
_ZEROS = bytes(BLOCK)
_FILE_KINDS, _HARD_LINK, _SYMLINK, _FOLDER, _SPARSE = b"0\x007", *b"125S"
_PAX, _GLOBAL_PAX, _LONG_NAME, _LONG_LINK = b"xgLK"
_PAX_FIELD = re.compile(rb"(?:^|\n)\d+ (path|linkpath|size|GNU\.sparse\.\w+)=([^\n]*)")
# A download that was given its full size in advance ends in more zeros than any tar writes.
_MOST_PADDING = 1 << 20
_EMPTY_BYTES = 20 * BLOCK
_FILLED_UP = "cut off, and filled up with zeros"
_WINDOW_BYTES, _SHORT_WINDOW_BYTES = 1 << 18, 2048
_WORTH_KEEPING_BYTES = 1 << 28
_LONGEST_GLANCE = 64 << 20
_MODE_AND_OWNER, _NO_TIME = b"0000444\0" + 2 * b"0000000\0", b"00000000000\0"
_AFTER_CHECKSUM = (b"0".ljust(101, b"\0") + b"ustar\x0000").ljust(BLOCK - 156, b"\0")
_SUM_OF_THE_REST = 8 * ord(" ") + sum(_AFTER_CHECKSUM)


class Listing(msgspec.Struct):
    """The files of a tar, in their order there."""

    names: list[bytes] = []
    starts: list[int] = []
    sizes: list[int] = []
    links: list[tuple[bytes, bytes, bool]] = []
    """Each one's name and target, and whether that starts at the link's own folder."""
    folders: list[bytes] = []
    problem: str = ""
    """Why files are missing. It finishes the sentence "The archive is ..."."""
    inflated_size: int | None = None
    """If it is compressed."""
    stream_is_whole: bool = True


def is_header(block: bytes) -> bool:
    if len(block) < BLOCK:
        return False
    field = block[148:156]
    try:
        stated = int(field.strip(b" \0"), 8)
    except ValueError:
        return False
    # The low half of Adler-32 is one more than the sum of the bytes, and far quicker than `sum`.
    total = zlib.adler32(block[156:BLOCK], zlib.adler32(block[:148])) & 0xFFFF
    return total == (stated - 8 * ord(" ") + 1) % 65521


def list_tar(file: File, progress: Progress) -> Listing:
    """Kept in the cache, if it takes a pass over a compressed or a large file."""
    if file.size < _WORTH_KEEPING_BYTES and file.read(0, 3) != GZIP_START:
        return _listed(file, progress)
    return remembered(file, _listed, Listing, "tar listing", progress)


def first_members(file: File, most: int) -> Listing:
    """Whatever is wrong with the archive is left for `list_tar` to say."""
    listing = Listing()
    with suppress(NpylensError):
        read = Pass(file, Progress()).read if file.read(0, 3) == GZIP_START else file.read

        def early(offset: int, count: int) -> bytes:
            done = len(listing.names) >= most or offset > _LONGEST_GLANCE
            return b"" if done else read(offset, min(count, _SHORT_WINDOW_BYTES))

        _scan(early, listing, file.path, Progress())
    return listing


def file_header(name: bytes, size: int) -> bytes:
    """For a name of up to 100 bytes. It has no time or owner, so that outputs can be repeated."""
    stated = b"%011o\0" % size if size < 8**11 else b"\x80" + size.to_bytes(11, "big")
    start = name.ljust(100, b"\0") + _MODE_AND_OWNER + stated + _NO_TIME
    total = (zlib.adler32(start) & 0xFFFF) - 1 + _SUM_OF_THE_REST
    return b"%b%06o\0 %b" % (start, total, _AFTER_CHECKSUM)


def _listed(file: File, progress: Progress) -> Listing:
    listing = Listing()
    if file.read(0, 3) != GZIP_START:
        _scan(file.read, listing, file.path, progress)
        size = file.size
    else:
        stream = Pass(file, progress)
        _scan(stream.read, listing, file.path, progress)
        stream.finish()
        size = listing.inflated_size = stream.size
        if stream.cut_off:
            listing.problem, listing.stream_is_whole = "cut off", False
    if size > _EMPTY_BYTES and not (listing.names or listing.folders or listing.links):
        listing.problem = listing.problem or _FILLED_UP
    if listing.names and listing.starts[-1] + listing.sizes[-1] > size:
        del listing.names[-1], listing.starts[-1], listing.sizes[-1]
    return listing


def _scan(
    read: Callable[[int, int], bytes], listing: Listing, path: str, progress: Progress
) -> None:
    """Offsets only go forward."""
    position = first = size = name_bytes = 0
    window = b""
    extended: dict[bytes, bytes] = {}
    while True:
        if position + BLOCK > first + len(window):
            progress.check()
            _require_within_limits(listing, name_bytes, path)
            first = position
            window = read(first, _WINDOW_BYTES if size < 1 << 14 else _SHORT_WINDOW_BYTES)
        header = window[position - first : position - first + BLOCK]
        size = _size(header, extended) if is_header(header) else -1
        if size < 0:
            listing.problem = _ending(partial(_from, read, position), header)
            return
        kind, position = header[156], position + BLOCK
        if kind in (_PAX, _LONG_NAME, _LONG_LINK):
            if size > limits.HEADER_BYTES:
                listing.problem = "damaged"
                return
            text = window[position - first : position - first + size]
            extended |= _extension(kind, text if len(text) == size else read(position, size))
        elif kind != _GLOBAL_PAX:
            name = extended.get(b"path") or _name(header)
            name_bytes += len(name) + len(extended.get(b"linkpath", b""))
            if kind == _SPARSE or (extended and any(b"sparse" in key for key in extended)):
                raise NpylensError(
                    f"{path} holds a sparse file, which cannot be read in place. "
                    "Unpack it, and open the folder."
                )
            if kind == _FOLDER or name.endswith(b"/"):
                listing.folders.append(name)
            elif kind in _FILE_KINDS:
                listing.names.append(name)
                listing.starts.append(position)
                listing.sizes.append(size)
            elif kind in (_HARD_LINK, _SYMLINK):
                target = extended.get(b"linkpath") or header[157:257].partition(b"\0")[0]
                listing.links.append((name, target, kind == _SYMLINK))
            if kind in b"123456":  # These have no body, whatever size they state.
                size = 0
            extended = {}
        position += -(-size // BLOCK) * BLOCK


def _from(read: Callable[[int, int], bytes], start: int, offset: int, count: int) -> bytes:
    return read(start + offset, count)


def _size(header: bytes, extended: dict[bytes, bytes]) -> int:
    """Negative if it is not a number that a size could be."""
    try:
        if b"size" in extended:
            size = int(extended[b"size"])
        elif header[124] == 0x80:
            size = int.from_bytes(header[125:136], "big")
        else:
            size = int(header[124:136].strip(b" \0") or b"0", 8)
    except ValueError:
        return -1
    return size if size < 1 << 60 else -1


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


def _extension(kind: int, text: bytes) -> dict[bytes, bytes]:
    if kind == _PAX:
        return dict(_PAX_FIELD.findall(text))
    return {b"path" if kind == _LONG_NAME else b"linkpath": text.partition(b"\0")[0]}


def _ending(read: Callable[[int, int], bytes], header: bytes) -> str:
    """What is wrong with an archive whose next block is no header. A whole one ends in zeros."""
    if len(header) < BLOCK:
        return "cut off"
    if header != _ZEROS:
        return "damaged"
    rest = read(BLOCK, _MOST_PADDING)
    if rest.strip(b"\0"):
        return "damaged, or several archives in one file"
    return _FILLED_UP if len(rest) == _MOST_PADDING else ""


def _require_within_limits(listing: Listing, name_bytes: int, path: str) -> None:
    count = len(listing.names) + len(listing.links) + len(listing.folders)
    if count > limits.FILES or name_bytes > limits.ARCHIVE_LIST_BYTES:
        raise NpylensError(
            f"{path} has more than {limits.FILES:,} members, or their names take more than "
            f"{limits.ARCHIVE_LIST_BYTES:,} bytes, which are the limits. Unpack a part of it."
        )
