"""What both tabs show until there is a result: the choices, the progress, or the failure."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QFormLayout, QInputDialog, QWidget

from npylens.app.review.study import studied_part
from npylens.base.wording import listed
from npylens.data.prediction_names import could_predict, named_like_labels, named_like_predictions
from npylens.opening.source import Source
from npylens_gui.controls import Choice, Elided, across, button, down, framed, label, styled
from npylens_gui.jobs.phrases import problem_text, progress_text
from npylens_gui.review.studying import Studying
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workers import Newest

_USUAL_MODEL = "facebook/dinov2-small"
_MODEL_QUESTION = (
    "A folder with a model, or its name on the Hugging Face hub.\n"
    "A model of the hub is downloaded when you start. This one has 88 MB."
)
_MOST_COLUMNS = 200


class Waiting(QWidget):
    """The progress of a request, with a way to stop it."""

    def __init__(self, requests: Newest, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._requests = requests
        self._bar, self._status = ProgressLine(), Elided(kind="muted")
        self._bar.setFixedWidth(200)
        self.cancel = button("Cancel", cancel, "link")
        self.setLayout(across(self._bar, 4, self._status, None, self.cancel))
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        task = self._requests.task if self._requests.busy else None
        self.setHidden(task is None)
        if task:
            self._bar.show_status(status := task.progress.status())
            self._status.setText(progress_text(status))
            self._timer.start()
        else:
            self._timer.stop()


class StartPage(QWidget):
    def __init__(self, studying: Studying, title: str, introduction: str, verb: str) -> None:
        super().__init__()
        self._studying = studying
        self.embedding = Choice("What rows are compared by", 28)
        self.predictions = Choice("What judges the labels", 28)
        self.test_set = Choice("A second dataset, to find look-alikes in", 28)
        self.embedding.activated.connect(self._choose_embedding)
        self.predictions.activated.connect(self._choose_predictions)
        self.test_set.activated.connect(self._choose_test_set)
        form = QFormLayout()
        form.setContentsMargins(0, 6, 0, 6)
        form.addRow("Compare by", self.embedding)
        form.addRow("Judge labels by", self.predictions)
        form.addRow("Test set", self.test_set)
        self._form = framed(across(form, None))
        self.run = button(verb, studying.start, "primary", "similar")
        self.waiting = Waiting(studying.running, studying.forget)
        self.problem = styled(label(wrap=True), "bad")
        texts = label(title, "title"), label(introduction, "muted", wrap=True)
        rest = self._form, across(self.run, None), self.waiting, self.problem, None
        self.setLayout(down(*texts, *rest, margins=(14, 14, 14, 12)))
        self.setFocusProxy(self.run)
        studying.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        # Going through the columns of a wide table takes time, so it waits until it is seen.
        if not self.isVisible():
            return
        studying, opened = self._studying, self._studying.workspace.opened
        entries = studied_part(opened).entries if opened else {}
        vectors = (
            name
            for name, entry in entries.items()
            if entry.role.kind == "vector" and entry.column.row_values > 1
        )
        own = [(f"The column {name}", name) for name in islice(vectors, _MOST_COLUMNS)]
        if studying.embedding.startswith("hf:"):
            own.append((f"The model {studying.embedding[3:]}", studying.embedding))
        own = [("Pixels or values", "pixels"), *own, ("A pretrained model…", "")]
        _fill(self.embedding, own, studying.embedding)
        judges = (
            name
            for name, entry in entries.items()
            if could_predict(entry)
            and (not named_like_labels(name) or named_like_predictions(name, entry))
        )
        columns = [(f"The predictions in {name}", name) for name in islice(judges, _MOST_COLUMNS)]
        _fill(self.predictions, [("Similar rows", ""), *columns], studying.predictions)
        files = listed([Path(text).name for text in studying.test_set], 3)
        chosen = [(files, "chosen")] if studying.test_set else []
        own_splits = opened and len(studied_part(opened).splits) > 1
        offers = [
            ("Only its own splits" if own_splits else "None", ""),
            *chosen,
            ("Files…", "files"),
            ("Folder…", "folder"),
        ]
        _fill(self.test_set, offers, "chosen" if chosen else "")
        self.waiting.refresh()
        if studying.running.busy and self.run.hasFocus():
            # Or it would jump to the side panel, where Space would do something else.
            self.waiting.setFocus()
        for widget in self._form, self.run:
            widget.setEnabled(not studying.running.busy)
        self.problem.setText(problem_text(studying.failure)[0] if studying.failure else "")

    def _choose_embedding(self) -> None:
        choice = self.embedding.currentData()
        if not choice:
            name, agreed = QInputDialog.getText(self, "Model", _MODEL_QUESTION, text=_USUAL_MODEL)
            choice = f"hf:{name.strip()}" if agreed and name.strip() else self._studying.embedding
        self._studying.embedding = choice
        self._studying.forget()

    def _choose_predictions(self) -> None:
        self._studying.predictions = self.predictions.currentData()
        self._studying.forget()

    def _choose_test_set(self) -> None:
        choice, paths = self.test_set.currentData(), []
        if choice == "files":
            paths = QFileDialog.getOpenFileNames(self, "Test set")[0]
        elif choice == "folder":
            paths = list(filter(None, [QFileDialog.getExistingDirectory(self, "Test set")]))
        if paths or not choice:
            self._studying.test_set = tuple(str(Source(path)) for path in paths)
        self._studying.forget()


def _fill(choice: Choice, items: list[tuple[str, str]], current: str) -> None:
    choice.clear()
    for text, value in items:
        choice.addItem(text, value)
    choice.setCurrentIndex(max(choice.findData(current), 0))
