import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from gui.clicks import choose, click, dialog, press, press_button, tile_colour
from npylens.app import visits as opening
from npylens.opening.source import Source
from npylens_gui.recent import recent_visits
from npylens_gui.theme import DARK, colours
from npylens_gui.views.tabs import GALLERY
from support import allowed_name, assert_same, pictures


def test_a_dropped_file_brings_its_labels_until_they_are_removed(window, settle, open_paths):
    np.save("X_train.npy", pictures(9, 8, 8))
    np.save("y_train.npy", np.arange(9) % 2)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(os.path.abspath("X_train.npy"))])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(9, 9), *how))
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 9), *how))
    settle()
    assert [Path(source.path).name for source in window.workspace.sources] == [
        "X_train.npy",
        "y_train.npy",
    ]
    press_button(window, "Remove")
    settle()
    assert list(window.workspace.dataset) == list(open_paths("X_train.npy").dataset) == ["X_train"]


def test_labels_are_added_by_dialog_and_given_names(window, open_arrays, settle, monkeypatch):
    workspace = open_arrays(x=pictures(4, 8, 8))
    np.save("kind.npy", [1, 0, 1, 2])
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (["kind.npy"], ""))
    press("Ctrl+L")
    settle()
    click(window.arrays.cards[1].more)
    menu = QApplication.activePopupWidget()
    click(menu, menu.actionGeometry(menu.actions()[0]).center())
    dialog().names.setPlainText("cat\n<i>dog\n")
    press_button(dialog(), "Apply")
    settle()
    assert window.tabs.gallery.page.captions == ["<i>dog", "cat", "<i>dog", "2"]
    assert workspace.options.classes == {"kind": ("cat", "<i>dog")}


def test_a_click_picks_among_arrays_of_different_lengths(window, open_paths, settle):
    np.savez(
        "d.npz",
        x_day=pictures(9, 8, 8),
        y_day=np.zeros(9),
        x_night=pictures(4, 8, 8),
        y_night=np.ones(4),
    )
    workspace = open_paths("d.npz")
    workspace.marks.leave_out([8])
    assert list(workspace.dataset) == ["x_day", "y_day"]
    click(window.arrays.cards[2], QPoint(5, 5))
    settle()
    assert list(workspace.dataset) == ["x_night", "y_night"] and not workspace.marks.left_out
    assert window.tabs.gallery.page.captions == ["1"] * 4


def test_opening_can_be_cancelled_and_leaves_what_was_open(
    window, open_arrays, settle, monkeypatch, qtbot
):
    workspace, gate = open_arrays(x=pictures(4, 8, 8)), threading.Event()

    def slow(sources, options, progress, glance):
        gate.wait(10)
        progress.check()

    monkeypatch.setattr(opening, "open_as_stored", slow)
    workspace.open([Source("other.npy")])
    qtbot.waitUntil(window.opening_page.isVisible)
    press_button(window.opening_page, "Cancel")
    gate.set()
    settle()
    assert window.tabs.gallery.isVisible() and list(workspace.dataset) == ["x"]


@pytest.mark.parametrize(("content", "cause"), [(None, "<b>.npy"), (b"<html></html>", "web page")])
def test_a_bad_file_says_why(window, open_paths, content, cause):
    name = "<b>.npy"
    if content:
        Path(name := allowed_name(name)).write_bytes(content)
    open_paths(name)
    assert window.failure_page.isVisible() and cause in window.failure_page.message.text()
    press("Esc")
    assert window.welcome.isVisible()


def test_a_cut_off_file_shows_its_rows_and_offers_salvage(window, open_paths, settle):
    np.save("x.npy", pictures(10, 8, 8))
    os.truncate("x.npy", 128 + 64 * 6 + 5)
    workspace = open_paths("x.npy")
    assert len(window.tabs.gallery.page.rows) == 6 and window.height() == 720
    press_button(window, "Use the whole rows")
    settle()
    assert workspace.options.salvage
    workspace.dataset.require_undamaged()


def test_files_of_one_sample_each_can_be_stacked(window, open_paths, settle):
    os.mkdir("each")
    for number, picture in enumerate(x := pictures(5, 32, 32, 3)):
        np.save(f"each/{number}.npy", picture)
    workspace = open_paths("each")
    press_button(window, "Make each file a row")
    settle()
    assert_same(workspace.dataset["each"][:], x)


def test_saving_over_an_open_file_offers_a_reload(window, open_arrays, settle):
    workspace = open_arrays(x=pictures(5000, 8, 8))
    np.save("x.npy", np.full((3, 8, 8), 99, np.uint8))
    press("End")
    settle()
    assert any("changed on disk" in text for text in window.tabs.notices.texts) and not dialog()
    press_button(window, "Reload")
    settle()
    assert len(workspace.dataset) == 3 and tile_colour(window, 0) == [99] * 3


