"""The longest that the window stands still on a table of very many columns, in each view.

It draws on the real display when there is one. Set QT_QPA_PLATFORM=offscreen to do without.
"""

import os
import time
from functools import partial

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from harness import finish, report, scratch
from npylens.opening.source import Source
from npylens_gui.app import launch
from npylens_gui.convert.commands import Commands
from npylens_gui.views.tabs import TABLE

ROWS, FEW, MANY = 100, 200, 20_000


def write_table(path, columns):
    """Half of the columns hold classes, and half measurements."""
    random = np.random.default_rng(0)
    values = random.random((ROWS, columns)).round(3)
    values[:, ::2] = random.integers(0, 3, (ROWS, columns // 2))
    np.savetxt(
        path, values, "%g", ",", header=",".join(f"c{n}" for n in range(columns)), comments=""
    )
    return str(path)


def longest_stall(window, begin):
    """The most seconds that the main thread worked without a break, until all was shown."""
    stalls = []

    def timed(work):
        start = time.thread_time()
        work()
        stalls.append(time.thread_time() - start)

    timed(begin)
    timed(QApplication.processEvents)
    while not window.workspace.workers.idle:
        timed(partial(QApplication.processEvents, QEventLoop.ProcessEventsFlag.WaitForMoreEvents))
    timed(QApplication.processEvents)
    return max(stalls)


def stalls_in_views(window, path):
    stalls = {"Opening": longest_stall(window, partial(window.workspace.open, [Source(path)]))}
    for number, (title, _) in enumerate(window.tabs.titles):
        stalls[title] = longest_stall(window, partial(window.tabs.show_tab, number))
    table = window.tabs.show_tab(TABLE)
    longest_stall(window, table.update)
    stalls["Sort by a heading"] = longest_stall(window, table.grid.sort_by)
    stalls["Plot"] = longest_stall(window, table.plot_column)
    stalls["Add a filter"] = longest_stall(window, window.tabs.find_bar.ask_filter)
    QApplication.activeModalWidget().reject()
    window.tabs.show_tab(0)
    for name in ("normalise", "export", "convert"):
        action = window.findChild(Commands).actions[name]
        stalls[action.iconText()] = longest_stall(window, action.trigger)
        (QApplication.activeModalWidget() or QApplication.activeWindow()).reject()
    return stalls


def wide() -> None:
    with scratch() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_CACHE_HOME"] = str(folder)
        window = launch([])
        window.workspace.settings.path = folder / "settings.json"
        few = stalls_in_views(window, write_table(folder / "few.csv", FEW))
        many = stalls_in_views(window, write_table(folder / "many.csv", MANY))
        window.close()
    for view, seconds in many.items():
        detail = f"{few[view] * 1000:.0f} ms at first use, on {FEW} columns"
        report(f"Longest stall on {MANY:,} columns: {view}", seconds * 1000, " ms", 200, detail)


if __name__ == "__main__":
    finish(wide)
