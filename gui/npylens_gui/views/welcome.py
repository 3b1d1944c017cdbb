"""The page for when nothing is open."""

import os
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFrame

from npylens.app.visits import SAMPLE_SOURCES
from npylens_gui.controls import Elided, across, button, down, empty, framed, label, styled, tip
from npylens_gui.icons import icon
from npylens_gui.recent import recent_visits
from npylens_gui.workspace import Workspace

_RECENT_SHOWN = 5
_FORMATS = ".npy, .npz, HDF5, Parquet, TFRecords, tables, pictures, archives and more"


class WelcomePage(QFrame):
    def __init__(self, workspace: Workspace, commands: Sequence[QAction]) -> None:
        """`commands` open files, a folder, images with a table, and the sample."""
        super().__init__()
        self._workspace = workspace
        logo = label()
        logo.setPixmap(icon("npylens", side=64).pixmap(64))
        motto = label("See a dataset of any size at once, and make it ready for training.", "muted")
        head = across(
            logo, down(None, label("npylens", "huge"), motto, None, spacing=0), None, spacing=16
        )
        self.open = button("Open…", commands[0].trigger, "primary", "open")
        folder = button("Open folder…", commands[1].trigger, picture="folder")
        images = button("Images with a table…", commands[2].trigger, picture="image")
        self.sample = button("Open sample", commands[3].trigger, "link")
        invitation = label("Drop files or folders here", "title")
        formats = label(_FORMATS, "muted")
        for line in (invitation, formats):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choices = across(None, self.open, folder, images, None)
        drop = framed(down(invitation, formats, 12, choices, margins=(20, 38, 20, 38)), "drop")
        offer = label("Nothing at hand? Try 1,000 Fashion-MNIST images.", "muted")
        self._recent = down(spacing=1)
        box = framed(down(head, 10, drop, across(None, offer, self.sample, None), self._recent))
        box.setFixedWidth(620)
        styled(self, "canvas").setLayout(down(None, across(None, box, None), 20, None))
        self.setFocusProxy(self.open)
        workspace.visits_forgotten.connect(self.list_recent)

    def showEvent(self, event: QShowEvent) -> None:
        self.list_recent()

    def list_recent(self) -> None:
        empty(self._recent)
        visits = recent_visits(self._workspace.settings)
        visits = [visit for visit in visits if visit.sources != SAMPLE_SOURCES][:_RECENT_SHOWN]
        if visits:
            self._recent.addLayout(across(label("RECENT", "heading"), margins=(7, 12, 0, 4)))
        for visit in visits:
            title = self.fontMetrics().elidedText(visit.title, Qt.TextElideMode.ElideMiddle, 300)
            link = button(title, partial(self._workspace.open, visit.sources), "link")
            link.setToolTip(tip("\n".join(map(str, visit.sources[:10]))))
            place = Elided(os.path.dirname(visit.sources[0].path), "small")
            self._recent.addLayout(across(link, None, place, margins=(0, 0, 7, 0)))
