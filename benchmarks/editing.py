"""A keypress, and the save behind it, when there are 100,000 edits already.

It draws on the real display when there is one. Set QT_QPA_PLATFORM=offscreen to do without.
"""

import os
import statistics
import time
from itertools import cycle, islice

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from harness import finish, report, scratch, write_random
from npylens.app.work.actions import with_edits
from npylens.data.edit_table import EditTable, Patch, Place
from npylens_gui.app import launch
from window import run_for, run_until

ROWS, EDITS, PRESSES = 300_000, 100_000, 200
KEYS = (Qt.Key.Key_3, Qt.Key.Key_Right, Qt.Key.Key_X, Qt.Key.Key_Right, Qt.Key.Key_7)


def with_many_edits(workspace):
    random = np.random.default_rng(0)
    rows = random.choice(ROWS, EDITS, replace=False).tolist()
    # Classes that no row has, so that none of the edits is idle.
    relabelled = Patch.of({row: str(10 + row % 5) for row in rows[::2]})
    left_out = Patch.of(dict.fromkeys(rows[1::2], ""))
    edits = EditTable({Place("", "y"): relabelled, Place(""): left_out})
    workspace.keeper.commit("Load", with_edits(workspace.keeper.document, edits))
    run_until(lambda: workspace.keeper.saved and workspace.workers.idle)
    assert len(workspace.keeper.document.edits) == EDITS


def keypress() -> None:
    with scratch() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(folder)
        np.save(folder / "y.npy", np.arange(ROWS) % 10)
        window = launch(
            [str(write_random(folder / "x.npy", (ROWS, 28, 28))), str(folder / "y.npy")]
        )
        workspace, gallery = window.workspace, window.tabs.gallery
        workspace.settings.path = folder / "settings.json"
        window.activateWindow()
        run_until(lambda: workspace.census.counts and window.isActiveWindow())
        with_many_edits(workspace)
        answered, saves = [], []
        for number, key in enumerate(islice(cycle(KEYS), PRESSES), 1):
            start = time.perf_counter()
            QTest.keyClick(gallery, key)
            gallery.repaint()
            answered.append(time.perf_counter() - start)
            if number % 20:
                run_for(0.03)
            else:
                run_until(lambda: workspace.keeper.saved and workspace.workers.idle)
                saves.append(time.perf_counter() - start)
        assert len(workspace.keeper.document.edits) > EDITS
        window.close()
    detail = f"the median took {statistics.median(answered) * 1000:.0f} ms"
    work = f"Slowest of {PRESSES} keypresses on {EDITS:,} edits, until it is painted"
    report(work, max(answered) * 1000, " ms", 50, detail)
    report("Longest wait from a keypress until it is on disk", max(saves), " s", 1)


if __name__ == "__main__":
    finish(keypress)
