"""What every converting dialog has: an output, its plan, and a button that starts the job."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from npylens.app.drafts.naming import Naming
from npylens.app.drafts.preview import Previewer
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.threads import Threads, Work
from npylens.conversion.plan import Plan
from npylens.conversion.recipe import Recipe
from npylens.formats.writing import Output
from npylens_gui.controls import across, button, tip
from npylens_gui.jobs.phrases import in_window_words, problem_text, progress_text
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_TYPING_MS = 150
_PATIENCE_MS = 300


class Planner(QObject):
    """Keeps a plan up to date with a form. `describe` raises while the form is not complete."""

    changed = Signal()
    approved = Signal(object)
    """The recipe to run."""

    def __init__(
        self,
        parent: QObject,
        workspace: Workspace,
        describe: Callable[[], tuple[Naming, Recipe]],
        in_convert: bool = False,
    ) -> None:
        super().__init__(parent)
        self._workspace, self._describe, self._in_convert = workspace, describe, in_convert
        self._requests, self._previewer = Newest(workspace.workers), Previewer()
        self.plan: Plan | None = None
        """The last one made. While `busy`, it is out of date."""
        self.error: Exception | None = None
        self.busy = False
        self.threads: int | None = None
        self._waiting: Callable[[Plan], object] | None = None
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._request)
        self._ticks = QTimer(self, interval=_PATIENCE_MS)
        self._ticks.timeout.connect(self.changed)

    @property
    def problem(self) -> str:
        return problem_text(self.error, self._in_convert)[0] if self.error else ""

    @property
    def notes(self) -> list[str]:
        notes = self.plan.notes if self.plan else ()
        return [in_window_words(note, self._in_convert) for note in notes]

    @property
    def needs_overwrite(self) -> bool:
        return getattr(self.error, "remedy", "") == "overwrite"

    @property
    def activity(self) -> str:
        """What a slow plan is waiting for."""
        task = self._requests.task
        return progress_text(task.progress.status()) if self.busy and task and task.active else ""

    def refresh(self, typing: bool = False) -> None:
        self._requests.cancel()
        self.busy, self._waiting = True, None
        self._ticks.start()
        if typing:
            self._pause.start(_TYPING_MS)
        else:
            self._request()

    def when_ready(self, use: Callable[[Plan], object]) -> None:
        """A click that comes before the plan counts once there is one, unless edits follow."""
        self._waiting = use if self.busy else None
        if self._pause.isActive():
            self._request()
        elif self.plan and not self.busy:
            use(self.plan)

    def start(self) -> None:
        self.when_ready(lambda plan: None if plan.refusal else self.approved.emit(plan.recipe))

    def stop(self) -> None:
        self._pause.stop()
        self._ticks.stop()
        self._requests.cancel()

    def _request(self) -> None:
        self._pause.stop()
        try:
            naming, recipe = self._describe()
        except NpylensError as error:
            self._keep(None, error)
            return
        work = partial(_plan, self._previewer, naming, recipe, self.threads)
        self._requests.request(work, self._keep, partial(self._keep, None))

    def _keep(self, plan: Plan | None, error: Exception | None = None) -> None:
        self._ticks.stop()
        self.plan, self.error, self.busy = plan, plan.refusal if plan else error, False
        if error:
            self._workspace.notice_change(error)
        self.changed.emit()
        if self._waiting:
            self.when_ready(self._waiting)


def _plan(
    previewer: Previewer, naming: Naming, recipe: Recipe, threads: int | None, progress: Progress
) -> Plan:
    progress.begin("Planning")
    work = Work(progress, Threads(threads) if threads else Threads())
    plan = previewer.plan(naming.placed(recipe), naming.subject.whole, work)
    if (output := Path(plan.recipe.output.path)) in naming.taken:
        busy = f"Another job is writing {output}. Wait for it, or choose another output."
        return replace(plan, refusal=NpylensError(busy))
    return plan


class OutputField(QWidget):
    """Shows the plan's own choice of name until the user makes one."""

    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self._planner = planner
        self.chosen = ""
        self.path = QLineEdit(placeholderText="A new name beside the source")
        self.path.setAccessibleName("Output")
        self.overwrite = QCheckBox("Overwrite")
        self.overwrite.setToolTip(tip("The old output stays until the new one is whole."))
        self.setLayout(across(self.path, button("Browse…", self._browse), self.overwrite))
        self._typed = False
        self.path.textEdited.connect(self._follow_typing)
        self.overwrite.clicked.connect(self._pin)
        planner.changed.connect(self._follow_plan)
        self.overwrite.hide()

    @property
    def output(self) -> Output:
        return Output(self.chosen, overwrite=self.overwrite.isChecked())

    def show_output(self, output: Output) -> None:
        self.chosen, self._typed = output.path, bool(output.path)
        self.path.setText(output.path)
        self.overwrite.setChecked(output.overwrite)

    def _follow_typing(self) -> None:
        self.chosen, self._typed = self.path.text().strip(), True
        # Leave to overwrite was given for the old path only.
        self.overwrite.setChecked(False)
        self._planner.refresh(typing=True)

    def _pin(self) -> None:
        self.chosen = self.path.text().strip()
        self._planner.refresh()

    def _follow_plan(self) -> None:
        planner = self._planner
        if planner.plan and not planner.busy:
            path = planner.plan.recipe.output.path
            self.path.setToolTip(tip(path))
            if not self._typed and path != self.path.text():
                self.path.setText(path)
        self.overwrite.setVisible(planner.needs_overwrite or self.overwrite.isChecked())

    def _browse(self) -> None:
        plan = self._planner.plan
        now = plan.recipe.output.path if plan else self.path.text()
        if folder := QFileDialog.getExistingDirectory(self, "Save in", os.path.dirname(now)):
            name = os.path.basename(now) or "converted"
            self.path.setText(os.path.normpath(os.path.join(folder, name)))
            self._follow_typing()
