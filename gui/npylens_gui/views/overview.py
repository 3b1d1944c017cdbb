"""Statistics and class balance: from a sample at once, then exact."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from npylens.app.display.filters import Holding
from npylens.app.display.leads import bar_filter, bar_text, figure_filter
from npylens.app.display.summary import Subject, Summary, counterparts, subject_in, summarise
from npylens.app.display.value_text import figure
from npylens.base.wording import counted
from npylens.data.dataset import Dataset
from npylens.data.statistics import Figures
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    fixed_table,
    framed,
    label,
    styled,
)
from npylens_gui.views.balance import ClassBalance
from npylens_gui.views.figure_card import FigureCard
from npylens_gui.views.find import show_only
from npylens_gui.views.histogram import Histogram
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_FIGURES = "Min", "Max", "Mean", "Std", "NaN", "Inf"
_MOST_LINES = 8
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Overview(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._pass = workspace, Newest(workspace.workers)
        self._subjects: dict[str, Subject] = {}
        self._summaries: dict[str, Summary] = {}
        self._scene: object = None
        self._awaited = ""
        """The figure whose rows are to be shown once it is exact."""
        self._whole: Dataset | None = None
        self._edits: object = None
        self._kept: Dataset | None = None
        """What is measured: the rows that an export would hold."""
        self._counterparts: dict[str, tuple[str, Subject]] = {}
        self.subject, self.status = Choice("The array to measure", 12), Elided()
        self.bar, self.amount = ProgressLine(), Elided(kind="small")
        self.bar.setFixedWidth(130)
        self.cancel, self.resume = (
            button("Cancel", self._stop),
            button("Measure all", self._measure),
        )
        self.cards = {name: FigureCard(name) for name in _FIGURES}
        self.figures = {name: card.value for name, card in self.cards.items()}
        self.scaled = {name: card.remark for name, card in self.cards.items()}
        cards = across()
        for name, card in self.cards.items():
            cards.addWidget(card, 1)
            card.chosen.connect(partial(self._follow_figure, name.lower()))
        self.histogram, self.logarithmic = Histogram(), QCheckBox("Log scale")
        self.pointed = Elided(kind="small")
        self.histogram.setMinimumHeight(140)
        self.channels = fixed_table("Figures for each channel", len(_FIGURES), padding=9)
        self.channels.setHorizontalHeaderLabels(list(_FIGURES))
        self.channels.horizontalHeader().setDefaultAlignment(_RIGHT)
        head = across(label("VALUES", "heading"), self.pointed, None, self.logarithmic)
        self._values = framed(down(head, self.histogram, self.channels, margins=12), "card")
        self.balance = ClassBalance(workspace)
        self.splits = fixed_table("Figures for each split", 1 + len(_FIGURES), padding=7)
        self.splits.setHorizontalHeaderLabels(["Rows", *_FIGURES])
        self.splits.horizontalHeader().setDefaultAlignment(_RIGHT)
        self._compared = framed(down(self.splits, margins=(12, 4, 12, 4)), "card")
        lower = across(spacing=8)
        lower.addWidget(self._values, 3)
        lower.addWidget(self.balance, 2)
        running = self.amount, self.bar, self.cancel
        top = across(self.subject, 4, self.status, None, *running, self.resume)
        self.setLayout(down(top, cards, self._compared, lower, margins=(14, 10, 14, 14), spacing=8))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        self.subject.activated.connect(self._measure)
        self.logarithmic.clicked.connect(self._draw_histogram)
        self.histogram.bar_pointed.connect(self._describe_bar)
        self.histogram.chosen.connect(self._follow_bar)
        for signal in (self.channels.cellClicked, self.channels.cellActivated):
            signal.connect(lambda line, at: self._follow_figure(_FIGURES[at].lower(), line))
        workspace.changed.connect(self._start_over)
        workspace.edited.connect(self._follow_edit)
        workspace.census.counted.connect(self._show_classes)
        workspace.survey.counted.connect(self._show_classes)

    @property
    def summary(self) -> Summary | None:
        return self._summaries.get(self.subject.currentText())

    def show_rows_with(self, figure: str) -> None:
        """As a click on that figure, but after waiting for it to be exact."""
        self._awaited = figure
        if not self._pass.busy:
            self._measure()
        self._show_summary()

    def _filter_for(self, figure: str, channel: int | None = None) -> Holding | None:
        scene, summary = self._workspace.scene, self.summary
        if not (scene and summary) or scene.single:
            return None
        return figure_filter(self.subject.currentText(), summary, figure, channel)

    def _follow_figure(self, figure: str, channel: int | None = None) -> None:
        if wanted := self._filter_for(figure, channel):
            show_only(self._workspace, wanted)

    def _follow_bar(self, place: int) -> None:
        if self.summary and (scene := self._workspace.scene) and not scene.single:
            show_only(self._workspace, bar_filter(self.subject.currentText(), self.summary, place))

    def _describe_bar(self, place: int) -> None:
        self.pointed.setText(bar_text(self.summary, place) if self.summary and place >= 0 else "")

    def hideEvent(self, event: QHideEvent) -> None:
        self._workspace.survey.stop_counting()
        self._awaited = ""

    def showEvent(self, event: QShowEvent) -> None:
        if self._scene is not self._workspace.scene:
            self._start_over()
        elif not self._next_to_measure():
            self._workspace.survey.count(whole=True)

    def _start_over(self, subject: str = "") -> None:
        self._pass.cancel()
        self._scene, self._subjects = None, {}
        opened = self._workspace.opened
        whole, edits = (opened.whole, opened.document.edits) if opened else (None, None)
        # Another split of the same columns has been measured already, or is about to be.
        if self._whole is not whole or self._edits is not edits:
            self._whole, self._edits, self._kept, self._summaries = whole, edits, None, {}
        if not ((scene := self._workspace.scene) and self.isVisible()):
            return
        self._scene, self._subjects = scene, scene.subjects
        self._kept = self._workspace.kept
        self.subject.clear()
        self.subject.addItems(list(self._subjects))
        self.subject.setCurrentText(subject or scene.main)
        self.subject.setEnabled(bool(self._subjects))
        self.balance.refresh()
        self._measure()

    def _follow_edit(self) -> None:
        """While it is out of sight, the next `showEvent` starts over."""
        self._start_over(self.subject.currentText())

    def _show_classes(self) -> None:
        if self._scene:
            self.balance.refresh()

    def _measure(self) -> None:
        self._pass.cancel()
        name = self.subject.currentText()
        self._counterparts = counterparts(self._kept, name) if self._kept else {}
        if wanted := self._next_to_measure():
            name, subject = wanted
            work = partial(summarise, subject, name in self._summaries)
            self._pass.request(work, partial(self._keep, name), self._fail)
            self._timer.start()
        else:
            self._workspace.survey.count(whole=True)
        self._show_summary()

    def _next_to_measure(self) -> tuple[str, Subject] | None:
        """Samples of all splits come first, and the shown split before the others."""
        shown = self.subject.currentText()
        if not (self._scene and self._kept and (subject := subject_in(self._kept, shown))):
            return None
        wanted = [(shown, subject), *self._counterparts.values()]
        unsampled = [each for each in wanted if each[0] not in self._summaries]
        return next(iter(unsampled or [e for e in wanted if not self._summaries[e[0]].exact]), None)

    def _keep(self, name: str, summary: Summary) -> None:
        first = name == self.subject.currentText() and name not in self._summaries
        if first and len(summary.counts) > 8:
            self.logarithmic.setChecked(bool(summary.counts.max() > summary.counts.sum() / 4))
        self._summaries[name] = summary
        self._measure()

    def _stop(self) -> None:
        self._pass.cancel()
        self._show_summary()

    def _fail(self, error: Exception) -> None:
        self._show_summary()
        self._workspace.show_refusal(error)

    def _show_progress(self) -> None:
        if self._pass.busy and self._pass.task:
            self.amount.setText(self.bar.show_status(self._pass.task.progress.status()))
        else:
            self._timer.stop()

    def _show_summary(self) -> None:
        summary, busy = self.summary, self._pass.busy
        exact = bool(summary and summary.exact)
        for widget in (self.amount, self.bar, self.cancel):
            widget.setVisible(busy)
        self.resume.setVisible(not busy and self._next_to_measure() is not None)
        if summary and not exact:
            share = f"{summary.share:.0%}" if summary.share >= 0.01 else "under 1%"
            status = f"From a sample of {share} of the rows."
        elif summary:
            status = "Exact, over every finite value."
        else:
            status = "Sampling…" if busy else "" if self._subjects else "There are no numbers here."
        if summary and (left_out := len(self._workspace.marks.left_out)):
            status += f" Without the {counted(left_out, 'row')} that you left out."
        styled(self.status, "good" if exact else "warning" if summary else "muted").setText(status)
        texts = _texts(summary.overall) if summary else ["–"] * len(_FIGURES)
        for value, text in zip(self.figures.values(), texts, strict=True):
            value.setText(f"≈ {text}" if summary and not exact else text)
        self._show_scaled(summary)
        channels = summary.channels if summary else {}
        self.channels.setVisible(bool(channels))
        _fill(self.channels, {name: _texts(figures) for name, figures in channels.items()})
        self._show_splits()
        self._draw_histogram()
        for name, card in self.cards.items():
            card.offer_rows(self._filter_for(name.lower()) is not None)
        if exact and self._awaited:
            awaited, self._awaited = self._awaited, ""
            self._follow_figure(awaited)

    def _show_splits(self) -> None:
        lines = {}
        for split, (name, subject) in self._counterparts.items():
            summary = self._summaries.get(name)
            near = "" if summary and summary.exact else "≈ "
            texts = [near + text for text in _texts(summary.overall)] if summary else []
            lines[split] = [f"{subject.rows:,}", *(texts or ["–"] * len(_FIGURES))]
        self._compared.setVisible(len(lines) > 1)
        _fill(self.splits, lines)

    def _show_scaled(self, summary: Summary | None) -> None:
        """For 8-bit images, the figures that a model meets after the usual division."""
        subject = self._subjects.get(self.subject.currentText())
        usual = subject and subject.role.kind == "image" and subject.column.value_dtype == "uint8"
        for name, line in self.scaled.items():
            value = getattr(summary.overall, name.lower()) if summary else None
            shown = name in ("Mean", "Std")
            near = "≈ " if summary and not summary.exact else ""
            line.setText(
                f"over 255: {near}{value / 255:.4f}" if value is not None and shown else ""
            )
            line.setVisible(bool(usual))

    def _draw_histogram(self) -> None:
        if summary := self.summary:
            self.histogram.show_histogram(
                summary.counts, summary.edges, self.logarithmic.isChecked()
            )
        else:
            self.histogram.show_histogram(np.zeros(0, np.int64), np.zeros(1), False)


def _texts(figures: Figures) -> list[str]:
    values = figures.min, figures.max, figures.mean, figures.std, figures.nan, figures.inf
    return [figure(value) for value in values]


def _fill(table: QTableWidget, lines: dict[str, list[str]]) -> None:
    table.setRowCount(len(lines))
    table.setVerticalHeaderLabels(list(lines))
    line_height = table.verticalHeader().defaultSectionSize()
    heading = table.horizontalHeader().sizeHint().height()
    table.setFixedHeight(line_height * min(len(lines), _MOST_LINES) + heading + 4)
    for line, texts in enumerate(lines.values()):
        for column, text in enumerate(texts):
            item = QTableWidgetItem(text)
            item.setTextAlignment(_RIGHT)
            table.setItem(line, column, item)
