"""The window: launch, page turns, a held key, memory over many pages, and filtering.

It draws on the real display when there is one. Set QT_QPA_PLATFORM=offscreen to do without.
"""

import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from harness import finish, report, scratch, write_random
from npylens.app.display.filters import OfClass
from npylens.app.display.query import Query
from npylens_gui.app import launch as launch_window
from npylens_gui.views.gallery import TILE_SIDES
from npylens_gui.window import Window

ROWS, PICTURE = 1_500_000, (150, 150, 3)
WRITTEN_ROWS = 20_000
KEY_REPEAT_SECONDS = 1 / 30

# Each prints its resident bytes once its first picture has been painted.
BARE = """
import numpy as np, pyqtgraph as pg
app = pg.mkQApp()
view = pg.GraphicsView()
view.addItem(pg.ImageItem(np.zeros((150, 150, 3), np.uint8)))
view.resize(1280, 800)
view.show()
while not view.windowHandle().isExposed():
    app.processEvents()
view.viewport().repaint()
"""
OURS = """
import sys
from npylens_gui.app import launch
window = launch(sys.argv[1:])
from PySide6.QtCore import QEventLoop
view = window.tabs.gallery
while not (view.page and window.windowHandle().isExposed()):
    QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
view.repaint()
"""
ENDING = """
print(flush=True)
import os, psutil
print(psutil.Process().memory_info().rss, flush=True)
os._exit(0)
"""


def write_dataset(folder: Path, written: int) -> list[str]:
    """A 101 GB file that is sparse after its first `written` rows, and a class for each row."""
    images = np.lib.format.open_memmap(folder / "x.npy", "w+", np.uint8, (ROWS, *PICTURE))
    start = images.offset
    del images
    block = np.load(write_random(folder / "block.npy", (100, *PICTURE)))
    with open(folder / "x.npy", "r+b") as file:
        file.seek(start)
        for _ in range(written // len(block)):
            block.tofile(file)
    np.save(folder / "y.npy", np.random.default_rng(0).integers(0, 10, ROWS))
    os.environ["XDG_CONFIG_HOME"] = str(folder)
    return [str(folder / name) for name in ("x.npy", "y.npy")]


def run_for(seconds: float) -> None:
    loop, timer = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(seconds * 1000))
    loop.exec()


def run_until(reached: Callable[[], object]) -> None:
    while not reached():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


@contextmanager
def browsing(written: int) -> Iterator[Window]:
    """The window on the large file, with at least 100 tiles a page."""
    with scratch() as folder:
        window = launch_window(write_dataset(folder, written))
        workspace = window.workspace
        # Where XDG_CONFIG_HOME has no say, the user's own settings stay unchanged all the same.
        workspace.settings.path = folder / "settings.json"
        window.resize(1920, 1080)
        window.activateWindow()
        run_until(lambda: workspace.census.counts and window.isActiveWindow())
        for side in reversed(TILE_SIDES):
            if workspace.cursor.page_size < 100:
                workspace.set_tile_side(side)
        run_until(lambda: workspace.workers.idle)
        yield window
        workspace.close()
        window.close()


def page_down(window: Window) -> None:
    QTest.keyClick(window.tabs.gallery, Qt.Key.Key_PageDown)


def first_picture(code: str, arguments: list[str]) -> tuple[float, int]:
    """Seconds and resident bytes."""
    start = time.perf_counter()
    command = [sys.executable, "-c", code + ENDING, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return time.perf_counter() - start, int(process.stdout.readline())


def launch() -> None:
    with scratch() as folder:
        paths = write_dataset(folder, 200)[:1]
        # Both run from compiled bytecode, as installed packages do. The first round compiles it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        rounds = [(first_picture(OURS, paths), first_picture(BARE, [])) for _ in range(12)][1:]
    ours, bare = (statistics.median(turn[side][0] for turn in rounds) for side in (0, 1))
    work, detail = "Launch to the first picture of 101 GB", f"{ours:.2f} s against {bare:.2f} s"
    report(f"{work}, against a bare pyqtgraph window", ours / bare, "×", 1.5, detail)
    report("Memory at the first picture", max(turn[0][1] for turn in rounds) / 1e6, " MB", 250)


def page_turn() -> None:
    """All that the main thread does for a turn, until the row panel and read-ahead are done."""
    with browsing(WRITTEN_ROWS) as window:
        workspace, spent, ready = window.workspace, [], 0
        for _ in range(100):
            start = time.thread_time()
            page_down(window)
            ready += window.tabs.gallery.page is not None
            run_until(lambda: workspace.workers.idle)
            QApplication.processEvents()
            spent.append(time.thread_time() - start)
        work = f"Turn a page of {workspace.cursor.page_size} images of 150×150×3, main thread"
        detail = f"the slowest of 100 took {max(spent) * 1000:.1f} ms"
        report(work, statistics.median(spent) * 1000, " ms", 16, detail)
        report("Pages that had not been read ahead", 100 - ready, "", 0)


def held_key() -> None:
    with browsing(WRITTEN_ROWS) as window:
        gallery, cursor = window.tabs.gallery, window.workspace.cursor
        stale = shown = threads = 0
        for _ in range(150):
            QTest.simulateEvent(gallery, True, Qt.Key.Key_PageDown, Qt.NoModifier, "", True)
            threads = max(threads, threading.active_count() - 1)
            run_for(KEY_REPEAT_SECONDS)
            shown += gallery.page is not None
            stale += bool(gallery.page and gallery.page.rows[0] != cursor.page * cursor.page_size)
        page_down(window)
        start = time.perf_counter()
        run_until(lambda: gallery.page)
        wait = time.perf_counter() - start
        detail = f"a page was up after {shown} of 150 repeats"
        report("Stale pages while PageDown is held", stale, "", 0, detail)
        report("Reads at once while PageDown is held", threads, "", 2, "a page and a row")
        report("From letting go to the last page", wait * 1000, " ms", 200)


def many_pages() -> None:
    with browsing(200) as window:
        resident = []
        for turns in (200, 1000):
            for _ in range(turns):
                page_down(window)
                run_until(lambda: window.tabs.gallery.page)
                QApplication.processEvents()
            run_until(lambda: window.workspace.workers.idle)
            resident.append(psutil.Process().memory_info().rss / 1e6)
        detail = f"from {resident[0]:.0f} MB to {resident[1]:.0f} MB"
        report("Memory gained in 1,000 page turns", resident[1] - resident[0], " MB", 10, detail)


def filtering() -> None:
    with browsing(200) as window:
        cursor, scene, seconds = window.workspace.cursor, window.workspace.scene, []
        for label in range(9):
            start = time.perf_counter()
            cursor.find(scene, Query((OfClass.of(scene, "y", label),)))
            run_until(lambda: not cursor.search.busy)
            seconds.append(time.perf_counter() - start)
            run_until(lambda: window.workspace.workers.idle)
        report(f"Filter {ROWS:,} labels", statistics.median(seconds), " s", 0.2)


if __name__ == "__main__":
    finish(launch, page_turn, held_key, many_pages, filtering)
