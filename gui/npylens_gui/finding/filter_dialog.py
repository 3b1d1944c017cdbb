"""Asks for one more filter."""

from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from npylens.app.display.filters import SHOWN_SIGNS, parse_filter
from npylens.base.errors import NpylensError
from npylens.data.classes import Label, label_text
from npylens_gui.controls import Choice, across, growing, label, named
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.problems import explanation_text
from npylens_gui.workspace import Workspace

_PURPOSE = "Compare a column with a value, a class or another column. A row must pass every filter."
_BETWEEN = "from"
_MOST_OFFERED = 1000


class FilterDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, first: str | None = None) -> None:
        super().__init__(parent, "Add a filter", _PURPOSE, "Filter")
        assert workspace.scene
        self._workspace, self._scene = workspace, workspace.scene
        self._classes: dict[str, Label] = {}
        self.key, self.sign = Choice("The column to filter by"), Choice("The comparison", 4)
        self.key.addItems(self._scene.filterable)
        if first and self.key.findText(first) < 0 and self._scene.has_key(first):
            self.key.addItem(first)
        self.key.setCurrentText(first or next(iter(self._scene.labels), ""))
        for sign, shown in {**SHOWN_SIGNS, _BETWEEN: _BETWEEN}.items():
            self.sign.addItem(shown, sign)
        self.value = named(QComboBox(editable=True), "A value, a class or a column")
        self.value.setSizeAdjustPolicy(self.key.sizeAdjustPolicy())
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        # Completing would turn a typed 1 into the class 10.
        self.value.setCompleter(None)  # type: ignore[arg-type]
        self._to, self.high = label("to"), named(QLineEdit(), "The highest value")
        self.hint = label(kind="small", wrap=True)
        self.form.addRow("Column", self.key)
        self.form.addRow("Is", across(self.sign, growing(self.value), self._to, self.high))
        self.body.addWidget(self.hint)
        self.key.currentIndexChanged.connect(self._offer_values)
        self.sign.currentIndexChanged.connect(self._show_fields)
        self._offer_values()
        self.value.setFocus(Qt.FocusReason.TabFocusReason)

    def accept(self) -> None:
        key, sign, text = self.key.currentText(), self.sign.currentData(), self.value.currentText()
        ends = [(">=", text), ("<=", self.high.text())]
        tests = [end for end in ends if end[1].strip()] if sign == _BETWEEN else []
        cursor = self._workspace.cursor
        query = cursor.query
        try:
            for test in tests or [(sign, text)]:
                query = query.adding(parse_filter(self._scene, key, *test, self._classes))
        except NpylensError as error:
            self.show_problem(explanation_text(error))
            return
        cursor.find(self._workspace.scene, query)
        self._workspace.browse_requested.emit()
        super().accept()

    def _offer_values(self) -> None:
        scene, key = self._scene, self.key.currentText()
        values = islice(self._workspace.census.of(key), _MOST_OFFERED)
        self._classes = {label_text(value, scene.class_names(key)): value for value in values}
        others = islice((other for other in scene.keys if other != key), _MOST_OFFERED)
        self.value.clear()
        self.value.addItems([*self._classes, *others] if scene.has_key(key) else [])
        self.value.setCurrentIndex(-1)
        # Two tests of many values could each be passed by another value.
        self.sign.removeItem(len(SHOWN_SIGNS))
        if scene.has_key(key):
            self.sign.addItem(_BETWEEN, _BETWEEN)
        self._show_fields()

    def _show_fields(self) -> None:
        between = self.sign.currentData() == _BETWEEN
        for field in (self._to, self.high):
            field.setVisible(between)
        if not self._scene.has_key(self.key.currentText()):
            self.hint.setText("A row passes if any of its values does. = nan finds NaN.")
        elif between:
            self.hint.setText("Both ends are included, and either can stay empty.")
        else:
            self.hint.setText("= nan finds NaN. Quotes make a value of a column's name.")
