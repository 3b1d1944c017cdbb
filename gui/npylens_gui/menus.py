"""The menus, which hold every command and its shortcut."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from npylens.base.version import VERSION
from npylens_gui.controls import action, literal, tip
from npylens_gui.dialogs import choosers as files
from npylens_gui.recent import forget_visits, recent_visits
from npylens_gui.theme import MODES, theme
from npylens_gui.views.row import RowPanel
from npylens_gui.views.tabs import TABLE, Tabs
from npylens_gui.workspace import Workspace

_RECENT_LISTED = 10


class Menus(QObject):
    enabled = Signal()
    """`on_data` or `on_rows` may have changed."""

    def __init__(
        self, window: QMainWindow, workspace: Workspace, tabs: Tabs, row_panel: RowPanel
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.on_data = self.on_rows = False
        """Whether commands for a dataset, and for its listed rows, have anything to act on."""
        self._tabs, self._row_panel = tabs, row_panel
        self.tools: list[QAction] = []
        """Those that the toolbar shows too."""
        self._needing_data: list[QAction] = []
        self._needing_rows: list[QAction] = []
        titles = "&File", "&Edit", "&View", "&Go", "&Rows", "&Help"
        self._menus = {title: window.menuBar().addMenu(title) for title in titles}
        self.welcome_actions = self._fill_file()
        self._fill_view()
        self._fill_go()
        self._fill_rows()
        self._add("&Help", "&Keys", self._list_keys, "F1", always=True)
        self._add("&Help", "&About npylens", self._about, always=True)

    def named(self, title: str) -> QMenu:
        if title not in self._menus:
            bar = self._window.menuBar()
            self._menus[title] = QMenu(title, bar)
            bar.insertMenu(self._menus["&Help"].menuAction(), self._menus[title])
        return self._menus[title]

    def enable(self, opened: bool) -> None:
        """Keys for rows are left to the other tabs, where they would act on what is not seen."""
        tabs = self._tabs
        self.on_data, self.on_rows = opened, opened and tabs.browsing and not tabs.shows_one_picture
        for command in self._needing_data:
            command.setEnabled(opened)
        for command in self._needing_rows:
            command.setEnabled(self.on_rows)
        self._save.setEnabled(opened and tabs.browsing)
        self._copy.setEnabled(opened and tabs.bar.currentIndex() == TABLE)
        self.enabled.emit()

    def add_saver(self, text: str, triggered: Callable[[], object]) -> None:
        """In the File menu, beside the other things to save."""
        command = action(self._window, text, triggered)
        command.setEnabled(self._workspace.opened is not None)
        self._menus["&File"].insertAction(self._save, command)
        self._needing_data.append(command)

    def add_tab(self, number: int, title: str, picture: str) -> None:
        show = partial(self._tabs.show_tab, number)
        command = action(self._window, literal(title), show, f"Ctrl+{number + 1}", picture)
        command.setEnabled(self._workspace.opened is not None)
        self._menus["&View"].insertAction(self._after_tabs, command)
        self._needing_data.append(command)

    def _add(
        self,
        menu: str,
        text: str,
        triggered: Callable[[], object],
        keys: str = "",
        picture: str = "",
        hint: str = "",
        always: bool = False,
    ) -> QAction:
        command = action(self._window, text, triggered, keys, picture, hint)
        self._menus[menu].addAction(command)
        if not always:
            self._needing_data.append(command)
        return command

    def _fill_file(self) -> list[QAction]:
        window, workspace, menu = self._window, self._workspace, self._menus["&File"]
        add, opener = partial(self._add, "&File"), partial(self._add, "&File", always=True)

        def asking(ask: files.Ask) -> Callable[[], None]:
            return partial(ask, window, workspace)

        opening = [
            opener("&Open…", asking(files.open_files), "Ctrl+O", "open", "Open one or more files"),
            opener("Open &folder…", asking(files.open_folder), "Ctrl+Shift+O", "folder"),
            opener("Open &images with a table…", asking(files.open_images), "Ctrl+I", "image"),
            opener("Open &sample", workspace.open_sample, picture="gallery"),
        ]
        opener("Open &headerless file…", asking(files.open_raw))
        self._recent = menu.addMenu("Open &recent")
        self._recent.setToolTipsVisible(True)
        self._recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        hint = "Add labels, masks or targets to the open arrays"
        labels = add("Add &labels…", asking(files.add_labels), "Ctrl+L", "label", hint)
        add("Appe&nd rows…", asking(files.append_rows), hint="Follow the open rows with more")
        add("Resi&ze…", asking(files.picture_size), hint="Resize the pictures, or make them grey")
        opener("&Table options…", asking(files.table_options))
        add("R&eload", workspace.reload, "F5", "reload")
        menu.addSeparator()
        self._save = add("Save row as &PNG…", self._save_png, "Ctrl+S", "save")
        menu.addSeparator()
        add("&Close", workspace.close, "Ctrl+W")
        opener("&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
        for command, text in ((opening[0], "Open"), (opening[1], "Folder"), (labels, "Add labels")):
            command.setIconText(text)
            self.tools.append(command)
        return opening

    def _fill_view(self) -> None:
        window, menu, add = self._window, self._menus["&View"], partial(self._add, "&View")
        self._after_tabs = menu.addSeparator()
        for number, (title, picture) in enumerate(self._tabs.titles):
            self.add_tab(number, title, picture)
        add("&Larger tiles", partial(self._tabs.gallery.scale_tiles, 1), "Ctrl++").setShortcuts(
            [QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")]
        )
        add("&Smaller tiles", partial(self._tabs.gallery.scale_tiles, -1), "Ctrl+-")
        self._needing_rows.append(add("&Enlarge row", self._row_panel.enlarge.toggle, "F", "fit"))
        add("Levels and &colours…", self._tabs.show_display_options, "Ctrl+D", "levels")
        menu.addSeparator()
        themes = menu.addMenu("&Theme")
        group = QActionGroup(themes)
        for mode in MODES:
            choice = action(window, mode, partial(self._choose_theme, mode))
            choice.setCheckable(True)
            choice.setChecked(mode == theme().mode)
            themes.addAction(group.addAction(choice))

    def _fill_go(self) -> None:
        cursor, add = self._workspace.cursor, partial(self._add, "&Go")
        add("&Next page", partial(cursor.turn, 1), "PgDown", "next")
        add("&Previous page", partial(cursor.turn, -1), "PgUp", "previous")
        add("&First row", partial(cursor.move_to, 0), "Home")
        add("&Last row", lambda: cursor.move_to(cursor.count), "End")
        add("&Random page", cursor.turn_at_random, "R", "random")
        self._needing_rows += self._menus["&Go"].actions()
        add("&Go to row…", self._ask_row, "Ctrl+G")

    def _fill_rows(self) -> None:
        add = partial(self._add, "&Rows")
        self._needing_rows.append(add("Show &all rows", self._step_back, "Esc"))
        self._copy = add("&Copy cells", self._tabs.copy_requested.emit, "Ctrl+C", "copy")

    def _save_png(self) -> None:
        tabs = self._tabs
        (tabs.picture_panel if tabs.shows_one_picture else self._row_panel).save_png()

    def _ask_row(self) -> None:
        self._row_panel.enlarge.setChecked(False)
        self._tabs.ask_row()

    def _step_back(self) -> None:
        if self._row_panel.enlarge.isChecked():
            self._row_panel.enlarge.setChecked(False)
        elif len(self._workspace.selection.rows):
            self._workspace.selection.clear()
        else:
            self._workspace.cursor.show_all()

    def _choose_theme(self, mode: str) -> None:
        theme().choose(mode)
        self._workspace.settings.set_text("theme", mode)

    def _list_recent(self) -> None:
        workspace = self._workspace
        self._recent.clear()
        visits = recent_visits(workspace.settings)[:_RECENT_LISTED]
        for visit in visits:
            reopen = partial(workspace.open, visit.sources)
            command = action(self._recent, literal(visit.title), reopen)
            command.setToolTip(tip(visit.sources[0].path))
            self._recent.addAction(command)
        self._recent.addSeparator()
        clear = action(self._recent, "Clear this list", self._forget_recent)
        clear.setEnabled(bool(visits))
        self._recent.addAction(clear)

    def _forget_recent(self) -> None:
        forget_visits(self._workspace.settings)
        self._workspace.visits_forgotten.emit()

    def _list_keys(self) -> None:
        from npylens_gui.dialogs.keys import KeysDialog

        KeysDialog(self._window, self._menus.values()).open()

    def _about(self) -> None:
        QMessageBox.about(
            self._window,
            "About npylens",
            f"npylens {VERSION}\n\n"
            "Inspect and convert machine-learning datasets that are too big for RAM.\n\n"
            "The sample is from Fashion-MNIST by Han Xiao, Kashif Rasul and Roland Vollgraf, "
            "© 2017 Zalando SE, under the MIT License.",
        )
