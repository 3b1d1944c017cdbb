"""What the window says and offers around its main work."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from gui.clicks import click, press, press_button
from gui.converting import add_step, use_tool
from support import pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

X, Y = pictures(60, 8, 8), np.arange(60) % 3


def test_normalise_leaves_a_mask_of_classes_alone(window, open_arrays, planned, settle):
    open_arrays(x=X, mask=(X % 3).astype("f4")).show_column("mask")
    settle()
    columns = use_tool(window, "Normalise").scaling.column
    assert [columns.itemText(at) for at in range(columns.count())] == ["x"]
    planned().reject()
    open_arrays(mask=X % 3)
    use_tool(window, "Normalise")
    assert "holds classes" in planned().problem.text() and not planned().confirm.isEnabled()


def test_a_notice_of_a_changed_file_does_not_move_the_grid(window, open_arrays, settle):
    workspace, gallery = open_arrays(x=X), window.tabs.gallery
    before = gallery.mapTo(window, QPoint()), gallery.tiling
    np.save("x.npy", X[:9])
    workspace.look_for_changes()
    settle()
    assert workspace.stale and (gallery.mapTo(window, QPoint()), gallery.tiling) == before
    notice = window.tabs.notices.floating
    assert notice.isAncestorOf(window.childAt(notice.mapTo(window, notice.rect().center())))
    press_button(window, "Reload")
    settle()
    assert workspace.cursor.total == 9 and not notice.isVisible()


def test_a_clean_report_says_what_was_and_was_not_checked(window, open_arrays, settle):
    open_arrays(x=X)
    health = window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Health"))
    click(health.run)
    settle()
    done, skipped = health.remark.text().split("Did not look for")
    assert health.verdict.text() == "Nothing found" and "exact duplicates" in done
    assert "NaN" not in done and "labels" in skipped and "leaks" in skipped


def test_the_plan_counts_each_class_in_each_split(window, open_arrays, planned):
    open_arrays(x_train=X[:50], y_train=Y[:50], x_test=X[50:], y_test=Y[50:] % 2)
    convert = use_tool(window, "Convert…")
    add_step(convert, "Shuffle")
    add_step(convert, "Balance")
    table = planned().classes.table
    counts = [[table.item(line, at).text() for at in range(3)] for line in range(2)]
    assert counts == [["16"] * 3, list(map(str, np.bincount(Y[50:] % 2, minlength=3)))]
    assert convert.steps.list.item(0).text().startswith("Balance")
    convert.reject()


def test_the_confusions_follow_a_relabelling(window, open_arrays, settle, qtbot):
    workspace = open_arrays(x=X, y=Y, pred=Y)
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    settle()
    press("2")
    settle()
    assert window.tabs.gallery.page.captions[0] == "2 → 0"
    tab = window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Predictions"))
    settle()
    assert tab.confusion.mistakes == [("2", "0")]
    press("Ctrl+Z")
    settle()
    assert tab.confusion.mistakes == []
