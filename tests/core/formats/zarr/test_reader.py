import json
import os
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from zarr import codecs

from core.array_files import try_damage, write_zarr
from core.inputs import cut, notes, only, opened, refusal
from npylens.base.errors import ChangedOnDisk
from support import assert_same, cli, pictures
from support import refusal as refused_command

IMAGES = pictures(30, 9, 8, 3)
LABELS = np.arange(30) % 3
VERSION_2 = [
    {"compressors": None},
    {"compressors": numcodecs.Blosc()},
    {"compressors": numcodecs.Zlib(), "order": "F"},
    {"compressors": numcodecs.Zlib(), "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    {"compressors": numcodecs.GZip()},
    {"compressors": numcodecs.LZ4()},
    {},
]
VERSION_3 = [
    {},
    {"compressors": None},
    {"compressors": [codecs.BloscCodec(), codecs.Crc32cCodec()]},
    {"compressors": [codecs.Crc32cCodec(), codecs.GzipCodec()]},
    {"serializer": codecs.BytesCodec(endian="big")},
    {"chunk_key_encoding": {"name": "default", "separator": "."}},
    {"chunk_key_encoding": {"name": "v2"}},
]
SETTINGS = [{"zarr_format": 2, **each} for each in VERSION_2] + VERSION_3


@given(
    axes=st.lists(st.tuples(st.integers(1, 6), st.integers(2, 6)), min_size=1, max_size=3),
    dtype=st.sampled_from(["u1", ">i2", "<f4", "f8", "?", "c8"]),
    settings=st.sampled_from(SETTINGS),
    sharded=st.booleans(),
    axis=st.integers(0, 2),
)
def test_any_chunks_give_what_was_written(axes, dtype, settings, sharded, axis):
    shape, chunks = zip(*axes, strict=True)
    values = (pictures(*shape) % 3).astype(dtype)
    if sharded and "zarr_format" not in settings:
        settings = settings | {"shards": tuple(2 * length for length in chunks)}
    path = write_zarr(f"{len(os.listdir())}/x.zarr", values, chunks=chunks, **settings)
    axis %= len(shape)
    column, expected = opened(path, row_axis={"x": axis})["x"], np.moveaxis(values, axis, 0)
    for rows in slice(None), slice(1, -1), slice(None, None, -2):
        assert_same(column[rows], expected[rows])


@pytest.mark.parametrize("settings", SETTINGS, ids=range(len(SETTINGS)))
def test_each_codec(settings):
    values = IMAGES.astype("i2") - 99
    assert_same(only(write_zarr("x.zarr", values, chunks=(16, 5, 8, 3), **settings)), values)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [2, 3])
def test_groups_splits_text_and_class_names(version):
    root = zarr.open_group("d/a.zarr", mode="w", zarr_format=version)
    root.attrs["class_names"] = ["ant", "bée", "cow"]
    words = np.array([f"wörd {row}" for row in range(30)])
    for split, rows in ("train", slice(0, 20)), ("test", slice(20, 30)):
        root[f"{split}/x"], root[f"{split}/y"] = IMAGES[rows], LABELS[rows]
        root.create_array(f"{split}/text", shape=words[rows].shape, dtype=str)[:] = words[rows]
    zarr.consolidate_metadata("d/a.zarr")
    metadata = "d/a.zarr/" + (".zgroup" if version == 2 else "zarr.json")
    for source in "d/a.zarr", "d", metadata, "d/*.zarr":
        data = opened(source)
        assert_same(data["x"][:], IMAGES)
        assert data["text"][:].tolist() == words.tolist()
        assert data.entry("y").class_names == ("ant", "bée", "cow")
    assert_same(only("d/a.zarr::test/x"), IMAGES[20:])
    assert_same(only("d/a.zarr/test/x"), IMAGES[20:])


