import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from gui.clicks import choose, click, dialog, press, press_button, tile_colour
from npylens.storage.files import File
from npylens_gui.views.tabs import FIT, GALLERY, OVERVIEW, TABLE
from support import assert_same, pictures, sparse

pytest_plugins = ["gui.job_fixtures"]

COLOURS = pictures(500, 3)
PLAIN = np.broadcast_to(COLOURS[:, None, None], (500, 8, 8, 3))
LABELS = np.arange(500) % 7


def test_the_sample_opens_from_the_welcome_page_with_class_names(window, settle):
    press_button(window.welcome, "Open sample")
    settle()
    assert window.tabs.gallery.page.captions[:2] == ["Ankle boot", "T-shirt/top"]
    assert window.windowTitle().startswith("Fashion-MNIST")


def test_pictures_are_upright_and_in_true_colour_on_the_screen(window, open_arrays):
    x = np.zeros((3, 8, 12, 3), np.uint8)
    x[1, :4, :6], x[1, :4, 6:], x[1, 4:, :6] = (200, 0, 0), (0, 90, 0), (0, 0, 60)
    open_arrays(x=x)
    corners = [tile_colour(window, 1, *at) for at in ((0.2, 0.2), (0.8, 0.2), (0.2, 0.8))]
    assert corners == [[200, 0, 0], [0, 90, 0], [0, 0, 60]]


def test_keys_turn_pages_and_go_to_a_row(window, open_arrays, settle):
    cursor, gallery = open_arrays(x=PLAIN, y=LABELS).cursor, window.tabs.gallery
    size, across = gallery.tiling.size, gallery.tiling.across
    steps = ("PgDown", size), ("Right", size + 1), ("Down", size + 1 + across)
    for keys, row in (*steps, ("PgUp", 1 + across), ("End", 499), ("PgDown", 499), ("Home", 0)):
        press(keys)
        settle()
        assert cursor.row == window.row_panel.row.number == row
        assert tile_colour(window, row % size) == COLOURS[row].tolist()
    press("Ctrl+G")
    QTest.keyClicks(QApplication.focusWidget(), "3,21\r")
    assert cursor.row == 321 and gallery.hasFocus()
    press("R")
    assert cursor.page != 321 // size


def test_a_click_shows_the_row_with_its_values_and_saves_it(
    window, open_arrays, settle, monkeypatch
):
    x = pictures(20, 8, 8)
    open_arrays(x=x, y=np.array(["<s>a", "b&c"] * 10))
    gallery, panel = window.tabs.gallery, window.row_panel
    click(gallery, gallery.tile_rect(4).center())
    settle()
    assert (panel.title.text(), panel.labels[0][1].text()) == ("Row 4", "<s>a")
    point = panel.picture.to_widget(QPointF(5.5, 2.5)).toPoint()
    QTest.mouseMove(panel.picture, point)
    assert panel.pointed.text() == f"y 2  x 5:  {x[4, 2, 5]}"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: ("row.png", ""))
    press("Ctrl+S")
    settle()
    assert_same(np.asarray(Image.open("row.png"))[..., 0], x[4])
    press("Return")
    assert not gallery.isVisible()
    press("Esc")
    assert gallery.isVisible()


def test_a_slow_disk_never_shows_a_stale_page_or_builds_a_queue(
    window, open_arrays, settle, monkeypatch
):
    cursor, gallery = open_arrays(x=np.concatenate([PLAIN] * 8)).cursor, window.tabs.gallery
    gate, reads, real = threading.Event(), [], File.read_pieces

    def slow(file, pieces):
        reads.append(threading.current_thread())
        gate.wait(10)
        real(file, pieces)

    monkeypatch.setattr(File, "read_pieces", slow)
    for _ in range(40):
        press("PgDown")
        assert gallery.page is None or gallery.page.rows[0] == cursor.row
    assert gallery.page is None
    gate.set()
    settle()
    assert tile_colour(window, 0) == COLOURS[cursor.row % 500].tolist()
    assert len(reads) <= 8 and threading.main_thread() not in reads


