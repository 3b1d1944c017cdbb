"""Asks for a range of values to filter by."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from npylens.app.display.query import Filter, parse_bound
from npylens.base.errors import NpylensError
from npylens_gui.controls import Choice
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.workspace import Workspace


class RangeDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        purpose = "Both ends are included, and either can stay empty. From nan finds NaN."
        super().__init__(parent, "Filter by value", purpose, "Filter")
        assert workspace.scene
        self._workspace, self._keys = workspace, workspace.scene.keys
        self.key = Choice("The value to filter by")
        self.key.addItems(list(self._keys))
        self.low, self.high = (
            QLineEdit(placeholderText="lowest"),
            QLineEdit(placeholderText="highest"),
        )
        for title, field in (("Value", self.key), ("From", self.low), ("To", self.high)):
            self.form.addRow(title, field)
        if current := workspace.cursor.query.filter:
            self.key.setCurrentText(current.key)
            for field, bound in ((self.low, current.low), (self.high, current.high)):
                field.setText("" if bound is None or isinstance(bound, bool) else str(bound))
        self.low.setFocus()

    def accept(self) -> None:
        key, cursor = self.key.currentText(), self._workspace.cursor
        try:
            low, high = (parse_bound(end.text(), self._keys[key]) for end in (self.low, self.high))
        except NpylensError as error:
            self.show_problem(str(error))
            return
        if low == high or low != low:
            title = f"{key}: {low}"
        else:
            title = " ≤ ".join(str(part) for part in (low, key, high) if part is not None)
        wanted = None if low is None and high is None else Filter(key, low, high, title)
        cursor.find(replace(cursor.query, filter=wanted))
        self._workspace.browse_requested.emit()
        super().accept()
