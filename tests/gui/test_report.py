"""Saving a report from the window."""

from pathlib import Path

import numpy as np
from PySide6.QtGui import QDesktopServices

import npylens
from gui.clicks import press_button
from support import pictures

pytest_plugins = ["gui.job_fixtures"]


def test_the_window_saves_the_report_that_python_does(
    commands, window, open_arrays, pick_file, settle, monkeypatch
):
    (save,) = (each for each in window.menu("&File").actions() if "repor" in each.text())
    assert not save.isEnabled()
    open_arrays(x=pictures(30, 8, 8), y=np.arange(30) % 3)
    for name in "x.npy", "window.png", "report":
        pick_file(Path(name).absolute())
        save.trigger()
        settle()
    jobs = commands.conversions.jobs
    assert [job.ending for job in jobs.listed] == ["failed", "done", "done"]
    npylens.show(npylens.open("x.npy", "y.npy"), "python.png")
    assert Path("window.png").read_bytes() == Path("python.png").read_bytes()
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", shown.append)
    jobs.remove(jobs.listed[1])
    press_button(window.centralWidget(), "Open")
    assert "30 rows" in Path(shown[0].toLocalFile()).read_text("utf-8")