def test_stores_in_a_folder_are_shards_or_splits():
    for split, rows in ("train", slice(0, 20)), ("test", slice(20, 30)):
        write_zarr(f"shards/{rows.start}.zarr", IMAGES[rows])
        write_zarr(f"splits/x_{split}.zarr", IMAGES[rows])
    assert_same(only("shards"), IMAGES)
    assert_same(opened("splits")["x"][:], IMAGES)
    assert_same(only("shards", row_axis={"shards": 0}), IMAGES)


def test_missing_chunks_read_as_the_fill_value_with_a_note():
    write_zarr("x.zarr", IMAGES, chunks=(10, 9, 8, 3), fill_value=7, zarr_format=2)
    os.remove("x.zarr/1.0.0.0")
    assert_same(only("x.zarr"), zarr.open("x.zarr")[:])
    assert "lacks 1 of its 3 files" in notes(opened("x.zarr"))


@pytest.mark.parametrize("lost", ["1", "1/0", "1/0/0/0"])
@pytest.mark.parametrize("keys", ["default", "v2"])
def test_a_chunk_may_be_missing_at_any_depth_of_its_folders(keys, lost):
    encoding = {"name": keys, "separator": "/"}
    write_zarr("x.zarr", IMAGES, chunks=(10, 9, 8, 3), fill_value=7, chunk_key_encoding=encoding)
    Path("x.zarr", "c" if keys == "default" else "", lost).rename("elsewhere")
    assert (zarr.open("x.zarr")[10:20] == 7).all()
    assert_same(only("x.zarr"), zarr.open("x.zarr")[:])
    assert "lacks 1 of its 3 files" in notes(opened("x.zarr"))


def test_a_chunk_that_changes_is_noticed():
    write_zarr("x.zarr", IMAGES, chunks=(10, 9, 8, 3))
    column = opened("x.zarr")["x"]
    cli("convert", "x.zarr", "-o", "out.npy")
    zarr.open("x.zarr", mode="r+")[25] = 0
    with pytest.raises(ChangedOnDisk):
        column[:]
    assert "changed" in refused_command("verify", "out.npy", "--values")


def test_a_codec_that_unpickles_is_never_run():
    write_zarr("x.zarr", LABELS, zarr_format=2)
    document = json.loads(Path("x.zarr/.zarray").read_text())
    Path("x.zarr/.zarray").write_text(json.dumps(document | {"filters": [{"id": "pickle"}]}))
    refusal("needs the codec pickle, which is not run", "x.zarr")


def test_limits():
    zarr.create_array("x.zarr", shape=(2, 10**10), dtype="u1", chunks=(1, 100))
    refusal("x.zarr cannot be read.*limit", "x.zarr")


@pytest.mark.parametrize("settings", SETTINGS, ids=range(len(SETTINGS)))
@pytest.mark.parametrize("lost", [1, 60])
def test_a_cut_off_chunk_is_named(settings, lost):
    write_zarr("x.zarr", IMAGES, chunks=IMAGES.shape, **settings)
    cut(max(Path("x.zarr").rglob("*0"), key=lambda path: path.is_file()), lost)
    refusal("x.zarr.* is cut off or damaged", "x.zarr")


@pytest.mark.parametrize(
    ("target", "settings", "checked"),
    [
        ("zarr.json", {"shards": (8, 4)}, False),
        (".zarray", {"zarr_format": 2}, False),
        ("c/0/0", {"shards": (8, 4), "compressors": codecs.GzipCodec()}, True),
        ("c/0/0", {}, False),
        ("0.0", {"zarr_format": 2, "compressors": numcodecs.Blosc()}, False),
        ("0.0", {"zarr_format": 2, "compressors": numcodecs.Zlib(), "order": "F"}, True),
    ],
)
def test_damaged_files(target, settings, checked):
    values = pictures(12, 4).astype("i8")
    write_zarr("x.zarr", values, chunks=(4, 4), **settings)
    try_damage("x.zarr", f"x.zarr/{target}", {"x": values}, checked, 60)
