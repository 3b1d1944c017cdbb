"""Asks which axis of each array counts its rows."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from npylens.app.axis_choices import axis_choices
from npylens.app.display.pictures import Look
from npylens.base.remedies import Remedy
from npylens_gui.controls import Choice, Elided
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.workspace import Workspace

_MOST_ARRAYS = 10


class RowAxisDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, first: str = "") -> None:
        """`first` is the array that the user asked about."""
        purpose = "Choose the axis that counts the samples. The other axes keep their order."
        super().__init__(parent, "Row axis", purpose, "Apply")
        assert workspace.opened
        self._workspace, self._visit = workspace, workspace.opened.visit
        choices = axis_choices(workspace.opened.whole, self._visit.options, first)
        self._choices = choices[:_MOST_ARRAYS]
        self.axes: dict[str, Choice] = {}
        for choice in self._choices:
            box = self.axes[choice.name] = Choice(f"The axis that counts the rows of {choice.name}")
            box.addItems(choice.readings)
            box.setCurrentIndex(choice.current)
            name = Elided(choice.name)
            name.setFixedWidth(min(name.sizeHint().width(), 160))
            self.form.addRow(name, box)
        if self._choices:
            self.axes[self._choices[0].name].setFocus()

    def accept(self) -> None:
        visit = self._visit
        for choice in self._choices:
            if (axis := self.axes[choice.name].currentIndex()) != choice.current:
                visit = visit.corrected(Remedy("row_axis", axis, choice.name))
        if visit is not self._visit:
            self._workspace.open_visit(replace(visit, look=Look()))
        super().accept()
