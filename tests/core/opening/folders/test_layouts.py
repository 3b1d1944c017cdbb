"""Classes are told from paired sets by their files, whatever the folders are called."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from core.inputs import notes, opened, refusal, save, save_picture, shapes
from npylens.base.remedies import Remedy
from support import assert_same, cli, pictures

COUNT = 6


def scenes(seed, count=COUNT):
    """Smooth shapes with grain, as photos have."""
    coarse = [Image.fromarray(each) for each in pictures(count, 4, 4, 3, seed=seed)]
    smooth = np.array([each.resize((32, 32), Image.Resampling.BICUBIC) for each in coarse])
    return smooth // 8 * 7 + pictures(count, 32, 32, 3, seed=seed + 99) // 8


PHOTOS = scenes(0)
MASKS = scenes(1)[..., 0] // 86
SECOND_VIEWS = {
    "mask": MASKS,
    "colour mask": np.array([[0, 0, 0], [200, 0, 0], [0, 0, 200]], np.uint8)[MASKS],
    "16-bit depth": scenes(2)[..., 0].astype("u2") * 200,
    "8-bit depth": scenes(2)[..., 0],
    "small copy": np.array([Image.fromarray(photo).reduce(4) for photo in PHOTOS]),
    "dark and noisy": PHOTOS // 3 + pictures(*PHOTOS.shape) // 6,
}


def put(pattern, images, first=0):
    for number, image in enumerate(images, first):
        save_picture("d/" + pattern.format(number), image)


def roles(data):
    return {name: data.entry(name).role.kind for name in data}


def guesses(data):
    return {guess.text: guess.correction for guess in data.guesses}


def whole(*sources, **options):
    data = opened(*sources, **options)
    data.require_paired()
    return data


@pytest.mark.parametrize("view", SECOND_VIEWS)
@pytest.mark.parametrize(
    ("one", "other", "names"),
    [
        ("写真/{}.png", "正解/{}.png", ["写真", "正解"]),
        ("a/s{:03}_0000.png", "b/s{:03}.png", ["a", "b"]),
        ("a/{}.png", "b/{}x2.tif", ["a", "b"]),
        ("{}.png", "{}_ziel.png", ["d", "ziel"]),
        ("bild_{}.png", "ziel_{}.png", ["bild", "ziel"]),
        ("{}.png", "{}.tif", ["png", "tif"]),
        ("fall{}/bild.png", "fall{}/ziel.png", ["bild", "ziel"]),
        ("fall{}/bild/0.png", "fall{}/ziel/0.png", ["bild", "ziel"]),
        ("{}.png", "ziel/{}.png", ["d", "ziel"]),
    ],
)
def test_a_second_view_of_each_sample_is_a_set(view, one, other, names):
    put(one, PHOTOS)
    put(other, SECOND_VIEWS[view])
    data = whole("d")
    assert roles(data) == {names[0]: "image", names[1]: "mask" if "mask" in view else "image"}
    assert_same(data[names[0]][:], PHOTOS)
    assert_same(data[names[1]][:], SECOND_VIEWS[view])
    assert Remedy("folders", "classes") in guesses(data).values()


@settings(max_examples=25)
@given(seed=st.integers(0, 10_000), classes=st.integers(2, 4), count=st.integers(1, 9))
def test_unrelated_pictures_with_the_same_names_are_classes(seed, classes, count):
    root = f"{seed}_{classes}_{count}"
    names = ["cat", "mask", "train", "x"][:classes]
    for number, name in enumerate(names):
        put(f"{root}/{name}/{{}}.png", scenes(seed + 1000 * number, count))
    data = whole(f"d/{root}")
    assert data.entry("label").class_names == tuple(names)
    assert_same(data["label"][:], np.repeat(np.arange(classes), count))
    assert guesses(data) == {f"{classes} classes from folders": Remedy("folders", "sets")}


def test_one_odd_class_among_several_is_still_a_class():
    for seed, name in enumerate(["cat", "dog", "ship"]):
        put(name + "/{}.png", scenes(seed + 5))
    put("sketch/{}.png", MASKS * 100)
    assert len(whole("d").entry("label").class_names) == 4


@pytest.mark.parametrize("pattern", ["{1}.{0}.png", "{0}_{1}.png"])
def test_words_in_file_names_alone_make_no_sets(pattern):
    put(pattern.format("{}", "cat"), scenes(3))
    put(pattern.format("{}", "dog"), scenes(4))
    assert shapes(whole("d")) == {"d": (2 * COUNT, 32, 32, 3)}
    assert list(whole("d", folders="sets")) == ["cat", "dog"]


def test_altered_copies_in_class_folders_are_rows():
    for seed, name in enumerate(["cat", "dog"]):
        put(name + "/{}.png", scenes(seed))
        put(name + "/{}_dark.png", scenes(seed) // 2)
    assert shapes(whole("d")) == {"d": (24, 32, 32, 3), "label": (24,)}


def test_the_other_reading_can_be_asked_for():
    put("a/{}.png", PHOTOS)
    put("b/{}.png", MASKS)
    put("../e/p/img{}.png", PHOTOS)
    put("../e/q/ziel{:03}.png", scenes(7))
    assert whole("d", folders="classes").entry("label").class_names == ("a", "b")
    assert_same(whole("e", folders="sets")["q"][:], scenes(7))
    refusal("--folders sets needs", "d/a", folders="sets")
    assert "2 classes from folders" in cli("info", "e")[0]


def test_names_that_share_only_a_number_are_paired_if_their_files_agree():
    put("a/foto_{}.png", PHOTOS)
    put("b/maske_{:03}.png", MASKS[1:], first=1)
    put("c/hund_{}.png", scenes(8))
    refusal("foto_0.png", "d/a", "d/b")
    data = whole("d/a", "d/b", skip_bad=True)
    assert_same(data["a"][:], PHOTOS[1:])
    assert_same(data["b"][:], MASKS[1:])
    refusal("order of a folder", "d/a", "d/c")


def test_a_mask_is_known_beside_its_picture_and_can_be_called_an_image():
    put("a/{}.png", PHOTOS)
    put("b/{}.png", MASKS * 100)
    data = whole("p=d/a", "q=d/b", resize=(20, 20))
    assert np.unique(data["q"][:]).tolist() == [0, 100, 200]
    assert guesses(data)["q as masks"] == Remedy("role", "image", "q")
    assert roles(whole("p=d/a", "q=d/b", role={"q": "image"}))["q"] == "image"


def test_several_label_files_a_picture_in_splits_and_towns():
    kinds = {"farbe": SECOND_VIEWS["colour mask"], "ids": MASKS, "teile": MASKS.astype("u2") + 999}
    for number, place in enumerate(["train/n", "train/s", "val/w"] * 2):
        stem = f"{place}/{place[-1]}_{number:06}"
        save_picture(f"d/links/{stem}_links8bit.png", PHOTOS[number])
        for kind, masks in kinds.items():
            save_picture(f"d/fein/{stem}_fein_{kind}.png", masks[number])
    data, order = whole("d"), [0, 3, 1, 4, 2, 5]
    assert {split: len(rows) for split, rows in data.joined().splits.items()} == {
        "train": 4,
        "val": 2,
    }
    assert_same(data["links"][:], PHOTOS[order])
    for kind, masks in kinds.items():
        assert_same(data[f"fein_{kind}"][:], masks[order])


def test_two_masks_a_picture_that_look_alike():
    put("a/{}.png", PHOTOS)
    put("b/{}_leber.png", MASKS)
    put("b/{}_niere.png", MASKS[::-1])
    data = whole("d")
    assert roles(data) == {"a": "image", "b_leber": "mask", "b_niere": "mask"}
    assert_same(data["b_niere"][:], MASKS[::-1])
    assert_same(whole("x=d/a", "y=d/b")["y_niere"][:], MASKS[::-1])


def test_masks_inside_class_folders_with_a_few_second_masks():
    for name, first in ("gut", 0), ("krank", 3):
        put(f"{name}/{name} ({{}}).png", PHOTOS[first : first + 3])
        put(f"{name}/{name} ({{}})_mask.png", MASKS[first : first + 3])
    save_picture("d/gut/gut (1)_mask_1.png", MASKS[0])
    refusal(r"_mask_1\.png", "d")
    data = whole("d", skip_bad=True)
    assert_same(data["mask"][:], MASKS)
    assert data["label"][:].tolist() == [0, 0, 0, 1, 1, 1]


def test_masks_of_one_split_join_that_split():
    put("train/good/{}.png", scenes(5))
    for name, first in ("crack", 0), ("dent", 3):
        put(f"test/{name}/{{}}.png", PHOTOS[first : first + 3])
        put(f"verdad/{name}/{{}}_m.png", MASKS[first : first + 3])
    test = whole("d").split("test")
    assert_same(test["verdad"][:], MASKS)
    assert test.entry("label").class_names == ("crack", "dent", "good")


@pytest.mark.parametrize("inner", ["images", "bilder"])
def test_a_folder_that_every_class_has_is_no_class(inner):
    for seed, name in enumerate(["n1", "n2"]):
        put(f"train/{name}/{inner}/{name}_{{}}.png", scenes(seed))
    put(f"val/{inner}/v{{}}.png", scenes(3))
    assert whole("d").entry("label").class_names == ("n1", "n2")


@pytest.mark.parametrize(
    ("train", "test", "splits"),
    [
        ("train", "test", ["train", "test"]),
        ("train/train", "test/test", ["train", "test"]),
        ("seg_train/seg_train", "seg_test/seg_test", ["train", "test"]),
        ("train_data", "test1", ["train", "test"]),
        ("train2017", "val2017", ["train", "val"]),
        ("entrainement", "test", ["entrainement", "test"]),
        ("训练", "测试", ["训练", "测试"]),
    ],
)
def test_split_folders_give_image_and_label(train, test, splits):
    for seed, name in enumerate(["cat", "dog"]):
        put(f"{train}/{name}/{{}}.png", scenes(seed))
        put(f"{test}/{name}/{{}}.png", scenes(seed + 2, 2))
    data = whole("d").joined()
    assert roles(data) == {"image": "image", "label": "class"}
    assert list(data.splits) == splits
    assert data["label"][:].tolist() == [0] * 6 + [1] * 6 + [0, 0, 1, 1]


def test_split_folders_that_are_given_one_by_one():
    for place in ("train/cat", "train/dog", "test/dog", "test/fox"):
        put(place + "/{}.png", scenes(len(place), 1))
    data = whole("d/train", "d/test")
    assert list(data) == ["train", "train_label", "test", "test_label"]
    assert data["label"][:].tolist() == [0, 1, 1, 2]


def test_an_empty_class_folder_is_named():
    put("ant/{}.png", scenes(1))
    put("cow/{}.png", scenes(2))
    Path("d/bee").mkdir()
    assert "bee" in notes(whole("d"))
    assert whole("d", classes={"label": ("ant", "bee", "cow")})["label"][-1] == 2


def test_a_table_may_name_both_files():
    put("a/{}.png", PHOTOS)
    put("b/{}.png", MASKS[::-1])
    rows = "".join(f"a/{n}.png,b/{COUNT - 1 - n}.png\n" for n in range(COUNT))
    Path("t.csv").write_text("picture,truth\n" + rows)
    assert_same(whole("y=d/b", "x=d/a", "t.csv", id="picture")["y"][:], MASKS)


def test_masks_follow_the_pictures_that_a_table_names():
    put("a/s{}_0000.png", PHOTOS)
    put("b/s{}.png", MASKS)
    Path("t.csv").write_text("id,n\n" + "".join(f"s{n}_0000,{n}\n" for n in (3, 1, 5, 0, 2, 4)))
    data = whole("d", "t.csv", id="id")
    assert_same(data["b"][:], MASKS[data["n"][:]])


def test_stacked_arrays_in_class_folders_and_splits():
    samples = pictures(9, 20, 30).astype("f4")
    places = ["test/dog/0", *(f"train/{name}/{n}" for name in ("cat", "dog") for n in range(4))]
    for place, sample in zip(places, samples, strict=True):
        save(f"d/{place}.npy", sample)
    data = whole("d", stack=True)
    assert_same(data["train"][:], samples[1:])
    assert_same(data["test"][:], samples[:1])
    assert data["label"][:].tolist() == [0] * 4 + [1] * 5
    assert Remedy("folders", "classes") in guesses(opened("d/train")).values()


def test_stacked_arrays_of_another_kind_stay_columns():
    for number in range(COUNT):
        save(f"d/a/{number}.npy", PHOTOS[number])
        save(f"d/b/{number}.npy", MASKS[number])
    assert list(whole("d", stack=True)) == ["a", "b"]


@pytest.mark.parametrize("pattern", ["d/{}.npy", "d/{}/part.npy"])
def test_one_array_for_each_class(pattern):
    parts = dict(zip(["ant", "bee", "cow"], np.split(PHOTOS, [1, 4]), strict=True))
    for name, part in parts.items():
        save(pattern.format(name), part)
    assert Remedy("folders", "classes") in guesses(opened("d")).values()
    data = whole("x=d", folders="classes")
    assert_same(data["x"][:], PHOTOS)
    assert_same(data["label"][:], [0, 1, 1, 1, 2, 2])
    assert data.entry("label").class_names == tuple(parts)


def test_stacked_arrays_beside_pictures_are_paired_by_name():
    put("a/{}.png", PHOTOS[:5])
    for number in range(1, 6):
        save(f"d/b/{number}.npy", MASKS[number])
    refusal("cannot be found", "d", stack=True)
    data = whole("d", stack=True, skip_bad=True)
    assert_same(data["a"][:], PHOTOS[1:5])
    assert_same(data["b"][:], MASKS[1:5])