def test_a_held_key_waits_for_its_page(window, open_arrays, settle, monkeypatch):
    cursor, gallery = open_arrays(x=np.concatenate([PLAIN] * 8)).cursor, window.tabs.gallery
    gate, real = threading.Event(), File.read_pieces
    monkeypatch.setattr(File, "read_pieces", lambda *given: gate.wait(10) and real(*given))

    def repeat(times):
        for _ in range(times):
            QTest.simulateEvent(gallery, True, Qt.Key.Key_PageDown, Qt.NoModifier, "", True)

    repeat(20)
    first_unread = cursor.page
    gate.set()
    settle()
    repeat(1)
    assert 0 < first_unread <= 3 and cursor.page == first_unread + 1


def test_filter_and_sort_keep_source_rows(window, open_arrays, settle, qtbot):
    score = np.random.default_rng(0).normal(size=500)
    workspace, bar = open_arrays(x=PLAIN, y=LABELS, score=score), window.tabs.find_bar
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    choose(bar.filter, "y = 3")
    settle()
    choose(bar.sort, "score ↓")
    settle()
    expected = sorted(np.flatnonzero(LABELS == 3), key=lambda row: -score[row])
    assert window.tabs.gallery.page.rows[:10].tolist() == expected[:10]
    assert tile_colour(window, 1) == COLOURS[expected[1]].tolist()
    choose(bar.filter, "Any column…")
    choose(dialog().key, "score")
    choose(dialog().sign, "≥")
    dialog().value.setEditText("1")
    press_button(dialog(), "Filter")
    settle()
    assert window.tabs.pager.found.text() == f"{((score >= 1) & (LABELS == 3)).sum()} of 500"
    workspace.cursor.go_to_row(int(score.argmin()))
    assert (workspace.cursor.count, bar.filter.currentText()) == (500, "All rows")


def test_picked_and_marked_rows_show_and_have_a_way_back(window, commands, open_arrays, settle):
    workspace = open_arrays(x=PLAIN)
    window.tabs.show_tab(OVERVIEW)
    workspace.show_rows([400, 3, 77], "<b>Duplicates")
    settle()
    assert tile_colour(window, 0, 0.2, 0.2) == COLOURS[400].tolist()
    press("X")
    settle()
    assert 400 in workspace.marks.left_out and window.row_panel.mark.isChecked()
    assert tile_colour(window, 0, 0.2, 0.2) != COLOURS[400].tolist()
    assert window.tabs.find_bar.chips.titles == ["<b>Duplicates"]
    click(window.tabs.find_bar.chips.chips[0])
    QApplication.processEvents()
    press("Ctrl+Z")
    assert (workspace.cursor.count, workspace.cursor.row, len(workspace.marks.left_out)) == (
        500,
        400,
        0,
    )


def test_a_corrected_role_reaches_the_options_and_levels_do_not(window, open_arrays, settle):
    workspace = open_arrays(x=PLAIN)
    choose(window.arrays.cards[0].role, "Images, 8×8 BGR")
    settle()
    assert tile_colour(window, 0) == COLOURS[0, ::-1].tolist()
    options = workspace.options
    press("Ctrl+D")
    popup = QApplication.activePopupWidget()
    choose(popup.channel, "Channel 1")
    choose(popup.colour_map, "Inverted")
    popup.levels.fields[1].selectAll()
    QTest.keyClicks(popup.levels.fields[1], "510")
    popup.close()
    settle()
    assert tile_colour(window, 0) == [255 - int(COLOURS[0, 1] / 2 + 0.5)] * 3
    assert workspace.options == options and options.role == {"x": "image:hwc:bgr"}
    assert_same(workspace.dataset["x"][:], PLAIN)


def test_sliders_pick_the_slice_and_the_channel(window, open_arrays, settle):
    values = pictures(2, 96, 1, 1, 17)
    open_arrays(x=np.broadcast_to(values, (2, 96, 10, 10, 17)))
    for slider, value in zip(window.row_panel.controls.sliders, (95, 16), strict=True):
        slider.setValue(value)
    settle()
    assert tile_colour(window, 1) == [values[1, 95, 0, 0, 16]] * 3


def test_the_table_reaches_row_three_billion_and_copies(window, open_paths, settle):
    stored = np.lib.format.open_memmap("t.npy", "w+", np.int8, (3_000_000_000, 2))
    stored[-1] = -5, 7
    stored.flush()
    workspace, pager = open_paths("t.npy"), window.tabs.pager
    assert window.tabs.bar.currentIndex() == TABLE
    pager.slider.setValue(pager.slider.maximum())
    assert workspace.cursor.page == workspace.cursor.pages - 1
    press("End")
    settle()
    grid = window.tabs.show_tab(TABLE).grid
    assert (
        grid.page.headerData(grid.currentIndex().row(), Qt.Orientation.Vertical) == "2,999,999,999"
    )
    press("Shift+Right")
    press("Ctrl+C")
    assert QApplication.clipboard().text() == "-5\t7"


