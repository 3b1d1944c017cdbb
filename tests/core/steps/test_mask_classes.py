"""`--encode` turns the colours of a mask into class numbers."""

import json
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import save_picture
from support import assert_same, cli, pictures, refusal, saved

MASKS = pictures(4, 12, 10) % 3
COLOURS = np.array([[0, 0, 0], [0, 128, 7], [128, 0, 0]], np.uint8)
NAMES = ["#000000", "#008007", "#800000"]


def put(folder, masks, suffix="png"):
    for number, mask in enumerate(masks):
        save_picture(f"{folder}/{number}.{suffix}", mask)


def test_colours_become_numbers_and_are_recorded_for_the_next_set():
    put("a", COLOURS[MASKS])
    cli("convert", "y=a", "--encode", "y", "-o", "out")
    assert_same(np.load("out/y.npy"), MASKS)
    assert json.loads(Path("out/npylens.json").read_text())["columns"]["y"]["class_names"] == NAMES
    cli("verify", "out", "--values")
    put("b", COLOURS[MASKS // 2 * 2])
    cli("convert", "y=b", "--fitted", "out", "-o", "second")
    assert_same(np.load("second/y.npy"), MASKS // 2 * 2)
    put("b", COLOURS[MASKS[:1] * 0] + 1)
    assert "#010101" in refusal("convert", "y=b", "--fitted", "out", "-o", "third")


@pytest.mark.parametrize(
    ("role", "stored", "names"),
    [
        ("mask:chw", COLOURS[MASKS].transpose(0, 3, 1, 2), NAMES),
        ("mask:hwc:bgr", COLOURS[MASKS][..., ::-1], NAMES),
        ("mask", MASKS * 100, ["0", "100", "200"]),
        ("mask", MASKS[..., None] * 0.5, ["0", "0.5", "1"]),
    ],
)
def test_arrays_of_masks(role, stored, names):
    data = npylens.open(*saved(y=stored), role={"y": role})
    encoded = npylens.apply(data, [npylens.Encode("y")])
    assert_same(encoded["y"][:], MASKS)
    assert list(encoded.entry("y").class_names) == names
    hot = npylens.apply(data, [npylens.Encode("y"), npylens.OneHot("y")])
    assert_same(hot["y"][:], np.eye(3, dtype="f4")[MASKS])


def test_masks_of_mixed_sizes_in_a_given_order():
    masks = [MASKS[0], MASKS[1, :7]]
    put("a", [COLOURS[mask] for mask in masks])
    data = npylens.apply(npylens.open("y=a"), [npylens.Encode("y", NAMES[::-1])])
    for got, mask in zip(data["y"][:], masks, strict=True):
        assert_same(got, 2 - mask)


def test_what_would_give_false_classes_is_refused():
    put("a", COLOURS[MASKS.repeat(5, 1).repeat(5, 2)], "jpg")
    assert "JPEG" in refusal("convert", "y=a", "--encode", "y", "-o", "out")
    put("b", COLOURS[MASKS])
    assert "--encode y" in refusal("convert", "y=b", "--one-hot", "y", "-o", "out")
    assert "no mask" in refusal("convert", *saved(x=pictures(9, 32, 32, 3)), "--encode=x", "-oo")
