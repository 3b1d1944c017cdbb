"""Joins a folder of images to a table of labels, by id."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from npylens.app.visits import Visit
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens_gui.controls import Choice, across, button
from npylens_gui.dialogs.picture_size import SizeControls
from npylens_gui.dialogs.preview_dialog import PreviewDialog
from npylens_gui.problems import IMAGE_CONTROLS
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_PURPOSE = "Labels come from subfolders, or from a table that names the image files."
_READINGS = {
    None: "Judge by their files",
    "classes": "Classes",
    "sets": "Sets, paired by file name",
}
_TABLES = "Tables (*.csv *.tsv *.txt);;All files (*)"


class ImagesDialog(PreviewDialog):
    controls = IMAGE_CONTROLS

    def __init__(self, parent: QWidget, workspace: Workspace, visit: Visit | None = None) -> None:
        super().__init__(parent, workspace, "Open images", _PURPOSE)
        self._visit = visit or Visit(())
        options, self._columns = self._visit.options, Newest(workspace.workers)
        self.folder, self.table = QLineEdit(), QLineEdit(placeholderText="optional")
        self.id = Choice("The table's column that holds each image's file name")
        self.folders = Choice("What the folders inside the folder of images stand for")
        for reading, title in _READINGS.items():
            self.folders.addItem(title, reading)
        self.folders.setCurrentIndex(list(_READINGS).index(options.folders))
        self.upright = QCheckBox("Turn upright, as the camera recorded (EXIF)")
        self.upright.setChecked(options.upright)
        self.sizing = SizeControls(options, self.changed)
        self.skip_bad = QCheckBox("Leave out unmatched ids, unreadable files and odd sizes")
        self.skip_bad.setChecked(options.skip_bad)
        pick_folder = partial(QFileDialog.getExistingDirectory, self, "Folder of images")
        self._add_path("Images", self.folder, pick_folder)
        self.form.addRow("", self.skip_bad)
        self.add_heading("LABELS")
        self._add_path("Table", self.table, self._pick_table)
        self.form.addRow("Id column", self.id)
        self.form.addRow("Subfolders", self.folders)
        self.add_heading("PICTURES")
        self.form.addRow(self.sizing.line)
        self.form.addRow(self.upright)
        self._fill_paths()
        for box in self.upright, self.skip_bad:
            box.toggled.connect(self.changed)
        self.folders.activated.connect(self.changed)
        self.folder.textChanged.connect(self.changed)
        self.id.currentTextChanged.connect(self.changed)
        self.table.textChanged.connect(self._read_columns)
        self.finished.connect(self._columns.cancel)
        self.folder.setFocus()
        self._read_columns()

    def visit(self) -> Visit:
        if not self.folder.text():
            raise NpylensError("Choose the folder of images.")
        given = {source.path: source for source in self._visit.sources}
        paths = [os.path.expanduser(field.text()) for field in (self.folder, self.table)]
        sources = [given.get(path, Source(path).anchored()) for path in paths if path]
        options = replace(
            self.sizing.applied_to(self._visit.options),
            id=self.id.currentText() or None if self.table.text() else None,
            folders=self.folders.currentData(),
            upright=self.upright.isChecked(),
            skip_bad=self.skip_bad.isChecked(),
        )
        return replace(self._visit, sources=(*sources, *self._others), options=options)

    def _add_path(self, title: str, field: QLineEdit, pick: Callable[[], str]) -> None:
        field.setAccessibleName(title)
        browse = button("Choose…", lambda: field.setText(pick() or field.text()))
        self.form.addRow(title, across(field, browse))

    def _pick_table(self) -> str:
        beside = os.path.dirname(self.folder.text())
        return QFileDialog.getOpenFileName(self, "Table of labels", beside, _TABLES)[0]

    def _fill_paths(self) -> None:
        self._others: list[Source] = []
        for source in self._visit.sources:
            field = self.table if os.path.isfile(source.path) else self.folder
            if field.text():
                self._others.append(source)
            else:
                field.setText(source.path)

    def _read_columns(self) -> None:
        self._columns.cancel()
        self.id.clear()
        self.id.setEnabled(False)
        if path := os.path.expanduser(self.table.text()):
            # The preview reports a table that cannot be read.
            self._columns.request(partial(_column_names, path), self._list_columns, lambda _: None)
        self.changed()

    def _list_columns(self, names: list[str]) -> None:
        self.id.addItems(names)
        self.id.setCurrentText(self._visit.options.id or "")
        self.id.setEnabled(True)


def _column_names(path: str, progress: Progress) -> list[str]:
    """Those that sound like an id come first."""
    names = open_sources([Source(path)], OpenOptions(), progress)
    words = "id", "file", "image", "img", "path", "name"
    return sorted(names, key=lambda name: not any(word in name.lower() for word in words))
