"""Opens a file with h5py for one piece of work, and words what goes wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py

from npylens.base.errors import BadValue, Cancelled, NpylensError
from npylens.base.wording import size_text
from npylens.formats.members import TooLarge
from npylens.storage.files import File
from npylens.storage.stream import stream_of

_CUT_OFF = re.compile(r"truncated file.*stored_eof = (\d+)")


@contextmanager
def opened(file: File, address: str = "") -> Iterator[Any]:
    """The root group, or the dataset at `address`.

    h5py gets a stream and no path, so it takes no lock on the file, and cannot open another.
    """
    with damage_named(file, address), h5py.File(stream_of(file), "r") as root:
        yield root[address] if address else root


@contextmanager
def damage_named(file: File, address: str) -> Iterator[None]:
    try:
        yield
    except (NpylensError, Cancelled, TooLarge):
        raise
    except Exception as error:  # h5py maps the library's errors to a dozen kinds.
        file.check_unchanged()
        if cut := _CUT_OFF.search(str(error)):
            cause = (
                f"{file.path} is cut off: its HDF5 header promises {size_text(int(cut[1]))}, "
                f"but it holds {size_text(file.size)}"
            )
        else:
            label = f"{address} in {file.path}" if address else file.path
            cause = f"{label} is cut off or damaged. HDF5 says: {str(error).strip('.')}"
        raise BadValue(f"{cause}. Download or save it again.") from error
