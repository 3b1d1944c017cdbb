"""A first page does not wait for all of some very tall chunks."""

import h5py
import numpy as np
import pytest

from core.array_files import write_hdf5, write_zarr
from core.inputs import opened
from npylens.data import blocked
from npylens.storage.files import browsing
from support import assert_same, pictures, refusal

X = (pictures(900, 10, 7) // 8).astype(">u2")
CHUNKS = 400, 4, 5
GZIP = {"name": "gzip", "configuration": {"level": 1}}
QUICK = {
    "hdf5": lambda: write_hdf5("a.h5", {"x": X}, chunks=CHUNKS),
    "gzip hdf5": lambda: write_hdf5("a.h5", {"x": X}, chunks=CHUNKS, compression="gzip"),
    "zarr": lambda: write_zarr("x.zarr", X, chunks=CHUNKS),
    "gzip zarr": lambda: write_zarr("x.zarr", X, chunks=CHUNKS, compressors=GZIP),
    "sharded zarr": lambda: write_zarr("x.zarr", X, chunks=CHUNKS, shards=(800, 8, 5)),
}
SLOW = {
    "shuffled": lambda: write_hdf5("a.h5", {"x": X}, chunks=CHUNKS, compression=1, shuffle=True),
    "blosc": lambda: write_zarr(
        "x.zarr", X, chunks=CHUNKS, zarr_format=2, compressors={"id": "blosc"}
    ),
}


@pytest.fixture(autouse=True)
def small_starts(monkeypatch):
    monkeypatch.setattr(blocked, "_START_BYTES", 8000)


@pytest.mark.parametrize("name", QUICK | SLOW)
def test_pages_are_right_and_only_later_ones_decode_whole_chunks(name, monkeypatch):
    column, decoded = opened((QUICK | SLOW)[name]())["x"], []
    decode = column.grid.decode
    monkeypatch.setattr(column.grid, "decode", lambda *given: decoded.append(decode(*given)))
    with browsing():
        for rows in slice(0, 20), slice(20, 33), slice(405, 410), slice(800, 830):
            assert_same(column[rows], X[rows])
        assert bool(decoded) == (name in SLOW)
        for rows in slice(20, 40), slice(390, 410), slice(880, 900):
            assert_same(column[rows], X[rows])
    assert decoded


def test_chunks_that_were_never_written_show_their_fill_value():
    values = X.copy()
    values[:400, :4] = 0
    with browsing():
        assert_same(opened(write_zarr("x.zarr", values, chunks=CHUNKS))["x"][:9], values[:9])
        with h5py.File("a.h5", "w") as file:
            x = file.create_dataset("x", X.shape, X.dtype, chunks=CHUNKS, compression="gzip")
            x[:, 4:] = X[:, 4:]
        assert_same(opened("a.h5")["x"][:9], values[:9])


def test_a_conversion_of_the_first_rows_still_checks_their_chunks():
    with h5py.File(QUICK["gzip hdf5"]()) as file:
        chunk = file["x"].id.get_chunk_info(0)
    np.memmap("a.h5", np.uint8, "r+")[chunk.byte_offset + chunk.size - 1] ^= 1
    assert "damaged" in refusal("convert", "a.h5", "--rows", "0:5", "-o", "out.npy")
