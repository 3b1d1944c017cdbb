"""The frame that small dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from npylens_gui.controls import down, label


class FormDialog(QDialog):
    """A title, a sentence, a form, room for more, a line for problems, and two buttons."""

    def __init__(self, parent: QWidget, title: str, purpose: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        self.form = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.body, self.problem = down(), label(kind="bad", wrap=True)
        self.buttons = buttons = QDialogButtonBox()
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.cancel.setAutoDefault(False)
        self.confirm.setDefault(True)
        head = down(label(title, "title"), label(purpose, "muted", wrap=True), spacing=4)
        self.setLayout(
            down(head, self.form, self.body, self.problem, buttons, margins=20, spacing=12)
        )
        self.problem.hide()

    def add_heading(self, text: str) -> None:
        """Over the lines of the form that follow."""
        heading = label(text, "heading")
        heading.setContentsMargins(0, 4, 0, 0)
        self.form.addRow(heading)

    def show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))
