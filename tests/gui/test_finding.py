"""Predictions, the classes of masks, and plots along the rows."""

from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from gui.clicks import choose, click, dialog, press, press_button, tile_colour, use_menu
from npylens.app.work.actions import renaming
from npylens.data.classes import label_text
from npylens_gui.views.tabs import GALLERY, OVERVIEW, TABLE
from support import pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

X, Y = pictures(90, 8, 8), np.arange(90) % 3
LOGITS = np.random.default_rng(0).normal(size=(90, 3)) + np.eye(3)[Y]
BEST = LOGITS.argmax(axis=1)
NAMES = ["coat", "shirt", "bag"]


def listed(window):
    return window.workspace.cursor.listed.tolist()


def where(marks):
    return np.flatnonzero(marks).tolist()


def tabs_shown(window):
    bar = window.tabs.bar
    return [bar.tabText(at) for at in range(bar.count()) if bar.isTabVisible(at)]


def front(window):
    return window.tabs.show_tab(window.tabs.bar.currentIndex())


def test_added_predictions_give_a_matrix_captions_and_a_loss(
    window, open_arrays, pick_file, settle
):
    open_arrays(x=X, y=Y).set_class_names("y", NAMES)
    settle()
    assert "Predictions" not in tabs_shown(window)
    np.save("out.npy", LOGITS)
    pick_file("out.npy")
    press("Ctrl+P")
    settle()
    tab = front(window)
    assert f"{(BEST != Y).sum()} of 90 rows wrong" in tab.verdict.text()
    assert "read as logits" in tab.remark.text() and tab.matrix.classes == NAMES
    click(tab.matrix, tab.matrix.cell_rect(0, 1).center())
    settle()
    assert listed(window) == where((Y == 0) & (BEST == 1))
    assert set(window.tabs.gallery.page.captions) == {"coat → shirt"}
    press("W")
    settle()
    press("Shift+W")
    settle()
    loss = np.log(np.exp(LOGITS).sum(axis=1)) - LOGITS[np.arange(90), Y]
    assert listed(window) == [row for row in np.argsort(-loss) if BEST[row] != Y[row]]
    use_menu(window, "View", "Predictions")
    settle()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(tab.matrix, key)
    settle()
    assert sorted(listed(window)) == where((Y == 2) & (BEST == 1))


def test_predictions_join_the_split_of_their_length_or_are_refused(
    window, open_arrays, pick_file, settle
):
    workspace = open_arrays(x_train=X[:60], y_train=Y[:60], x_test=X[60:], y_test=Y[60:])
    np.save("out.npy", BEST[60:])
    pick_file("out.npy")
    press("Ctrl+P")
    settle()
    assert workspace.scene.split == "test" and workspace.whole.can_join
    assert front(window).confusion.wrong == (BEST != Y)[60:].sum()
    np.save("short.npy", BEST[:7])
    pick_file("short.npy")
    press("Ctrl+P")
    settle()
    assert "has 7 rows, and the open data has 60, 30" in dialog().message.text()


def test_the_guess_of_which_column_predicts_can_be_corrected(window, open_arrays, settle):
    open_arrays(x=X, y=Y, pred=(Y + 1) % 3, mine=BEST)
    use_menu(window, "View", "Predictions")
    settle()
    tab = front(window)
    assert tab.confusion.wrong == 90
    choose(tab.predicted, "mine")
    settle()
    assert tab.confusion.wrong == (BEST != Y).sum()
    choose(tab.predicted, "No predictions")
    settle()
    window.tabs.show_tab(GALLERY)
    settle()
    assert "Predictions" not in tabs_shown(window)
    assert "→" not in "".join(window.tabs.gallery.page.captions)


