"""Lines above the views: notes about the files, each with its remedy as a button."""

import os
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from npylens.base.wording import counted
from npylens.data.note import Note
from npylens_gui.controls import across, button, down, empty, framed, icon_button, label
from npylens_gui.dialogs.remedies import naming_buttons, remedy_buttons
from npylens_gui.icons import icon
from npylens_gui.problems import ProblemDialog
from npylens_gui.theme import colours, theme
from npylens_gui.workspace import Workspace

_MOST_NOTES = 2
_LONGEST_NOTE = 420
# Of a longer note that is no warning, the first sentence is shown.
_LONGEST_REMARK = 200


class Notices(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._dismissed: set[str] = set()
        self._lines = down(margins=(14, 10, 14, 0), spacing=6)
        self.setLayout(self._lines)
        self._over = down(margins=(14, 0, 14, 8))
        self.floating = framed(self._over)
        """For what comes while the user is at work. It lies over the view, which stays put."""
        for signal in (workspace.state_changed, theme().changed):
            signal.connect(self._refresh)
        workspace.state_changed.connect(self._forget_dismissed)

    @property
    def texts(self) -> list[str]:
        parts = self.floating, self
        return [w.text() for p in parts for w in p.findChildren(QLabel) if w.isVisibleTo(p)]

    def _forget_dismissed(self) -> None:
        if self._workspace.opening:
            self._dismissed.clear()

    def _refresh(self) -> None:
        empty(self._lines)
        empty(self._over)
        workspace = self._workspace
        if workspace.stale and workspace.opened:
            text = self._without_folder(str(workspace.stale))
            self._over.addWidget(_line(text, True, button("Reload", workspace.reload, "primary")))
        if opened := workspace.opened:
            self._add_notes([note for note in opened.scene.dataset.notes if self._shows(note.text)])
            if opened.companion:
                name = os.path.basename(opened.companion.path)
                if self._shows(text := f"Labels are from {name}, found in the same folder."):
                    remove = partial(workspace.remove_source, opened.companion)
                    self._add(text, False, button("Remove", remove, "link"), self._dismiss(text))
        self.setVisible(self._lines.count() > 0)
        self.floating.setVisible(self._over.count() > 0)

    def _add_notes(self, notes: list[Note]) -> None:
        assert self._workspace.opened
        visit, dataset = self._workspace.opened.visit, self._workspace.opened.scene.dataset
        notes.sort(key=lambda note: note.level == "info")
        for note in notes[:_MOST_NOTES]:
            controls: list[QWidget] = []
            text = self._without_folder(naming_buttons(note.text, note.remedy))
            short = text if len(text) <= _LONGEST_NOTE else text[:_LONGEST_NOTE] + "…"
            if note.level == "info" and len(text) > _LONGEST_REMARK and ". " in short:
                short = short[: short.index(". ") + 1]
            if short != text or any(detail not in note.text for detail in note.details):
                listing = partial(self._list, text, note.details)
                controls.append(button("Details", listing, "link"))
            sizes = [dataset[name].row_bytes for name in note.columns[:1]]
            controls += remedy_buttons(self, self._workspace, visit, note.remedy, (), sum(sizes))
            if note.level == "info":
                controls.append(self._dismiss(note.text))
            self._add(short, note.level != "info", *controls)
        if rest := [naming_buttons(note.text, "") for note in notes[_MOST_NOTES:]]:
            text = counted(len(rest), "more note")
            self._add(text, False, button("Read", partial(self._list, text, tuple(rest)), "link"))

    def _add(self, text: str, warning: bool, *controls: QWidget) -> None:
        self._lines.addWidget(_line(text, warning, *controls))

    def _without_folder(self, text: str) -> str:
        """The user knows where the open files lie, and a notice has little room."""
        folder = os.path.dirname(self._workspace.sources[0].path)
        return text.replace(folder + os.sep, "")

    def _shows(self, text: str) -> bool:
        return text not in self._dismissed

    def _dismiss(self, text: str) -> QWidget:
        def dismiss() -> None:
            self._dismissed.add(text)
            self._refresh()

        return icon_button("cancel", "Dismiss", dismiss)

    def _list(self, text: str, details: tuple[str, ...]) -> None:
        ProblemDialog(self.window(), "Details", text, details).open()


def _line(text: str, warning: bool, *controls: QWidget) -> QFrame:
    mark, words = label(), label(text, wrap=True)
    shown = icon("warning", colours().warning) if warning else icon("info", colours().accent)
    mark.setPixmap(shown.pixmap(16))
    line = across(mark, words, *controls, margins=(10, 4, 5, 4))
    line.setStretch(1, 1)
    words.setAlignment(Qt.AlignmentFlag.AlignVCenter)
    return framed(line, "warning" if warning else "info")
