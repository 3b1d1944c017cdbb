import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog
from scipy.ndimage import gaussian_filter

from npylens.app.visits import Visit
from npylens.app.work.actions import setting
from npylens.app.work.document_file import document_in
from npylens.base.progress import Progress
from npylens.data.column import Varying
from npylens.data.edit_table import Place
from npylens.health.similarity import layout
from npylens.health.similarity.store import identity_of
from npylens.opening.source import Source
from npylens_gui.app import equip

LEFT = Qt.MouseButton.LeftButton


def pictures(count, seed=0):
    """Even rows have streaks across, and odd rows down."""
    noise = np.random.default_rng(seed).normal(size=(count, 32, 32))
    x = gaussian_filter(noise, (0, 1, 3))
    x[1::2] = x[1::2].transpose(0, 2, 1)
    return (128 + 40 * x / x.std()).clip(0, 255).astype(np.uint8), np.arange(count) % 2


@pytest.fixture
def tab(window, open_arrays, settle, qtbot):
    """Opens arrays, and starts the check in the tab of that title."""

    def started(title, start=True, **arrays):
        equip(window)
        open_arrays(**arrays)
        view = window.tabs.show_tab([each for each, _ in window.tabs.titles].index(title))
        if start:
            qtbot.mouseClick(view.start.run, LEFT)
            settle()
        return view

    return started


def choose(choice, value):
    choice.setCurrentIndex(choice.findData(value))
    choice.activated.emit(choice.currentIndex())


def names(view, place=0):
    return [tile.name for tile in view.cases.tiles[place]]


def test_look_alikes_are_shown_in_pairs_and_left_out_at_the_cut(tab, window, qtbot, settle):
    x, y = pictures(80)
    x[50], x[60], x[71] = x[2], x[2] // 2, x[5][:, ::-1]
    view, workspace = tab("Similar", x=x, y=y), window.workspace
    assert view.cases.count == 3 and view.taken.text().startswith("3 rows")
    assert {name for place in range(3) for name in names(view, place)} == {
        "#2",
        "#5",
        "#50",
        "#60",
        "#71",
    }
    assert view.cases.tiles[2][0].picture.any() and not workspace.marks.left_out
    view.cut.setValue(0)
    assert not view.accept_all.isEnabled()
    qtbot.mouseClick(view.cases, LEFT, pos=view.cases.card(1).center())
    assert view.accept_all.text() == "Leave out all 2" and view.cut.value() > 0
    view.cut.setValue(view.cut.maximum())
    qtbot.mouseClick(view.accept_all, LEFT)
    settle()
    assert {50, 60, 71} <= set(workspace.marks.left_out.rows.tolist())
    assert len(workspace.marks.left_out.rows) == view.cases.count
    workspace.keeper.undo()
    assert not workspace.marks.left_out


def test_one_key_accepts_a_label_and_one_rejects_in_any_split(tab, window, qtbot, settle):
    (x, y), (x_test, y_test) = pictures(120), pictures(40, 1)
    y[7], y_test[4] = 0, 1
    view = tab("Similar", x_train=x, y_train=y, x_test=x_test, y_test=y_test)
    workspace = window.workspace
    choose(view.kind, "suspect_label")
    view.cut.setValue(view.cut.maximum())
    assert sorted(view.cases.ranking.rows.tolist()) == [7, 124]
    place = view.cases.ranking.rows.tolist().index(124)
    assert all(row % 2 == 0 for row in view.cases.rows_of(place))
    qtbot.keyClick(view.cases, Qt.Key.Key_Home)
    for row in view.cases.ranking.rows:
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Y if row == 124 else Qt.Key.Key_N)
    settle()
    assert (workspace.whole["y_train"][7], workspace.whole["y_test"][4]) == (0, 0)
    assert not view.grab().isNull() and not view.accept_all.isEnabled()
    workspace.keeper.undo()
    settle()
    assert workspace.whole["y_test"][4] == 1


def test_a_rejection_is_saved_undone_and_spares_its_row(tab, window, qtbot, settle, tmp_path):
    x, y = pictures(80)
    x[50], x[71] = x[2], x[5][:, ::-1] // 2
    view, workspace = tab("Similar", x=x, y=y), window.workspace
    first, second = view.cases.ranking.rows[:2].tolist()
    qtbot.keyClick(view.cases, Qt.Key.Key_N)
    assert view.accept_all.text() == "Leave out all 1"
    workspace.keeper.undo()
    assert view.accept_all.text() == "Leave out all 2"
    workspace.keeper.redo()
    workspace.keeper.flush()
    settle()
    sources, path = workspace.sources, workspace.keeper.desk.store.path
    np.save(other := tmp_path / "other.npy", x[:5])
    for visited in (Source(str(other)),), sources:
        workspace.open_visit(Visit(visited))
        settle()
    view = window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Similar"))
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    assert view.cases.ranking.rows[0] == first
    qtbot.mouseClick(view.accept_all, LEFT)
    assert workspace.marks.left_out.rows.tolist() == [second]
    workspace.keeper.flush()
    settle()
    earlier = {
        key: value for key, value in json.loads(path.read_text()).items() if key != "rejected"
    }
    assert document_in(json.dumps(earlier).encode(), path).changes_text == "1 left out"


