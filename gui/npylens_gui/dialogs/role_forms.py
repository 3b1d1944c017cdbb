"""Asks for a layout that is not among the suggestions, and for class names."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from npylens.app.display.choices import describe_role
from npylens.app.work.actions import source_class_names, with_class_names
from npylens.base.errors import NpylensError
from npylens.base.wording import shape_text
from npylens.data.roles import parse_role
from npylens_gui.controls import label, named
from npylens_gui.dialogs.checked import CheckedDialog
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.workspace import Workspace


class RoleDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, name: str) -> None:
        assert workspace.whole
        self._workspace, self._name, self._entry = workspace, name, workspace.whole.entry(name)
        purpose = (
            f"A row of {name} is {shape_text(self._entry.column.row_shape)}. Give a letter for "
            "each axis: h for height, w for width, c for channels and t for any other, as in "
            "image:thwc. A flat row also needs its shape, as in image:chw:3x32x32."
        )
        super().__init__(parent, "Layout", purpose, "Apply")
        self.role, self.reading = QLineEdit(str(self._entry.role)), label(kind="good", wrap=True)
        self.form.addRow("Role", self.role)
        self.body.addWidget(self.reading)
        self.role.textChanged.connect(self._check)
        self.role.setFocus()
        self._check()

    def _check(self) -> None:
        column, reading, problem = self._entry.column, "", ""
        try:
            reading = describe_role(parse_role(self.role.text(), self._name, column), column)
        except NpylensError as error:
            problem = str(error)
        self.reading.setText(reading)
        self.show_problem(problem)
        self.confirm.setEnabled(not problem)
        self.resize(self.width(), self.heightForWidth(self.width()))

    def accept(self) -> None:
        self._workspace.set_role(self._name, self.role.text())
        super().accept()


class ClassNamesDialog(CheckedDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, name: str) -> None:
        purpose = f"One name a line for the classes 0, 1, 2 and so on of {name}."
        if workspace.keeper.document.renames:
            purpose += " These are the source's classes, before your renames and merges."
        super().__init__(parent, workspace, "Class names", purpose, "Apply")
        assert workspace.source
        self._source, self._name = workspace.source, name
        self.names = named(QPlainTextEdit(tabChangesFocus=True), "Class names")
        self.names.setPlainText("\n".join(source_class_names(self._source, name)))
        self.body.addWidget(self.names)
        self.names.setFocus()

    def accept(self) -> None:
        lines = self.names.toPlainText().rstrip().splitlines()
        names = [line.strip() or str(number) for number, line in enumerate(lines)]
        workspace = self._workspace
        document = with_class_names(workspace.keeper.document, self._source, self._name, names)
        self.accept_if_showable(document, lambda: workspace.set_class_names(self._name, names))
