"""Opens whatever the user names as a Dataset."""

import os
from collections.abc import Sequence

import numpy as np

from npylens.dataset import Dataset, Entry, Storage
from npylens.files import File
from npylens.guess import guess_role
from npylens.progress import Progress
from npylens.roles import parse_role
from npylens.sources.spec import OpenOptions, Source
from npylens.stored import Stored


def open_sources(sources: Sequence[Source], options: OpenOptions, progress: Progress) -> Dataset:
    """Damage that still leaves something to show is a note, not an error."""
    entries, files = {}, []
    for source in sources:
        file = File.at(source.path)
        with open(file.path, "rb") as stream:
            np.lib.format.read_magic(stream)
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
            column = Stored(file, stream.tell(), shape or (1,), dtype, file.path, fortran)
        name = source.name or os.path.splitext(file.name)[0]
        text = options.role.get(name)
        role = parse_role(text, name, column) if text else guess_role(name, column)
        storage = Storage("npy", file.path, file.size, order="Fortran" if fortran else "C")
        entries[name] = Entry(column, role, storage, tuple(options.classes.get(name, ())))
        files.append(file)
    return Dataset(entries, files)
