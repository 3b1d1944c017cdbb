"""The first pictures of a large folder, while its other files are being checked."""

import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.clicks import click, press, press_button
from npylens.formats import glance
from npylens.opening.source import Source
from npylens_gui import workspace as opening
from npylens_gui.recent import recent_visits
from support import pictures

COUNT = 400


@pytest.fixture
def looking(window, qtbot, settle, monkeypatch):
    """The page of a first look, and a function that lets the check end."""
    sizes = {"MANY_FILES": 100, "FIRST_ROWS": 100, "_FIRST_FILES": 100, "_LATER_FILES": 10}
    for name, size in sizes.items():
        monkeypatch.setattr(glance, name, size)
    for row, image in enumerate(pictures(COUNT, 80, 80, 3)):
        path = Path("in", "cat" if row < COUNT / 2 else "dog", f"{row}.bmp")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[:40] if row == 150 else image).save(path)
    gate, open_all = threading.Event(), opening.open_all

    def held_up(*arguments):
        arguments[-1].begin("Checking the pictures", COUNT, "files", 123)
        gate.wait(30)
        return open_all(*arguments)

    monkeypatch.setattr(opening, "open_all", held_up)
    window.workspace.open([Source("in")])
    qtbot.waitUntil(lambda: window.workspace.first_look is not None)
    page = window.first_look_page
    qtbot.waitUntil(lambda: "123 of 400 files" in page.status.text() and bool(page.gallery.page))
    yield page, lambda: (gate.set(), settle())
    gate.set()


def test_nothing_provisional_can_be_used_and_the_facts_follow(window, looking):
    (page, finish), workspace = looking, window.workspace
    assert page.isVisible() and "provisional" in page.about.text()
    assert page.gallery.page.captions[0] == "cat"
    assert not (workspace.opened or window.menus.on_data or recent_visits(workspace.settings))
    finish()
    assert window.tabs.gallery.isVisible() and window.tabs.gallery.hasFocus()
    assert len(workspace.dataset) == COUNT and workspace.scene.sizes_vary
    assert any("150.bmp" in text for text in window.tabs.notices.texts)


def test_place_selection_and_marks_last(window, looking):
    (page, finish), workspace = looking, window.workspace
    click(page.gallery, page.gallery.tile_rect(2).center())
    press("Del")
    press("PgDown")
    first = page.gallery.rows[0]
    assert first > 0
    for place in 1, 3:
        point = page.gallery.tile_rect(place).center()
        keys = Qt.KeyboardModifier.ControlModifier
        QTest.mouseClick(page.gallery, Qt.MouseButton.LeftButton, keys, point)
    selected = page.preview.selection.rows
    assert {first + 1, first + 3} <= set(selected)
    finish()
    assert workspace.cursor.row == first + 3 and workspace.marks.left_out.rows.tolist() == [2]
    assert np.array_equal(workspace.selection.rows, selected)


def test_the_check_can_be_cancelled(window, looking):
    page, finish = looking
    press_button(page, "Cancel")
    finish()
    assert window.welcome.isVisible() and not (window.workspace.opened or page.preview.opened)


def test_a_check_that_fails_says_why(window, looking):
    Path("in").rename("elsewhere")
    looking[1]()
    assert window.failure_page.isVisible() and not window.workspace.first_look