def test_the_chosen_test_set_is_searched_for_leaks(
    tab, window, qtbot, settle, monkeypatch, tmp_path
):
    x, other = pictures(60)[0], pictures(30, 1)[0]
    other[3] = x[11] // 2
    np.save(path := tmp_path / "other.npy", other)
    view = tab("Similar", start=False, x=x)
    for answer, shown in ([], "None"), ([str(path)], "other.npy"):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, a=answer: (a, ""))
        choose(view.start.test_set, "files")
        assert view.start.test_set.currentText() == shown
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    assert names(view) == ["#11", "test set #3"]
    qtbot.mouseClick(view.accept, LEFT)
    assert window.workspace.marks.left_out.rows.tolist() == [11]
    qtbot.mouseClick(view.again, LEFT)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "gone"))
    choose(view.start.test_set, "folder")
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    assert "gone" in view.start.problem.text()
    choose(view.start.test_set, "")
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    assert view.kind.findData("near_leak") < 0 <= view.kind.findData("outlier")


def test_the_chosen_predictions_judge_the_labels(tab, window, qtbot, settle):
    x, y = pictures(60)
    chances = np.eye(2)[y] * 0.998 + 0.001
    chances[8] = chances[9]
    view = tab("Similar", start=False, x=x, y=y, mine=chances)
    assert view.start.predictions.findData("y") < 0
    choose(view.start.predictions, "mine")
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    choose(view.kind, "suspect_label")
    assert view.cases.ranking.rows.tolist() == [8]
    qtbot.mouseClick(view.accept, LEFT)
    settle()
    assert window.workspace.whole["y"][8] == 1


def test_a_near_leak_leaves_out_the_training_row(tab, window, qtbot):
    x, x_test = pictures(60)[0], pictures(30, 1)[0]
    x_test[3] = x[11] // 2
    view = tab("Similar", x_train=x, x_test=x_test)
    assert names(view) == ["train #11", "test #3"]
    qtbot.mouseClick(view.accept, LEFT)
    assert window.workspace.marks.left_out.rows.tolist() == [11]


def test_find_similar_lists_the_row_its_copy_and_its_kind(tab, window, qtbot, settle):
    x, y = pictures(80)
    x[40] = x[6][:, ::-1]
    tab("Gallery", start=False, x=x, y=y)
    window.workspace.cursor.go_to_row(6)
    settle()
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_M)
    settle()
    listed = window.workspace.cursor.listed
    assert window.tabs.browsing and listed[:2].tolist() == [6, 40] and not y[listed[:20]].any()


