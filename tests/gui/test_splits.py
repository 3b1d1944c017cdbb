"""A dataset with splits in the window: the bar, the comparison, and one export of them all."""

import os

import numpy as np
import pytest

import npylens
from gui.clicks import choose, click, press
from gui.converting import use_tool
from npylens_gui.views.tabs import OVERVIEW
from support import assert_same, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

ARRAYS = {
    "X_train": pictures(40, 8, 8) // 2,
    "y_train": np.arange(40) % 4,
    "X_test": pictures(10, 8, 8, seed=1),
    "y_test": np.array([0] * 5 + [3] * 5),
}


@pytest.fixture
def open_set(open_paths):
    def open_them(without=""):
        os.mkdir("set")
        for name in ARRAYS.keys() - {without}:
            np.save(f"set/{name}.npy", ARRAYS[name])
        return open_paths("set")

    return open_them


@pytest.fixture
def show(window, settle):
    def show_split(split):
        click(window.arrays.splits.buttons[split])
        settle()

    return show_split


def test_one_array_has_no_split_bar(window, open_arrays):
    open_arrays(x=ARRAYS["X_train"])
    assert not window.arrays.splits.isVisible()


def test_the_bar_leads_to_each_split_with_its_own_labels(window, open_set, show):
    open_set()
    buttons = window.arrays.splits.buttons
    assert [each.text() for each in buttons.values()] == ["train\n40", "test\n10"]
    show("test")
    assert [card.name for card in window.arrays.cards] == ["X_test", "y_test"]
    assert window.tabs.gallery.page.captions == list("0000033333")
    assert buttons["test"].isChecked() and not buttons["train"].isChecked()


def test_the_overview_compares_figures_and_class_shares(window, open_set, settle, qtbot):
    workspace = open_set()
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    overview = window.tabs.show_tab(OVERVIEW)
    settle()
    for line, name in enumerate(["X_train", "X_test"]):
        rows, low, high, mean, std = (overview.splits.item(line, at).text() for at in range(5))
        values = ARRAYS[name]
        assert (int(rows), int(low), int(high)) == (len(values), values.min(), values.max())
        assert (float(mean), float(std)) == pytest.approx((values.mean(), values.std()), rel=1e-3)
    shares = [bar.figure for bar in overview.balance.charts["y_train"].bars]
    assert shares == ["25.0% · 50.0%", "25.0% · 0.0%", "25.0% · 0.0%", "25.0% · 50.0%"]


def test_one_export_scales_every_split_by_the_training_rows(
    window, open_set, planned, settle, show
):
    open_set()
    show("test")
    press("X")
    use_tool(window, "Export TFRecords")
    choose(planned().scaling.method, "Min-max: 0…1, by the data's own range")
    assert "numbers of train" in planned().notes.text()
    click(planned().confirm)
    settle()
    written = npylens.open("set_tfrecords")
    assert_same(written.split("train")["y"][:], ARRAYS["y_train"])
    assert_same(written.split("test")["y"][:], ARRAYS["y_test"][1:])
    np.testing.assert_allclose(written.split("test")["X"][:], ARRAYS["X_test"][1:] / 127, 1e-6)


def test_a_test_set_without_labels_is_shown_and_exported(window, open_set, planned, settle, show):
    open_set(without="y_test")
    show("test")
    assert [card.name for card in window.arrays.cards] == ["X_test"]
    use_tool(window, "Export TFRecords")
    click(planned().confirm)
    settle()
    written = npylens.open("set_tfrecords")
    assert (list(written.split("train")), list(written.split("test"))) == (["X", "y"], ["X"])


def test_quick_changes_all_hold_and_in_every_split(open_set, settle):
    workspace = open_set()
    workspace.set_class_names("y_train", ["a", "b", "c", "d"])
    workspace.set_role("X_train", "mask:HW")
    workspace.show_split("test")
    settle()
    assert workspace.dataset.entry("y_test").class_names == ("a", "b", "c", "d")
    assert workspace.dataset.entry("X_test").role.kind == "mask"
