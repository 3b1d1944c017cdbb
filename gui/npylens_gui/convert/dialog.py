"""Convert…: every step, with a preview and the plan."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QMenu, QPushButton, QSizePolicy, QWidget

from npylens.app.drafts.naming import Naming
from npylens.app.jobs import Order
from npylens.base.errors import NpylensError
from npylens.base.shells import SHELLS, Shell
from npylens.base.wording import listed
from npylens.conversion.plan import Plan
from npylens.conversion.recipe import Recipe
from npylens.conversion.recipe_text import as_command, as_python, loader_code
from npylens.data.pairing import pair_of
from npylens_gui.controls import (
    Elided,
    across,
    action,
    button,
    down,
    framed,
    label,
    scrolling,
)
from npylens_gui.convert.class_table import ClassTable
from npylens_gui.convert.comparison import Comparison
from npylens_gui.convert.drafting import Drafting
from npylens_gui.convert.facts import PlanFacts
from npylens_gui.convert.output_options import OutputOptions
from npylens_gui.convert.planning import Planner
from npylens_gui.convert.recipe_files import ask_to_load, ask_to_save
from npylens_gui.convert.slice_dialog import PartsDialog
from npylens_gui.convert.step_editor import StepEditor
from npylens_gui.convert.titles import TITLES
from npylens_gui.dialogs.more_rows import AppendDialog
from npylens_gui.dialogs.picture_size import PictureSizeDialog
from npylens_gui.workers import Task
from npylens_gui.workspace import Workspace

_SIZE = QSize(1140, 660)
_STEPS_WIDTH = 340


def _command(shell: Shell, plan: Plan) -> str:
    return as_command(plan.recipe, shell)


_COPIES: dict[str, Callable[[Plan], str]] = {
    **{
        "Command" if len(SHELLS) == 1 else f"Command for {shell}": partial(_command, shell)
        for shell in SHELLS
    },
    "Python": lambda plan: as_python(plan.recipe),
    "Loader code, to train without a copy": lambda plan: loader_code(
        plan.recipe, *pair_of(plan.data)
    ),
}


class ConvertDialog(QDialog):
    """The draft outlives it, so closing loses nothing."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        drafting: Drafting,
        naming: Callable[[], Naming],
        start: Callable[[Order], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(TITLES["convert"])
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._drafting = workspace, drafting
        self._naming, self._start = naming, start
        self._loading: Task | None = None
        self._open = True
        self.planner = Planner(self, workspace, self._describe, in_convert=True)
        self.steps = StepEditor(workspace, drafting, self.planner.refresh)
        self.comparison, self.facts = Comparison(workspace), PlanFacts(arrays=False)
        self.classes = ClassTable(workspace.workers)
        self.options = OutputOptions(self.planner)
        self.problem, self.notes = label(kind="bad", wrap=True), label(kind="muted", wrap=True)
        self.status, self._sources = Elided(kind="muted"), Elided(kind="muted")
        self.save = button("Save recipe…", self._save, picture="save")
        self.copy = QPushButton("Copy as", autoDefault=False)
        self.copy.setMenu(menu := QMenu(self))
        menu.addActions([action(menu, text, partial(self._copy, text)) for text in _COPIES])
        self.confirm = button("Convert", self.accept)
        self.confirm.setDefault(True)
        self._arrange()
        self.planner.changed.connect(self._show_plan)
        self.planner.approved.connect(self._begin)
        workspace.changed.connect(self._show_draft)
        workspace.state_changed.connect(self._follow_opening)
        self._show_draft()
        self.steps.add.setFocus()

    def accept(self) -> None:
        self.planner.start()

    def done(self, result: int) -> None:
        if self._open:
            self._open = False
            self._workspace.changed.disconnect(self._show_draft)
            self._workspace.state_changed.disconnect(self._follow_opening)
        self.planner.stop()
        self.comparison.stop()
        self.classes.stop()
        if self._loading:
            self._loading.cancel()
        with suppress(NpylensError):
            draft = self.options.applied_to(self._drafting.draft)
            # Leave to overwrite holds for one job, and a used name is taken.
            path = "" if result else draft.output.path
            output = replace(draft.output, path=path, overwrite=False)
            self._drafting.keep(replace(draft, output=output))
        super().done(result)

    def _arrange(self) -> None:
        reopening = (
            button("Append rows…", partial(self._reopen, AppendDialog), picture="open"),
            button("Resize…", partial(self._reopen, PictureSizeDialog), picture="image"),
            button("Slice into arrays…", self._slice, picture="table"),
        )
        self._sizing = reopening[1]
        head = across(label("Convert", "title"), 4, self._sources, None, *reopening)
        self.steps.setFixedWidth(_STEPS_WIDTH)
        self.facts.setFixedWidth(_STEPS_WIDTH)
        remarks = scrolling(down(self.problem, self.notes, self.classes, None, spacing=6))
        remarks.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        plan = framed(across(self.facts, remarks, spacing=14))
        right = down(self.comparison, down(label("PLAN", "heading"), plan, spacing=6), self.options)
        right.setStretchFactor(self.comparison, 1)
        load = button("Load recipe…", self._load, picture="open")
        close = button("Close", self.reject)
        foot = across(load, self.save, self.copy, 4, self.status, None, self.confirm, close)
        body = across(self.steps, right, spacing=20)
        self.setLayout(down(head, body, foot, margins=(20, 14, 20, 16), spacing=12))
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - QSize(20, 50)))

    def _describe(self) -> tuple[Naming, Recipe]:
        naming = self._naming()
        return naming, self.options.applied_to(self._drafting.draft).recipe(naming.subject)

    def _show_draft(self) -> None:
        if opened := self._workspace.opened:
            arrays = listed(list(self._drafting.subject.shown.entries), 4)
            several = self._drafting.subject.several_families
            title = opened.visit.title
            self._sources.setText(f"{title}: {arrays}" if several else title)
            roles = (entry.role for entry in opened.whole.entries.values())
            self._sizing.setVisible(any(role.pictorial and not role.single for role in roles))
            self.steps.show_draft()
            self.options.show_draft(self._drafting.draft)
            self.planner.refresh()

    def _follow_opening(self) -> None:
        """The window behind says what went wrong, and what to do about it."""
        if self._workspace.failure:
            self.reject()
            return
        opening = self._workspace.opening is not None
        for part in (self.steps, self.options):
            part.setEnabled(not opening)
        if opening:
            self.planner.stop()
            self.status.setText("Opening…")
            for control in (self.confirm, self.save, self.copy):
                control.setEnabled(False)

    def _show_plan(self) -> None:
        planner = self.planner
        self.status.setText(planner.activity)
        self.confirm.setEnabled(planner.busy or not planner.error)
        if planner.busy:
            return
        self.problem.setText(planner.problem)
        self.problem.setVisible(bool(planner.error))
        self.notes.setText("\n".join(planner.notes))
        self.notes.setVisible(bool(planner.notes))
        self.facts.show_plan(planner.plan, self._workspace.batch.rows)
        self.comparison.show_plan(planner.plan)
        self.classes.show_plan(planner.plan)
        for control in (self.save, self.copy):
            control.setEnabled(planner.plan is not None)

    def _begin(self, recipe: Recipe) -> None:
        scheduler = self.options.scheduler.text().strip() or None
        how = self._workspace.whole, self.planner.threads, scheduler
        self._start(Order(TITLES["convert"], recipe, *how))
        super().accept()

    def _slice(self) -> None:
        self._reopen(partial(PartsDialog, subject=self._drafting.subject))

    def _reopen(self, asking: Callable[[QWidget, Workspace], QDialog]) -> None:
        """Asks how else to open the sources. What is typed here stays."""
        with suppress(NpylensError):
            self._drafting.keep(self.options.applied_to(self._drafting.draft))
        asking(self, self._workspace).open()

    def _load(self) -> None:
        self._loading = ask_to_load(self, self._workspace, self._drafting, self._show_draft)

    def _save(self) -> None:
        def saved(name: str) -> None:
            if self._open:
                self.status.setText(f"Saved {name}")

        self.planner.when_ready(lambda plan: ask_to_save(self, self._workspace, plan.recipe, saved))

    def _copy(self, what: str) -> None:
        def copy(plan: Plan) -> None:
            try:
                QGuiApplication.clipboard().setText(_COPIES[what](plan))
            except NpylensError as error:
                self._workspace.show_error(error)
            else:
                self.status.setText("Copied")

        self.planner.when_ready(copy)
