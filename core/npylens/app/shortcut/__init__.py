"""A menu entry for the window, and "Open with" for .npy files, for this user only."""

import sys
from pathlib import Path

from npylens.base.errors import NpylensError, explained

# With -P, no .py file beside the data can pass for a library.
_ARGUMENTS = "-P", "-m", "npylens_gui"
_SUMMARY = "Inspect and convert machine-learning datasets"

if sys.platform == "win32":
    from npylens.app.shortcut import windows as desktop
else:
    from npylens.app.shortcut import linux as desktop


def add_shortcut() -> Path:
    """Returns the menu entry's file. It starts the window with the Python that runs now."""
    _require_a_menu()
    with explained("write", desktop.entry_path()):
        desktop.add(Path(sys.executable), _ARGUMENTS, _SUMMARY)
    return desktop.entry_path()


def remove_shortcut() -> bool:
    """Whether there was one."""
    _require_a_menu()
    with explained("remove", desktop.entry_path()):
        existed = desktop.entry_path().exists()
        desktop.remove()
    return existed


def _require_a_menu() -> None:
    if sys.platform == "darwin":
        raise NpylensError(
            "Shortcuts are made on Linux and Windows only. On macOS, start npylens-gui from "
            "Terminal, and drop files on its window or its Dock icon."
        )
