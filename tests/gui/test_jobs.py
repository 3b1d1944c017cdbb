"""The jobs bar: running, stopping, resuming, and what a finished job offers."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QDesktopServices

import npylens
from gui.clicks import click, dialog, press_button
from gui.converting import clipboard, job_lines, use_tool
from npylens.app.jobs import Order, carry_out
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.conversion import run
from npylens.conversion.recipe import Recipe
from npylens.formats.open_options import OpenOptions
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens_gui.app import equip
from support import assert_same, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

IMAGES = pictures(3000, 8, 8)
OUTPUT = Path("x_merged.npy")

KILLED_MIDWAY = """
import os
from npylens.app import jobs
from npylens.conversion import run
from npylens.base.progress import Progress
from npylens.conversion.recipe import Recipe
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.formats.npy import writer as npy

npy.PIECE_BYTES = 1 << 12
record = run.record_block
run.record_block = lambda *given: (record(*given), os._exit(9))
jobs.carry_out(jobs.Order("Merge", Recipe((Source("x.npy"),), Output("x_merged.npy"))), Progress())
"""


@pytest.fixture
def running(window, open_arrays, brake, qtbot):
    """A Merge that has written a part of its rows."""
    open_arrays(x=IMAGES)
    click(use_tool(window, "Merge").confirm)
    qtbot.waitUntil(lambda: bool((left := run.unfinished(OUTPUT)) and left.written))
    return job_lines(window)[0]


@pytest.fixture
def exported(window, open_arrays, settle):
    open_arrays(x=IMAGES[:50], y=np.arange(50) % 2)
    click(use_tool(window, "Export TFRecords").confirm)
    settle()
    return job_lines(window)[0]


@pytest.fixture
def next_start(new_window, qtbot):
    def start():
        window = new_window()
        window.commands = equip(window)
        qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
        return window

    return start


def test_browsing_goes_on_and_jobs_wait_their_turn(window, running, brake, qtbot, settle):
    qtbot.waitUntil(lambda: "left" in running.status.text())
    assert running.status.text().startswith("Writing") and "B/s" in running.status.text()
    window.workspace.cursor.turn(1)
    qtbot.waitUntil(lambda: bool(window.tabs.gallery.page and window.tabs.gallery.page.rows[0]))
    click(use_tool(window, "Merge").confirm)
    qtbot.waitUntil(lambda: len(job_lines(window)) == 2)
    assert job_lines(window)[1].status.text() == "Waiting · x_merged_2.npy"
    brake.set()
    settle()
    for name in ("x_merged.npy", "x_merged_2.npy"):
        assert_same(np.load(name), IMAGES)


def test_cancel_then_resume(window, running, brake, settle, next_start):
    press_button(running, "Cancel")
    settle()
    assert not OUTPUT.exists()
    (line,) = job_lines(window)
    assert "is kept in" in line.status.text()
    brake.set()
    press_button(line, "Resume")
    settle()
    assert_same(np.load(OUTPUT), IMAGES)
    assert [line.job.ending for line in job_lines(window)] == ["done"]
    assert not job_lines(next_start())


def test_cancel_then_discard(window, running, settle):
    press_button(running, "Cancel")
    settle()
    press_button(job_lines(window)[0], "Discard")
    settle()
    assert os.listdir() == ["x.npy"]
    assert not job_lines(window)


def test_closing_asks_first_and_the_next_start_resumes(window, running, brake, next_start, qtbot):
    QTimer.singleShot(0, lambda: press_button(dialog(), "Keep running"))
    assert not window.close()
    assert running.job.task.active
    QTimer.singleShot(0, lambda: press_button(dialog(), "Stop and close"))
    assert window.close()
    assert not OUTPUT.exists()
    with pytest.raises(npylens.NpylensError, match="unfinished"):
        npylens.verify(OUTPUT)

    brake.set()
    again = next_start()
    press_button(job_lines(again)[0], "Resume")
    qtbot.waitUntil(lambda: again.workspace.workers.idle, timeout=30_000)
    assert_same(np.load(OUTPUT), IMAGES)


def test_a_killed_job_is_listed_and_never_mixed_with_a_new_input(next_start, qtbot):
    np.save("x.npy", IMAGES)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY]).returncode == 9
    np.save("x.npy", IMAGES[::-2])
    window = next_start()
    assert job_lines(window)[0].status.text().startswith("Unfinished")
    press_button(job_lines(window)[0], "Resume")
    qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
    assert "x.npy has changed" in job_lines(window)[0].status.text()
    press_button(job_lines(window)[0], "Overwrite")
    qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
    assert_same(np.load(OUTPUT), IMAGES[::-2])


def test_resuming_asks_again_before_unpickling(next_start, qtbot):
    rows = np.empty(len(IMAGES), object)
    rows[:] = list(IMAGES)
    np.save("x.npy", rows)
    options = OpenOptions(trust_pickle=True)
    order = Order("Merge", Recipe((Source("x.npy"),), Output(str(OUTPUT)), options=options))
    stopping = Progress(lambda status: status.phase == "Writing" and stopping.cancel())
    with pytest.raises(Cancelled):
        carry_out(order, stopping)
    window = next_start()
    press_button(job_lines(window)[0], "Resume")
    qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
    press_button(job_lines(window)[0], "I trust this file…")
    assert not OUTPUT.exists()
    click(dialog().confirm)
    qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
    assert_same(np.load(OUTPUT), IMAGES)


def test_a_source_saved_over_during_a_job(window, running, brake, settle):
    np.save("x.npy", IMAGES[:10])
    brake.set()
    settle()
    assert "changed on disk" in job_lines(window)[0].status.text()
    assert window.workspace.stale
    assert not OUTPUT.exists()


def test_an_unexpected_exception_gives_details_to_copy(window, open_arrays, settle, monkeypatch):
    open_arrays(x=IMAGES)
    monkeypatch.setattr(run, "_write_piece", lambda *_: 1 / 0)
    # The fixture would take this for a failure of the test.
    window.workspace.problem.disconnect()
    click(use_tool(window, "Merge").confirm)
    settle()
    press_button(job_lines(window)[0], "Details")
    press_button(dialog(), "Copy")
    assert "Traceback" in clipboard() and "ZeroDivisionError" in clipboard()
    assert not OUTPUT.exists()


def test_open_folder_and_result(window, exported, settle, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    press_button(exported, "Open folder")
    assert [Path(url.toLocalFile()) for url in opened] == [Path("x_tfrecords").absolute()]
    press_button(exported, "Open result")
    settle()
    assert window.workspace.whole.entry("x").storage.medium.name == "TFRecord"
    assert_same(window.workspace.whole["x"][:], IMAGES[:50])


def test_verify_names_a_damaged_shard(window, exported, settle):
    press_button(exported, "Verify")
    settle()
    press_button(job_lines(window)[0], "Compare values")
    settle()
    assert "Every value matches" in job_lines(window)[0].status.text()
    (shard,) = Path("x_tfrecords").glob("data-*")
    shard.write_bytes(shard.read_bytes()[::-1])
    press_button(exported, "Verify")
    settle()
    assert f"{shard.name} has a wrong checksum" in job_lines(window)[0].status.text()


def test_a_missing_tensorflow_says_how_to_install_it(exported, settle, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    press_button(exported, "Test with TensorFlow")
    settle()
    assert "pip install tensorflow" in dialog().text.toPlainText()
