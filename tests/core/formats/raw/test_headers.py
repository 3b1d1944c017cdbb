"""`--raw` never takes the header of a known format for values."""

import io
import sqlite3
import struct
import wave
import zipfile
from contextlib import closing
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

from core.inputs import only
from npylens.base.errors import NpylensError
from support import assert_same, pictures

IMAGES = pictures(20, 28, 28)
IDX = struct.pack(">4I", 0x803, 20, 28, 28) + IMAGES.tobytes()


def write_wave(path):
    with wave.open(path, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(IMAGES.tobytes())


def write_netcdf(path):
    with scipy.io.netcdf_file(path, "w") as file:
        file.createDimension("n", 99)
        file.createVariable("x", "i", ("n",))[:] = range(99)


def write_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("create table rows (x)")


def write_zip(path):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("notes.doc", IMAGES.tobytes())


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["x"] = IMAGES


def npy_bytes():
    np.save(file := io.BytesIO(), IMAGES)
    return file.getvalue()


def headed(header):
    return lambda path: Path(path).write_bytes(header + IMAGES.tobytes())


WRITERS = {
    "WAV": write_wave,
    "NetCDF": write_netcdf,
    "SQLite": write_sqlite,
    "zip": write_zip,
    "HDF5": write_hdf5,
    "MATLAB": lambda path: scipy.io.savemat(path, {"x": IMAGES}, appendmat=False),
    "npy": lambda path: Path(path).write_bytes(npy_bytes()),
    "IDX": lambda path: Path(path).write_bytes(IDX),
    "cut IDX": lambda path: Path(path).write_bytes(IDX[:-1000]),
    "BMP": lambda path: Image.fromarray(IMAGES[0]).save(path, "BMP"),
    "PGM": headed(b"P5\n# scanned\n28 560\n255\n"),
    "DICOM": headed(bytes(128) + b"DICM"),
    "NIfTI": headed(struct.pack("<i", 348).ljust(344, b"\0") + b"n+1\0" + bytes(4)),
    "NRRD": headed(b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 28 28 20\nencoding: raw\n\n"),
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("row", ["uint8", "uint8:28,28"])
def test_a_known_file_gives_its_own_values_or_is_refused(kind, row):
    WRITERS[kind]("data.bin")
    try:
        values = only("data.bin", raw=row, salvage=True)
    except NpylensError:
        return
    assert len(values)
    assert_same(values.ravel(), IMAGES.ravel()[: values.size])


def test_a_dump_is_read():
    IMAGES.tofile("data.bin")
    assert_same(only("data.bin", raw="uint8:28,28"), IMAGES)
