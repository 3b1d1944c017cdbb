"""The Health tab: findings, their rows, and their fixes."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest

import npylens
from gui.clicks import click, dialog, press, press_button
from gui.converting import pick_from
from npylens_gui.health import tab as health_tab
from support import assert_same, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

LABELS = np.random.default_rng(0).permutation(60) % 3


def faulty():
    images, labels = pictures(60, 8, 8), LABELS.copy()
    images[[40, 50]], labels[[40, 50]] = images[[3, 5]], labels[[3, 5]]
    images[20] = 9
    return images, labels


@pytest.fixture
def health(window):
    """Shows the tab, and returns it."""
    return lambda: window.tabs.show_tab([title for title, _ in window.tabs.titles].index("Health"))


@pytest.fixture
def checked(health, open_arrays, settle):
    images, labels = faulty()
    open_arrays(x=images, y=labels)
    click(health().run)
    settle()
    return health()


def card(tab, kind):
    (found,) = (card for card in tab.cards if card.finding.kind == kind)
    return found


def test_clean_data_raises_no_alarm(health, open_arrays, settle):
    open_arrays(x=pictures(60, 8, 8), y=LABELS)
    click(health().run)
    settle()
    assert (health().verdict.text(), health().cards) == ("Nothing found", [])


def test_a_click_shows_duplicates_side_by_side(window, checked, settle):
    assert "4 rows" in card(checked, "duplicate").sentence.text()
    click(card(checked, "duplicate"))
    settle()
    assert window.tabs.gallery.isVisible()
    assert window.tabs.gallery.page.rows.tolist() == [3, 40, 5, 50]


def test_fixes_and_marked_rows_reach_the_output(window, checked, planned, settle):
    window.workspace.marks.leave_out([0])
    for kind in ("duplicate", "constant"):
        click(card(checked, kind).fix)
        assert card(checked, kind).fix.text() == "In the recipe"
    press_button(checked, "Convert…")
    click(planned().confirm)
    settle()
    for name, source in zip("xy", faulty(), strict=True):
        assert_same(np.load(f"x_converted/{name}.npy"), np.delete(source, [0, 20, 40, 50], 0))
        assert_same(np.load(f"{name}.npy"), source)


def test_leaks_into_a_chosen_test_set(checked, pick_file, settle):
    np.save("test.npy", np.concatenate([pictures(5, 8, 8, seed=1), faulty()[0][[11, 12]]]))
    pick_file("test.npy")
    pick_from(checked.test_set, "Files…")
    settle()
    assert card(checked, "leak").finding.rows.tolist() == [11, 12]


def test_leaks_between_splits_are_found_unasked(health, open_paths, planned, settle):
    images = pictures(70, 8, 8)
    np.savez("set.npz", x_train=images[:60], y_train=LABELS, x_test=images[58:], y_test=LABELS[:12])
    open_paths("set.npz")
    click(health().run)
    settle()
    click(card(health(), "leak").fix)
    press_button(health(), "Convert…")
    click(planned().confirm)
    settle()
    assert_same(npylens.open("set_converted").split("train")["x"][:], images[:58])
    assert_same(npylens.open("set_converted").split("test")["x"][:], images[58:])


def test_rows_of_an_array_that_is_not_shown(window, health, open_arrays, settle):
    open_arrays(x=pictures(60, 8, 8), y=np.where(np.arange(59) == 4, np.nan, np.arange(59) / 7))
    click(health().run)
    settle()
    assert card(health(), "unequal_length")
    click(card(health(), "non_finite").rows)
    settle()
    assert (window.workspace.scene.main, window.workspace.cursor.row) == ("y", 4)


def test_findings_are_saved_but_never_over_data(checked, pick_file, settle):
    for _ in range(2):
        pick_file("found.json")
        click(checked.save)
        settle()
    saved = json.loads(Path("found.json").read_text())["findings"]
    assert {f["kind"]: f["rows"] for f in saved} == {"duplicate": [3, 5, 40, 50], "constant": [20]}
    assert dialog() is None
    pick_file("x.npy")
    click(checked.save)
    settle()
    assert "left alone" in dialog().message.text()
    assert_same(np.load("x.npy"), faulty()[0])


def test_findings_go_with_their_data(checked, open_arrays):
    open_arrays(other=pictures(5, 8, 8))
    assert not checked.cards
    assert not checked.save.isEnabled()


def test_cancel(health, open_arrays, settle, monkeypatch):
    open_arrays(x=faulty()[0])
    released, check = threading.Event(), health_tab.check_kept
    monkeypatch.setattr(health_tab, "check_kept", lambda *given: released.wait() and check(*given))
    click(health().run)
    press_button(health(), "Cancel")
    released.set()
    settle()
    assert health().report is None
    assert not health().bar.isVisible()


def test_enter_runs_the_check(health, open_arrays, settle):
    open_arrays(x=faulty()[0])
    press("Ctrl+5")
    press("Return")
    settle()
    assert health().report.findings
