"""Opens slices of a table, or members of an archive, as named arrays."""

import os
from dataclasses import replace

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from npylens.app.drafts.presets import Subject
from npylens.app.drafts.slicing import divisible_paths, usual_parts, with_parts
from npylens.app.visits import Visit
from npylens.base.errors import NpylensError
from npylens_gui.controls import Choice, across, button, empty, label, named
from npylens_gui.dialogs.preview_dialog import PreviewDialog
from npylens_gui.workspace import Workspace

_PURPOSE = (
    "A part is a slice of the columns (0:17 is the first 17), one column (17), or a name. "
    "Nothing is copied, and what you do not name is left out."
)


class PartsDialog(PreviewDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, subject: Subject) -> None:
        super().__init__(parent, workspace, "Slice into arrays", _PURPOSE)
        self._subject = subject
        self.file = Choice("File")
        for path in divisible_paths(subject):
            self.file.addItem(os.path.basename(path) or path, path)
        self.lines: list[tuple[QLineEdit, QLineEdit]] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        self.form.addRow("File", self.file)
        self.form.addRow("Arrays", self._grid)
        self.form.addRow("", across(button("Add an array", self._add_line, "link"), None))
        self.file.activated.connect(self._fill)
        self._fill()
        self.lines[0][1].setFocus()

    def visit(self) -> Visit:
        if not self.file.count():
            raise NpylensError("These files were opened one by one. Open their folder instead.")
        parts = [(name.text().strip(), part.text().strip()) for name, part in self.lines]
        sources = with_parts(self._subject.sources, self.file.currentData(), parts)
        assert self._workspace.opened
        return replace(self._workspace.opened.visit, sources=sources, attach_labels=False)

    def _fill(self) -> None:
        empty(self._grid)
        self.lines = []
        for name, part in usual_parts(self._subject, self.file.currentData() or ""):
            self._add_line(name, part)
        self.changed()

    def _add_line(self, name: str = "", part: str = "") -> None:
        boxes = (
            named(QLineEdit(name, placeholderText="Name"), "Name"),
            named(QLineEdit(part, placeholderText="Part"), "Part"),
        )
        for column, cell in enumerate((boxes[0], label("="), boxes[1])):
            self._grid.addWidget(cell, len(self.lines), column)
        for box in boxes:
            box.textEdited.connect(lambda: self.changed())
        self.lines.append(boxes)
