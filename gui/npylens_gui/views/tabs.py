"""The middle of the window: the tabs, and the bars that the gallery and the table share."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QTabBar, QWidget

from npylens_gui.controls import across, down, framed, literal, styled
from npylens_gui.icons import icon
from npylens_gui.views.find import FindBar
from npylens_gui.views.fit import FitView
from npylens_gui.views.gallery import Gallery
from npylens_gui.views.notices import Notices
from npylens_gui.views.overview import Overview
from npylens_gui.views.pager import Pager
from npylens_gui.views.table import Table
from npylens_gui.workspace import Workspace

GALLERY, TABLE, OVERVIEW, FIT = range(4)


class Tabs(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.titles: list[tuple[str, str]] = []
        self._builders: list[Callable[[], QWidget]] = []
        self._built: dict[int, QWidget] = {}
        self._browser = GALLERY
        self._drawn: object = None
        self.bar = QTabBar(drawBase=False, expanding=False)
        self.notices, self.find_bar = Notices(workspace), FindBar(workspace)
        self.gallery, self.pager = Gallery(workspace), Pager(workspace.cursor)
        self._stack = QStackedWidget()
        # Otherwise a wrapped notice makes the views' wishes their minimum, and the window grows.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(460, 140)
        head = framed(across(self.bar, margins=(8, 2, 8, 0)), "tabs")
        column = down(head, self.notices, self.find_bar, self._stack, self.pager, spacing=0)
        column.setStretchFactor(self._stack, 1)
        styled(self, "canvas").setLayout(column)
        self.add("Gallery", "gallery", lambda: self.gallery)
        self.add("Table", "table", partial(Table, workspace))
        self.add("Overview", "overview", partial(Overview, workspace))
        self.add("Will it fit?", "memory", partial(FitView, workspace))
        self.bar.currentChanged.connect(self._switch)
        self.pager.row_entered.connect(self.setFocus)
        workspace.changed.connect(self._choose_view)
        workspace.browse_requested.connect(self._browse)
        self._switch()

    @property
    def browsing(self) -> bool:
        return self.bar.currentIndex() in (GALLERY, TABLE)

    def add(self, title: str, picture: str, build: Callable[[], QWidget]) -> int:
        self.titles.append((title, picture))
        self._builders.append(build)
        return self.bar.addTab(icon(picture), literal(title))

    def show_tab(self, number: int) -> QWidget:
        self.bar.setCurrentIndex(number)
        self.setFocus()
        return self._built[number]

    def ask_row(self) -> None:
        self._browse()
        self.pager.row.setFocus()

    def show_display_options(self) -> None:
        self.show_tab(GALLERY)
        self.find_bar.show_display_options()

    def _browse(self) -> None:
        self.show_tab(self._browser)

    def _choose_view(self) -> None:
        """The user's tab stays until there is something else to draw."""
        scene = self._workspace.scene
        drawn = scene and (self._workspace.sources[0], scene.main, scene.form)
        if scene and drawn != self._drawn:
            self._browser = TABLE if scene.tabular else GALLERY
            if self.browsing or not self.isVisible():
                self.bar.setCurrentIndex(self._browser)
        self._drawn = drawn
        self._switch()

    def _switch(self) -> None:
        number, scene = self.bar.currentIndex(), self._workspace.scene
        if number not in self._built:
            self._built[number] = self._builders[number]()
            self._stack.addWidget(self._built[number])
        if self.browsing:
            self._browser = number
        self.find_bar.setVisible(self.browsing)
        self.find_bar.gallery_controls.setVisible(number == GALLERY)
        self.pager.setVisible(self.browsing and not (number == GALLERY and scene and scene.single))
        self._stack.setCurrentWidget(self._built[number])
        self.setFocusProxy(self._built[number])
