"""--to images, read by Keras, Pillow and the csv module."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from core.inputs import save_picture
from npylens.app.loading_code import loading_code
from npylens.formats.images import writer
from npylens.formats.manifest import read_manifest
from npylens.storage import durable
from support import all_batches, assert_same, cli, contents, pictures, refusal, saved

X, Y = pictures(36, 9, 8, 3), np.arange(36) % 3
JOB = "convert", "x.npy", "y.npy", "--to", "images", "-o", "out"


@pytest.fixture(autouse=True)
def several_pieces(monkeypatch):
    monkeypatch.setattr(writer, "PIECE_ROWS", 10)


def export(x=X, y=Y, names=("zebra", "ant", "mole"), **options):
    options |= {"classes": {"y": names}} if names else {}
    npylens.convert(saved(x=x, y=y), "out", to="images", role={"y": "class"}, **options)


def listing():
    with open("out/labels.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_keras(folder, size=(9, 8), **options):
    import keras

    return keras.utils.image_dataset_from_directory(
        folder, image_size=size, shuffle=False, verbose=False, **options
    )


def loaded():
    variables = {}
    exec(loading_code(Path("out").absolute(), read_manifest(Path("out"))), variables)
    return variables


@pytest.mark.parametrize(
    ("shape", "mode"),
    [((9, 8), "grayscale"), ((9, 8, 1), "grayscale"), ((9, 8, 3), "rgb"), ((9, 8, 4), "rgba")],
)
def test_keras_reads_every_picture_with_its_class(shape, mode):
    x = pictures(36, *shape)
    export(x, steps=[npylens.Split({"train": 0.5, "val": 0.5})])
    wanted = npylens.apply(
        npylens.open("x.npy", "y.npy"), [npylens.Split({"train": 0.5, "val": 0.5})]
    )
    for split in "train", "val":
        batches, part = by_keras(f"out/{split}", color_mode=mode), wanted.split(split)
        assert batches.class_names == ["ant", "mole", "zebra"]
        labels = (part["y"][:] + 2) % 3
        order = np.argsort(labels, kind="stable")
        got_x, got_y = all_batches(batches)
        assert got_y.tolist() == labels[order].tolist()
        assert_same(got_x.astype(np.uint8).reshape(-1, *shape), part["x"][:][order])


def test_the_csv_has_a_line_for_each_picture_with_its_single_values():
    weight, mask = np.full(36, 0.1, np.float32), pictures(36, 9, 8) % 2
    sources = saved(x=X, y=Y, file=weight, mask=mask, wide=np.ones((36, 4)))
    npylens.convert(sources, "out", to="images", classes={"y": ("007", "b", "c")})
    assert [path.name for path in Path("out").rglob("*.csv")] == ["labels.csv"]
    assert Path("out/labels.csv").read_text().splitlines()[:2] == [
        '"_file","split","y","file","mask"',
        '"train/007/00000.png","train","007",0.1,"train.mask.files/00000.png"',
    ]
    for line, image, own_mask in zip(listing(), X, mask, strict=True):
        assert_same(np.asarray(Image.open(f"out/{line['_file']}")), image)
        assert_same(np.asarray(Image.open(f"out/{line['mask']}")), own_mask)
    assert_same(np.load("out/train.wide.npy"), np.ones((36, 4)))


def test_awkward_class_names_get_a_folder_each_and_stay_text():
    names = ["../up", "=1+1", "Cat", "cat", "NUL", ".git", "a.", "", "@x", "-", "b\nc", "é" * 200]
    saved(x=X, y=np.array(names * 3))
    assert "cannot name a folder" in "".join(cli(*JOB, "--role", "y=class"))
    batches = by_keras("out/train")
    assert np.bincount(all_batches(batches)[1]).tolist() == [3] * 12
    cells = [line["y"] for line in listing()[:12]]
    assert cells == [f"'{name}" if name in ("=1+1", "@x", "-") else name for name in names]


def test_a_class_that_one_split_lacks_keeps_its_number():
    saved(x_train=X, y_train=np.arange(36) % 12, x_test=X[:2], y_test=np.array([2, 11]))
    cli("convert", *sorted(os.listdir()), "--to", "images", "-o", "out")
    assert all_batches(by_keras("out/test"))[1].tolist() == [2, 11]


@pytest.mark.parametrize("labels", [[-1, 1, 10], [1.0, 2.0, 3.0], [0, 1, 5]])
def test_the_loading_code_gives_the_numbers_of_the_source(labels):
    y = np.array(labels)[Y]
    export(y=y, names=())
    got_x, got_y = all_batches(loaded()["batches"])
    got = {image.astype(np.uint8).tobytes(): n for image, n in zip(got_x, got_y, strict=True)}
    assert [got[image.tobytes()] for image in X] == y.tolist()


def test_a_target_that_is_no_class_is_loaded_too():
    mask = pictures(36, 9, 8) % 2
    npylens.convert(saved(x=X, mask=mask), "out", to="images")
    assert all_batches(loaded()["batches"])[1].sum() == mask.sum()
    assert len(all_batches(by_keras("out/train", labels=None))) == 36


def test_photos_keep_their_own_bytes_also_when_exported_again():
    paths = [Path(f"photos/{'ab'[n // 3]}/{n}.{'jpg' if n % 2 else 'png'}") for n in range(6)]
    for number, path in enumerate(paths):
        save_picture(str(path), pictures(8 + number, 9, 3, seed=number))
    cli("convert", "image=photos", "--to", "images", "-o", "first")
    cli("convert", "first", "--to", "images", "-o", "out")
    for line, path in zip(listing(), paths, strict=True):
        copy = Path("out", line["file"])
        assert (copy.suffix, copy.parent.name) == (path.suffix, path.parent.name)
        assert copy.read_bytes() == path.read_bytes()
    assert npylens.open("out", resize=(4, 5), grey=True)["image"][:].shape == (6, 4, 5)


def test_jpegs_verify_against_what_jpeg_makes_of_the_source():
    export(pictures="jpeg")
    assert {Image.open(f"out/{line['file']}").format for line in listing()} == {"JPEG"}
    npylens.verify("out", values=True)


def test_what_picture_files_cannot_hold_is_refused_with_a_way_out():
    saved(x=X.astype(np.float32), y=Y)
    assert "--dtype x=uint8" in refusal(*JOB)
    assert "--pictures raw cannot" in refusal(*JOB, "--pictures", "raw")
    assert "--role" in refusal("convert", "y.npy", "--to", "images", "-o", "out")
    assert not os.path.exists("out")
    cli(*JOB, "--dtype", "x=uint8")


def test_a_picture_that_was_moved_or_copied_is_named():
    export()
    shutil.copy("out/train/ant/00001.png", "out/train/mole")
    Path("out/train/ant/.DS_Store").touch()
    assert refusal("verify", "out").count("\n  ") == 1
    os.remove("out/train/ant/00001.png")
    message = refusal("verify", "out")
    assert "train/mole/00001.png is not part" in message and "ant/00001.png is missing" in message
    assert "ant/00001.png is missing" in refusal("info", "out")
    assert len(npylens.open("out/train")) == 36


def test_an_edited_csv_is_said_not_to_count():
    export()
    Path("out/labels.csv").write_text(Path("out/labels.csv").read_text().replace("ant", "bee"))
    assert "labels.csv has changed" in "".join(cli("info", "out"))


def test_overwriting_spares_the_files_of_others():
    export()
    Path("out/train/ant/mine.png").write_bytes(b"mine")
    before = contents("out")
    assert "mine.png is in the way" in refusal(*JOB, "--overwrite")
    assert contents("out") == before
    cli("convert", "x.npy", "-o", "out", "--overwrite")
    assert list(contents("out")) == ["npylens.json", "train/ant/mine.png", "x.npy"]


def test_it_replaces_another_format_and_other_classes():
    halves = "--split", "train=0.5,val=0.5"
    saved(x=X, y=Y)
    cli("convert", "x.npy", "y.npy", *halves, "-o", "out")
    export(overwrite=True)
    Path("out/train/ant/Thumbs.db").touch()
    cli(*JOB, *halves, "--overwrite")
    assert sorted(os.listdir("out/train")) == ["0", "1", "2"]
    cli("convert", "x.npy", "y.npy", *halves, "-o", "out", "--overwrite")
    assert sorted(os.listdir("out/train")) == ["x.npy", "y.npy"]


def test_its_own_folders_are_not_replaced_while_they_are_the_source():
    export()
    before = contents("out")
    for to in "images", "npy":
        job = "convert", "out/train", "--to", to, "-o", "out", "--overwrite"
        assert "would replace the input" in refusal(*job)
    assert contents("out") == before


def test_a_manifest_cannot_have_pictures_elsewhere_removed():
    export()
    shutil.copytree("out/train", "precious")
    manifest = json.loads(Path("out/npylens.json").read_text())
    manifest["trees"][0]["folder"] = "../precious"
    Path("out/npylens.json").write_text(json.dumps(manifest))
    assert "outside its own folder" in refusal(*JOB, "--overwrite")
    assert len(contents("precious")) == 36


def test_without_syncfs_each_picture_is_synced(monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(durable, "_LINUX", False)
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append(os.fstat(file).st_ino) or fsync(file)
    )
    export()
    assert {path.stat().st_ino for path in Path("out/train").rglob("*.png")} <= set(synced)
    npylens.verify("out", values=True)
