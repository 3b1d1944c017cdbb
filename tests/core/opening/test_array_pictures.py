"""Resizing, and making grey, against Pillow."""

import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import npylens
from core.stepping import notes_of, sharded
from support import assert_same, cli, pictures, refusal, saved

MODES = ["stretch", "fit", "fill"]
SIZES = st.tuples(st.integers(6, 30), st.integers(6, 30))


def by_pillow(arrays, size, mode="stretch", mask=False):
    method = Image.Resampling.NEAREST if mask else Image.Resampling.BILINEAR
    resize = {"stretch": Image.Image.resize, "fit": ImageOps.pad, "fill": ImageOps.fit}[mode]
    return np.stack([np.asarray(resize(Image.fromarray(a), size[::-1], method)) for a in arrays])


def in_grey(arrays):
    return np.stack([np.asarray(Image.fromarray(array).convert("L")) for array in arrays])


@given(SIZES, SIZES, st.sampled_from(MODES), st.sampled_from([(), (3,), (4,), "float"]))
def test_arrays_get_the_values_of_pillow(old, new, mode, channels):
    x = pictures(2, *old) / np.float32(7) if channels == "float" else pictures(2, *old, *channels)
    mask = pictures(2, *old) % 3 * 100
    role = {"x": "image:hwc"[: 5 + x.ndim], "mask": "mask:hw"}
    sources = saved(x=x, mask=mask.astype("i8") << 40)
    data = npylens.open(*sources, role=role, resize=new, resize_mode=mode)
    assert_same(data["x"][:], by_pillow(x, new, mode))
    assert_same(data["mask"][:], by_pillow(mask, new, mode, mask=True).astype("i8") << 40)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["files", "arrays"])
def test_pictures_of_any_size_get_one_with_their_masks(mode, kind):
    photos = [pictures(*size, 3) for size in ((20, 31), (37, 18), (12, 16))]
    masks = [photo[..., 0] % 2 * 255 for photo in photos]
    for folder, arrays in ("images", photos), ("masks", masks):
        os.mkdir(folder)
        for number, array in enumerate(arrays):
            if kind == "files":
                Image.fromarray(array).save(f"{folder}/{number}.png")
            else:
                np.save(f"{folder}/{number}.npy", array)
    options = "--resize", "12,16", "--resize-mode", mode, "--grey", "--stack"
    cli("convert", "x=images", "mask=masks", "--role", "mask=mask", *options, "-o", "out")
    greys = [in_grey([photo])[0] for photo in photos]
    assert_same(np.load("out/x.npy"), by_pillow(greys, (12, 16), mode))
    assert_same(np.load("out/mask.npy"), by_pillow(masks, (12, 16), mode, mask=True))
    npylens.verify("out", values=True)


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(
    ("role", "stored"),
    [
        ("image:chw", lambda x: np.moveaxis(x, -1, 1)),
        ("image:hwc:bgr", lambda x: x[..., ::-1]),
        ("image:whc", lambda x: x.swapaxes(1, 2)),
        ("image:thwc", lambda x: x.reshape(2, 2, *x.shape[1:])),
        ("image:chw:3x10x14", lambda x: np.moveaxis(x, -1, 1).reshape(4, -1)),
    ],
)
def test_any_layout_is_kept(role, stored, grey):
    x = pictures(4, 10, 14, 3)
    data = npylens.open(*saved(x=stored(x)), role={"x": role}, resize=(5, 9), grey=grey)
    expected = stored(by_pillow(in_grey(x), (5, 9))[..., None] if grey else by_pillow(x, (5, 9)))
    column = pickle.loads(pickle.dumps(data["x"]))
    assert_same(column[:], expected.squeeze())
    assert column[:0].shape == (0, *column.shape[1:])
    assert ("c" in data.entry("x").role.layout) != grey


@pytest.mark.parametrize("dtype", ["u2", "i4", "u8", "f2", "f8"])
def test_deep_pictures_keep_their_dtype(dtype):
    x = pictures(3, 12, 12, 2)
    data = npylens.open(*saved(x=x.astype(dtype)), resize=(5, 7))
    planes = [by_pillow(x[..., c].astype("f4"), (5, 7)) for c in range(2)]
    assert data["x"].dtype == dtype
    np.testing.assert_allclose(data["x"][:], np.stack(planes, -1), atol=0.5)


def test_a_fourth_channel_that_is_no_alpha_can_be_said_so():
    x = pictures(3, 12, 12, 4)
    assert "image:hwt" in notes_of(npylens.open(*saved(x=x), resize=(6, 6)))
    data = npylens.open("x.npy", resize=(6, 6), role={"x": "image:hwt"})
    assert_same(data["x"][:], np.stack([by_pillow(x[..., c], (6, 6)) for c in range(4)], -1))


def test_splits_of_different_sizes_are_joined_once_resized():
    train, test = pictures(4, 16, 16), pictures(2, 20, 24)
    data = npylens.open(*saved(x_train=train, x_test=test, y_train=np.arange(4)), resize=(8, 8))
    assert_same(data["x"][:], by_pillow([*train, *test], (8, 8)))


def test_grey_leaves_a_colour_mask_alone():
    mask = pictures(3, 8, 8, 3) % 2
    data = npylens.open(*saved(x=pictures(3, 8, 8, 3), mask=mask), grey=True)
    assert (data["x"].shape, data["mask"].shape) == ((3, 8, 8), (3, 8, 8, 3))
    assert "would merge classes" in notes_of(data)


def test_what_cannot_be_resized_says_why():
    saved(table=np.arange(60.0).reshape(10, 6), bands=pictures(3, 16, 16, 6))
    assert "--role table=image:hw" in refusal("info", "table.npy", "--resize", "4,4")
    assert "--channel bands=0" in refusal("info", "bands.npy", "--grey")
    assert "cannot be resized to 0×4" in refusal("info", "bands.npy", "--resize", "0,4")
    assert "without --resize" in cli("info", "bands.npy", "--resize-mode", "fit")[0]
    with pytest.raises(npylens.NpylensError, match="no way to resize"):
        npylens.open("bands.npy", resize=(4, 4), resize_mode="pad")
    folder = sharded("x", [pictures(20, 30, 3), pictures(24, 20, 3)])
    assert "--resize" in refusal("convert", folder, "--stack", "-o", "out")


@pytest.mark.parametrize(
    ("size", "mode", "noted"),
    [((8, 8), "fit", True), ((4, 8), "fit", False), ((8, 8), "fill", False)],
)
def test_padding_that_gives_a_mask_a_new_value_is_noted(size, mode, noted):
    masks = pictures(3, 10, 20) % 2 + 1
    data = npylens.open({"m": masks}, role={"m": "mask"}, resize=size, resize_mode=mode)
    assert (0 in data["m"][:]) == noted == any("with 0" in note.text for note in data.notes)
