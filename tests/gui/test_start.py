"""The program as a desktop starts it: with no console, or by files dropped on its icon."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import pictures, saved

DROPS = """
import os
from npylens_gui.app import launch
window = launch([])
from PySide6.QtCore import QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
window.workspace.changed.connect(lambda: window.workspace.opened and QApplication.exit())
for name in "a=1.npy", "other.npy":
    url = QUrl.fromLocalFile(os.path.abspath(name))
    QApplication.sendEvent(QApplication.instance(), QFileOpenEvent(url))
QApplication.exec()
print(*(os.path.basename(source.path) for source in window.workspace.sources))
window.close()
"""
NO_CONSOLE = """
import os, pathlib, sys
sys.stdout = sys.stderr = None
{}
from npylens_gui import app, no_console
no_console._show_box = lambda text: pathlib.Path("box").write_text(text, "utf-8")
sys.exit(app.main())
"""


def test_files_dropped_on_the_dock_icon_open_together():
    saved(**{"a=1": pictures(4, 8, 8), "other": np.arange(4)})
    done = subprocess.run([sys.executable, "-c", DROPS], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "a=1.npy other.npy\n"), done.stderr


@pytest.mark.parametrize(
    ("fault", "shown"),
    [
        ("sys.modules['numpy'] = None", "could not start: ModuleNotFoundError"),
        ("sys.modules['PySide6.QtWidgets'] = None", "cannot open a window: import of PySide6"),
        ("sys.argv.append('--wrong')", "unrecognized arguments: --wrong"),
        pytest.param(
            "os.environ.update(QT_QPA_PLATFORM='absent', DISPLAY=':0')",
            'plugin "absent"',
            marks=pytest.mark.skipif(sys.platform == "win32", reason="Qt may show its own box"),
        ),
    ],
)
def test_with_no_console_a_failure_at_start_is_shown_in_a_box(fault, shown):
    done = subprocess.run([sys.executable, "-c", NO_CONSOLE.format(fault)], capture_output=True)
    assert done.returncode and shown in Path("box").read_text("utf-8")
