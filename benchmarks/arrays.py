"""IDX, HDF5, MATLAB, Zarr and Parquet: the first picture, converting, a shuffle, and memory."""

import itertools
import math
import os
import statistics
import sys
import warnings
from functools import partial

import numpy as np

import npylens
from array_formats import (
    HDF5,
    IDX,
    MATLAB,
    PARQUET,
    PICTURE,
    ROW_BYTES,
    ZARR,
    gzip_hdf5,
    list_table,
    parquet_loop,
    picture_table,
    pictures,
    pictures_loop,
    write_pictures,
)
from harness import (
    ROUNDS,
    SIZE,
    alternate,
    emptying,
    finish,
    peak_resident,
    report,
    scratch,
    seconds_text,
    write_random,
)
from window import OURS, first_picture


def save_blocks(loop, source, shape, target):
    with open(target, "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for block in loop(source):
            file.write(np.ascontiguousarray(block))
        file.flush()
        os.fsync(file.fileno())


def converting(formats, shape=PICTURE):
    row_bytes = math.prod(shape)
    for title, (name, write, loop, share) in formats.items():
        with scratch() as folder:
            os.environ["XDG_CACHE_HOME"] = str(folder / "out" / "cache")
            rows, out = int(SIZE * share) // row_bytes, folder / "out"
            source = write(folder / name, rows)
            sides = {
                "loop": partial(save_blocks, loop, source, (rows, *shape), out / "loop.npy"),
                "npylens": partial(npylens.convert, source, out / "a.npy"),
            }
            times = alternate(sides, ROUNDS, emptying(out))
            sides["loop"]()
            assert np.array_equal(*(np.load(out / n, mmap_mode="r") for n in ("a.npy", "loop.npy")))
            work, ratio = f"{title} to .npy, {rows * row_bytes / 1e6:,.0f} MB", times["npylens"]
            most = 0.7 if title.startswith("Gzip HDF5") else 1.25
            report(
                work, ratio / times["loop"], "× a loop in its library", most, seconds_text(times)
            )


def hdf5_to_npy():
    converting(HDF5)


def zarr_to_npy():
    converting(ZARR)


def idx_to_npy():
    converting(IDX)


def matlab_to_npy():
    converting(MATLAB)


def parquet_to_npy():
    converting(PARQUET)
    small = "x.parquet", partial(write_pictures, shape=(28, 28)), pictures_loop, 1 / 128
    converting({"Parquet of 28×28 PNG": small}, (28, 28))


def npy_to_parquet():
    for choice, table_of in ("png", picture_table), ("raw", list_table):
        with scratch() as folder:
            rows, source, out = SIZE // 32 // ROW_BYTES, folder / "x.npy", folder / "out"
            np.save(source, pictures(rows))
            sides = {
                "loop": partial(parquet_loop, table_of, source, out / "loop.parquet"),
                "npylens": partial(
                    npylens.convert, source, out / "a", to="parquet", pictures=choice
                ),
            }
            times = alternate(sides, 3, emptying(out))
            npylens.verify(out / "a", values=True)
        work = f".npy to Parquet, {rows * ROW_BYTES / 1e6:,.0f} MB, pictures {choice}"
        ratio = times["npylens"] / times["loop"]
        report(work, ratio, "× a loop in its library", 1.25, seconds_text(times))


def launching(formats):
    rows = 5 * 10**9 // ROW_BYTES
    for title, (name, write, _, _) in formats.items():
        with scratch() as folder:
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_CACHE_HOME"] = str(folder)
            paths = write(folder / name, rows), write_random(folder / "a.npy", (2000, *PICTURE))
            emptying(folder / "out")()
            turns = [[first_picture(OURS, [str(p)])[0] for p in paths] for _ in range(8)][1:]
        ours, plain = map(statistics.median, zip(*turns, strict=True))
        detail = f"{ours:.2f} s against {plain:.2f} s"
        report(f"First picture of 5 GB: {title}", ours / plain, "× an .npy", 1.5, detail)


def hdf5_launch():
    launching({title: kind for title, kind in HDF5.items() if title != "LZF HDF5"})


def zarr_launch():
    launching(ZARR)


def parquet_launch():
    launching(PARQUET)


def command(source, out, *options):
    return [sys.executable, "-m", "npylens", "convert", str(source), "-o", str(out), *options]


def shuffle():
    """Each run has an empty cache, and is a whole process."""
    for automatic, to in itertools.product((False, True), ("npy", "tfrecord")):
        with scratch() as folder:
            out, peaks = folder / "out", []
            os.environ["XDG_CACHE_HOME"] = str(out / "cache")
            source = gzip_hdf5(folder / "x.h5", 1_200_000, (28, 28), automatic)

            def export(*options, source=source, out=out, to=to, peaks=peaks):
                peaks.append(peak_resident(command(source, out / "a", "--to", to, *options)))

            sides = {"in order": export, "npylens": partial(export, "--shuffle")}
            times = alternate(sides, 3, emptying(out))
        chunks = "h5py's own chunks" if automatic else "chunks of whole rows"
        work = f"Shuffle 1.2 million 28×28 rows from gzip HDF5 in {chunks}, to {to}"
        report(work, times["npylens"] / times["in order"], "× in order", 3, seconds_text(times))
        report("Its memory", max(peaks) / 1e6, " MB", 300)


def growing(formats):
    """The smaller file must still be large enough to give a second thread work."""
    for title, (name, write, _, _) in formats.items():
        peaks, most_rows = [], max(SIZE, 1_400_000_000) // ROW_BYTES
        for rows in most_rows // 10, most_rows:
            with scratch() as folder:
                os.environ["XDG_CACHE_HOME"] = str(folder)
                peaks.append(peak_resident(command(write(folder / name, rows), folder / "a.npy")))
        work = f"Memory at ten times the data: {title}, {most_rows * ROW_BYTES / 1e6:,.0f} MB"
        detail = f"{peaks[1] / 1e6:.0f} MB against {peaks[0] / 1e6:.0f} MB"
        report(work, peaks[1] / peaks[0], "×", 1.1, detail)


def memory():
    growing(HDF5 | ZARR | IDX | MATLAB | PARQUET)


if __name__ == "__main__":
    warnings.simplefilter("ignore", npylens.NpylensWarning)
    finish(
        hdf5_launch,
        zarr_launch,
        parquet_launch,
        hdf5_to_npy,
        zarr_to_npy,
        idx_to_npy,
        matlab_to_npy,
        parquet_to_npy,
        npy_to_parquet,
        shuffle,
        memory,
    )
