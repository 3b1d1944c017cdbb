"""Saves the open dataset as a report or a contact sheet, as a job."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from npylens.app.visits import SAMPLE_SOURCES
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.dataset import Dataset
from npylens_gui.jobs.phrases import problem_text
from npylens_gui.jobs.queue import Job, Jobs, Offer
from npylens_gui.workspace import Workspace

_KINDS = {"Report (*.html)": ".html", "Contact sheet (*.png)": ".png"}


def ask_report(window: QWidget, workspace: Workspace, jobs: Jobs) -> None:
    data, first = workspace.kept, workspace.sources[0]
    assert data
    source = Path(first.path)
    folder = Path.home() if first == SAMPLE_SOURCES[0] else source.parent
    usual = folder / f"{re.sub(r'[*?]', '', source.stem) or 'dataset'}-report.html"
    name, kind = QFileDialog.getSaveFileName(window, "Save report", str(usual), ";;".join(_KINDS))
    if not name:
        return
    path = Path(name if Path(name).suffix else name + _KINDS.get(kind, ".html"))
    job = Job("Save report", path, writes=False)

    def done(_: None) -> None:
        show = Offer("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))))
        jobs.end(job, "done", f"Wrote {path}", [show])

    def failed(error: Exception) -> None:
        workspace.notice_change(error)
        message, details = problem_text(error)
        jobs.end(job, "failed", message, details=details)

    jobs.run(job, partial(_save, data, path), done, failed, partial(jobs.remove, job))


def _save(data: Dataset, path: Path, progress: Progress) -> None:
    from npylens.app.report.saving import save_report

    save_report(data, path, Work(progress))
