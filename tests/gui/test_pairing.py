"""Rows stay with their own labels and marks, whatever else is opened or shown."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QPushButton

import npylens
from gui.clicks import click, press
from gui.converting import clipboard
from npylens.opening.source import Source
from support import assert_same, pictures, saved

IMAGES, LABELS = pictures(40, 8, 8), np.arange(40) % 4


def show(window, settle, split):
    click(window.arrays.splits.buttons[split])
    settle()
    return window.workspace


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_splits_of_one_length_are_not_paired(window, open_paths, settle, to):
    steps = [npylens.Split({"train": 0.5, "b": 0.25, "c": 0.25})]
    npylens.convert(saved(x_train=IMAGES, y=LABELS), "out", steps=steps, to=to)
    open_paths("out")
    assert list(show(window, settle, "c").dataset) == ["c_x_train", "c_y"]
    window.workspace.marks.leave_out([1])
    assert not show(window, settle, "b").marks.left_out
    assert show(window, settle, "c").marks.left_out.rows.tolist() == [1]


def test_the_code_for_a_test_set_takes_its_own_labels(window, open_paths, settle):
    np.savez("a.npz", x_val=IMAGES, y_valid=LABELS, x_test=IMAGES[::-1], y_test=LABELS[::-1])
    assert list(open_paths("a.npz").dataset) == ["x_val", "y_valid"]
    show(window, settle, "test")
    press("Ctrl+4")
    [copy] = (b for b in window.findChildren(QPushButton) if b.text() == "Copy code")
    click(copy)
    exec(clipboard(), made := {})
    assert_same(made["y"], LABELS[::-1])


def test_marks_outlive_a_reload_and_new_labels_but_not_a_new_file(open_arrays, settle):
    workspace = open_arrays(x=IMAGES)
    workspace.marks.leave_out([3, 5])
    press("F5")
    settle()
    workspace.add_sources([Source(*saved(labels=LABELS))])
    settle()
    assert (len(workspace.dataset.entries), workspace.marks.left_out.rows.tolist()) == (2, [3, 5])
    saved(x=IMAGES[::-1].astype(np.uint16))
    press("F5")
    settle()
    assert not workspace.marks.left_out and len(workspace.keeper.desk.held.document.edits) == 2


def test_marks_go_when_a_table_puts_the_pictures_in_another_order(open_paths, settle, tmp_path):
    (tmp_path / "tiles").mkdir()
    for name, image in zip("abc", IMAGES, strict=False):
        Image.fromarray(image).save(f"tiles/{name}.png")
    (tmp_path / "t.csv").write_text("id,label\nc,1\nb,0\na,1\n")
    workspace = open_paths("tiles")
    workspace.marks.leave_out([0])
    workspace.add_sources([Source("t.csv")])
    settle()
    assert_same(workspace.dataset["tiles"][0], IMAGES[2])
    assert not workspace.marks.left_out and workspace.keeper.desk.left_behind == 1


def test_coming_back_to_the_window_notices_a_saved_over_file(
    window, new_window, open_arrays, qtbot
):
    workspace = open_arrays(x=IMAGES)
    new_window()
    saved(x=IMAGES[:9])
    window.activateWindow()
    qtbot.waitUntil(lambda: workspace.stale is not None)
