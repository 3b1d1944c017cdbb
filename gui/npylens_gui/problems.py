"""Shows an error, with its details to copy."""

import traceback
from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy, worded
from npylens_gui.controls import across, button, code_box, down, label

_MOST_DETAILS_SHOWN = 5000

CONVERT_CONTROLS = {
    "columns": "Pick arrays",
    "rows": "Range of rows",
    "keep": "Keep classes",
    "where": "Keep rows where",
    "sample": "Sample",
    "group": "Group by array",
    "group_by_file": "Group by file",
    "split": "Split",
    "crop": "Crop",
    "resize": "Resize",
    "grey": "Resize ▸ Make grey",
    "pad": "Pad",
    "to": "Format",
    "pictures": "Pictures",
    "drop": "Drop findings",
    "against": "Test set",
    "stratify": "Stratify by",
    "balance": "Balance",
    "target": "Targets",
    "fitted": "Repeat fitted steps",
    "divide": "Divide",
    "encode": "Number the classes",
    "one_hot": "One-hot",
    "dtype": "Change dtype",
    "shards": "Shards",
    "workers": "Workers",
}
"""The control of Convert… that sets each option."""
IMAGE_CONTROLS = {
    "id": "Id column",
    "folders": "Subfolders",
    "upright": "Turn upright",
    "grey": "Make grey",
    "resize": "Resize to",
    "skip_bad": "Leave out",
}
TABLE_CONTROLS = {
    "separator": "Separator",
    "header": "First row",
    "encoding": "Encoding",
    "cells": "Each cell is",
}
CONTROLS = {
    **{option: f"Convert… ▸ {name}" for option, name in CONVERT_CONTROLS.items()},
    **{option: f"Table options ▸ {name}" for option, name in TABLE_CONTROLS.items()},
    "overwrite": "Overwrite",
    "trust_pickle": "I trust this file",
    "role": "the array's role",
    "classes": "Class names",
    "resize": "File ▸ Resize",
    "grey": "File ▸ Resize ▸ Make grey",
}
"""The way to each from the main window."""


def explanation(error: BaseException) -> tuple[str, Sequence[str]]:
    """The message and the details. Anything but the product's own error brings its traceback."""
    if isinstance(error, NpylensError):
        return error.message, error.details
    message = (
        f"npylens met an error that it did not expect ({type(error).__name__}: {error}). "
        "Your files are unchanged. Please copy the details into a bug report."
    )
    return message, "".join(traceback.format_exception(error)).splitlines()


def naming_controls(message: str, controls: Mapping[str, str]) -> str:
    """Words each remedy as the control that sets its option. `controls` names those in sight."""

    def control(remedy: Remedy) -> str:
        name = controls.get(remedy.option) or CONTROLS.get(remedy.option)
        if not name:
            return remedy.as_flag()
        value = f" ({remedy.value_text})" if remedy.value_text else ""
        return f"“{name.rstrip('…')}”{value}"

    return worded(message, control)


def explanation_text(error: BaseException) -> str:
    return naming_controls(explanation(error)[0], {})


def details_text(details: Sequence[str]) -> str:
    more = len(details) - _MOST_DETAILS_SHOWN
    ending = [f"… and {more:,} more, which Copy includes"] if more > 0 else []
    return "\n".join([*details[:_MOST_DETAILS_SHOWN], *ending])


def copy_problem(message: str, details: Sequence[str]) -> None:
    QGuiApplication.clipboard().setText("\n".join([message, *details]))


class ProblemDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, message: str, details: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.message = label(message, wrap=True)
        self.details = code_box(details_text(details))
        self.copy = button("Copy", lambda: copy_problem(message, details), picture="copy")
        close = button("Close", self.accept)
        close.setDefault(True)
        buttons = across(self.copy, None, close)
        heading = label(title, "title")
        self.setLayout(down(heading, self.message, self.details, buttons, margins=20, spacing=12))
        self.details.setVisible(bool(details))
        close.setFocus()
