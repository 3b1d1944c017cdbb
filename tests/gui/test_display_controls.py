import csv
import io

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QSpinBox

from gui.clicks import choose, click, press, press_button, tile_colour, type_into
from npylens_gui.views.tabs import OVERVIEW, TABLE
from support import assert_same, pictures


def point_at(view, box, x, y):
    QTest.mouseMove(view.viewport(), view.mapFromScene(box.mapViewToScene(QPointF(x, y))))


def test_level_sliders_move_the_picture_and_the_legend(window, open_arrays, settle):
    open_arrays(x=np.full((4, 8, 8), 100, np.uint8))
    press("Ctrl+D")
    popup, legend = QApplication.activePopupWidget(), window.row_panel.legend
    popup.levels.sliders[1].setValue(200)
    settle()
    assert (tile_colour(window, 0), legend.high.text()) == ([128] * 3, "200")
    press_button(popup, "Auto levels")
    popup.close()
    settle()
    assert (tile_colour(window, 0), legend.high.text()) == ([100] * 3, "255")


def test_a_mask_fades_and_moves_beside_its_image(window, open_arrays, settle):
    open_arrays(x=np.full((4, 8, 8, 3), 90, np.uint8), mask=np.ones((4, 8, 8), bool))
    controls = window.row_panel.controls
    assert tile_colour(window, 0) != [90] * 3
    controls.opacity.setValue(0)
    settle()
    assert tile_colour(window, 0) == [90] * 3
    choose(controls.pairing, "Beside the image")
    settle()
    assert tile_colour(window, 0, 0.25) == [90] * 3 != tile_colour(window, 0, 0.75)


def test_a_slice_can_be_typed(window, open_arrays, settle):
    values = pictures(2, 40, 1, 1)
    open_arrays(x=np.broadcast_to(values, (2, 40, 16, 16)))
    type_into(window.row_panel.controls.findChild(QSpinBox), "37")
    settle()
    assert tile_colour(window, 1) == [values[1, 37, 0, 0]] * 3


def test_a_class_has_one_colour_under_its_tiles_and_in_the_overview(window, open_arrays, qtbot):
    workspace = open_arrays(x=pictures(6, 8, 8), y=np.array(["b", "a"] * 3))
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    gallery = window.tabs.gallery
    screen = gallery.grab().toImage()
    stripes = [
        screen.pixelColor(gallery.tile_rect(n).bottomLeft() + QPoint(9, 2)) for n in range(4)
    ]
    a, b = (QColor(bar.colour) for bar in window.tabs.show_tab(OVERVIEW).balance.charts["y"].bars)
    assert stripes == [b, a, b, a] and a != b


def test_one_huge_picture_zooms_to_its_exact_values(window, open_paths, settle, qtbot):
    stored = np.lib.format.open_memmap("x.npy", "w+", np.uint8, (20_000, 20_000))
    stored[10_001, 9_999] = 77
    stored.flush()
    open_paths("x.npy")
    panel = window.tabs.picture_panel
    assert panel.picture.isVisible() and not window.row_panel.isVisible()
    for _ in range(20):
        press("+")
    qtbot.waitUntil(lambda: panel.picture.describe(QPointF(9_999, 10_001)).endswith("77"))
    QTest.mouseMove(panel.picture, panel.picture.to_widget(QPointF(9_999.5, 10_001.5)).toPoint())
    assert panel.pointed.text() == "y 10,001  x 9,999:  77"
    press("0")
    assert panel.picture.in_view.height() >= 19_999


def test_a_signal_shows_the_value_under_the_cursor_and_saves(
    window, open_arrays, settle, monkeypatch
):
    x = np.random.default_rng(0).normal(size=(9, 40)).round(3)
    open_arrays(x=x)
    window.grab()
    heading, plot = window.row_panel.charts[0]
    point_at(plot, plot.getViewBox(), 17, 0)
    assert heading.text() == f"x[17]:  {x[0, 17]}"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: ("row.png", ""))
    click(window.row_panel.save)
    settle()
    saved = Image.open("row.png")
    assert saved.size == plot.size().toTuple() and len(saved.getcolors(1 << 16)) > 2


def test_rounded_cells_are_still_copied_exactly(window, open_arrays, settle):
    x = np.random.default_rng(0).normal(size=(50, 18))
    open_arrays(x=x)
    table = window.tabs.show_tab(TABLE)
    click(table.rounded, QPoint(8, 8))
    assert table.grid.page.index(0, 0).data() == f"{x[0, 0]:.5f}"
    click(table.grid.viewport(), table.grid.visualRect(table.grid.page.index(2, 1)).center())
    press("Shift+Down")
    press("Ctrl+C")
    assert_same(np.array(QApplication.clipboard().text().split(), float), x[2:4, 1])


def test_a_line_break_in_a_copied_cell_starts_no_row(window, open_arrays, settle):
    texts = ["one\rtwo", "three\nfour", "five\tsix"]
    open_arrays(x=np.array(texts))
    table = window.tabs.show_tab(TABLE)
    settle()
    click(table.grid.viewport(), table.grid.visualRect(table.grid.page.index(0, 0)).center())
    press("Ctrl+A")
    press("Ctrl+C")
    copied = io.StringIO(QApplication.clipboard().text(), newline="")
    assert len(list(csv.reader(copied, delimiter="\t"))) == len(texts)
