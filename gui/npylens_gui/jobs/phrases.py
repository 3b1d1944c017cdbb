"""Progress, problems and questions in the window's words."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from npylens.base.progress import Status
from npylens.base.wording import size_text
from npylens_gui.dialogs.remedies import button_names
from npylens_gui.problems import CONVERT_CONTROLS, explanation, naming_controls


def in_window_words(text: str, in_convert: bool = False) -> str:
    return naming_controls(text, CONVERT_CONTROLS if in_convert else {})


def problem_text(error: Exception, in_convert: bool = False) -> tuple[str, Sequence[str]]:
    message, details = explanation(error)
    controls = button_names(getattr(error, "remedy", ""))
    return naming_controls(message, controls | (CONVERT_CONTROLS if in_convert else {})), details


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
