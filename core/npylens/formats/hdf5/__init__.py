"""HDF5 files, through h5py."""

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.members import is_no_model
from npylens.storage.files import File

MAGIC = b"\x89HDF\r\n\x1a\n"
_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5", ".nc")


def has_user_block(file: File) -> bool:
    """HDF5 lets a file begin with 512 bytes of anything, or 1,024, or 2,048 and so on."""
    offsets = (1 << power for power in range(9, file.size.bit_length()))
    return any(file.read(offset, len(MAGIC)) == MAGIC for offset in offsets)


def _knows(file: File, head: bytes) -> bool:
    return head.startswith(MAGIC) or (file.path.endswith(_SUFFIXES) and has_user_block(file))


READER = Reader(
    "HDF5",
    ("*.h5", "*.hdf5"),
    _knows,
    Lazy(f"{__name__}.reader", "read_hdf5"),
    wanted=is_no_model,
    gives_way=True,
    holds_metadata=True,
)
