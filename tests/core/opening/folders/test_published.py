"""Small copies of the layouts in which well-known datasets arrive."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core.inputs import notes, opened, refusal, save, save_picture
from core.opening.folders.test_layouts import MASKS, PHOTOS, guesses, put, roles, scenes, whole
from npylens.base.errors import ChangedOnDisk
from npylens.base.remedies import Remedy
from npylens.storage import files
from support import assert_same, cli

DEPTHS = scenes(2)[..., 0]


def write(path, text):
    Path("d", path).parent.mkdir(parents=True, exist_ok=True)
    Path("d", path).write_text(text)


def test_voc_has_two_palette_masks_for_some_pictures():
    put("JPEGImages/2007_{:06}.jpg", PHOTOS)
    for folder in ("SegmentationClass", "SegmentationObject"):
        Path("d", folder).mkdir()
        for number in (1, 4):
            mask = Image.fromarray(MASKS[number])
            mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
            mask.save(f"d/{folder}/2007_{number:06}.png")
    refusal("--skip-bad", "d")
    data = whole("d", skip_bad=True)
    assert list(roles(data).values()) == ["image", "mask", "mask"]
    assert_same(data["SegmentationObject"][:], MASKS[[1, 4]])
    assert len(whole("d::JPEGImages")) == len(PHOTOS)


def test_camvid_fuses_the_split_into_the_name_of_its_masks():
    for seed, split in enumerate(["train", "val", "test"]):
        put(split + "/{}.png", scenes(seed + 3))
        put(split + "annot/{}.png", np.roll(MASKS, seed, 0))
    data = whole("d").joined()
    assert roles(data) == {"image": "image", "annot": "mask"}
    assert_same(data.split("test")["image"][:], scenes(5))
    assert_same(data.split("test")["annot"][:], np.roll(MASKS, 2, 0))
    assert guesses(whole("d"))["annot as masks"] == Remedy("role", "image", "annot")
    assert roles(whole("d", role={"annot": "image"}).joined())["annot"] == "image"


def test_a_class_may_begin_with_a_split_word():
    for seed, name in enumerate(["trainer", "valley", "testudo"]):
        put(name + "/{}.png", scenes(seed))
    assert len(whole("d").entry("label").class_names) == 3


def test_div2k_has_several_small_copies():
    for split, first in ("train", 0), ("valid", 800):
        put(f"DIV2K_{split}_HR/{{:04}}.png", scenes(first), first)
        for factor in (2, 4):
            small = [np.asarray(Image.fromarray(each).reduce(factor)) for each in scenes(first)]
            put(f"DIV2K_{split}_LR/X{factor}/{{:04}}x{factor}.png", small, first)
    val = whole("d").split("val")
    assert [val[name].shape[1] for name in val] == [32, 16, 8]
    assert_same(val["DIV2K_HR"][:], scenes(800))


def test_nyu_marks_the_depth_of_each_split_in_its_own_way():
    put("nyu_train/{}.jpg", scenes(5, 12))
    put("nyu_train/{}.png", scenes(6, 12)[..., 0])
    put("nyu_test/{:05}_colors.png", PHOTOS[:4])
    put("nyu_test/{:05}_depth.png", DEPTHS[:4].astype("u2") * 40)
    data = opened("d")
    assert_same(data["nyu_train_png"][:], scenes(6, 12)[..., 0])
    assert_same(data["nyu_test_colors"][:], PHOTOS[:4])
    assert_same(data["nyu_test_depth"][:], DEPTHS[:4].astype("u2") * 40)


@pytest.mark.parametrize("name", ["{:03}", "img_{}"])
def test_mvtec_repeats_a_few_numbers_in_every_folder(name):
    put(f"train/good/{name}.png", scenes(5))
    put(f"test/good/{name}.png", scenes(6, 3))
    for fault, rows in ("crack", slice(3)), ("dent", slice(3, 6)):
        put(f"test/{fault}/{name}.png", PHOTOS[rows])
        put(f"ground_truth/{fault}/{name}_mask.png", MASKS[rows])
    refusal("3 pictures .*good", "d")
    test = whole("d", skip_bad=True).split("test")
    assert_same(test["image"][:], PHOTOS)
    assert_same(test["ground_truth"][:], MASKS)
    assert len(whole("d::test")) == 9


def test_oxford_pets_keeps_its_masks_two_folders_down():
    put("images/Bengal_{}.jpg", PHOTOS)
    put("annotations/trimaps/Bengal_{}.png", MASKS + 1)
    write("annotations/xmls/Bengal_0.xml", "<annotation/>")
    data = whole("d")
    assert roles(data) == {"annotations": "mask", "images": "image"}
    assert_same(data["annotations"][:], MASKS + 1)


@pytest.mark.parametrize(
    ("table", "heading"), [("val/val_annotations.txt", ""), ("val.csv", "file\tlabel\n")]
)
def test_tiny_imagenet_labels_one_split_by_a_table(table, heading):
    for seed, name in enumerate(["n01", "n02", "n03"]):
        put(f"train/{name}/images/{name}_{{}}.png", scenes(seed, 2))
    put("val/images/val_{}.png", PHOTOS[:4])
    rows = [(2, "n03"), (0, "n02"), (1, "n03"), (3, "n00")]
    write(table, heading + "".join(f"val_{number}.png\t{name}\n" for number, name in rows))
    data = whole("d").joined()
    names = data.entry("label").class_names
    assert [names[n] for n in data["label"][:]] == [
        *np.repeat(["n01", "n02", "n03"], 2),
        *(name for _, name in rows),
    ]
    assert_same(data.split("val")["image"][:], PHOTOS[[2, 0, 1, 3]])


def test_gtsrb_has_a_table_in_each_class_folder():
    for label in range(2):
        put(f"{label}/{{:05}}.ppm", PHOTOS[3 * label :][:3])
        rows = "".join(f"{n:05}.ppm;{3 * label + n}\n" for n in (2, 0, 1))
        write(f"{label}/GT-{label}.csv", "Filename;Width\n" + rows)
    data = whole("d")
    assert_same(data["d"][:], PHOTOS[data["Width"][:]])
    assert data["label"][:].tolist() == [0, 0, 0, 1, 1, 1]


def test_yolo_needs_no_file_for_a_picture_without_boxes():
    put("images/{}.jpg", PHOTOS)
    for number in (0, 2, 3, 5):
        write(f"labels/{number}.txt", f"{number} 0.5 0.5 0.1 0.1\n" * (1 + number))
    data = whole("d")
    assert [boxes.shape for boxes in data["labels"][:]] == [(n, 5) for n in (1, 0, 3, 4, 0, 6)]
    assert "1.jpg, 4.jpg" in notes(data)
    assert len(whole("d", skip_bad=True)) == 4
    cli("convert", "d", "--pad", "labels=6,5", "-o", "out")
    assert np.load("out/labels.npy")[:, 0, 0].tolist() == [0, 0, 2, 3, 0, 5]
    Path("d/labels/5.txt").rename("d/labels/55.txt")
    assert "55.txt" in notes(opened("d"))


def test_splits_whose_names_share_nothing():
    for split, count, seed in ("our485", 6, 3), ("eval15", 2, 4):
        put(split + "/high/{}.png", scenes(seed, count))
        put(split + "/low/{}.png", scenes(seed, count) // 4)
    data = whole("d").joined()
    assert list(data) == ["high", "low"]
    assert_same(data.split("eval")["low"][:], scenes(4, 2) // 4)


@pytest.mark.parametrize(
    ("picture", "mask", "test"),
    [("bilder/{}.png", "ziel/{}.png", "{}.png"), ("{}_bilder.png", "{}_ziel.png", "{}_bilder.png")],
)
def test_test_pictures_without_masks_join_the_training_pictures(picture, mask, test):
    put("train/" + picture, PHOTOS)
    put("train/" + mask, MASKS)
    put("test/" + test, scenes(7, 3), first=10)
    data = whole("d").joined()
    assert list(data) == ["bilder", "ziel"]
    assert_same(data.split("test")["bilder"][:], scenes(7, 3))


def test_drawings_of_other_proportions_are_a_class_and_no_masks():
    for number in range(6):
        save_picture(f"d/photo/{number}.png", PHOTOS[number, : 32 - 3 * number])
        save_picture(f"d/drawing/{number}.png", MASKS[number, : 17 + 3 * number])
    assert whole("d").entry("label").class_names == ("drawing", "photo")


def test_grey_scans_saved_as_colour_are_of_the_same_kind():
    put("gesund/{}.png", DEPTHS)
    put("krank/{}.png", scenes(3)[..., [0, 0, 0]])
    assert whole("d").entry("label").class_names == ("gesund", "krank")


def test_sets_that_differ_only_in_form_get_a_note():
    put("a/{}.png", PHOTOS)
    put("b/{}.png", DEPTHS)
    assert "--folders classes" in notes(whole("d"))
    assert not notes(whole("d", folders="sets"))


def test_a_clean_grey_target_is_no_mask():
    put("input/{}.png", DEPTHS // 2 + scenes(9)[..., 0] // 16)
    put("target/{}.png", DEPTHS)
    assert roles(whole("d")) == {"input": "image", "target": "image"}


def test_a_list_may_begin_with_bare_numbers():
    put("{}.png", PHOTOS, first=1)
    Path("a.txt").write_text("".join(f"{n},{'ab'[n % 2]}\n" for n in (6, 1, 2, 5, 4, 3)))
    data = whole("x=d", "a.txt")
    assert_same(data["x"][:], PHOTOS[[5, 0, 1, 4, 3, 2]])
    assert "".join(data["a_1"][:].tolist()) == "ababab"
    Path("a.txt").write_text("".join(f"{1 + n // 2},{'ab'[n % 2]}\n" for n in range(6)))
    refusal("order of a folder", "x=d", "a.txt")


def test_array_files_in_folders_offer_to_be_rows():
    for number, sample in enumerate(DEPTHS):
        save(f"d/{['ja', 'nein'][number % 2]}/{number}.npy", sample)
    assert Remedy("stack") in guesses(opened("d")).values()
    assert whole("d", stack=True).entry("label").class_names == ("ja", "nein")


@pytest.mark.parametrize(("towns", "has_classes"), [("nnssww", False), ("nnssns", True)])
def test_towns_that_each_lie_in_one_split_are_no_classes(towns, has_classes):
    for number, (split, town) in enumerate(zip(["train"] * 4 + ["val"] * 2, towns, strict=True)):
        save_picture(f"d/bild/{split}/{town}/{number}.png", PHOTOS[number])
        save_picture(f"d/ziel/{split}/{town}/{number}.png", MASKS[number])
    assert ("label" in whole("d").joined()) == has_classes


def test_a_folder_for_each_sample_with_any_number_of_masks_is_no_class():
    for number in range(4):
        save_picture(f"d/id{number}/images/id{number}.png", PHOTOS[number])
        put(f"id{number}/masks/{'abcd'[number]}x{{}}.png", MASKS[: 1 + number], 10 * number)
    assert "label" not in opened("d")


@pytest.mark.parametrize("advises", [True, False])
def test_a_wrong_file_among_hundreds_of_pictures_is_named(advises, monkeypatch):
    monkeypatch.setattr(files, "_CAN_ADVISE", advises and hasattr(os, "posix_fadvise"))
    monkeypatch.setattr(time, "thread_time", lambda: 0)  # As if every read waited for the disk.
    values = np.arange(300) % 256
    put("{}.png", values.astype("u1").reshape(-1, 1, 1))
    write("7.png", "<html>")
    refusal(r"7\.png.*web page", "d")
    assert whole("d", skip_bad=True)["d"][:].ravel().tolist() == np.delete(values, 7).tolist()


@pytest.mark.parametrize("change", [os.remove, lambda path: os.truncate(path, 20)])
def test_a_picture_that_changes_after_opening_is_not_read(change):
    put("{}.jpg", PHOTOS)
    column = whole("d")["d"]
    change("d/1.jpg")
    with pytest.raises(ChangedOnDisk):
        column[:]


def test_carvana_has_gif_masks_beside_its_split():
    put("train/p{}.jpg", PHOTOS)
    put("train_masks/p{}_mask.gif", MASKS // 2 * 255)
    assert_same(whole("x=d/train", "y=d/train_masks")["y"][:] > 0, MASKS == 2)


def test_class_folders_below_a_name_that_speaks_of_masks():
    put("seg_train/forest/{}.jpg", scenes(1))
    put("seg_train/sea/{}.jpg", scenes(2), first=6)
    assert list(roles(whole("d/seg_train")).values()) == ["image", "class"]


@pytest.mark.parametrize("stems", [range(6), [*(f"p{n}" for n in range(20)), "p3 (1)"]])
def test_a_list_of_files_and_classes_with_spaces_between(stems):
    for number, stem in enumerate(stems):
        save_picture(f"d/{stem}.png", np.full((4, 4), number, np.uint8))
    ids = [stem if isinstance(stem, int) else f"{stem}.png" for stem in stems]
    Path("a.txt").write_text("".join(f"{name} {n % 3}\n" for n, name in enumerate(ids)))
    data = whole("x=d", "a.txt")
    assert data["a_1"][:].tolist() == (data["x"][:][:, 0, 0] % 3).tolist()


def test_cityscapes_label_files_are_told_apart_even_where_each_is_of_one_value():
    for number, place in enumerate(["train/n", "train/s", "val/w"] * 2):
        stem, flat = f"{place}/{place[-1]}_{number:06}", np.full((8, 8), number, np.uint8)
        save_picture(f"d/left/{stem}_left.png", np.dstack([flat] * 3))
        save_picture(f"d/fine/{stem}_fine_labelIds.png", flat)
        save_picture(f"d/fine/{stem}_fine_color.png", np.full((8, 8, 4), 200, np.uint8))
        save_picture(f"d/fine/{stem}_fine_instanceIds.png", flat.astype("u2") + 26000)
    data = whole("d").joined()
    assert list(data) == ["fine_color", "fine_instanceIds", "fine_labelIds", "left"]
    assert_same(data["fine_labelIds"][:], data["left"][:][..., 0])
