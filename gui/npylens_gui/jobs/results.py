"""What a finished job leads to: code to copy, and a trial with TensorFlow."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from npylens.app.loading_code import loading_code, try_loader
from npylens.formats.manifest import Manifest
from npylens.formats.writers import output_format
from npylens_gui.controls import across, button, code_box, down, label, styled
from npylens_gui.problems import explanation
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workers import Workers


class TextDialog(QDialog):
    """A sentence, and text to copy."""

    def __init__(self, parent: QWidget, title: str, sentence: str, text: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 360)
        self.sentence, self.text = label(sentence, "muted", wrap=True), code_box(text)
        self.copy = button("Copy", self._copy, picture="copy")
        close = button("Close", self.accept)
        close.setDefault(True)
        self.head = down(label(title, "title"), self.sentence, spacing=4)
        column = down(self.head, self.text, across(self.copy, None, close), margins=20, spacing=12)
        column.setStretchFactor(self.text, 1)
        self.setLayout(column)
        close.setFocus()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text.toPlainText())
        self.copy.setText("Copied")


def loading_dialog(parent: QWidget, output: Path, manifest: Manifest) -> TextDialog:
    needs = output_format(manifest.to).needs
    sentence = f"Python that feeds {output.name} to training. It runs as it is, and needs {needs}."
    return TextDialog(parent, "Loading code", sentence, loading_code(output, manifest))


class TrialDialog(TextDialog):
    def __init__(self, parent: QWidget, workers: Workers, output: Path) -> None:
        sentence = f"Running the load.py of {output.name}. TensorFlow takes a moment to start."
        super().__init__(parent, "Test with TensorFlow", sentence)
        self._bar = ProgressLine()
        self.head.addWidget(self._bar)
        self.task = workers.start(partial(try_loader, output), self._show_batch, self._fail)
        self.finished.connect(lambda: self.task.cancel())

    def _show_batch(self, printed: str) -> None:
        self._conclude("TensorFlow read the first batch of each split.", "good", printed)

    def _fail(self, error: Exception) -> None:
        message, details = explanation(error)
        self._conclude("That did not work.", "bad", "\n".join([message, "", *details]).strip())

    def _conclude(self, sentence: str, kind: str, text: str) -> None:
        self._bar.hide()
        styled(self.sentence, kind).setText(sentence)
        self.text.setPlainText(text)
