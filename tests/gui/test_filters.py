"""Chips, Export these, sorting by a heading, and the Overview's ways to rows."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import npylens
from gui.clicks import choose, click, dialog, press, press_button, use_menu
from npylens_gui.views.tabs import GALLERY, OVERVIEW, TABLE
from support import assert_same, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

X, Y = pictures(200, 8, 8), np.arange(200) % 4
AGE = np.random.default_rng(0).uniform(0, 90, 200)


@pytest.fixture
def add_filter(window, settle, qtbot):
    def add(key, sign, value):
        press("Ctrl+F")
        choose(dialog().key, key)
        choose(dialog().sign, sign)
        QTest.keyClicks(dialog().value.lineEdit(), value + "\r")
        settle()
        if not dialog():
            window.activateWindow()
            qtbot.waitUntil(window.isActiveWindow)

    return add


def listed(window):
    return window.workspace.cursor.listed.tolist()


def where(marks):
    return np.flatnonzero(marks).tolist()


def test_one_array_shows_no_control_for_finding(window, open_arrays):
    open_arrays(x=X)
    bar, pager = window.tabs.find_bar, window.tabs.pager
    assert not any(w.isVisible() for w in (bar.filter, bar.sort, pager.found, pager.export))


def test_chips_combine_and_go_without_moving_the_grid(window, open_arrays, add_filter, settle):
    open_arrays(x=X, y=Y, age=AGE)
    chips, place = window.tabs.find_bar.chips, window.tabs.gallery.geometry()
    top = window.tabs.gallery.mapTo(window, QPoint()).y()
    add_filter("y", "≠", "2")
    add_filter("age", "≥", "18")
    add_filter("x", "=", "255")
    assert chips.titles == ["y ≠ 2", "age ≥ 18", "x holds 255"]
    assert listed(window) == where((Y != 2) & (AGE >= 18) & (X == 255).any(axis=(1, 2)))
    assert window.tabs.gallery.geometry() == place
    assert window.tabs.gallery.mapTo(window, QPoint()).y() == top
    click(chips.chips[0])
    settle()
    press("Ctrl+Shift+F")
    settle()
    assert listed(window) == where(AGE >= 18)
    chips.chips[0].setFocus()
    press("Del")
    assert window.workspace.cursor.count == 200 and window.tabs.gallery.hasFocus()


def test_chips_beyond_the_room_are_in_a_menu(window, open_arrays, add_filter, settle):
    open_arrays(x=X, age=AGE)
    for age in range(10, 18):
        add_filter("age", ">", f"{age}.0001")
    chips = window.tabs.find_bar.chips
    assert chips.more.geometry().right() < chips.width() and window.width() == 1280
    chips.more.menu().aboutToShow.emit()
    chips.more.menu().actions()[-1].trigger()
    settle()
    assert listed(window) == where(AGE > 16.0001)


def test_a_faulty_filter_is_explained_in_its_dialog(open_arrays, add_filter):
    open_arrays(x=X, y=Y, age=AGE)
    add_filter("age", "<", "old")
    assert "'old' is no number" in dialog().problem.text()
    dialog().reject()


@pytest.mark.parametrize("key", ["y_test", "x_test"])
def test_export_these_writes_the_shown_rows_of_the_shown_split(
    window, open_arrays, add_filter, planned, settle, key
):
    open_arrays(x_train=X[:120], y_train=Y[:120], x_test=X[120:], y_test=Y[120:])
    click(window.arrays.splits.buttons["test"])
    settle()
    add_filter(key, "=", "3")
    rows = listed(window)
    assert rows == where(Y[120:] == 3 if key == "y_test" else (X[120:] == 3).any(axis=(1, 2)))
    press_button(window, "Export these…")
    path = planned().planner.plan.recipe.output.path
    QTest.keyClick(dialog(), Qt.Key.Key_Return)
    settle()
    images, labels = (entry.column[:] for entry in npylens.open(path).entries.values())
    assert_same(images, X[120:][rows])
    assert_same(labels, Y[120:][rows])


def test_a_heading_sorts_up_then_down_then_not(window, open_arrays, settle):
    values = np.random.default_rng(0).normal(size=(50, 300))
    open_arrays(t=values)
    grid = window.tabs.show_tab(TABLE).grid
    settle()
    header, rising = grid.horizontalHeader(), np.argsort(values[:, 1]).tolist()
    click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 20, 8))
    settle()
    assert listed(window) == rising and window.tabs.find_bar.sort.currentText() == "t[:, 1] ↑"
    assert float(grid.page.index(0, 1).data()) == values[:, 1].min()
    press("Shift+S")
    settle()
    assert listed(window) == rising[::-1]
    press("Shift+S")
    assert window.workspace.cursor.listed is None


def test_figures_and_bars_of_the_overview_lead_to_their_rows(window, open_arrays, settle):
    x = np.random.default_rng(0).uniform(0, 1, (200, 8, 8, 3)).astype("f4")
    x[[7, 90], 1, 1, [0, 2]], x[33, 2, 2, 1], x[150, 0, 0, 0] = np.nan, -3.3, 9.1
    open_arrays(x=x)

    def overview():
        shown = window.tabs.show_tab(OVERVIEW)
        settle()
        return shown

    def shown():
        settle()
        assert window.tabs.bar.currentIndex() == GALLERY
        return window.tabs.gallery.page.rows.tolist()

    use_menu(window, "Find", "Rows that hold", "The highest value")
    assert shown() == [150]
    for name, rows in (("Min", [33]), ("NaN", [7, 90])):
        click(overview().cards[name])
        assert shown() == rows
    table = overview().channels
    click(table.viewport(), table.visualItemRect(table.item(2, 4)).center())
    assert shown() == [90]
    chart = overview().histogram
    point = chart.mapFromScene(chart.getViewBox().mapViewToScene(QPointF(9.05, 0.1)))
    click(chart.viewport(), point)
    assert shown() == [150]
    overview().histogram.setFocus()
    QApplication.processEvents()
    press("Return")
    assert shown() == [33]
