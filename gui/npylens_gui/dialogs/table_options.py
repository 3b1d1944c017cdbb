"""Shows a table as it is read, beside the choices that read it otherwise."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidgetItem, QWidget

from npylens.app.table_preview import TablePreview, table_preview
from npylens.app.visits import Visit
from npylens.base.remedies import Message, Remedy, worded
from npylens.formats.open_options import SEPARATORS
from npylens_gui.controls import Choice, across, down, fixed_table, label, named
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.problems import TABLE_CONTROLS, explanation, naming_controls
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_GUESS = "Guess"
_HEADERS = {"yes": "Column names", "no": "Data"}
_KINDS = {
    "text": "Text",
    "number": "One number",
    "numbers": "A list of numbers",
    "labels": "A list of labels",
}
_ENCODINGS = "utf-8 utf-16 cp1250 cp1251 cp1252 cp1255 cp1256 mac-roman shift_jis gb18030 big5"
_MOST_NOTES = 3
_TYPING_MS = 200


class TableDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, visit: Visit) -> None:
        purpose = f"The first rows of {visit.title}, as these choices read them."
        super().__init__(parent, "Table options", purpose, "Open")
        self._workspace, self._visit, options = workspace, visit, visit.options
        self._cells, self._previews = dict(options.cells), Newest(workspace.workers)
        separators = {name: name.capitalize() for name in SEPARATORS}
        self.separator = _choice("What separates the cells", separators, options.separator)
        self.header = _choice("What the first row holds", _HEADERS, options.header)
        self.encoding = named(QComboBox(editable=True), "Any encoding that Python knows by name")
        self.encoding.addItems([_GUESS, *_ENCODINGS.split()])
        self.encoding.setCompleter(None)  # type: ignore[arg-type]
        self.encoding.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.encoding.setEditText(options.encoding or _GUESS)
        self.column = Choice("The column to read otherwise. A click in the table picks it too.")
        self.kind = _choice("What each cell of that column holds", _KINDS, None)
        self.grid = fixed_table("Preview", 0, 8)
        self.outcome, self.notes = label(wrap=True), label(kind="muted", wrap=True)
        self._lay_out()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self._preview)
        self.separator.activated.connect(self._forget_columns)
        self.header.activated.connect(self._forget_columns)
        self.encoding.editTextChanged.connect(self._changed)
        self.column.currentIndexChanged.connect(self._show_kind)
        self.kind.activated.connect(self._set_kind)
        self.grid.currentCellChanged.connect(self._follow_grid)
        self.finished.connect(self._stop)
        self._list_columns([])
        self._preview()

    def visit(self) -> Visit:
        encoding = self.encoding.currentText().strip()
        choices: dict[str, Any] = {
            "separator": self.separator.currentData(),
            "header": self.header.currentData(),
            "encoding": None if encoding in ("", _GUESS) else encoding,
            "cells": dict(self._cells),
        }
        return replace(self._visit, options=replace(self._visit.options, **choices))

    def accept(self) -> None:
        self._workspace.save_visit()
        self._workspace.open_visit(self.visit())
        super().accept()

    def _lay_out(self) -> None:
        fields = self.separator, self.header, self.encoding, self.column, self.kind
        titles = "Separator", "First row", "Encoding", "Column", "Each cell is"
        headings: dict[QWidget, str] = {
            self.separator: "THE WHOLE TABLE",
            self.column: "ONE COLUMN",
        }
        side = down(spacing=4)
        for title, field in zip(titles, fields, strict=True):
            if field in headings:
                side.addWidget(label(headings[field], "heading"))
            field.setFixedWidth(170)
            side.addWidget(label(title, "muted"))
            side.addWidget(field)
            side.addSpacing(6)
        side.addStretch(1)
        self.setMinimumSize(860, 600)
        self.grid.setAlternatingRowColors(True)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.grid.horizontalHeader().setMaximumSectionSize(260)
        self.body.addLayout(across(side, self.grid, spacing=16), 1)
        self.body.addWidget(self.outcome)
        self.body.addWidget(self.notes)

    def _forget_columns(self) -> None:
        """Another separator or header gives other columns."""
        self._cells.clear()
        self._show_kind()
        self._changed()

    def _follow_grid(self, row: int, column: int) -> None:
        if column >= 0:
            self.column.setCurrentIndex(column)

    def _show_kind(self) -> None:
        kind = self._cells.get(self.column.currentText())
        self.kind.setCurrentIndex(max(0, self.kind.findData(kind)))
        self.kind.setEnabled(self.column.count() > 0)

    def _set_kind(self) -> None:
        self._cells.pop(self.column.currentText(), None)
        if kind := self.kind.currentData():
            self._cells[self.column.currentText()] = kind
        self._changed()

    def _changed(self) -> None:
        self._previews.cancel()
        self._show_waiting()
        self._pause.start()

    def _show_waiting(self) -> None:
        self.confirm.setEnabled(False)
        self.outcome.setText("Reading…")

    def _stop(self) -> None:
        self._pause.stop()
        self._previews.cancel()

    def _preview(self) -> None:
        self._show_waiting()
        self._previews.request(partial(table_preview, self.visit()), self._show, self._fail)

    def _show(self, preview: TablePreview) -> None:
        self.grid.setColumnCount(len(preview.columns))
        self.grid.setRowCount(max((len(column.cells) for column in preview.columns), default=0))
        self.grid.clearContents()
        self.grid.setHorizontalHeaderLabels([f"{c.name}\n{c.holds}" for c in preview.columns])
        self.grid.setVerticalHeaderLabels(list(map(str, range(self.grid.rowCount()))))
        for place, column in enumerate(preview.columns):
            for row, text in enumerate(column.cells):
                item = QTableWidgetItem(text)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.grid.setItem(row, place, item)
        self.grid.resizeColumnsToContents()
        self._list_columns(preview.names)
        self.outcome.setText(f"{preview.size}: {', '.join(g.text for g in preview.guesses)}.")
        notes = [self._worded(note.text) for note in preview.notes[:_MOST_NOTES]]
        self.notes.setText("\n".join(notes))
        self.show_problem("")
        self.confirm.setEnabled(True)

    def _fail(self, error: Exception) -> None:
        self.grid.setColumnCount(0)
        self.grid.setRowCount(0)
        self.outcome.setText("Nothing to preview.")
        self.notes.setText("")
        self.show_problem(self._worded(explanation(error)[0]))
        # The column that stops the table from opening must be there to choose.
        named_columns = [remedy.column for remedy in getattr(error, "remedies", ())]
        listed = [self.column.itemText(at) for at in range(self.column.count())]
        self._list_columns([*listed, *filter(None, named_columns)])

    def _list_columns(self, names: list[str]) -> None:
        chosen = self.column.currentText()
        self.column.clear()
        self.column.addItems(list(dict.fromkeys([*names, *self._cells])))
        self.column.setCurrentText(chosen)
        self._show_kind()

    def _worded(self, text: str) -> str:
        folder = os.path.join(os.path.dirname(self._visit.sources[0].path), "")
        text = worded(text, self._control)
        return text.replace(folder, "") if len(folder) > 1 else text

    def _control(self, remedy: Remedy) -> str:
        choices = {"cells": _KINDS, "header": _HEADERS}.get(remedy.option, {})
        if choice := choices.get(str(remedy.value)):
            return f"“{TABLE_CONTROLS[remedy.option]} ▸ {choice}”"
        return naming_controls(Message(remedy), TABLE_CONTROLS)


def _choice(hint: str, titles: Mapping[str, str], chosen: str | None) -> Choice:
    choice = Choice(hint)
    choice.addItem(_GUESS, None)
    for value, title in titles.items():
        choice.addItem(title, value)
    choice.setCurrentIndex(max(0, choice.findData(chosen)))
    return choice
