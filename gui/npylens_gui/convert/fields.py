"""A control for each kind of field that a step has."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from npylens.app.drafts.field import Field, names
from npylens.steps.spelling import quoted_list
from npylens_gui.controls import Choice
from npylens_gui.icons import icon

Edit = Callable[[str, bool], object]
"""Takes the field's text, and whether the user may still be typing."""
_MOST_TICKS_SHOWN = 7


def control_for(field: Field, text: str, columns: Sequence[str], edit: Edit) -> QWidget:
    options = columns if field.options is None else field.options
    if field.control == "one":
        return _one_of(field, text, options, edit)
    if field.control == "several":
        return Ticks(field, names(text), options, edit)
    line = QLineEdit(placeholderText=field.empty or field.example, maxLength=(1 << 31) - 1)
    line.setText(text)
    line.textEdited.connect(lambda typed: edit(typed, True))
    if field.control != "text":
        browse = line.addAction(icon("folder"), QLineEdit.ActionPosition.TrailingPosition)
        browse.setToolTip("Browse…")
        browse.triggered.connect(lambda: _browse(field, line, edit))
    return line


def _one_of(field: Field, text: str, options: Sequence[str], edit: Edit) -> Choice:
    choice = Choice(field.label)
    # A value that is not on offer, as from a recipe for other data, shows as it is.
    offered = ["", *options] if field.empty else options
    for option in dict.fromkeys([*offered, text]):
        choice.addItem(option or field.empty, option)
    choice.setCurrentIndex(choice.findData(text))
    choice.activated.connect(lambda: edit(choice.currentData(), False))
    return choice


def _browse(field: Field, line: QLineEdit, edit: Edit) -> None:
    if field.control == "folder":
        text = QFileDialog.getExistingDirectory(line, field.label)
    elif field.control == "file":
        text = QFileDialog.getOpenFileName(line, field.label)[0]
    else:
        text = quoted_list(QFileDialog.getOpenFileNames(line, field.label)[0])
    if text:
        line.setText(text)
        edit(text, False)


class Ticks(QListWidget):
    def __init__(
        self, field: Field, ticked: Sequence[str], options: Sequence[str], edit: Edit
    ) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setSpacing(1)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        chosen = set(ticked)
        self._options = list(dict.fromkeys([*options, *ticked]))
        for option in self._options:
            item = QListWidgetItem(field.caption(option), self)
            item.setCheckState(
                Qt.CheckState.Checked if option in chosen else Qt.CheckState.Unchecked
            )
        self.ensurePolished()
        lines = min(self.count(), _MOST_TICKS_SHOWN + 0.5)
        self.setFixedHeight(int(lines * (self.sizeHintForRow(0) + 2)) + 2 * self.frameWidth())
        self.itemChanged.connect(lambda: edit(quoted_list(self._ticked()), False))

    def _ticked(self) -> list[str]:
        ticked = Qt.CheckState.Checked
        return [
            name for at, name in enumerate(self._options) if self.item(at).checkState() == ticked
        ]
