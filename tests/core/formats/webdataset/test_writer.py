"""`--to webdataset`, proved with the webdataset library and tarfile."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
import webdataset

import npylens
from core.archive_files import pack
from core.inputs import opened, save_picture
from support import assert_same, cli, contents, pictures, saved

X, Y = pictures(30, 9, 8, 3), np.arange(30) % 3
Z = np.random.default_rng(0).normal(size=(30, 2, 3)).astype(np.float32)
# The library leaves its shards to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


def samples(folder="out"):
    shards = sorted(map(str, Path(folder).glob("*.tar")))
    return webdataset.WebDataset(shards, shardshuffle=False)


def test_the_library_decodes_every_member():
    words = np.array([f"wörd\n{row}" for row in range(30)])
    cli("convert", *saved(x=X, y=Y, z=Z, w=words), "--to", "webdataset", "--shards", 4, "-o", "out")
    got = list(samples().decode("rgb8"))
    for member, values in {"x.png": X, "y.cls": Y, "z.npy": Z, "w.txt": words}.items():
        assert_same(np.array([sample[member] for sample in got]), values)
    assert len({sample["__key__"] for sample in got}) == 30
    with tarfile.open("out/train-000000.tar") as shard:
        assert shard.getnames()[:2] == ["000000000.x.png", "000000000.y.cls"]


def test_pictures_as_values():
    npylens.convert(saved(x=X), "out", to="webdataset", pictures="raw")
    assert_same(np.array([sample["x.npy"] for sample in samples().decode()]), X)


def test_photos_in_a_zip_keep_their_bytes():
    for row in range(6):
        save_picture(f"in/{'cat' if row < 3 else 'dog'}/{row}.jpg", pictures(9 + row, 8, 3))
    npylens.convert(pack("a.zip", "in"), "out", to="webdataset")
    assert [sample["in.jpg"] for sample in samples()] == list(contents("in").values())
    assert opened("out").entry("label").class_names == ("cat", "dog")


def test_names_that_the_library_would_confuse_stay_apart():
    saved(a=Y, b=Y + 1, c=Y + 2)
    npylens.convert({"N": "a.npy", "n": "b.npy", "n.": "c.npy"}, "out", to="webdataset")
    assert sorted(v for k, v in next(iter(samples().decode())).items() if k[0] == "n") == [0, 1, 2]
    assert_same(opened("out")["n."][:], Y + 2)


def test_shards_open_without_their_manifest():
    npylens.convert(saved(x=X, y=Y, z=Z), "out", to="webdataset", shards=2)
    Path("out/npylens.json").unlink()
    for name, values in {"x": X, "y": Y, "z": Z}.items():
        assert_same(opened("out")[name][:], values)
