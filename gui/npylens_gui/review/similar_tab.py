"""Ranked look-alikes, labels and outliers, to accept or reject one by one or all at once."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from npylens.app.review.ranking import Ranking
from npylens.app.review.study import Study
from npylens.app.work.document import Document
from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens.data.column import Indices
from npylens.health import KINDS
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    framed,
    growing,
    label,
    slider,
)
from npylens_gui.review.cases import Cases
from npylens_gui.review.start import StartPage
from npylens_gui.review.studying import Studying
from npylens_gui.theme import colours

_INTRODUCTION = (
    "Ranks near copies, near leaks between splits, labels that may be wrong, and outliers. These "
    "are rankings, not verdicts: nothing changes until you accept a case, and that can be undone."
)
_HINTS = {
    "near_duplicate": "Is the left row a copy of the right one?",
    "near_leak": "Is the left row, of training, a copy of the right one?",
    "suspect_label": "Is the left row of the class that its neighbours have?",
    "outlier": "Is the left row out of place? Beside it is the one most like it.",
}
_NOTCHES = 1000


class SimilarTab(QStackedWidget):
    def __init__(self, studying: Studying) -> None:
        super().__init__()
        self._studying, self._keeper = studying, studying.workspace.keeper
        self._study: Study | None = None
        self._views: dict[str, tuple[int, int]] = {}
        """Each kind's number of cases, and its current one."""
        self.start = StartPage(
            studying, "What looks alike, or wrong?", _INTRODUCTION, "Compare rows"
        )
        self.kind, self.cut = (
            Choice("What to review", 24),
            slider("How many cases to take", _NOTCHES),
        )
        # A click leaves the keys with the cases.
        self.cut.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.taken, self.hint = label(kind="muted"), Elided(kind="muted")
        self.cases = Cases(studying, self._heading)
        self.accept = button("", lambda: self._answer(True), "primary")
        self.reject = button("Keep  (N)", lambda: self._answer(False))
        self.swap = button("Leave out right  (R)", self._swap)
        self.accept_all = button("", self._accept_all)
        self.again = button("Options…", studying.forget, "link")
        head = across(self.kind, 8, label("Cut"), growing(self.cut), self.taken, self.again)
        foot = across(self.accept, self.swap, self.reject, growing(self.hint), self.accept_all)
        column = down(head, self.cases, foot, margins=(14, 10, 14, 10))
        column.setStretchFactor(self.cases, 1)
        self.addWidget(self.start)
        self.addWidget(framed(column))
        self.kind.activated.connect(self._show_kind)
        self.cut.valueChanged.connect(self._move_cut)
        self.cases.answered.connect(self._answer)
        self.cases.swapped.connect(self._swap)
        self.cases.cut_wanted.connect(self._cut_at)
        self.cases.moved.connect(self._describe)
        self._keeper.changed.connect(self.cases.update)
        self._keeper.changed.connect(self._describe)
        studying.changed.connect(self._follow_study)
        self._follow_study()

    @property
    def current_row(self) -> int | None:
        """Counted through all splits. None unless a case is on screen."""
        ranking, shown = self.cases.ranking, self.cases.isVisible() and self.cases.count
        return int(ranking.rows[self.cases.current]) if ranking and shown else None

    def _follow_study(self) -> None:
        self._study = study = self._studying.study
        self._views = {}
        self.cases.show_cases(None, 0, 0)
        self.kind.clear()
        self.setCurrentIndex(int(study is not None))
        self.setFocusProxy(self.cases if study else self.start)
        if study:
            for kind, ranking in study.rankings.items():
                self.kind.addItem(_title(kind, ranking.usual_count), kind)
            counts = [bool(ranking.usual_count) for ranking in study.rankings.values()]
            self.kind.setCurrentIndex(int(np.argmax(counts)))
            self._show_kind()

    def _show_kind(self) -> None:
        assert self._study
        ranking = self._study.rankings[self.kind.currentData()]
        count, current = self._views.get(ranking.kind, (ranking.usual_count, 0))
        self._show_cases(ranking, count, current)

    def _cut_at(self, count: int) -> None:
        if ranking := self.cases.ranking:
            self._show_cases(ranking, count, count - 1)

    def _show_cases(self, ranking: Ranking, count: int, current: int) -> None:
        # The first cases matter most, so they get most of the slider.
        self.cut.blockSignals(True)
        self.cut.setValue(round(_NOTCHES * math.sqrt(count / max(len(ranking.rows), 1))))
        self.cut.blockSignals(False)
        self.cut.setEnabled(bool(len(ranking.rows)))
        self.cases.show_cases(ranking, count, current)
        if self.isVisible():
            self.cases.setFocus()

    def _move_cut(self, notch: int) -> None:
        """Turns to the last case that the cut takes, by which it can be judged."""
        if ranking := self.cases.ranking:
            count = math.ceil(len(ranking.rows) * (notch / _NOTCHES) ** 2)
            self.cases.show_cases(ranking, count, count - 1)
            if not self.cut.hasFocus():
                self.cases.setFocus()

    def _describe(self) -> None:
        ranking, count = self.cases.ranking, self.cases.count
        if not (ranking and self._study):
            return
        self.kind.setItemText(self.kind.currentIndex(), _title(ranking.kind, count))
        self._views[ranking.kind] = count, self.cases.current
        lowest = f", down to score {ranking.scores[count - 1]:.2f}" if count else ""
        self.taken.setText(f"{counted(count, 'row')}{lowest}")
        self.taken.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("00,000 rows, down to score 0.00")
        )
        self.hint.setText(_HINTS[ranking.kind] if count else "No row reaches this cut.")
        verb = "Relabel" if ranking.kind == "suspect_label" else "Leave out"
        self.accept.setText(f"{verb}  (Y)")
        left = len(self._study.pending(self._keeper.document, ranking, count))
        self.accept_all.setText(f"{verb} all {left:,}" if left else f"{verb} all")
        self.swap.setVisible(ranking.kind == "near_duplicate")
        self.accept_all.setEnabled(left > 0)
        for control in self.accept, self.swap, self.reject:
            control.setEnabled(count > 0)

    def _heading(self, place: int) -> tuple[str, str]:
        study, ranking = self._study, self.cases.ranking
        assert study and ranking
        rows, of_labels = ranking.rows[place : place + 1], ranking.kind == "suspect_label"
        start = f"{place + 1:,}.  score {ranking.scores[place]:.2f}"
        if study.edited(self._keeper.document, rows, relabelled=False)[0]:
            return f"{start} · left out", colours().bad
        if of_labels and study.edited(self._keeper.document, rows, relabelled=True)[0]:
            return f"{start} · relabelled", colours().good
        if study.rejected(self._keeper.document, ranking.kind, rows)[0]:
            return f"{start} · kept", colours().muted
        if place >= self.cases.count:
            return f"{start} · past the cut", colours().muted
        question = f" · is it {study.suggestion(int(rows[0]))}?" if of_labels else ""
        return start + question, colours().text

    def _answer(self, accepted: bool) -> None:
        ranking, place = self.cases.ranking, self.cases.current
        if ranking and self.cases.count:
            self._edit(ranking, ranking.rows[place : place + 1], accepted)
            self.cases.move_to(place + 1)
            self.cases.setFocus()

    def _swap(self) -> None:
        study, ranking, place = self._study, self.cases.ranking, self.cases.current
        if study and ranking and ranking.kind == "near_duplicate" and self.cases.count:
            rows = self.cases.rows_of(place)
            self._commit(
                "Leave out 1 row", partial(study.keeping_instead, row=rows[0], partner=rows[1])
            )
            self.cases.move_to(place + 1)
            self.cases.setFocus()

    def _accept_all(self) -> None:
        if self._study and (ranking := self.cases.ranking):
            rows = self._study.pending(self._keeper.document, ranking, self.cases.count)
            self._edit(ranking, rows, True)

    def _edit(self, ranking: Ranking, rows: Indices, accepted: bool) -> None:
        verb = "Relabel" if ranking.kind == "suspect_label" else "Leave out"
        title = f"{verb if accepted else 'Keep'} {counted(len(rows), 'row')}"
        if self._study and len(rows):
            answer = partial(self._study.answering, kind=ranking.kind, rows=rows, accepted=accepted)
            self._commit(title, answer)

    def _commit(self, title: str, change: Callable[[Document], Document]) -> None:
        try:
            self._keeper.commit(title, change(self._keeper.document))
        except NpylensError as error:
            self._studying.workspace.show_error(error)


def _title(kind: str, count: int) -> str:
    return f"{KINDS[kind]} ({count:,})"
