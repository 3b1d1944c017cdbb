import errno
import os
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.array_files import try_damage, write_hdf5
from core.inputs import cut, flip, notes, only, opened, refusal, save, save_picture, shapes
from npylens.base import limits
from npylens.data import blocked
from npylens.formats import members
from npylens.formats.hdf5 import grids
from support import assert_same, cli, pictures

IMAGES = pictures(30, 9, 8, 3)
LABELS = np.arange(30) % 3
NAMES = ("ant", "bée", "cow")
STORED_NAMES = np.array(NAMES, h5py.string_dtype())
FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True},
    {"compression": "lzf"},
    {"fletcher32": True},
]


@given(
    axes=st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=4),
    dtype=st.sampled_from(["u1", ">i2", "<f4", ">f8", "f2", "?", "c8", "S3"]),
    filters=st.sampled_from(FILTERS),
    growing=st.sampled_from([None, 0, -1]),
    version=st.sampled_from(["earliest", "latest"]),
    axis=st.integers(0, 3),
)
def test_any_chunks_give_what_was_written(axes, dtype, filters, growing, version, axis):
    shape, chunks = [length for length, _ in axes], tuple(map(min, axes))
    values, most = (pictures(*shape) % 100).astype(dtype), list(shape)
    if growing is not None:
        most[growing] = None
    with h5py.File(path := f"{len(os.listdir())}.h5", "w", libver=version) as file:
        file.create_dataset("x", data=values, chunks=chunks, maxshape=most, **filters)
    axis %= len(shape)
    column, expected = opened(path, row_axis={"x": axis})["x"], np.moveaxis(values, axis, 0)
    for rows in slice(None), slice(1, -1), slice(None, None, -2):
        assert_same(column[rows], expected[rows])


def test_what_only_hdf5_can_decode():
    fields = np.array([(n, [n, -n]) for n in range(5)], [("a", ">i2"), ("b", "<f4", 2)])
    with h5py.File("a.h5", "w", userblock_size=1024) as file:
        file["plain"], file["fields"] = IMAGES, fields
        file.create_dataset("scaled", data=LABELS, scaleoffset=0)
        file.create_dataset("packed", data=IMAGES, compression="gzip")
        file.create_dataset("unwritten", (4, 2), "f4", fillvalue=7)
        file.create_dataset("partly", (6, 2), "i2", chunks=(2, 2), fillvalue=-1)[2] = 5
        file.create_dataset("vectors", (3,), np.dtype("(2,)i4"))[...] = np.eye(3, 2, dtype="i4")
        expected = {name: dataset[...] for name, dataset in file.items()}
    data = opened("a.h5")
    for name, values in expected.items():
        assert_same(data[name][:], values)


def test_strings_and_rows_of_varying_length():
    rows = [np.arange(n, dtype="i2") for n in (3, 0, 5)]
    with h5py.File("a.h5", "w") as file:
        file["text"] = STORED_NAMES
        file.create_dataset("tokens", (3,), h5py.vlen_dtype("i2"))[...] = rows
    data = opened("a.h5")
    assert_same(data["text"][:], NAMES)
    assert data["tokens"].row_shape == (None,)
    for got, row in zip(data["tokens"][:], rows, strict=True):
        assert_same(got, row)


def test_groups_named_for_splits_are_splits():
    parts = {"train": slice(0, 20), "test": slice(20, 30)}
    arrays = {"x": IMAGES, "y": LABELS}
    write_hdf5(
        "a.h5", {f"{s}/{n}": v[rows] for s, rows in parts.items() for n, v in arrays.items()}
    )
    assert_same(opened("a.h5")["x"][:], IMAGES)
    cli("convert", "a.h5", "-o", "out")
    assert_same(np.load("out/test/y.npy"), LABELS[20:])
    for part in "test/x", "/test/x", "test::x", "test_x":
        assert_same(only(f"a.h5::{part}"), IMAGES[20:])
    assert_same(only("a.h5::test/x::1"), IMAGES[20:, ..., 1])
    assert list(opened("a.h5::test")) == ["test_x", "test_y"]
    refusal("no part named 'val/x'.*train/x", "a.h5::val/x")