def test_the_table_pages_through_wide_rows(window, open_arrays, settle):
    x = np.random.default_rng(0).normal(size=(50, 300))
    open_arrays(x=x)
    table = window.tabs.show_tab(TABLE)
    click(table.later)
    settle()
    assert table.grid.page.headerData(0, Qt.Orientation.Horizontal) == "x[:, 128]"
    assert float(table.grid.page.index(3, 1).data()) == x[3, 129]
    assert (
        table.grid.rowViewportPosition(table.grid.page.rowCount() - 1) + table.grid.rowHeight(0)
        <= table.grid.viewport().height()
    )


def test_the_overview_is_exact_and_a_bar_filters_the_gallery(window, open_arrays, settle, qtbot):
    x = np.random.default_rng(0).normal(size=(500, 64, 64))
    x[499, 0, 0] = np.nan
    workspace, overview = open_arrays(x=x, y=LABELS), window.tabs.show_tab(OVERVIEW)
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    settle()
    assert overview.status.text().startswith("Exact")
    assert float(overview.figures["Std"].text()) == pytest.approx(np.nanstd(x), rel=1e-5)
    assert overview.figures["NaN"].text() == "1"
    click(overview.balance.charts["y"])
    settle()
    assert window.tabs.bar.currentIndex() == GALLERY
    assert set(LABELS[window.tabs.gallery.page.rows]) == {3}


def test_sampled_figures_are_marked_and_the_exact_pass_can_be_cancelled(
    window, open_paths, settle, qtbot
):
    sparse("x.npy", (1_500_000, 150, 150, 3))
    open_paths("x.npy")
    overview = window.tabs.show_tab(OVERVIEW)
    qtbot.waitUntil(lambda: overview.summary is not None)
    press_button(overview, "Cancel")
    settle()
    assert overview.figures["Max"].text() == "≈ 0" and "sample" in overview.status.text()
    assert overview.resume.isVisible()


def test_the_advice_follows_the_typed_memory(window, open_arrays):
    open_arrays(x=pictures(3000, 64, 64), y=np.arange(3000) % 2)
    fit = window.tabs.show_tab(FIT)
    assert fit.sentence.text().startswith("It fits")
    fit.memory.setValue(0.02)
    assert [bar.colour for bar in fit.bars.bars] == ["good", "bad", "bad", "bad", "good", "good"]
    press_button(fit, "Copy code")
    exec(QApplication.clipboard().text(), made := {})
    assert [part.shape for part in next(iter(made["batches"]))] == [(32, 64, 64), (32,)]


@pytest.mark.parametrize(
    "array",
    [
        np.float32(3),
        np.zeros((0, 8, 8)),
        np.zeros((4, 0)),
        pictures(1, 8, 8),
        pictures(300, 400, 3),
        pictures(3, 5, 2000),
        np.full((3, 8, 8), np.nan),
        np.array([[1e308, -1e308, np.inf] * 30] * 3),
        np.ones((3, 8, 8), np.complex64),
        np.ones((3, 40), np.longdouble),
        np.ones((3, 8, 8, 2), bool),
        np.array([b"\xff<s>", b""]),
        np.array([["<img src=x>", "b"]]),
        np.arange(3).astype("datetime64[D]"),
        np.zeros(3, [("<s>", "f4", (2, 2)), ("raw", "V3")]),
    ],
    ids=lambda array: f"{array.dtype.kind}{array.shape}",
)
def test_odd_arrays_show_in_every_view_without_markup_or_growing(
    window, open_arrays, settle, array
):
    workspace = open_arrays(**{"<s>x": array}) if array.ndim == 2 else open_arrays(x=array)
    for tab in (GALLERY, TABLE, OVERVIEW, FIT):
        window.tabs.show_tab(tab)
        settle()
        window.grab()
    assert workspace.opened and not dialog() and window.size().toTuple() == (1280, 720)
    marked_up = [line for line in window.findChildren(QLabel) if "<" in line.text()]
    assert all(line.textFormat() == Qt.TextFormat.PlainText for line in marked_up)
