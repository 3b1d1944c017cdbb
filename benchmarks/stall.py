"""The longest that the window stands still during each one-click job, while the user pages.

It draws on the real display when there is one. Set QT_QPA_PLATFORM=offscreen to do without.
"""

import os
import shutil
import time
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from harness import finish, report, scratch, write_random
from npylens.base.wording import counted, size_text
from npylens_gui.app import launch
from npylens_gui.convert.commands import Commands
from npylens_gui.window import Window
from window import page_down, run_for, run_until

SHARDS, SHARD_SHAPE = 30, (500, 150, 150, 3)
TICK_MS, PAGE_MS = 2, 100


def pauses_during(window: Window, action: str) -> tuple[str, list[float]]:
    """The job's title, and the seconds between the ticks of a timer from Enter to its end."""
    commands = window.findChild(Commands)
    jobs, cursor = commands.conversions.jobs, window.workspace.cursor
    commands.actions[action].trigger()
    dialog = QApplication.activeModalWidget()
    run_until(lambda: not dialog.planner.busy)
    if dialog.planner.error:
        raise dialog.planner.error
    ticks = [time.perf_counter()]
    clock, pager = QTimer(timerType=Qt.TimerType.PreciseTimer), QTimer()
    clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
    pager.timeout.connect(lambda: page_down(window))
    clock.start(TICK_MS)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    window.activateWindow()
    pager.start(PAGE_MS)
    run_until(lambda: not jobs.active)
    run_for(0.1)
    for timer in (clock, pager):
        timer.stop()
    job = jobs.listed[-1]
    assert job.ending == "done", job.message
    assert cursor.page, "no page was turned"
    cursor.move_to(0)
    (shutil.rmtree if job.output.is_dir() else os.remove)(job.output)
    return job.title, [later - earlier for earlier, later in pairwise(ticks)]


def stall() -> None:
    with scratch() as folder:
        os.environ["XDG_CONFIG_HOME"] = str(folder)
        shards = Path(folder, "shards")
        shards.mkdir()
        size = sum(
            write_random(shards / f"{number}.npy", SHARD_SHAPE).stat().st_size
            for number in range(SHARDS)
        )
        window = launch([str(shards)])
        window.workspace.settings.path = folder / "settings.json"
        window.activateWindow()
        run_until(lambda: window.tabs.gallery.page and window.workspace.workers.idle)
        for action in ("merge", "normalise", "export"):
            title, pauses = pauses_during(window, action)
            long = counted(sum(pause > 0.016 for pause in pauses), "pause")
            detail = f"{size_text(size)} in {sum(pauses):.1f} s; {long} over 16 ms"
            report(
                f"Longest stall during {title}, while paging", max(pauses) * 1000, " ms", 50, detail
            )
        window.close()


if __name__ == "__main__":
    finish(stall)
