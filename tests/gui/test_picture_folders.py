"""The window says how picture folders were read, and a click reads them otherwise."""

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint

from core.opening.folders.test_layouts import MASKS, PHOTOS, put, scenes
from gui.clicks import choose, click, dialog, press, press_button
from npylens_gui.views.notices import Notices
from support import assert_same


def put_turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in "ab":
        put(name + "/{}.png", PHOTOS[:1])
        Image.fromarray(np.rot90(PHOTOS[0, :20])).save(f"d/{name}/0.png", exif=exif)


def test_one_click_turns_classes_into_sets_and_back(window, open_paths, settle):
    for seed, split in enumerate(["train", "val"]):
        put(split + "/cat/{}.png", scenes(seed))
        put(split + "/dog/{}.png", scenes(seed + 2))
    workspace, line = open_paths("d"), window.arrays.read_as
    assert line.text.text() == "Read as: 2 classes from folders; splits train, val"
    press_button(line, "Read the folders as sets")
    settle()
    assert line.text.text() == "Read as: cat, dog as sets; splits train, val"
    assert_same(workspace.dataset["train_dog"][:], scenes(2))
    press_button(line, "Read the folders as classes")
    settle()
    assert workspace.whole["label"][:].tolist() == ([0] * 6 + [1] * 6) * 2


def test_a_guessed_mask_can_be_read_as_images_and_as_masks_again(window, open_paths, settle):
    put("bild/{}.png", PHOTOS)
    put("ziel/{}.png", MASKS)
    palette = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0]], np.uint8)
    for number, values in enumerate(MASKS):
        mask = Image.fromarray(values)
        mask.putpalette(palette.tobytes())
        mask.save(f"d/ziel/{number}.png")
    workspace = open_paths("d")
    press_button(window.arrays.read_as, "Read ziel as images")
    settle()
    assert_same(workspace.dataset["ziel"][:], palette[MASKS])
    workspace.set_role("ziel", "mask:hwc")
    settle()
    assert_same(workspace.dataset["ziel"][:], MASKS)
    workspace.set_role("ziel", "image:hw")
    settle()
    assert_same(workspace.dataset["ziel"][:], palette[MASKS])


def test_the_note_on_exif_turns_the_pictures(window, open_paths, settle):
    put_turned()
    workspace = open_paths("d/a")
    press_button(window.findChild(Notices), "Turn them upright")
    settle()
    assert_same(workspace.dataset[workspace.scene.main][0], PHOTOS[0, :20])
    assert not window.findChild(Notices).texts


def test_the_images_dialog_offers_upright_and_sets(window, settle, qtbot):
    put_turned()
    press("Ctrl+I")
    form = dialog()
    form.folder.setText("d")
    click(form.upright, QPoint(8, 8))
    choose(form.folders, "Sets, paired by file name")
    qtbot.waitUntil(form.confirm.isEnabled)
    click(form.confirm)
    settle()
    assert_same(window.workspace.dataset["b"][0], PHOTOS[0, :20])
