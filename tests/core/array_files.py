"""Writes IDX, HDF5, MATLAB and Zarr files with their own libraries, and spoils them."""

import gzip
import random
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from core.inputs import opened
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from support import assert_same

IDX_CODES = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}


def write_idx(path, values):
    """IDX has no library. This follows the description on the MNIST page."""
    code = IDX_CODES[values.dtype.str[1:]]
    data = struct.pack(f">HBB{values.ndim}I", 0, code, values.ndim, *values.shape)
    data += values.astype(values.dtype.newbyteorder(">")).tobytes()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(gzip.compress(data, mtime=0) if str(path).endswith(".gz") else data)
    return path


def write_hdf5(path, arrays, **settings):
    import h5py

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for address, values in arrays.items():
            file.create_dataset(address, data=values, **(settings if np.ndim(values) else {}))
    return path


def write_mat(path, variables, version="5"):
    """Version 7 is version 5 with compression."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if version == "7.3":
        import hdf5storage

        hdf5storage.savemat(path, variables, store_python_metadata=False, truncate_existing=True)
    else:
        from scipy.io import savemat

        savemat(path, variables, format=min(version, "5"), do_compression=version == "7")
    return path


def write_zarr(path, values, **settings):
    import zarr

    with warnings.catch_warnings(action="ignore"):
        zarr.create_array(path, data=values, **settings)
    return path


def spoiled(data, chance):
    """Cut off, or with a few bytes changed, most often near an end."""
    if chance.random() < 0.3:
        return data[: chance.randrange(len(data))]
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 3])):
        reach = min(len(data), chance.choice([64, 256, len(data), len(data)]))
        data[chance.randrange(-reach // 4, reach)] ^= chance.choice([1, 16, 128, 255])
    return bytes(data)


def values_in(source):
    """As a conversion would get them."""
    data = opened(source)
    data.require_undamaged()
    for entry in data.entries.values():
        for check in entry.checks:
            check(Progress())
    return {name: data[name][:1000] for name in data if data[name].row_bytes < 100_000}


def try_damage(source, target, expected, checked, tries):
    """Only values or an NpylensError come out, and with `checked` only the right values."""
    sound, chance = Path(target).read_bytes(), random.Random(str(target))
    for name, values in expected.items():
        assert_same(values_in(source)[name], values)
    for _ in range(tries):
        data = spoiled(sound, chance)
        Path(target).unlink()
        Path(target).write_bytes(data)
        with suppress(NpylensError):
            got = values_in(source)
            for name in got.keys() & expected.keys() if checked or len(data) < len(sound) else ():
                assert_same(got[name], expected[name])
