"""zip, tar and gzip files, which are read in place as the files that they hold."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.storage.files import File

ENDING = re.compile(r"\.(zip|tar(\.gz)?|tgz)(?![^\W_])", re.IGNORECASE)
NAME = re.compile(r"\.(zip|tar(\.gz)?|tgz)$", re.IGNORECASE)
_GZIP = b"\x1f\x8b\x08"
_COMPRESSED_DATA = re.compile(r"\.(npy|csv|tsv)\.gz$", re.IGNORECASE)
_TAR_NAME = re.compile(r"\.(tar|tar\.gz|tgz)$", re.IGNORECASE)
_HEADER_BYTES = 512


def _is_zip(file: File, head: bytes) -> bool:
    """Under any other name, a zip that begins with an array is an npz."""
    if not head.startswith((b"PK\3\4", b"PK\5\6")):
        return False
    name = file.name.lower()
    first_member = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    is_npz = name.endswith((".npz", ".npy")) or first_member.endswith(b".npy") or not first_member
    return name.endswith(".zip") or not is_npz


def tar_head(file: File, head: bytes, count: int) -> bytes:
    """The first bytes of the tar that this file is or holds compressed; empty if it is none."""
    compressed = head.startswith(_GZIP)
    if not (compressed or head[257:262] == b"ustar" or file.path.lower().endswith(".tar")):
        return b""
    from npylens.storage.gunzipped import first_bytes
    from npylens.storage.tar_headers import is_header

    start = first_bytes(file, count) if compressed else file.read(0, count)
    if start == bytes(count) and _TAR_NAME.search(file.path):
        return start  # It has no members.
    return start if start[257:262] == b"ustar" or is_header(start) else b""


ZIP = Reader(
    "zip archive",
    ("*.zip",),
    _is_zip,
    wanted=lambda *_: False,
    files_in=Lazy(f"{__name__}.members", "files_in_zip"),
)
TAR = Reader(
    "tar archive",
    ("*.tar", "*.tar.gz", "*.tgz"),
    lambda file, head: bool(tar_head(file, head, _HEADER_BYTES)),
    wanted=lambda *_: False,
    files_in=Lazy(f"{__name__}.members", "files_in_tar"),
)
GZIP = Reader(
    "gzip file",
    ("*.npy.gz", "*.csv.gz", "*.tsv.gz"),
    lambda _, head: head.startswith(_GZIP),
    wanted=lambda name, _: bool(_COMPRESSED_DATA.search(name)),
    claimed=_COMPRESSED_DATA,
    unwrap=Lazy(f"{__name__}.compressed", "file_in_gzip"),
)
