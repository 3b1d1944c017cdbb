"""The window: its pages and panels, and the places where further parts plug in."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QMainWindow,
    QMenu,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QToolBar,
    QWidget,
)

from npylens.base.errors import NpylensError
from npylens.opening.source import Source
from npylens_gui.controls import ENTER_KEYS, framed
from npylens_gui.icons import icon
from npylens_gui.menus import Menus
from npylens_gui.problems import ProblemDialog, explanation, explanation_text
from npylens_gui.tab_order import next_in_tab_order
from npylens_gui.theme import theme
from npylens_gui.views.arrays import ArraysPanel
from npylens_gui.views.foot import Foot
from npylens_gui.views.row import RowPanel
from npylens_gui.views.tabs import Tabs
from npylens_gui.views.waiting import FailurePage, OpeningPage
from npylens_gui.views.welcome import WelcomePage
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens_gui.views.first_look import FirstLookPage

_PANEL_WIDTHS = 264, 716, 300
# Room for the border and the title bar, which are not known before the window is shown.
_FRAME = QSize(8, 40)
# An opening that is quicker than this shows no progress page, which would only flash.
_PATIENCE_MS = 250


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        theme().choose(workspace.settings.text("theme"))
        self.setWindowIcon(icon("npylens", side=64))
        self.setAcceptDrops(True)
        self._close_guards: list[Callable[[], bool]] = []
        self._problem: ProblemDialog | None = None

        self.arrays, self.tabs = ArraysPanel(workspace), Tabs(workspace)
        self.row_panel = RowPanel(workspace)
        self.panels = QSplitter(childrenCollapsible=False, handleWidth=1)
        for panel in (self.arrays, self.tabs, self.row_panel):
            self.panels.addWidget(panel)
        self.panels.setStretchFactor(1, 1)
        self.panels.setSizes(list(_PANEL_WIDTHS))

        self.toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(22, 16))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        self.addToolBar(self.toolbar)
        self.menus = Menus(self, workspace, self.tabs, self.row_panel)
        self.toolbar.addActions(self.menus.tools)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.panels)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._show_opening)
        self._layers = QGridLayout()
        self._layers.setSpacing(0)
        self._layers.setContentsMargins(0, 0, 0, 0)
        self._layers.addWidget(self.pages, 0, 0)
        self._layers.addWidget(Foot(workspace), 1, 0)
        self._layers.setRowStretch(0, 1)
        self.setCentralWidget(framed(self._layers))

        workspace.state_changed.connect(self._show_state)
        workspace.changed.connect(self._show_state)
        workspace.problem.connect(self.show_problem)
        workspace.browse_requested.connect(self.leave_enlarged)
        self.tabs.switched.connect(self._arrange)
        self.tabs.gallery.activated.connect(self.row_panel.enlarge.toggle)
        self.row_panel.enlarge.toggled.connect(self._arrange)
        self._restore_geometry()
        self.tabs.setFocus()

    # These pages are built when first needed, so that they do not delay the first picture.
    @cached_property
    def welcome(self) -> WelcomePage:
        return WelcomePage(self.workspace, self.menus.welcome_actions)

    @cached_property
    def opening_page(self) -> OpeningPage:
        return OpeningPage(self.workspace)

    @cached_property
    def first_look_page(self) -> "FirstLookPage":
        from npylens_gui.views.first_look import FirstLookPage

        page = FirstLookPage(self.workspace)
        page.restoreState(self.panels.saveState())
        return page

    @cached_property
    def failure_page(self) -> FailurePage:
        return FailurePage(self.workspace)

    def add_tool(self, action: QAction, separated: bool = False) -> None:
        """Appends an action to the toolbar, after a dividing line if `separated`."""
        if separated:
            self.toolbar.addSeparator()
        self.toolbar.addAction(action)

    def menu(self, title: str) -> QMenu:
        """The menu of this title, such as "&File". A new one goes before Help."""
        return self.menus.named(title)

    def add_tab(self, title: str, picture: str, build: Callable[[], QWidget]) -> int:
        """`build` is called when the tab is first shown. `tabs.show_tab` takes the number."""
        number = self.tabs.add(title, picture, build)
        self.menus.add_tab(number, title, picture)
        return number

    def add_to_side_panel(self, widget: QWidget) -> None:
        """At the foot of the left panel, where it stays in view."""
        self.arrays.foot.addWidget(widget)

    def add_above_row(self, widget: QWidget) -> None:
        """At the head of the right panel."""
        self.row_panel.head.addWidget(widget)

    def add_bottom_bar(self, widget: QWidget) -> None:
        """It lies over the window's foot, so the pages keep their size as it comes and goes."""
        self._layers.addWidget(widget, 0, 0, 2, 1, Qt.AlignmentFlag.AlignBottom)

    def add_close_guard(self, may_close: Callable[[], bool]) -> None:
        self._close_guards.append(may_close)

    def show_problem(self, error: BaseException) -> None:
        """One at a time, so that an error that repeats cannot bury the window."""
        if not self._problem:
            title = "That did not work" if isinstance(error, NpylensError) else "Unexpected error"
            details = explanation(error)[1]
            self._problem = ProblemDialog(self, title, explanation_text(error), details)
            self._problem.finished.connect(self._forget_problem)
            self._problem.open()

    def leave_enlarged(self) -> None:
        self.row_panel.enlarge.setChecked(False)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        if stop := next_in_tab_order(self, (self.arrays, self.tabs, self.row_panel), forwards):
            reason = Qt.FocusReason
            stop.setFocus(reason.TabFocusReason if forwards else reason.BacktabFocusReason)
        return stop is not None

    def setVisible(self, visible: bool) -> None:
        theme().dress()
        super().setVisible(visible)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_state()

    def changeEvent(self, event: QEvent) -> None:
        # People come back to the window from the notebook in which they ran np.save.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.workspace.look_for_changes()
        super().changeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt lets Enter press a button only in dialogs."""
        focused = self.focusWidget()
        if event.key() in ENTER_KEYS and isinstance(focused, QPushButton):
            focused.click()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        if sources := [Source(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            # Never a move, which would tell the file manager to delete the files.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.workspace.open(sources)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(may_close() for may_close in self._close_guards):
            event.ignore()
            return
        self.workspace.save_visit()
        self.workspace.keeper.flush()
        layout = [self.saveGeometry(), self.panels.saveState()]
        texts = [bytes(part.toBase64().data()).decode() for part in layout]
        self.workspace.settings.set_items("geometry", 1, texts)
        self.workspace.workers.shut_down()
        event.accept()

    def _restore_geometry(self) -> None:
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - _FRAME))
        texts = self.workspace.settings.items("geometry", 1, str)
        for restore, text in zip((self.restoreGeometry, self.panels.restoreState), texts):  # noqa: B905
            restore(QByteArray.fromBase64(text.encode()))

    def _forget_problem(self) -> None:
        self._problem = None

    def _show_state(self) -> None:
        workspace, opened = self.workspace, self.workspace.opened
        if workspace.first_look:
            self._show_page(self.first_look_page)
        elif workspace.opening:
            self._patience.start()
        else:
            page = self.panels if opened else None
            self._show_page(self.failure_page if workspace.failure else page or self.welcome)
        title = opened.visit.title.replace("[*]", "[*][*]") + " – " if opened else ""
        self.setWindowTitle(title + "npylens")
        self._enable_menus()

    def _show_opening(self) -> None:
        if self.workspace.opening and not self.workspace.first_look:
            self._show_page(self.opening_page)
            self._enable_menus()

    def _show_page(self, page: QWidget) -> None:
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        if page is not self.pages.currentWidget():
            self.leave_enlarged()
            self.pages.setCurrentWidget(page)
            (self.tabs if page is self.panels else page).setFocus()

    def _enable_menus(self) -> None:
        self.menus.enable(self.pages.currentWidget() is self.panels and bool(self.workspace.opened))

    def _arrange(self) -> None:
        beside = self.tabs.browsing and not self.tabs.shows_one_picture
        if not beside:
            self.leave_enlarged()
        enlarged = self.row_panel.enlarge.isChecked()
        was_enlarged = self.tabs.isHidden()
        self.tabs.setVisible(not enlarged)
        self.row_panel.setVisible(beside)
        self._enable_menus()
        if enlarged != was_enlarged:
            self.panels.setStretchFactor(2, int(enlarged))
            (self.row_panel if enlarged else self.tabs).setFocus()
