"""The `npylens-gui` command."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from npylens_gui.no_console import failures_shown, stop_now

if TYPE_CHECKING:
    from PySide6.QtCore import QtMsgType

    from npylens_gui.convert.commands import Commands
    from npylens_gui.window import Window

_WAY_OUT = (
    "It needs a desktop (or `ssh -X`) and Qt's system libraries, which `make run` installs."
    if sys.platform == "linux"
    else "Install Qt again, with: pip install --force-reinstall PySide6-Essentials"
)
_NO_WINDOW = (
    "npylens-gui cannot open a window: {}\n"
    f"{_WAY_OUT}\nThe `npylens` command does the same work without a display."
)


def main(arguments: Sequence[str] | None = None) -> int:
    with failures_shown():
        window = launch(arguments)
    from PySide6.QtWidgets import QApplication

    sys.excepthook = lambda _kind, error, _trace: window.show_problem(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    return QApplication.exec()


def launch(arguments: Sequence[str] | None = None) -> "Window":
    """Shows the window and starts opening, short of running the event loop."""
    # Importing makes no garbage worth the time. Later, the main thread collects by a timer.
    gc.disable()
    parser = argparse.ArgumentParser(
        "npylens-gui", description="Inspect and convert datasets that are too big for RAM."
    )
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="[NAME=]PATH[::PART]...")
    parser.add_argument("--sample", action="store_true", help="open 1,000 Fashion-MNIST images")
    given = parser.parse_intermixed_args(arguments)
    # PySide6 reads the source of every module that is imported after it, so core goes first.
    from npylens.opening.source import Source

    _start_qt()

    from npylens_gui.application import Application
    from npylens_gui.window import Window
    from npylens_gui.workers import keep_main_thread_responsive

    window = Window()
    equip(window)
    keep_main_thread_responsive(window)
    if isinstance(app := Application.instance(), Application):
        app.files_dropped.connect(lambda paths: window.workspace.open([*map(Source, paths)]))
    if given.sources:
        window.workspace.open([Source.parse(text) for text in given.sources])
    elif given.sample:
        window.workspace.open_sample()
    window.show()
    return window


def equip(window: "Window") -> "Commands":
    """Plugs editing, converting, jobs and health into a window that can only browse."""
    from PySide6.QtWidgets import QWidget

    from npylens_gui.convert.commands import Commands, NextBox
    from npylens_gui.editing.boxes import ChangesBox, SelectionBox
    from npylens_gui.editing.menu import EditMenu
    from npylens_gui.finding.menu import FindMenu
    from npylens_gui.jobs.bar import JobsBar
    from npylens_gui.jobs.report import ask_report
    from npylens_gui.review.plug import add_similarity

    def health_tab() -> QWidget:
        from npylens_gui.health.tab import HealthTab

        return HealthTab(window.workspace, commands.drafting, commands.actions["convert"].trigger)

    window.menu("Fi&nd")  # Its place is before Convert.
    commands = Commands(window)
    editing = EditMenu(window)
    window.add_above_row(selected := SelectionBox(window.workspace, editing))
    window.add_to_side_panel(ChangesBox(window.workspace, editing))
    window.add_to_side_panel(NextBox(window, commands))
    jobs = commands.conversions.jobs
    window.add_bottom_bar(JobsBar(jobs))
    window.menus.add_saver("Sa&ve report…", lambda: ask_report(window, window.workspace, jobs))
    window.add_close_guard(commands.conversions.may_close)
    window.add_tab("Health", "health", health_tab)
    FindMenu(window, commands)
    selected.add_command(add_similarity(window))
    commands.conversions.list_unfinished()
    return commands


def _start_qt() -> None:
    try:
        from PySide6.QtCore import qInstallMessageHandler

        from npylens_gui.application import Application
    except ImportError as error:
        raise SystemExit(_NO_WINDOW.format(f"{error}.")) from None
    heard: list[str] = []

    # Without a display Qt aborts, so the last word must be had inside its message handler.
    def listen(kind: "QtMsgType", _context: object, message: str) -> None:
        heard.append(message)
        if kind == type(kind).QtFatalMsg:
            no_display = not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
            cause = "there is no display." if no_display and sys.platform == "linux" else heard[0]
            stop_now(_NO_WINDOW.format(cause))

    previous = qInstallMessageHandler(listen)
    if not Application.instance():
        Application()
    qInstallMessageHandler(previous)
