"""A real window for each test."""

import gc
import os

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from npylens.base.errors import NpylensError
from npylens.opening.source import Source
from npylens_gui.window import Window
from support import allowed_name


@pytest.fixture
def qtbot(qtbot):
    """Under Wine, work on files takes many times as long, so every wait has more patience."""
    if "WINEPREFIX" in os.environ:
        wait = qtbot.waitUntil
        qtbot.waitUntil = lambda check, timeout=5000: wait(check, timeout=10 * timeout)
    return qtbot


@pytest.fixture
def new_window(qtbot, private_folders):
    """Makes shown, active windows of 1280×720. Any unexpected exception fails the test."""
    windows, problems = [], []

    def make():
        window = Window()
        window.workspace.problem.connect(problems.append)
        windows.append(window)
        window.resize(1280, 720)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return window

    # As in the product: a collection on a worker thread would free Qt objects there.
    gc.disable()
    yield make
    for window in windows:
        window.workspace.workers.shut_down()
        window.hide()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()
    for problem in problems:
        if not isinstance(problem, NpylensError):
            raise problem


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def settle(qtbot, window):
    """Waits until no worker of the window is running."""

    def wait():
        QCoreApplication.processEvents()
        while not window.workspace.workers.idle:
            qtbot.waitUntil(lambda: window.workspace.workers.idle, timeout=30_000)
            QCoreApplication.processEvents()

    return wait


@pytest.fixture
def open_paths(window, settle):
    """Opens SOURCE strings or paths in the window, and waits for the first page."""

    def open_them(*paths, options=None):
        window.workspace.open([Source.parse(str(path)) for path in paths], options)
        settle()
        return window.workspace

    return open_them


@pytest.fixture
def open_arrays(open_paths):
    """Saves each array as NAME.npy in the test's folder, and opens them together."""

    def open_them(**arrays):
        for name, array in arrays.items():
            np.save(allowed_name(f"{name}.npy"), array)
        return open_paths(*(f"{name}={allowed_name(name)}.npy" for name in arrays))

    return open_them
