"""The bar at the foot of the window: a line for each job."""

from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from npylens.base.wording import counted
from npylens_gui.controls import (
    Elided,
    across,
    button,
    down,
    icon_button,
    label,
    scrolling,
    styled,
    tip,
)
from npylens_gui.icons import icon
from npylens_gui.jobs.phrases import in_window_words, progress_text
from npylens_gui.jobs.queue import Job, Jobs
from npylens_gui.problems import ProblemDialog
from npylens_gui.theme import colours, theme
from npylens_gui.views.foot import line_height
from npylens_gui.views.waiting import ProgressLine

_MOST_LINES = 4
_REFRESH_MS = 200


class JobLine(QWidget):
    """Shows one state of a job. A job that ends gets a new line."""

    def __init__(self, jobs: Jobs, job: Job) -> None:
        super().__init__()
        self.job = job
        self.setMinimumHeight(line_height(self))
        sign, title = label(), label(job.title, "strong")
        sign.setPixmap(icon(*_sign(job)).pixmap(16))
        title.setMinimumWidth(title.fontMetrics().horizontalAdvance("Export TFRecords") + 14)
        self.bar = ProgressLine()
        self.bar.setFixedWidth(220)
        self.status: QLabel = Elided(job.message, "muted")
        if job.ending == "failed":
            self.status = label(job.message, wrap=True)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        line = across(sign, 2, title, self.bar, self.status, spacing=6)
        line.setStretchFactor(self.status, 1)
        for control in self._controls(jobs):
            line.addWidget(control)
        self.setLayout(line)
        self.bar.setVisible(not job.ending)
        self.refresh()

    def refresh(self) -> None:
        task = self.job.task
        if self.job.ending or not task:
            return
        status = task.progress.status()
        self.bar.show_status(status)
        text = "Stopping…" if task.cancel_requested else progress_text(status)
        if task.state == "waiting":
            self.bar.setRange(0, 1)
            text = "Waiting"
        self.status.setText(f"{text} · {self.job.output.name}")

    def _controls(self, jobs: Jobs) -> list[QWidget]:
        job = self.job
        if not job.ending:
            return [button("Cancel", self._cancel, "link")]
        controls: list[QWidget] = []
        if job.ending == "failed":
            controls.append(button("Details", self._show_details, "link"))
        elif job.details:
            controls.append(button(counted(len(job.details), "note"), self._show_notes, "link"))
        for offer in job.offers:
            controls.append(button(offer.text, offer.take, "link"))
            controls[-1].setToolTip(tip(offer.hint))
        return [*controls, icon_button("cancel", "Dismiss", partial(jobs.remove, job))]

    def _cancel(self) -> None:
        assert self.job.task
        self.job.task.cancel()
        self.refresh()

    def _show_details(self) -> None:
        job = self.job
        ProblemDialog(self.window(), f"{job.title} failed", job.message, job.details).open()

    def _show_notes(self) -> None:
        notes = "\n\n".join(map(in_window_words, self.job.details))
        ProblemDialog(self.window(), f"Notes on {self.job.output.name}", notes, ()).open()


def _sign(job: Job) -> tuple[str, str]:
    shades = colours()
    return {
        None: ("convert", shades.accent),
        "done": ("check", shades.good),
        "failed": ("warning", shades.bad),
        "stopped": ("warning", shades.warning),
    }[job.ending]


class JobsBar(QFrame):
    """Hidden while there are no jobs. Those under way come first, then the newest.

    It lies over the window's foot, so that it never moves what is under the pointer. It is one
    line high until the user unfolds it, or a failure has more to say.
    """

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.lines: dict[Job, JobLine] = {}
        self._column = down(spacing=2)
        self._area = scrolling(self._column)
        heading = label("JOBS", "heading")
        heading.setFixedHeight(line_height(self))
        self.more = button("", self._fit, "link")
        self.more.setCheckable(True)
        self.more.setFixedHeight(line_height(self))
        row = across(heading, self._area, self.more, margins=(14, 0, 8, 0), spacing=10)
        row.setAlignment(self.more, Qt.AlignmentFlag.AlignBottom)
        row.setAlignment(heading, Qt.AlignmentFlag.AlignTop)
        styled(self, "strip").setLayout(row)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        jobs.changed.connect(self._follow)
        theme().changed.connect(self._recolour)
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.oldSize() == QSize() or event.size().width() != event.oldSize().width():
            self._fit()

    def _recolour(self) -> None:
        for job in self._jobs.listed:
            self._follow(job)

    def _follow(self, job: Job) -> None:
        jobs = self._jobs
        if old := self.lines.pop(job, None):
            self._column.removeWidget(old)
            old.hide()
            old.deleteLater()
        if job in jobs.listed:
            order = [*jobs.active, *(ended for ended in reversed(jobs.listed) if ended.ending)]
            self.lines[job] = JobLine(jobs, job)
            self._column.insertWidget(order.index(job), self.lines[job])
            self.lines[job].show()
        if job.ending == "failed" or len(self.lines) < 2:
            self.more.setChecked(job.ending == "failed" and job in self.lines)
        self.setVisible(bool(self.lines))
        self._fit()
        if jobs.active:
            self._timer.start()
        else:
            self._timer.stop()

    def _fit(self) -> None:
        column = self._column
        wanted = max(column.heightForWidth(self._area.width()), column.minimumSize().height())
        unfolded, others = self.more.isChecked(), len(self.lines) - 1
        most = (
            _MOST_LINES * (line_height(self) + column.spacing()) if unfolded else line_height(self)
        )
        self._area.setFixedHeight(min(wanted, most))
        scroll = Qt.ScrollBarPolicy
        self._area.setVerticalScrollBarPolicy(
            scroll.ScrollBarAsNeeded if unfolded else scroll.ScrollBarAlwaysOff
        )
        if not unfolded:
            self._area.verticalScrollBar().setValue(0)
        self.more.setText("Fold" if unfolded else f"{others} more" if others else "Unfold")
        self.more.setVisible(wanted > line_height(self))

    def _refresh(self) -> None:
        for line in self.lines.values():
            line.refresh()
