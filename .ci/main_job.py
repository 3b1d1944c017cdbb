"""The main job, run in an empty folder: `export` with a plain install, then `read_back`."""

import importlib.util
import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from npylens_resources import SAMPLE

HERE = Path.cwd()
os.environ["QT_QPA_PLATFORM"] = "offscreen"
for name in "CONFIG_HOME", "CACHE_HOME", "DATA_HOME", "DOCUMENTS_DIR":
    (HERE / name.lower()).mkdir(exist_ok=True)
    os.environ[f"XDG_{name}"] = str(HERE / name.lower())


def npylens(*arguments):
    return subprocess.check_output([Path(sys.executable).with_name("npylens"), *arguments])


def wait_for(condition):
    from PySide6.QtTest import QTest

    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "the window did not get there in a minute"
        QTest.qWait(5)
        time.sleep(0.005)  # Lets the workers have the interpreter.
    return found


def exported():
    return [manifest.parent for manifest in HERE.glob("documents_dir/**/npylens.json")]


def export():
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QDialog

    from npylens.opening.source import Source
    from npylens_gui.app import launch

    assert HERE in SAMPLE.parents and not importlib.util.find_spec("tensorflow")
    shape = [1_500_000, 150, 150, 3]
    np.lib.format.open_memmap("huge.npy", "w+", "u1", tuple(shape))
    assert json.loads(npylens("info", "huge.npy", "--json"))["columns"]["huge"]["shape"] == shape
    npylens("convert", "huge.npy", "--rows", "0:1000", "--to", "tfrecord", "-o", "part")
    npylens("verify", "part", "--values")

    window = launch(["--sample"])
    window.activateWindow()
    wait_for(lambda: window.tabs.gallery.page and window.isActiveWindow())
    QTest.keyClick(window, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(wait_for(lambda: window.findChild(QDialog)), Qt.Key.Key_Return)
    wait_for(lambda: exported() and window.workspace.workers.idle)
    window.workspace.open([Source("huge.npy")])
    wait_for(lambda: "huge" in (window.workspace.dataset or ()) and window.tabs.gallery.page)
    assert window.close()


def read_back():
    [folder] = exported()
    load = runpy.run_path(str(folder / "load.py"))["load"]
    [batch] = load(batch_size=1000, x="image", y="label").as_numpy_iterator()
    for values, name in zip(batch, ("images.npy", "labels.npy"), strict=True):
        np.testing.assert_array_equal(values, np.load(SAMPLE / name), strict=True)
    print("TensorFlow read back what the installed wheel exported.")


{"export": export, "read_back": read_back}[sys.argv[1]]()
