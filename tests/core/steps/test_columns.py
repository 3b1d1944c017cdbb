"""Relabel, combine, crop and rename, alone and through a whole conversion."""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import npylens
from core.stepping import after, notes_of
from npylens import Combine, Crop, Keep, Normalise, NpylensError, Relabel, Rename, Window
from npylens.conversion.recipe import load_recipe
from npylens.conversion.recipe_text import as_python, command_arguments
from support import assert_same, cli, contents, pictures, saved

Y = np.arange(12) % 4
ANIMALS = ("cat", "dog", "fox", "owl")
NAMED = {"classes": {"y": ANIMALS}}


@pytest.mark.parametrize(
    ("values", "changes", "expected"),
    [
        (Y, {0: 1, 1: 0, 3: 2}, np.array([1, 0, 2, 2])[Y]),
        (Y.astype("u1"), {3: -1}, np.array([0, 1, 2, -1], "i2")[Y]),
        (Y.astype(">f4")[:, None] / 10, {"0.1": 5}, np.array([0, 5, 0.2, 0.3], "f4")[Y, None]),
        (np.array([1, np.nan]), {"nan": 0}, np.array([1.0, 0])),
        (Y > 1, {True: 2}, 2 * (Y > 1).astype("i2")),
        (np.array(["a", "b", "1"]), {"a": "longer", 1: "b"}, np.array(["longer", "b", "b"])),
        (np.array([b"a", b"b"]), {"a": "é"}, np.array(["é".encode(), b"b"])),
        (np.array([b"yes", b"no", b"yes"]), {"yes": 1, "no": -1}, np.array([1, -1, 1])),
        (np.eye(4)[Y], {3: 0}, np.eye(4)[Y % 3]),
    ],
)
def test_relabelling_changes_all_classes_at_once(values, changes, expected):
    assert_same(after([Relabel("y", changes)], y=values)["y"][:], expected)


@pytest.mark.parametrize("rows", [Y, np.eye(4, dtype="u1")[Y]])
@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"dog": "hound"}, ("cat", "hound", "fox", "owl")),
        ({"cat": "pet", "dog": "pet"}, ("pet", "fox", "owl")),
        ({"cat": "fox"}, ("dog", "fox", "owl")),
        ({"cat": "dog", "dog": "cat"}, ANIMALS),
        ({"cat": "dog", "dog": "wolf"}, ("dog", "wolf", "fox", "owl")),
    ],
)
def test_named_classes_are_renamed_and_merged(rows, changes, names):
    entry = after([Relabel("y", changes)], options=NAMED, y=rows).entry("y")
    labels = entry.column[:] if rows.ndim == 1 else entry.column[:].argmax(axis=1)
    assert entry.class_names == names
    assert [names[n] for n in labels] == [changes.get(ANIMALS[n], ANIMALS[n]) for n in Y]
    assert entry.column.shape[1:] in ((), (len(names),))


def test_numbers_get_names_before_a_filter_reads_them():
    data = after([Keep("y", ["even"]), Relabel("y", {0: "even", 2: "even"})], x=np.arange(12), y=Y)
    assert data["x"][:].tolist() == [0, 2, 4, 6, 8, 10]
    assert "new numbers: '3' is now 2." in notes_of(data)


def test_masks_of_any_size_are_relabelled_and_cropped_with_their_pictures():
    photos = [pictures(9 + n, 14 - n, 3, seed=n) for n in range(3)]
    masks = [np.where(photo[..., 0] > 127, 255, 0).astype("u1") for photo in photos]
    for folder, arrays in ("images", photos), ("masks", masks):
        os.mkdir(folder)
        for number, array in enumerate(arrays):
            Image.fromarray(array).save(f"{folder}/{number}.png")
    data = npylens.open("x=images", "mask=masks")
    with pytest.raises(NpylensError, match="smallest pictures allow 9×12"):
        npylens.apply(data, [Crop(10, 10)])
    data = npylens.apply(data, [Crop(6, 8), Relabel("mask", {255: 1})])
    expected = np.stack([photos[0][1:7, 3:11], photos[1][2:8, 2:10], photos[2][2:8, 2:10]])
    assert_same(data["x"][:], expected)
    assert_same(data["mask"][:], (expected[..., 0] > 127).astype("u1"))
    assert data["x"].encoded is None


@pytest.mark.parametrize("role", ["image:chw", "image:chw:3x9x12"])
def test_a_crop_follows_the_layout(role):
    x = pictures(5, 3, 9, 12)
    shape = (5, -1) if "x" in role else (5, 3, -1, 4)
    stored = x.reshape(shape) if "x" in role else x
    data = after([Crop(4, 4)], options={"role": {"x": role}}, x=stored, y=np.arange(5))
    assert_same(data["x"][:], x[:, :, 2:6, 4:8].reshape(shape))
    assert_same(data["y"][:], np.arange(5))


def test_a_vector_holds_its_parts_exactly():
    a, b, c = np.arange(12) + 2**40, np.linspace(0, 1, 24, dtype="f4").reshape(12, 2), Y > 1
    data = after([Combine("x", ["b", "a", "c"])], a=a, y=Y, b=b, c=c)
    assert list(data) == ["x", "y"]
    assert_same(data["x"][:], np.column_stack([b, a, c]))
    assert data.entry("x").headings == ("b_0", "b_1", "a", "c")
    with pytest.raises(NpylensError, match=r"Row 0 of a .* would round"):
        after([Combine("x", ["a", "b"])], a=a + 2**60, b=b)["x"][:]