def test_the_map_shows_a_row_under_the_pointer_and_its_lasso_lists_rows(
    tab, window, qtbot, settle, monkeypatch
):
    x, y = pictures(60)
    places = np.column_stack([y * 100 + np.arange(60) % 10, np.arange(60) // 10 * 4]).astype("f4")
    monkeypatch.setattr(layout, "_fitted", lambda *_: places)
    view = tab("Map", x=x, y=y)
    canvas = view.canvas
    canvas.grab()
    point = QPoint(*canvas.view.pixels(view.places)[33].tolist())
    assert canvas.grab().toImage().pixelColor(point).name() == "#ff8a3d"
    qtbot.mouseMove(canvas, point)
    settle()
    assert canvas.tile.name == "#33"
    right, bottom, middle = canvas.width() - 1, canvas.height() - 1, canvas.width() // 2
    qtbot.mousePress(canvas, LEFT, Qt.KeyboardModifier.ShiftModifier, QPoint(middle, 1))
    for corner in (right, 1), (right, bottom), (middle, bottom):
        qtbot.mouseMove(canvas, QPoint(*corner))
    qtbot.mouseRelease(canvas, LEFT, pos=QPoint(middle, bottom))
    settle()
    assert window.tabs.browsing
    assert window.workspace.cursor.listed.tolist() == np.flatnonzero(y).tolist()
    window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Map"))
    settle()
    canvas.grab()
    qtbot.mouseClick(canvas, LEFT, pos=QPoint(*canvas.view.pixels(view.places)[33].tolist()))
    settle()
    assert window.workspace.cursor.listed[0] == 33


def test_a_table_is_reviewed_and_other_data_ends_the_review(tab, open_arrays):
    x = np.random.default_rng(0).normal(size=(200, 6))
    x[:, 0] *= 1000
    x[9, 4] = 30
    view = tab("Similar", x=x)
    assert view.kind.currentData() == "outlier" and names(view)[0] == "#9"
    odd, near = (tile.cells[0] for tile in view.cases.tiles[0])
    assert (odd.name, odd.text, near.name) == ("x[4]", "30", "x[4]")
    assert not view.grab().isNull()
    open_arrays(other=x[:50])
    assert view.currentWidget() is view.start


def test_a_mixed_table_shows_its_text_first_also_of_the_test_set(
    window, open_paths, qtbot, settle, tmp_path
):
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abcdefgh  "), 60)) for _ in range(90)]
    lines = [f"{random.normal():.3f},{'ab'[n % 2]},{texts[n]}x,{n % 3}" for n in range(90)]
    for name, own in ("mine", lines[:60]), ("other", [lines[7], ",a,short,1", *lines[60:]]):
        (tmp_path / f"{name}.csv").write_text("\n".join(["size,shop,review,label", *own]))
    equip(window)
    open_paths(tmp_path / "mine.csv")
    view = window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Similar"))
    view._studying.test_set = (str(tmp_path / "other.csv"),)
    qtbot.mouseClick(view.start.run, LEFT)
    settle()
    assert names(view) == ["#7", "test set #0"] and not view.grab().isNull()
    for tile in view.cases.tiles[0]:
        assert [cell.name for cell in tile.cells] == ["review", "size", "shop"]
        assert tile.cells[0].text.split() == lines[7].split(",")[2].split()


def test_a_model_is_used_only_once_agreed_to(tab, monkeypatch):
    start = tab("Similar", start=False, x=pictures(10)[0]).start
    for agreed, chosen in (False, "pixels"), (True, "hf:a/b"):
        monkeypatch.setattr(
            QInputDialog, "getText", lambda *_, agreed=agreed, **__: ("a/b", agreed)
        )
        choose(start.embedding, "")
        assert start.embedding.currentData() == chosen


def left_out(window):
    return window.workspace.marks.left_out.rows.tolist()


def test_the_last_copy_stays_when_its_twin_is_left_out_already(tab, window, qtbot, settle):
    x, y = pictures(80)
    x[50], x[60], x[71] = x[2], x[2], x[5]
    view, keeper = tab("Similar", x=x, y=y), window.workspace.keeper
    keeper.commit("Out", setting(keeper.document, Place(""), np.array([2, 5]), ""))
    settle()
    captions = [each.caption for n in range(3) for each in view.cases.shown_tiles(n)]
    assert any(caption.startswith("left out") for caption in captions)
    assert view.accept_all.text() == "Leave out all 1"
    qtbot.mouseClick(view.accept_all, LEFT)
    settle()
    assert left_out(window) == [2, 5, 60] and not view.accept_all.isEnabled()


def test_the_other_copy_can_go_and_keys_work_after_the_slider(tab, window, qtbot, settle):
    x, y = pictures(80)
    x[50] = x[2]
    view = tab("Similar", x=x, y=y)
    qtbot.mouseClick(view.cut, LEFT, pos=QPoint(view.cut.width() - 3, view.cut.height() // 2))
    assert view.kind.currentText() == f"Look-alikes ({view.cases.count})"
    for key in Qt.Key.Key_Home, Qt.Key.Key_R:
        qtbot.keyClick(window.focusWidget(), key)
    settle()
    assert left_out(window) == [2]


def test_find_similar_takes_the_case_on_screen(tab, window, settle):
    x, y = pictures(80)
    x[50] = x[2]
    tab("Similar", x=x, y=y)
    next(each for each in window.menu("Fi&nd").actions() if "similar" in each.text()).trigger()
    settle()
    assert set(window.tabs.gallery.page.rows[:2].tolist()) == {2, 50}


def test_cards_and_the_map_show_accepted_labels(tab, window, qtbot, settle):
    x, y = pictures(120)
    y[7] = 0
    view = tab("Similar", x=x, y=y)
    choose(view.kind, "suspect_label")
    view.cut.setValue(view.cut.maximum())
    chart = window.tabs.show_tab([each for each, _ in window.tabs.titles].index("Map"))
    settle()
    before = chart._colourings["Class"].colours
    assert before[7] == before[0] != before[1]
    qtbot.mouseClick(view.accept_all, LEFT)
    settle()
    assert chart._colourings["Class"].colours[7] == before[1]
    assert view.cases.shown_tiles(0)[0].caption.endswith("0 → 1")


def test_a_cached_figure_does_not_change_what_an_embedding_is_kept_under():
    rows = Varying.of(np.array([[2, 3], [4, 3]]), np.dtype("u1"))
    before = identity_of([rows], Progress())
    assert rows.value_count == 18 and identity_of([rows], Progress()) == before
    assert identity_of([Varying.of(np.array([[2, 3], [5, 3]]), rows.dtype)], Progress()) != before
