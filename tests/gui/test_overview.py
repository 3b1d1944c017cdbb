"""The Overview's figures are those of the rows that an export would hold."""

import numpy as np
import pytest

from npylens_gui.views.tabs import GALLERY, OVERVIEW


def test_left_out_rows_count_in_no_figure_of_any_split(window, open_paths, settle):
    random = np.random.default_rng(0)
    train, test = random.normal(size=(30, 40)), random.normal(size=(10, 40))
    train[3], train[7, 0], test[2] = 1000, np.nan, -500
    np.savez("data.npz", x_train=train, x_test=test)
    workspace = open_paths("data.npz")
    overview = window.tabs.show_tab(OVERVIEW)
    settle()
    assert (overview.summary.overall.max, overview.summary.overall.nan) == (1000, 1)

    window.tabs.show_tab(GALLERY)
    for split, rows in ("test", [2]), ("train", [3, 7]):
        workspace.show_split(split)
        settle()
        workspace.marks.leave_out(rows)
        settle()
    window.tabs.show_tab(OVERVIEW)
    settle()
    kept, figures = np.delete(train, [3, 7], axis=0), overview.summary.overall
    assert (figures.max, figures.nan, overview.summary.counts.sum()) == (kept.max(), 0, kept.size)
    assert figures.mean == pytest.approx(kept.mean())
    assert "Without the 2 rows" in overview.status.text()
    assert [overview.splits.item(line, 0).text() for line in (0, 1)] == ["28", "9"]
    least = float(overview.splits.item(1, 1).text().replace("−", "-"))
    assert least == pytest.approx(np.delete(test, 2, axis=0).min(), rel=1e-2)

    workspace.keeper.undo()
    settle()
    assert overview.summary.overall.max == 1000


def test_nothing_is_measured_once_every_row_is_left_out(window, open_arrays, settle):
    workspace = open_arrays(x=np.ones((3, 40)))
    workspace.marks.leave_out([0, 1, 2])
    overview = window.tabs.show_tab(OVERVIEW)
    settle()
    assert overview.summary.counts.sum() == 0
