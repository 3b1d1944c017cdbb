"""A source's splits as one dataset."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from support import all_batches, assert_same, cli, loader_of, pictures, refusal, saved

TRAIN, TEST = pictures(60, 6, 6) // 2, pictures(20, 6, 6, seed=1)
ARRAYS = {
    "X_train": TRAIN,
    "y_train": np.arange(60) % 3,
    "X_test": TEST,
    "y_test": np.arange(20) % 2 + 1,
}


def folder_of(**arrays):
    Path("d").mkdir()
    for name, array in arrays.items():
        np.save(f"d/{name}.npy", array)
    return "d"


def report(*arguments):
    return json.loads(cli(*arguments, "--json")[0])


@pytest.fixture(params=["folder", "npz", "names"])
def sources(request):
    if request.param == "npz":
        np.savez("d.npz", **ARRAYS)
        return ["d.npz"]
    return [folder_of(**ARRAYS)] if request.param == "folder" else saved(**ARRAYS)


def test_flat_names_are_listed_and_joined_names_work(sources):
    info = report("info", *sources)
    assert set(info["columns"]) == set(ARRAYS)
    assert list(info["splits"].items()) == [("train", 60), ("test", 20)]
    data = npylens.open(*sources)
    assert set(data) == set(ARRAYS) and len(data) == 80
    assert_same(data["X"][:], np.r_[TRAIN, TEST])
    assert_same(data.split("test")["X"][:], TEST)
    assert_same(data["X_test"][:], TEST)


def test_steps_are_fitted_on_training_and_applied_to_all(sources):
    cli("convert", *sources, "--normalise", "X=standard", "--one-hot", "y", "-o", "out")
    cli("verify", "out", "--values")
    expected = (TEST - TRAIN.mean()) / TRAIN.std()
    np.testing.assert_allclose(np.load("out/test/X.npy"), expected, atol=1e-5)
    assert_same(np.load("out/test/y.npy"), np.eye(3, dtype="f4")[ARRAYS["y_test"]])
    assert {name: len(rows) for name, rows in npylens.open("out").splits.items()} == {
        "train": 60,
        "test": 20,
    }


def test_splits_of_equal_length_are_not_paired_row_by_row():
    cli("convert", *saved(X_train=TRAIN[:20], X_test=TEST), "--to", "tfrecord", "-o", "out")
    assert_same(all_batches(loader_of("out")("test"))["X"], TEST)
    assert_same(npylens.open("out").split("train")["X"][:], TRAIN[:20])


def test_split_divides_the_training_rows_alone():
    source = folder_of(**ARRAYS)
    cli("convert", source, "--split", "train=0.75,val=0.25", "-o", "out")
    assert_same(np.load("out/test/X.npy"), TEST)
    parts = [np.load(f"out/{split}/X.npy") for split in ("train", "val")]
    assert list(map(len, parts)) == [45, 15]
    assert sorted(map(bytes, np.concatenate(parts))) == sorted(map(bytes, TRAIN))
    assert "test" in refusal("convert", source, "--split", "train=0.5,test=0.5", "-o", "no")


def test_row_steps_act_on_each_split():
    source = folder_of(**ARRAYS)
    cli("convert", source, "--rows", ":10", "--keep", "y=1", "-o", "a")
    assert_same(np.load("a/train/X.npy"), TRAIN[1:10:3])
    assert_same(np.load("a/test/X.npy"), TEST[0:10:2])
    cli("convert", source, "--leave-out", "0,1", "--leave-out", "test=19", "-o", "b")
    assert_same(np.load("b/train/X.npy"), TRAIN[2:])
    assert_same(np.load("b/test/X.npy"), TEST[:19])


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_a_split_without_labels_converts_without_them(to):
    source = folder_of(**{name: array for name, array in ARRAYS.items() if name != "y_test"})
    _, notes = cli("convert", source, "--one-hot", "y", "--shuffle", "--to", to, "-o", "out")
    assert "test has no y" in notes
    cli("verify", "out", "--values")
    out = npylens.open("out")
    assert list(out.split("test")) == ["X"] and out.split("train")["y"].shape == (60, 3)
    with pytest.raises(npylens.NpylensError, match="test has no y"):
        npylens.to_numpy(out, "X", "y", split="test")
    if to == "tfrecord":
        assert list(all_batches(loader_of("out")("test"))) == ["X"]


def test_the_loaders_take_either_kind_of_name():
    opened = npylens.open(folder_of(**ARRAYS))
    for data in opened, npylens.apply(opened, [npylens.Cast("y", "int32")]):
        assert_same(all_batches(npylens.to_tf(data, "X", "y"))[0], TRAIN)
        assert_same(all_batches(npylens.to_tf(data, "X", "y", split="test"))[0], TEST)
        assert_same(all_batches(npylens.to_tf(data, "X_test", "y_test"))[0], TEST)
        with pytest.raises(npylens.NpylensError, match="different splits"):
            npylens.to_tf(data, "X_train", "y_test")


def test_leaks_are_found_unasked_and_dropped_from_training():
    val = np.r_[pictures(5, 6, 6, seed=2), TEST[:1]]
    source = folder_of(x_train=np.r_[TRAIN, TEST[5:8]], x_val=val, x_test=TEST)
    leaks = [each for each in report("check", source)["findings"] if each["kind"] == "leak"]
    told = [
        (f["split"], f["partner_split"], f["rows"], f["partners"], bool(f["fix"])) for f in leaks
    ]
    assert told == [
        ("train", "test", [60, 61, 62], [5, 6, 7], True),
        ("val", "test", [5], [0], False),
    ]
    cli("convert", source, "--drop", "leak", "-o", "out")
    for split, expected in {"train": TRAIN, "val": val, "test": TEST}.items():
        assert_same(np.load(f"out/{split}/x.npy"), expected)


def test_other_findings_are_dropped_from_the_split_that_has_them():
    source = folder_of(x_train=TRAIN, x_test=np.r_[TEST, TEST[3:4]])
    (finding,) = [f for f in report("check", source)["findings"] if f["kind"] == "duplicate"]
    assert (finding["column"], finding["split"], finding["rows"]) == ("x_test", "test", [3, 20])
    cli("convert", source, "--drop", "duplicate", "-o", "out")
    assert_same(np.load("out/test/x.npy"), TEST)
    assert_same(np.load("out/train/x.npy"), TRAIN)


def test_a_fix_for_one_split_is_offered_only_if_it_suits_all():
    grey, colour = np.stack([TRAIN] * 3, axis=-1), pictures(20, 6, 6, 3)
    for test, fix in (colour, None), (grey[:5] + 1, "x"):
        findings = report("check", *saved(x_train=grey, x_test=test))["findings"]
        first = next(each for each in findings if each["kind"] == "grey_as_colour")
        assert (first["fix"] and first["fix"]["column"]) == fix


def test_picture_folders_share_their_class_numbers():
    for split, classes in {"train": ["ant", "bee", "cow"], "test": ["cow"]}.items():
        for number, name in enumerate(classes * 2):
            Path("d", split, name).mkdir(parents=True, exist_ok=True)
            image = pictures(8 + number, 8, 3, seed=len(classes))
            Image.fromarray(image).save(f"d/{split}/{name}/{number}.png")
    cli("convert", "d", "--to", "tfrecord", "-o", "out")
    assert [int(y) for y in loader_of("out")("test", None, y="label")] == [2, 2]
    assert set(npylens.open("out").split("test")) == {"image", "label"}


def test_splits_that_cannot_be_joined_say_why():
    sources = saved(x_train=TRAIN, x_test=TEST[:, :5])
    message = refusal("convert", *sources, "-o", "out")
    assert "x_train is 60×6×6" in message and "x_test is 20×5×6" in message
    cli("convert", *sources, "--columns", "x_test", "-o", "out")
    assert_same(np.load("out/x_test.npy"), TEST[:, :5])


def test_masks_of_a_graph_are_not_splits():
    masks = {"train_mask": np.arange(60) < 40, "test_mask": np.arange(60) >= 40}
    cli("convert", *saved(features=TRAIN, **masks), "-o", "out")
    assert_same(np.load("out/test_mask.npy"), masks["test_mask"])
