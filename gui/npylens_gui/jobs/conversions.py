"""Queues conversions, and gives each its ways on once it has ended."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from npylens.app.jobs import Order, Started, carry_out, forget, give_up, left_of, started_jobs
from npylens.app.visits import Visit
from npylens.base.errors import ChangedOnDisk
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.base.wording import counted, size_text
from npylens.formats.manifest import Manifest, manifest_path
from npylens.formats.writers import output_format
from npylens.opening.source import Source
from npylens_gui.jobs.phrases import ask, problem_text
from npylens_gui.jobs.queue import Ending, Job, Jobs, Offer
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens.conversion.run import Unfinished


class Conversions(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.jobs = Jobs(self, workspace.workers)

    def start(self, order: Order) -> Job:
        job = Job(order.title, Path(order.recipe.output.path), source=order.opened)
        for older in [old for old in self.jobs.listed if old.output == job.output and old.ending]:
            self.jobs.remove(older)
        stop = partial(self._stop, job, order)
        self.jobs.run(job, partial(carry_out, order), partial(self._finish, job, order), stop, stop)
        return job

    def list_unfinished(self) -> None:
        """Those of earlier runs of the program."""
        self._workspace.workers.start(lambda _: started_jobs(), self._look_at)

    def may_close(self) -> bool:
        writing = len(self.jobs.being_written)
        if not writing:
            return True
        text = "Finished work is kept, and you can resume it the next time you open npylens."
        if writing > 1:
            text += f" {counted(writing - 1, 'waiting job')} will not be started."
        box = ask(self._window, "A conversion is still running. Stop it?", text)
        stop = box.addButton("Stop and close", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("Keep running", QMessageBox.ButtonRole.RejectRole))
        box.exec()
        box.deleteLater()
        return box.clickedButton() is stop

    def verify(self, output: Path, values: bool = False, trust_pickle: bool = False) -> None:
        job = Job("Verify", output, writes=False)
        for older in list(self.jobs.listed):
            if older.output == output and older.ending and not older.writes:
                self.jobs.remove(older)

        def done(text: str) -> None:
            hint = "Read the output back, and compare every value with the source"
            more = Offer("Compare values", partial(self.verify, output, True, trust_pickle), hint)
            self.jobs.end(job, "done", text, [] if values else [more])

        def failed(error: Exception) -> None:
            message, details = problem_text(error)
            self.jobs.end(job, "failed", message, details=details)

        work = partial(_verify, output, values, trust_pickle)
        self.jobs.run(job, work, done, failed, partial(self.jobs.remove, job))

    def _finish(self, job: Job, order: Order, result: tuple[Manifest, tuple[str, ...]]) -> None:
        (manifest, notes), output = result, job.output
        folder = QUrl.fromLocalFile(str(manifest_path(output).parent))
        trusted = order.recipe.options.trust_pickle
        offers = [
            Offer("Open folder", lambda: QDesktopServices.openUrl(folder)),
            Offer("Open result", partial(self._workspace.open, [Source(str(output))])),
            Offer("Loading code", partial(self._show_code, output, manifest)),
            Offer("Verify", partial(self.verify, output, False, trusted), "Check every checksum"),
        ]
        if output_format(manifest.to).has_load_script:
            hint = "Run its load.py, and show the first batch"
            offers.append(Offer("Test with TensorFlow", partial(self._try_loader, output), hint))
        rows, size = sum(manifest.splits.values()), manifest.size
        message = f"Wrote {counted(rows, 'row')} ({size_text(size)}) to {output}"
        job.source = None  # A finished job must not keep a closed dataset alive.
        self.jobs.end(job, "done", message, offers, notes)

    def _show_code(self, output: Path, manifest: Manifest) -> None:
        from npylens_gui.jobs.results import loading_dialog

        loading_dialog(self._window, output, manifest).open()

    def _try_loader(self, output: Path) -> None:
        from npylens_gui.jobs.results import TrialDialog

        TrialDialog(self._window, self._workspace.workers, output).open()

    def _stop(self, job: Job, order: Order, error: Exception | None = None) -> None:
        if error and order.opened is self._workspace.source:
            self._workspace.notice_change(error)
        ending: Ending = "failed" if error else "stopped"
        message, details = problem_text(error) if error else ("Cancelled.", ())
        self.jobs.end(job, ending, message, details=details)

        def offer(left: "Unfinished | None") -> None:
            told = message if error else f"Cancelled. {_how_far(job.output, left)}"
            self.jobs.end(job, ending, told, self._ways_on(job, order, left, error), details)

        self._workspace.workers.start(partial(_left_of, job.output), offer, lambda _: offer(None))

    def _ways_on(
        self, job: Job, order: Order, left: "Unfinished | None", error: Exception | None = None
    ) -> list[Offer]:
        recipe, remedy = order.recipe, getattr(error, "remedy", "")
        text = "Resume" if left else "Try again" if error else "Start again"
        if remedy == "overwrite":
            text, recipe = (
                "Overwrite",
                replace(recipe, output=replace(recipe.output, overwrite=True)),
            )
        elif remedy == "trust_pickle":
            text = "I trust this file…"
        start = self._ask_trust if remedy == "trust_pickle" else self.start
        again = Offer(text, partial(start, replace(order, recipe=recipe)))
        hint = "Delete the unfinished files"
        discard = [Offer("Discard", partial(self._discard, job), hint)] if left else []
        return discard if isinstance(error, ChangedOnDisk) else [again, *discard]

    def _ask_trust(self, order: Order) -> None:
        from npylens_gui.dialogs.trust import TrustDialog

        recipe = replace(order.recipe, options=replace(order.recipe.options, trust_pickle=True))
        question = TrustDialog(self._window, Visit(recipe.sources))
        question.accepted.connect(lambda: self.start(replace(order, recipe=recipe)))
        question.open()

    def _look_at(self, started: list[Started]) -> None:
        for earlier in started:
            job = Job(earlier.title, Path(earlier.output), ending="stopped")
            work = partial(_left_of, job.output)
            endings = partial(self._list, job), partial(self._list_damaged, job)
            self._workspace.workers.start(work, *endings)

    def _list(self, job: Job, left: "Unfinished | None") -> None:
        if left and not any(other.output == job.output for other in self.jobs.listed):
            job.message = f"Unfinished. {_how_far(job.output, left)}"
            job.offers = self._ways_on(job, Order(job.title, left.recipe), left)
            self.jobs.add(job)

    def _list_damaged(self, job: Job, error: Exception) -> None:
        def drop() -> None:
            self._workspace.workers.start(lambda _: forget(job.output), lambda _: None)
            self.jobs.remove(job)

        self.jobs.add(job)
        self.jobs.end(job, "failed", problem_text(error)[0], [Offer("Forget it", drop)])

    def _discard(self, job: Job) -> None:
        message, offers = job.message, job.offers

        def failed(error: Exception) -> None:
            self.jobs.end(job, "stopped", message, offers)
            self._workspace.show_refusal(error)

        self.jobs.end(job, "stopped", f"Deleting the unfinished {job.output}…")
        self._workspace.workers.start(
            lambda _: give_up(job.output), lambda _: self.jobs.remove(job), failed
        )


def _how_far(output: Path, left: "Unfinished | None") -> str:
    if not left:
        return f"Nothing was written to {output}"
    return f"{size_text(left.written)} of {size_text(left.size)} is kept in {output}"


def _left_of(output: Path, progress: Progress) -> "Unfinished | None":
    return left_of(output)


def _verify(output: Path, values: bool, trust_pickle: bool, progress: Progress) -> str:
    from npylens.conversion.verification import verified_text, verify_output

    manifest = verify_output(output, Work(progress), values, trust_pickle)
    return verified_text(output, manifest, values)
