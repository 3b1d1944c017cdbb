"""The application, which is what macOS tells of files that are dropped on the Dock icon."""

import sys

from PySide6.QtCore import QEvent, QStandardPaths, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

# Files that are dropped together arrive one by one.
_GATHERING_MS = 100


class Application(QApplication):
    files_dropped = Signal(object)
    """A list of paths."""

    def __init__(self) -> None:
        self._dropped: list[str] = []
        # At launch, macOS reports each argument as a dropped file. Qt ignores those that it knows.
        arguments = sys.orig_argv[1:] if sys.platform == "darwin" else []
        super().__init__(["npylens", *arguments])
        self.setApplicationName("npylens")
        # Wayland takes the window's icon from the menu entry, if `npylens shortcut` made one.
        menu = QStandardPaths.StandardLocation.ApplicationsLocation
        if sys.platform == "linux" and QStandardPaths.locate(menu, "npylens.desktop"):
            self.setDesktopFileName("npylens")

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        if not self._dropped:
            QTimer.singleShot(_GATHERING_MS, self._hand_over)
        self._dropped.append(event.file())
        return True

    def _hand_over(self) -> None:
        paths, self._dropped = self._dropped, []
        self.files_dropped.emit(paths)
