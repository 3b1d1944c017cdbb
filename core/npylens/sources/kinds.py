"""Knows a file by its content."""

import os
import re
import stat

from npylens.errors import NpylensError, explain
from npylens.files import File
from npylens.formats.npy import MAGIC, USUAL_HEADER_BYTES
from npylens.sources.found import Probe
from npylens.sources.names import is_table_name

_HEAD_BYTES = 512
# Without O_NONBLOCK, opening a named pipe would wait for its writer.
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff[\xc0-\xfe]|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM.{12}[\x0c-\x7c]\0\0\0",
    re.DOTALL,
)
_PICKLE = re.compile(rb"\x80[\x02\x03][]}(c)]|\x80[\x04\x05][]}(\x8c\x95]|\([dl]p\d+\n|cnumpy\.")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){4,}(?s:.*)\n\0")
_SAVE_AS_NPY = "and save its arrays with np.save."
_UNPACK = "Unpack it first."

# Each is a pattern for the first bytes, and the rest of a sentence that begins with the path.
_FOREIGN = {
    rb"\Z": "is empty (0 bytes). Download or save it again.",
    rb"version https://git-lfs": "is a Git LFS pointer, not the data. Run: git lfs pull",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|script|!--|\?xml)": (
        "is a web page (HTML or XML), not data: the download probably failed. Download it again."
    ),
    rb"MATLAB \d": f"is a MATLAB file. Read it with scipy.io.loadmat or h5py, {_SAVE_AS_NPY}",
    rb"\x89HDF\r\n": f"is an HDF5 file. Read it with h5py, {_SAVE_AS_NPY}",
    rb"\x80\x02\x8a\nl\xfc\x9c": f"is a PyTorch file. Read it with torch.load, {_SAVE_AS_NPY}",
    rb"PAR1\x15|ARROW1\0": f"is a Parquet or Arrow table. Read it with pyarrow, {_SAVE_AS_NPY}",
    rb'(?s).{4}\0{4}\{"': f"is a safetensors file. Read it with safetensors, {_SAVE_AS_NPY}",
    rb"\xd0\xcf\x11\xe0": "is an Excel or other Office file. Save the sheet as CSV.",
    rb"%PDF-": "is a PDF document. Choose the data file instead.",
    rb"GIF8[79]a": "is a GIF picture. Save it as PNG.",
    rb"\x1f\x8b\x08": f"is compressed with gzip, and holds no TFRecords. {_UNPACK}",
    rb"(?s)BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar": (
        f"is an archive (tar, bzip2, xz, 7z, rar or zstd). {_UNPACK}"
    ),
    rb"\xef\xbf\xbdNUMPY|\xc2\x93NUMPY": (
        "is an .npy file that was damaged by being copied as text. Copy it again in binary mode."
    ),
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "is JSON. Save it as CSV, or with np.save.",
}
_BINARY_SUFFIXES = (".npy", ".npz", ".bin", ".raw", ".tfrecord", ".tfrecords", ".tfrec")


def probe(path: str) -> Probe:
    """`path` is absolute. The kind is "other" for a file that no reader takes."""
    try:
        descriptor = os.open(path, _FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise NpylensError(f"{path} is a pipe or a device. Save its data to a file first.")
            head = os.read(descriptor, _HEAD_BYTES)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise explain(error, "open", path) from error
    file = File(path, status.st_size, status.st_mtime_ns)
    if head.startswith(MAGIC):
        return Probe(file, "npy", head[:USUAL_HEADER_BYTES])
    return Probe(file, _kind(file, head))


def _kind(file: File, head: bytes) -> str:
    if PICTURE.match(head):
        return "picture"
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return "npz"
    from npylens.formats.tfrecord import begins_with_record

    if begins_with_record(file, head):
        return "tfrecord"
    if _foreign(head):
        return "other"
    if _PICKLE.match(head):
        return "pickle"
    text = _WIDE_TEXT.match(head) or not _CONTROL.search(head) or is_table_name(file.name)
    return "table" if text and not file.path.lower().endswith(_BINARY_SUFFIXES) else "other"


def _foreign(head: bytes) -> str:
    return next((text for pattern, text in _FOREIGN.items() if re.match(pattern, head)), "")


def foreign_refusal(file: File) -> NpylensError | None:
    """Says what a file is, if it is of a well-known kind that cannot be opened."""
    text = _foreign(file.read(0, _HEAD_BYTES))
    return NpylensError(f"{file.path} {text}") if text else None
