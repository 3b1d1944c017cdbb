"""For arrays.py: how each format's files are made, and a chunked loop in its own library."""

import gzip
import io
import itertools
import json
import os
import shutil
import struct
from functools import partial

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import zarr
from PIL import Image

PICTURE = (96, 96, 3)
ROW_BYTES = 96 * 96 * 3
CHUNK_ROWS = 32
LOOP_ROWS = 512


def pictures(rows, shape=PICTURE):
    """Noise of five bits, which shrinks about as much as photos do."""
    return np.random.default_rng(0).integers(0, 32, (rows, *shape), np.uint8)


def corners(shape, chunk_shape):
    return itertools.product(*map(range, [0] * len(shape), shape, chunk_shape))


def write_hdf5(path, rows, shape=PICTURE, automatic=False, **settings):
    """Every chunk is a copy of the first, since compressing gigabytes would take minutes."""
    if settings:
        settings["chunks"] = automatic or (CHUNK_ROWS * ROW_BYTES // np.prod(shape), *shape)
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", (rows, *shape), "u1", **settings)
        if not x.chunks:
            block = pictures(LOOP_ROWS, shape)
            for start in range(0, rows, LOOP_ROWS):
                x[start : start + LOOP_ROWS] = block[: rows - start]
            return path
        x[tuple(map(slice, x.chunks))] = pictures(x.chunks[0], x.chunks[1:])
        stored = x.id.read_direct_chunk((0,) * x.ndim)[1]
        for corner in corners(x.shape, x.chunks):
            x.id.write_direct_chunk(corner, stored)
    return path


def write_zarr(path, rows, **settings):
    settings.setdefault("chunks", (CHUNK_ROWS, *PICTURE))
    x = zarr.create_array(path, shape=(rows, *PICTURE), dtype="u1", **settings)
    held = x.shards or x.chunks
    x[tuple(map(slice, held))] = pictures(held[0], held[1:])
    first, *others = (
        path / x.metadata.encode_chunk_key(tuple(np.floor_divide(corner, held).tolist()))
        for corner in corners(x.shape, held)
    )
    for other in others:
        other.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(first, other)
    return path


def write_idx(path, rows):
    block = pictures(LOOP_ROWS)
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else open(path, "wb") as file:
        file.write(struct.pack(">5I", 0x804, rows, *PICTURE))
        for start in range(0, rows, LOOP_ROWS):
            file.write(block[: rows - start])
    return path


def write_mat(path, rows, **settings):
    """With its rows last, as SVHN has them."""
    scipy.io.savemat(path, {"x": pictures(rows, PICTURE[::-1]).T}, **settings)
    return path


def write_mat_73(path, rows):
    write_hdf5(path, rows, PICTURE[::-1], compression="gzip")
    with h5py.File(path.with_suffix(".new"), "w", userblock_size=512) as new:
        with h5py.File(path) as old:
            old.copy("x", new)
        new["x"].attrs["MATLAB_class"] = np.bytes_("uint8")
    with open(path.with_suffix(".new").replace(path), "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def png(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return file.getvalue()


def picture_table(block):
    """As Hugging Face stores pictures."""
    kind = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    cells = pa.array([{"bytes": png(picture)} for picture in block], kind)
    features = json.dumps({"info": {"features": {"x": {"_type": "Image"}}}})
    return pa.table({"x": cells}, metadata={"huggingface": features})


def list_table(block):
    cells = pa.array(block.ravel())
    for length in reversed(block.shape[1:]):
        cells = pa.FixedSizeListArray.from_arrays(cells, length)
    return pa.table({"x": cells})


def repeated(table, rows):
    return pa.concat_tables([table] * -(-rows // len(table))).slice(0, rows)


def write_pictures(path, rows, group_rows=100, shape=PICTURE):
    table = repeated(picture_table(pictures(LOOP_ROWS, shape)), rows)
    pq.write_table(table, path, group_rows or rows, use_dictionary=False)
    return path


def write_lists(path, rows):
    """In shards that are copies of the first, since pyarrow writes lists slowly."""
    path.mkdir()
    table = list_table(pictures(2 * LOOP_ROWS))
    for number, start in enumerate(range(0, rows, len(table))):
        if number and start + len(table) <= rows:
            shutil.copyfile(path / "00000.parquet", path / f"{number:05}.parquet")
        else:
            pq.write_table(table.slice(0, rows - start), path / f"{number:05}.parquet")
    return path


def write_arrow(path, rows):
    table = repeated(list_table(pictures(LOOP_ROWS)), rows)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)
    return path


def in_steps(x, step):
    """A whole number of chunks at a time, so that the library decodes none twice."""
    rows = step * max(1, LOOP_ROWS // step)
    return (x[start : start + rows] for start in range(0, x.shape[0], rows))


def hdf5_loop(path):
    with h5py.File(path) as file:
        yield from in_steps(file["x"], (file["x"].chunks or (1,))[0])


def zarr_loop(path):
    x = zarr.open_array(path, mode="r")
    return in_steps(x, (x.shards or x.chunks)[0])


def idx_loop(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        file.read(20)
        while data := file.read(LOOP_ROWS * ROW_BYTES):
            yield np.frombuffer(data, np.uint8)


def mat_loop(path):
    """scipy has no way to read a part of a variable."""
    return in_steps(np.moveaxis(scipy.io.loadmat(path)["x"], 3, 0), 1)


def mat_73_loop(path):
    return (block.transpose(0, 3, 2, 1) for block in hdf5_loop(path))


def pictures_loop(path):
    for batch in pq.ParquetFile(path).iter_batches(LOOP_ROWS):
        files = batch["x"].field("bytes").to_pylist()
        yield np.stack([np.asarray(Image.open(io.BytesIO(file))) for file in files])


def lists_loop(path):
    for shard in sorted(path.iterdir()):
        for batch in pq.ParquetFile(shard).iter_batches(CHUNK_ROWS):
            yield batch["x"].flatten().flatten().flatten().to_numpy()


def arrow_loop(path):
    with pa.memory_map(str(path)) as file:
        for batch in pa.ipc.open_stream(file):
            yield batch["x"].flatten().flatten().flatten().to_numpy()


def parquet_loop(table_of, source, target):
    x = np.load(source, mmap_mode="r")
    with open(target, "wb") as file:
        with pq.ParquetWriter(file, table_of(x[:1]).schema) as writer:
            for block in in_steps(x, 1):
                writer.write_table(table_of(block))
        file.flush()
        os.fsync(file.fileno())


gzip_hdf5 = partial(write_hdf5, compression="gzip")
# The file's name, its writer, the loop in its library, and its share of the usual size.
HDF5 = {
    "HDF5": ("x.h5", write_hdf5, hdf5_loop, 1 / 2),
    "Gzip HDF5": ("x.h5", gzip_hdf5, hdf5_loop, 1 / 4),
    "Gzip HDF5 in h5py's own chunks": (
        "x.h5",
        partial(gzip_hdf5, automatic=True),
        hdf5_loop,
        1 / 4,
    ),
    "LZF HDF5": ("x.h5", partial(write_hdf5, compression="lzf"), hdf5_loop, 1 / 4),
}
ZARR = {
    "Zarr 2": ("x.zarr", partial(write_zarr, zarr_format=2), zarr_loop, 1 / 4),
    "Zarr 3": ("x.zarr", write_zarr, zarr_loop, 1 / 4),
    "Zarr 3 in zarr's own chunks": ("x.zarr", partial(write_zarr, chunks="auto"), zarr_loop, 1 / 4),
    "Sharded Zarr 3": ("x.zarr", partial(write_zarr, shards=(512, *PICTURE)), zarr_loop, 1 / 4),
}
IDX = {
    "IDX": ("x.idx", write_idx, idx_loop, 1 / 2),
    "Gzip IDX": ("x.idx.gz", write_idx, idx_loop, 1 / 8),
}
MATLAB = {
    "MATLAB 5": ("x.mat", write_mat, mat_loop, 1 / 4),
    "MATLAB 7": ("x.mat", partial(write_mat, do_compression=True), mat_loop, 1 / 8),
    "MATLAB 7.3": ("x.mat", write_mat_73, mat_73_loop, 1 / 4),
}
one_group = partial(write_pictures, group_rows=None)
PARQUET = {
    "Parquet of PNG": ("x.parquet", write_pictures, pictures_loop, 1 / 8),
    "Parquet of PNG in one row group": ("x.parquet", one_group, pictures_loop, 1 / 8),
    "Parquet of lists": ("x", write_lists, lists_loop, 1 / 8),
    "Arrow": ("x.arrow", write_arrow, arrow_loop, 1 / 2),
}