def test_windows_are_cut_from_the_combined_rows():
    a, b = np.arange(20.0), np.arange(20.0) ** 2
    steps = [Window(5, 1, ["a"], 1), Combine("x", ["a", "b"]), Normalise("x", "minmax")]
    data = after(steps, a=a, b=b)
    scaled = np.column_stack([a / 19, b / 361])
    np.testing.assert_allclose(data["x"][:], sliding_window_view(scaled, (5, 2))[:-1, 0], 1e-6)
    assert_same(data["a"][:], a[5:])
    data = after([Window(5, 1, ["a", "b"]), Combine("y", ["a", "b"])], a=a, b=b, c=a)
    assert_same(data["y"][:], np.column_stack([a, b])[4:])


def test_columns_are_renamed_last_and_at_once():
    data = after(
        [Rename({"x_train": "y", "y": "x"}), Keep("y", [1])],
        x_train=-Y,
        y_train=Y,
        x_test=-Y,
        y_test=Y,
    )
    assert data.split("test")["y"][:].tolist() == [-1] * 3
    assert list(data) == ["y", "x"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Relabel("word", {"Cat": "x"}), "no class 'Cat'. Did you mean 'cat'"),
        (Relabel("y", {7: 1}), "no class '7'"),
        (Relabel("y", {1: 0.5}), "Give whole numbers"),
        (Relabel("x", {1: 0}), "Cannot relabel x"),
        (Combine("v", ["y", "word"]), "Cannot combine word"),
        (Combine("x", ["y"]), "column x already"),
        (Crop(9, 4, "x"), "its pictures are 8×8"),
        (Crop(0, 4, "x"), "Cannot crop"),
        (Crop(2, 2, "y"), "needs a picture"),
        (Crop(4, 4), "other parts of the pictures than of their masks"),
        (Rename({"x": "y"}), "both be named y"),
        (Rename({"z": "w"}), "no column named 'z'"),
        (Rename({"x": " "}), "cannot name a column"),
    ],
)
def test_a_step_that_cannot_work_says_why(step, message):
    columns = {"x": pictures(12, 8, 8, 3), "mask": pictures(12, 6, 6) % 2, "y": Y}
    with pytest.raises(NpylensError, match=message):
        after([step], word=np.array(ANIMALS)[Y], **columns)


def visits(count):
    row = np.arange(count)
    return saved(x=pictures(count, 8, 8, 3), a=row / 2, b=row % 7, id=row // 4, y=row % 4)


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_a_command_its_recipe_and_its_python_write_the_same(to):
    options = shlex.split(
        "--rename x=image --crop 4,6 --combine v=a,b --normalise v=standard --fold 2/3 --group id "
        "--stratify y --sample 30 --where 'a >= 2' --relabel y=3:0 --relabel y=0:1 --columns x,v,y"
    )
    cli("convert", *visits(48), *options, "--to", to, "-o", "out", "--save-recipe", "job.json")
    npylens.verify("out", values=True)
    written, recipe = contents("out"), load_recipe(Path("job.json"))
    data = npylens.open("out").joined()
    assert {name: data[name].shape for name in data} == {
        "image": (30, 4, 6, 3),
        "v": (30, 2),
        "y": (30,),
    }
    for number, again in enumerate(
        [
            lambda: cli("run", "job.json"),
            lambda: cli(*command_arguments(recipe)),
            lambda: exec(as_python(recipe)),
        ]
    ):
        os.rename("out", f"old{number}")
        again()
        assert contents("out") == written


@pytest.mark.parametrize("repeated", ["", "--relabel y=0:1,1:0,3:2 --combine v=a,b --crop 4,4"])
def test_fitted_repeats_the_new_steps_once(repeated):
    options = "--relabel y=0:1,1:0,3:2 --combine v=a,b --crop 4,4 --normalise v=minmax --one-hot y"
    sources = visits(12)
    cli("convert", *sources, *options.split(), "--rename", "v=vector", "-o", "first")
    for name in sources:
        np.save(name, np.load(name)[:3])
    if repeated:
        np.save("y.npy", [0, 1, 3])
    cli("convert", *sources, "--fitted", "first", *repeated.split(), "-o", "second")
    npylens.verify("second", values=True)
    for name, first in ("x", "x"), ("y", "y"), ("v", "vector"):
        assert_same(np.load(f"second/{name}.npy"), np.load(f"first/{first}.npy")[:3])


def test_merged_classes_keep_their_fitted_numbers_in_a_set_that_lacks_one():
    cli(
        "convert",
        *saved(y=Y),
        "--classes=y=cat,dog,fox,owl",
        "--relabel=y=cat:pet,dog:pet",
        "-o",
        "first",
    )
    saved(y=np.array([1, 0]))
    cli("convert", "y.npy", "--classes=y=dog,owl", "--fitted", "first", "-o", "second")
    assert np.load("second/y.npy").tolist() == [2, 0]
    facts = json.loads(Path("second/npylens.json").read_text())["columns"]["y"]
    assert facts["class_names"] == ["pet", "fox", "owl"]
