"""The Edit menu, which holds every way to change the work and its key."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from npylens.app.work.actions import with_edits, without_changes
from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens.data.edit_table import NO_ROWS, EditTable
from npylens_gui.controls import action, literal, tip
from npylens_gui.editing.labelling import DIGITS, Labelling
from npylens_gui.window import Window

_CSV = "CSV (*.csv *.tsv *.txt)"
_LONGEST_CLASS = 60


class EditMenu(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._keeper, self._menu = window.workspace.keeper, window.menu("&Edit")
        self.labelling = Labelling(window.workspace)
        self.undo = self._add("&Undo", self._keeper.undo, "Ctrl+Z", "undo")
        self.redo = self._add("&Redo", self._keeper.redo, "Ctrl+Shift+Z", "redo")
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        self._menu.addSeparator()
        self._on_rows = [
            self._add("Select &all", self._select_all, "Ctrl+A"),
            self._add("Select or deselect this ro&w", self._toggle_current, "Insert"),
            self._add("Select &none\tEsc", window.workspace.selection.clear),
        ]
        self._menu.addSeparator()
        self.leave_out = self._add(
            "&Leave out or keep", window.workspace.marks.toggle, "X", "leave-out"
        )
        self.classes = self._menu.addMenu("Relabel a&s")
        self._digits = {digit: self._add_digit(digit) for digit in DIGITS}
        self.relabel = action(window, "&Find a class…", self._ask_class, "L", "label")
        self.classes.addSeparator()
        self.classes.addAction(self.relabel)
        self._rename = self._add("Rename or &merge classes…", self._ask_name, "F2")
        self._menu.addSeparator()
        self._on_work = [
            self._add("&Changes…", self.list_changes, "Ctrl+Shift+C"),
            self._add("Show &edited rows", self.show_edited),
            self._add("Sa&ve edits as CSV…", self.save_edits, picture="save"),
            self._add("Revert all chan&ges", self._revert_all),
        ]
        self._load = self._add("L&oad edits…", self.load_edits, picture="open")
        self._toolbar_line = window.toolbar.addSeparator()
        self._tools = [action(window, "Undo", self._keeper.undo, picture="undo")]
        self._tools.append(action(window, "Redo", self._keeper.redo, picture="redo"))
        window.toolbar.addActions(self._tools)
        window.tabs.gallery.menu_wanted.connect(self._fill_context_menu)
        for signal in (self._keeper.changed, self._workspace.changed):
            signal.connect(self._show_history)
        for signal in (self.labelling.changed, window.menus.enabled, self._keeper.changed):
            signal.connect(self._enable)
        self._show_history()
        self._enable()

    def list_changes(self) -> None:
        from npylens_gui.editing.changes_dialog import ChangesDialog

        ChangesDialog(self._window, self._workspace, self.save_edits, self.load_edits).open()

    def show_edited(self) -> None:
        assert self._workspace.opened
        edits, scope = self._keeper.document.edits, self._workspace.opened.scope
        rows = [edits[place].rows for place in edits if place.split == scope]
        self._workspace.show_rows(np.unique(np.concatenate([NO_ROWS, *rows])), "Edited rows")

    def discard(self) -> None:
        self._keeper.commit("Discard", replace(without_changes(self._keeper.document), draft=None))
        self._keeper.dismiss_news()

    def apply_held(self) -> None:
        from npylens.app.work.edit_files import require_fitting, with_changes_of

        opened, desk = self._workspace.opened, self._keeper.desk
        assert opened and desk and desk.held
        earlier = desk.held.document

        def take(_checked: None) -> None:
            if self._keeper.desk and self._keeper.desk.store is desk.store:
                self._keeper.commit(
                    "Apply earlier edits", with_changes_of(self._keeper.document, earlier)
                )
                self._keeper.put_held_aside()

        self._workspace.workers.start(
            partial(require_fitting, opened, desk.document, earlier), take
        )

    def save_edits(self) -> None:
        from npylens.app.work.edit_files import save_edits

        opened = self._workspace.opened
        assert opened
        source = Path(opened.sources[0].path)
        usual = str(source.parent / f"{source.stem}.edits.csv")
        parent = QApplication.activeWindow()
        if name := QFileDialog.getSaveFileName(parent, "Save edits", usual, _CSV)[0]:
            path = Path(name if Path(name).suffix else name + ".csv")
            work = partial(save_edits, opened, self._keeper.document.edits, path)
            self._workspace.workers.start(work, lambda _: None).must_finish = True

    def load_edits(self) -> None:
        from npylens.app.work.edit_files import load_edits

        opened, desk = self._workspace.opened, self._keeper.desk
        assert opened and desk

        def take(edits: EditTable) -> None:
            if self._keeper.desk and self._keeper.desk.store is desk.store:
                title = f"Load {counted(len(edits), 'edit')}"
                self._keeper.commit(title, with_edits(self._keeper.document, edits))

        parent, beside = QApplication.activeWindow(), str(Path(opened.sources[0].path).parent)
        if name := QFileDialog.getOpenFileName(parent, "Load edits", beside, _CSV)[0]:
            self._workspace.workers.start(partial(load_edits, opened, Path(name)), take)

    def _add(
        self, text: str, triggered: Callable[[], object], keys: str = "", picture: str = ""
    ) -> QAction:
        self._menu.addAction(command := action(self._window, text, triggered, keys, picture))
        return command

    def _add_digit(self, digit: str) -> QAction:
        def relabel() -> None:
            self.labelling.relabel_or_refuse(self.labelling.keys[digit])

        command = action(self._window, digit, relabel, digit)
        if digit == "0":
            # In the row's own picture, this key fits it.
            command.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            self._window.removeAction(command)
            self._window.tabs.addAction(command)
        self.classes.addAction(command)
        return command

    def _fill_context_menu(self, menu: QMenu) -> None:
        if self.labelling.column:
            menu.insertMenu(menu.actions()[-2], self.classes)

    def _select_all(self) -> None:
        # In the table, this key also selects the cells to copy.
        if select_cells := getattr(self._window.focusWidget(), "selectAll", None):
            select_cells()
        try:
            self._workspace.selection.select_all()
        except NpylensError as error:
            self._workspace.show_error(error)

    def _toggle_current(self) -> None:
        self._workspace.selection.toggle(self._workspace.cursor.position)

    def _ask_class(self) -> None:
        from npylens_gui.editing.class_dialogs import RelabelDialog

        RelabelDialog(self._window, self.labelling, len(self._workspace.selection.targets)).open()

    def _ask_name(self) -> None:
        from npylens_gui.editing.class_dialogs import RenameDialog

        RenameDialog(self._window, self.labelling).open()

    def _revert_all(self) -> None:
        self._keeper.commit("Revert all changes", without_changes(self._keeper.document))

    def _show_history(self) -> None:
        history = self._keeper.history
        moves = ("&Undo", self.undo, history.to_undo), ("&Redo", self.redo, history.to_redo)
        for (verb, command, title), tool in zip(moves, self._tools, strict=True):
            command.setText(f"{verb}: {title}" if title else verb)
            tool.setToolTip(tip(f"{title}  ({command.shortcut().toString()})" if title else ""))
            for each in (command, tool):
                each.setEnabled(bool(title))
        for tool in (self._toolbar_line, *self._tools):
            tool.setVisible(bool(history.to_undo or history.to_redo))

    def _enable(self) -> None:
        menus, keys = self._window.menus, self.labelling.keys
        for command in (*self._on_rows, self.leave_out):
            command.setEnabled(menus.on_rows)
        has_classes = bool(self.labelling.column)
        for command in (self.classes.menuAction(), self.relabel):
            command.setEnabled(menus.on_rows and has_classes)
        self._rename.setEnabled(menus.on_data and has_classes)
        for digit, command in self._digits.items():
            command.setText(literal(keys.get(digit, "")[:_LONGEST_CLASS]))
            command.setVisible(digit in keys)
            command.setEnabled(menus.on_rows and digit in keys)
        for command in self._on_work:
            command.setEnabled(menus.on_data and bool(self._keeper.document.changes_text))
        self._load.setEnabled(menus.on_data)
