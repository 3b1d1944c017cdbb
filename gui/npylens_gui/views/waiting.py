"""What the window shows while a source opens, and when it could not be opened."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QProgressBar

from npylens.base.errors import NpylensError
from npylens.base.progress import Status
from npylens.base.wording import size_text
from npylens_gui.controls import (
    Elided,
    across,
    button,
    code_box,
    down,
    empty,
    framed,
    label,
    styled,
)
from npylens_gui.dialogs.remedies import naming_buttons, remedy_buttons
from npylens_gui.icons import icon
from npylens_gui.problems import copy_problem, details_text, explanation
from npylens_gui.theme import colours
from npylens_gui.workspace import Workspace

_STEPS = 1000


class ProgressLine(QProgressBar):
    """Counts in thousandths, since Qt's own counter stops at 2³¹."""

    def __init__(self) -> None:
        super().__init__(textVisible=False, maximum=0)

    def show_status(self, status: Status) -> str:
        """Returns the same in words."""
        self.setMaximum(_STEPS if status.total else 0)
        if not status.total:
            return status.phase
        self.setValue(min(_STEPS, status.done * _STEPS // status.total))
        if status.unit == "B":
            return f"{status.phase}: {size_text(status.done)} of {size_text(status.total)}"
        return f"{status.phase}: {status.done:,} of {status.total:,} {status.unit}"


class _CentredPage(QFrame):
    def __init__(self, workspace: Workspace, content: QLayout, width: int) -> None:
        super().__init__()
        self._workspace = workspace
        box = framed(content)
        box.setFixedWidth(width)
        styled(self, "canvas").setLayout(down(None, across(None, box, None), 40, None))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._workspace.cancel_opening()


class OpeningPage(_CentredPage):
    def __init__(self, workspace: Workspace) -> None:
        self.title, self.status = Elided(kind="title"), Elided(kind="muted")
        self.bar, self.cancel = ProgressLine(), button("Cancel", workspace.cancel_opening)
        last = across(self.status, None, self.cancel)
        super().__init__(workspace, down(self.title, self.bar, last, spacing=12), 460)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _refresh(self) -> None:
        if self._workspace.opening:
            visit, task = self._workspace.opening
            self.title.setText(f"Opening {visit.title}")
            self.status.setText(self.bar.show_status(task.progress.status()))


class FailurePage(_CentredPage):
    def __init__(self, workspace: Workspace) -> None:
        self.title, self.message = Elided(kind="title"), label(wrap=True)
        self._sign, self.details, self._buttons = label(), code_box(), across()
        self.details.setFixedHeight(170)
        head = across(self._sign, self.title, None)
        content = down(head, self.message, self.details, self._buttons, spacing=14)
        super().__init__(workspace, content, 640)
        workspace.state_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        workspace = self._workspace
        if not workspace.failure:
            return
        visit, error = workspace.failure
        message, details = explanation(error)
        self._sign.setPixmap(icon("warning", colours().warning, 24).pixmap(24))
        self.title.setText(f"Cannot open {visit.title}")
        remedy = error.remedy if isinstance(error, NpylensError) else ""
        self.message.setText(naming_buttons(message, remedy))
        self.details.setPlainText(details_text(details))
        self.details.setVisible(any(detail not in message for detail in details))
        empty(self._buttons)
        remedies = remedy_buttons(self, workspace, visit, remedy, details)
        for first in remedies[:1]:
            styled(first, "primary")
        again = [] if remedies else [button("Try again", lambda: workspace.open_visit(visit))]
        copy = button("Copy", lambda: copy_problem(message, details), picture="copy")
        back = button("Back", workspace.cancel_opening)
        self._buttons.addLayout(across(*remedies, *again, back, None, copy))
        self.setFocusProxy(back)
