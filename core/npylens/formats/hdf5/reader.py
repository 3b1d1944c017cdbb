"""Walks the groups of an HDF5 file."""

from collections.abc import Iterator
from typing import Any

import h5py

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.hdf5.access import damage_named, opened
from npylens.formats.hdf5.datasets import Unsupported, read_dataset
from npylens.formats.members import CLASS_LIST, check_count, class_lists, flat_names, unreadable
from npylens.storage.files import File

WAY_OUT = "Read it with h5py, and save it as a plain array."


def read_hdf5(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    arrays: list[Found] = []
    with opened(file) as root:
        if "keras_version" in root.attrs:
            raise NpylensError(f"{file.path} is a Keras model, not data. Choose the data file.")
        arrays += _class_lists(file, "", root)
        for address, item in members_of(root, file, opening.progress):
            if isinstance(item, Found):
                arrays.append(item)
                continue
            if isinstance(item, h5py.Dataset):
                arrays.append(dataset_at(address, file, item, "HDF5", opening.progress))
            arrays += _class_lists(file, address, item)
    return flat_names(arrays)


def members_of(root: Any, file: File, progress: Progress) -> Iterator[tuple[str, Any]]:
    """Each group and dataset by its address, or a refusal in the place of a link that leads out.

    MATLAB's own groups, whose names begin with #, are passed over.
    """
    count = 0

    def walk(group: Any, prefix: str, above: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
        nonlocal count
        for name in group:
            address, count = prefix + name, count + 1
            check_count(count, file.path)
            progress.check()
            if address in ("#refs#", "#subsystem#"):
                continue
            if (item := _inside(group, name)) is None:
                reason = "it is a link to another file, or to nothing, and is not followed"
                yield address, unreadable(address, file.path, reason, "Open that file itself.")
            elif item.id not in above:
                yield address, item
                if isinstance(item, h5py.Group):
                    yield from walk(item, f"{address}/", (*above, item.id))

    return walk(root, "", (root.id,))


def _inside(group: Any, name: str, hops: int = 16) -> Any:
    """Follows soft links step by step, since one can lead through a link to another file."""
    link = group.get(name, getlink=True)
    if isinstance(link, h5py.HardLink):
        return group[name]
    if not isinstance(link, h5py.SoftLink) or not hops:
        return None
    item = group["/"] if link.path.startswith("/") else group
    for step in filter(None, link.path.split("/")):
        item = _inside(item, step, hops // 2) if isinstance(item, h5py.Group) else None
    return item


def dataset_at(
    address: str, file: File, dataset: Any, title: str, progress: Progress, logical: bool = False
) -> Found:
    with damage_named(file, address):
        try:
            found = read_dataset(file, dataset, title, progress, logical)
        except (Unsupported, TypeError) as reason:  # h5py has no dtype for some types.
            return unreadable(address, file.path, reason, WAY_OUT)
    found.address = address
    return found


def _class_lists(file: File, address: str, item: Any) -> Iterator[Found]:
    names = [name for name in item.attrs if isinstance(name, str) and CLASS_LIST.search(name)]
    return class_lists(address, {name: item.attrs[name] for name in names}, file.path)
