"""Asks for files and folders. Dialogs are imported on first use, to keep the launch short."""

import os
from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget

from npylens.app.visits import SAMPLE_SOURCES, Visit
from npylens.formats.manifest import FOLDER_MANIFEST
from npylens.formats.readers import READERS, UNKNOWN
from npylens.opening.source import Source
from npylens_gui.recent import recent_visits
from npylens_gui.workspace import Workspace

Ask = Callable[[QWidget, Workspace], None]
_FORMATS = {reader.title: " ".join(reader.suffixes) for reader in (*READERS, UNKNOWN)}
_KINDS = ";;".join(
    [
        f"Datasets ({' '.join(_FORMATS.values())} {FOLDER_MANIFEST})",
        *(f"{title} ({patterns})" for title, patterns in _FORMATS.items()),
        "All files (*)",
    ]
)


def open_files(parent: QWidget, workspace: Workspace) -> None:
    if paths := QFileDialog.getOpenFileNames(parent, "Open", _last_folder(workspace), _KINDS)[0]:
        workspace.open([Source(path) for path in paths])


def open_folder(parent: QWidget, workspace: Workspace) -> None:
    if path := QFileDialog.getExistingDirectory(parent, "Open folder", _last_folder(workspace)):
        workspace.open([Source(path)])


def open_images(parent: QWidget, workspace: Workspace) -> None:
    from npylens_gui.dialogs.images import ImagesDialog

    ImagesDialog(parent, workspace).open()


def open_raw(parent: QWidget, workspace: Workspace) -> None:
    from npylens_gui.dialogs.raw import RawDialog

    if path := QFileDialog.getOpenFileName(parent, "Open raw values", _last_folder(workspace))[0]:
        RawDialog(parent, workspace, Visit((Source(path),)), path).open()


def table_options(parent: QWidget, workspace: Workspace) -> None:
    """For the table that is open, or else for one that the user picks."""
    from npylens_gui.dialogs.table_options import TableDialog

    opened = workspace.opened
    if opened and any(entry.storage.medium.headings for entry in opened.whole.entries.values()):
        TableDialog(parent, workspace, opened.visit).open()
    elif path := QFileDialog.getOpenFileName(parent, "Open a table", _last_folder(workspace))[0]:
        TableDialog(parent, workspace, Visit((Source(path),))).open()


def picture_size(parent: QWidget, workspace: Workspace) -> None:
    from npylens_gui.dialogs.picture_size import PictureSizeDialog

    PictureSizeDialog(parent, workspace).open()


def append_rows(parent: QWidget, workspace: Workspace) -> None:
    from npylens_gui.dialogs.more_rows import AppendDialog

    AppendDialog(parent, workspace).open()


def add_labels(parent: QWidget, workspace: Workspace) -> None:
    paths, _ = QFileDialog.getOpenFileNames(parent, "Add labels", _last_folder(workspace), _KINDS)
    if paths:
        workspace.add_sources([Source(path) for path in paths])


def ask_predictions_path(parent: QWidget, workspace: Workspace) -> str:
    folder = _last_folder(workspace)
    return QFileDialog.getOpenFileName(parent, "Add predictions", folder, _KINDS)[0]


def ask_save_path(parent: QWidget, suggestion: str) -> str:
    return QFileDialog.getSaveFileName(parent, "Save as PNG", suggestion, "PNG (*.png)")[0]


def _last_folder(workspace: Workspace) -> str:
    firsts = (visit.sources[0] for visit in recent_visits(workspace.settings))
    return next((os.path.dirname(s.path) for s in firsts if s != SAMPLE_SOURCES[0]), "")
