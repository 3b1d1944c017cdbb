"""A small input in each format, and a check that nothing holds its files."""

import os
import shutil
from pathlib import Path

import numpy as np
import psutil

import npylens
from core.archive_files import npy, pack, png
from core.array_files import write_hdf5, write_idx, write_mat, write_zarr
from core.inputs import save, save_picture
from core.parquet_files import write_table
from support import pictures, saved

X = pictures(12, 40, 40, 3)
FILES = {f"{'ab'[row % 2]}/{row}.png": png(values) for row, values in enumerate(X)}
INPUTS = {
    "npy": lambda: save("in/a.npy", X),
    "npz": lambda: np.savez("in/a.npz", x=X),
    "deflated npz": lambda: np.savez_compressed("in/a.npz", x=X),
    "idx": lambda: write_idx("in/a.gz", X),
    "hdf5": lambda: write_hdf5("in/a.h5", {"x": X}, compression="gzip"),
    "mat": lambda: write_mat("in/a.mat", {"x": X}, "7"),
    "mat 7.3": lambda: write_mat("in/a.mat", {"x": X}, "7.3"),
    "parquet": lambda: write_table("in/a.parquet", {"x": X}, 5),
    "arrow": lambda: write_table("in/a.arrow", {"x": X}, 5),
    "zarr": lambda: write_zarr("in/a.zarr", X, chunks=(5, 40, 40, 3)),
    "zip": lambda: pack("in/a.zip", FILES),
    "tar": lambda: pack("in/a.tar", {f"{row}.npy": npy(X) for row in range(2)}),
    "tar.gz": lambda: pack("in/a.tar.gz", FILES),
    "tfrecord": lambda: npylens.convert(saved(x=X), "in", to="tfrecord"),
    "webdataset": lambda: npylens.convert(saved(x=X), "in", to="webdataset"),
    "csv": lambda: Path("in/a.csv").write_text("a,b\n" + "1,2\n" * 12),
    "png": lambda: [save_picture(f"in/{row}.png", values) for row, values in enumerate(X)],
    "jpeg": lambda: [save_picture(f"in/{row}.jpg", values) for row, values in enumerate(X)],
    "tiff": lambda: [save_picture(f"in/{row}.tif", values) for row, values in enumerate(X)],
}


def make_input(kind):
    """Returns the SOURCE."""
    os.mkdir("in")
    INPUTS[kind]()
    names = os.listdir("in")
    return f"in/{names[0]}" if len(names) == 1 else "in"


def held_inputs():
    """Windows tells by refusing to replace a file, and other systems list what is open."""
    paths = [str(path.resolve()) for path in Path("in").rglob("*") if path.is_file()]
    assert paths
    if os.name != "nt":
        return {file.path for file in psutil.Process().open_files()}.intersection(paths)
    held = set()
    for path in paths:
        try:
            os.replace(path, "aside")
            os.replace("aside", path)
        except PermissionError:
            held.add(path)
    return held


def save_over_inputs():
    for path in [path for path in Path("in").rglob("*") if path.is_file()]:
        os.replace(shutil.copy(path, "newer"), path)
