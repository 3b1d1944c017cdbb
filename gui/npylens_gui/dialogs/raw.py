"""Asks for the dtype and row shape of values that come without a header."""

import os
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from npylens.app.visits import Visit
from npylens.base.progress import Progress
from npylens.data.guess import flat_pictures
from npylens.formats.raw.reader import raw_suggestions
from npylens_gui.controls import Choice, named
from npylens_gui.dialogs.preview_dialog import PreviewDialog
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_DTYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64 bool"


class RawDialog(PreviewDialog):
    controls: ClassVar[dict[str, str]] = {"raw": "Row shape", "salvage": "Ignore a part of a row"}

    def __init__(
        self, parent: QWidget, workspace: Workspace, visit: Visit, path: str, row_bytes: int = 0
    ) -> None:
        """`row_bytes` is given for a TFRecord feature, where only the shape is open."""
        purpose = f"{os.path.basename(path)} does not say what it holds. Describe one row."
        super().__init__(parent, workspace, "Open raw values", purpose)
        self._visit, self._path, self._suggesting = visit, path, Newest(workspace.workers)
        self._row_bytes = row_bytes
        self.dtype = Choice("The type of each value")
        self.dtype.addItems(_DTYPES.split())
        self.shape = named(
            QComboBox(editable=True), "Row shape. The list holds those that fit the file."
        )
        self.shape.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.shape.setCompleter(None)  # type: ignore[arg-type]

        self.big_endian = QCheckBox("Big-endian")
        self.salvage = QCheckBox("Ignore a part of a row at the end")
        self.form.addRow("Type", self.dtype)
        self.form.addRow("Row shape", self.shape)
        self.form.addRow("", self.big_endian)
        self.form.addRow("", self.salvage)
        self.dtype.currentTextChanged.connect(self._suggest)
        for signal in (self.shape.editTextChanged, self.big_endian.toggled, self.salvage.toggled):
            signal.connect(self.changed)
        self.finished.connect(self._suggesting.cancel)
        self.shape.setFocus()
        self._suggest()

    def visit(self) -> Visit:
        dtype = np.dtype(self.dtype.currentText())
        name = dtype.newbyteorder(">").str if self.big_endian.isChecked() else dtype.name
        raw = f"{name}:{self.shape.currentText().strip()}".rstrip(":")
        options = replace(self._visit.options, raw=raw, salvage=self.salvage.isChecked())
        return replace(self._visit, options=options)

    def _suggest(self) -> None:
        work = partial(_fitting_shapes, self._path, self._row_bytes, self.dtype.currentText())
        self._suggesting.request(work, self._list_shapes)
        self.changed()

    def _list_shapes(self, shapes: list[str]) -> None:
        typed = self.shape.currentText()
        own = typed and self.shape.findText(typed) < 0
        self.shape.clear()
        self.shape.addItems(shapes)
        if own or typed in shapes:
            self.shape.setEditText(typed)


def _fitting_shapes(path: str, row_bytes: int, dtype: str, progress: Progress) -> list[str]:
    if row_bytes:
        values = row_bytes // np.dtype(dtype).itemsize
        shapes = [role.shape for role in flat_pictures(values)]
        shapes.sort(key=lambda shape: (len(set(shape) - {3}) > 1, shape[0] == 3))
        return [",".join(map(str, shape)) for shape in (*shapes, (values,))]
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    return [text.partition(":")[2] or "1" for text in raw_suggestions(size, dtype)]
