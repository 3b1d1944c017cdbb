"""Things stay where the user sees them, and within reach."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.clicks import click, press, press_button, tile_colour
from gui.converting import job_lines, use_tool
from npylens_gui.jobs.bar import JobsBar
from npylens_gui.theme import theme
from support import pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")


def test_jobs_move_no_tile_and_leave_the_pager_free(window, open_arrays, settle, qtbot):
    open_arrays(x=pictures(300, 8, 8))
    gallery, bar, pager = window.tabs.gallery, window.findChild(JobsBar), window.tabs.pager
    before = gallery.geometry(), gallery.tiling
    for _ in range(2):
        click(use_tool(window, "Merge").confirm)
        settle()
        settle()
        assert (gallery.geometry(), gallery.tiling) == before
        assert bar.mapTo(window, QPoint()).y() > pager.mapTo(window, pager.rect().bottomLeft()).y()
    newest, older = job_lines(window)
    assert newest.job.output.name == "x_merged_2.npy"
    assert older.visibleRegion().isEmpty() and not newest.visibleRegion().isEmpty()
    press_button(bar, "1 more")
    qtbot.waitUntil(lambda: older.visibleRegion().boundingRect() == older.rect())
    assert (gallery.geometry(), gallery.tiling) == before


def test_tabs_drop_their_icons_before_one_is_hidden(window, open_arrays, settle):
    y = np.arange(30) % 3
    open_arrays(x=pictures(30, 8, 8), y=y, predictions=y)
    bar = window.tabs.bar
    window.resize(2000, 720)
    settle()
    assert not bar.tabIcon(0).isNull()
    window.resize(window.width() - window.tabs.width() + bar.sizeHint().width() - 40, 720)
    settle()
    assert bar.tabIcon(0).isNull() and bar.tabRect(bar.count() - 1).right() < bar.width()


def test_a_page_that_is_up_follows_the_theme(window, open_arrays, settle):
    open_arrays(x=pictures(30, 8, 8))
    seen = []
    for mode in "Dark", "Light", "System":
        theme().choose(mode)
        settle()
        seen.append(tile_colour(window, 0, x=1.04))
    assert max(seen[0]) < 60 and min(seen[1]) > 200


def test_the_picture_zooms_on_the_pointer_and_follows_a_drag(window, open_arrays):
    x = np.zeros((5, 40, 40), np.uint8)
    x[0, 10, 30] = 255
    open_arrays(x=x)
    view = window.row_panel.picture
    spot = view.to_widget(QPointF(30.5, 10.5))

    def white_at(point):
        return view.grab().toImage().pixelColor(point).red() == 255

    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    beside = spot.toPoint() + QPoint(-12, 0)
    assert white_at(spot.toPoint()) and not white_at(beside)
    QApplication.sendEvent(view, QWheelEvent(spot, spot, QPoint(), QPoint(0, 600), *nothing, False))
    assert white_at(spot.toPoint()) and white_at(beside)
    target = spot.toPoint() + QPoint(-100, 80)
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=spot.toPoint())
    QTest.mouseMove(view, target)
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=target)
    assert white_at(target) and not white_at(spot.toPoint())


def test_added_predictions_are_shown_also_after_a_slow_opening(
    window, open_arrays, pick_file, settle
):
    y = np.arange(30) % 3
    x = pictures(30, 8, 8)
    workspace = open_arrays(x_train=x[:20], y_train=y[:20], x_test=x[20:], y_test=y[20:])
    workspace.state_changed.connect(window._show_opening)
    np.save("out.npy", y[20:])
    pick_file("out.npy")
    press("Ctrl+P")
    settle()
    assert window.tabs.bar.tabText(window.tabs.bar.currentIndex()) == "Predictions"


def test_picked_rows_do_not_claim_to_be_in_source_order(window, open_arrays):
    workspace, sort = (
        open_arrays(x=pictures(9, 8, 8), y=np.arange(9) % 3),
        window.tabs.find_bar.sort,
    )
    workspace.show_rows([5, 2, 7], "Like row 5")
    assert sort.currentText() == "As listed"
    workspace.cursor.show_all()
    assert sort.currentText() == "Source order"
