"""Above the arrays: the dataset's splits, and how its files were understood."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from npylens.base.remedies import Remedy
from npylens_gui.controls import across, button, down, empty, label, literal, styled, tip
from npylens_gui.dialogs.remedies import remedy_buttons
from npylens_gui.workspace import Workspace

_SPLITS_ACROSS = 3
_LONGEST_NAME = 10
_MOST_GUESSES = 5
_CORRECTIONS = {
    "folders": "Read the folders as {value}",
    "role": "Read {column} as {value}s",
    "row_axis": "Count rows along axis {value}",
    "cells": "Read {column} as {value}",
    "encoding": "Read it as {value}",
}


class SplitBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.buttons: dict[str, QPushButton] = {}
        self._sizes: dict[str, int] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        self.setLayout(down(self._grid, margins=(12, 12, 12, 0)))
        self.hide()
        workspace.changed.connect(self._refresh)

    def _refresh(self) -> None:
        whole, scene = self._workspace.whole, self._workspace.scene
        members = whole.members if whole else {}
        sizes = {s: len(whole[next(iter(n.values()))]) for s, n in members.items() if whole}
        if sizes != self._sizes:
            self._list(sizes)
        for split, each in self.buttons.items():
            each.setChecked(bool(scene and scene.split == split))
        self.setVisible(bool(sizes))

    def _list(self, sizes: dict[str, int]) -> None:
        empty(self._grid)
        self._sizes, self.buttons = sizes, {}
        for place, (split, rows) in enumerate(sizes.items()):
            name = split if len(split) <= _LONGEST_NAME else f"{split[:4]}…{split[-5:]}"
            each = self.buttons[split] = button("", partial(self._choose, split), "split")
            each.setText(f"{literal(name)}\n{rows:,}")
            each.setToolTip(tip(f"Show the split {split}"))
            each.setCheckable(True)
            self._grid.addWidget(each, *divmod(place, _SPLITS_ACROSS))

    def _choose(self, split: str) -> None:
        self._refresh()
        self._workspace.show_split(split)


class ReadAs(QWidget):
    """Each guess, and the way to read it otherwise."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.text = label(kind="small", wrap=True)
        self._links = down(spacing=0)
        line = across(self.text, margins=(7, 0, 0, 0))
        self.setLayout(down(line, self._links, margins=(7, 10, 12, 0), spacing=2))
        self.hide()
        workspace.changed.connect(self._refresh)

    def _refresh(self) -> None:
        empty(self._links)
        opened = self._workspace.opened
        guesses = opened.whole.guesses if opened else ()
        self.setVisible(bool(guesses))
        texts = [guess.text for guess in guesses]
        more = "; …" if len(texts) > _MOST_GUESSES else ""
        self.text.setText(f"Read as: {'; '.join(texts[:_MOST_GUESSES])}{more}")
        self.text.setToolTip(tip("\n".join(texts)) if more else "")
        corrections = (guess.correction for guess in guesses[:_MOST_GUESSES] if guess.correction)
        links = {link.text(): link for each in corrections for link in self._buttons(each)}
        for link in links.values():
            link.setMinimumWidth(40)
            self._links.addWidget(styled(link, "small link"))

    def _buttons(self, remedy: Remedy) -> list[QPushButton]:
        workspace = self._workspace
        assert workspace.opened
        if remedy.value is None or remedy.option not in _CORRECTIONS:
            return remedy_buttons(self, workspace, workspace.opened.visit, remedy.option)

        def correct() -> None:
            if workspace.opened:
                workspace.open_visit(workspace.opened.visit.corrected(remedy))

        text = _CORRECTIONS[remedy.option].format(value=remedy.value, column=remedy.column)
        return [button(text, correct)]
