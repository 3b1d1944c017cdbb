"""What a source lacks is said, and never passes for data."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pytest

import npylens
from support import cli, pictures, refusal, saved


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_hdf5_rows_that_were_never_written(compression):
    with h5py.File("a.h5", "w") as file:
        for name, rows in ("half", 10), ("whole", 19):
            made = file.create_dataset(name, (19, 4), "f4", chunks=(5, 3), compression=compression)
            made[:rows] = 1
        file.create_dataset("blank", (19,), "i4")
    with pytest.warns(npylens.NpylensWarning) as notes:
        npylens.open("a.h5")
    blank, half = (str(note.message) for note in notes)
    assert "The whole of /blank" in blank and "(4 of 8 chunks) of /half" in half


def test_a_saved_split_without_files():
    os.makedirs("saved/train")
    table = pa.table({"a": [1, 2]})
    with pa.ipc.new_stream("saved/train/data-00000-of-00001.arrow", table.schema) as stream:
        stream.write(table)
    Path("saved/dataset_dict.json").write_text(json.dumps({"splits": ["train", "test"]}))
    with pytest.warns(npylens.NpylensWarning, match="no files: .*saved.test. Check"):
        assert len(npylens.open("saved")) == 2


def test_an_output_that_lost_a_shard():
    saved(x=np.arange(6))
    cli("convert", "x.npy", "--shards", 3, "-o", "out")
    os.remove("out/x-00001-of-00003.npy")
    assert "is missing x-00001-of-00003.npy, which its manifest lists" in refusal("info", "out")


def test_rows_without_a_label():
    with h5py.File("a.h5", "w") as file:
        file["y"], file["classes"] = [0, 1, -1, 1, 0], [b"cat", b"dog"]
    data = npylens.open("a.h5", classes={"y": ["cat", "dog"]})
    with pytest.warns(npylens.NpylensWarning, match="-1.*now class 0"):
        assert npylens.apply(data, [npylens.Encode("y")])["y"][:].tolist() == [1, 2, 0, 2, 1]
    with pytest.raises(npylens.NpylensError, match=r"Where\('y!=-1'\)"):
        npylens.apply(data, [npylens.OneHot("y")])


def test_rows_without_a_label_in_picture_folders():
    saved(x=pictures(4, 8, 8), y=np.array([0, 1, -1, 1]))
    line = "convert x=x.npy y=y.npy --classes y=cat,dog --to images -o out"
    assert "Keras counts as a class" in cli(*line.split())[1]
    cli(*line.split(), "--where", "y!=-1", "--overwrite")
    assert sorted(os.listdir("out/train")) == ["cat", "dog"]


def test_odd_lengths_are_not_miscounted():
    data = npylens.open({"v": [[1] * length for length in (2, 2, 3, 4, 5, 6, 7, 8)]})
    with pytest.raises(npylens.NpylensError, match=r"2 long, but row 2 is 3 long, .* and so on"):
        npylens.convert(data, "out")
