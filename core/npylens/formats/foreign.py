"""Names the well-known kinds of file that cannot be opened, and what to do instead."""

import re

from npylens.base.errors import NpylensError
from npylens.storage.files import File

HEAD_BYTES = 512
"""How much of a file is read to know it by."""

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
    rb"PAR1\x15|ARROW1\0": "is a Parquet or Arrow table. Open it by its name.",
    rb'(?s).{4}\0{4}\{"': f"is a safetensors file. Read it with safetensors, {_SAVE_AS_NPY}",
    rb"\xd0\xcf\x11\xe0": "is an Excel or other Office file. Save the sheet as CSV.",
    rb"%PDF-": "is a PDF document. Choose the data file instead.",
    rb"\x1f\x8b\x08": f"is compressed with gzip, and is not what was expected here. {_UNPACK}",
    rb"(?s)BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": (
        f"is packed with bzip2, xz, 7z, rar or zstd, which are not read in place. {_UNPACK}"
    ),
    rb"(?s).{257}ustar": "is a tar archive, which was not expected here. Open it by its name.",
    rb"\xef\xbf\xbdNUMPY|\xc2\x93NUMPY": (
        "is an .npy file that was damaged by being copied as text. Copy it again in binary mode."
    ),
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "is JSON. Save it as CSV, or with np.save.",
}


def foreign_format(head: bytes) -> str:
    return next((text for pattern, text in _FOREIGN.items() if re.match(pattern, head)), "")


def foreign_refusal(file: File) -> NpylensError | None:
    """Says what a file is, if it is of a well-known kind that cannot be opened."""
    text = foreign_format(file.read(0, HEAD_BYTES))
    return NpylensError(f"{file.path} {text}") if text else None
