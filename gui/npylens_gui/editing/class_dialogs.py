"""Finds a class among many, and renames or merges classes."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QListWidget, QWidget

from npylens.app.work.actions import matching
from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens_gui.controls import Choice, label, named, styled
from npylens_gui.dialogs.checked import CheckedDialog
from npylens_gui.editing.labelling import Labelling

_MOST_LISTED = 2000
_LIST_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


class _ClassDialog(CheckedDialog):
    """A search among the classes. The arrow keys move in the list while one types."""

    def __init__(self, parent: QWidget, labelling: Labelling, *texts: str) -> None:
        super().__init__(parent, labelling.workspace, *texts)
        self._labelling = labelling
        self.found: list[str] = []
        self.column = Choice("Column")
        self.column.addItems(labelling.columns)
        self.column.setCurrentText(labelling.column)
        self.column.textActivated.connect(labelling.choose_column)
        if self.column.count() > 1:
            self.form.addRow("Column", self.column)
        else:
            self.column.deleteLater()
        self.search = named(QLineEdit(placeholderText="Type to search"), "Class")
        self.list = styled(QListWidget(), "steps")
        self.list.setAccessibleName("Classes")
        self.list.setUniformItemSizes(True)
        self.list.setMinimumHeight(220)
        self.body.addWidget(self.search)
        self.body.addWidget(self.list)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._list_classes)
        labelling.changed.connect(self._list_classes)
        self.search.setFocus()
        self._list_classes()

    @property
    def chosen(self) -> str | None:
        return self.found[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _offered(self) -> dict[str, str]:
        """Each class with the text of its line."""
        found = matching(self._labelling.classes, self.search.text())[:_MOST_LISTED]
        return {text: text for text in found}

    def _list_classes(self) -> None:
        offered = self._offered()
        if list(offered) != self.found:
            self.found = list(offered)
            self.list.clear()
            self.list.addItems(list(offered.values()))
            self.list.setCurrentRow(0)
        self.show_problem("")


class RelabelDialog(_ClassDialog):
    def __init__(self, parent: QWidget, labelling: Labelling, rows: int) -> None:
        title, purpose = f"Relabel {counted(rows, 'row')}", "The source is not changed."
        super().__init__(parent, labelling, title, purpose, "Relabel")
        self.list.itemActivated.connect(self.accept)

    def _offered(self) -> dict[str, str]:
        digits = {text: digit for digit, text in self._labelling.keys.items() if text != digit}
        lines = {
            text: f"{text}   (key {digits[text]})" if text in digits else text
            for text in super()._offered()
        }
        if (typed := self.search.text().strip()) and typed not in lines:
            lines[typed] = f"New class “{typed}”"
        return lines

    def accept(self) -> None:
        if (chosen := self.chosen) is None or not self.isVisible():
            return
        relabel = partial(self._labelling.relabel, chosen)
        try:
            if chosen in self._labelling.classes:
                relabel()
                super().accept()
            else:
                self.accept_if_showable(self._labelling.relabelled(chosen), relabel)
        except NpylensError as error:
            self.show_problem(str(error))


class RenameDialog(_ClassDialog):
    def __init__(self, parent: QWidget, labelling: Labelling) -> None:
        purpose = "Pick a class, and type its new name. The name of another class merges the two."
        super().__init__(parent, labelling, "Rename or merge classes", purpose, "Rename")
        self.new = named(QComboBox(editable=True), "New name")
        self.new.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        # Completion would turn the new name "coat" into a merge with "coats".
        self.new.setCompleter(None)  # type: ignore[arg-type]
        self.body.addWidget(label("New name"))
        self.body.addWidget(self.new)
        self.new.editTextChanged.connect(self._name_the_deed)
        labelling.changed.connect(self._offer_names)
        self._offer_names()

    def accept(self) -> None:
        if self.chosen is None or not (new := self.new.currentText().strip()):
            self.new.setFocus()
            return
        rename = partial(self._labelling.rename, self.chosen, new)
        try:
            self.accept_if_showable(self._labelling.renamed(self.chosen, new), rename)
        except NpylensError as error:
            self.show_problem(str(error))

    def _offer_names(self) -> None:
        typed = self.new.currentText()
        self.new.clear()
        self.new.addItems(self._labelling.classes[:_MOST_LISTED])
        self.new.setEditText(typed)

    def _name_the_deed(self, text: str) -> None:
        self.confirm.setText("Merge" if text.strip() in self._labelling.classes else "Rename")
