import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

from core.array_files import IDX_CODES, try_damage, write_idx
from core.inputs import cut, flip, notes, only, opened, refusal, save, shapes
from support import assert_same, cli, pictures

IMAGES = pictures(20, 28, 28)
LABELS = (np.arange(20) % 4).astype("u1")
FASHION = Path("/usr/share/datasets/fashion-mnist").absolute()  # With its drive, under Wine.


@pytest.mark.parametrize("name", ["a.idx", "a.gz", "plain"])
@pytest.mark.parametrize("dtype", IDX_CODES)
def test_every_type_reads_under_any_name(dtype, name):
    values = (IMAGES.astype("i4") * 129 - 9000).astype(dtype)
    assert_same(only(write_idx(name, values)), values)


def write_splits(ending):
    for split, rows in ("train", slice(0, 15)), ("t10k", slice(15, 20)):
        write_idx(f"d/{split}-images-idx3-ubyte{ending}", IMAGES[rows])
        write_idx(f"d/{split}-labels.idx1-ubyte{ending}", LABELS[rows])


@pytest.mark.parametrize("endings", [[""], [".gz"], ["", ".gz"]])
def test_a_download_is_one_dataset_with_two_splits(endings):
    for ending in endings:
        write_splits(ending)
    data = opened("d")
    assert {name: len(rows) for name, rows in data.splits.items()} == {"train": 15, "test": 5}
    assert_same(data["images"][:], IMAGES)
    cli("convert", "d", "-o", "out")
    assert_same(np.load("out/test/labels.npy"), LABELS[15:])


def test_a_download_gives_way_to_the_arrays_made_from_it():
    write_splits(".gz")
    save("d/x.npy", IMAGES)
    assert shapes(opened("d")) == {"x": (20, 28, 28)} and "left out" in notes(opened("d"))


@pytest.mark.skipif(not FASHION.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist():
    data = opened(FASHION)
    assert [len(rows) for rows in data.splits.values()] == [60_000, 10_000]
    stored = gzip.decompress((FASHION / "t10k-images-idx3-ubyte.gz").read_bytes())
    assert data.split("test")["images"][:].tobytes() == stored[16:]
    assert np.bincount(data["labels"][:]).tolist() == [7000] * 10


@pytest.mark.parametrize("name", ["a-idx3-ubyte", "a-idx3-ubyte.gz"])
def test_a_cut_off_file_says_how_many_rows_are_whole(name):
    cut(write_idx(name, IMAGES), 1000)
    refusal("is cut off.* 20 rows.* 18 whole ones.*--salvage", name)
    assert_same(only(name, salvage=True), IMAGES[:18])


def test_other_damage_is_named():
    flip(write_idx("a.gz", IMAGES), 5000)
    refusal("a.gz is damaged", "a.gz")
    Path("b.idx").write_bytes(Path(write_idx("b.idx", IMAGES)).read_bytes() + b"more")
    refusal("b.idx is damaged.* 4 bytes follow", "b.idx")
    Path("c.idx").write_bytes(struct.pack(">4I", 0x803, 1, 2**31, 2**31))
    refusal("c.idx cannot be used.*limit", "c.idx")


def test_raw_never_takes_the_header_for_values():
    write_idx("a.bin", IMAGES)
    assert_same(only("a.bin", raw="uint8:28,28", salvage=True), IMAGES)
    refusal("without a header", "a.bin", raw="uint8:16")


def test_plain_values_that_begin_like_a_header_stay_plain():
    values = np.array([0x01080000, 7, 8, 9], "<i4")
    values.tofile("a.bin")
    assert_same(only("a.bin", raw="int32"), values)


@pytest.mark.parametrize("name", ["x-idx3-ubyte", "x-idx3-ubyte.gz"])
def test_damaged_files(name):
    values = IMAGES[:5, :4, :4]
    try_damage(write_idx(name, values), name, {"x": values}, name.endswith(".gz"), 120)