def test_a_masks_legend_gives_shares_hides_classes_and_finds_rows(
    window, open_arrays, settle, qtbot
):
    mask = np.zeros((90, 8, 8), np.uint8)
    mask[::2, :4], mask[::3, 4:] = 1, 255
    workspace = open_arrays(x=np.zeros_like(X), mask=mask)
    qtbot.waitUntil(lambda: workspace.survey.mask_shares is not None)
    settle()
    legend = window.row_panel.mask_legend
    texts = [legend.list.item(at).text() for at in range(legend.list.count())]
    assert texts == [f"{value}  ·  {(mask == value).mean():.1%}" for value in (0, 1, 255)]
    upper, lower = tile_colour(window, 0, 0.5, 0.2), tile_colour(window, 0, 0.5, 0.8)
    assert [0, 0, 0] != upper != lower != [0, 0, 0]
    click(legend.list.viewport(), legend.list.visualItemRect(legend.list.item(1)).center())
    QTest.keyClick(legend.list, Qt.Key.Key_Space)
    settle()
    assert [tile_colour(window, 0, 0.5, y) for y in (0.2, 0.8)] == [[0, 0, 0], lower]
    press_button(legend, "Find its rows")
    settle()
    use_menu(window, "Find", "Masks that hold", "255")
    settle()
    assert listed(window) == list(range(0, 90, 6))
    workspace.cursor.show_all()
    choose(window.tabs.find_bar.filter, "mask is empty")
    settle()
    assert listed(window) == where(~mask.any(axis=(1, 2)))
    bars = window.tabs.show_tab(OVERVIEW).balance.charts["mask"]
    click(bars, QPoint(9, bars.height() - 5))
    settle()
    assert listed(window) == list(range(0, 90, 3))


def test_levels_come_from_rows_all_over_the_data(window, open_arrays, settle, qtbot):
    x = np.zeros((5000, 8, 8), np.float32)
    x[:100], x[100:] = 0.9, 200
    workspace = open_arrays(x=x)
    qtbot.waitUntil(lambda: workspace.scene.pictures.levels == (0, 255))
    press("End")
    settle()
    assert tile_colour(window, 0) == [200] * 3


def test_a_plot_zooms_from_all_rows_to_single_values_and_shows_a_lone_nan(
    window, open_arrays, settle
):
    values = np.random.default_rng(0).normal(size=(1_000_000, 2)).astype("f4")
    values[777_777, 0] = np.nan
    cursor = open_arrays(t=values).cursor
    table = window.tabs.show_tab(TABLE)
    settle()
    press("P")
    choose(table.plot.add, "t[:, 1]")
    settle()
    canvas = table.plot.canvas
    assert [trace.span for trace in canvas.traces] == [
        (np.nanmin(v), np.nanmax(v)) for v in values.T
    ]
    x = canvas.area.left() + int(canvas.area.width() * 0.777777) + 1
    shot = canvas.grab().toImage()
    assert "#ff00c8" in [shot.pixelColor(x, y).name() for y in range(shot.height())]
    click(canvas, QPoint(x, 20))
    assert abs(cursor.row - 777_777) < 4000
    cursor.go_to_row(777_777)
    for _ in range(20):
        press("+")
    settle()
    assert len(canvas.shown) == 8 and 777_777 in canvas.shown
    QTest.mouseMove(canvas, QPoint(canvas.area.left() + 5, 20))
    row = canvas.shown.start
    assert table.plot.status.text().endswith(f"t[:, 1] {values[row, 1]!s}")
    press("0")
    assert canvas.shown == range(1_000_000)
    for _ in range(2):
        click(table.plot.chips.chips[0])
    assert not table.plot.isVisible() and table.grid.hasFocus()


@pytest.mark.parametrize("pred", [LOGITS, BEST], ids=["scores", "classes"])
@pytest.mark.parametrize("form", ["named", "numbers", "text"])
def test_predictions_follow_classes_that_are_merged(window, open_arrays, settle, pred, form):
    texts = list("012" if form == "numbers" else "abc")
    workspace = open_arrays(x=X, y=np.array(texts)[Y] if form == "text" else Y, pred=pred)
    if form == "named":
        workspace.set_class_names("y", texts)
        settle()
    keeper = workspace.keeper
    keeper.commit("Merge", renaming(keeper.document, workspace.source, "y", texts[0], texts[1]))
    settle()
    chances = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
    last = chances[:, 2] > 0.5 if pred is LOGITS else BEST == 2
    pairs = [(texts[1 + true], texts[1 + said]) for true, said in zip(Y == 2, last, strict=True)]
    use_menu(window, "View", "Predictions")
    settle()
    assert front(window).confusion.counts == Counter(pairs)
    scene = workspace.scene
    said = scene.key(scene.predictions.class_key)[:].tolist()
    names = scene.class_names(scene.predictions.class_key)
    assert [label_text(label, names) for label in said] == [pair[1] for pair in pairs]
    if pred is LOGITS:
        own = np.where(Y == 2, chances[:, 2], 1 - chances[:, 2])
        assert scene.key("loss")[:] == pytest.approx(-np.log(own))
