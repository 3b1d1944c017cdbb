"""Progress, problems and questions in the window's words."""

import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from npylens.progress import Status
from npylens.wording import size_text
from npylens_gui.problems import explanation

# Core's messages name the command line's options. These are the controls that do the same.
_CONTROLS = {
    "overwrite": "“Overwrite”",
    "columns": "“Pick arrays” in Convert…",
    "divide": "“Divide”",
    "dtype": "“Change dtype”",
    "encode": "“Number the classes”",
    "one-hot": "“One-hot”",
    "balance": "“Balance”",
    "stratify": "“Stratify by”",
    "target": "“Targets”",
    "drop": "“Drop findings”",
    "against": "“Test set”",
    "fitted": "“Repeat fitted steps”",
    "shards": "shards",
    "workers": "workers:",
}
_OPTION = re.compile(rf"(?<= )--({'|'.join(_CONTROLS)})(?: NAME)?(?=[ .,]|$)")


def in_window_words(text: str) -> str:
    return _OPTION.sub(lambda found: _CONTROLS[found[1]], text)


def problem_text(error: Exception) -> tuple[str, Sequence[str]]:
    message, details = explanation(error)
    return in_window_words(message), details


def progress_text(status: Status) -> str:
    if not status.total:
        return f"{status.phase or 'Starting'}…"
    parts = [f"{status.phase} {min(100, status.done * 100 // status.total)}%"]
    if (left := status.seconds_left) is not None:
        rate = size_text(status.rate) if status.unit == "B" else f"{status.rate:,.0f} {status.unit}"
        parts += [f"{rate}/s", f"{_duration(left)} left"]
    return " · ".join(parts)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


def ask(parent: QWidget, question: str, text: str) -> QMessageBox:
    """A question without its buttons."""
    box = QMessageBox(parent)
    box.setWindowTitle("npylens")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{text}")
    return box
