"""The pool of open files, and arrays that lie in them."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from core.held_files import held_inputs
from npylens.base.errors import ChangedOnDisk, NpylensError
from npylens.data.stored import Stored
from npylens.storage import files
from npylens.storage.files import File
from support import assert_same


@pytest.fixture(params=["native", "portable"], autouse=True)
def way_of_reading(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setattr(files, "_HAS_PREADV", False)


def test_reads_stop_at_the_end_and_long_ones_are_split(monkeypatch):
    monkeypatch.setattr(files, "_LONGEST_READ", 3)
    Path("a").write_bytes(b"0123456789")
    file = File.at("a")
    assert (file.read(1, 8), file.read(7, 99), file.read(50, 1)) == (b"12345678", b"789", b"")
    with pytest.raises(ChangedOnDisk, match="ends early"):
        file.read_pieces([(8, memoryview(bytearray(5)))])


def test_a_missing_changed_or_deleted_file_is_named():
    with pytest.raises(NpylensError, match="Cannot open nowhere"):
        File.at("nowhere")
    Path("a").write_bytes(b"0123456789")
    file = File.at("a")
    os.truncate("a", 4)
    with pytest.raises(ChangedOnDisk, match="saved over or cut"):
        file.read(0, 2)
    with files.mapped(), pytest.raises(ChangedOnDisk):
        file.mapping()
    files.release_files()
    os.remove("a")
    with pytest.raises(ChangedOnDisk, match="deleted"):
        file.read(0, 2)


def test_the_pool_holds_few_files_and_lets_go_of_them():
    os.mkdir("in")
    with files.holding_files():
        for number in range(100):
            Path(f"in/{number}").write_bytes(bytes([number]))
            assert File.at(f"in/{number}").read(0, 1) == bytes([number])
        assert len(held_inputs()) == files.MOST_OPEN_FILES
    assert not held_inputs()


def test_maps_are_given_only_on_request():
    Path("a").write_bytes(b"abc")
    assert File.at("a").mapping() is None
    with files.mapped():
        assert File.at("a").mapping()[:] == b"abc"


@given(
    shape=arrays.array_shapes(max_dims=4, max_side=7),
    dtype=st.sampled_from(["u1", ">i2", "<f4", ">c16", ">U3", "S2"]),
    order=st.sampled_from("CF"),
    offset=st.integers(0, 9),
    data=st.data(),
)
def test_stored_arrays_read_as_numpy_does(shape, dtype, order, offset, data):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    files.release_files()
    Path("a").write_bytes(bytes(offset) + values.tobytes(order))
    column = Stored(File.at("a"), offset, shape, values.dtype, "a", order == "F")
    rows = data.draw(st.slices(shape[0]) | st.lists(st.integers(-shape[0], shape[0] - 1)))
    assert_same(column[rows], values[rows])
    with files.mapped():
        assert_same(column[rows], values[rows])
