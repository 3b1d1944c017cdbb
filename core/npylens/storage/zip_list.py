"""Picks a few members from a zip's long list, in a sixth of the time that zipfile takes for all.

Nothing here checks the list. That is left to `zip_infos`, which every exact opening goes through.
"""

import io
import struct
import zipfile
from collections.abc import Iterable

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.storage.files import File

_LONGEST_END = 66_000
_END, _END_64 = struct.Struct("<4s6xHI6x"), struct.Struct("<32xQQ")
_END_MARK, _END_64_MARK, _LOCATOR_MARK, _LOCATOR_BYTES = b"PK\5\6", b"PK\6\6", b"PK\6\7", 20
# Of the name, the extra field and the comment, which follow the fixed part of a record.
_LENGTHS = struct.Struct("<28xHHH12x")


def zip_records(file: File, fewest: int) -> dict[str, bytes]:
    """Each member's record by its name. Empty for fewer members, and for a list that is odd."""
    first = max(0, file.size - _LONGEST_END)
    tail = file.read(first, _LONGEST_END)
    records = {}
    try:
        _, count, size = _END.unpack_from(tail, end := tail.rindex(_END_MARK))
        if tail[:end][-_LOCATOR_BYTES:].startswith(_LOCATOR_MARK):
            count, size = _END_64.unpack_from(tail, end := tail.rindex(_END_64_MARK, 0, end))
        if count < fewest or size > min(limits.ARCHIVE_LIST_BYTES, first + end):
            return {}
        listing, start = file.read(first + end - size, size), 0
        while start < size:
            name_bytes, extra_bytes, comment_bytes = _LENGTHS.unpack_from(listing, start)
            name = start + _LENGTHS.size
            stop = name + name_bytes + extra_bytes + comment_bytes
            records[listing[name : name + name_bytes].decode(errors="replace")] = listing[
                start:stop
            ]
            start = stop
    except (ValueError, struct.error):
        return {}
    return {} if "\0" in "".join(records) else records


def infos_of(records: Iterable[bytes]) -> list[zipfile.ZipInfo]:
    """zipfile reads them as the list of an archive that holds nothing else."""
    listing = b"".join(records)
    try:
        with zipfile.ZipFile(
            io.BytesIO(listing + _END.pack(_END_MARK, 0, len(listing)))
        ) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise NpylensError("The list of a zip's members is damaged.") from error
