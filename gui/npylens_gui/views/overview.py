"""Statistics and class balance: from a sample at once, then exact."""

import heapq
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QLabel,
    QTableWidgetItem,
    QWidget,
)

from npylens.app.display.summary import Subject, Summary, subjects_of, summarise
from npylens.app.display.value_text import brief, figure
from npylens.base.wording import counted
from npylens.data.classes import Label, label_text
from npylens.data.statistics import Figures
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    empty,
    fixed_table,
    framed,
    label,
    scrolling,
    styled,
)
from npylens_gui.views.charts import Bar, Bars, Plot
from npylens_gui.views.find import class_filter
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_FIGURES = "Min", "Max", "Mean", "Std", "NaN", "Inf"
_MOST_CLASSES = 200
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Overview(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._pass = workspace, Newest(workspace.workers)
        self._subjects: dict[str, Subject] = {}
        self._summaries: dict[str, Summary] = {}
        self._scene: object = None
        self.subject, self.status = Choice("The array to measure", 12), Elided()
        self.bar, self.amount = ProgressLine(), Elided(kind="small")
        self.bar.setFixedWidth(130)
        self.cancel, self.resume = (
            button("Cancel", self._stop),
            button("Measure all", self._measure),
        )
        self.figures: dict[str, QLabel] = {name: Elided("–", "title") for name in _FIGURES}
        self.scaled = {name: Elided(kind="small") for name in _FIGURES}
        cards = across()
        for name, value in self.figures.items():
            lines = label(name, "heading"), value, self.scaled[name]
            card = down(*lines, margins=(12, 8, 8, 6), spacing=1)
            cards.addWidget(framed(card, "card"), 1)
        self.histogram, self.logarithmic = Plot(), QCheckBox("Log scale")
        self.histogram.setMinimumHeight(140)
        self.channels = fixed_table("Figures for each channel", len(_FIGURES), padding=9)
        self.channels.setHorizontalHeaderLabels(list(_FIGURES))
        self.channels.horizontalHeader().setDefaultAlignment(_RIGHT)
        head = across(label("VALUES", "heading"), None, self.logarithmic)
        self._values = framed(down(head, self.histogram, self.channels, margins=12), "card")
        self.balances: dict[str, Bars] = {}
        self._classes = down(spacing=4)
        self._balance = framed(
            down(scrolling(down(self._classes, None, margins=10)), margins=2), "card"
        )
        lower = across(spacing=8)
        lower.addWidget(self._values, 3)
        lower.addWidget(self._balance, 2)
        running = self.amount, self.bar, self.cancel
        top = across(self.subject, 4, self.status, None, *running, self.resume)
        self.setLayout(down(top, cards, lower, margins=(14, 10, 14, 14), spacing=8))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        self.subject.activated.connect(self._measure)
        self.logarithmic.clicked.connect(self._draw_histogram)
        workspace.changed.connect(self._start_over)
        workspace.classes_counted.connect(self._show_classes)

    @property
    def summary(self) -> Summary | None:
        return self._summaries.get(self.subject.currentText())

    def showEvent(self, event: QShowEvent) -> None:
        if self._scene is not self._workspace.scene:
            self._start_over()

    def _start_over(self) -> None:
        self._pass.cancel()
        self._scene, self._subjects, self._summaries = None, {}, {}
        if not ((scene := self._workspace.scene) and self.isVisible()):
            return
        self._scene, self._subjects = scene, subjects_of(scene.dataset)
        self.subject.clear()
        self.subject.addItems(list(self._subjects))
        self.subject.setCurrentText(scene.main)
        self.subject.setEnabled(bool(self._subjects))
        self._show_classes()
        self._measure()

    def _measure(self) -> None:
        name, summary = self.subject.currentText(), self.summary
        self._pass.cancel()
        if name in self._subjects and not (summary and summary.exact):
            work = partial(summarise, self._subjects[name], summary is not None)
            self._pass.request(work, partial(self._keep, name), self._fail)
            self._timer.start()
        self._show_summary()

    def _keep(self, name: str, summary: Summary) -> None:
        if name not in self._summaries and len(summary.counts) > 8:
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
        self.resume.setVisible(bool(self._subjects) and not busy and not exact)
        if summary and not exact:
            share = f"{summary.share:.0%}" if summary.share >= 0.01 else "under 1%"
            status = f"From a sample of {share} of the rows."
        elif summary:
            status = "Exact, over every finite value."
        else:
            status = "Sampling…" if busy else "" if self._subjects else "There are no numbers here."
        styled(self.status, "good" if exact else "warning" if summary else "muted").setText(status)
        texts = _texts(summary.overall) if summary else ["–"] * len(_FIGURES)
        for value, text in zip(self.figures.values(), texts, strict=True):
            value.setText(f"≈ {text}" if summary and not exact else text)
        self._show_scaled(summary)
        channels = summary.channels if summary else {}
        self.channels.setVisible(bool(channels))
        self.channels.setRowCount(len(channels))
        self.channels.setVerticalHeaderLabels(list(channels))
        line_height = self.channels.verticalHeader().defaultSectionSize()
        self.channels.setFixedHeight(line_height * (min(len(channels), 8) + 1) + 6)
        for line, figures in enumerate(channels.values()):
            for column, text in enumerate(_texts(figures)):
                item = QTableWidgetItem(text)
                item.setTextAlignment(_RIGHT)
                self.channels.setItem(line, column, item)
        self._draw_histogram()

    def _show_scaled(self, summary: Summary | None) -> None:
        """For 8-bit images, the figures that a model meets after the usual division."""
        subject = self._subjects.get(self.subject.currentText())
        usual = subject and subject.role.kind == "image" and subject.column.dtype == "uint8"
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
            self.histogram.getPlotItem().clear()

    def _show_classes(self) -> None:
        empty(self._classes)
        self.balances = {}
        dataset, counted_classes = self._workspace.dataset, self._workspace.class_counts
        roles = [entry.role.kind for entry in dataset.entries.values()] if dataset else []
        self._balance.setVisible("class" in roles and counted_classes != {})
        if counted_classes is None:
            self._classes.addWidget(label("Counting classes…", "muted"))
        for name, counts in (counted_classes or {}).items():
            if dataset and counts:
                self._add_balance(name, counts, dataset.entry(name).class_names)

    def _add_balance(self, name: str, counts: dict[Label, int], names: tuple[str, ...]) -> None:
        values, total, most = list(counts), sum(counts.values()), max(counts.values())
        note = f"{counted(len(counts), 'class', 'classes')}. Click one to see its rows."
        if len(values) > _MOST_CLASSES:
            values = heapq.nlargest(_MOST_CLASSES, values, key=counts.__getitem__)
            note = f"The {_MOST_CLASSES} largest of {note}"
        self.balances[name] = chart = Bars(self.fontMetrics().height() + 13, clickable=True)
        chart.setAccessibleName(f"Classes of {name}")
        texts = [brief(label_text(value, names)) for value in values]
        shades, bars = self._workspace.class_colours(name), []
        for text, value in zip(texts, values, strict=True):
            count, shade = counts[value], shades.get(value, "accent")
            bars.append(
                Bar(text, f"{count:,}", count / most, shade, f"{text}: {count / total:.1%}")
            )
        chart.show_bars(bars)
        chart.chosen.connect(lambda place: self._filter(name, values[place]))
        head = Elided(f"CLASS BALANCE · {name}", "heading"), label(note, "small", wrap=True)
        self._classes.addLayout(down(down(*head, margins=(5, 2, 0, 2), spacing=3), chart, 8))

    def _filter(self, name: str, value: Label) -> None:
        cursor = self._workspace.cursor
        query = replace(cursor.query, filter=class_filter(self._workspace, name, value))
        cursor.show_all()
        cursor.find(query)
        self._workspace.browse_requested.emit()


def _texts(figures: Figures) -> list[str]:
    values = figures.min, figures.max, figures.mean, figures.std, figures.nan, figures.inf
    return [figure(value) for value in values]
