"""The work outlives the window, a kill, a changed source and a second window."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

import npylens
from gui.clicks import press, press_button
from npylens.app.work.store import work_folder
from npylens.opening.source import Source
from npylens_gui.app import equip
from npylens_gui.editing.boxes import ChangesBox
from support import pictures, saved

X, Y = pictures(40, 8, 8), np.arange(40) % 4
KILLED = """
import os
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtTest import QTest
from npylens_gui.app import launch

def wait(reached):
    while not reached():
        QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

window = launch(["x.npy", "y.npy"])
window.activateWindow()
wait(lambda: window.workspace.census.counts and window.isActiveWindow())
for key in Qt.Key.Key_3, Qt.Key.Key_Right, Qt.Key.Key_X:
    QTest.keyClick(window.tabs.gallery, key)
wait(lambda: window.workspace.keeper.saved)
os._exit(9)
"""


@pytest.fixture
def idle(qtbot):
    def wait(window):
        workspace = window.workspace
        QApplication.processEvents()
        qtbot.waitUntil(lambda: workspace.workers.idle and workspace.keeper.saved)
        return workspace

    return wait


@pytest.fixture
def start(new_window, idle):
    """A new window on x.npy and y.npy."""
    saved(x=X, y=Y)

    def start_one():
        window = new_window()
        window.commands = equip(window)
        window.workspace.open([Source("x.npy"), Source("y.npy")])
        idle(window)
        return window

    return start_one


def left_out(window):
    return window.workspace.marks.left_out.rows.tolist()


def test_work_survives_a_kill_and_can_be_discarded(start, idle):
    assert subprocess.run([sys.executable, "-c", KILLED], timeout=120, check=False).returncode == 9
    window = start()
    assert (window.workspace.dataset["y"][0], left_out(window)) == (3, [1])
    assert window.findChild(ChangesBox).news.text() == "Your earlier work is restored."
    press_button(window, "Discard")
    assert (idle(window).dataset["y"][0], left_out(window)) == (0, [])
    assert start().findChild(ChangesBox).isHidden()


def test_closing_at_once_saves_the_edits_and_the_recipe(start):
    window = start()
    drafting = window.commands.drafting
    drafting.keep(drafting.draft.with_fix(npylens.Drop(["duplicate"])))
    press("X")
    assert window.close()
    later = start()
    [form] = later.commands.drafting.draft.forms
    assert (left_out(later), form.step(), form.is_fix) == ([0], npylens.Drop(("duplicate",)), True)


def test_only_looking_saves_nothing(start):
    assert start().close()
    assert not work_folder().exists()


@pytest.mark.parametrize("same_window", [True, False])
def test_edits_of_a_changed_source_wait_for_the_user(start, idle, same_window):
    window = start()
    window.workspace.marks.leave_out([3, 30])
    if not same_window:
        window.close()
    saved(x=X[::-1].astype("u2"))
    if same_window:
        press("F5")
    window = window if same_window else start()
    idle(window)
    assert not left_out(window) and "2 left out" in window.findChild(ChangesBox).warning.text()
    window.workspace.marks.leave_out([7])
    press_button(window, "Apply them")
    idle(window)
    assert left_out(window) == [3, 7, 30]
    assert left_out(later := start()) == [3, 7, 30] and not later.workspace.keeper.desk.held


def test_edits_that_no_longer_fit_are_refused_and_kept(start, idle):
    window = start()
    window.workspace.marks.leave_out([30])
    window.close()
    saved(x=X[:20], y=Y[:20])
    window, problems = start(), []
    window.workspace.problem.connect(problems.append)
    press_button(window, "Apply them")
    idle(window)
    assert "row 30" in str(problems[0]) and not left_out(window)
    assert window.workspace.keeper.desk.held


def test_two_windows_lose_nothing(start, idle, qtbot):
    first, second = start(), start()
    first.workspace.marks.leave_out([1, 2])
    second.workspace.marks.leave_out([3])
    second.workspace.set_class_names("y", "abcd")
    idle(first), idle(second)
    first.workspace.keeper.undo()
    first.workspace.marks.leave_out([4])
    idle(first)
    first.activateWindow()
    qtbot.waitUntil(lambda: idle(first).dataset.entry("y").class_names == tuple("abcd"))
    second.activateWindow()
    qtbot.waitUntil(lambda: left_out(first) == left_out(second) == [3, 4])
    assert left_out(start()) == [3, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"format_version": 1, "ed', "damaged"), (b'{"format_version": 2}', "newer")],
)
def test_work_that_cannot_be_read_is_never_written_over(start, content, cause, qtbot):
    window = start()
    press("X")
    window.close()
    [path] = Path(work_folder()).glob("*/*.json")
    path.write_bytes(content)
    window = start()
    press("X")
    window.close()
    assert cause in window.findChild(ChangesBox).warning.text()
    assert path.read_bytes() == content


def test_what_was_taken_back_stays_so_when_a_file_is_removed_again(start, idle):
    workspace = (window := start()).workspace
    workspace.set_class_names("y", list("abcd"))
    workspace.marks.leave_out([3, 4])
    idle(window)
    press("2")
    saved(pred=Y)
    workspace.add_sources([Source("pred.npy")])
    idle(window).marks.leave_out([3], False)
    workspace.set_class_names("y", list("efgh"))
    idle(window).remove_source(workspace.sources[-1])
    entry = idle(window).dataset.entry("y")
    assert (left_out(window), entry.column[0], entry.class_names) == ([4], 1, tuple("efgh"))


def test_another_windows_class_names_are_not_mixed_with_earlier_moves(start, idle):
    first = start()
    first.workspace.set_class_names("y", list("abcd"))
    idle(first)
    for keys in "2", "Ctrl+Z":
        press(keys)
    idle(first)
    second = start()
    second.workspace.set_class_names("y", list("acbd"))
    idle(second)
    first.workspace.look_for_changes()
    idle(first).keeper.redo()
    assert idle(first).dataset["y"][0] != 2


def test_newer_work_with_a_further_file_is_pointed_to(start, idle):
    window = start()
    window.workspace.add_sources([Source(*saved(guess=Y))])
    idle(window).marks.leave_out([5])
    window.close()
    assert "newer work on this with guess.npy" in start().findChild(ChangesBox).news.text()