def test_files_named_for_splits_and_shards():
    for split, rows in ("train", slice(0, 20)), ("test", slice(20, 30)):
        arrays = {"x": IMAGES[rows], "y": LABELS[rows], "classes": STORED_NAMES, "seed": rows.stop}
        write_hdf5(f"splits/{split}_animals.h5", arrays)
        write_hdf5(f"shards/{rows.start}.h5", arrays)
    for folder in "splits", "shards":
        data = opened(folder)
        assert_same(data["x"][:], IMAGES)
        assert data.entry("y").class_names == NAMES
    write_hdf5("shards/20.h5", arrays | {"classes": STORED_NAMES[::-1]})
    refusal("list different classes", "shards")


@pytest.mark.parametrize(
    "place", ["list_classes", "meta/class_names", "y@classes", "/@label_names"]
)
def test_class_names_beside_the_labels(place):
    with h5py.File(write_hdf5("a.h5", {"x": IMAGES, "y": LABELS, "fold": LABELS % 2}), "a") as file:
        owner, at, key = place.partition("@")
        (file[owner].attrs if at else file)[key or owner] = STORED_NAMES
    data = opened("a.h5")
    assert {name: e.class_names for name, e in data.entries.items()} == {
        "fold": (),
        "x": (),
        "y": NAMES,
    }
    assert "class names from" in data.guesses[0].text and not data.notes


def test_names_go_only_to_the_labels_that_they_fit():
    arrays = {"fine_labels": LABELS, "coarse_labels": LABELS % 2, "file_names": ["a"] * 30}
    lists = {"fine_label_names": STORED_NAMES, "coarse_label_names": STORED_NAMES[1:]}
    data = opened(write_hdf5("a.h5", arrays | lists | {"feature_names": STORED_NAMES[::-1]}))
    named = {name: entry.class_names for name, entry in data.entries.items()}
    assert named == {"coarse_labels": NAMES[1:], "file_names": (), "fine_labels": NAMES}
    data = opened(write_hdf5("b.h5", {"y": LABELS + 1, "classes": STORED_NAMES}))
    assert not data.entry("y").class_names and "goes up to 3" in notes(data)
    coded = LABELS.astype(h5py.enum_dtype({"ant": 0, "cow": 2, "bee": 1}, "u1"))
    assert opened(write_hdf5("c.h5", {"y": coded})).entry("y").class_names == ("ant", "bee", "cow")


def test_single_values_are_left_out_unless_asked_for():
    write_hdf5("a.h5", {"x": IMAGES, "rate": 0.5})
    assert list(opened("a.h5")) == ["x"] and "a.h5::rate" in notes(opened("a.h5"))
    assert_same(only("a.h5::rate"), [0.5])
    for row in range(3):
        write_hdf5(f"d/{row}.h5", {"x": IMAGES[row], "y": row})
    assert shapes(opened("d", stack=True)) == {"x": (3, 9, 8, 3), "y": (3,)}


def test_other_files_are_never_followed():
    write_hdf5("other.h5", {"group/x": LABELS})
    LABELS.tofile("other.bin")
    layout = h5py.VirtualLayout(LABELS.shape, LABELS.dtype)
    layout[:] = h5py.VirtualSource("other.h5", "group/x", LABELS.shape)
    with h5py.File("a.h5", "w") as file:
        file["x"], file["same"], file["loop/up"] = IMAGES, h5py.SoftLink("/x"), file["/"]
        file["link"] = h5py.ExternalLink("other.h5", "group")
        file["through"], file["itself"] = h5py.SoftLink("/link/x"), h5py.SoftLink("/itself")
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("outside", (30,), LABELS.dtype, external=[("other.bin", 0, 240)])
    data = opened("a.h5")
    assert list(data) == ["same", "x"] and notes(data).count("not followed") == 5
    refusal("through in .*a.h5 cannot be read.*not followed", "a.h5::through")


def test_in_a_folder_it_gives_way_to_pictures_and_arrays_but_not_to_labels():
    write_hdf5("d/images.h5", {"x": IMAGES})
    save("d/labels.npy", LABELS)
    assert list(opened("d")) == ["x", "labels"]
    save("d/features.npy", IMAGES)
    assert list(opened("d")) == ["features", "labels"] and "images.h5" in notes(opened("d"))
    write_hdf5("e/extra.h5", {"x": IMAGES})
    for row in range(5):
        save_picture(f"e/{row}.png", IMAGES[row])
    assert list(shapes(opened("e")).values()) == [(5, 9, 8, 3)]


def test_a_keras_model_is_named():
    with h5py.File("a.h5", "w") as file:
        file.attrs["keras_version"] = "2.4"
    refusal("Keras model", "a.h5")


