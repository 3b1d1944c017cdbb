"""Two boxes that appear when they have a use: the selection, and the changes."""

import os

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton

from npylens.base.wording import counted, listed
from npylens.data.edit_table import among
from npylens_gui.controls import across, button, down, framed, icon_button, label, tip
from npylens_gui.editing.menu import EditMenu
from npylens_gui.workspace import Workspace


class SelectionBox(QFrame):
    def __init__(self, workspace: Workspace, menu: EditMenu) -> None:
        super().__init__()
        self._workspace, self._labelling = workspace, menu.labelling
        self.count = label(kind="heading")
        self.relabel = QPushButton("Relabel", autoDefault=False)
        self.relabel.setMenu(menu.classes)
        self.leave_out = button("Leave out", workspace.marks.toggle)
        self.leave_out.setToolTip(tip("X"))
        clear = icon_button("cancel", "Select none  (Esc)", workspace.selection.clear)
        lines = across(self.count, None, clear), across(self.relabel, self.leave_out)
        self._lines = down(*lines, margins=(10, 4, 6, 10), spacing=2)
        box = framed(self._lines, "info")
        self.setLayout(down(box, margins=(12, 10, 12, 0)))
        self.hide()
        for signal in (workspace.selection.changed, workspace.marks.changed):
            signal.connect(self._refresh)

    def add_command(self, command: QAction) -> None:
        self._lines.addWidget(button(command.iconText(), command.trigger))

    def _refresh(self) -> None:
        rows = self._workspace.selection.rows
        self.setVisible(bool(len(rows)))
        self.count.setText(f"{len(rows):,} SELECTED")
        self.relabel.setVisible(bool(self._labelling.column))
        all_out = among(rows, self._workspace.marks.left_out.rows).all()
        self.leave_out.setText("Keep" if all_out else "Leave out")


class ChangesBox(QFrame):
    def __init__(self, workspace: Workspace, menu: EditMenu) -> None:
        super().__init__()
        self._workspace, keeper = workspace, workspace.keeper
        self.counts = label(wrap=True)
        self.show_list = button("List…", menu.list_changes, "small link")
        self.show_rows = button("Show", menu.show_edited, "small link")
        head = across(label("CHANGES", "heading"), None, self.show_rows, self.show_list, spacing=0)
        self._changes = framed(down(head, self.counts, margins=(10, 6, 4, 8), spacing=1), "card")
        self.news, self.warning = label(wrap=True), label(wrap=True)
        self.discard = button("Discard", menu.discard, "small link")
        dismiss = button("OK", keeper.dismiss_news, "small link")
        links = across(dismiss, self.discard, None, spacing=0)
        self._news = framed(down(self.news, links, margins=(10, 6, 4, 4), spacing=1), "info")
        self._choices = framed(
            across(
                button("Apply them", menu.apply_held, "small link"),
                button("Discard them", keeper.put_held_aside, "small link"),
                None,
                spacing=0,
            )
        )
        lines = down(self.warning, self._choices, margins=(10, 6, 4, 6), spacing=1)
        self._warning = framed(lines, "warning")
        self.setLayout(down(self._warning, self._news, self._changes, spacing=6))
        self.hide()
        for signal in (keeper.changed, keeper.state_changed, workspace.changed, workspace.edited):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        desk, opened = self._workspace.keeper.desk, self._workspace.opened
        if not (desk and opened):
            self.hide()
            return
        self.counts.setText(desk.document.changes_text)
        self.show_rows.setVisible(bool(desk.document.edits))
        news = "Your earlier work is restored." if desk.restored else ""
        if desk.left_behind:
            news = (
                f"Other rows are open now, so {counted(desk.left_behind, 'edit')} stayed behind. "
                "To get them back, open the files as before."
            )
        if desk.later_sources:
            names = listed([os.path.basename(source) for source in desk.later_sources], 3)
            news += f" You have newer work on this with {names}, under File ▸ Open recent."
        self.news.setText(news.strip())
        self.discard.setVisible(desk.restored and not desk.left_behind)
        warning = opened.fault and f"Your changes cannot be applied. {opened.fault}"
        warning = warning or (desk.problem and f"Your work is not saved. {desk.problem}")
        self._choices.setVisible(bool(desk.held and not warning))
        if desk.held and not warning:
            warning = (
                "The source has changed, so your earlier edits are kept but not applied: "
                f"{desk.held.document.changes_text}."
            )
        self.warning.setText(warning)
        parts = (self._changes, self.counts), (self._news, self.news), (self._warning, self.warning)
        for frame, text in parts:
            frame.setVisible(bool(text.text()))
        self.setVisible(any(text.text() for _, text in parts))
