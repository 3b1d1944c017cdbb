"""The dialogs of Merge, Normalise and Export: filled in, so that Enter starts them."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QLineEdit, QWidget

from npylens.app.drafts.naming import Naming
from npylens.app.drafts.presets import Action, has_known_range, one_click, usual_method
from npylens.app.drafts.step_fields import DIVISOR
from npylens.app.jobs import Order
from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.steps.scale import Divide, Normalise
from npylens.steps.step import Step
from npylens_gui.controls import Choice, across, button, growing, label, literal, named
from npylens_gui.convert.facts import PlanFacts
from npylens_gui.convert.format_choice import FormatChoice
from npylens_gui.convert.planning import OutputField, Planner
from npylens_gui.convert.titles import TITLES
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.workspace import Workspace

_PURPOSES = {
    "merge": ("Joins the files of each array into one .npy, in order.", "Merge"),
    "normalise": (
        "Writes a scaled copy as .npy. The other arrays go with it unchanged.",
        "Normalise",
    ),
    "export": ("Writes a copy for training, and gives the code that loads it.", "Export"),
}
_METHODS = {
    "unit": "Unit: 0…1, by the dtype's maximum",
    "symmetric": "Symmetric: −1…1, by the dtype's maximum",
    "minmax": "Min-max: 0…1, by the data's own range",
    "standard": "Standard: mean 0 and std 1, per channel or column",
    "divide": "Divide by a number",
}
_MOST_NOTES = 3


class QuickDialog(FormDialog):
    resize_wanted = Signal()
    """It has closed, so that the pictures can be given one size first."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        action: Action,
        naming: Callable[[], Naming],
        start: Callable[[Order], object],
        unused_steps: int,
    ) -> None:
        title = "Export" if action == "export" else TITLES[action]
        purpose, verb = _PURPOSES[action]
        if rows := naming().subject.listed:
            title, purpose = "Export these", rows.sentence
        super().__init__(parent, title, purpose, verb)
        self._action, self._naming, self._start = action, naming, start
        self._subject = subject = naming().subject
        self._centred = False
        self._unused_steps = unused_steps
        self.planner = Planner(self, workspace, self._describe)
        self.output, self.facts = OutputField(self.planner), PlanFacts()
        self.notes = label(kind="muted", wrap=True)
        self.format = FormatChoice(self.planner.refresh) if action == "export" else None
        if self.format:
            self.form.addRow("Format", self.format)
        scene, data = workspace.scene, subject.shown
        masks = (name for name, entry in data.entries.items() if entry.role.kind == "mask")
        self.masks = [name for name in masks if scene and scene.is_class_mask(name, data)]
        scalable = action != "merge" and len(self.masks) < len(data.entries)
        self.scaling = Scaling(self, naming(), action == "export") if scalable else None
        which = "in splits" if subject.joins else f"with {counted(len(subject.shown), 'row')}"
        self.pick = QCheckBox(
            literal(f"Only those {which}: {listed(list(subject.shown.entries), 3)}")
        )
        self.pick.setChecked(bool(rows) or not subject.mismatched)
        self.pick.clicked.connect(lambda: self.planner.refresh())
        if subject.several_families and not rows:
            self.form.addRow("Arrays", self.pick)
        self.form.addRow("Save as", self.output)
        self.body.addWidget(self.facts)
        self.body.addWidget(self.notes)
        self.notes.hide()
        self.to_resize = button("Resize…", self._leave_to_resize, picture="image")
        self.buttons.addButton(self.to_resize, QDialogButtonBox.ButtonRole.ResetRole)
        self.to_resize.hide()
        self.setMinimumWidth(max(620, self.minimumSizeHint().width() if self.format else 0))
        self.planner.changed.connect(self._show_plan)
        self.planner.approved.connect(self._begin)
        self.finished.connect(self.planner.stop)
        self.confirm.setFocus()
        self.planner.refresh()

    def accept(self) -> None:
        self.planner.start()

    def _leave_to_resize(self) -> None:
        self.reject()
        self.resize_wanted.emit()

    def _begin(self, recipe: Recipe) -> None:
        title = f"Export {self.format.chosen.title}" if self.format else TITLES[self._action]
        self._start(Order(title, recipe, self._subject.whole))
        super().accept()

    def _describe(self) -> tuple[Naming, Recipe]:
        if self._action == "normalise" and not self.scaling:
            raise NpylensError(
                f"{listed(self.masks, 3)} holds classes, which scaling would turn into fractions. "
                "To number them from 0, use " + Remedy("encode") + "."
            )
        scaling, pick = self.scaling.step() if self.scaling else None, self.pick.isChecked()
        to = self.format.chosen.name if self.format else self.output.output.to
        recipe = one_click(self._subject, self._action, self.output.output, scaling, pick, to)
        return self._naming(), recipe

    def _remarks(self) -> list[str]:
        subject, remarks = self._subject, []
        stored = [entry.storage for entry in subject.shown.entries.values()]
        if self._action == "merge" and all(s.shards == 1 and s.medium.mappable for s in stored):
            remarks.append("Each array is one .npy already. To join shards, open their folder.")
        if changes := subject.changes_text:
            remarks.append(f"With your changes: {changes}.")
        if fixes := [" ".join((form.kind.title, form.summary)).strip() for form in subject.fixes]:
            remarks.append(f"With the fixes from Health: {'; '.join(fixes)}.")
        scaling = self.scaling.method.currentData() if self.scaling else None
        if subject.joins and scaling in ("minmax", "standard"):
            training = training_split(subject.shown.splits)
            remarks.append(f"Every split is scaled with the numbers of {training}.")
        if unused_steps := self._unused_steps - len(subject.fixes):
            steps = counted(unused_steps, "step")
            remarks.append(f"This does not apply {steps} of your recipe. Convert… does.")
        return remarks

    def _show_plan(self) -> None:
        planner = self.planner
        notes = [planner.activity] if planner.busy else planner.notes[:_MOST_NOTES]
        self.notes.setText("\n".join(filter(None, [*self._remarks(), *notes])))
        self.notes.setVisible(bool(self.notes.text()))
        if not planner.busy:
            self.facts.show_plan(planner.plan)
            self.facts.setVisible(planner.plan is not None)
            self.show_problem(planner.problem)
            self.to_resize.setVisible(getattr(planner.error, "remedy", "") == "resize")
        allowed = planner.busy or not planner.error
        if self.confirm.hasFocus() and not allowed:
            self.output.path.setFocus()
        self.confirm.setEnabled(allowed)
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))
        # Some window managers drop a dialog in a corner if it grows just as it appears.
        if not planner.busy and not self._centred and (parent := self.parentWidget()):
            self._centred = True
            self.move(parent.geometry().center() - self.rect().center())


