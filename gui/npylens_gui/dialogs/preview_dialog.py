"""A dialog that shows the first rows of what its settings would open."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QRect, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from npylens.app.display.page import Page, Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.visits import Opened, Visit, open_visit
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, shape_text
from npylens_gui.controls import code_box, label
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.problems import details_text, explanation, naming_controls
from npylens_gui.theme import colours
from npylens_gui.views.tiles import TilePainter, draw_message
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_WIDTH, _HEIGHT = 600, 120
_TYPING_MS = 200


class _Strip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(_WIDTH, _HEIGHT)
        self.shown: tuple[Opened, Tiling, Page] | None = None
        self.message = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.shown:
                painter.fillRect(self.rect(), colours().tile)
                draw_message(painter, self.rect(), self.message)
                return
            opened, tiling, page = self.shown
            rects = [QRect(*tiling.box(place)) for place in range(len(page.rows))]
            for rect in rects:
                painter.fillRect(rect, colours().tile)
            if page.atlas is not None:
                height, width, _ = page.atlas.shape
                image = QImage(page.atlas.data, width, height, QImage.Format.Format_RGBA8888)
                image.setDevicePixelRatio(tiling.density)
                painter.drawImage(0, 0, image)
            captions = TilePainter(self.font(), opened.scene, _WIDTH)
            captions.draw(painter, rects, page.rows, page, -1, None, {})


class PreviewDialog(FormDialog):
    """Subclasses say what to open in `visit`, and call `changed` when that has changed."""

    controls: ClassVar[dict[str, str]] = {}
    """What the form calls each open option."""

    def __init__(self, parent: QWidget, workspace: Workspace, title: str, purpose: str) -> None:
        super().__init__(parent, title, purpose, "Open")
        self._workspace, self._previews = workspace, Newest(workspace.workers)
        self.strip, self.outcome, self.details = _Strip(), label(wrap=True), code_box()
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

    def _show(self, shown: tuple[Opened, Tiling, Page] | None, message: str = "") -> None:
        self.strip.shown, self.strip.message = shown, message
        self.strip.update()
        self.confirm.setEnabled(shown is not None)
        self.outcome.setText("")
        if not shown:
            self._report("", ())
            return
        scene = shown[0].scene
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


def _first_rows(visit: Visit, density: float, progress: Progress) -> tuple[Opened, Tiling, Page]:
    opened = open_visit(replace(visit, main=None), progress)
    scene, height = opened.scene, _HEIGHT - 24
    width = min(int(height * scene.aspect(Look())), _WIDTH)
    across = (_WIDTH + 4) // (width + 4)
    tiling = Tiling(across, 1, width, height, (_WIDTH + 4) // across, _HEIGHT, density)
    rows = np.arange(1 if scene.single else min(across, len(scene.dataset)))
    return opened, tiling, render_page(scene, Look(), tiling, rows, progress)
