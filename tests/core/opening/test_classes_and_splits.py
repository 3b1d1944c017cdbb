"""A class keeps its number, and a row its split, from one set to the next."""

import json
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import notes, save_picture
from support import assert_same, cli, pictures, refusal, saved


def class_folders(root, *names):
    for name in names:
        for number in range(2):
            save_picture(f"{root}/{name}/{root}{name}{number}.png", pictures(8, 8))


@pytest.mark.parametrize(
    "steps",
    [[], ["--encode", "label"], ["--one-hot", "label"], ["--encode=label", "--one-hot=label"]],
)
def test_a_test_folder_that_lacks_a_class_gets_the_fitted_numbers(steps):
    class_folders("a", "cat", "dog", "fox")
    class_folders("b", "dog", "fox")
    cli("convert", "x=a", *steps, "-o", "first")
    cli("convert", "x=b", "--fitted", "first", "-o", "second")
    assert_same(np.load("second/label.npy"), np.load("first/label.npy")[2:])
    facts = json.loads(Path("second/npylens.json").read_text())["columns"]["label"]
    assert facts["class_names"] == ["cat", "dog", "fox"]
    cli("verify", "second", "--values")


def test_a_class_that_was_not_fitted_is_refused_by_name():
    class_folders("a", "cat", "dog")
    class_folders("b", "bee", "dog")
    cli("convert", "x=a", "-o", "first")
    message = refusal("convert", "x=b", "--fitted", "first", "-o", "second")
    assert "'bee'" in message and "cat" in message


def test_sets_that_are_opened_together_share_their_numbers():
    class_folders("a", "cat", "dog", "fox")
    class_folders("b", "dog", "fox")
    assert npylens.open("tr=a", "te=b")["te_label"][:].tolist() == [1, 1, 2, 2]


def test_given_class_names_order_the_folders_or_rename_them():
    class_folders("b", "dog", "fox")

    def labels(*names):
        return npylens.open("x=b", classes={"label": names})["label"][:].tolist()

    assert labels("fox", "cat", "dog") == [2, 2, 0, 0]
    assert labels("Hund", "Fuchs") == [0, 0, 1, 1]
    with pytest.raises(npylens.NpylensError, match="class folders"):
        labels("cat", "dog")


def test_folders_named_by_numbers_are_kept_by_name():
    class_folders("a", "1", "2", "3")
    data = npylens.open("x=a")
    assert npylens.apply(data, [npylens.Keep("label", ["1"])]).source_rows[:].tolist() == [0, 1]
    with pytest.raises(npylens.NpylensError, match="No row of label is '0'"):
        npylens.apply(data, [npylens.Keep("label", ["0"])])


@pytest.mark.parametrize("name", ["Train", "training", "fit"])
def test_the_training_split_need_not_come_first_or_be_spelled_train(name):
    saved(x=np.arange(100.0) ** 2)
    steps = [npylens.Split({"test": 0.5, name: 0.5}), npylens.Normalise("x", "standard")]
    data = npylens.apply(npylens.open("x.npy"), steps)
    assert data.split(name)["x"][:].mean() == pytest.approx(0, abs=1e-6)
    assert ("is the training split" in notes(data)) == (name == "fit")


def test_standardising_what_may_be_a_table_says_how_it_was_taken():
    saved(x=np.random.default_rng(0).normal(size=(20, 64, 17)))
    steps = [npylens.Normalise("x", "standard")]
    assert "--role x=vector" in notes(npylens.apply(npylens.open("x.npy"), steps))
    assert not notes(npylens.apply(npylens.open("x.npy", role={"x": "vector"}), steps))


@pytest.mark.parametrize("shares", ["train=0.5,val=0.5", "train=0.8,val=0.2"])
@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_the_splits_of_a_reopened_export_stay_apart(shares, to):
    sources = saved(x=np.arange(40), y=np.arange(40) % 2)
    cli("convert", *sources, "--split", shares, "--to", to, "-o", "out")
    cli("convert", "out", "-o", "whole")
    both = [np.load(f"whole/{split}/x.npy") for split in ("train", "val")]
    assert sorted(np.concatenate(both)) == list(range(40))
    cli("convert", "out", "--columns", "val_x,val_y", "-o", "again")
    rows = npylens.to_torch(npylens.open("out"), "x", "y", split="val")
    assert [int(x) for x, _ in rows] == np.load("again/val_x.npy").tolist()
    assert len(npylens.to_torch(npylens.open("out"), "x", "y")) == 40 - len(rows)
