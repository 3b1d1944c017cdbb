"""Masks never change their classes unasked."""

import numpy as np
import pytest
from PIL import Image

from core.inputs import notes, only, opened, refusal, save_picture
from support import assert_same, pictures

MASKS = pictures(5, 12, 12) % 3
COLOURS = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0]], np.uint8)


def save_with_palette(path, numbers, colours):
    save_picture(path, numbers)
    image = Image.fromarray(numbers)
    image.putpalette(colours.tobytes())
    image.save(path)


def test_a_colour_mask_among_palette_masks_gets_their_numbers():
    for number, mask in enumerate(MASKS):
        save_with_palette(f"masks/{number}.png", mask, COLOURS)
    save_picture("masks/3.png", COLOURS[MASKS[3]])
    assert_same(only("masks"), MASKS)
    assert "3.png" in notes(opened("masks"))
    save_picture("masks/3.png", COLOURS[MASKS[3]] + 1)
    refusal(r"3\.png.*not in the palette", "masks")
    assert_same(only("masks", skip_bad=True), MASKS[[0, 1, 2, 4]])


def test_palettes_that_number_their_colours_differently_give_the_colours():
    save_with_palette("masks/0.png", MASKS[0], COLOURS)
    save_with_palette("masks/1.png", 2 - MASKS[1], COLOURS[::-1])
    assert_same(only("masks"), COLOURS[MASKS[:2]])


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_black_and_white_masks_agree_even_where_one_is_all_white(suffix):
    masks = (MASKS > 0).astype("u1") * 255
    masks[2] = 255
    for number, mask in enumerate(masks):
        save_picture(f"masks/{number}.{suffix}", mask)
    assert_same(only("masks"), masks)


def test_grey_is_applied_to_masks_only_if_their_classes_stay_apart():
    for number, mask in enumerate(MASKS):
        save_picture(f"masks/{number}.png", COLOURS[mask])
    greys = np.asarray(Image.fromarray(COLOURS[None]).convert("L"))[0]
    assert_same(only("masks", grey=True), greys[MASKS])
    # In another file than the colour that it would be merged with.
    save_picture("masks/5.png", np.full((12, 12, 3), greys[1]))
    assert_same(only("masks", grey=True)[:5], COLOURS[MASKS])
    assert "--encode masks" in notes(opened("masks", grey=True))


def test_resizing_keeps_large_class_numbers_exact():
    mask = MASKS[0].astype("i4") + 2**30
    save_picture("masks/0.tif", mask)
    expected = Image.fromarray(mask).resize((5, 7), Image.Resampling.NEAREST)
    assert_same(only("mask=masks", resize=(7, 5))[0], np.asarray(expected))
