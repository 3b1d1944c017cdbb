import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QScrollArea

from gui.clicks import click, dialog, press, type_into
from manual import ROOT
from npylens.base.remedies import Remedy
from npylens_gui.problems import naming_controls
from npylens_gui.recent import recent_visits
from npylens_gui.settings import Settings
from npylens_gui.theme import DARK, LIGHT, theme
from npylens_gui.views.tabs import FIT, GALLERY, OVERVIEW, TABLE
from support import pictures


def choose_theme(window, name):
    next(item for item in window.findChildren(QAction) if item.text() == name).trigger()


def backgrounds(window):
    screen = window.grab().toImage()
    parts = window.tabs.gallery, window.arrays
    return [screen.pixelColor(part.mapTo(window, QPoint(3, 3))) for part in parts]


def test_a_chosen_theme_recolours_the_window(window, open_arrays):
    open_arrays(x=pictures(9, 8, 8))
    for name, shades in (("Dark", DARK), ("Light", LIGHT)):
        choose_theme(window, name)
        assert backgrounds(window) == [QColor(shades.canvas), QColor(shades.panel)]


def test_the_theme_follows_the_system_until_one_is_chosen(window, open_arrays, monkeypatch):
    open_arrays(x=pictures(9, 8, 8))
    hints = QGuiApplication.styleHints()
    monkeypatch.setattr(hints, "colorScheme", lambda: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert backgrounds(window)[0] == QColor(DARK.canvas)
    choose_theme(window, "Light")
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert backgrounds(window)[0] == QColor(LIGHT.canvas)


def test_settings_of_another_version_are_not_read_and_others_survive():
    Settings().set_items("sizes", 1, [3])
    Settings().set_text("theme", "Dark")
    assert (Settings().items("sizes", 1, int), Settings().items("sizes", 2, int)) == ([3], [])
    stored = json.loads(Settings().path.read_text())
    assert Settings().text("theme") == "Dark"
    Settings().path.write_text(json.dumps(stored | {"version": stored["version"] + 1}))
    assert Settings().text("theme") == ""


def test_settings_of_version_1_still_apply(new_window):
    path = Settings().path
    path.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/version1/settings.json", path)
    window = new_window()
    (visit,) = recent_visits(window.workspace.settings)
    assert [str(source) for source in visit.sources] == ["x=data/set.npz::images"]
    assert (visit.options.role, visit.options.resize) == ({"x": "image:chw"}, (8, 8))
    assert (visit.look.levels, visit.look.channel, visit.tile_side) == ((0, 9), 1, 60)
    assert (window.workspace.batch.rows, theme().mode) == (250, "Dark")


def test_the_batch_size_and_the_typed_memory_carry_over(window, new_window, open_arrays, qtbot):
    workspace = open_arrays(x=pictures(300, 10, 10))
    fit = window.tabs.show_tab(FIT)
    type_into(fit.batch, "250")
    type_into(fit.memory, "12")
    QApplication.processEvents()
    texts = [line.text() for line in window.arrays.memory.findChildren(QLabel) if line.isVisible()]
    assert texts[texts.index("batch of 250") + 1] == "100 kB"
    second = new_window()
    second.workspace.open(workspace.sources)
    qtbot.waitUntil(lambda: second.workspace.opened is not None)
    fit = second.tabs.show_tab(FIT)
    assert fit.batch.value() == 250 and "12.0 GB" in fit.sentence.text()


def test_row_keys_do_nothing_where_no_rows_are_seen(window, open_arrays):
    workspace = open_arrays(x=pictures(500, 8, 8))
    press("Ctrl+3")
    for keys in ("X", "End", "R"):
        press(keys)
    assert (workspace.cursor.row, len(workspace.marks.left_out)) == (0, 0)


def test_help_lists_the_keys(window):
    press("F1")
    texts = [line.text() for line in dialog().findChildren(QLabel)]
    assert texts[texts.index("Go to row") + 1].endswith("G")


def test_tab_reaches_every_control(window, open_arrays):
    open_arrays(x=pictures(500, 6, 16, 16, 3), y=np.arange(500) % 3)
    reached = set()
    for _ in range(60):
        press("Tab")
        reached.add(QApplication.focusWidget())
    controls = window.panels.findChildren(QAbstractButton) + window.panels.findChildren(QComboBox)
    assert {item for item in controls if item.isVisible() and item.isEnabled()} <= reached


@pytest.mark.parametrize("tab", [GALLERY, TABLE, OVERVIEW, FIT])
def test_nothing_is_clipped_at_1280_by_720(window, open_arrays, settle, tab):
    rows = np.arange(300)
    open_arrays(x=pictures(300, 32, 32, 3), y=(rows % 3).astype(str), targets=np.ones((300, 51)))
    window.tabs.show_tab(tab)
    settle()
    window.grab()
    assert window.size().toTuple() == (1280, 720)
    for area in window.findChildren(QScrollArea):
        assert not area.isVisible() or area.widget().width() <= area.viewport().width()
    for control in window.panels.findChildren(QAbstractButton):
        if control.isVisible() and control.text():
            assert control.width() >= control.sizeHint().width(), control.text()


def test_markup_in_a_class_shows_as_typed(window, open_arrays, settle, qtbot):
    workspace = open_arrays(x=pictures(4, 8, 8), y=np.array(["<s>a&b", "c"] * 2))
    qtbot.waitUntil(lambda: workspace.census.counts is not None)
    assert window.tabs.gallery.page.captions[0] == "<s>a&b"
    grid = window.tabs.show_tab(TABLE).grid
    settle()
    assert "&lt;s&gt;a&amp;b" in grid.page.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    bars = window.tabs.show_tab(OVERVIEW).balance.charts["y"]
    click(bars, QPoint(9, 5))
    settle()
    assert window.tabs.find_bar.chips.titles == ["y = <s>a&b"]
    assert workspace.cursor.page_rows(0).tolist() == [0, 2]


def test_messages_name_the_windows_controls_and_leave_the_users_text_alone():
    message = "my --raw file.npy is odd. Use " + Remedy("raw") + " or " + Remedy("pad", (9, 4), "x")
    assert naming_controls(message, {"raw": "Shape…"}) == (
        "my --raw file.npy is odd. Use “Shape” or “Convert… ▸ Pad” (x=9,4)"
    )
