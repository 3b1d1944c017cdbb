"""The steps for filtering, grouping and shaping, by real clicks."""

import os

import numpy as np
import pytest
from PIL import Image, ImageOps
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import npylens
from gui.clicks import choose, click, dialog, press_button
from gui.converting import add_step, type_into, use_tool
from npylens.opening.source import Source
from support import assert_same, pictures, saved

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

ROWS = np.arange(40)
IMAGES = pictures(40, 8, 12, 3)


def lines_of(convert):
    table = convert.comparison.table
    cells = ([table.item(row, at).text() for at in range(5)] for row in range(table.rowCount()))
    return {name: rest for name, *rest in cells}


def accept(qtbot, form):
    qtbot.waitUntil(form.confirm.isEnabled)
    click(form.confirm)


def resize_to(form, height, width, mode):
    QTest.keyClick(form.sizing.resized, Qt.Key.Key_Space)
    for side, length in zip(form.sizing.sides, (height, width), strict=True):
        type_into(side, str(length))
    choose(form.sizing.mode, mode)


def test_patients_are_filtered_folded_and_renamed(window, open_arrays, planned, settle):
    open_arrays(x=IMAGES, label=ROWS % 4, patient=ROWS // 4, age=ROWS + 10.5, weight=ROWS / 3)
    use_tool(window, "Convert…")
    convert = planned()
    add_step(convert, "Rename", names="x=image")
    add_step(convert, "Keep rows where", condition="age > > 18")
    assert "more than one comparison" in planned().problem.text()
    type_into(convert.steps.controls["condition"], "age >= 18")
    add_step(convert, "Relabel classes", classes="0:even, 2:even, 1:odd, 3:odd")
    choose(convert.steps.controls["column"], "label")
    add_step(convert, "Group by array")
    add_step(convert, "Fold", fold="2", folds="4")
    choose(convert.steps.controls["stratify"], "label")
    add_step(convert, "Combine")
    add_step(convert, "Crop", height="4")
    type_into(convert.options.output.path, "out")
    lines = lines_of(planned())
    assert dict(convert.facts.lines)["Rows"] == "train 24 · val 8"
    assert lines["x → image"][::2] == ["40×8×12×3 uint8", "32×4×8×3 uint8"]
    assert lines["features"][::2] == ["age, weight", "32×2 float64"]
    assert convert.comparison.after.drawn.scene.main == "image"
    click(convert.confirm)
    settle()

    train, val = (npylens.open("out").split(name) for name in ("train", "val"))
    rows = (val["features"][:][:, 0] - 10.5).astype(int)
    assert not set(train["patient"][:]) & set(val["patient"][:])
    assert_same(val["image"][:], IMAGES[rows, 2:6, 2:10])
    assert_same(val["label"][:], rows % 2)


def test_a_sample_is_previewed_while_a_drop_is_remembered(window, open_arrays, planned):
    open_arrays(x=IMAGES[ROWS // 2], y=ROWS // 2 % 4)
    use_tool(window, "Convert…")
    convert = planned()
    convert.steps._drafting.keep(
        convert.steps._drafting.draft.with_fix(npylens.Drop(("duplicate",)))
    )
    add_step(convert, "Sample", size="50%")
    assert dict(planned().facts.lines)["Rows"] == "10"


def test_appended_files_are_cut_into_windows_of_their_own(
    window, open_arrays, planned, settle, qtbot, pick_file
):
    series = np.arange(60.0).reshape(20, 3)
    open_arrays(run=series[:12])
    saved(later=series[12:])
    press_button(use_tool(window, "Convert…"), "Append rows…")
    form = dialog()
    pick_file("later.npy")
    press_button(form, "Choose…")
    accept(qtbot, form)
    settle()
    convert = planned()
    add_step(convert, "Window", size="5")
    assert "add “Group by file”" in planned().notes.text()
    add_step(convert, "Group by file")
    type_into(convert.options.output.path, "out.npy")
    assert "Group by file" not in planned().notes.text()
    click(convert.confirm)
    settle()
    assert_same(np.load("out.npy")[:, 0], series[[*range(8), *range(12, 16)]])


@pytest.mark.parametrize("files", [False, True])
def test_a_corrected_role_decides_how_pictures_are_resized(window, planned, settle, qtbot, files):
    masks = pictures(3, 8, 12) % 2 * 200
    os.mkdir("m")
    for number, mask in enumerate(masks):
        Image.fromarray(mask).save(f"m/{number}.png") if files else np.save(
            f"m/{number}.npy", mask[None]
        )
    window.workspace.open([Source("m")])
    settle()
    press_button(use_tool(window, "Convert…"), "Resize…")
    resize_to(dialog(), 6, 6, "Crop to fill")
    accept(qtbot, dialog())
    settle()
    assert len(np.unique(window.workspace.whole["m"][:])) > 2
    window.workspace.set_role("m", "mask:hw")
    settle()
    convert = planned()
    type_into(convert.options.output.path, "out.npy")
    click(planned().confirm)
    settle()
    fitted = [ImageOps.fit(Image.fromarray(m), (6, 6), Image.Resampling.NEAREST) for m in masks]
    assert_same(np.load("out.npy"), np.stack(fitted))
    npylens.verify("out.npy", values=True)
