"""Shows an error, with its details to copy."""

import re
import traceback
from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from npylens.errors import NpylensError
from npylens_gui.controls import across, button, code_box, down, label

_MOST_DETAILS_SHOWN = 5000
_OPTION = re.compile(r"(?<!\S)([Uu]se )?--([a-z-]+)( DTYPE:SHAPE| H,W| \d+,\d+| (?=[<>]?\w+:))?")


def explanation(error: BaseException) -> tuple[str, Sequence[str]]:
    """The message and the details. Anything but the product's own error brings its traceback."""
    if isinstance(error, NpylensError):
        return str(error), error.details
    message = (
        f"npylens met an error that it did not expect ({type(error).__name__}: {error}). "
        "Your files are unchanged. Please copy the details into a bug report."
    )
    return message, "".join(traceback.format_exception(error)).splitlines()


def naming_controls(message: str, controls: Mapping[str, str]) -> str:
    """Names the window's control, by open option, wherever a message names that option."""

    def name(found: re.Match[str]) -> str:
        verb, option, value = found[1] or "", found[2].replace("-", "_"), found[3]
        if option not in controls:
            return found[0]
        if value == " ":
            return verb  # An example of the value follows, and stands well alone.
        verb = {"use ": "choose ", "Use ": "Choose ", "": ""}[verb]
        return f"{verb}“{controls[option].rstrip('…')}”"

    return _OPTION.sub(name, message)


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
