"""Correcting the axis that counts the rows."""

import numpy as np
from PySide6.QtWidgets import QApplication

from core.array_files import write_hdf5, write_mat
from gui.clicks import choose, click, dialog, press_button
from support import assert_same, pictures

X = pictures(8, 8, 3, 40)


def test_one_click_undoes_the_guess_in_every_split(window, open_paths, settle):
    write_mat("in/train_32x32.mat", {"X": X, "y": np.arange(40)[:, None] % 4})
    write_mat("in/test_32x32.mat", {"X": X[..., :20], "y": np.arange(20)[:, None] % 4})
    workspace = open_paths("in")
    assert_same(workspace.whole.split("test")["X"][:], np.moveaxis(X[..., :20], 3, 0))
    press_button(window.arrays.read_as, "Count rows along axis 0")
    settle()
    assert {X.shape, X[..., :20].shape} < {workspace.whole[name].shape for name in workspace.whole}
    press_button(window.arrays.read_as, "Count rows along axis 3")
    settle()
    assert_same(workspace.whole.split("train")["X"][:], np.moveaxis(X, 3, 0))


def test_several_guesses_are_corrected_in_one_dialog(window, open_paths, settle):
    workspace = open_paths(write_hdf5("a.h5", {"x": X, "z": X[:, :, :1]}))
    press_button(window.arrays.read_as, "Row axis…")
    choose(dialog().axes["x"], "Axis 3: 40 rows of 8×8×3")
    choose(dialog().axes["z"], "Axis 3: 40 rows of 8×8×1")
    click(dialog().confirm)
    settle()
    assert_same(workspace.dataset["x"][:], np.moveaxis(X, 3, 0))
    assert workspace.options.row_axis == {"x": 3, "z": 3} and not window.tabs.notices.texts


def test_any_array_can_be_turned_and_an_outdated_choice_dropped(window, open_arrays, settle):
    workspace = open_arrays(x=X[0])
    click(window.arrays.cards[0].more)
    menu = QApplication.activePopupWidget()
    (item,) = (each for each in menu.actions() if each.text() == "Row axis…")
    click(menu, menu.actionGeometry(item).center())
    choose(dialog().axes["x"], "Axis 2: 40 rows of 8×3")
    click(dialog().confirm)
    settle()
    assert_same(workspace.dataset["x"][:], np.moveaxis(X[0], 2, 0))
    np.save("x.npy", X[0, 0])
    workspace.reload()
    settle()
    press_button(window, "Guess the row axis")
    settle()
    assert_same(workspace.dataset["x"][:], X[0, 0])
