"""The converting commands in the toolbar and the menu, and the suggested one in the side panel.

Dialogs are imported when they are first asked for, which keeps them out of the launch.
"""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from npylens.app.drafts.presets import Action, Suggestion, one_click, suggest
from npylens.app.jobs import Order
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.base.wording import counted
from npylens.conversion.recipe import Recipe
from npylens.data.estimate import free_memory
from npylens.formats.writing import Output
from npylens_gui.controls import action, button, down, label, styled, tip
from npylens_gui.convert.drafting import Drafting
from npylens_gui.convert.titles import TITLES, button_text
from npylens_gui.icons import icon
from npylens_gui.jobs.conversions import Conversions
from npylens_gui.jobs.queue import Job, Offer
from npylens_gui.window import Window
from npylens_resources import SAMPLE

if TYPE_CHECKING:
    from npylens.app.drafts.naming import Naming

_COMMANDS: dict[Action, tuple[str, str, str]] = {
    "merge": ("&Merge…", "Ctrl+Shift+M", "Join shards into one .npy"),
    "normalise": ("&Normalise…", "Ctrl+Shift+N", "Write a scaled copy"),
    "export": ("&Export TFRecords…", "Ctrl+E", "Write TFRecords, or another format"),
    "convert": ("&Convert…", "Ctrl+Shift+E", "Split, balance, window, reshape and more"),
}


class Commands(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.drafting = Drafting(window.workspace)
        self.conversions = Conversions(window, window.workspace)
        self._interrupted: Action | None = None
        """The command to come back to, once the sources are open at their new size."""
        window.workspace.state_changed.connect(self._ask_again)
        self.actions: dict[Action, QAction] = {}
        for name, (text, keys, hint) in _COMMANDS.items():
            command = self.actions[name] = action(
                window, text, partial(self.ask, name), keys, name, hint
            )
            command.setIconText(button_text(name))
            window.menu("&Convert").addAction(command)
            window.add_tool(command, separated=name == "merge")
        for signal in (window.workspace.state_changed, window.workspace.changed):
            signal.connect(self._enable)
        self._enable()

    def naming(self, name: Action) -> "Naming":
        from npylens.app.drafts.naming import Naming

        return Naming(self.drafting.subject, name, self.conversions.jobs.being_written, SAMPLE)

    def ask(self, name: Action) -> None:
        window, workspace, start = self._window, self._workspace, self.conversions.start
        naming = partial(self.naming, name)
        if name == "convert":
            from npylens_gui.convert.dialog import ConvertDialog

            ConvertDialog(window, workspace, self.drafting, naming, start).open()
        else:
            from npylens_gui.convert.quick import QuickDialog

            quick = QuickDialog(window, workspace, name, naming, start, self.drafting.step_count)
            quick.resize_wanted.connect(partial(self._resize_before, name))
            quick.open()

    def _resize_before(self, name: Action) -> None:
        from npylens_gui.dialogs.picture_size import PictureSizeDialog

        def come_back() -> None:
            self._interrupted = name

        dialog = PictureSizeDialog(self._window, self._workspace, resized=True)
        dialog.accepted.connect(come_back)
        dialog.open()

    def _ask_again(self) -> None:
        workspace = self._workspace
        if self._interrupted and not workspace.opening:
            name, self._interrupted = self._interrupted, None
            if workspace.opened and not workspace.failure:
                self.ask(name)

    def _enable(self) -> None:
        workspace = self._workspace
        browsing = bool(workspace.opened and not workspace.opening and not workspace.failure)
        for command in self.actions.values():
            command.setEnabled(browsing)


class NextBox(QFrame):
    """One suggested action, which starts without a dialog."""

    def __init__(self, window: Window, commands: Commands) -> None:
        super().__init__()
        self._workspace, self._commands = window.workspace, commands
        self._action: Action = "export"
        self._jobs: list[Job] = []
        """Those under way that write the data as it is now."""
        self._offer: Offer | None = None
        """What follows on the job that is done."""
        self._placing = False
        self.sentence = label(wrap=True)
        self.button = button("", self._act, "primary", "export")
        heading = label("NEXT", "heading")
        column = down(heading, self.sentence, 2, self.button, margins=(10, 8, 10, 10), spacing=4)
        styled(self, "info").setLayout(column)
        window.workspace.changed.connect(self._suggest)
        window.workspace.survey.levelled.connect(self._suggest)
        commands.drafting.changed.connect(self._suggest)
        commands.conversions.jobs.changed.connect(self._follow_job)

    def _suggest(self) -> None:
        drafting = self._commands.drafting
        if not (data := self._workspace.dataset):
            return
        # The notice above the gallery says what to do about a damaged source.
        self.setVisible(all(note.level == "info" for note in data.notes))
        if steps := drafting.step_count:
            next_step = Suggestion("convert", f"Your recipe has {counted(steps, 'step')}.")
        else:
            next_step = suggest(drafting.subject, free_memory())
        self._action = name = next_step.action
        self.sentence.setText(next_step.sentence)
        self.button.setText(button_text(name))
        self.button.setIcon(icon(name, "#ffffff", gap=4))
        hint = "Starts at once, and writes under a new name. The source is not changed."
        self.button.setToolTip(tip("" if name == "convert" else hint))
        self._jobs, self._offer = [], None
        self._enable()

    def _follow_job(self, job: Job) -> None:
        if not job.ending and job.source and job.source is self._workspace.source:
            self._jobs.append(job)
        elif job.ending and job in self._jobs:
            self._jobs = [other for other in self._jobs if other is not job]
            if job.ending == "done":
                self._show_done(job)
        self._enable()

    def _show_done(self, job: Job) -> None:
        exported = job.title.startswith("Export")
        wanted = "Loading code" if exported else "Open result"
        self._offer = next(offer for offer in job.offers if offer.text == wanted)
        name = self.fontMetrics().elidedText(job.output.name, Qt.TextElideMode.ElideMiddle, 190)
        self.sentence.setText(f"{name} is written.")
        self.button.setText(wanted)
        self.button.setIcon(icon("copy" if exported else "open", "#ffffff", gap=4))
        self.button.setToolTip("")

    def _enable(self) -> None:
        """A second click would only write a second copy."""
        self.button.setEnabled(not self._placing and not self._jobs)

    def _act(self) -> None:
        name, commands = self._action, self._commands
        if self._offer:
            self._offer.take()
            return
        if name == "convert":
            commands.ask(name)
            return
        naming = commands.naming(name)
        recipe = one_click(naming.subject, name, Output(""))

        def start(ready: Recipe | None) -> None:
            if ready:
                order = Order(TITLES[name], ready, naming.subject.whole)
                commands.conversions.start(order)
            elif self._workspace.source is naming.subject.whole:
                commands.ask(name)
            free()

        def free(_error: Exception | None = None) -> None:
            self._placing = False
            self._enable()

        self._placing = True
        self._enable()
        self._workspace.workers.start(partial(_if_ready, naming, recipe), start, free)


def _if_ready(naming: "Naming", recipe: Recipe, progress: Progress) -> Recipe | None:
    """None if it cannot run as it is. Its dialog then says why, and offers another place."""
    from npylens.conversion.plan import make_plan

    try:
        plan = make_plan(naming.placed(recipe), Work(progress), naming.subject.whole, preview=True)
    except NpylensError:
        return None
    return None if plan.refusal else plan.recipe
