"""Shows the dataset as a map on which similar rows lie together."""

import html
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QStackedWidget

from npylens.app.review.scatter import Colouring, Scatter, View, colourings_of, normalised
from npylens.app.review.study import Study
from npylens.app.review.tiles import Tile, as_edited, read_tiles
from npylens.app.work.document import Document
from npylens.base.progress import Progress
from npylens.data.column import Array, Indices
from npylens.health.similarity.layout import MOST_FITTED_ROWS, map_of
from npylens_gui.controls import Choice, Elided, across, button, down, framed, growing, label
from npylens_gui.review.canvas import TILE_SIDE, Canvas
from npylens_gui.review.start import StartPage, Waiting
from npylens_gui.review.studying import Studying
from npylens_gui.workers import Newest

_INTRODUCTION = (
    "Draws each row as a point, with similar rows together. Above "
    f"{MOST_FITTED_ROWS:,} rows, a sample of that many is laid out, and the rest are placed beside "
    "their nearest rows."
)
_LONGEST_NAME = 24


class MapTab(QStackedWidget):
    def __init__(self, studying: Studying) -> None:
        super().__init__()
        self._studying, workers = studying, studying.workspace.workers
        self._placing, self._reading = Newest(workers), Newest(workers)
        self._colouring = Newest(workers)
        self.places: Array | None = None
        self._colourings: dict[str, Colouring] = {}
        self.start = StartPage(studying, "The dataset at a glance", _INTRODUCTION, "Draw the map")
        self.canvas, self.colour = Canvas(), Choice("What the colours show", 14)
        self.lasso = button("Lasso", self._choose_tool)
        self.lasso.setCheckable(True)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.waiting = Waiting(self._placing, self._stop)
        self.resume = button("Draw the map", self._place, "link")
        hint = Elided(
            "Drag to pan, scroll to zoom, Shift+drag to list rows, click for similar ones.", "muted"
        )
        whole = button("Fit", self._fit)
        again = button("Options…", studying.forget, "link")
        head = across(label("Colour"), self.colour, self.lasso, whole, growing(hint), again)
        parts = head, self.waiting, across(self.resume, None), self.canvas, self.legend
        column = down(*parts, margins=(14, 10, 14, 10))
        column.setStretchFactor(self.canvas, 1)
        self.addWidget(self.start)
        self.addWidget(framed(column))
        self.colour.activated.connect(self._colour)
        self.canvas.hovered.connect(self._read_tile)
        self.canvas.clicked.connect(studying.find_similar_to_point)
        self.canvas.lassoed.connect(self._show_rows)
        studying.changed.connect(self._follow_study)
        studying.workspace.keeper.changed.connect(self._follow_edits)
        self._follow_study()

    def showEvent(self, event: QShowEvent) -> None:
        if self.places is None and not self._placing.busy:
            self._place()
        self._follow_edits()

    def _follow_edits(self) -> None:
        study, document = self._studying.study, self._studying.workspace.keeper.document
        if study and self.places is not None and self.isVisible():
            self._colouring.request(lambda _: colourings_of(study, document), self._recolour)

    def _recolour(self, colourings: dict[str, Colouring]) -> None:
        self._colourings = colourings
        self._colour()

    def _follow_study(self) -> None:
        self._placing.cancel()
        self._colouring.cancel()
        self.places = None
        self.canvas.show_scatter(None)
        self.colour.clear()
        self.legend.clear()
        self.setCurrentIndex(int(self._studying.study is not None))
        if self.isVisible():
            self._place()

    def _place(self) -> None:
        if study := self._studying.study:
            document = self._studying.workspace.keeper.document
            self._placing.request(partial(_placed, study, document), self._show, self._fail)
        self.resume.hide()
        self.waiting.refresh()

    def _stop(self) -> None:
        self._placing.cancel()
        self.resume.show()
        self.waiting.refresh()

    def _fail(self, error: Exception) -> None:
        self._stop()
        self._studying.workspace.show_refusal(error)

    def _show(self, result: tuple[Array, dict[str, Colouring]]) -> None:
        self.places, self._colourings = result
        self.waiting.refresh()
        self.colour.addItems(list(self._colourings))
        self._fit()
        self._colour()
        self._follow_edits()

    def _fit(self) -> None:
        if self.places is not None:
            self.canvas.show_view(View.around(self.places))

    def _colour(self) -> None:
        assert self.places is not None
        colouring = self._colourings[self.colour.currentText()]
        self.canvas.show_scatter(Scatter(self.places, colouring))
        self.legend.setText(" &nbsp; ".join(_key(*entry) for entry in colouring.legend))

    def _choose_tool(self) -> None:
        self.canvas.lasso_chosen = chosen = self.lasso.isChecked()
        self.canvas.setCursor(Qt.CursorShape.CrossCursor if chosen else Qt.CursorShape.ArrowCursor)

    def _read_tile(self, row: int) -> None:
        if study := self._studying.study:
            workspace, density = self._studying.workspace, self.devicePixelRatioF()
            look, document = workspace.look, workspace.keeper.document

            def work(progress: Progress) -> dict[int, list[Tile]]:
                (tile,) = read_tiles(study, {row: [row]}, look, TILE_SIDE, density, progress)[row]
                return {row: [as_edited(tile, row, study, document)]}

            self._reading.request(work, self.canvas.show_tiles, workspace.notice_change)

    def _show_rows(self, rows: Indices) -> None:
        self._studying.show_rows(rows, "Lasso")


def _key(text: str, colour: str) -> str:
    if not colour:
        return html.escape(text)
    name = html.escape(text[:_LONGEST_NAME]).replace(" ", "&nbsp;")
    return f'<span style="color:{colour}">●</span>&nbsp;{name}'


def _placed(
    study: Study, document: Document, progress: Progress
) -> tuple[Array, dict[str, Colouring]]:
    return normalised(map_of(study.survey, progress)), colourings_of(study, document)
