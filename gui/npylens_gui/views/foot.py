"""The line at the foot of the window, which says what is open, and keeps room for a job."""

import os

from PySide6.QtWidgets import QFrame, QWidget

from npylens.app.visits import SAMPLE_SOURCES
from npylens.base.wording import listed
from npylens_gui.controls import Elided, across, styled
from npylens_gui.workspace import Workspace


def line_height(widget: QWidget) -> int:
    return max(28, widget.fontMetrics().height() + 10)


class Foot(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.text = workspace, Elided(kind="small")
        styled(self, "ruled").setLayout(across(self.text, margins=(14, 0, 14, 0)))
        self.setFixedHeight(line_height(self) + 1)
        workspace.changed.connect(self._refresh)

    def _refresh(self) -> None:
        sources = self._workspace.sources
        paths = [_from_home(source.path) for source in sources if source not in SAMPLE_SOURCES]
        self.text.setText(listed(list(dict.fromkeys(paths)), 3) if paths else "")


def _from_home(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path