def _scalable(data: Dataset, masks: list[str]) -> list[str]:
    """Without numbers, the others are listed, for the plan to say why they cannot be scaled."""
    columns = {name: entry.column for name, entry in data.entries.items() if name not in masks}
    return [name for name, each in columns.items() if each.value_dtype.kind in "biuf"] or [*columns]


class Scaling:
    """The lines of the form that say how values are scaled. If `optional`, they start unscaled."""

    def __init__(self, dialog: QuickDialog, naming: Naming, optional: bool) -> None:
        self._subject, self._planner, self._form = naming.subject, dialog.planner, dialog.form
        self._data, self._optional = naming.subject.shown, optional
        self.column, self.method, self.dtype = Choice("Array"), Choice("Method"), Choice("Result")
        self.divisor = named(QLineEdit("255"), "Divisor")
        self.divisor.setMaximumWidth(110)
        self.dtype.addItems(["float32", "float16"])
        method = across(growing(self.method), self.divisor)
        if optional:
            self._form.addRow("Values", method)
        self._form.addRow("Array", self.column)
        if not optional:
            self._form.addRow("Method", method)
        self._form.addRow("Result", self.dtype)
        # Filled only now, since a form goes through all items of a box as it takes it in.
        self.column.addItems(_scalable(self._data, dialog.masks))
        self.column.setCurrentText(naming.subject.main)
        self._list_methods()
        self.column.activated.connect(lambda: self._list_methods())
        for choice in (self.column, self.method, self.dtype):
            choice.activated.connect(lambda: self._changed())
        self.divisor.textEdited.connect(lambda: self._planner.refresh(typing=True))

    def step(self) -> Step | None:
        name, method = self.column.currentText(), self.method.currentData()
        if method == "divide":
            return Divide(name, DIVISOR.value(self.divisor.text()), self.dtype.currentText())
        return Normalise(name, method, self.dtype.currentText()) if method else None

    def _list_methods(self) -> None:
        name = self.column.currentText()
        unscaled = self._optional and not self.method.currentData()
        self.method.clear()
        if self._optional:
            self.method.addItem("As they are", "")
        for method, text in _METHODS.items():
            if method not in ("unit", "symmetric") or has_known_range(self._data, name):
                self.method.addItem(text, method)
        usual = "" if unscaled else usual_method(self._subject, name)
        self.method.setCurrentIndex(self.method.findData(usual))
        self._show_details()

    def _show_details(self) -> None:
        self.divisor.setVisible(self.method.currentData() == "divide")
        for choice in (self.column, self.dtype):
            self._form.setRowVisible(choice, bool(self.method.currentData()))

    def _changed(self) -> None:
        self._show_details()
        self._planner.refresh()
