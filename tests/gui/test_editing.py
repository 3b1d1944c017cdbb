"""Selecting, relabelling and leaving out, by mouse and keyboard, through to the output."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

import npylens
from gui.clicks import choose, click, dialog, press, press_button, tile_colour
from gui.converting import use_tool
from npylens.formats.open_options import OpenOptions
from npylens_gui.editing.boxes import ChangesBox, SelectionBox
from support import assert_same, cli, pictures, saved

pytest_plugins = ["gui.job_fixtures"]

X, Y = pictures(300, 8, 8), (np.arange(300) % 3).astype("u1")
NAMES = "cat", "dog", "emu"
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def workspace(window, commands, open_paths, counted):
    workspace = open_paths(*saved(x=X, y=Y), options=OpenOptions(classes={"y": NAMES}))
    counted()
    return workspace


@pytest.fixture
def counted(window, qtbot, settle):
    """Waits until the edits are shown and the classes are counted."""

    def wait():
        settle()
        qtbot.waitUntil(lambda: not window.workspace.settling.isActive())
        settle()

    return wait


@pytest.fixture
def exported(window, planned, settle):
    """Merges into a folder. Gives what the dialog said."""

    def export():
        merge = use_tool(window, "Merge")
        merge.output.path.selectAll()
        QTest.keyClicks(merge.output.path, "out")
        said = planned().notes.text()
        click(merge.confirm)
        settle()
        window.activateWindow()
        return said

    return export


def click_tile(window, place, keys=Qt.KeyboardModifier.NoModifier):
    gallery = window.tabs.gallery
    QTest.mouseClick(gallery, LEFT, keys, gallery.tile_rect(place).center())


def back_in(window, qtbot):
    qtbot.waitUntil(lambda: not dialog())
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def in_dialog(keys, qtbot):
    press(keys)
    qtbot.waitUntil(lambda: dialog() is not None and dialog().isActiveWindow())
    return dialog()


def selected(window):
    return window.workspace.selection.rows.tolist()


def test_clicks_and_keys_select_across_pages(window, workspace, settle):
    assert window.findChild(SelectionBox).isHidden() and window.findChild(ChangesBox).isHidden()
    before = tile_colour(window, 5)
    click_tile(window, 1)
    click_tile(window, 5, CTRL)
    assert selected(window) == [1, 5] and tile_colour(window, 5) != before
    click_tile(window, 1, CTRL)
    assert selected(window) == [5]
    click_tile(window, 3)
    press("PgDown")
    settle()
    size = workspace.cursor.page_size
    click_tile(window, 1, SHIFT)
    assert selected(window) == list(range(3, size + 2))
    assert window.findChild(SelectionBox).count.text() == f"{size - 1} SELECTED"
    press("Esc")
    press("Shift+Right")
    press("Right")
    press("Space")
    assert selected(window) == [size + 1, size + 2, size + 3]


def test_a_drag_selects_the_tiles_that_it_touches(window, workspace):
    gallery, across = window.tabs.gallery, window.tabs.gallery.tiling.across
    end = gallery.tile_rect(across + 2).center()
    QTest.mousePress(gallery, LEFT, pos=gallery.tile_rect(1).center())
    QTest.mouseMove(gallery, end + QPoint(200, 0))
    QTest.mouseMove(gallery, end)
    QTest.mouseRelease(gallery, LEFT, pos=end)
    assert selected(window) == [1, 2, across + 1, across + 2]


def test_all_that_a_filter_shows_is_relabelled_and_counted(window, workspace, counted):
    choose(window.tabs.find_bar.filter, "y = emu")
    counted()
    window.tabs.setFocus()
    press("Ctrl+A")
    assert selected(window) == list(range(2, 300, 3))
    press("1")
    press("X")
    counted()
    assert workspace.census.counts["y"] == {0: 199, 1: 100}
    assert workspace.cursor.count == 0
    assert window.findChild(ChangesBox).counts.text() == "1 left out, 100 relabelled"


def test_quick_keys_all_reach_the_output(window, workspace, exported, settle):
    for keys in "2", "Right", "3", "Right", "X", "Right", "Right", "2":
        press(keys)
    settle()
    assert window.tabs.gallery.page.captions[:2] == ["dog", "emu"]
    # Row 4 was a dog already.
    assert "1 left out, 2 relabelled" in exported()
    assert_same(np.load("out/y.npy"), np.array([1, 2, *Y[3:]], "u1"))
    assert_same(np.load("out/x.npy"), np.delete(X, 2, 0))
    assert_same(np.load("y.npy"), Y)
    cli("verify", "out", "--values")


def test_a_digit_is_its_own_class_where_classes_are_numbers(open_arrays, commands, counted):
    workspace = open_arrays(x=X, y=Y + 1)
    counted()
    for keys in "3", "Right", "1", "Right", "7":
        press(keys)
    counted()
    assert workspace.dataset["y"][:3].tolist() == [3, 1, 3]


def test_a_search_finds_one_class_in_a_thousand(window, commands, open_paths, counted, qtbot):
    names = [f"<b>kind {number}" for number in range(1000)]
    workspace = open_paths(*saved(x=X, y=Y), options=OpenOptions(classes={"y": names}))
    counted()
    search = in_dialog("L", qtbot)
    QTest.keyClicks(search.search, "KIND 98")
    press("Down")
    press("Return")
    back_in(window, qtbot)
    counted()
    assert workspace.dataset["y"][:2].tolist() == [980, 1]


def test_classes_are_renamed_and_merged_and_still_take_rows(
    window, workspace, counted, exported, qtbot
):
    for old, new, verb in ("cat", "dog", "Merge"), ("emu", "=bird", "Rename"):
        rename = in_dialog("F2", qtbot)
        QTest.keyClicks(rename.search, old)
        QTest.keyClicks(rename.new, new)
        press_button(rename, verb)
        back_in(window, qtbot)
        counted()
    press("2")
    counted()
    assert window.tabs.gallery.page.captions[:3] == ["=bird", "dog", "=bird"]
    assert "1 relabelled, 2 classes renamed" in exported()
    assert np.load("out/y.npy").tolist() == [1, *(Y[1:] == 2)]
    assert '"=bird"' in Path("out/npylens.json").read_text()


def test_every_kind_of_change_is_undone_and_redone(window, workspace, commands, counted):
    def state():
        counted()
        entry = workspace.dataset.entry
        labels, steps = workspace.dataset["y"][:2].tolist(), commands.drafting.step_count
        left_out = workspace.marks.left_out.rows.tolist()
        return labels, left_out, entry("x").role.kind, entry("y").class_names, steps

    def add_fix():
        commands.drafting.keep(commands.drafting.draft.with_fix(npylens.Shuffle()))

    changes = (
        lambda: press("3"),
        lambda: press("X"),
        lambda: workspace.set_role("x", "mask"),
        lambda: workspace.set_class_names("y", ["emu", "a", "b"]),
        add_fix,
    )
    states = [state()]
    for change in changes:
        change()
        states.append(state())
    assert states[-1] == ([2, 1], [0], "mask", ("emu", "a", "b"), 1)
    for expected in states[-2::-1]:
        press("Ctrl+Z")
        assert state() == expected
    for expected in states[1:]:
        press("Ctrl+Shift+Z")
        assert state() == expected


def test_the_list_reverts_saves_and_loads(window, workspace, pick_file, counted, qtbot):
    for keys in "2", "Right", "3", "Right", "X":
        press(keys)
    changes = in_dialog("Ctrl+Shift+C", qtbot)
    qtbot.waitUntil(lambda: changes.lines.texts(1) == ("", "0", "y", "cat", "dog"))
    pick_file("e.csv")
    press_button(changes, "Save as CSV…")
    counted()
    lines = Path("e.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["row,column,value", "2,,", "0,y,dog", "1,y,emu"]
    changes.table.selectRow(1)
    press_button(changes, "Revert")
    counted()
    assert workspace.dataset["y"][:2].tolist() == [0, 2]
    press_button(changes, "Load…")
    counted()
    assert workspace.dataset["y"][:2].tolist() == [1, 2]
    pick_file("y.npy")
    press_button(changes, "Save as CSV…")
    counted()
    assert "left alone" in dialog().findChildren(QLabel)[1].text()
    assert_same(np.load("y.npy"), Y)


def test_each_split_has_its_own_edits(window, commands, open_paths, counted, exported):
    np.savez("a.npz", x_train=X, y_train=Y, x_test=X[:9], y_test=Y[:9])
    open_paths("a.npz")
    counted()
    press("2")
    click(window.arrays.splits.buttons["test"])
    counted()
    window.tabs.setFocus()
    for keys in "X", "Right", "0":
        press(keys)
    exported()
    assert np.load("out/train/y.npy").tolist() == [2, *Y[1:]]
    assert np.load("out/test/y.npy").tolist() == [0, *Y[2:9]]


def test_health_sees_the_edits_and_its_fixes_reach_one_click_outputs(
    window, commands, open_arrays, counted, exported
):
    x = X.copy()
    x[10], x[200] = x[1], x[50]
    workspace = open_arrays(x=x, y=Y)
    workspace.marks.leave_out([0, 10])
    counted()
    health = window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Health"))
    click(health.run)
    counted()
    [card] = health.cards
    assert (card.finding.kind, card.finding.rows.tolist()) == ("duplicate", [50, 200])
    click(card.fix)
    assert "Drop findings Duplicates" in exported()
    assert_same(np.load("out/x.npy"), np.delete(x, [0, 10, 200], 0))


def test_cells_of_the_table_select_their_rows(window, commands, open_arrays, counted):
    workspace = open_arrays(t=np.arange(60.0).reshape(20, 3))
    counted()
    for keys in "Down", "Shift+Down", "Shift+Down", "X":
        press(keys)
    QApplication.processEvents()
    assert workspace.marks.left_out.rows.tolist() == [1, 2, 3]


def test_a_jump_in_the_table_selects_nothing_while_ctrl_is_held(window, open_arrays, settle):
    workspace = open_arrays(t=np.arange(60.0).reshape(20, 3))
    press("Down")
    QTest.keyPress(window.windowHandle(), Qt.Key.Key_Z, CTRL)
    workspace.cursor.go_to_row(4)
    settle()
    QTest.keyRelease(window.windowHandle(), Qt.Key.Key_Z)
    assert workspace.selection.targets.tolist() == [4]
