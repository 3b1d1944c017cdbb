"""A dialog that closes only on a change that the data can take."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from npylens.app.work.bringing import require_showable
from npylens.app.work.document import Document
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace


class CheckedDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, *texts: str) -> None:
        super().__init__(parent, *texts)
        self._workspace, self._checking = workspace, Newest(workspace.workers)
        self.finished.connect(lambda _: self._checking.cancel())

    def accept_if_showable(self, document: Document, commit: Callable[[], None]) -> None:
        """`commit` makes the change anew, since another window's work may arrive meanwhile."""

        def take(_checked: None) -> None:
            commit()
            FormDialog.accept(self)

        assert self._workspace.opened
        work = partial(require_showable, self._workspace.opened, document)
        self._checking.request(work, take, lambda error: self.show_problem(str(error)))
