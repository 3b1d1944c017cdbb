"""A dialog that shows the first rows of what its settings would open."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from npylens.app.display.page import Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.visits import Visit, open_visit
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, shape_text
from npylens_gui.controls import code_box, label
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.problems import details_text, explanation, naming_controls
from npylens_gui.views.strip import Drawn, Strip
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_WIDTH, _HEIGHT = 600, 120
_TYPING_MS = 200


class PreviewDialog(FormDialog):
    """Subclasses say what to open in `visit`, and call `changed` when that has changed."""

    controls: ClassVar[dict[str, str]] = {}
    """What the form calls each open option."""

    def __init__(self, parent: QWidget, workspace: Workspace, title: str, purpose: str) -> None:
        super().__init__(parent, title, purpose, "Open")
        self._workspace, self._previews = workspace, Newest(workspace.workers)
        self.strip = Strip("The first rows", _HEIGHT)
        self.outcome, self.details = label(wrap=True), code_box()
        self.setMinimumWidth(_WIDTH + 40)
        self.details.setFixedHeight(84)
        for widget in (self.strip, self.outcome, self.details):
            self.body.addWidget(widget)
        self.body.addStretch(1)
        self.details.hide()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self._preview)
        self.finished.connect(self._stop)

    def visit(self) -> Visit:
        """Raises NpylensError, saying what is missing, while the form is not complete."""
        raise NotImplementedError

    def changed(self) -> None:
        self._previews.cancel()
        self.confirm.setEnabled(False)
        self._pause.start()

    def accept(self) -> None:
        self._workspace.save_visit()
        self._workspace.open_visit(replace(self.visit(), main=None, look=Look()))
        super().accept()

    def _stop(self) -> None:
        self._pause.stop()
        self._previews.cancel()

    def _preview(self) -> None:
        try:
            work = partial(_first_rows, self.visit(), self.devicePixelRatioF())
        except NpylensError as error:
            self._show(None, str(error))
        else:
            self._show(None, "Reading…")
            self._previews.request(work, self._show, self._fail)

    def _fail(self, error: Exception) -> None:
        self._show(None, "Nothing to preview.")
        self._report(*explanation(error))

    def _show(self, shown: Drawn | None, message: str = "") -> None:
        self.strip.display(shown, message)
        self.confirm.setEnabled(shown is not None)
        self.outcome.setText("")
        if not shown:
            self._report("", ())
            return
        scene = shown.scene
        column, notes = scene.dataset[scene.main], scene.dataset.notes
        rows = f"{counted(len(column), 'row')} of {shape_text(column.sample_shape)} {column.dtype}."
        remarks = [note for note in notes if note.level == "info" and not note.remedy]
        self.outcome.setText(" ".join([rows, *(n.text for n in remarks[:2])]))
        problem = "\n\n".join(
            naming_controls(note.text, self.controls) for note in notes if note.level != "info"
        )
        self._report(problem, [detail for note in notes for detail in note.details])

    def _report(self, problem: str, details: Sequence[str]) -> None:
        self.show_problem(naming_controls(problem, self.controls))
        self.details.setPlainText(details_text(details))
        self.details.setVisible(any(detail not in problem for detail in details))
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def _first_rows(visit: Visit, density: float, progress: Progress) -> Drawn:
    opened = open_visit(replace(visit, main=None), progress)
    scene, height = opened.scene, _HEIGHT - 24
    width = min(int(height * scene.aspect(Look())), _WIDTH)
    across = (_WIDTH + 4) // (width + 4)
    tiling = Tiling(across, 1, width, height, (_WIDTH + 4) // across, _HEIGHT, density)
    rows = np.arange(1 if scene.single else min(across, len(scene.dataset)))
    return Drawn(scene, tiling, render_page(scene, Look(), tiling, rows, progress))