def test_limits(monkeypatch):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("wide", (2, 10**10), "u1", chunks=(1, 100))
        file.create_dataset("block", (10**6, 1000), "u1", chunks=(10**6, 1000))
    monkeypatch.setattr(members, "free_memory", lambda: 10**9)
    refusal("wide in .*limit", "a.h5::wide")
    refusal("each of its chunks must be read whole.*1.00 GB are free", "a.h5::block")
    monkeypatch.setattr(limits, "COLUMNS", 1)
    refusal("more than 1 groups and arrays", "a.h5")


def test_a_shuffle_inflates_each_chunk_only_a_few_times(monkeypatch):
    values, inflated = pictures(20_000, 28, 28), []
    write_hdf5("a.h5", {"x": values}, chunks=(100, 28, 28), compression="gzip")
    inflate = grids.ChunkGrid._inflate
    monkeypatch.setattr(grids.ChunkGrid, "_inflate", lambda *a: inflated.append(1) or inflate(*a))
    cli("convert", "a.h5", "--shuffle", "-o", "out.npy")
    assert len(inflated) <= 3 * 200
    assert sorted(map(bytes, np.load("out.npy"))) == sorted(map(bytes, values))


def test_a_band_too_large_to_hold_and_a_long_index(monkeypatch):
    monkeypatch.setattr(blocked, "MOST_BAND_BYTES", 1000)
    monkeypatch.setattr(grids, "_FIRST_CHUNKS", 3)
    column = opened(write_hdf5("a.h5", {"x": IMAGES}, chunks=(20, 2, 3, 1), compression=1))["x"]
    assert_same(column[:], IMAGES)
    assert_same(column[[29, 3, 17]], IMAGES[[29, 3, 17]])


@pytest.mark.parametrize("seed", range(24))
def test_bands_that_wait_on_disk(monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(blocked, "_SPILLED_BYTES", 0)
    monkeypatch.setattr(blocked, "CHUNK_BYTES", int(random.choice([1, 500, 5000])))
    monkeypatch.setattr(blocked, "MOST_BAND_BYTES", int(random.choice([1000, 1 << 20])))
    values = random.integers(0, 250, (23, 7, 6, 3)).astype(random.choice(["u1", ">i2", "f8"]))
    chunks = tuple(int(random.integers(1, n)) for n in values.shape)
    path, axis = write_hdf5("a.h5", {"x": values}, chunks=chunks, compression=1), seed % 4
    column = opened(path, row_axis={"x": axis})["x"]
    expected = np.moveaxis(values, axis, 0).astype(column.dtype)
    rows = random.integers(0, len(expected), 9)
    assert_same(column[1:], expected[1:])
    assert_same(column[rows], expected[rows])


def test_tall_chunks_take_little_memory_unless_the_disk_is_full(monkeypatch):
    values = np.resize(pictures(101, 64, 64), (6000, 64, 64))
    write_hdf5("a.h5", {"x": values}, chunks=(6000, 4, 8))

    def peak():
        tracemalloc.start()
        rows = opened("a.h5")["x"][3000:3010]
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert_same(rows, values[3000:3010])
        return most

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert peak() < values.nbytes / 2
    monkeypatch.setattr(blocked.Spilled, "write", full)
    assert peak() > values.nbytes


def test_damage_is_named():
    cut(write_hdf5("a.h5", {"x": IMAGES}), 100)
    refusal("a.h5 is cut off: its HDF5 header promises", "a.h5")
    with h5py.File(write_hdf5("b.h5", {"x": IMAGES}, compression="gzip")) as file:
        offset = file["x"].id.get_chunk_info(0).byte_offset
    flip("b.h5", offset + 50)
    refusal("x in .*b.h5 is cut off or damaged", "b.h5")
    Path("c.h5").write_bytes(Path("a.h5").read_bytes()[:20])
    refusal("c.h5 is cut off", "c.h5", raw="uint8")


@pytest.mark.parametrize("version", ["earliest", "latest"])
def test_damaged_files(version):
    """Only the later layout has checksums on what it says of the chunks."""
    arrays = {"x": IMAGES[:, :2], "y": LABELS}
    with h5py.File(path := f"{version}.h5", "w", libver=version) as file:
        file.create_dataset("x", data=arrays["x"], chunks=(8, 2, 8, 3), compression="gzip")
        file.create_dataset("y", data=LABELS, fletcher32=True)
    try_damage(path, path, arrays, version == "latest", 100)
