"""A plugin with fixtures for a window that can convert."""

import threading

import pytest
from PySide6.QtWidgets import QFileDialog

from gui.clicks import dialog
from npylens.conversion import run
from npylens.formats.npy import writer as npy
from npylens_gui.app import equip


@pytest.fixture
def commands(window):
    return equip(window)


@pytest.fixture
def planned(qtbot, settle):
    """Waits for the open dialog's plan and preview, and returns the dialog."""

    def wait():
        settle()
        qtbot.waitUntil(lambda: not dialog().planner.busy, timeout=30_000)
        settle()
        return dialog()

    return wait


@pytest.fixture
def brake(monkeypatch):
    """Holds every job after its first piece, until it is cancelled or this event is set."""
    released, write = threading.Event(), run._write_piece

    def held(writer, folder, piece, progress):
        while piece.rows.start and not released.wait(0.005):
            progress.check()
        return write(writer, folder, piece, progress)

    monkeypatch.setattr(npy, "PIECE_BYTES", 1 << 12)
    monkeypatch.setattr(run, "_write_piece", held)
    yield released
    released.set()


@pytest.fixture
def pick_file(monkeypatch):
    """Answers the system's file dialogs with a path."""

    def answer(path):
        for name, result in {
            "getOpenFileName": (str(path), ""),
            "getSaveFileName": (str(path), ""),
            "getOpenFileNames": ([str(path)], ""),
            "getExistingDirectory": str(path),
        }.items():
            monkeypatch.setattr(QFileDialog, name, lambda *_, result=result: result)

    return answer
