"""A model's predictions against the labels."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from npylens.app.display.confusion import Confusion, confusion_of
from npylens.app.display.filters import Predicted
from npylens.app.display.scene import Scene
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    framed,
    label,
    scrolling,
    styled,
)
from npylens_gui.finding.matrix import Matrix
from npylens_gui.problems import explanation_text
from npylens_gui.views.bars import Bar, Bars
from npylens_gui.views.find import show_only
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_MOST_MISTAKES = 100
_INTRODUCTION = (
    "Choose the column that holds a model's classes, probabilities or logits, or add a file that "
    "has one for each row. They are compared with a column of classes."
)


class PredictionsTab(QWidget):
    def __init__(
        self, workspace: Workspace, add: Callable[[], object], by_loss: Callable[[], object]
    ) -> None:
        super().__init__()
        self._workspace, self._counting = workspace, Newest(workspace.workers)
        self._scene: Scene | None = None
        self.confusion: Confusion | None = None
        self.predicted, self.truth = Choice("The predictions"), Choice("The labels")
        self.verdict, self.remark = Elided(kind="title"), label(kind="muted", wrap=True)
        self.wrong = button("Show wrong rows", self._show_wrong, picture="filter")
        self.by_loss = button("Sort by loss", by_loss)
        self.matrix, self.caption = Matrix(), Elided(kind="small")
        self.mistakes = Bars(self.fontMetrics().height() + 11, clickable=True, label_share=0.62)
        self.mistakes.setAccessibleName("The commonest mistakes")
        head = across(label("CONFUSION MATRIX", "heading"), self.caption, None)
        square = down(head, self.matrix, margins=12)
        square.setStretchFactor(self.matrix, 1)
        listing = down(label("COMMONEST MISTAKES", "heading"), self.mistakes, None, margins=10)
        cards = across()
        cards.addWidget(framed(square, "card"), 5)
        cards.addWidget(framed(down(scrolling(listing), margins=2), "card"), 3)
        self._cards = framed(cards)
        choices = self.predicted, label("against", "muted"), self.truth
        top = across(*choices, button("Add a file…", add, "link"), None, self.wrong, self.by_loss)
        words = down(self.verdict, self.remark, spacing=2)
        column = down(top, words, self._cards, margins=(14, 10, 14, 14))
        column.setStretchFactor(self._cards, 1000)
        column.addStretch(1)
        self.setLayout(column)
        self.setFocusProxy(self.matrix)
        for choice in (self.predicted, self.truth):
            choice.activated.connect(self._choose)
        self.matrix.chosen.connect(self._show_cell)
        self.mistakes.chosen.connect(self._show_mistake)
        for signal in (workspace.changed, workspace.edited):
            signal.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        scene = self._workspace.scene
        if not (scene and self.isVisible()) or scene is self._scene:
            return
        self._scene = scene
        self._counting.cancel()
        self.predicted.clear()
        self.predicted.addItems(["No predictions", *scene.possible_predictions])
        self.truth.clear()
        self.truth.addItems(scene.class_columns)
        if predictions := scene.predictions:
            self.predicted.setCurrentIndex(scene.possible_predictions.index(predictions.name) + 1)
            self.truth.setCurrentIndex(scene.class_columns.index(predictions.truth))
            self._counting.request(partial(confusion_of, predictions), self._keep, self._fail)
            self._show(None, "Comparing…", "")
        else:
            self._show(None, "Where does the model go wrong?", _INTRODUCTION)

    def _choose(self) -> None:
        names = self.predicted.currentText(), self.truth.currentText()
        self._workspace.compare(names if self.predicted.currentIndex() else ())

    def _keep(self, confusion: Confusion) -> None:
        rows, wrong = confusion.totals.total(), confusion.wrong
        verdict = f"{confusion.accuracy_text} right, and {wrong:,} of {rows:,} rows wrong"
        remark = f"{self.predicted.currentText()} is read as {confusion.description}."
        self._show(confusion, verdict, remark + " Click a cell or a mistake to see its rows.")

    def _fail(self, error: Exception) -> None:
        self._workspace.notice_change(error)
        self._show(None, "These cannot be compared", explanation_text(error), "bad")

    def _show(
        self, confusion: Confusion | None, verdict: str, remark: str, kind: str = "muted"
    ) -> None:
        self.confusion = confusion
        self.verdict.setText(verdict)
        styled(self.remark, kind).setText(remark)
        # While it is counted anew, it keeps its place and the keys.
        self._cards.setVisible(bool(confusion) or self._counting.busy)
        self.wrong.setEnabled(bool(confusion and confusion.wrong))
        self.by_loss.setEnabled(bool(confusion))
        self.matrix.show_confusion(confusion)
        self.mistakes.show_bars(_bars(confusion) if confusion else [])
        caption = "Labels down, predictions across"
        if confusion and (shown := len(self.matrix.classes)) < len(confusion.classes):
            caption += f". The {shown} most confused of {len(confusion.classes):,} classes"
        self.caption.setText(caption)

    def _show_wrong(self) -> None:
        if self._workspace.scene and self._workspace.scene.predictions:
            show_only(self._workspace, Predicted.wrongly(self._workspace.scene))

    def _show_cell(self, true: str, said: str) -> None:
        show_only(self._workspace, Predicted.of(true, said))

    def _show_mistake(self, place: int) -> None:
        if self.confusion:
            self._show_cell(*self.confusion.mistakes[place])


def _bars(confusion: Confusion) -> list[Bar]:
    counts = {pair: confusion.counts[pair] for pair in confusion.mistakes[:_MOST_MISTAKES]}
    most = max(counts.values(), default=1)
    return [
        Bar(Predicted.of(*pair).title, f"{count:,}", count / most, "bad", confusion.describe(*pair))
        for pair, count in counts.items()
    ]
