"""An .npy or a table in a gzip file."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from core.archive_files import gzipped, npy
from core.array_files import try_damage
from core.inputs import cut, flip, notes, only, opened, refusal, save, shapes
from npylens.formats.archive import compressed
from npylens.storage.inflate import Inflated
from support import assert_same, cli, pictures

X = pictures(50, 30, 30)
TABLE = b"size,kind\n" + b"".join(b"%d.5,k%d\n" % (row, row % 3) for row in range(50))


@pytest.mark.parametrize("values", [X, np.asfortranarray(X), X.astype(">f4"), X[:0]])
def test_an_array_is_named_and_read_as_its_plain_file(values):
    assert_same(opened(gzipped("x.npy.gz", npy(values)))["x"][:], values)


def test_a_table_and_its_columns():
    gzipped("a.csv.gz", TABLE)
    assert only("a.csv.gz::size").tolist() == [row + 0.5 for row in range(50)]
    assert only("a.csv.gz::kind")[:4].tolist() == ["k0", "k1", "k2", "k0"]


@pytest.mark.parametrize("streams", [1, 2])
def test_a_large_table_is_inflated_once_unless_it_misstates_its_size(streams, monkeypatch):
    monkeypatch.setattr(compressed, "_WORTH_UNPACKING_BYTES", 0)
    text = b"".join(b"%d,0.5\n" % row for row in range(100_000))
    Path("a.csv.gz").write_bytes(streams * gzip.compress(text))
    inflated, step = [], Inflated._next
    monkeypatch.setattr(Inflated, "_next", lambda *a: inflated.append(step(*a)) or inflated[-1])
    assert only("a.csv.gz::0").tolist() == streams * list(range(100_000))
    assert (sum(map(len, inflated)) < 1.5 * len(text)) == (streams == 1)


def test_several_gzip_members_and_padding():
    data = npy(X)
    Path("x.npy.gz").write_bytes(gzip.compress(data[:999]) + gzip.compress(data[999:]) + bytes(99))
    assert_same(only("x.npy.gz"), X)


def test_splits_in_a_folder_and_a_plain_twin():
    gzipped("d/x_train.npy.gz", npy(X[:40]))
    gzipped("d/x_test.npy.gz", npy(X[40:]))
    save("d/x_test.npy", X[40:])
    data = opened("d")
    assert shapes(data) == {"x_train": (40, 30, 30), "x_test": (10, 30, 30)}
    assert list(data.splits) == ["train", "test"] and "x_test.npy.gz" in notes(data)


def test_a_cut_off_array_gives_its_whole_rows_on_request():
    cut(gzipped("x.npy.gz", npy(X)), 20_000)
    refusal("cut off.*--salvage", "x.npy.gz")
    assert_same(only("x.npy.gz", salvage=True), X[:27])
    cut(gzipped("y.npy.gz", npy(X)), 3)
    refusal("cut off.*--salvage", "y.npy.gz")


def test_a_shard_that_is_empty_is_never_left_out():
    gzipped("d/x_0.npy.gz", npy(X))
    Path("d/x_1.npy.gz").touch()
    refusal("x_1.npy.gz is empty", "d")


def test_a_cut_off_table_is_refused():
    cut(gzipped("a.csv.gz", TABLE), 40)
    refusal("a.csv.gz is cut off", "a.csv.gz")


def test_a_conversion_of_a_few_rows_checks_the_whole_stream():
    flip(gzipped("x.npy.gz", npy(pictures(300, 30, 30))), os.path.getsize("x.npy.gz") - 100)
    assert "damaged" in cli("convert", "x.npy.gz", "--rows", "0:2", "-o", "out", code=1)[1]


@pytest.mark.filterwarnings("ignore")
def test_seeded_damage():
    try_damage(gzipped("x.npy.gz", npy(X[:3])), "x.npy.gz", {"x": X[:3]}, True, 150)
    sizes = np.arange(50) + 0.5
    gzipped("a.csv.gz", TABLE)
    try_damage("a.csv.gz::size", "a.csv.gz", {"size": sizes}, True, 60)
