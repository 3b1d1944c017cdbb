"""Appends the rows of other files to what is open."""

import os
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from npylens.app.more_rows import with_more, with_names
from npylens.app.visits import Visit
from npylens.base.errors import NpylensError
from npylens_gui.controls import across, button, label, named
from npylens_gui.dialogs.preview_dialog import PreviewDialog
from npylens_gui.workspace import Workspace

_PURPOSE = "Their rows follow those that are open. Nothing is copied, and no file is changed."


class AppendDialog(PreviewDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, workspace, "Append rows", _PURPOSE)
        assert workspace.opened
        self._visit, self._refusal = workspace.opened.visit, ""
        try:
            self._named = with_names(workspace.sources, workspace.opened.whole)
        except NpylensError as error:
            self._named, self._refusal = [], error.message
        self.paths: dict[str, QLineEdit] = {}
        for name, source in {source.name: source for source in self._named}.items():
            hint = f"To follow {os.path.basename(source.path)}"
            field = self.paths[name] = named(QLineEdit(placeholderText=hint), name)
            field.textChanged.connect(self.changed)
            browse = button("Choose…", partial(self._pick, field, source.path))
            self.form.addRow(label(name), across(field, browse))
        self.changed()

    def visit(self) -> Visit:
        if self._refusal:
            raise NpylensError(self._refusal)
        paths = {name: os.path.expanduser(field.text()) for name, field in self.paths.items()}
        # Trust was given to the files that were open, not to others.
        options = replace(self._visit.options, trust_pickle=False)
        sources = with_more(self._named, paths)
        return replace(self._visit, sources=sources, options=options, attach_labels=False)

    def _pick(self, field: QLineEdit, like: str) -> None:
        beside = os.path.dirname(like)
        if os.path.isfile(like):
            path = QFileDialog.getOpenFileName(self, "File to append", beside)[0]
        else:
            path = QFileDialog.getExistingDirectory(self, "Folder to append", beside)
        field.setText(path or field.text())
