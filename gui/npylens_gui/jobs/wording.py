"""Progress, problems and questions in the window's words."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from npylens.progress import Status
from npylens.wording import size_text
from npylens_gui.dialogs.remedies import naming_buttons
from npylens_gui.problems import explanation, naming_controls

# Core's messages name the command line's options. These controls of Convert… do the same.
_CONTROLS = {
    "columns": "Pick arrays",
    "rows": "Range of rows",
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
_EVERYWHERE = {"overwrite": "Overwrite", "trust_pickle": "I trust this file"}


def in_window_words(text: str, in_convert: bool = False) -> str:
    way = "" if in_convert else "Convert… ▸ "
    return naming_controls(text, {k: way + name for k, name in _CONTROLS.items()} | _EVERYWHERE)


def problem_text(error: Exception, in_convert: bool = False) -> tuple[str, Sequence[str]]:
    message, details = explanation(error)
    message = naming_buttons(message, getattr(error, "remedy", ""))
    return in_window_words(message, in_convert), details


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