def test_a_pickle_needs_trust_every_time(window, open_paths, settle):
    x, pairs = pictures(3, 8, 8), np.empty((3, 2), object)
    for number, picture in enumerate(x):
        pairs[number] = picture, number % 2
    np.save("pairs.npy", pairs)
    workspace = open_paths("pairs.npy")
    assert "--trust" not in window.failure_page.message.text()
    press_button(window, "I trust this file…")
    click(dialog().cancel)
    settle()
    assert not workspace.opened
    press_button(window, "I trust this file…")
    click(dialog().confirm)
    settle()
    assert_same(workspace.dataset[workspace.scene.main][:], x)
    assert window.tabs.gallery.page.captions == ["0", "1", "0"]
    workspace.close()
    assert '"trust_pickle":true' not in workspace.settings.path.read_text()
    assert open_paths("pairs.npy").failure


def test_a_headerless_dump_is_previewed_and_checked(window, open_paths, settle, qtbot):
    x = pictures(10, 6, 7).astype(">u2")
    x.tofile("dump.bin")
    workspace = open_paths("dump.bin")
    press_button(window, "Set type and shape…")
    form = dialog()
    choose(form.dtype, "uint16")
    click(form.big_endian, QPoint(8, 8))
    settle()
    form.shape.setEditText("11,11")
    qtbot.waitUntil(lambda: "not a whole number" in form.problem.text())
    assert not form.confirm.isEnabled()
    form.shape.setEditText("6,7")
    qtbot.waitUntil(form.confirm.isEnabled)
    assert len(form.strip.drawn.page.rows) > 1 and form.grab()
    click(form.confirm)
    settle()
    assert_same(workspace.dataset["dump"][:], x)


def test_one_dialog_joins_images_to_a_table(window, settle, qtbot):
    os.mkdir("slides")
    for number in range(4):
        Image.new("RGB", (12, 12), (number * 50,) * 3).save(f"slides/0{number}.tif")
    Path("labels.csv").write_text("label,id\nb,03\na,01\nc,99\n")
    press("Ctrl+I")
    form = dialog()
    form.folder.setText("slides")
    form.table.setText("labels.csv")
    qtbot.waitUntil(lambda: "99" in form.problem.text() + form.details.toPlainText())
    assert form.id.currentText() == "id"
    for box in (form.sizing.grey, form.sizing.resized, form.skip_bad):
        click(box, QPoint(8, 8))
    for side in form.sizing.sides:
        side.setValue(8)
    qtbot.waitUntil(form.confirm.isEnabled)
    click(form.confirm)
    settle()
    dataset, main = window.workspace.dataset, window.workspace.scene.main
    dataset.require_paired()
    assert dataset[main].row_bytes == 64
    assert dict(zip(dataset["label"][:], dataset[main][:].reshape(2, -1)[:, 0], strict=True)) == {
        "b": 150,
        "a": 50,
    }


def test_the_next_window_remembers_the_file_its_look_and_the_theme(
    window, new_window, open_arrays, settle, qtbot
):
    workspace = open_arrays(x=pictures(4, 8, 8, 3))
    workspace.set_role("x", "image:hwc:bgr")
    settle()
    workspace.adjust(levels=(3.0, 9.0))
    next(item for item in window.findChildren(QAction) if item.text() == "Dark").trigger()
    window.resize(790, 600)
    window.close()
    second = new_window()
    assert colours() == DARK
    press_button(second.welcome, "x.npy")
    qtbot.waitUntil(lambda: second.workspace.opened is not None)
    assert (second.workspace.look.levels, second.workspace.options.role) == (
        (3, 9),
        {"x": "image:hwc:bgr"},
    )


def test_a_role_that_the_file_has_outgrown_is_forgotten(open_arrays, settle):
    open_arrays(x=pictures(4, 8, 8, 3)).set_role("x", "image:hwc:bgr")
    settle()
    assert open_arrays(x=pictures(4, 8, 8)).options.role == {}


@pytest.mark.parametrize(
    "stored",
    [b"\xff{", b'{"version": 2}', b'{"version":1,"sections":{"recent":{"version":1,"items":[7]}}}'],
)
def test_damaged_settings_are_ignored(window, new_window, stored):
    path = window.workspace.settings.path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stored)
    assert recent_visits(new_window().workspace.settings) == []


def test_an_unexpected_error_comes_with_a_traceback_to_copy(window):
    try:
        raise KeyError("<s>")
    except KeyError as error:
        window.show_problem(error)
    press_button(dialog(), "Copy")
    assert "Traceback" in QApplication.clipboard().text() and "<s>" in dialog().message.text()


def test_further_parts_plug_in(window, open_arrays):
    built = []
    tab = window.add_tab("More", "health", lambda: built.append(QLabel("more")) or built[0])
    open_arrays(x=pictures(4, 8, 8))
    assert not built and window.tabs.bar.currentIndex() == GALLERY
    press(f"Ctrl+{tab + 1}")
    assert built[0].isVisible()
    window.add_close_guard(lambda: False)
    assert not window.close() and window.isVisible()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_gives_a_message():
    unset = "DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment["QT_QPA_PLATFORM"] = "xcb"
    command = [sys.executable, "-m", "npylens_gui", "--sample"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "there is no display" in result.stderr
